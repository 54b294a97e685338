from dataclasses import replace
from ipaddress import ip_address
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import ACK, RST, SYN
from lanwarden.detect.batches import join, take
from lanwarden.detect.detector import Detector
from lanwarden.detect.engine import load_model
from tests.detect.wire import CLIENT, SERVER, START, arp, batch, conversation, extract, mac_of, tcp

CAPTURES = sorted((Path(__file__).parents[1] / "captures").rglob("*.pcap.gz"))
MODEL = load_model()
each_capture = pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.name)


def judge(batches, detector=None):
    detector = detector or Detector(MODEL)
    return [verdict for packets in batches for verdict in detector.feed(packets)] + detector.flush()


def findings(packets):
    return {(verdict.attack, verdict.source) for verdict in judge([packets])}


def scan(start=START):
    frames = []
    for port in range(1, 301):
        frames += [tcp(CLIENT, SERVER, (40000, port * 7), SYN), tcp(SERVER, CLIENT, (port * 7, 40000), RST | ACK)]
    return batch(frames, start=start)


@each_capture
def test_steps_do_not_depend_on_where_batches_end(path):
    packets = join(list(read_capture(path)))
    edges = [0, *sorted(np.random.default_rng(0).integers(len(packets), size=12)), len(packets)]
    whole = extract([packets])
    cut = extract(take(packets, slice(*edge)) for edge in pairwise(edges))
    for column in "features", "pair", "time":
        values = [[row for steps in found for row in getattr(steps, column).tolist()] for found in (whole, cut)]
        assert values[0] == values[1]


@each_capture
def test_a_mirrors_duplicates_and_disorder_change_no_finding(path):
    packets = join(list(read_capture(path)))
    expected = findings(packets)
    assert findings(take(packets, np.arange(len(packets)).repeat(2))) == expected
    jitter = np.random.default_rng(0).uniform(-0.001, 0, len(packets))
    assert findings(replace(packets, time=packets.time + jitter)) == expected


def test_a_scan_is_named_with_its_numbers_and_a_bounded_sample():
    first, *_ = judge([scan()])
    assert (first.attack, first.source, first.target) == ("portscan", ip_address(CLIENT), ip_address(SERVER))
    assert first.certain and not first.proven and first.answered
    assert first.time - START == pytest.approx(0.2)
    assert first.reason.startswith("Tried 100 ports")
    assert len(first.sample) == 16


def test_a_tick_is_held_until_its_end():
    detector = Detector(MODEL)
    assert not detector.feed(take(scan(), slice(100)))
    assert not detector.flush(START + 0.15) and detector.holds_packets
    assert detector.flush(START + 0.21) and not detector.holds_packets


@pytest.mark.parametrize("jump", [-3e8, 3e8])
def test_detection_survives_a_clock_jump(jump):
    verdicts = judge([batch(conversation()), scan(START + jump)])
    assert verdicts[0].time == pytest.approx(START + jump, abs=0.5)


def test_our_own_traffic_is_not_judged():
    detector = Detector(MODEL)
    detector.ignored = {ip_address(CLIENT)}
    assert not judge([scan()], detector)


def test_a_forgotten_source_needs_a_fresh_attack():
    detector = Detector(MODEL)
    assert judge([scan()], detector)
    detector.forget(ip_address(CLIENT))
    assert not judge([batch([tcp(CLIENT, SERVER, (40001, 9), SYN)], start=START + 2)], detector)
    assert judge([scan(START + 3)], detector)


def test_a_forged_flood_has_a_target_and_no_source():
    frames = [tcp(f"198.18.{n * 7 % 250}.{n // 250 + 1}", SERVER, (1024 + n, 80), SYN, n) for n in range(5000)]
    (verdict,) = judge([batch(frames, gap=0.0001)])
    assert (verdict.attack, verdict.source, verdict.target) == ("ddos", None, ip_address(SERVER))
    assert (verdict.protocol, verdict.port) == (6, 80)


def test_the_victim_of_a_scan_is_no_scanner_on_a_mirror_that_shows_only_its_replies():
    assert not judge([batch([tcp(SERVER, CLIENT, (port, 40000 + port), RST | ACK) for port in range(1, 5000)])])


def test_a_flood_does_not_implicate_its_victims_other_clients():
    flooder = "192.168.1.66"
    flood = [tcp(flooder, SERVER, (1024 + n, 80), SYN, n) for n in range(4000)]
    frames = flood[:2000] + conversation()[:1] + flood[2000:]
    assert findings(batch(frames)) == {("ddos", ip_address(flooder))}


def test_a_sweep_by_arp_alone_is_reported_but_never_certain():
    verdicts = judge([batch([arp(mac_of(CLIENT), CLIENT, f"192.168.1.{n}") for n in range(11, 255)], gap=0.005)])
    assert {(verdict.attack, verdict.target, verdict.certain) for verdict in verdicts} == {("portscan", None, False)}


@pytest.mark.parametrize(("directions", "share"), [((True, False), 0), ((True,), 1)])
def test_one_way_share(directions, share):
    frames = []
    for port in range(40000, 40100):
        talk = conversation(*[(side, b"\x80data") for side in (True, False) * 3], client_port=port)
        frames += [each for each in talk if (each[34:36] == port.to_bytes(2)) in directions]
    detector = Detector(MODEL)
    judge([batch(frames)], detector)
    assert detector.one_way_share == pytest.approx(share, abs=0.05)
