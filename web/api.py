"""The JSON API and the metrics. `security` has checked the token."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, Response, abort, request

from lanwarden.errors import UserError
from lanwarden.report.metrics import exposition
from lanwarden.web import sensor
from lanwarden.web.health import health
from lanwarden.web.incidents import Selection, last_day_by_class, record
from lanwarden.web.queries import LARGEST_INTEGER, require_history

MAX_INCIDENTS = 500
STATUS_FIELDS = (
    *("mode", "paused", "demo", "version", "interface", "engine", "uptime"),
    *("packets", "bytes", "drops", "packets_per_second", "bytes_per_second", "blocks"),
)
BLOCK_FIELDS = (
    *("id", "action", "source", "mac", "name", "target", "incident_id"),
    *("reason", "strikes", "seconds", "state", "dropped"),
)

pages = Blueprint("api", __name__)


@pages.get("/api/v1/status")
def status() -> dict[str, Any]:
    now, figures = health(), sensor.status() or {}
    return {
        "state": now.state,
        "reason": now.reason,
        "checks": now.checks,
        "incidents_last_day": sum(last_day_by_class().values()),
        **{field: figures.get(field) for field in STATUS_FIELDS},
    }


@pages.get("/api/v1/incidents")
def incidents() -> dict[str, Any]:
    limit = _number("limit", default=50, most=MAX_INCIDENTS)
    before = _number("before", default=LARGEST_INTEGER, most=LARGEST_INTEGER)
    found = Selection(request.args).take(limit, before=before)
    require_history()
    return {"incidents": [record(incident) for incident in found]}


@pages.get("/api/v1/blocks")
def blocks() -> dict[str, Any]:
    return {
        "blocks": [
            {"class": block["attack"], **{field: block[field] for field in BLOCK_FIELDS}} for block in sensor.blocks()
        ]
    }


@pages.post("/api/v1/unblock")
def unblock() -> dict[str, Any]:
    with suppress(RecursionError):
        match request.get_json(force=True, silent=True):
            case {"subject": str(subject)}:
                return {"message": sensor.change("unblock", subject=subject)}
    raise UserError('Send JSON such as {"subject": "192.168.1.23"}, with an address, a MAC or the id of a block.')


@pages.get("/metrics")
def metrics() -> Response:
    text = exposition(health().state, sensor.status(), last_day_by_class())
    return Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")


def _number(parameter: str, default: int, most: int) -> int:
    number = request.args.get(parameter, type=int) if parameter in request.args else default
    if number is None or not 1 <= number <= most:
        abort(400, f"`{parameter}` must be a whole number from 1 to {most}.")
    return number
