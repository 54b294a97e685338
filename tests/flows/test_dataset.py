import numpy as np
import pytest

from lanwarden.errors import UserError
from lanwarden.model.flows.columns import FEATURES
from lanwarden.model.flows.dataset import Flows, load_flows, split_at_random, split_in_order
from tests.flows.tables import write_flows

LABELS = np.repeat([0, 1, 2], [1000, 1000, 9])
ROWS = np.arange(len(LABELS))


def test_tables_are_joined_on_their_shared_columns_and_repeats_found_across_them(tmp_path):
    write_flows(tmp_path / "a.csv")
    write_flows(tmp_path / "b.csv", columns=FEATURES[:0:-1])
    flows = load_flows([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert flows.columns == FEATURES[1:] and len(flows.labels) == 240
    assert flows.distinct().tolist() == list(range(120))


def test_equal_features_are_one_row_whatever_the_label():
    flows = Flows(("a",), np.float32([[1], [np.nan], [1]]), np.array([0, 0, 1]))
    assert flows.distinct().tolist() == [0, 1] and flows.complete(flows.distinct()).tolist() == [0]


@pytest.mark.parametrize(("last", "message"), [("Label", "unknown label 'Worm'"), ("Note", 'no "Label" column')])
def test_labels_are_required(tmp_path, last, message):
    (tmp_path / "a.csv").write_text(f"Flow Duration,Idle Max,{last}\n1,2,Worm\n")
    with pytest.raises(UserError, match=message):
        load_flows([tmp_path / "a.csv"])


def test_the_split_is_a_partition_with_every_class_in_every_part():
    split = split_at_random(ROWS, LABELS)
    assert sorted(np.concatenate(split)) == ROWS.tolist()
    assert [np.bincount(LABELS[part]).tolist() for part in split] == [[700, 700, 7], [150, 150, 1], [150, 150, 1]]


def test_windows_stay_in_their_part_and_do_not_betray_the_label():
    split = split_at_random(ROWS, LABELS)
    for rows, windows in zip(split, split.windowed(5), strict=True):
        assert set(windows.flat) == set(rows)
        assert 0.4 < np.mean(LABELS[windows[:, -2]] == LABELS[windows[:, -1]]) < 0.6


def test_a_split_in_order_tests_the_latest_rows():
    assert [part.tolist() for part in split_in_order(ROWS[:20], LABELS)[1:]] == [[14, 15, 16], [17, 18, 19]]
