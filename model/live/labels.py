"""From what a manifest says of a capture to a label for each step."""

import numpy as np

from lanwarden.classes import ATTACKS, CLASSES
from lanwarden.detect.arrays import Array, Mask
from lanwarden.detect.evidence import UNRIPE, ripeness
from lanwarden.detect.features import TARGET_COLUMNS, Count, column
from lanwarden.detect.steps import Steps
from lanwarden.detect.traffic import ARP_CLAIM
from lanwarden.model.live.augment import Variant, among
from lanwarden.model.live.manifest import Entry
from lanwarden.model.trainer.arrays import IGNORE

BENIGN_LABEL = 0


def label_steps(steps: Steps, entry: Entry, variant: Variant) -> Array:
    """An attacker's step is the attack once it shows enough of it, and benign while it shows nothing of any.

    The first packet of a scan is an ordinary packet: calling it a scan would teach the model to know the lab.
    """
    labels = np.full(len(steps.pair), BENIGN_LABEL, np.int8)
    if not entry.is_attack:
        return labels
    attacking, involved = _roles(steps, entry, variant)
    shares = ripeness(steps.features)
    own = shares[:, ATTACKS.index(entry.attack)]
    labels[involved & ~(shares < UNRIPE).all(axis=1)] = IGNORE
    labels[attacking & (own >= 1) & (steps.time >= variant.start)] = CLASSES.index(entry.attack)
    return labels


def _roles(steps: Steps, entry: Entry, variant: Variant) -> tuple[Mask, Mask]:
    """The steps that belong to the attack, and all those that cannot be trusted to be benign."""
    traffic, row = steps.traffic, steps.row
    initiators, targets = traffic.initiators(row), traffic.targets(row)
    claims = traffic.protocol[row] == ARP_CLAIM
    by_attacker, at_victim = among(*initiators, entry.attackers), among(*targets, entry.victims)
    if entry.attack == "arp_spoof":
        by_mac = np.isin(traffic.mac[row], entry.mac_numbers)
        return by_mac & claims, by_mac | by_attacker
    if entry.from_many:
        return at_victim & steps.features[:, TARGET_COLUMNS].any(axis=1), at_victim
    if entry.attack == "infiltration":
        by_victim = among(*initiators, entry.victims)
        return (by_attacker & at_victim) | (by_victim & among(*targets, entry.attackers)), by_attacker | by_victim
    if not entry.victims or variant.scattered:
        unserved = steps.features[:, column(Count.KILOBYTES_RECEIVED)] < 1
        at_victim = unserved & (steps.features[:, column(Count.SPOKEN)] <= steps.features[:, column(Count.UDP_OPENS)])
    return by_attacker & at_victim & ~claims, by_attacker
