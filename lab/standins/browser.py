"""An HTTP client that writes its requests as one of several browsers, apps or libraries would."""

import base64
import http.client
import json
import socket
import ssl
from collections.abc import Callable, Mapping
from typing import Self
from urllib.parse import quote, quote_plus

from lab.scene import Scene
from lab.standins.sockets import dial
from lab.standins.webapp import WebApp

ACCEPT = "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/webp,*/*;q=0.8\r\n"
LANGUAGE = "Accept-Language: en-US,en;q=0.5\r\nAccept-Encoding: gzip, deflate\r\nConnection: keep-alive\r\n"
BROWSERS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:115.0) Gecko/20100101 Firefox/115.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
    "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0)",
)
LIBRARIES = ("curl/7.88.1", "python-requests/2.31.0", "Go-http-client/1.1", "okhttp/4.11.0", "ESP32HTTPClient")
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
PLACES = ("query", "query", "query", "form", "form", "json", "multipart")

Encoder = Callable[[str], str]


class Browser:
    """Use it in a thread of the client host."""

    def __init__(self, scene: Scene, app: WebApp, human: bool = True) -> None:
        self.scene = scene
        self.app = app
        self.reuses = scene.chance(0.8 if human else 0.5)
        self.pieces = 1  # segments that a request is cut into
        self.before_sending: Callable[[], None] = lambda: None
        self._body_apart = scene.chance(0.3)
        self._connection: socket.socket | None = None
        if human:
            cookie = f"Cookie: {scene.pick('PHPSESSID', 'sid', '_ga')}={scene.word(20, 60)}\r\n" * scene.chance(0.7)
            referer = f"Referer: http://{app.name}/\r\n" * scene.chance(0.7)
            self.headers = f"User-Agent: {scene.pick(*BROWSERS)}\r\n{ACCEPT}{LANGUAGE}{referer}{cookie}"
        else:
            self.headers = f"User-Agent: {scene.pick(*LIBRARIES)}\r\nAccept: */*\r\n"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def connection(self) -> socket.socket:
        if not self._connection:
            self._connection = dial(self.scene, self.app.host, self.app.port)
            if self.app.tls:
                unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
                self._connection = unverified.wrap_socket(self._connection, server_hostname="lab.example")
            self._connection.settimeout(90)
        return self._connection

    def head(self, method: str, target: str, size: int = 0, content_type: str = "", extra: str = "") -> bytes:
        if content_type:
            extra += f"Content-Type: {content_type}\r\nContent-Length: {size}\r\n"
        return f"{method} {target} HTTP/1.1\r\nHost: {self.app.name}\r\n{self.headers}{extra}\r\n".encode()

    def request(self, method: str, target: str, body: bytes = b"", content_type: str = "", extra: str = "") -> None:
        connection = self.connection()
        head = self.head(method, target, len(body), content_type, extra)
        whole = head + body
        cuts = [len(head)] if body and self._body_apart else []
        changing = range(len(head), len(whole)) if len(body) > self.pieces else range(1, len(target) + 8)
        cuts += self.scene.rng.sample(changing, min(self.pieces - 1, len(changing)))
        self.before_sending()
        for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), len(whole)], strict=True):
            connection.sendall(whole[start:end])
            self.scene.pause(self.scene.spread(0.001, 0.03) if self.pieces > 1 else 0)
        self.read_reply(method)

    def read_reply(self, method: str) -> None:
        with http.client.HTTPResponse(self.connection(), method=method) as response:
            try:
                response.begin()
                response.read()
            except http.client.HTTPException as error:
                raise ConnectionResetError from error
        if response.will_close or not self.reuses:
            self.close()

    def get(self, target: str, extra: str = "") -> None:
        self.request("GET", target, extra=extra)

    def submit(self, path: str, fields: Mapping[str, str], place: str, encode: Encoder = quote_plus) -> None:
        """Send fields in one of `PLACES`."""
        pairs = "&".join(f"{name}={encode(value)}" for name, value in fields.items())
        if place == "query":
            self.get(f"{path}?{pairs}")
        elif place == "form":
            self.request("POST", path, pairs.encode(), FORM)
        elif place == "json":
            self.request("POST", path, json.dumps(fields).encode(), JSON)
        else:
            boundary = f"----FormBoundary{self.scene.word(16, 16)}"
            parts = (
                f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
                for name, value in fields.items()
            )
            body = f"{''.join(parts)}--{boundary}--\r\n".encode()
            self.request("POST", path, body, f"multipart/form-data; boundary={boundary}")

    def visit(self, assets: int) -> None:
        """Load a page and its assets."""
        self.get(self.scene.pick("/", "/index.php", f"/{self.scene.word()}", f"/{self.scene.word()}.html"))
        for _ in range(assets):
            self.get(asset_path(self.scene))


def asset_path(scene: Scene) -> str:
    folder = scene.pick("static", "static", "img", "assets", "thumbs", "missing")
    version = scene.pick("", "", f"?v={scene.word(6, 12, '0123456789abcdef')}")
    return f"/{folder}/{scene.word()}.{scene.pick('png', 'jpg', 'css', 'js', 'woff2')}{version}"


def basic(user: str, password: str) -> str:
    return f"Authorization: Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}\r\n"


def as_address_bar(text: str) -> str:
    return quote(text, safe="!$'()*,/:;=?@[]{}|\\^`+")


def as_component(text: str) -> str:
    return quote(text, safe="!'()*")
