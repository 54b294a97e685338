"""Detection rate against false positives, and the choice of a point on that curve."""

from dataclasses import dataclass

import numpy as np

from lanwarden.model.trainer.arrays import Flags, Floats


@dataclass(frozen=True)
class Curve:
    """Rates when every score at or above a threshold raises an alarm. Thresholds ascend."""

    thresholds: Floats
    detection_rate: Floats
    false_positive_rate: Floats

    def at(self, threshold: float) -> tuple[float, float]:
        """The detection rate and false-positive rate."""
        index = min(int(np.searchsorted(self.thresholds, threshold)), len(self.thresholds) - 1)
        return float(self.detection_rate[index]), float(self.false_positive_rate[index])

    def threshold_for(self, false_positive_rate: float) -> float:
        """The lowest threshold whose false-positive rate stays within the given one."""
        return float(self.thresholds[np.argmax(self.false_positive_rate <= false_positive_rate)])

    def area(self) -> float:
        return float(-np.trapezoid(self.detection_rate, self.false_positive_rate))


def detection_curve(scores: Floats, is_attack: Flags) -> Curve:
    scores = scores.astype(np.float64)
    thresholds = np.append(np.unique(scores), np.nextafter(scores.max(), np.inf))

    def alarmed(group: Floats) -> Floats:
        return (len(group) - np.searchsorted(np.sort(group), thresholds)) / max(len(group), 1)

    return Curve(thresholds, alarmed(scores[is_attack]), alarmed(scores[~is_attack]))
