import numpy as np

from lanwarden.model.flows.dataset import Flows
from lanwarden.model.flows.encoding import forest_ramps, medians, min_max

VALUES = np.float32([[80, 10, 7], [22, 20, 7], [80, np.nan, 7], [443, 1000, 9]])
FLOWS, TRAINING = Flows(("Destination Port", "Flow Duration", "Idle Max"), VALUES, np.zeros(4, int)), np.arange(3)


def test_scaling_categories_and_medians_come_from_the_training_rows_alone():
    assert min_max(FLOWS, TRAINING).apply(VALUES[[0, 1, 3]]).tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 1]]
    assert medians(FLOWS, TRAINING).tolist() == [80, 15, 7]


def test_knots_resolve_a_small_difference_under_a_heavy_tail():
    values = np.float32([1, 2, 3, 1e8] * 20)[:, None]
    inputs = forest_ramps(values, np.array([0, 1, 0, 2] * 20)).apply(values)
    assert np.abs(inputs[1] - inputs[0]).max() >= 0.5
