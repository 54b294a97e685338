"""What every request must pass, and what every reply carries. The LAN is assumed to hold hostile devices."""

import hmac
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, redirect, request, url_for
from werkzeug.wrappers import Response as Reply

from lanwarden.web.site import once_a_request, site

MAX_REQUEST_BYTES = 16 * 1024
PUBLIC_ENDPOINTS = ("static", "auth.sign_in")
LOCAL_SUFFIXES = ("", ".lan", ".local", ".home.arpa", ".internal")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def protect(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.before_request(_check_host)
    app.before_request(_check_caller)
    app.after_request(_add_headers)


def wants_json() -> bool:
    return request.path.startswith("/api/") or request.path == "/metrics"


def cookie_name(purpose: str) -> str:
    """Browsers share cookies among a host's ports, where a demo may run beside the real dashboard."""
    return f"lanwarden_{purpose}_{request.environ['SERVER_PORT']}"


@once_a_request
def csrf_token() -> str:
    return site().credentials.sign("csrf", g.session)


def same_text(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())


def _is_own_host(host: str) -> bool:
    """False for a name that someone else could point at us (DNS rebinding)."""
    try:
        name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return False
    try:
        return bool(ip_address(name))
    except ValueError:
        machine = socket.gethostname().lower()
        own = [machine, *(machine.partition(".")[0] + suffix for suffix in LOCAL_SUFFIXES)]
        return name in ("localhost", *own) or name in site().hostnames()


def _check_host() -> None:
    if not _is_own_host(request.headers.get("Host", "")):
        abort(400, "Open the dashboard by its IP address, or add this name to the option `hostnames`.")


def _check_caller() -> Reply | None:
    if wants_json():
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not site().credentials.is_token(token.strip()):
            abort(401, "Send the API token from the Settings page as `Authorization: Bearer TOKEN`.")
        return None
    changes = request.method not in ("GET", "HEAD")
    if changes and request.origin and request.origin.partition("://")[2] != request.headers["Host"]:
        abort(403, "This form was sent from another site.")
    session = request.cookies.get(cookie_name("session"), "")
    g.session = session if session and site().credentials.is_session(session) else None
    if request.endpoint in PUBLIC_ENDPOINTS:
        return None
    if not g.session:
        return _to_sign_in(expired=bool(session))
    if changes and not same_text(request.form.get("csrf", ""), csrf_token()):
        abort(403, "This form is out of date. Reload the page and try again.")
    return None


def _to_sign_in(expired: bool) -> Reply:
    live = "HX-Request" in request.headers
    back = referring_page() if live or request.method == "POST" else request.full_path.removesuffix("?")
    location = url_for("auth.sign_in", next=None if back == "/" else back, expired=1 if expired or live else None)
    return Response(status=401, headers={"HX-Redirect": location}) if live else redirect(location, 303)


def referring_page() -> str:
    _, _, rest = (request.referrer or "").partition(f"//{request.headers['Host']}")
    return local_path(rest)


def local_path(target: str) -> str:
    """The target if it stays on this site, else the front page."""
    stays = target.startswith("/") and not target.startswith("//") and "\\" not in target and target.isprintable()
    return target if stays else "/"


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
