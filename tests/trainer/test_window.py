import numpy as np

from lanwarden.model.trainer.window import sliding_windows


def test_every_row_ends_one_window():
    assert sliding_windows(np.array([7, 3, 5]), 2).tolist() == [[7, 7], [7, 3], [3, 5]]


def test_windows_stay_within_their_group():
    windows = sliding_windows(np.arange(10, 15), 3, groups=np.array([1, 0, 1, 0, 1]))
    assert windows.tolist() == [[10, 10, 10], [11, 11, 11], [10, 10, 12], [11, 11, 13], [10, 12, 14]]
