"""Stands in for uhttpd and rpcd in front of the real agent, whose plugin runs on BusyBox as on a router."""

import hashlib
import json
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import need

PORT, USER, PASSWORD = 8443, "lanwarden", "a-test-password"
MAX_REQUEST, MAX_REPLY = 64 << 10, 256 << 10
APPLETS = ("sh", "awk", "sed", "tr", "cut", "head", "grep", "wc", "cat", "ip", "sha256sum")
INTERFACES = [
    {
        "interface": "lan",
        "proto": "static",
        "l3_device": "br-lan",
        "ipv4-address": [{"address": "192.168.77.1", "mask": 24}],
        "ipv6-prefix-assignment": [{"address": "fd77::", "mask": 64}],
    },
    {"interface": "wan", "proto": "dhcp", "l3_device": "br-wan", "dns-server": ["203.0.113.53"]},
]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Agent:
    """The agent's files, unpacked into a folder and run on a lab's router."""

    def __init__(self, router, folder):
        need("busybox", "openssl", "nft", "conntrack")
        self.router, self.folder, self.programs = router, folder, folder / "programs"
        subprocess.run([sys.executable, "-m", "package", "--unpacked", "lanwarden-agent", folder], check=True)
        self.programs.mkdir()
        for name in (*APPLETS, "nft", "conntrack"):
            (self.programs / name).symlink_to(shutil.which("busybox" if name in APPLETS else name))
        script(self.programs / "ubus", f"echo '{json.dumps({'interface': INTERFACES})}'")
        self.certificate, self.key = folder / "uhttpd.crt", folder / "uhttpd.key"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=OpenWrt"
        subprocess.run(
            [*request.split(), "-out", self.certificate, "-keyout", self.key], check=True, capture_output=True
        )
        self.fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.certificate.read_text())).hexdigest()
        rights = json.loads((folder / "usr/share/rpcd/acl.d/lanwarden-agent.json").read_text())["lanwarden-agent"]
        self.allowed = {*rights["read"]["ubus"]["lanwarden"], *rights["write"]["ubus"]["lanwarden"]}

    def run(self, program, *arguments, input="", check=True):
        command = ["env", f"PATH={self.programs}", "sh", self.folder / program, *arguments]
        return self.router.run(*command, input=input, check=check).stdout

    def plugin(self, *arguments, input=""):
        output = self.run("usr/libexec/rpcd/lanwarden", *arguments, input=input)
        assert len(output) < MAX_REPLY
        return json.loads(output)

    def call(self, method, **arguments):
        return self.plugin("call", method, input=json.dumps(arguments, separators=(",", ":")))

    def options(self):
        router = f"{self.router.ipv4}:{PORT}"
        return {"router": router, "router_password": PASSWORD, "router_fingerprint": self.fingerprint}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests += 1
        self.server.awake.wait(30)
        answer = self.answer(*json.loads(request)["params"]) if len(request) <= MAX_REQUEST else error(-32700)
        body = json.dumps(answer).encode() if self.path == "/ubus" else b"<h1>Not Found</h1>"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = self.server.requests % 5 == 0  # without notice, as an idle connection is closed

    def answer(self, session, name, method, arguments):
        server = self.server
        if (name, method) == ("session", "login"):
            if arguments != {"username": USER, "password": PASSWORD}:
                return {"result": [6]}
            server.sessions.add(session := secrets.token_hex(16))
            return {"result": [0, {"ubus_rpc_session": session}]}
        if not server.installed:
            return error(-32000)
        if session not in server.sessions or method not in server.agent.allowed:
            return error(-32002)
        return {"result": [0, server.agent.call(method, **arguments, ubus_rpc_session=session)]}

    def log_message(self, *_):
        pass


def error(code):
    return {"error": {"code": code}}


class Rpcd(ThreadingHTTPServer):
    """Make it with `router.call`, so that it listens there."""

    block_on_close = False

    def __init__(self, agent):
        super().__init__((agent.router.ipv4, PORT), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(agent.certificate, agent.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.agent, self.sessions, self.requests, self.installed = agent, set(), 0, True
        self.awake = threading.Event()
        self.awake.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)  # HTTPServer's would look up a host name

    def close(self):
        self.awake.set()
        self.shutdown()
        self.server_close()
