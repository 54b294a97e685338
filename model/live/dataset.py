"""Captures as windows of labelled steps, made by the sensor's own extractor."""

from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import Packets
from lanwarden.detect.arrays import Array, Keys, Rows, changes, ranks, rows_of, sort_keys
from lanwarden.detect.batches import join, take
from lanwarden.detect.evidence import ripeness
from lanwarden.detect.lstm import RESET_AFTER
from lanwarden.detect.steps import Extractor, Steps
from lanwarden.detect.ticks import Ticker
from lanwarden.errors import UserError
from lanwarden.model.live.augment import Variant, augment
from lanwarden.model.live.labels import BENIGN_LABEL, label_steps
from lanwarden.model.live.manifest import Entry
from lanwarden.model.trainer.arrays import IGNORE

MOST_PACKETS, MOST_BYTES = 1_000_000, 1 << 30  # of one capture
BATCH = 32_768
WINDOW, LONG_WINDOW = 32, 256
STEPS_KEPT = 700  # of each variant, for attack and for benign windows


@dataclass(frozen=True)
class Windows:
    """Runs of one pair's steps, end to end."""

    features: Array
    labels: Array
    lengths: Rows
    is_attack: Array  # for each window
    resembles: Array  # for each window: the attack that it is, or has most evidence of
    interest: Array  # for each window: how much it deserves to be drawn, among those of its kind in its capture


@dataclass(frozen=True)
class Recorded:
    """Every step of a capture as it was recorded, to try thresholds on."""

    features: Array
    pair: Keys
    clock: Array
    labels: Array


@dataclass(frozen=True)
class Sample:
    entry: Entry
    recorded: Recorded | None
    windows: list[Windows]


def load(entry: Entry) -> Packets | None:
    batches, packets, size = [], 0, 0
    for batch in read_capture(entry.path):
        batches.append(batch)
        packets, size = packets + len(batch), size + int(batch.frame_held.sum())
        if packets > MOST_PACKETS or size > MOST_BYTES:
            raise UserError(f"{entry.path} is too large to train on; split it with `editcap -c 500000`.")
    return join(batches) if batches else None


def make_sample(entry: Entry, backgrounds: list[Entry], variants: int, seed: int) -> Sample:
    """The capture itself and `variants` augmented copies. `backgrounds` are benign captures to overlay."""
    random = np.random.default_rng([seed, crc32(entry.path.name.encode())])
    packets = load(entry)
    if packets is None:
        return Sample(entry, None, [])

    def background() -> Packets:
        chosen = load(backgrounds[random.integers(len(backgrounds))]) if backgrounds else None
        return chosen or take(packets, slice(0))

    recorded = _record(entry, Variant(packets, entry.start))
    windows = [_cut(recorded, random)] if recorded else []
    for _ in range(variants):
        if copy := _record(entry, augment(packets, entry, background, random)):
            windows.append(_cut(copy, random))
    return Sample(entry, recorded, windows)


def steps_of(packets: Packets) -> Iterator[Steps]:
    ticker, extractor = Ticker(), Extractor()
    released = [ticker.feed(take(packets, slice(at, at + BATCH))) for at in range(0, len(packets), BATCH)]
    for ticks in (*released, ticker.flush()):
        if ticks and (steps := extractor.extract(ticks)):
            yield steps


def _record(entry: Entry, variant: Variant) -> Recorded | None:
    parts = [(s.features, s.pair, s.clock, label_steps(s, entry, variant)) for s in steps_of(variant.packets)]
    return Recorded(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _cut(recorded: Recorded, random: np.random.Generator) -> Windows:
    keys, order = sort_keys(recorded.pair)
    clock, labels = recorded.clock[order], recorded.labels[order]
    depth = ranks(changes(keys) | (np.diff(clock, prepend=0) > RESET_AFTER))
    # A pair's first steps make short windows, and the rest long ones, so that the state stays sound over time.
    first = rows_of(np.where(depth < 2 * WINDOW, depth % WINDOW == 0, (depth - 2 * WINDOW) % LONG_WINDOW == 0))
    lengths = np.diff(first, append=len(order))
    top = np.maximum.reduceat(labels, first)
    is_attack = top > BENIGN_LABEL

    # An attack's first windows decide the delay; benign windows matter as far as they resemble an attack.
    evidence = np.maximum.reduceat(ripeness(recorded.features)[order], first)
    resembles = np.where(is_attack, top - 1, evidence.argmax(axis=1))
    interest = 0.1 + np.minimum(evidence.max(axis=1), 2) ** 2
    interest[is_attack] = (2 + clock[first[is_attack]].argsort().argsort()) ** -0.7
    drawn = (random.exponential(size=len(first)) / interest).argsort()
    kept = np.zeros(len(first), np.bool_)
    for kind in is_attack, ~is_attack & (top != IGNORE):
        candidates = drawn[kind[drawn]]
        kept[candidates[lengths[candidates].cumsum() - lengths[candidates] < STEPS_KEPT]] = True
    steps = order[kept.repeat(lengths)]
    compact = np.minimum(recorded.features[steps], np.finfo(np.float16).max).astype(np.float16)
    return Windows(compact, recorded.labels[steps], lengths[kept], is_attack[kept], resembles[kept], interest[kept])
