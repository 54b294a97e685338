"""Blurs what surrounds the evidence, so that the network cannot know a capture by its setting."""

import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.detect import features
from lanwarden.detect.arrays import Array
from lanwarden.detect.evidence import EVIDENCE
from lanwarden.detect.features import Count

SPREAD = 0.25  # of the logarithm, by which a count is scaled at all its spans
BLURRED, DROPPED, MOVED, HIDDEN = 0.6, 0.04, 0.3, 0.1
_SUMS = features.PAIR + features.SOURCE + features.TARGET
_COUNT_OF_COLUMN = np.array([feature.counted for feature in _SUMS] + [len(Count)] * len(features.CIRCUMSTANCES))
_NEW_PORTS, _NEW_SOURCES = features.column(Count.NEW_PORTS), features.column(Count.NEW_HOSTS, scope="target")
_PRIVATE_TARGET = features.NAMES.index("private_target")

# One message makes these attacks, whatever else the two hosts are doing.
_ONE_MESSAGE = np.isin(ATTACKS, ["web_xss", "web_sqli", "heartbleed"])
_MESSAGE_COLUMNS = ((_COUNT_OF_COLUMN >= Count.SQL_BREAKOUTS) & (_COUNT_OF_COLUMN <= Count.PROSE)) | np.isin(
    _COUNT_OF_COLUMN, [Count.HEARTBEATS, Count.HOLLOW_HEARTBEATS, Count.HEARTBEAT_EXCESS]
)
# What tells an attack from its look-alikes is never dropped: the counts of its own protocol, and the replies.
_DROPPABLE = np.arange(len(Count) + 1) < Count.REQUESTS
_DROPPABLE[Count.NEW_PORTS : Count.HIGH_PORT_HOSTS + 1] = False
_DROPPABLE[[Count.OPENS, Count.ANSWERED, Count.REPLY_OPENS, Count.HOPS_EXPIRED, Count.STALLED, Count.PINGS]] = False


class Noise:
    def __init__(self, steps: Array) -> None:
        self._steps = steps
        self._crowds = steps[steps[:, _NEW_SOURCES] > 1000, features.TARGET_COLUMNS]

    def blur(self, windows: Array, resembles: Array, random: np.random.Generator) -> Array:
        """Attacks and their look-alikes are treated alike, so the blur itself tells nothing."""
        blurred = random.random(len(windows)) < BLURRED
        shape = len(windows), len(_DROPPABLE)
        factors = np.exp(SPREAD * random.standard_normal(shape, np.float32))
        factors *= (random.random(shape, np.float32) > DROPPED) | ~_DROPPABLE
        factors[~blurred], factors[:, -1] = 1, 1
        windows *= factors[:, None, _COUNT_OF_COLUMN]

        alone = np.flatnonzero(blurred & _ONE_MESSAGE[resembles])
        surroundings = self._steps[random.integers(len(self._steps), size=len(alone)), None]
        surroundings = (
            surroundings
            * (random.random((len(alone), 1, windows.shape[2])) < 0.7)
            * (_COUNT_OF_COLUMN <= Count.FAILURES)
        )
        windows[alone] = np.where(_MESSAGE_COLUMNS, windows[alone], np.minimum(surroundings, 20))

        # A scanner may hide in a crowd's flood; it is still a scanner.
        hidden = np.flatnonzero((resembles == ATTACKS.index("portscan")) & (random.random(len(windows)) < HIDDEN))
        hidden = hidden[windows[hidden, 0, _NEW_PORTS] > EVIDENCE["portscan"].ripe * 2]
        if len(self._crowds):
            windows[hidden, :, features.TARGET_COLUMNS] = self._crowds[
                random.integers(len(self._crowds), size=len(hidden)), None
            ]

        # Labs attack private hosts and homes talk to public ones; neither fact may decide, except for a beacon.
        moved = (random.random(len(windows)) < MOVED) & (resembles != ATTACKS.index("bot"))
        windows[moved, :, _PRIVATE_TARGET] = 1 - windows[moved, :, _PRIVATE_TARGET]
        return windows
