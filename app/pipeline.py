"""The one way of a packet, behind scan, demo, run and evaluate: columns, verdicts, incidents."""

from collections import deque
from collections.abc import Iterable, Iterator
from random import Random

from lanwarden.capture.packets import Packets
from lanwarden.config import Config
from lanwarden.defend.bindings import Bindings
from lanwarden.defend.defence import Defence
from lanwarden.defend.incident import Incident
from lanwarden.detect.detector import Detector
from lanwarden.detect.engine import Model
from lanwarden.detect.verdict import Verdict
from lanwarden.errors import UserError


def scan_capture(batches: Iterable[Packets], model: Model, config: Config) -> Iterator[Incident]:
    """Each incident as it opens or has news, which is at its `last_time`. Nothing is blocked, and no packet kept."""
    detector = Detector(model, config.sensitivity, sampling=False)
    defence = Defence(config, None, Random(0))  # seeded, so that a file always gives the same block times
    steady, last_time = 0.0, None
    for verdict in _verdicts(batches, detector, defence.suspects.bindings):
        steady += 0 if last_time is None else max(0.0, verdict.time - last_time)
        last_time = verdict.time
        judgement = defence.judge(verdict, steady)
        if judgement and judgement.is_news:
            yield judgement.incident


def in_step(verdicts: Iterable[Verdict], packets: Packets, bindings: Bindings) -> Iterator[Verdict]:
    """Yields each verdict once the bindings know the packets up to its time, and no later ones."""
    waiting = deque(verdicts)
    for sighting in bindings.sift(packets):
        while waiting and waiting[0].time < sighting[0]:
            yield waiting.popleft()
        bindings.learn(sighting)
    yield from waiting


def _verdicts(batches: Iterable[Packets], detector: Detector, bindings: Bindings) -> Iterator[Verdict]:
    try:
        for packets in batches:
            yield from in_step(detector.feed(packets), packets, bindings)
            del packets  # so that the next batch can take its place
    except UserError:  # a file that is damaged part-way still gives what came before
        yield from detector.flush()
        raise
    yield from detector.flush()
