"""The one way of a packet, behind scan, demo, run and evaluate: columns, verdicts, incidents."""

from collections.abc import Iterable, Iterator, Sequence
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
    """Each incident as it opens or has news, which is at its `last_time`. Nothing is really blocked."""
    return judge_capture(batches, Detector(model, config.sensitivity), config)


def judge_capture(batches: Iterable[Packets], detector: Detector, config: Config) -> Iterator[Incident]:
    defence = Defence(config, None, Random(0))  # seeded, so that a file always gives the same block times
    steady, last_time = 0.0, None
    for verdict in _verdicts(batches, detector, defence.suspects.bindings):
        steady += 0 if last_time is None else max(0.0, verdict.time - last_time)
        last_time = verdict.time
        judgement = defence.judge(verdict, steady)
        if judgement and judgement.is_news:
            yield judgement.incident


def in_step(verdicts: Sequence[Verdict], packets: Packets, bindings: Bindings) -> Iterator[Verdict]:
    """Yields each verdict once the bindings know the packets up to its time, and no later ones."""
    learned, learned_time = 0, None
    for verdict in verdicts:
        if verdict.time != learned_time and learned < len(packets):
            later = packets.time[learned:] > verdict.time
            end = learned + int(later.argmax()) if later.any() else len(packets)
            bindings.learn(packets, slice(learned, end))
            learned, learned_time = end, verdict.time
        yield verdict
    bindings.learn(packets, slice(learned, None))


def _verdicts(batches: Iterable[Packets], detector: Detector, bindings: Bindings) -> Iterator[Verdict]:
    try:
        for packets in batches:
            yield from in_step(detector.feed(packets), packets, bindings)
    except UserError:  # a file that is damaged part-way still gives what came before
        yield from detector.flush()
        raise
    yield from detector.flush()
