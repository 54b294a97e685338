"""From a suspicious step to a verdict: who did it, to whom, and how surely the source is real."""

from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import TCP, UDP, Frame, address, mac_text
from lanwarden.config_values import Address
from lanwarden.detect.arrays import Array, Rows, rows_of
from lanwarden.detect.cues.arp import ArpClaims
from lanwarden.detect.explain import SENTENCES, Seen, crowd_flood
from lanwarden.detect.features import FAST, Count
from lanwarden.detect.steps import Steps
from lanwarden.detect.traffic import ARP_CLAIM, ARP_QUESTION, Traffic
from lanwarden.detect.verdict import Verdict

SAMPLE_FRAMES, SAMPLE_BYTES = 16, 1600
MOSTLY = 0.9
COMPLETED = 0.75  # of a proven source's connections; the newest may still be under way


class Finding(NamedTuple):
    step: int
    attack: str
    confidence: float
    certain: bool


def is_crowd(attack: str, seen: Seen) -> bool:
    """Where a crowd floods the target, the flood is one source's only if that source sends most of it."""
    return attack == "ddos" and 2 * seen.flood("pair") < seen.flood("target")


def attribute(steps: Steps, found: list[Finding], arp: ArpClaims, sampling: bool) -> list[Verdict]:
    wanted = np.zeros(len(steps.cells.row), np.bool_)
    wanted[steps.cell[[finding.step for finding in found]]] = True
    rows = rows_of(wanted.take(steps.cells.of_row))
    cells = steps.cells.of_row.take(rows)
    return [_verdict(steps, each, rows[cells == steps.cell[each.step]], arp, sampling) for each in found]


def _verdict(steps: Steps, finding: Finding, rows: Rows, arp: ArpClaims, sampling: bool) -> Verdict:
    """`rows` are those of the step's cell."""
    step, attack, confidence, certain = finding
    traffic, seen = steps.traffic, Seen(steps.features[step])
    first = steps.cells.row.item(steps.cell.item(step))
    crowd, spoofing = is_crowd(attack, seen), traffic.protocol.item(first) == ARP_CLAIM
    mac: int | None = traffic.mac.item(first)
    if crowd:
        rows = rows_of((traffic.target == traffic.target[first]) & (traffic.tick == traffic.tick[first]))
        mac = _common(traffic.mac[rows], MOSTLY)
    sent = rows[traffic.forward[rows]]
    protocol = None if spoofing else _common(traffic.protocol[sent], 0.5)
    port = None
    if protocol in (TCP, UDP):
        port = _common(traffic.packets.target_port[traffic.packet[sent[traffic.protocol[sent] == protocol]]], MOSTLY)
    sweep = attack == "portscan" and seen.is_sweep
    return Verdict(
        time=steps.time.item(step),
        attack=attack,
        confidence=confidence,
        certain=certain,
        source=None if crowd or spoofing else _address(*traffic.initiators(np.array([first]))),
        mac=mac_text(mac) if mac else None,
        target=None if sweep or spoofing else _address(*traffic.targets(np.array([first]))),
        reason=crowd_flood(seen) if crowd else SENTENCES[attack](seen),
        proven=not crowd and _is_proven(seen),
        answered=len(sent) < len(rows),
        protocol=protocol if protocol is not None and protocol < ARP_QUESTION else None,
        port=port,
        claimed=tuple(address(0, low) for low in arp.false_claims.get(mac or 0, ())) if spoofing else (),
        sample=_sample(traffic, rows) if sampling else (),
    )


def _is_proven(seen: Seen) -> bool:
    """Forged packets mixed into a source's real connections must not pass as its own."""
    handshakes = seen(Count.HANDSHAKES)
    return handshakes > 0 and handshakes >= COMPLETED * seen(Count.OPENS) and not seen(Count.BLIND_MESSAGES, FAST)


def _address(high: Array, low: Array) -> Address:
    return address(int(high[0]), int(low[0]))


def _common(values: Array, share: float) -> int | None:
    """The commonest value, if it has that share of them all."""
    if not len(values):
        return None
    if not np.count_nonzero(values != values[0]):
        return int(values[0])
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]) if counts.max() >= share * len(values) else None


def _sample(traffic: Traffic, rows: Rows) -> tuple[Frame, ...]:
    """The first packets of the tick, those with a payload before the others."""
    packets = traffic.packets
    chosen = np.sort(traffic.packet[rows])
    if len(chosen) > SAMPLE_FRAMES:
        chosen = np.sort(chosen[(packets.payload_size[chosen] == 0).argsort(kind="stable")[:SAMPLE_FRAMES]])
    columns = packets.time, packets.link, packets.frame_at, packets.frame_held, packets.frame_size
    return tuple(
        Frame(time, link, bytes(packets.data[at : at + min(held, SAMPLE_BYTES)]), size)
        for time, link, at, held, size in zip(*(column[chosen].tolist() for column in columns), strict=True)
    )
