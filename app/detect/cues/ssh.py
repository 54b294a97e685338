"""SSH logins, told from the sizes of the encrypted messages.

The first encrypted exchange asks for the login service, and question and answer are equally long. Success is the one
reply shorter than that; a refusal is a little longer, and as long every time.
"""

from dataclasses import dataclass

from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent

SESSIONS = 2048
NEW_KEYS = b"\x00\x00\x00\x0c\x0a\x15"
NEW_KEYS_SIZE = 16
LONGEST_ACCEPT = 112
REFUSAL_EXCESS = 64
LONGEST_PENALTY = 3.0


@dataclass(slots=True)
class _Login:
    question: int = 0  # the size of the client's unanswered message
    asked_at: float = 0
    accept: int = 0
    refusal: int = 0


class Logins:
    def __init__(self) -> None:
        self._logins: Recent[int, _Login] = Recent(SESSIONS)

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        login = self._logins.get(connection)
        if payload.startswith(b"SSH-"):
            self._logins.pop(connection, None)
        elif login is None:
            if from_client and (at := payload.find(NEW_KEYS)) >= 0:
                self._logins.put(connection, _Login(size - at - NEW_KEYS_SIZE, now))
        elif from_client:
            login.question, login.asked_at = size, now
        elif login.question > 0:
            return self._read_reply(connection, login, size, now)
        return []

    def _read_reply(self, connection: int, login: _Login, size: int, now: float) -> list[Cue]:
        if not login.accept:
            # A longer message is the server's list of extensions; the answer is still to come, or ends it.
            if size <= LONGEST_ACCEPT:
                login.accept, login.question = size, 0
            return []
        question, login.question = login.question, 0
        if size < login.accept:
            del self._logins[connection]
            return [(Count.LOGINS, 1)]
        if question == login.accept or size > login.accept + REFUSAL_EXCESS:
            return []
        penalty = (Count.SSH_PENALTY, min(now - login.asked_at, LONGEST_PENALTY))
        if not login.refusal:
            login.refusal = size
            return [(Count.SSH_CHALLENGES, 1), penalty]
        return [(Count.SSH_REFUSALS, 1), penalty] if size == login.refusal else []
