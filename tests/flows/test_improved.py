import numpy as np

from lanwarden.model.flows.improved import choose_offsets


def test_offsets_mend_a_bias_but_leave_good_and_rare_classes_alone():
    probabilities = np.repeat([[0.98, 0.01, 0.01], [0.6, 0.4, 0], [0, 0, 1]], [600, 10, 600], axis=0)
    labels = np.repeat([0, 1, 2], [600, 10, 600])
    assert choose_offsets(probabilities, labels).tolist() == [-0.5, 0, 0]
