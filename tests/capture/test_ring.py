import contextlib
import socket
import threading
from ipaddress import ip_address

import pytest

from lab.bench.frames import ethernet, ip, tcp
from lanwarden.capture import ring as ring_module
from lanwarden.capture.packets import ACK, SYN, TCP
from lanwarden.capture.ring import InterfaceLostError, Ring
from lanwarden.errors import UserError
from tests.capture.batches import batch, network_fields
from tests.support import wait_until

pytestmark = pytest.mark.lab
PORT = 7000


class Wire:
    """Two devices on the router's bridge, and a ring on that bridge."""

    def __init__(self, lab):
        self.sender, self.receiver = lab.lan_host("sender"), lab.lan_host("receiver")
        self.socket = self.sender.call(lambda: socket.socket(socket.AF_PACKET, socket.SOCK_RAW))
        self.socket.bind(("eth0", 0))
        self.marker_port = PORT
        self.ring = lab.router.call(lambda: Ring("br-lan"))

    def frame(self, flags=ACK, size=0, version=4, port=PORT, sequence=1):
        hosts = (self.sender, self.receiver)
        packet = ip(
            TCP, tcp(9, port, flags, bytes(size), sequence), *(ip_address(h.address(version)).packed for h in hosts)
        )
        return ethernet(packet, *(int(host.mac.replace(":", ""), 16) for host in hosts))

    def send(self, frames):
        for frame in frames:
            self.socket.send(frame)

    def receive(self):
        """Every packet sent so far that the ring kept."""
        rows = []
        self.marker_port += 1

        def ended():
            self.send([self.frame(port=self.marker_port)])
            packets = self.ring.read()
            rows.extend(network_fields(packets, i) for i in range(len(packets or ())) if packets.target_port[i] == PORT)
            return packets and self.marker_port in packets.target_port

        wait_until(ended)
        return rows


@pytest.fixture
def wire(lab):
    wire = Wire(lab)
    with wire.socket, contextlib.closing(wire.ring):
        yield wire


def test_frames_between_two_devices_arrive_whole_and_in_order(wire):
    frames = [wire.frame(size=size, version=version, sequence=size) for size in range(0, 1400, 3) for version in (4, 6)]
    frames.append(frames[0][:12] + b"\x81\x00\x00\x07" + frames[0][12:])
    wire.send(frames)
    sent = batch(frames)
    assert wire.receive() == [network_fields(sent, index) for index in range(len(frames))]
    assert (wire.ring.drops, wire.ring.shedding) == (0, False)


def test_a_trickle_is_left_to_collect_until_it_swells(wire, monkeypatch):
    monkeypatch.setattr(ring_module, "TRICKLE_SECONDS", 30)
    wire.send([wire.frame()])
    swell = threading.Timer(0.5, wire.send, [[wire.frame()] * 40])
    swell.start()
    wire.ring.wait(30)
    assert len(wire.ring.read()) >= ring_module.TRICKLE
    swell.join()


def test_when_behind_it_counts_drops_and_sheds_bulk_first(wire, monkeypatch):
    monkeypatch.setattr(ring_module, "CALM_SECONDS", 600)
    wire.send([wire.frame(size=1400)] * 7000)
    assert len(wire.receive()) < 7000 <= 5600 + wire.ring.drops
    assert wire.ring.shedding

    for version in (4, 6):
        wire.send([wire.frame(flags, size, version) for flags, size in ((ACK, 1400), (SYN, 1400), (ACK, 90))] * 400)
        kept = [(packet["flags"], packet["payload_size"]) for packet in wire.receive()]
        assert kept.count((SYN, 1400)) == kept.count((ACK, 90)) == 400
        assert 0 < kept.count((ACK, 1400)) < 100

    monkeypatch.setattr(ring_module, "CALM_SECONDS", 0)
    wire.receive()
    wire.send([wire.frame(size=1400)] * 50)
    assert (len(wire.receive()), wire.ring.shedding) == (50, False)


def test_an_interface_that_goes_away_is_reported_and_can_be_opened_again(lab):
    def open_ring():
        return contextlib.closing(lab.router.call(lambda: Ring("mirror")))

    for loss, message in (("link delete mirror", "no interface 'mirror'.*br-lan"), ("link set mirror down", "is down")):
        lab.router.ip("link add mirror up type bridge")
        with open_ring() as ring, pytest.raises(InterfaceLostError, match="mirror is down"):
            lab.router.ip(loss)
            wait_until(lambda: ring.read() and False)
        with pytest.raises(InterfaceLostError, match=message):
            open_ring()


def test_missing_privileges_are_named(lab):
    opening = "from lanwarden.capture.ring import Ring; Ring('br-lan')"
    result = lab.router.run("setpriv", "--bounding-set=-net_raw", "python", "-c", opening, check=False)
    assert f"{UserError.__name__}: Capturing on br-lan needs root" in result.stderr
