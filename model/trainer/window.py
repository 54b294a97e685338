"""Sliding windows, held as row numbers so that no row is copied until a batch needs it."""

import numpy as np

from lanwarden.model.trainer.arrays import Integers


def sliding_windows(rows: Integers, width: int, groups: Integers | None = None) -> Integers:
    """For each of `rows`, in their order, the `width` rows that end with it: [len(rows), width].

    With `groups` (one per row), a window draws on its own group alone. Short windows repeat their first row.
    """
    groups = np.zeros(len(rows), np.int8) if groups is None else groups
    order = np.argsort(groups, kind="stable")
    group_start = np.searchsorted(groups[order], groups[order])
    positions = np.maximum(np.arange(len(rows))[:, None] + np.arange(1 - width, 1), group_start[:, None])
    windows = np.empty((len(rows), width), rows.dtype)
    windows[order] = rows[order][positions]
    return windows
