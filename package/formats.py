"""Writes .ipk and .apk files. The same files give the same bytes."""

import gzip
import hashlib
import tarfile
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from package.contents import VERSION, File, Package, config_files

MODIFIED = 1_700_000_000
END_OF_TAR = bytes(2 * tarfile.BLOCKSIZE)
# The hooks leave users, uci-defaults and the service to OpenWrt's own functions.
PREAMBLE = """#!/bin/sh
[ "$IPKG_NO_SCRIPT" != 1 ] && [ -s "$IPKG_INSTROOT/lib/functions.sh" ] || exit 0
. "$IPKG_INSTROOT/lib/functions.sh"
export root="$IPKG_INSTROOT" pkgname={name}
"""


def ipk(package: Package, files: dict[str, File]) -> bytes:
    fields = {
        "Package": package.name,
        "Version": VERSION,
        "Depends": ", ".join(package.depends),
        "Require-User": package.users,
        "License": "MIT",
        "Section": "net",
        "Architecture": "all",
        "Installed-Size": _size(files),
        "Description": package.description,
    }
    control = {
        "control": File("".join(f"{key}: {value}\n" for key, value in fields.items() if value).encode()),
        "conffiles": _path_list(config_files(files)),
        "postinst": _hook(package, "default_postinst"),
        "prerm": _hook(package, "default_prerm"),
        "prerm-pkg": File(package.prerm.encode(), 0o755),
    }

    def archive(members: Mapping[str, File]) -> bytes:
        # opkg silently skips files that have PAX headers.
        return _gzip(_tar(members, tarfile.GNU_FORMAT, prefix="./") + END_OF_TAR)

    parts = {"debian-binary": b"2.0\n", "data.tar.gz": archive(files), "control.tar.gz": archive(control)}
    return archive({name: File(data) for name, data in parts.items()})


def apk(package: Package, files: dict[str, File]) -> bytes:
    """Format 2, which apk 3 installs and which needs no apk to write."""
    configs = config_files(files)
    digests = "".join(f"/{path} {hashlib.sha256(files[path].data).hexdigest()}\n" for path in configs)
    notes = {
        "list": _path_list(list(files)),
        "conffiles": _path_list(configs),
        "conffiles_static": File(digests.encode()),
        "rusers": File(package.users.encode()),
    }
    files = files | {f"lib/apk/packages/{package.name}.{kind}": note for kind, note in notes.items() if note.data}
    data = _gzip(_tar(dict(sorted(files.items())), tarfile.PAX_FORMAT) + END_OF_TAR)
    fields = [
        ("pkgname", package.name),
        ("pkgver", VERSION),
        ("pkgdesc", package.description),
        ("arch", "noarch"),
        ("license", "MIT"),
        ("size", _size(files)),
        *(("depend", name) for name in package.depends),
        ("datahash", hashlib.sha256(data).hexdigest()),
    ]
    control = {
        ".PKGINFO": File("".join(f"{key} = {value}\n" for key, value in fields).encode()),
        ".post-install": _hook(package, "add_group_and_user\ndefault_postinst"),
        ".post-upgrade": _hook(package, "export PKG_UPGRADE=1\nadd_group_and_user\ndefault_postinst"),
        ".pre-deinstall": _hook(package, f"(\n{package.prerm})\ndefault_prerm"),
    }
    return _gzip(_tar(control, tarfile.USTAR_FORMAT)) + data


def _hook(package: Package, commands: str) -> File:
    return File(f"{PREAMBLE.format(name=package.name)}{commands}\n".encode(), 0o755)


def _path_list(paths: list[str]) -> File:
    return File("".join(f"/{path}\n" for path in paths).encode())


def _size(files: Mapping[str, File]) -> int:
    return sum(len(file.data) for file in files.values())


def _tar(files: Mapping[str, File], style: Any, prefix: str = "") -> bytes:
    """Without the end marker. Neither manager makes a folder that the archive does not list."""
    blocks = []
    folders = {PurePosixPath(".")}
    for path, (data, mode) in files.items():
        for folder in reversed(PurePosixPath(path).parents):
            if folder not in folders:
                folders.add(folder)
                blocks.append(_header(f"{prefix}{folder}", tarfile.DIRTYPE, 0o755).tobuf(style))
        header = _header(prefix + path, tarfile.REGTYPE, mode)
        header.size = len(data)
        header.pax_headers = {"APK-TOOLS.checksum.SHA1": hashlib.sha1(data).hexdigest()}  # written in PAX only
        blocks += [header.tobuf(style), data, bytes(-len(data) % tarfile.BLOCKSIZE)]
    return b"".join(blocks)


def _header(name: str, kind: bytes, mode: int) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    header.type, header.mode, header.mtime = kind, mode, MODIFIED
    header.uname = header.gname = "root"
    return header


def _gzip(data: bytes) -> bytes:
    return gzip.compress(data, mtime=0)
