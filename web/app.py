"""The application factory."""

import secrets
import zlib
from pathlib import Path

from flask import Flask

from lanwarden.durations import YEAR, spoken
from lanwarden.report.explain import EXPLANATIONS
from lanwarden.web import api, auth, blocked, detections, devices, model, overview, resources, settings, text
from lanwarden.web.directory import directory, in_plain_words
from lanwarden.web.health import health
from lanwarden.web.queries import close_database, history_unreadable
from lanwarden.web.replies import explain_errors, toasts
from lanwarden.web.security import csrf_token, protect
from lanwarden.web.site import Site

STATIC = Path(__file__).parent / "static"


def create_app(state_dir: Path, demo: bool = False) -> Flask:
    app = Flask(__name__)
    app.extensions["site"] = Site(state_dir)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),  # signs only the messages that follow a form
        SESSION_COOKIE_NAME="lanwarden_message",
        SESSION_COOKIE_SAMESITE="Lax",
        SEND_FILE_MAX_AGE_DEFAULT=YEAR,
    )
    protect(app)
    explain_errors(app)
    app.teardown_appcontext(close_database)
    for module in (api, auth, blocked, detections, devices, model, overview, resources, settings):
        app.register_blueprint(module.pages)

    stamp = zlib.crc32(b"".join(file.read_bytes() for file in sorted(STATIC.glob("*.*"))))
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update({function.__name__: function for function in (spoken, in_plain_words, *text.FILTERS)})
    app.jinja_env.globals.update(
        asset=lambda name: f"/static/{name}?{stamp:x}",
        classes=EXPLANATIONS,
        csrf_token=csrf_token,
        demo=demo,
        directory=directory,
        health=health,
        history_unreadable=history_unreadable,
        theme=settings.theme,
        toasts=toasts,
    )
    return app
