import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score

from lanwarden.model.trainer.report import confusion_matrix, per_class_table, summary

TRUTH, PREDICTED = np.array([0, 0, 0, 0, 1, 1, 2, 2, 2]), np.array([0, 0, 0, 1, 1, 2, 2, 2, 0])
MATRIX = confusion_matrix(TRUTH, PREDICTED, 4)


def test_a_misnamed_attack_is_detected_but_not_accurate():
    figures = summary(MATRIX)
    assert (figures["accuracy"], figures["detection_rate"], figures["false_positive_rate"]) == (6 / 9, 4 / 5, 1 / 4)


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_averages_agree_with_scikit_learn(average):
    assert summary(MATRIX)[f"{average}_f1"] == pytest.approx(f1_score(TRUTH, PREDICTED, average=average))
    assert summary(MATRIX)[f"{average}_precision"] == pytest.approx(precision_score(TRUTH, PREDICTED, average=average))


def test_the_table_has_a_line_for_each_class_with_rows():
    lines = per_class_table(MATRIX, ["benign", "a", "b", "absent"]).splitlines()
    assert lines[3] == "| a | 2 | 1 | 1 | 1 | 50.00% | 50.00% | 50.00% |" and len(lines) == 5
