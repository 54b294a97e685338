"""Record the captures that are committed, for the demo and for the replay test: python -m lab.samples"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.catalogue import WHOLE_FRAMES, scenarios
from lab.network import Lab
from lab.record import Take, compress, record_all
from lab.scenarios.everyday import household
from lab.scene import Scene
from lab.tap import tap
from lanwarden.classes import ATTACKS, BENIGN

ROOT = Path(__file__).parents[1]
UNTRAINED_SEED = 1000
SAMPLE_PACKETS = 1500
DEMO_SECONDS = 70
DEMO_PACKETS = 10_000  # ends the closing flood
# The second at which each starts, its name and its seed. Fewer than five come from the LAN, or the breaker would trip.
DEMO = (
    (2, "nmap_ports", 1008),
    (7, "ssh_guessing", 1001),
    (13, "sqli_by_hand", 1000),
    (19, "slow_headers", 1002),
    (26, "encoded_queries", 1000),
    (31, "heartbeat_over_read", 1002),
    (36, "arp_spoofing_tools", 1000),
    (44, "reverse_shell", 1002),
    (50, "telnet_guessing", 1000),
    (58, "distributed_flood", 1000),
)


def record_tests() -> int:
    known = scenarios().values()
    attacks = [next(each for each in known if each.kind == attack and not each.slow) for attack in ATTACKS]
    chosen = [*attacks, *(each for each in known if each.kind == BENIGN)]
    return record_all([Take(each, UNTRAINED_SEED, ROOT / "tests/captures", SAMPLE_PACKETS) for each in chosen], 16)


def record_demo() -> None:
    known = scenarios()
    with tempfile.TemporaryDirectory() as scratch, Lab() as lab, ThreadPoolExecutor(len(DEMO) + 2) as pool:
        raw = Path(scratch, "demo.pcap")
        homes = [Scene(lab, "demo household", seed, len(DEMO) + seed) for seed in range(2)]
        attacks = [Scene(lab, name, seed, index) for index, (_, name, seed) in enumerate(DEMO)]

        def play_later(scene: Scene, second: int, name: str) -> None:
            lab.closed.wait(second)
            scene.play(known[name].script)

        with tap(lab, raw, DEMO_PACKETS, WHOLE_FRAMES):
            plays = [pool.submit(home.play, lambda scene: household(scene, 10, DEMO_SECONDS)) for home in homes]
            plays += [pool.submit(play_later, scene, *cue[:2]) for scene, cue in zip(attacks, DEMO, strict=True)]
            lab.closed.wait(DEMO_SECONDS)
            for scene in homes + attacks:
                scene.over.set()
        for play in plays:
            play.result()
        compress(raw, ROOT / "app/demo/home.pcap.gz")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab.samples", description=__doc__)
    parser.add_argument("--only", choices=("tests", "demo"))
    only = parser.parse_args().only
    failures = record_tests() if only != "demo" else 0
    if only != "tests":
        record_demo()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
