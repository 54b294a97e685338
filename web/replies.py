"""How a form is answered: back to the page it came from, with a message."""

import secrets

from flask import Flask, flash, g, get_flashed_messages, jsonify, make_response, redirect, render_template, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable
from werkzeug.wrappers import Response

from lanwarden.errors import UserError
from lanwarden.service.client import SensorDownError
from lanwarden.web.security import referring_page, wants_json

MAX_MESSAGE = 400  # it travels in a cookie


def done(message: str) -> Response:
    return _back(message, "done")


def toasts() -> list[tuple[str, str, str]]:
    """The waiting messages, each with a fresh id and its outcome."""
    messages = [(secrets.token_hex(4), entry[0], entry[1]) for entry in get_flashed_messages(with_categories=True)]
    g.outcome = messages[-1][1] if messages else None
    return messages


def explain_errors(app: Flask) -> None:
    app.register_error_handler(UserError, _refused)
    app.register_error_handler(HTTPException, _failed)
    app.after_request(_tell_outcome)


def _back(message: str, outcome: str) -> Response:
    flash(message[:MAX_MESSAGE], outcome)
    return redirect(referring_page(), 303)


def _refused(error: UserError) -> Response:
    if wants_json():
        return make_response(jsonify(error=str(error)), 503 if isinstance(error, SensorDownError) else 400)
    if request.method == "POST":
        return _back(str(error), "refused")
    return _failed(ServiceUnavailable(str(error)))


def _failed(error: HTTPException) -> Response:
    if wants_json():
        return make_response(jsonify(error=error.description), error.code or 500)
    if request.method == "POST" and "HX-Request" in request.headers and g.get("session"):
        return _back(error.description or error.name, "refused")
    return make_response(render_template("error.html", title=error.name, detail=error.description), error.code or 500)


def _tell_outcome(response: Response) -> Response:
    """The page's script keeps what was typed into a form until it is accepted."""
    if outcome := g.get("outcome"):
        response.headers["Lanwarden-Outcome"] = outcome
    return response
