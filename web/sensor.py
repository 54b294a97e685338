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


def blocks(limit: int | None = None, offset: int = 0, incident_id: int | None = None) -> list[Record]:
    found = _answer("blocked", limit=limit, offset=offset, incident_id=incident_id)
    if found is None:
        return [block for block in _stored_blocks() if incident_id in (None, block["incident_id"])][offset:][:limit]
    return found


def device_blocks() -> dict[str, str]:
    """The action in force against each MAC."""
    found = _answer("blocked", devices_only=True) or []
    return {block["mac"]: block["action"] for block in found if block["state"] == "applied"}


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


@once_a_request
def _stored_blocks() -> list[Record]:
    from lanwarden.store.standing import stored_blocks  # seldom needed, and it brings the defence's modules along

    try:
        return stored_blocks(site().state_dir)
    except UserError:
        return []
