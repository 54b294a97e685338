"""What each package holds, whatever its format. It needs only the standard library, as the feed's build does."""

import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from configparser import ConfigParser
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
LIBRARY = "usr/lib/lanwarden"
VENDORED = HERE / "vendored.txt"
RELEASE = 1
VERSION = re.findall(r'__version__ = "(.*)"', (ROOT / "app/__init__.py").read_text())[0] + f"-r{RELEASE}"
FIREWALL_DEPENDENCIES = ("conntrack", "kmod-nft-bridge", "nftables-json")
PYTHON_DEPENDENCIES = ("click", "dateutil", "flask", "numpy", "pluggy", "psutil")


class File(NamedTuple):
    data: bytes
    mode: int = 0o644


@dataclass(frozen=True)
class Package:
    name: str
    description: str
    depends: tuple[str, ...]
    users: str = ""

    @property
    def prerm(self) -> str:
        return (HERE / f"{self.name}.prerm").read_text()


SENSOR = Package(
    "lanwarden",
    "Intrusion detector and blocker for home and IoT networks",
    (*FIREWALL_DEPENDENCIES, "python3", *(f"python3-{name}" for name in PYTHON_DEPENDENCIES)),
    users="lanwarden:lanwarden",
)
AGENT = Package(
    "lanwarden-agent",
    "Lets Lanwarden sensors block on this router",
    (*FIREWALL_DEPENDENCIES, "rpcd", "uhttpd", "uhttpd-mod-ubus"),
)
PACKAGES = {package.name: package for package in (SENSOR, AGENT)}


def files_of(package: Package, wheels: Path) -> dict[str, File]:
    """By path below the root. Libraries that are not yet in `wheels` are downloaded to it."""
    files = dict(_system_files(ROOT / "openwrt" / package.name))
    files[f"usr/share/{package.name}/LICENSE"] = File((ROOT / "LICENSE").read_bytes())
    if package is AGENT:
        files["usr/share/lanwarden-agent/ruleset.nft"] = File((ROOT / "app/defend/ruleset.nft").read_bytes())
    else:
        files.update((f"{LIBRARY}/{path}", File(data)) for path, data in (*_own_code(), *_libraries(wheels)))
    return dict(sorted(files.items()))


def config_files(files: dict[str, File]) -> list[str]:
    return [path for path in files if path.startswith("etc/config/")]


def _system_files(tree: Path) -> Iterator[tuple[str, File]]:
    for source in tree.rglob("*"):
        if source.is_file():
            path, data = source.relative_to(tree).as_posix(), source.read_bytes()
            mode = 0o600 if path.startswith("etc/config/") else 0o755 if data.startswith(b"#!") else 0o644
            yield path, File(data, mode)


def _own_code() -> Iterator[tuple[str, bytes]]:
    """The files of the wheel, but for those that only onnxruntime reads."""
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    folders = dict(re.findall(r"(\S+) = (\S+)", setup["options"]["package_dir"]))
    for module in setup["options"]["packages"].split():
        top = max((name for name in folders if f"{module}.".startswith(f"{name}.")), key=len)
        folder = ROOT / (folders[top] + module.removeprefix(top).replace(".", "/"))
        for pattern in ("*.py", *setup["options.package_data"].get(module, "").replace(",", " ").split()):
            for source in folder.glob(pattern):
                if source.is_file() and source.suffix != ".onnx":
                    yield f"{module.replace('.', '/')}/{source.relative_to(folder)}", source.read_bytes()


def _libraries(wheels: Path) -> Iterator[tuple[str, bytes]]:
    """Whole wheels, whose dist-info folders hold their licences."""
    for name, version, digest in re.findall(r"(\w+)==(\S+) --hash=sha256:(\w+)", VENDORED.read_text()):
        wheel = wheels / f"{name}-{version}-py3-none-any.whl"
        if not wheel.exists():
            download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", f"--dest={wheels}", f"-r{VENDORED}"]
            if subprocess.run([sys.executable, "-m", "pip", *download]).returncode:
                sys.exit(f"Cannot download the libraries in {VENDORED}; put their wheels in {wheels}.")
        if sha256(wheel.read_bytes()).hexdigest() != digest:
            sys.exit(f"{wheel} does not match its hash in {VENDORED}; delete it and build again.")
        with zipfile.ZipFile(wheel) as archive:
            yield from ((path, archive.read(path)) for path in archive.namelist() if not path.endswith("/"))
