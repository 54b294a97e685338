"""How slow an attacker must be to go unseen: `python -m lab.evasion MANIFEST` plays each attack ever slower."""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from lanwarden.capture.packets import Packets
from lanwarden.classes import ATTACKS
from lanwarden.cli.terminal import table
from lanwarden.config import Config
from lanwarden.detect.batches import take
from lanwarden.detect.engine import Model, load_model
from lanwarden.detect.evidence import EVIDENCE, ripeness
from lanwarden.model.live.augment import among
from lanwarden.model.live.dataset import load, steps_of
from lanwarden.model.live.manifest import Entry, read_manifest
from lanwarden.pipeline import scan_capture

ONE_MESSAGE = ("web_xss", "web_sqli", "heartbleed", "infiltration")  # waiting hides nothing
SQUEEZED = 2.0  # seconds; so short that the decaying sums hold the whole attack
SLOWER = 2**0.5
LONGEST_INTERVAL = 3600.0


def lasting(packets: Packets, seconds: float) -> Packets:
    elapsed = packets.time - packets.time[0]
    return replace(packets, time=packets.time[0] + elapsed * seconds / elapsed[-1])


def slowest_interval(entry: Entry, model: Model) -> float | None:
    """The longest mean time between attempts at which the attack is still named; None if it never is."""
    packets = load(entry)
    assert packets
    sent = among(packets.source_high, packets.source_low, entry.attackers)
    involved = sent | among(packets.target_high, packets.target_low, entry.attackers)
    packets = take(packets, (involved | np.isin(packets.source_mac, entry.mac_numbers)) & (packets.time >= entry.start))
    column = ATTACKS.index(entry.attack)
    shares = [float(ripeness(steps.features)[:, column].max()) for steps in steps_of(lasting(packets, SQUEEZED))]
    attempts = max(shares, default=0) * EVIDENCE[entry.attack].ripe
    seconds, slowest = float(packets.time[-1] - packets.time[0]), None
    while attempts >= 1 and seconds / attempts < LONGEST_INTERVAL:
        if not any(each.attack == entry.attack for each in scan_capture([lasting(packets, seconds)], model, Config())):
            break
        slowest, seconds = seconds / attempts, seconds * SLOWER
    return slowest


def main(manifest: Path) -> None:
    model, intervals = load_model(), defaultdict(list)
    for entry in read_manifest(manifest):
        # A beacon's evidence is its rhythm, which squeezing destroys; a crowd has no single pace.
        if entry.attackers and entry.attack not in (*ONE_MESSAGE, "bot") and (found := slowest_interval(entry, model)):
            intervals[entry.attack].append(found)
    rows = [
        [name, len(found), *(f"{float(f'{f(found):.2g}'):g} s" for f in (min, median))]
        for name, found in intervals.items()
    ]
    print(table(["Class", "Captures", "Least", "Median"], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
