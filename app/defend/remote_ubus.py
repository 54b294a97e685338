"""Calls the agent on an OpenWrt router: ubus JSON-RPC over HTTPS, with a pinned certificate."""

import hashlib
import json
import ssl
from http.client import HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from lanwarden.config import Config
from lanwarden.defend.firewall_tables import FirewallError

TIMEOUT_SECONDS = 10
MAX_REPLY_BYTES = 1 << 20
NO_SESSION = "0" * 32
ACCESS_DENIED, NO_OBJECT = -32002, -32000
SET_UP = "run `lanwarden-agent login` on the router and copy the options that it prints"


class _PinnedConnection(HTTPSConnection):
    """Routers sign their own certificates, so the fingerprint is the whole check. It comes before any request."""

    def __init__(self, host: str, port: int, fingerprint: str) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        super().__init__(host, port, timeout=TIMEOUT_SECONDS, context=context)
        self._fingerprint = fingerprint

    def connect(self) -> None:
        super().connect()
        if hashlib.sha256(self.sock.getpeercert(binary_form=True) or b"").hexdigest() != self._fingerprint:
            self.close()
            raise FirewallError(f"The certificate of {self.host} does not match router_fingerprint; {SET_UP}.")


class Ubus:
    def __init__(self, config: Config) -> None:
        url = urlsplit(config.router)
        self._config = config
        self._path = url.path.rstrip("/") or "/ubus"
        self._connection = _PinnedConnection(url.hostname or "", url.port or 443, config.router_fingerprint)
        self._router = f"The router {url.hostname}"
        self._session = NO_SESSION

    def call(self, method: str, **arguments: str) -> dict[str, Any]:
        status, reply = self._request(self._session, "lanwarden", method, arguments)
        if status == ACCESS_DENIED:  # no session yet, it expired, or the router restarted
            self._log_in()
            status, reply = self._request(self._session, "lanwarden", method, arguments)
        if status == ACCESS_DENIED:
            raise FirewallError(f"{self._router} does not let {self._config.router_user} use the agent; {SET_UP}.")
        if status == NO_OBJECT:
            raise FirewallError(f"{self._router} has no agent; install the lanwarden-agent package on it.")
        if status:
            raise FirewallError(f"{self._router} answered with ubus status {status}; see `logread` on it.")
        if "error" in reply:
            said = "".join(filter(str.isprintable, str(reply["error"])))[:200]
            raise FirewallError(f"{self._router} refused: {said}.")
        return reply

    def close(self) -> None:
        self._connection.close()

    def _log_in(self) -> None:
        login = {"username": self._config.router_user, "password": self._config.router_password}
        status, reply = self._request(NO_SESSION, "session", "login", login)
        if status or "ubus_rpc_session" not in reply:
            raise FirewallError(f"{self._router} rejected router_user or router_password; {SET_UP}.")
        self._session = reply["ubus_rpc_session"]

    def _request(self, *params: object) -> tuple[int, dict[str, Any]]:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "call", "params": params})
        try:
            answer = json.loads(self._post(body.encode()))
            if "error" in answer:
                return int(answer["error"]["code"]), {}
            status, *replies = answer["result"]
            return int(status), dict(replies[0] if replies else {})
        except (ValueError, TypeError, LookupError):
            self.close()
            raise FirewallError(f"{self._router} has no ubus at {self._path}; install uhttpd-mod-ubus on it.") from None

    def _post(self, body: bytes) -> bytes:
        reused = self._connection.sock is not None
        try:
            self._connection.request("POST", self._path, body, {"Content-Type": "application/json"})
            return self._connection.getresponse().read(MAX_REPLY_BYTES)
        except (OSError, HTTPException) as error:
            self.close()
            if reused and not isinstance(error, TimeoutError):  # uhttpd closes idle connections; calls can be repeated
                return self._post(body)
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise FirewallError(f"{self._router} cannot be reached ({cause}); check it and option router.") from None
