"""Packets in, verdicts out."""

from collections.abc import Iterable

from lanwarden.capture.packets import Packets
from lanwarden.classes import ATTACKS
from lanwarden.config_values import Address
from lanwarden.detect.arrays import rows_of
from lanwarden.detect.attribution import Finding, attribute, is_crowd
from lanwarden.detect.engine import Model
from lanwarden.detect.evidence import suspicions
from lanwarden.detect.explain import Seen
from lanwarden.detect.lstm import Lstm
from lanwarden.detect.recent import Recent
from lanwarden.detect.steps import Extractor, Steps
from lanwarden.detect.ticks import Ticker, Ticks
from lanwarden.detect.verdict import Verdict

REPEAT_AFTER = 0.99  # seconds before the same verdict is given again
ATTACKERS = 4096


class Detector:
    """`salt` seeds the hash tables. Live, a secret one keeps an attacker from aiming at their slots.

    With `sampling`, each verdict carries a few of its packets.
    """

    def __init__(self, model: Model, sensitivity: str = "normal", salt: int = 0, sampling: bool = True) -> None:
        self._sampling = sampling
        self._thresholds = model.metadata["thresholds"]
        self._ticker, self._extractor, self._lstm = Ticker(), Extractor(salt), Lstm(model.step)
        self._given: Recent[tuple[int, bool, str], tuple[float, bool]] = Recent(ATTACKERS)
        self.sensitivity = sensitivity
        self.ignored = frozenset()

    @property
    def ignored(self) -> frozenset[Address]:
        """Our own addresses: what they begin is not judged."""
        return self._ignored

    @ignored.setter
    def ignored(self, addresses: Iterable[Address]) -> None:
        self._ignored = frozenset(addresses)
        self._extractor.ignore(self._ignored)

    @property
    def one_way_share(self) -> float:
        """The share of recent TCP connections of which only one direction was seen."""
        return self._extractor.one_way_share

    @property
    def holds_packets(self) -> bool:
        """Whether a tick waits for `flush`."""
        return self._ticker.holds_packets

    def feed(self, packets: Packets) -> list[Verdict]:
        """The unfinished tick is held back until later packets or `flush` end it."""
        return self._judge(self._ticker.feed(packets))

    def flush(self, now: float | None = None) -> list[Verdict]:
        """Judge the held tick if it ended by packet time `now`, or in any case."""
        return self._judge(self._ticker.flush(now))

    def forget(self, address: Address) -> None:
        """Drop the evidence against a source, so that only a fresh attack brings a fresh verdict."""
        self._extractor.forget(address)

    def _judge(self, ticks: Ticks | None) -> list[Verdict]:
        steps = self._extractor.extract(ticks) if ticks else None
        if steps is None:
            return []
        probabilities = self._lstm.probabilities(steps.features, steps.pair, steps.clock)
        levels = self._thresholds[self.sensitivity]
        doubtful = rows_of(probabilities[:, 0] <= 1 - min(alert for alert, _ in levels.values()))
        if not len(doubtful):
            return []
        news = []
        found = suspicions(probabilities[doubtful], steps.features[doubtful])
        for step, index, score, sure in zip(doubtful.tolist(), *(column.tolist() for column in found), strict=True):
            attack = ATTACKS[index]
            alert, block = levels[attack]
            certain = sure and score >= block
            if score >= alert and self._is_news(steps, step, attack, certain):
                news.append(Finding(step, attack, score, certain))
        return attribute(steps, news, self._extractor.arp, self._sampling) if news else []

    def _is_news(self, steps: Steps, step: int, attack: str, certain: bool) -> bool:
        crowd = is_crowd(attack, Seen(steps.features[step]))
        key = (steps.target if crowd else steps.source).item(step), crowd, attack
        now = steps.clock.item(step)
        given_at, was_certain = self._given.get(key, (-REPEAT_AFTER, False))
        if now - given_at < REPEAT_AFTER and certain <= was_certain:
            return False
        self._given.put(key, (now, certain))
        return True
