"""What the dashboard keeps between requests, and within one."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TypeVar

from flask import current_app, g

from lanwarden.errors import UserError
from lanwarden.service.client import ask
from lanwarden.web.attempts import Attempts
from lanwarden.web.credentials import Credentials

PATIENCE = 3  # seconds for the sensor to answer a question
HOSTNAMES_FRESH = 5

Result = TypeVar("Result")


class Site:
    def __init__(self, state_dir: Path) -> None:
        self.state_dir = state_dir
        self.credentials = Credentials(state_dir)
        self.attempts = Attempts()
        self._hostnames: list[str] = []
        self._hostnames_due = 0.0

    def hostnames(self) -> list[str]:
        """Remembered, so that strangers cannot keep the sensor busy, and its death can still be seen."""
        if time.monotonic() >= self._hostnames_due:
            self._hostnames_due = time.monotonic() + HOSTNAMES_FRESH
            with suppress(UserError):
                self._hostnames = ask(self.state_dir, "status", PATIENCE)["hostnames"]
        return self._hostnames


def site() -> Site:
    return current_app.extensions["site"]


def once_a_request(compute: Callable[[], Result]) -> Callable[[], Result]:
    @wraps(compute)
    def remembered() -> Result:
        results = g.setdefault("results", {})
        if compute not in results:
            results[compute] = compute()
        return results[compute]

    return remembered
