"""Settings. The sensor checks, saves and applies them; the dashboard cannot read its file or its secrets."""

import sqlite3

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from lanwarden.config import ACTIONS
from lanwarden.durations import YEAR
from lanwarden.web import sensor
from lanwarden.web.paging import Page
from lanwarden.web.queries import rows, value
from lanwarden.web.replies import done
from lanwarden.web.site import site

SECRETS = ("ntfy_url", "ntfy_token", "webhook_url")
THEMES = {"auto": "As on this device", "light": "Light", "dark": "Dark"}
ENTRIES_A_PAGE = 10

pages = Blueprint("settings", __name__)


def theme() -> str:
    chosen = request.cookies.get("theme", "")
    return chosen if chosen in THEMES else "auto"


@pages.get("/settings")
def page() -> str:
    allowed, allowed_page = _listing("allowlist")
    expected, expected_page = _listing("expected")
    return render_template(
        "settings.html",
        settings=sensor.settings(),
        status=sensor.status(),
        actions=ACTIONS,
        themes=THEMES,
        allowed=allowed,
        allowed_page=allowed_page,
        expected=expected,
        expected_page=expected_page,
        token_created=site().credentials.token_created(),
    )


@pages.post("/settings")
def save() -> Response:
    # A secret is never shown, so its empty field means "as it is".
    changes = {name: typed for name, typed in request.form.items() if typed.strip() or name not in SECRETS}
    changes.update(dict.fromkeys(request.form.getlist("remove"), ""))
    for name in ("csrf", "remove"):
        changes.pop(name, None)
    return done(sensor.change("configure", changes=changes))


@pages.post("/settings/test")
def test_notification() -> Response:
    return done(sensor.change("test_notification"))


@pages.post("/settings/token")
def new_token() -> str:
    return render_template("token.html", token=site().credentials.new_token())


@pages.post("/settings/token/revoke")
def revoke_token() -> Response:
    site().credentials.revoke_token()
    return done("The API token no longer works.")


@pages.post("/settings/theme")
def set_theme() -> Response:
    response = done("Appearance saved for this browser.")
    response.set_cookie("theme", request.form["theme"], YEAR, samesite="Lax")
    return response


def _listing(table: str) -> tuple[list[sqlite3.Row], Page]:
    shown = Page(value(f"SELECT count(*) FROM {table}") or 0, ENTRIES_A_PAGE, table)
    return rows(f"SELECT * FROM {table} ORDER BY added DESC LIMIT ? OFFSET ?", [shown.size, shown.offset]), shown
