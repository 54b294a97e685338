import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from lab.host import LabError
from lab.network import BRIDGE, Lab
from tests.support import need, wait_until

pytestmark = pytest.mark.lab


def namespaces(name):
    return list(Path("/run/netns").glob(f"{name}-*"))


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_hosts_reach_each_other_in_both_families(lab):
    need("ping")
    laptop, printer, server = lab.lan_host("laptop"), lab.lan_host("printer"), lab.outside_host("server")
    lab.add_addresses(printer, "192.168.77.99")
    lab.add_addresses(server, "198.18.0.0/16", "2001:db8:1::5")
    extra = ["192.168.77.99", "198.18.3.4", "2001:db8:1::5"]
    for address in [printer.ipv4, printer.ipv6, server.ipv4, server.ipv6, lab.router.ipv6, *extra]:
        assert "1 received" in laptop.run("ping", "-c1", "-W5", address).stdout


def test_every_link_ends_inside_the_lab_and_the_router_has_no_way_out(lab):
    hosts = [lab.lan_host("laptop"), lab.outside_host("server")]
    ports = {link["ifname"]: link for link in json.loads(lab.router.run("ip", "-json", "link").stdout)}
    assert set(ports) == {"lo", "br-lan", "br-wan", "laptop", "server"}
    for host in hosts:
        _, eth0 = json.loads(host.run("ip", "-json", "link").stdout)
        assert eth0["link_index"] == ports[host.name]["ifindex"]
    for family in ("-4", "-6"):
        assert lab.router.run("ip", family, "route", "show", "default").stdout == ""


def test_nothing_of_this_machine_leaks_in_or_out(lab, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.invalid")
    laptop = lab.lan_host("laptop")
    assert "proxy" not in laptop.run("env").stdout
    assert laptop.run("cat", "/etc/resolv.conf").stdout == "nameserver 127.0.0.1\n"
    assert laptop.run("find", "/run/", "-type", "s").stdout == ""
    laptop.run("touch", f"/etc/{lab.name}")
    assert laptop.path(f"/etc/{lab.name}").exists()
    assert not Path("/etc", lab.name).exists()
    assert [name for _, name in laptop.call(socket.if_nameindex)] == ["lo", "eth0"]


def test_frames_are_wire_sized(lab):
    need("tcpdump")
    laptop, server = lab.lan_host("laptop"), lab.outside_host("server")
    command = ["tcpdump", "-i", BRIDGE, "-c50", "-n", "-q", "--immediate-mode", "-s96", "greater 1000"]
    capture = lab.router.spawn(*command, seconds=20, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    while "listening" not in capture.stderr.readline():
        assert capture.poll() is None
    with (
        server.call(lambda: socket.create_server(("", 9000))) as listener,
        laptop.connect(server.ipv4, 9000, 10) as client,
        listener.accept()[0] as accepted,
    ):
        for sender, receiver in [(client, accepted), (accepted, client)]:
            sender.sendall(bytes(40_000))
            receiver.recv(40_000, socket.MSG_WAITALL)
        lines = capture.communicate()[0].splitlines()
    assert max(int(line.split()[-1]) for line in lines) <= 1460


def test_commands_are_stopped_at_their_time_limit(lab):
    assert lab.router.spawn("sleep", 60, seconds=0.1).wait(20) == -9
    with pytest.raises(LabError, match="ended with -9"):
        lab.router.run("sh", "-c", "sleep 60; true", seconds=0.1)


def test_closing_removes_namespaces_and_daemons():
    need()
    with Lab() as lab:
        daemon = int(lab.lan_host("laptop").run("sh", "-c", "setsid sleep 60 >/dev/null 2>&1 & echo $!").stdout)
        assert alive(daemon)
        assert len(namespaces(lab.name)) == 2
    wait_until(lambda: not alive(daemon))
    assert not namespaces(lab.name)


def test_a_lab_ends_by_itself_at_its_time_limit():
    need()
    with Lab(seconds=3) as lab:
        assert lab.router.spawn("sleep", 60).wait(20) == -9
        wait_until(lambda: not namespaces(lab.name))


def test_a_lab_is_cleaned_up_when_its_owner_is_killed():
    need()
    script = (
        "import time; from lab.network import Lab; lab = Lab().__enter__();"
        "print(lab.name, lab.router.spawn('sleep', 60).pid, flush=True); time.sleep(60)"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, env=environment) as owner:
        name, pid = owner.stdout.readline().split()
        owner.kill()
    wait_until(lambda: not namespaces(name) and not alive(pid))
