"""Who is blocked, the owner's say in it, and the history of both."""

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from lanwarden.web import sensor
from lanwarden.web.directory import in_plain_words
from lanwarden.web.paging import Page
from lanwarden.web.queries import rows, value
from lanwarden.web.replies import done

BLOCKS_A_PAGE = 24
HISTORY_A_PAGE = 15

pages = Blueprint("blocked", __name__)


@pages.get("/blocked")
def page() -> str:
    status = sensor.status()
    shown = Page(status["blocks"] if status else len(sensor.blocks()), BLOCKS_A_PAGE)
    past = Page(value("SELECT count(*) FROM history") or 0, HISTORY_A_PAGE, "history")
    return render_template(
        "blocked.html",
        status=status,
        page=shown,
        blocks=sensor.blocks(shown.size, shown.offset),
        history_page=past,
        history=rows("SELECT * FROM history ORDER BY id DESC LIMIT ? OFFSET ?", [past.size, past.offset]),
    )


@pages.post("/blocked/block")
def block() -> Response:
    return done(sensor.change("block", subject=_subject(), seconds=request.form.get("seconds", type=int)))


@pages.post("/blocked/unblock")
def unblock() -> Response:
    return done(in_plain_words(sensor.change("unblock", subject=_subject())))


@pages.post("/blocked/allow")
def allow() -> Response:
    return done(sensor.change("allow", subject=_subject()))


@pages.post("/blocked/disallow")
def disallow() -> Response:
    return done(sensor.change("disallow", subject=_subject()))


@pages.post("/blocked/pause")
def pause() -> Response:
    return done(sensor.change("pause", seconds=request.form.get("seconds", type=int)))


def _subject() -> str:
    return request.form["subject"].strip()
