import io

import dpkt

from lab.bench.frames import tcp_frame
from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import Frame
from lanwarden.capture.writer import pcap_bytes
from tests.capture.batches import saved


def test_dpkt_and_we_read_what_was_written(tmp_path):
    frames = [Frame(1_700_000_000.25, 1, tcp_frame(), 1500), Frame(1.9999999, 1, b"short", 5)]
    written = pcap_bytes(iter(frames))
    assert list(dpkt.pcap.Reader(io.BytesIO(written))) == [(1_700_000_000.25, tcp_frame()), (2, b"short")]
    assert next(read_capture(saved(tmp_path, [written]))).frame_size.tolist() == [1500, 5]


def test_the_commonest_link_type_is_written():
    reader = dpkt.pcap.Reader(io.BytesIO(pcap_bytes(Frame(0, link, b"x", 1) for link in (1, 113, 113))))
    assert (reader.datalink(), len(list(reader))) == (113, 2)


def test_no_frames_make_a_valid_file():
    assert list(dpkt.pcap.Reader(io.BytesIO(pcap_bytes([])))) == []
