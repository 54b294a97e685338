"""Notifications over HTTP: a JSON webhook, and ntfy."""

import json
from base64 import b64encode
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode, urlsplit

from lanwarden.report.outlet import Refused

TIMEOUT = 10
TOO_MANY_REQUESTS = 429


class Notice(NamedTuple):
    title: str
    message: str
    urgent: bool
    link: str | None
    fields: dict[str, Any]


def to_webhook(url: str, notice: Notice) -> None:
    text = f"{notice.title}\n{notice.message}"
    # Slack and Mattermost show `text`, Discord `content`, Gotify `title` and `message`.
    words = {"title": notice.title, "message": notice.message, "text": text, "content": text, "link": notice.link}
    _post(url, json.dumps({**notice.fields, **words}), {"Content-Type": "application/json"})


def to_ntfy(url: str, token: str, notice: Notice) -> None:
    options = {"title": notice.title, "priority": "high" if notice.urgent else "default", "tags": "shield"}
    if notice.link:
        options["click"] = notice.link
    headers = {"Content-Type": "text/plain; charset=utf-8"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    _post(f"{url}{'&' if '?' in url else '?'}{urlencode(options)}", notice.message, headers)


def _post(url: str, body: str, headers: dict[str, str]) -> None:
    """Follows no redirect, and its errors never quote the URL: both would give a secret away."""
    from http.client import HTTPConnection, HTTPException, HTTPSConnection  # costs megabytes, so only if used

    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    if login:
        headers = {"Authorization": f"Basic {b64encode(unquote(login).encode()).decode()}", **headers}
    path = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="%/?&=:@+,;!$'()*")
    try:
        connection = (HTTPSConnection if parts.scheme == "https" else HTTPConnection)(host, timeout=TIMEOUT)
        try:
            connection.request("POST", path, body.encode(), {"User-Agent": "Lanwarden", **headers})
            status = connection.getresponse().status
        finally:
            connection.close()
    except OSError:
        raise
    except (HTTPException, ValueError):
        raise Refused("the address does not lead to a web server") from None
    if status >= 300:
        passing = status >= 500 or status == TOO_MANY_REQUESTS
        raise (OSError if passing else Refused)(f"the receiver answered with HTTP status {status}")
