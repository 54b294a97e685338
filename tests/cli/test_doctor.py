import json
import subprocess
import sys

import pytest

from tests.defend.firewall_lab import mirror
from tests.support import need

pytestmark = pytest.mark.lab

CHATTER = """
import socket
server = socket.create_server(("", 7000))
for _ in range(200):
    server.accept()[0].close()
"""
CALLER = """
import socket, sys, time
for _ in range(200):
    socket.create_connection((sys.argv[1], 7000)).close()
    time.sleep(0.1)
"""


def test_doctor_on_a_router_and_on_half_a_mirror(lab):
    need("nft", "conntrack", "tc")
    router, laptop, sensor = lab.router, lab.lan_host("laptop"), lab.lan_host("sensor")
    mirror(router, laptop, sensor.name, "ingress")
    router.spawn(sys.executable, "-c", CHATTER)
    router.wait_for_port(7000)
    laptop.spawn(sys.executable, "-c", CALLER, router.ipv4)
    options = {"env": {"LANWARDEN_STATE": "/run/state"}, "stdout": subprocess.PIPE, "seconds": 60}
    doctors = [host.spawn("lanwarden", "doctor", "--json", **options) for host in (router, sensor)]
    on_router, on_mirror = ([json.loads(line) for line in each.communicate()[0].splitlines()] for each in doctors)

    assert {"trial", "packets", "directions", "decoding", "clock", "disk"} <= {check["name"] for check in on_router}
    assert [check["name"] for check in on_router if check["level"] != "ok"] == ["sensor"]
    assert [check["name"] for check in on_mirror if check["fix"]] == ["sensor", "placement", "directions"]
    assert [doctor.returncode for doctor in doctors] == [1, 1]
    assert router.run("nft", "list", "ruleset").stdout == ""


def test_doctor_without_privileges(lab):
    need("nft", "setpriv")
    unprivileged = ["setpriv", "--bounding-set=-net_admin,-net_raw", "lanwarden", "doctor"]
    done = lab.router.run(*unprivileged, check=False, env={"LANWARDEN_STATE": "/run/state"})
    assert done.returncode == 1 and not done.stderr
    assert "Run Lanwarden as root" in done.stdout and "needs root or CAP_NET_RAW" in done.stdout
