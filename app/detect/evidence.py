"""What each class is made of, and how much of it a step shows.

These amounts never raise a verdict. They say which steps are worth the network's time, which steps of an attack
training labels as one, and how much must be there to show the owner before a verdict is given or acted on.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.detect.arrays import Array, Rows
from lanwarden.detect.features import FAST, MID, SLOW, TARGET_COLUMNS, Count, column

HINT = 0.3  # of the ripe amount: a step with less of every class is not put to the network
UNRIPE = 0.5  # with less, training labels a step benign, and a verdict has nothing to show
CROWD = 8  # new sources


class Sign(NamedTuple):
    """A sum of features, less some others."""

    added: tuple[int, ...]
    taken: tuple[int, ...] = ()
    worth: float = 1
    blocks: bool = True


class Evidence(NamedTuple):
    ripe: float  # from this amount on, training labels an attacker's step as the attack
    sure: float  # with less, a verdict only alerts
    signs: list[Sign]  # the amount is the largest of these


def _any(span: float, *counts: Count, less: Count | None = None, scope: str = "pair", worth: float = 1) -> list[Sign]:
    taken = () if less is None else (column(less, span, scope),)
    return [Sign((column(count, span, scope),), taken, worth) for count in counts]


def _total(span: float, *counts: Count) -> list[Sign]:
    return [Sign(tuple(column(count, span) for count in counts))]


SQL = Count.SQL_BREAKOUTS, Count.SQL_CONDITIONS, Count.SQL_STATEMENTS, Count.SQL_FUNCTIONS, Count.SQL_COMMENTS
SCRIPT = Count.SCRIPT_TAGS, Count.SCRIPT_HANDLERS, Count.SCRIPT_CALLS, Count.MARKUP_BREAKOUTS
SHELL = Count.COMMANDS_SENT, Count.COMMANDS_RECEIVED, Count.SHELL_OUTPUT_SENT, Count.SHELL_OUTPUT_RECEIVED

_PORTS = _any(SLOW, Count.NEW_PORTS) + _any(MID, Count.CHANGED_PORTS)
_HIGH_PORT_HOSTS, _ANSWERED, _NEW_SERVICES = (
    column(count, SLOW, "source") for count in (Count.HIGH_PORT_HOSTS, Count.ANSWERED, Count.NEW_SERVICES)
)
_HOSTS = [
    # Smart speakers and hubs look for their neighbours this way, and a block would not stop ARP.
    Sign((column(Count.ARP_HOSTS, SLOW, "source"),), blocks=False),
    *_any(SLOW, Count.NEAR_HOSTS, scope="source"),
    *_any(SLOW, Count.ADMIN_HOSTS, less=Count.HIGH_PORT_HOSTS, scope="source"),
    # Scattered hosts that do not answer are also what an outage or a file-sharing program leaves.
    *_any(SLOW, Count.WEB_HOSTS, Count.PINGED_HOSTS, less=Count.ANSWERED, scope="source", worth=1 / 4),
    Sign((_HIGH_PORT_HOSTS,), (_ANSWERED,) * 4 + (_NEW_SERVICES,) * 2, worth=1 / 30),
]
_FLOOD = [
    # Replies count only for a crowd, so that the victim of a scan or flood is never taken for a flooder.
    *_any(MID, Count.OPENS, less=Count.REPLY_OPENS),
    *_any(MID, Count.SYN_RETRIES, Count.PINGS),
    # A call or a game sends dozens of datagrams a second, and a file sharer's peers call in by the hundred.
    *_any(MID, Count.UNANSWERED_PACKETS, worth=1 / 4),
    *_any(MID, Count.REPEATED_DATAGRAMS, less=Count.UNASKED_REPLIES, worth=1 / 4),
    *_any(MID, Count.OPENS, Count.UNANSWERED_PACKETS, Count.UNASKED_REPLIES, Count.PINGS, scope="target", worth=1 / 3),
]
_REQUESTS = Evidence(40, 100, _any(MID, Count.REQUESTS))
EVIDENCE = {
    "portscan": Evidence(12, 15, _PORTS + _HOSTS),
    "ddos": Evidence(100, 300, _FLOOD),
    "dos_hulk": _REQUESTS,
    "dos_goldeneye": _REQUESTS,
    "dos_slowloris": Evidence(
        10, 20, _any(SLOW, Count.UNFINISHED_HEADS, Count.HEADER_DRIPS, less=Count.FINISHED_LATER)
    ),
    "dos_slowhttptest": Evidence(
        10, 20, _any(SLOW, Count.UNFINISHED_BODIES, Count.BODY_DRIPS, Count.STALLED, less=Count.FINISHED_LATER)
    ),
    "ftp_bruteforce": Evidence(6, 8, _any(SLOW, Count.NEW_FTP_PASSWORDS)),
    "ssh_bruteforce": Evidence(
        6, 12, _total(SLOW, Count.SSH_CHALLENGES, Count.SSH_REFUSALS) + _any(SLOW, Count.SSH_GREETINGS)
    ),
    "web_bruteforce": Evidence(6, 8, _any(SLOW, Count.NEW_CREDENTIALS)),
    "web_xss": Evidence(1, 1, _total(FAST, *SCRIPT)),
    "web_sqli": Evidence(1, 1, _total(FAST, *SQL)),
    "heartbleed": Evidence(1, 1, _total(FAST, Count.HOLLOW_HEARTBEATS, Count.HEARTBEAT_EXCESS)),
    "bot": Evidence(
        5,
        5,
        _any(SLOW, Count.REGULAR_OPENS, Count.REGULAR_MESSAGES) + _any(SLOW, Count.HOST_REPORTS, worth=5.1),
    ),
    "infiltration": Evidence(0.9, 0.9, _total(SLOW, *SHELL) + _any(MID, Count.PROGRAMS)),
    "telnet_bruteforce": Evidence(6, 8, _any(SLOW, Count.PASSWORD_PROMPTS, Count.TERMINAL_REFUSALS)),
    "mqtt_abuse": Evidence(
        6,
        12,
        _any(SLOW, Count.MQTT_CONNECTS) + _any(MID, Count.MQTT_PUBLISHES) + _any(MID, Count.MQTT_MALFORMED, worth=6),
    ),
    "arp_spoof": Evidence(
        1.9, 3, _total(SLOW, Count.ARP_UNASKED, Count.ARP_EXTRAS) + _any(SLOW, Count.ARP_CONFLICTS, worth=1 / 3)
    ),
    "dns_tunnel": Evidence(6, 12, _any(SLOW, Count.NEW_SUBDOMAINS, Count.LONG_LABELS)),
}
SURE = np.array([EVIDENCE[attack].sure / EVIDENCE[attack].ripe for attack in ATTACKS], np.float32)


_SIGNS = [(sign, EVIDENCE[attack].ripe) for attack in ATTACKS for sign in EVIDENCE[attack].signs]
_FIRST_SIGNS = np.cumsum([0, *(len(EVIDENCE[attack].signs) for attack in ATTACKS[:-1])])
_BLOCKING = np.array([[sign.blocks] for sign, _ in _SIGNS])


def _terms() -> list[tuple[Rows, Rows, Array]]:
    """The first term of every sign, then the second of those that have one, and so on: sign, column and weight."""
    terms: dict[int, list[tuple[int, int, list[float]]]] = defaultdict(list)
    for number, (sign, ripe) in enumerate(_SIGNS):
        for place, read in enumerate(dict.fromkeys(sign.added + sign.taken)):
            weight = (sign.added.count(read) - sign.taken.count(read)) * sign.worth / ripe
            terms[place].append((number, read, [weight]))
    columns = (zip(*listed, strict=True) for listed in terms.values())
    return [(np.array(signs), np.array(read), np.array(weights, np.float32)) for signs, read, weights in columns]


_TERMS = _terms()


def _signs(vectors: Array) -> Array:
    (_, read, weights), *further = _TERMS
    signs = vectors.T[read] * weights
    for numbers, read, weights in further:
        signs[numbers] += vectors.T[read] * weights
    return signs


def _by_class(signs: Array) -> Array:
    return np.maximum.reduceat(signs, _FIRST_SIGNS).T


def hide_others_floods(vectors: Array) -> None:
    """Blank what the target receives from others, unless it is a crowd that this pair could be part of.

    Otherwise one flooder would make every client of its victim look guilty, and hide any other attack on it.
    """
    talks = (vectors[:, column(Count.HANDSHAKES)] >= 0.5) & (vectors[:, column(Count.TURNS)] >= 0.5)
    only_asks = vectors[:, column(Count.ARP_OPENS)] > 0.99 * vectors[:, column(Count.OPENS)]
    vectors[talks | only_asks | (vectors[:, column(Count.NEW_HOSTS, SLOW, "target")] < CROWD), TARGET_COLUMNS] = 0


def has_hint(vectors: Array) -> Array:
    return _signs(vectors).max(axis=0) >= HINT


def ripeness(vectors: Array) -> Array:
    """For each step and each of ATTACKS, the evidence as a share of the ripe amount."""
    return _by_class(_signs(vectors))


def suspicions(probabilities: Array, vectors: Array) -> tuple[Array, Array, Array]:
    """For each step: its likeliest attack as an index into ATTACKS, the probability that it is an attack at all, and
    whether there is enough to act on. Classes with nothing to show are left out.
    """
    signs = _signs(vectors)
    shown = probabilities[:, 1:] * (_by_class(signs) >= UNRIPE)
    attacks = shown.argmax(axis=1)
    grounds = _by_class(signs * _BLOCKING)[np.arange(len(attacks)), attacks]
    return attacks, np.minimum(shown.sum(axis=1), 1), grounds >= SURE[attacks]
