"""Blurs what surrounds the evidence, so that the network cannot know a capture by its setting.

Features are sums, so adding one step's vector to another's is much like overlaying their packets.
"""

from collections.abc import Sequence

import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.detect import features
from lanwarden.detect.arrays import Array, Mask, Rows, rows_of
from lanwarden.detect.evidence import CROWD, EVIDENCE
from lanwarden.detect.features import PRIVATE_TARGET, TARGET_COLUMNS, Count

BLURRED = 0.7  # share of windows
SPREAD = 0.3  # of the logarithm, by which a count is scaled at all its spans
LOUDER, BLENDED, LITTERED, HIDDEN, MOVED = 0.3, 0.3, 0.3, 0.1, 0.3
LARGEST_CROWD = 1000

_SUMS = features.PAIR + features.SOURCE + features.TARGET
_COUNT_OF_COLUMN = np.array([feature.counted for feature in _SUMS] + [len(Count)] * len(features.CIRCUMSTANCES))
_NEW_SOURCES = [features.column(Count.NEW_HOSTS, span, "target") for span in features.ALWAYS]
_PAYLOAD_COUNTS = (Count.KILOBYTES_SENT, Count.MESSAGES_SENT, Count.TEXT_MESSAGES, Count.BLIND_MESSAGES)
_PAYLOAD = rows_of(np.array([feature.counted in _PAYLOAD_COUNTS for feature in features.PAIR]))
_OPENS_AT_SAME_SPAN = np.array([features.column(Count.OPENS, feature.span) for feature in features.PAIR])


def _span(first: Count, last: Count) -> list[int]:
    return list(range(first, last + 1))


_HEADERS = _span(Count.PACKETS_SENT, Count.STALLED)
_FLOODING = [*_span(Count.PACKETS_SENT, Count.CHANGED_PORTS), Count.NEW_HOSTS, *_span(Count.ANSWERED, Count.SERVED)]
_REQUESTING = [Count.OPENS, *_span(Count.REQUESTS, Count.FAILURES), Count.CREDENTIALS, Count.NEW_CREDENTIALS]
_STALLING = [Count.OPENS, Count.CLOSED, Count.REQUESTS, *_span(Count.ZERO_WINDOWS, Count.STALLED)]
_STALLING += [Count.SUCCESSES, *_span(Count.UNFINISHED_HEADS, Count.BODY_DRIPS)]
_INJECTING = _span(Count.SQL_BREAKOUTS, Count.PROSE)
_LOGGING_IN = _span(Count.FTP_PASSWORDS, Count.LOGINS)
# The counts that bear on each class and its look-alikes. All others are setting.
_RELEVANT: dict[str, Sequence[int]] = {
    "portscan": _HEADERS,
    "ddos": [*_FLOODING, Count.CLOSED_EMPTY, *_span(Count.REQUESTS, Count.REQUESTS_READ), Count.DNS_QUERIES],
    "dos_hulk": _REQUESTING,
    "dos_goldeneye": _REQUESTING,
    "dos_slowloris": _STALLING,
    "dos_slowhttptest": _STALLING,
    "ftp_bruteforce": _LOGGING_IN,
    "ssh_bruteforce": [*_LOGGING_IN, Count.CLOSED, Count.MESSAGES_RECEIVED, Count.MESSAGES_SENT],
    "web_bruteforce": [Count.REQUESTS, Count.CREDENTIALS, Count.NEW_CREDENTIALS],
    "web_xss": _INJECTING,
    "web_sqli": _INJECTING,
    "heartbleed": _span(Count.HEARTBEATS, Count.HEARTBEAT_EXCESS),
    "bot": list(range(len(Count) + 1)),
    "infiltration": [*_LOGGING_IN, *_span(Count.TELNET_MESSAGES, Count.PROGRAMS)],
    "telnet_bruteforce": _LOGGING_IN,
    "mqtt_abuse": [Count.KILOBYTES_SENT, Count.CLOSED, *_span(Count.MQTT_CONNECTS, Count.MQTT_MALFORMED)],
    "arp_spoof": _span(Count.ARP_CONFLICTS, Count.ARP_DISPUTES),
    "dns_tunnel": [Count.KILOBYTES_RECEIVED, *_span(Count.DNS_QUERIES, Count.MISSING_NAMES)],
}
_IS_RELEVANT = np.array([np.isin(_COUNT_OF_COLUMN, _RELEVANT[attack]) for attack in ATTACKS])
_IS_RELEVANT[:, TARGET_COLUMNS] = True
_FEW_LOOK_ALIKES = np.array(
    ["bruteforce" in attack or "slow" in attack or attack == "heartbleed" for attack in ATTACKS]
)
_NEVER_LOUDER = np.isin(ATTACKS, ["portscan", "bot", "web_xss", "web_sqli", "heartbleed"])


