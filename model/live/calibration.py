"""Thresholds for each class, read off the curve of captures that the network had not trained on."""

from dataclasses import dataclass

import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.detect.arrays import Array
from lanwarden.detect.engine import Model
from lanwarden.detect.evidence import suspicions
from lanwarden.detect.lstm import Lstm
from lanwarden.model.live.dataset import Sample
from lanwarden.model.live.labels import BENIGN_LABEL
from lanwarden.model.trainer.thresholds import Curve, detection_curve

Thresholds = dict[str, dict[str, tuple[float, float]]]  # by sensitivity and class: to alert, and to block


@dataclass(frozen=True)
class Level:
    false_alarms: float  # share of benign captures in which one class may raise an alarm
    least_alert: float
    least_block: float
    block_margin: float  # log-odds by which a block must beat every benign capture


LEVELS = {
    "low": Level(0, 0.98, 0.995, 1.5),
    "normal": Level(0.002, 0.9, 0.97, 0.5),
    "high": Level(0.01, 0.6, 0.9, 0.05),
}
HIGHEST = 0.99999  # float32 tells little beyond it


@dataclass(frozen=True)
class Peaks:
    """A capture's highest scores."""

    is_attack: bool
    innocent: Array  # for each of ATTACKS, on steps labelled benign
    innocent_sure: Array  # on those of them with enough evidence for a block
    guilty: float  # on steps of its attack


def peaks(model: Model, sample: Sample) -> Peaks:
    innocent, innocent_sure, guilty = np.zeros(len(ATTACKS)), np.zeros(len(ATTACKS)), 0.0
    if recorded := sample.recorded:
        probabilities = Lstm(model.step).probabilities(recorded.features, recorded.pair, recorded.clock)
        attacks, scores, sure = suspicions(probabilities, recorded.features)
        benign = recorded.labels == BENIGN_LABEL
        np.maximum.at(innocent, attacks[benign], scores[benign])
        np.maximum.at(innocent_sure, attacks[benign & sure], scores[benign & sure])
        guilty = float(scores[recorded.labels > BENIGN_LABEL].max(initial=0))
    return Peaks(sample.entry.is_attack, innocent, innocent_sure, guilty)


def curve(held_out: list[Peaks], attack: int | slice = slice(None)) -> Curve:
    """Attack captures detected against benign captures alarmed, by one class or by any."""
    scores = [found.guilty if found.is_attack else np.max(found.innocent[attack]) for found in held_out]
    return detection_curve(np.array(scores), np.array([found.is_attack for found in held_out]))


def choose_thresholds(held_out: list[Peaks]) -> Thresholds:
    """With nothing held out, every class gets its level's least thresholds."""
    thresholds: Thresholds = {name: {} for name in LEVELS}
    benign = [found for found in held_out if not found.is_attack]
    for index, attack in enumerate(ATTACKS):
        rates = curve(benign, index) if benign else None
        silent = max((float(found.innocent_sure[index]) for found in held_out), default=0.0)
        for name, level in LEVELS.items():
            quiet = _just_above(rates, level.false_alarms)
            alert = min(max(quiet, level.least_alert), HIGHEST)
            block = min(max(_raise_odds(silent, level.block_margin), level.least_block, alert), HIGHEST)
            thresholds[name][attack] = alert, block
    return thresholds


def _just_above(rates: Curve | None, false_alarms: float) -> float:
    """Just above the highest benign score that must not alarm."""
    if rates is None:
        return 0.0
    return _raise_odds(float(rates.thresholds[rates.false_positive_rate > false_alarms].max()), 0.05)


def _raise_odds(probability: float, log_odds: float) -> float:
    return float(probability / (probability + (1 - probability) * np.exp(-log_odds)))
