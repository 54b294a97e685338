"""Draws training batches so that every class and publisher counts, and mistakes come up again."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.detect.arrays import Array, Rows, rows_of
from lanwarden.model.live.dataset import Sample
from lanwarden.model.live.labels import BENIGN_LABEL
from lanwarden.model.live.noise import Noise
from lanwarden.model.trainer.arrays import IGNORE
from lanwarden.model.trainer.fit import Batch

ATTACK_SHARE = 0.45
BROAD_CLASSES = {"portscan": 5, "ddos": 6}  # each stands for several kinds of attack
BATCH_STEPS = 1024
WIDTHS = np.array([1, 2, 4, 8, 16, 32, 256])  # windows are padded to one of these
BENIGN_MISTAKE_BOOST, ATTACK_MISTAKE_BOOST = 40, 10


class Sampler:
    def __init__(self, samples: list[Sample]) -> None:
        parts = [windows for sample in samples for windows in sample.windows]
        self._features = np.concatenate([windows.features for windows in parts])
        self._labels = np.concatenate([windows.labels for windows in parts])
        self._lengths = np.concatenate([windows.lengths for windows in parts])
        self._is_attack = np.concatenate([windows.is_attack for windows in parts])
        self._first = self._lengths.cumsum() - self._lengths
        self._width = WIDTHS[WIDTHS.searchsorted(self._lengths)]
        # A long window costs more to train on, and teaches less for each step.
        self._shares = _fair_shares(samples) / np.sqrt(np.maximum(self._width / 32, 1))
        self._resembles = np.concatenate([windows.resembles for windows in parts])
        self._noise = Noise(self._features, self._labels)
        self._boost = np.ones(len(self._lengths))

    def batches(self, count: int, random: np.random.Generator) -> Iterator[Batch]:
        odds = self._shares * self._boost
        groups = [rows_of(self._width == width) for width in WIDTHS]
        cumulative = [odds[windows].cumsum() for windows in groups]
        mass = np.array([odds[windows].sum() for windows in groups]) * np.sqrt(np.minimum(WIDTHS, 32))
        for index in random.choice(len(WIDTHS), count, p=mass / mass.sum()):
            draws = random.random(min(max(BATCH_STEPS // WIDTHS[index], 8), 512)) * cumulative[index][-1]
            windows = groups[index][cumulative[index].searchsorted(draws)]
            vectors, labels = self._padded(windows)
            yield Batch(self._noise.blur(vectors, labels, self._resembles[windows], random), labels)

    def review(self, predict: Callable[[Array], Array]) -> None:
        """Run the network over every window, and draw those that it gets wrong more often."""
        for width in WIDTHS:
            alike = rows_of(self._width == width)
            for windows in np.array_split(alike, len(alike) * width // 16_384 + 1) if len(alike) else ():
                vectors, labels = self._padded(windows)
                benign = predict(vectors)[..., BENIGN_LABEL]
                alarm = ((1 - benign) * (labels == BENIGN_LABEL)).max(axis=1)
                miss = (benign * (labels > BENIGN_LABEL)).sum(axis=1) / np.maximum(
                    (labels > BENIGN_LABEL).sum(axis=1), 1
                )
                boost = 1 + np.where(
                    self._is_attack[windows], ATTACK_MISTAKE_BOOST * miss, BENIGN_MISTAKE_BOOST * alarm
                )
                # Beacons and harmless heartbeats can be the same to the packet; insisting would teach the captures.
                boost = np.where(self._resembles[windows] == ATTACKS.index("bot"), np.sqrt(boost), boost)
                self._boost[windows] = (self._boost[windows] + boost) / 2

    def _padded(self, windows: Rows) -> tuple[Array, Array]:
        offsets, lengths = np.arange(self._width[windows[0]]), self._lengths[windows, None]
        steps = self._first[windows, None] + np.minimum(offsets, lengths - 1)
        return self._features[steps].astype(np.float32), np.where(offsets < lengths, self._labels[steps], IGNORE)


def _fair_shares(samples: list[Sample]) -> Array:
    """Each window's chance of being drawn. A publisher's weight grows with the root of its number of captures."""
    alike = Counter((sample.entry.attack, sample.entry.publisher) for sample in samples)
    shares, kinds = [], []
    for sample in samples:
        weight = alike[sample.entry.attack, sample.entry.publisher] ** -0.5 / max(len(sample.windows), 1)
        for windows in sample.windows:
            attack, interest = windows.is_attack, windows.interest
            benign_share = interest / np.sqrt(max(interest[~attack].sum(), 1)) * (0.3 if sample.entry.is_attack else 1)
            shares.append(weight * np.where(attack, interest / (interest[attack].sum() or 1), benign_share))
            kinds.append(np.where(attack, sample.entry.attack, "benign"))
    share, kind = np.concatenate(shares), np.concatenate(kinds)
    attacks = {name: BROAD_CLASSES.get(name, 1) for name in np.unique(kind).tolist() if name != "benign"}
    masses = {name: ATTACK_SHARE * weight / sum(attacks.values()) for name, weight in attacks.items()}
    for name, mass in {**masses, "benign": 1 - ATTACK_SHARE}.items():
        share[kind == name] *= mass / (share[kind == name].sum() or 1)
    return share
