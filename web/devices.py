"""The devices at home."""

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from lanwarden.web import sensor
from lanwarden.web.directory import directory
from lanwarden.web.paging import Page
from lanwarden.web.queries import marks, rows
from lanwarden.web.replies import done

PAGE_SIZE = 40

pages = Blueprint("devices", __name__)


@pages.get("/devices")
def page() -> str:
    found = directory().matching(request.args.get("q", "").strip())
    # An order that holds still while the page updates.
    found.sort(key=lambda one: (not one["active"], not one["name"], one["label"].casefold(), one["mac"]))
    shown = Page(len(found), PAGE_SIZE)
    devices = found[shown.window]
    targeted = _incidents_by("target", [address for device in devices for address in device["addresses"]])
    return render_template(
        "devices.html",
        page=shown,
        devices=devices,
        caused=_incidents_by("mac", [device["mac"] for device in devices]),
        suffered={
            device["mac"]: sum(targeted.get(address, 0) for address in device["addresses"]) for device in devices
        },
        blocked=sensor.device_blocks(),
    )


@pages.post("/devices/rename")
def rename() -> Response:
    return done(sensor.change("rename", mac=request.form["mac"], name=request.form["name"].strip()))


def _incidents_by(column: str, among: list[str]) -> dict[str, int]:
    query = f"SELECT {column}, count(*) FROM incidents WHERE {column} IN {marks(among)} GROUP BY {column}"
    return {row[0]: row[1] for row in rows(query, among)}
