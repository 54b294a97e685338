"""Writes changed options: through uci on a router, where other programs share the file, and directly elsewhere."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from lanwarden import uci
from lanwarden.errors import UserError

Changes = Mapping[str, Mapping[str, uci.Value]]  # by section type


def write_options(path: Path, text: str, changes: Changes, *, through_uci: bool) -> None:
    try:
        if through_uci:
            _commit(path, text, changes)
            return
        for section_type, options in changes.items():
            text = uci.edit(text, section_type, options)
        _replace(path.resolve(), text)
    except OSError as error:
        raise UserError(f"Cannot save {path} ({error.strerror}); check its permissions and free space.") from None


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)  # it may hold passwords
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _commit(path: Path, text: str, changes: Changes) -> None:
    path.touch(0o600)
    # On stdin, secrets stay out of the process list. `uci batch` exits 0 whatever happens, but it complains.
    script = "\n".join([*_commands(path.name, uci.parse(text), changes), f"commit {path.name}", ""])
    done = subprocess.run(["uci", "-c", path.parent, "batch"], input=script, capture_output=True, encoding="utf-8")
    if done.returncode or done.stderr:
        cause = done.stderr.strip().partition("\n")[0]
        raise UserError(f"Cannot save {path} ({cause}); check free space and `uci changes`.")


def _commands(package: str, sections: list[uci.Section], changes: Changes) -> Iterator[str]:
    for section_type, options in changes.items():
        present = [section for section in sections if section.type == section_type]
        if not present:
            yield f"add {package} {section_type}"
        for key, value in options.items():
            for index, section in enumerate(present):
                if key in section.options:
                    yield f"delete {package}.@{section_type}[{index}].{key}"
            verb, items = ("set", [value]) if isinstance(value, str) else ("add_list", value)
            for item in filter(None, items):
                yield f"{verb} {package}.@{section_type}[0].{key}={uci.quote(item)}"
