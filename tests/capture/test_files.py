import gzip
import lzma
import os
import random
import subprocess
import sys
import tracemalloc

import pytest

from lab.bench.frames import interface_block, packet_block, pcap, pcapng, tcp_frame
from lanwarden.capture import files
from lanwarden.capture.files import read_capture
from lanwarden.errors import UserError
from tests.capture.batches import saved, timed_frames

FRAMES = [(1_700_000_000 + index / 8, tcp_frame(random.Random(index).randbytes(index))) for index in range(200)]
FORMS = {
    "pcap": b"".join(pcap(FRAMES)),
    "big-endian": b"".join(pcap(FRAMES, order=">")),
    "checksum bits in the link type": b"".join(pcap(FRAMES, link=0x2400_0001)),
    "pcapng": b"".join(pcapng(FRAMES)),
    "sections": b"".join([*pcapng(FRAMES[:50]), *pcapng(FRAMES[50:99], order=">"), *pcapng(FRAMES[99:], order=">")]),
    "zero padding": b"".join(pcap(FRAMES)) + bytes(4096),
}


@pytest.mark.parametrize("batch_bytes", [61, 5000, files.BATCH_MEMORY])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frames(tmp_path, monkeypatch, form, pack, batch_bytes):
    monkeypatch.setattr(files, "BATCH_MEMORY", batch_bytes)
    monkeypatch.setattr(files, "PACKET_MEMORY", 0)
    assert timed_frames(saved(tmp_path, [pack(FORMS[form])]), warn=pytest.fail) == FRAMES


def test_nanoseconds_and_the_fritzbox_variant(tmp_path):
    frames = [(12.5, tcp_frame())] * 2
    assert timed_frames(saved(tmp_path, pcap(frames, magic=0xA1B23C4D, ticks=10**9))) == frames
    header, *records = pcap(frames, magic=0xA1B2CD34)
    assert timed_frames(saved(tmp_path, [header, *(r[:16] + bytes(8) + r[16:] for r in records)])) == frames


@pytest.mark.parametrize("content", [FORMS["pcap"], FORMS["pcapng"], gzip.compress(FORMS["pcap"])], ids=range(3))
def test_a_cut_off_file_gives_its_packets_and_one_warning(tmp_path, content):
    warnings = []
    assert timed_frames(saved(tmp_path, [content[:-30]]), warn=warnings.append) == FRAMES[:-1]
    assert ["cut off" in warning for warning in warnings] == [True]


@pytest.mark.parametrize("form", ["pcap", "pcapng"])
def test_an_absurd_length_is_refused_after_the_packets_before_it(tmp_path, form):
    batches = read_capture(saved(tmp_path, [FORMS[form], b"\xf0" * 64]))
    assert len(next(batches)) == len(FRAMES)
    with pytest.raises(UserError, match="damaged after 200 packets"):
        next(batches)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a pcap"),
        (b"time,source,target\n" * 9, "not a pcap"),
        (b"\x1fnot gzip" * 9, "not a pcap"),
        (gzip.compress(b"text" * 99), "not a pcap"),
        (FORMS["pcap"][:10], "not a pcap"),
        (lzma.compress(FORMS["pcap"]), "packed with xz"),
        (gzip.compress(FORMS["pcap"])[:-8] + bytes(8), "damaged"),
        (b"".join(pcap(FRAMES, link=189)), r"link type 189 \(USB_LINUX\)"),
    ],
    ids=range(8),
)
def test_unreadable_content_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        list(read_capture(saved(tmp_path, [content])))


@pytest.mark.parametrize(("name", "message"), [("missing", "No such file"), (".", "Is a directory")])
def test_unreadable_paths_are_named(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        list(read_capture(tmp_path / name))


def test_one_foreign_interface_is_only_a_warning(tmp_path):
    warnings = []
    path = saved(tmp_path, [FORMS["pcapng"], interface_block(189), packet_block(0, b"usb", interface=1)])
    assert len(timed_frames(path, warn=warnings.append)) == len(FRAMES) + 1
    assert ["USB_LINUX" in warning for warning in warnings] == [True]


def test_a_capture_without_packets_has_no_batches(tmp_path):
    assert [list(read_capture(saved(tmp_path, form([])))) for form in (pcap, pcapng)] == [[], []]


def test_standard_input():
    count = "from lanwarden.capture.files import read_capture; print(sum(map(len, read_capture('-'))))"
    piped = gzip.compress(FORMS["pcapng"])
    assert subprocess.run([sys.executable, "-c", count], input=piped, capture_output=True).stdout == b"200\n"


def test_packets_from_a_pipe_arrive_while_it_is_open():
    reader, writer = os.pipe()
    os.write(writer, b"".join(pcap(FRAMES[:5])))
    batches = read_capture(f"/dev/fd/{reader}")
    assert len(next(batches)) == 5
    os.close(writer)
    assert list(batches) == []
    os.close(reader)


def test_batches_are_bounded_and_memory_is_flat(tmp_path):
    header, record = pcap(FRAMES[:1])
    path = saved(tmp_path, [header, record * 700_000])
    next(read_capture(path))  # one-time allocations
    positions = []
    tracemalloc.start()
    sizes = [len(packets) for packets in read_capture(path, progress=positions.append)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sum(sizes), max(sizes)) == (700_000, files.BATCH_PACKETS)
    assert peak < 25e6 < positions[-1] == path.stat().st_size
