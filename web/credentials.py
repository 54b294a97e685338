"""The dashboard's password, API token and sessions. Only their hashes are stored."""

import hashlib
import hmac
import json
import os
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lanwarden.durations import DAY
from lanwarden.errors import UserError

FORMAT = 1
SCRYPT_COST = {"n": 1 << 13, "r": 8, "p": 10}  # a few tenths of a second, in only 8 MB
PASSWORD_LENGTHS = range(10, 201)
UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
SESSION_SECONDS = 30 * DAY
MAX_SESSIONS = 32


def ensure_password(state_dir: Path) -> str | None:
    """Make the random first password, if there is none yet. This is the only time that it can be read."""
    return None if Credentials(state_dir).path("password").exists() else reset_password(state_dir)


def reset_password(state_dir: Path, password: str | None = None) -> str:
    """Set the given password or a random one, which ends every session."""
    if password is None:
        password = "-".join("".join(secrets.choice(UNMISTAKABLE) for _ in range(4)) for _ in range(4))
    Credentials(state_dir).set_password(password)
    return password


class Credentials:
    """Reads its files at each use, so `lanwarden password` takes effect at once."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "web"
        self._sessions_lock = threading.Lock()
        self._sessions = self._read("sessions").get("sessions", {})

    def path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def set_password(self, password: str) -> None:
        if len(password) not in PASSWORD_LENGTHS:
            raise UserError(f"Choose a password of {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
        salt = secrets.token_hex(16)
        hashed = _scrypt(password, salt, SCRYPT_COST)
        self._write("password", salt=salt, cost=SCRYPT_COST, hash=hashed, key=secrets.token_hex(32))

    def is_password(self, attempt: str) -> bool:
        stored = self._read("password")
        if not stored:
            raise UserError("No password is set. Run `lanwarden password` on the device to get one.")
        return hmac.compare_digest(_scrypt(attempt, stored["salt"], stored["cost"]), stored["hash"])

    def sign(self, purpose: str, text: str) -> str:
        """A signature that holds until the password changes."""
        key = self._read("password").get("key") or secrets.token_hex(32)
        return hmac.new(key.encode(), f"{purpose}:{text}".encode(), "sha256").hexdigest()

    def open_session(self) -> str:
        session = secrets.token_urlsafe(32)
        with self._sessions_lock:
            opened = [*self._sessions.items(), (self.sign("session", session), time.time())]
            self._keep_sessions(dict(opened[-MAX_SESSIONS:]))
        return session

    def is_session(self, session: str) -> bool:
        opened = self._sessions.get(self.sign("session", session))
        return opened is not None and abs(time.time() - opened) < SESSION_SECONDS

    def close_session(self, session: str) -> None:
        closed = self.sign("session", session)
        with self._sessions_lock:
            self._keep_sessions({key: opened for key, opened in self._sessions.items() if key != closed})

    def new_token(self) -> str:
        token = secrets.token_urlsafe(32)
        self._write("token", hash=_digest(token), created=time.time())
        return token

    def revoke_token(self) -> None:
        self._write("token")

    def token_created(self) -> float | None:
        return self._read("token").get("created")

    def is_token(self, attempt: str) -> bool:
        return hmac.compare_digest(_digest(attempt), self._read("token").get("hash", ""))

    def _keep_sessions(self, sessions: dict[str, float]) -> None:
        self._sessions = sessions
        with suppress(UserError):  # a full disk must not keep the owner out
            self._write("sessions", sessions=sessions)

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return json.loads(self.path(name).read_bytes())
        except (OSError, ValueError):
            return {}

    def _write(self, name: str, **content: Any) -> None:
        draft = self.path(f"{name}.{secrets.token_hex(8)}")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                if os.geteuid() == 0:  # root writes for the unprivileged dashboard
                    owner = self._folder.stat()
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
                json.dump({"format": FORMAT, **content}, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path(name))
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise UserError(f"Cannot write to {self._folder}: {error.strerror}. Check its owner and space.") from error


def _scrypt(password: str, salt: str, cost: dict[str, int]) -> str:
    return hashlib.scrypt(password.encode(), salt=salt.encode(), dklen=32, **cost).hex()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
