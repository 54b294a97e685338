import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from lanwarden.model.trainer.thresholds import detection_curve

CURVE = detection_curve(np.array([0.1, 0.2, 0.6, 0.9, 0.6, 0.95]), np.array([0, 0, 0, 0, 1, 1], bool))


@pytest.mark.parametrize(("threshold", "rates"), [(0, (1, 1)), (0.6, (1, 0.5)), (0.61, (0.5, 0.25)), (2, (0, 0))])
def test_a_score_at_the_threshold_alarms(threshold, rates):
    assert CURVE.at(threshold) == rates


@pytest.mark.parametrize(("allowed", "threshold"), [(0, 0.95), (0.3, 0.9), (0.5, 0.6)])
def test_the_lowest_threshold_within_a_budget(allowed, threshold):
    assert CURVE.threshold_for(allowed) == threshold


def test_area_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    is_attack = random.random(300) < 0.3
    scores = (random.random(300) + is_attack / 3).round(1)
    assert detection_curve(scores, is_attack).area() == pytest.approx(roc_auc_score(is_attack, scores))
