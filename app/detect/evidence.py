"""What each class is made of: the counts that training labels it by, and that an incident must be able to show."""

from typing import NamedTuple

import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.detect.arrays import Array
from lanwarden.detect.features import FAST, MID, SLOW, Count, column


class Evidence(NamedTuple):
    ripe: float  # from this amount on, training labels an attacker's step as the attack
    signs: list[list[int]]  # the amount is the largest sum of one list's features
    excuse: int | None = None  # less this feature


def _any_of(span: float, *counts: Count) -> list[list[int]]:
    return [[column(count, span)] for count in counts]


def _total(span: float, *counts: Count) -> list[list[int]]:
    return [[column(count, span) for count in counts]]


SQL = Count.SQL_BREAKOUTS, Count.SQL_CONDITIONS, Count.SQL_STATEMENTS, Count.SQL_FUNCTIONS, Count.SQL_COMMENTS
SCRIPT = Count.SCRIPT_TAGS, Count.SCRIPT_HANDLERS, Count.SCRIPT_CALLS, Count.MARKUP_BREAKOUTS
SHELL = Count.COMMANDS_SENT, Count.COMMANDS_RECEIVED, Count.SHELL_OUTPUT_SENT, Count.SHELL_OUTPUT_RECEIVED

_SWEEP = [[column(Count.NEW_HOSTS, SLOW, "source")]]
_CROWD = [[column(count, MID, "target")] for count in (Count.OPENS, Count.UNANSWERED_PACKETS)]
_FINISHED = column(Count.FINISHED_LATER, SLOW)
_REQUESTS = Evidence(40, _any_of(MID, Count.REQUESTS))
EVIDENCE = {
    "portscan": Evidence(12, _any_of(SLOW, Count.NEW_PORTS) + _any_of(MID, Count.CHANGED_PORTS) + _SWEEP),
    "ddos": Evidence(100, _any_of(MID, Count.PACKETS_SENT) + _CROWD),
    "dos_hulk": _REQUESTS,
    "dos_goldeneye": _REQUESTS,
    "dos_slowloris": Evidence(10, _any_of(SLOW, Count.UNFINISHED_HEADS, Count.HEADER_DRIPS), _FINISHED),
    "dos_slowhttptest": Evidence(
        10, _any_of(SLOW, Count.UNFINISHED_BODIES, Count.BODY_DRIPS, Count.STALLED), _FINISHED
    ),
    "ftp_bruteforce": Evidence(6, _any_of(SLOW, Count.FTP_PASSWORDS, Count.FTP_REFUSALS)),
    "ssh_bruteforce": Evidence(
        6, _total(SLOW, Count.SSH_CHALLENGES, Count.SSH_REFUSALS) + _any_of(SLOW, Count.SSH_GREETINGS)
    ),
    "web_bruteforce": Evidence(6, _any_of(SLOW, Count.NEW_CREDENTIALS)),
    "web_xss": Evidence(1, _total(FAST, *SCRIPT)),
    "web_sqli": Evidence(1, _total(FAST, *SQL)),
    "heartbleed": Evidence(1, _total(FAST, Count.HOLLOW_HEARTBEATS, Count.HEARTBEAT_EXCESS)),
    "bot": Evidence(6, _any_of(SLOW, Count.PAUSED_OPENS)),
    "infiltration": Evidence(0.9, _total(SLOW, *SHELL) + _any_of(MID, Count.PROGRAMS)),
    "telnet_bruteforce": Evidence(6, _any_of(SLOW, Count.PASSWORD_PROMPTS, Count.TERMINAL_REFUSALS)),
    "mqtt_abuse": Evidence(6, _any_of(SLOW, Count.MQTT_CONNECTS) + _any_of(MID, Count.MQTT_PUBLISHES)),
    "arp_spoof": Evidence(1, _total(SLOW, Count.ARP_CONFLICTS, Count.ARP_UNASKED) + _any_of(MID, Count.ARP_MISMATCHES)),
    "dns_tunnel": Evidence(6, _any_of(SLOW, Count.NEW_SUBDOMAINS, Count.LONG_LABELS)),
}
UNRIPE = 0.5  # below this share of `ripe`, training labels a step benign, and a verdict has nothing to show


def ripeness(vectors: Array) -> Array:
    """For each step and each of ATTACKS, the evidence as a share of the ripe amount."""
    shares = np.zeros((len(vectors), len(ATTACKS)), np.float32)
    for index, attack in enumerate(ATTACKS):
        ripe, signs, excuse = EVIDENCE[attack]
        amount = np.max([vectors[:, columns].sum(axis=1) for columns in signs], axis=0)
        shares[:, index] = (amount if excuse is None else amount - vectors[:, excuse]) / ripe
    return shares


def suspicions(probabilities: Array, vectors: Array) -> tuple[Array, Array]:
    """Each step's likeliest attack, as an index into ATTACKS, and the probability that it is an attack at all.

    Classes with nothing to show are left out: an owner could not be told what was seen.
    """
    shown = probabilities[:, 1:] * (ripeness(vectors) >= UNRIPE)
    return shown.argmax(axis=1), np.minimum(shown.sum(axis=1), 1)
