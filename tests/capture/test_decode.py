import struct

import dpkt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.bench.frames import CLIENT, CLIENT6, SERVER, SERVER6, arp, ethernet, ip, tcp, tcp_frame, udp
from lab.fuzz.targets import check_bounds
from lanwarden.capture.links import READERS
from lanwarden.capture.packets import ARP, ICMP, ICMPV6, IPV4, IPV6, OTHER, SYN, TCP, UDP, address
from tests.capture.batches import batch, row

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
payloads = st.binary(max_size=40)
options = st.integers(0, 10).map(lambda words: b"\x01" * 4 * words)


def bits(count):
    return st.integers(0, 2**count - 1)


def exactly(count):
    return st.binary(min_size=count, max_size=count)


@st.composite
def dpkt_frames(draw):
    """Frames encoded by dpkt, so that our own builders share no mistake with the decoder."""
    version, protocol = draw(st.sampled_from([4, 6])), draw(st.sampled_from([TCP, UDP, ICMP]))
    ports = {"sport": draw(bits(16)), "dport": draw(bits(16)), "data": draw(payloads)}
    if protocol == TCP:
        numbers = {"seq": draw(bits(32)), "ack": draw(bits(32)), "win": draw(bits(16)), "flags": draw(bits(8))}
        body = dpkt.tcp.TCP(**ports, **numbers, opts=draw(options))
        body.off = 5 + len(body.opts) // 4
    elif protocol == UDP:
        body = dpkt.udp.UDP(**ports, ulen=8 + len(ports["data"]))
    else:
        body = dpkt.icmp.ICMP(type=draw(bits(8)), data=bytes(4) + ports["data"])
        protocol = ICMP if version == 4 else ICMPV6
    if version == 4:
        packet = dpkt.ip.IP(src=draw(exactly(4)), dst=draw(exactly(4)), p=protocol, id=draw(bits(16)), data=body)
        packet.opts = draw(options)
        packet.hl = 5 + len(packet.opts) // 4
    else:
        chain = draw(st.lists(st.sampled_from([0, 60]), max_size=2, unique=True))
        first, *rest = [*chain, protocol]
        body = b"".join(bytes([following, 1, 1, 12]) + bytes(12) for following in rest) + bytes(body)
        packet = ip(first, body, draw(exactly(16)), draw(exactly(16)))
    tags = b"".join(b"\x81\x00" + draw(exactly(2)) for _ in range(draw(st.integers(0, 2))))
    ethertype = b"\x08\x00" if version == 4 else b"\x86\xdd"
    return draw(exactly(12)) + tags + ethertype + bytes(packet) + bytes(draw(st.integers(0, 6)))


@seeded
@given(st.lists(dpkt_frames(), min_size=1, max_size=4))
def test_agrees_with_dpkt(frames):
    packets = batch(frames)
    for index, frame in enumerate(frames):
        ours, link = row(packets, index), dpkt.ethernet.Ethernet(frame)
        network, body = link.data, link.data.data
        expected = {"source_mac": int.from_bytes(link.src), "target_mac": int.from_bytes(link.dst)}
        expected |= {"kind": IPV4 if network.v == 4 else IPV6, "protocol": network.p}
        for end, packed in (("source", network.src), ("target", network.dst)):
            packed = packed if network.v == 6 else bytes(10) + b"\xff\xff" + packed
            expected[f"{end}_high"], expected[f"{end}_low"] = struct.unpack(">QQ", packed)
        if network.v == 4:
            expected["ip_id"] = network.id
        if network.p in (TCP, UDP):
            expected |= {"source_port": body.sport, "target_port": body.dport, "payload": body.data}
            expected["payload_size"] = len(body.data)
        elif not isinstance(body, bytes):
            expected |= {"flags": body.type, "source_port": 0}
        if network.p == TCP:
            expected |= {"flags": body.flags, "sequence": body.seq, "acknowledged": body.ack, "window": body.win}
        assert ours | expected == ours


@seeded
@given(dpkt_frames(), st.integers(0, 140), st.binary(max_size=60), st.sampled_from(sorted(READERS)))
def test_a_frame_is_decoded_from_its_own_bytes_alone(frame, cut, junk, link):
    for content, link_type in ((frame[:cut], 1), (frame[:cut] + junk, 1), (junk, link)):
        alone = batch([content], link_type, slack=b"\x00")
        crowded = batch([arp(), content, frame], [1, link_type, 1])
        assert row(alone) == row(crowded, 1)
        check_bounds(crowded)


def test_arp():
    packet = row(batch([arp(operation=2) + bytes(18)]))
    assert (packet["kind"], packet["flags"], packet["payload"]) == (ARP, 2, arp(operation=2)[14:])
    assert address(0, packet["source_low"]).packed == CLIENT
    assert address(0, packet["target_low"]).packed == SERVER


def test_a_short_snap_length_keeps_the_sizes():
    frame = tcp_frame(bytes(1400))
    packet = row(batch([frame[:68]], sizes=[len(frame)]))
    assert (packet["payload_held"], packet["payload_size"], packet["frame_size"]) == (14, 1400, len(frame))


@pytest.mark.parametrize(("ends", "length_at"), [((CLIENT, SERVER), 16), ((CLIENT6, SERVER6), 18)])
def test_an_offload_frame_of_length_zero_fills_the_frame(ends, length_at):
    frame = bytearray(ethernet(ip(TCP, tcp(1, 2), *ends)) + bytes(100_000))
    frame[length_at : length_at + 2] = bytes(2)
    packet = row(batch([bytes(frame[:2048])], sizes=[len(frame)]))
    assert (packet["target_port"], packet["payload_size"]) == (2, 100_000)


def ipv6_fragment(offset, body):
    return ip(44, struct.pack(">BxHI", UDP, offset << 3 | 1, 77) + body, CLIENT6, SERVER6)


@pytest.mark.parametrize(
    "fragment", [lambda offset, body: ip(UDP, body, fragment=0x2000 | offset, id=77), ipv6_fragment]
)
def test_only_the_first_fragment_has_ports(fragment):
    packets = batch([ethernet(fragment(offset, udp(5, 53, bytes(8)))) for offset in (0, 2)])
    assert packets.later_fragment.tolist() == [False, True]
    assert packets.target_port.tolist() == [53, 0]
    assert packets.payload_size.tolist() == [8, 16]
    assert (packets.protocol.tolist(), packets.ip_id.tolist()) == ([UDP, UDP], [77, 77])


def test_authentication_and_routing_headers_are_stepped_over():
    chain = bytes([51, 2]) + bytes(22) + bytes([TCP, 4]) + bytes(22)
    packet = row(batch([ethernet(ip(43, chain + tcp(1, 22, SYN), CLIENT6, SERVER6))]))
    assert (packet["protocol"], packet["target_port"], packet["flags"]) == (TCP, 22, SYN)


@pytest.mark.parametrize("first_byte", [0x44, 0x55, 0x65, 0x05, 0x4F])
def test_an_impossible_ipv4_header_leaves_every_field_zero(first_byte):
    frame = tcp_frame()
    packet = row(batch([frame[:14] + bytes([first_byte]) + frame[15:]]))
    assert packet["kind"] == OTHER
    assert {name for name, value in packet.items() if value} == {
        *("link", "frame_held", "frame_size", "source_mac", "target_mac")
    }


def test_an_empty_batch():
    assert len(batch([])) == 0
