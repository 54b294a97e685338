"""Merges verdicts into incidents, within bounds."""

from dataclasses import replace

from lanwarden.capture.packets import Frame
from lanwarden.defend.incident import Incident
from lanwarden.detect.recent import Recent

MAX_OPEN = 512
QUIET_SECONDS = 600.0  # after which the same source and class make a new incident
EVIDENCE_FRAMES, EVIDENCE_BYTES = 32, 12_000
FORGEABLE_PER_MINUTE = 60  # new incidents; further ones are pooled, so that forgeries cannot bury the rest
NOTICED_WITHIN = 10.0  # seconds, for a jump of the clock
STRENGTH = {"alert": 0, "limit": 1, "block": 2}

Key = tuple[str, str]  # who, and the class


class Incidents:
    def __init__(self) -> None:
        self.next_id = 1
        self._open: Recent[Key, tuple[Incident, float]] = Recent(MAX_OPEN)
        self._minute, self._forgeable = 0.0, 0

    def admits_forgeable(self, now: float) -> bool:
        if now - self._minute >= 60:
            self._minute, self._forgeable = now, 0
        self._forgeable += 1
        return self._forgeable <= FORGEABLE_PER_MINUTE

    def find(self, key: Key, now: float, quiet: float = QUIET_SECONDS) -> Incident | None:
        incident, last = self._open.get(key, (None, 0.0))
        return incident if now - last < quiet else None

    def record(self, key: Key, earlier: Incident | None, seen: Incident, now: float) -> Incident:
        """`seen` is one verdict, as an incident of its own."""
        if earlier is None:
            incident = replace(seen, id=self.next_id, evidence=_bounded((), seen.evidence))
            self.next_id += 1
        else:
            incident = _merge(earlier, seen)
        self._open.put(key, (incident, now))
        return incident

    def close(self, who: str) -> None:
        for key in [key for key in self._open if key[0] == who]:
            del self._open[key]

    def shift(self, seconds: float, old_now: float) -> None:
        """Follow a correction of the clock."""
        for key, (incident, last) in list(self._open.items()):
            self._open[key] = shifted(incident, seconds, old_now), last


def shifted(incident: Incident, seconds: float, old_now: float) -> Incident:
    """Packets may have carried the corrected time before the jump was noticed; such times stay."""

    def moved(time: float) -> float:
        return time if abs(time - old_now - seconds) < NOTICED_WITHIN else time + seconds

    return replace(incident, time=moved(incident.time), last_time=moved(incident.last_time))


def _merge(earlier: Incident, seen: Incident) -> Incident:
    """The strongest action stands, with the sentence that led to it."""
    stronger = STRENGTH[seen.action] - STRENGTH[earlier.action]
    acted = seen if stronger >= 0 else earlier
    told = seen if stronger > 0 or seen.confidence >= earlier.confidence else earlier
    return replace(
        acted,
        id=earlier.id,
        time=earlier.time,
        last_time=seen.last_time,
        source=seen.source or earlier.source if stronger > 0 else earlier.source or seen.source,
        target=earlier.target if earlier.target == seen.target or stronger <= 0 else seen.target,
        confidence=max(earlier.confidence, seen.confidence),
        reason=told.reason,
        count=earlier.count + 1,
        evidence=_bounded(earlier.evidence, seen.evidence),
    )


def _bounded(kept: tuple[Frame, ...], more: tuple[Frame, ...]) -> tuple[Frame, ...]:
    room = EVIDENCE_BYTES - sum(len(frame.data) for frame in kept)
    for frame in more[: EVIDENCE_FRAMES - len(kept)]:
        room -= len(frame.data)
        if room < 0:
            break
        kept += (frame,)
    return kept
