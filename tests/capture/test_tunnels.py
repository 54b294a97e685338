import pytest

from lab.bench.frames import arp, ethernet, ip, pcap, tcp_frame, udp_frame
from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import ARP, UDP
from lanwarden.capture.tunnels import GRE
from tests.capture.batches import batch, row, saved

VXLAN = b"\x08\0\0\0\0\0\x07\0"
TUNNELS = {
    "vxlan": lambda inner: udp_frame(4789, VXLAN + inner),
    "tzsp": lambda inner: udp_frame(37008, b"\x01\0\0\x01" + b"\x0a\x01\x01" + b"\x00" + b"\x01" + inner),
    "tzsp on another port": lambda inner: udp_frame(5555, b"\x01\0\0\x01\x01" + inner),
    "gretap with a key": lambda inner: ethernet(ip(GRE, b"\x20\0\x65\x58" + bytes(4) + inner)),
    "erspan 1": lambda inner: ethernet(ip(GRE, b"\0\0\x88\xbe" + inner)),
    "erspan 2": lambda inner: ethernet(ip(GRE, b"\x10\0\x88\xbe" + bytes(12) + inner)),
    "erspan 3": lambda inner: ethernet(ip(GRE, b"\x10\0\x22\xeb" + bytes(15) + b"\x01" + bytes(8) + inner)),
}


def read(tmp_path, *frames):
    (packets,) = read_capture(saved(tmp_path, pcap((0, frame) for frame in frames)))
    return packets


@pytest.mark.parametrize("tunnel", TUNNELS)
def test_files_are_unwrapped(tmp_path, tunnel):
    packets = read(tmp_path, tcp_frame(), TUNNELS[tunnel](tcp_frame()))
    assert row(packets, 0) == row(packets, 1)


def test_live_traffic_is_not_unwrapped():
    assert batch([wrap(tcp_frame()) for wrap in TUNNELS.values()]).protocol.tolist() == [UDP] * 3 + [GRE] * 4


def test_tunnelled_arp_is_arp_but_was_captured_as_ip(tmp_path):
    packets = read(tmp_path, arp(), TUNNELS["vxlan"](arp()))
    assert (packets.kind.tolist(), packets.ip_packets) == ([ARP, ARP], 1)


@pytest.mark.parametrize("frame", [udp_frame(4789, VXLAN + bytes(60)), udp_frame(53, b"\x01\0\0\x01" + b"\x07" * 60)])
def test_a_look_alike_stays_as_it_is(tmp_path, frame):
    assert row(read(tmp_path, frame)) == row(batch([frame]))
