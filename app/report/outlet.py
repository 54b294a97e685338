"""A receiver's own queue and thread, so that a slow or dead one holds up nothing else."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

MAX_WAITING = 256
RETRY_AFTER = (5, 30)

Message = TypeVar("Message")
log = logging.getLogger(__name__)


class Refused(Exception):
    """The receiver said no, and would again."""


class Outlet(Generic[Message]):
    def __init__(self, name: str, send: Callable[[Message], None]) -> None:
        self._name = name
        self._send = send
        self._waiting: queue.SimpleQueue[tuple[Message, bool] | None] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._last: dict[str, Any] = {"state": "idle", "time": None, "detail": ""}
        self._dropped = 0
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def put(self, message: Message, *, retry: bool = True) -> None:
        if self._waiting.qsize() >= MAX_WAITING:
            self._dropped += 1
        else:
            self._waiting.put((message, retry))

    def outcome(self) -> dict[str, Any]:
        """Of the latest attempt: idle, sending, delivered or failed."""
        return {**self._last, "dropped": self._dropped}

    def close(self, wait: float) -> None:
        """What is still queued gets one attempt, in the background once `wait` seconds are over."""
        self._closing.set()
        self._waiting.put(None)
        self._thread.join(wait)

    def _work(self) -> None:
        while queued := self._waiting.get():
            message, retry = queued
            pauses = list(RETRY_AFTER) if retry else []
            while not self._settled(message) and pauses:
                self._closing.wait(pauses.pop(0))

    def _settled(self, message: Message) -> bool:
        """False if another attempt might do better."""
        was_failing = self._last["state"] == "failed"
        self._note("sending")
        try:
            self._send(message)
        except (OSError, Refused) as error:
            detail = getattr(error, "strerror", None) or str(error)
            self._note("failed", detail)
            if not was_failing:
                log.warning("Could not deliver to %s: %s", self._name, detail)
            return isinstance(error, Refused)
        self._note("delivered")
        return True

    def _note(self, state: str, detail: str = "") -> None:
        self._last = {"state": state, "time": time.time(), "detail": detail}
