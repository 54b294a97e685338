"""Tells a guesser, who tries new passwords, from a device that keeps sending an outdated one."""

from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent

PAIRS, KEPT = 2048, 4


class Passwords:
    """Keeps only hashes, and only in memory."""

    def __init__(self) -> None:
        self._tried: Recent[int, tuple[int, ...]] = Recent(PAIRS)

    def is_new(self, pair: int, digest: int) -> bool:
        tried = self._tried.get(pair, ())
        if digest not in tried:
            self._tried.put(pair, (*tried[1 - KEPT :], digest))
        return digest not in tried


class FtpLogins:
    def __init__(self) -> None:
        self._passwords = Passwords()
        self._users: Recent[int, bytes] = Recent(PAIRS)

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        if payload.startswith(b"USER"):
            self._users.put(connection, payload)
        elif self._passwords.is_new(pair, hash((self._users.pop(connection, b""), payload))):
            return [(Count.NEW_FTP_PASSWORDS, 1)]
        return []
