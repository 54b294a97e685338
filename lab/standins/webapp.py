"""A mock web application: pages, assets, an API and a login, with a drawn personality."""

import base64
import gzip
import html
import json
import random
import re
import socket
import ssl
from email.utils import formatdate
from http import HTTPStatus
from urllib.parse import unquote_plus

from lab.host import Host
from lab.scene import HOME, Scene
from lab.servers import USER, WEB_PORTS
from lab.standins.sockets import serve

LOGIN_PATHS = (
    "/login", "/login.php", "/wp-login.php", "/admin/index.php", "/vulnerabilities/brute/", "/api/v1/auth",
    "/cgi-bin/luci", "/user/signin", "/rest/user/login", "/j_security_check", "/session",
)  # fmt: skip
PROTECTED_PATHS = ("/admin/", "/manager/html", "/cgi-bin/status", "/private/")
DIGEST_PATH = "/cgi-bin/snapshot.jpg"
WELCOME = "Welcome"
WORDS = (
    "the a of and to in for with on home light kitchen garden photo music order price list recipe weather report "
    "summer blue table lamp sensor update review travel school ticket coffee window family new best how why small"
)
ASSETS = {"png": "image/png", "jpg": "image/jpeg", "woff2": "font/woff2", "mp4": "video/mp4", "bin": "application/zip"}

Reply = tuple[int, str, bytes, str]  # status, content type, body, further header lines


def prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS.split(), k=words))


class WebApp:
    def __init__(self, scene: Scene, host: Host, tls: bool = False) -> None:
        self.scene = scene
        self.host = host
        self.port = scene.pick(443, 443, 8443, 5001) if tls else scene.pick(*WEB_PORTS)
        self.tls = _tls_context(host) if tls else None
        self.name = scene.pick(scene.endpoint(host, self.port), f"{scene.word()}.example", f"www.{scene.word()}.test")
        self.login_path = scene.pick(*LOGIN_PATHS)
        self.delay = scene.spread(0.001, 0.06)
        self.asset_size = scene.count(1500, 20_000)
        self.keeps_alive = scene.chance(0.75)
        self.api_reply: bytes | None = None
        self._software = scene.pick("Apache/2.4.57 (Debian)", "nginx", "Apache/2.2.8 (Ubuntu) DAV/2", "uhttpd")
        self._page_words = scene.count(30, 1200)
        self._compresses = scene.chance(0.5)
        self.refusal = scene.pick(200, 200, 200, 302, 302, 401, 403)
        self._sql_error = scene.pick(200, 500, None)
        self._head_apart = scene.chance(0.3)
        serve(scene, host, self.port, self._converse)

    def url(self, path: str) -> str:
        return f"http{'s' * bool(self.tls)}://{self.scene.endpoint(self.host, self.port)}{path}"

    def _converse(self, connection: socket.socket) -> None:
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_side=True)
        with connection, connection.makefile("rb") as stream:
            while head := b"\n".join(iter(lambda: stream.readline().rstrip(b"\r\n"), b"")):
                text = head.decode("latin-1")
                length = re.search(r"(?im)^content-length: *(\d+)", text)
                body = stream.read(int(length[1])) if length else b""
                self.scene.pause(self.delay * self.scene.rng.uniform(0.7, 1.5))
                stays = self.keeps_alive and not re.search(r"(?im)^connection: *close|HTTP/1\.0$", text)
                self._send(connection, text, self._answer(text, body[:4096].decode("latin-1")), stays)
                if not stays:
                    return

    def _send(self, connection: socket.socket, request: str, reply: Reply, stays: bool) -> None:
        status, content_type, body, extra = reply
        if self._compresses and "gzip" in request and content_type.startswith("text"):
            body, extra = gzip.compress(body, 1), f"{extra}Content-Encoding: gzip\r\n"
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nDate: {formatdate(usegmt=True)}\r\n"
            f"Server: {self._software}\r\n{extra}Content-Length: {len(body)}\r\n"
            f"Connection: {'keep-alive' if stays else 'close'}\r\nContent-Type: {content_type}\r\n\r\n"
        ).encode()
        body = b"" if request.startswith("HEAD") else body
        for part in (head, body) if self._head_apart else (head + body,):
            connection.sendall(part)

    def _answer(self, head: str, body: str) -> Reply:
        target = head.partition("\n")[0].partition(" ")[2].rpartition(" ")[0]
        path, _, query = target.partition("?")
        given = unquote_plus(query + body)
        if path in PROTECTED_PATHS:
            if base64.b64encode(f"{USER}:{self.scene.password}".encode()).decode() in head:
                return 200, "text/html", self._page(path, WELCOME), ""
            return 401, "text/html", b"<h1>401 Unauthorized</h1>\n", 'WWW-Authenticate: Basic realm="device"\r\n'
        if path == DIGEST_PATH and "Authorization: Digest" not in head:
            challenge = f'WWW-Authenticate: Digest realm="camera", qop="auth", nonce="{self.scene.word(32, 32)}"\r\n'
            return 401, "text/html", b"<h1>401 Unauthorized</h1>\n", challenge
        if path == self.login_path and given:
            return self._log_in(path, self.scene.password in given, body.startswith("{"))
        if content_type := ASSETS.get(path.rpartition(".")[2]):
            sizes = random.Random(path)
            return 200, content_type, sizes.randbytes(round(self.asset_size * sizes.uniform(0.3, 1.7))), ""
        if path.startswith("/missing"):
            return 404, "text/html", b"<h1>Not Found</h1>\n", ""
        if self.api_reply is not None:
            return 200, "text/plain", self.api_reply, ""
        if path.startswith(("/api", "/rest")):
            items = prose(self.scene.rng, self.scene.rng.randint(1, 1 + self._page_words // 10)).split()
            return 200, "application/json", json.dumps({"ok": True, "items": items}).encode(), ""
        if self._sql_error and given.count("'") % 2 and re.search(r"(?i)\b(or|and|union|order)\b", given):
            return self._sql_error, "text/html", b"<pre>You have an error in your SQL syntax at line 1</pre>", ""
        return 200, "text/html", self._page(path, html.escape(given[:300])), ""

    def _log_in(self, path: str, right: bool, as_json: bool) -> Reply:
        if as_json:
            answer = {"message": WELCOME, "token": self.scene.word(60, 90)} if right else {"error": "bad credentials"}
            status = 200 if right or self.refusal == 200 else 401
            return status, "application/json", json.dumps(answer).encode(), ""
        cookie = f"Set-Cookie: session={self.scene.word(26, 26)}; path=/\r\n" * right
        if self.refusal == 302:
            return 302, "text/html", b"", f"{cookie}Location: {'/index.php' if right else path}\r\n"
        if right:
            return 200, "text/html", self._page("/", WELCOME), cookie
        return self.refusal, "text/html", self._page(path, "Username and/or password incorrect."), ""

    def _page(self, path: str, message: str) -> bytes:
        text = prose(random.Random(path), self._page_words)
        return f"<!DOCTYPE html>\n<html><body><h1>{message}</h1><p>{text}</p></body></html>\n".encode()


def certificate(host: Host) -> tuple[str, str]:
    """Make a self-signed certificate; returns where it and its key lie on the host."""
    files = f"{HOME}/certificate.pem", f"{HOME}/key.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=lab.example"
    host.run(*request.split(), "-out", files[0], "-keyout", files[1])
    return files


def _tls_context(host: Host) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    public, private = certificate(host)
    context.load_cert_chain(host.path(public), host.path(private))
    return context
