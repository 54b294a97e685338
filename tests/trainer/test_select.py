import numpy as np
import pytest

from lanwarden.model.trainer.select import association, select_inputs

LABELS = np.array([0, 0, 0, 0, 2, 2, 2, 2])


@pytest.mark.parametrize(
    ("present", "expected"), [("00001111", 1), ("01010101", 0), ("00010111", 0.5), ("11111111", 0)]
)
def test_association(present, expected):
    assert association(np.array(list(present)) == "1", LABELS) == pytest.approx(expected)


def test_categories_go_by_association_and_numbers_by_variance():
    unrelated = np.arange(8) % 2
    inputs = np.column_stack([unrelated, LABELS / 2, unrelated / 4, unrelated, np.ones(8)])
    assert select_inputs(inputs, np.arange(5) < 2, LABELS, 5, 0.41).tolist() == [1, 3, 2]
    assert select_inputs(inputs, np.arange(5) < 2, LABELS, 2, 0.41).tolist() == [1, 3]
