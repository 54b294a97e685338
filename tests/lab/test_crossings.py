import socket
import time

import pytest

from lab.crossings import Crossings
from lab.scene import Label
from lab.tap import tap
from lab.trials import port_number
from tests.support import need


@pytest.mark.lab
@pytest.mark.parametrize("version", [4, 6])
def test_the_first_dropped_packet_is_the_first_after_the_rule(lab, tmp_path, version):
    need("tcpdump", "nft")
    attacker, victim = lab.outside_host("attacker"), lab.lan_host("victim")
    family = socket.AF_INET if version == 4 else socket.AF_INET6
    label = Label(time.time(), "", (attacker.address(version),), (victim.address(version),))
    with (
        tap(lab, tmp_path / "any.pcap", 1000, 200, "any"),
        attacker.call(lambda: socket.socket(family, socket.SOCK_DGRAM)) as sender,
        victim.call(lambda: socket.socket(family, socket.SOCK_DGRAM)) as receiver,
    ):
        receiver.bind(("", 9))
        receiver.settimeout(10)
        sender.sendto(b"passes", (victim.address(version), 9))
        receiver.recv(100)
        lab.router.run("nft", "table inet t { chain c { type filter hook forward priority 0; udp dport 9 drop; }; }")
        blocked = time.time()
        sender.sendto(b"is dropped", (victim.address(version), 9))
        time.sleep(0.5)
    ports = [port_number(lab, host) for host in (attacker, victim)]
    crossings = Crossings(tmp_path / "any.pcap", ports)
    assert label.time < crossings.first_hostile(label, ports) < blocked < crossings.first_dropped(label, ports, 0)
