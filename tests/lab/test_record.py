import gzip
from collections import Counter
from pathlib import Path

import dpkt
import pytest

from lab.catalogue import Scenario, scenarios
from lab.record import Take, read_manifest, record_all
from lab.scene import Scene
from lab.standins.sockets import datagram_socket
from lanwarden.classes import CLASSES
from tests.support import need

ROOT = Path(__file__).parents[2]


def polite_then_hostile(scene):
    attacker, victim = scene.pair(ipv6=0)

    def send():
        with datagram_socket(scene) as udp:
            udp.sendto(b"polite", (victim.ipv4, 9))
            scene.pause(0.1)
            scene.begin("a note", [attacker], [victim], marker=b"^hostile")
            for turn in scene.every(0.01):
                udp.sendto(b"hostile" if turn else b"opening", (victim.ipv4, 9))

    scene.act(attacker, send)


def broken(scene):
    scene.act(scene.lan(), lambda: 1 / 0)


@pytest.mark.lab
def test_a_recording_is_labelled_from_its_first_hostile_packet_and_ends_when_full(tmp_path):
    need("tcpdump", "openssl")
    takes = [
        Take(Scenario(each.__name__, "ddos", each, 1, False, 200), 0, tmp_path, 200)
        for each in (polite_then_hostile, broken)
    ]
    assert record_all(takes, 2) == 1
    [row] = read_manifest(tmp_path)
    assert (row["what"], row["note"], row["packets"]) == ("polite_then_hostile", "a note", "200")
    with gzip.open(tmp_path / row["file"]) as file:
        frames = list(dpkt.pcap.Reader(file))
    first = next(time for time, frame in frames if frame[42:] == b"hostile")
    assert 0 <= first - float(row["attack_start"]) < 1e-5


def test_every_class_has_a_dozen_takes_and_a_scenario_brisk_enough_for_trials():
    takes = Counter()
    for each in scenarios().values():
        takes[each.kind] += each.takes
    assert min(takes[kind] for kind in CLASSES) >= 12
    assert {each.kind for each in scenarios().values() if not each.slow} == set(CLASSES)


def test_a_seed_fixes_the_draws():
    def draws(seed):
        scene = Scene(None, "scan", seed)
        return scene.password, scene.count(1, 10_000), scene.word()

    assert draws(1) == draws(1) != draws(2)


def test_the_committed_recordings_stay_small():
    files = [*ROOT.glob("tests/captures/**/*.gz"), *ROOT.glob("app/demo/*.gz")]
    assert 0 < sum(file.stat().st_size for file in files) < 8_000_000
