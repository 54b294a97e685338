"""A home network with echo servers, for the tests of the local and the remote firewall."""

import os
import socket
import socketserver
import threading
import time
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from pathlib import Path
from types import SimpleNamespace

from lab.network import Lab
from lanwarden.config_values import Listen
from tests.support import need

ECHO, OTHER_ECHO, DASHBOARD = 7000, 7001, 8420
PUBLIC = "203.0.113.1"
ROUTER_FIREWALL = Path(os.environ.get("LANWARDEN_ROUTER_RULESET", Path(__file__).with_name("router_firewall.nft")))
SILENCE = 0.15  # an answer in the lab takes well under a millisecond
PATIENCE = 5


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(100):
            self.request.sendall(data)


class EchoServer(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6
    daemon_threads = True
    block_on_close = False
    request_queue_size = 512

    def handle_error(self, *_):
        pass


@contextmanager
def home_network():
    need("nft", "conntrack")
    with Lab() as lab, ExitStack() as stack:
        home = SimpleNamespace(lab=lab, router=lab.router, laptop=lab.lan_host("laptop"), nas=lab.lan_host("nas"))
        home.stranger, home.website = lab.outside_host("stranger"), lab.outside_host("website")
        home.router.run("nft", "-f", ROUTER_FIREWALL)
        ports = {home.router: (ECHO, DASHBOARD), home.nas: (ECHO, OTHER_ECHO)}
        for host in lab.hosts:
            for port in ports.get(host, (ECHO,)):
                server = stack.enter_context(host.call(lambda port=port: EchoServer(("::", port), Echo)))
                threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
                stack.callback(server.shutdown)
        home.dashboard = [Listen(home.router.ipv4, DASHBOARD), Listen(home.router.ipv6, DASHBOARD)]
        yield home


def echoes(connection, seconds=PATIENCE):
    try:
        connection.settimeout(seconds)
        connection.sendall(b"?")
        return connection.recv(1) == b"?"
    except OSError:
        return False


def reaches(host, address, port=ECHO, seconds=PATIENCE, source=None):
    try:
        with host.call(lambda: socket.create_connection((address, port), seconds, source and (source, 0))) as opened:
            return echoes(opened)
    except OSError:
        return False


def is_cut(host, address, port=ECHO, source=None):
    return not reaches(host, address, port, SILENCE, source)


def tracked(home, address):
    return f"={address} " in home.router.run("conntrack", "-L", "-f", f"ipv{ip_address(address).version}").stdout


def mirror(router, host, port, *directions):
    """Copy the packets of a host's port on the router to another port."""
    router.run("tc", "qdisc", "add", "dev", host.name, "clsact")
    for direction in directions:
        copy = f"u32 match u32 0 0 action mirred egress mirror dev {port}"
        router.run("tc", "filter", "add", "dev", host.name, direction, "protocol", "all", *copy.split())


def enforce(firewall, *measures, seconds=60):
    firewall.enforce(dict.fromkeys(measures, time.monotonic() + seconds))
    assert firewall.settle(30)
    return firewall.state()
