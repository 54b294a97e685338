"""Questions and orders for the sensor. While it is down, what it stored stands in."""

from typing import Any

from flask import g, request

from lanwarden.errors import UserError
from lanwarden.service.client import ask
from lanwarden.web.queries import rows
from lanwarden.web.security import wants_json
from lanwarden.web.site import PATIENCE, once_a_request, site

Record = dict[str, Any]


def change(command: str, **arguments: Any) -> str:
    """The sensor's confirmation."""
    who = f"{'API' if wants_json() else 'dashboard'} ({request.remote_addr})"
    return ask(site().state_dir, command, who=who, **arguments)


@once_a_request
def status() -> Record | None:
    return _answer("status")


def outage() -> str:
    """Why there is no status."""
    return g.outage


def settings() -> Record | None:
    return _answer("settings")


def blocks(limit: int | None = None) -> list[Record]:
    found = _answer("blocked", limit=limit)
    if found is None:
        from lanwarden.store.standing import stored_blocks

        return stored_blocks(site().state_dir)[:limit]
    return found


def devices() -> list[Record]:
    found = _answer("devices")
    if found is None:
        return [dict(row) for row in rows("SELECT *, NULL AS bytes_per_second FROM devices")]
    return found


def _answer(command: str, **arguments: Any) -> Any:
    if "outage" not in g:  # one wait for a hung sensor is enough
        try:
            return ask(site().state_dir, command, PATIENCE, **arguments)
        except UserError as error:
            g.outage = str(error)
    return None
