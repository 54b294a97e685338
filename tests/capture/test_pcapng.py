import struct

import pytest

from lab.bench.frames import block, interface_block, packet_block, pcapng
from lanwarden.capture.files import read_capture
from lanwarden.capture.pcapng import LAST_TIME, OLD_PACKET, PACKET, SIMPLE_PACKET
from lanwarden.errors import UserError
from tests.capture.batches import saved, timed_frames


def test_each_interface_has_its_own_link_and_clock(tmp_path):
    nanoseconds, binary = (struct.pack("<HHB3x", 9, 1, unit) for unit in (9, 0x83))
    name, offset = struct.pack("<HH8s", 2, 5, b"wlan0"), struct.pack("<HHq", 14, 8, 100)
    parts = [*pcapng([]), interface_block(101, name + nanoseconds), interface_block(113, binary + offset)]
    parts += [packet_block(ticks, b"x", index) for index, ticks in enumerate([2**64 - 1, 2_500_000_000, 12])]
    (packets,) = read_capture(saved(tmp_path, parts))
    assert (packets.link.tolist(), packets.time.tolist()) == ([1, 101, 113], [LAST_TIME, 2.5, 101.5])


def test_a_section_starts_its_interfaces_afresh(tmp_path):
    path = saved(tmp_path, [*pcapng([(1, b"a")]), *pcapng([(2, b"b")], link=101)])
    assert [packets.link.tolist() for packets in read_capture(path)] == [[1], [101]]


def test_old_and_simple_packets_are_read_and_other_blocks_skipped(tmp_path):
    old = block(OLD_PACKET, struct.pack("<HH4I", 0, 9, 0, 7_000_000, 3, 3) + b"old")
    simple = block(SIMPLE_PACKET, struct.pack("<I", 6) + b"simple")
    larger_than_a_batch = block(10, bytes(5 << 20))
    path = saved(tmp_path, [*pcapng([]), old, larger_than_a_batch, simple])
    assert timed_frames(path) == [(7, b"old"), (7, b"simple")]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (packet_block(0, b"x", interface=1), "does not list"),
        (block(PACKET, struct.pack("<5I", 0, 0, 0, 999, 999)), "longer than its block"),
        (block(SIMPLE_PACKET, b""), "longer than its block"),
        (struct.pack("<III", PACKET, 0, 0), "0 bytes long"),
        (block(0x0A0D0D0A, bytes(16)), "byte order"),
        (interface_block(1) * 4096, "over 4,096 interfaces"),
    ],
    ids=range(6),
)
def test_damage_is_named(tmp_path, bad, message):
    with pytest.raises(UserError, match=message):
        list(read_capture(saved(tmp_path, [*pcapng([]), bad])))
