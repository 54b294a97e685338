"""Takes every privilege away from the dashboard's process."""

import ctypes
import os
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lanwarden.store.folder import User, may_enter

# From linux/prctl.h, linux/capability.h, linux/sched.h and linux/mount.h.
SET_NO_NEW_PRIVS, CAPABILITY_VERSION, NEW_MOUNTS = 38, 0x20080522, 0x20000
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000


def become(user: User, needed: Iterable[Path]) -> None:
    """Become `user`, who can still reach the `needed` folders. Call it before any thread starts."""
    if os.geteuid() != user.uid:
        with suppress(OSError):  # not every service manager allows mounts, and an installed system needs none
            _uncover(user, needed)
        os.setgroups([])
        os.setresgid(user.gid, user.gid, user.gid)
        os.setresuid(user.uid, user.uid, user.uid)


def drop_capabilities() -> None:
    _call("capset", struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24))
    _call("prctl", SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _uncover(user: User, needed: Iterable[Path]) -> None:
    """Python or the state may lie under a closed folder such as /root.

    For this process alone, that folder is replaced by an open one that holds nothing but what is needed.
    """
    folders = sorted({path.resolve() for path in needed if path.is_dir()})
    hidden = {path: closed for path in folders if (closed := _closed_parent(path, user))}
    if not hidden:
        return
    _call("unshare", NEW_MOUNTS)
    _mount("none", "/", RECURSIVE | PRIVATE)
    handles = {path: os.open(path, os.O_PATH) for path in hidden if hidden.keys().isdisjoint(path.parents)}
    for closed in {hidden[path] for path in handles}:
        _mount("tmpfs", closed, 0)
    os.umask(0o022)
    for path, handle in handles.items():
        path.mkdir(parents=True, exist_ok=True)
        _mount(f"/proc/self/fd/{handle}", path, BIND | RECURSIVE)
        os.close(handle)


def _closed_parent(path: Path, user: User) -> Path | None:
    return next((parent for parent in reversed(path.parents) if not may_enter(user, parent)), None)


def _mount(source: str, target: str | Path, flags: int) -> None:
    _call("mount", source.encode(), os.fsencode(target), b"tmpfs", ctypes.c_ulong(flags), b"mode=755")


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
