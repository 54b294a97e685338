"""The state folder belongs to one process at a time, and the dashboard's user may read it."""

import fcntl
import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lanwarden.errors import UserError

USERS = ("lanwarden", "nobody")
NOBODY = 65534


class BusyError(UserError):
    """Another process has the folder."""


class User(NamedTuple):
    uid: int
    gid: int


def dashboard_user() -> User:
    if os.geteuid():
        return User(os.geteuid(), os.getegid())
    for name in USERS:
        with suppress(KeyError):
            return User(*pwd.getpwnam(name)[2:4])
    return User(NOBODY, NOBODY)


def may_enter(user: User, folder: Path) -> bool:
    status = folder.stat()
    if status.st_uid == user.uid:
        return bool(status.st_mode & stat.S_IXUSR)
    return bool(status.st_mode & (stat.S_IXGRP if status.st_gid == user.gid else stat.S_IXOTH))


def lock_folder(state_dir: Path) -> int:
    """A lock on the folder itself needs no writable disk, and ends with the process."""
    try:
        state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        folder = os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        fix = "use sudo, or set LANWARDEN_STATE to another folder"
        raise UserError(f"Cannot use the state folder {state_dir} ({error.strerror}); {fix}.") from None
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(folder)
        raise BusyError(
            f"Another Lanwarden is already using {state_dir}; stop it, or see `lanwarden status`."
        ) from None
    return folder
