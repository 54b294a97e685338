"""Signing in and out, and changing the password."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from math import ceil

from flask import Blueprint, g, make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from lanwarden.durations import YEAR, spoken
from lanwarden.errors import UserError
from lanwarden.web.attempts import budgets
from lanwarden.web.credentials import SESSION_SECONDS
from lanwarden.web.replies import done
from lanwarden.web.security import cookie_name, local_path, same_text
from lanwarden.web.site import site

pages = Blueprint("auth", __name__)
_hashing = threading.Lock()  # one at a time bounds the memory and CPU that guessers can take
_strangers = threading.Semaphore(2)  # fewer than the server's threads, so that one is always left for the owner


class TooManyAttempts(UserError):
    pass


@pages.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> Response:
    onward = redirect(local_path(request.args.get("next", "/")), 303)
    if request.method != "POST":
        return onward if g.session else make_response(render_template("sign_in.html"))
    try:
        with nullcontext() if _known_browser() else _strangers_turn():
            _check_password(request.form.get("password", ""))
    except UserError as error:
        status = 429 if isinstance(error, TooManyAttempts) else 403
        return make_response(render_template("sign_in.html", error=error), status)
    return _with_new_session(onward)


@pages.post("/sign-out")
def sign_out() -> Response:
    site().credentials.close_session(g.session)
    response = redirect(url_for(".sign_in"), 303)
    response.delete_cookie(cookie_name("session"))
    return response


@pages.post("/settings/password")
def change_password() -> Response:
    if request.form["new"] != request.form["again"]:
        raise UserError("The two new passwords differ. Type them again.")
    _check_password(request.form["current"])
    site().credentials.set_password(request.form["new"])
    return _with_new_session(done("Password changed. Other browsers are signed out."))


@contextmanager
def _strangers_turn() -> Iterator[None]:
    if not _strangers.acquire(blocking=False):
        raise TooManyAttempts("Others are trying to sign in. Try again in a moment.")
    try:
        yield
    finally:
        _strangers.release()


def _check_password(password: str) -> None:
    clients = budgets(request.remote_addr or "::", _known_browser())
    # Signed, so that every count starts again when the password changes.
    clients = {site().credentials.sign("attempts", client): free for client, free in clients.items()}
    if wait := site().attempts.charge(clients):
        shared = " If they were not yours, open the dashboard by its IPv4 address." if len(clients) > 1 else ""
        raise TooManyAttempts(f"Too many wrong passwords. Try again in {spoken(ceil(wait))}.{shared}")
    with _hashing:
        if not site().credentials.is_password(password):
            raise UserError("That is not the password.")
    site().attempts.forgive(clients)


def _known_browser() -> str | None:
    browser, _, signature = request.cookies.get(cookie_name("browser"), "").partition(".")
    return browser if same_text(signature, site().credentials.sign("browser", browser)) else None


def _with_new_session(response: Response) -> Response:
    credentials = site().credentials
    browser = secrets.token_hex(16)
    for purpose, value, seconds in (
        ("session", credentials.open_session(), SESSION_SECONDS),
        ("browser", f"{browser}.{credentials.sign('browser', browser)}", YEAR),
    ):
        response.set_cookie(cookie_name(purpose), value, seconds, httponly=True, samesite="Lax")
    return response