class Noise:
    def __init__(self, steps: Array, labels: Array) -> None:
        self._steps = steps
        self._of_label = [rows_of(labels == label) for label in range(1 + len(ATTACKS))]
        sources = steps[:, features.column(Count.NEW_HOSTS, scope="target")]
        self._crowds = steps[sources > LARGEST_CROWD, TARGET_COLUMNS]

    def blur(self, windows: Array, labels: Array, resembles: Rows, random: np.random.Generator) -> Array:
        def some(share: float) -> Mask:
            return random.random(len(windows)) < share

        blurred, attacking = some(BLURRED), (labels > 0).any(axis=1)
        factors = np.exp(SPREAD * random.standard_normal((len(windows), len(Count) + 1), np.float32))
        factors[attacking & some(LOUDER) & ~_NEVER_LOUDER[resembles]] *= np.float32(random.uniform(1, 8))
        factors[~blurred], factors[:, -1] = 1, 1
        windows *= factors[:, None, _COUNT_OF_COLUMN]

        # Two attacks of one kind at once are still that attack.
        for window in rows_of(blurred & attacking & some(BLENDED)):
            other = self._draw(resembles[window] + 1, 1, random) * np.float32(np.exp(random.uniform(-4, 0)))
            other[:, TARGET_COLUMNS.start :] = 0
            windows[window, labels[window] > 0] += other

        self._vary_floods(windows, rows_of(blurred & attacking & (resembles == ATTACKS.index("ddos"))), random)

        # Attacks and their look-alikes get the same settings, so a setting tells nothing.
        if len(self._of_label[0]):
            reset = rows_of(blurred & some(0.7))
            setting = self._draw(0, len(reset), random) * (random.random((len(reset), 1)) < 0.7)
            kept = (
                _IS_RELEVANT[resembles[reset]]
                | (random.random((len(reset), len(Count) + 1)) < 0.3)[:, _COUNT_OF_COLUMN]
            )
            windows[reset] = np.where(kept[:, None], windows[reset], setting[:, None].astype(np.float32))

        # No stray count makes an attack harmless. Only where look-alikes are rare: elsewhere, odd must mean innocent.
        littered = rows_of(blurred & attacking & _FEW_LOOK_ALIKES[resembles] & some(LITTERED))
        shape = len(littered), len(Count) + 1
        litter = np.exp(random.uniform(0, 4, shape)) * (random.random(shape) < 0.1)
        windows[littered] += (litter[:, _COUNT_OF_COLUMN] * ~_IS_RELEVANT[resembles[littered]])[:, None]

        # A scanner may hide in a crowd's flood; it is still a scanner.
        scanning = windows[:, 0, features.column(Count.NEW_PORTS)] > 2 * EVIDENCE["portscan"].ripe
        hidden = rows_of(attacking & scanning & (resembles == ATTACKS.index("portscan")) & some(HIDDEN))
        if len(self._crowds):
            windows[hidden, :, TARGET_COLUMNS] = self._crowds[
                random.integers(len(self._crowds), size=len(hidden)), None
            ]

        # Labs attack private hosts and homes talk to public ones; neither fact may decide, except for a beacon.
        moved = some(MOVED) & (resembles != ATTACKS.index("bot"))
        windows[moved, :, PRIVATE_TARGET] = 1 - windows[moved, :, PRIVATE_TARGET]
        return windows

    def _vary_floods(self, windows: Array, floods: Rows, random: np.random.Generator) -> None:
        """A flood of connections may carry any payload, and a crowd may be small and its members busy."""
        for window in floods:
            steps, choice = windows[window], random.random()
            if choice < 0.3 and steps[-1, features.column(Count.OPENS)] > EVIDENCE["ddos"].ripe:
                loads = np.exp(random.uniform(-3, 0.3, len(Count) + 1)) * (random.random(len(Count) + 1) < 0.6)
                steps[:, _PAYLOAD] = steps[:, _OPENS_AT_SAME_SPAN[_PAYLOAD]] * loads[_COUNT_OF_COLUMN[_PAYLOAD]]
            elif choice > 0.6 and steps[0, _NEW_SOURCES[-1]] > CROWD:
                fewer = np.exp(random.uniform(0, np.log(steps[0, _NEW_SOURCES[-1]] / CROWD)))
                steps[:, _NEW_SOURCES] /= fewer
                steps[:, : len(features.PAIR)] *= min(fewer, 200)

    def _draw(self, label: int, count: int, random: np.random.Generator) -> Array:
        rows = self._of_label[label]
        return self._steps[rows[random.integers(len(rows), size=count)]].astype(np.float32)
