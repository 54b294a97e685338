"""Labelled flows in memory: loading, cleaning and splitting, in the order that leaks nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.flows.columns import FEATURES, LABEL
from lanwarden.model.flows.labels import FLOW_CLASSES, class_of
from lanwarden.model.flows.table import open_table
from lanwarden.model.trainer.arrays import Floats, Integers
from lanwarden.model.trainer.window import sliding_windows

MOST_ROWS = 20_000_000
HELD_BACK = 0.15  # for validation, and as much again for the test


@dataclass(frozen=True)
class Flows:
    columns: tuple[str, ...]
    values: Floats  # [rows, columns]; NaN where missing
    labels: Integers  # places in FLOW_CLASSES

    def only(self, columns: Sequence[str]) -> "Flows":
        return Flows(tuple(columns), self.values[:, [self.columns.index(name) for name in columns]], self.labels)

    def distinct(self) -> Integers:
        """The first row of each set with equal features, whatever their labels."""
        digests = np.fromiter((hash(row.tobytes()) for row in self.values), np.int64, len(self.values))
        return np.sort(np.unique(digests, return_index=True)[1])

    def complete(self, rows: Integers) -> Integers:
        return rows[~np.isnan(self.values.max(axis=1))[rows]]


class Split(NamedTuple):
    """Row numbers: [rows] as split, [rows, window] once windowed."""

    train: Integers
    validation: Integers
    test: Integers

    def windowed(self, width: int, groups: Integers | None = None) -> "Split":
        """Windows that never leave their own part, nor their group (one for each row of the table)."""
        return Split(*(sliding_windows(rows, width, None if groups is None else groups[rows]) for rows in self))


def load_flows(paths: Sequence[Path]) -> Flows:
    """The labelled rows of all tables, with the feature columns that they share."""
    columns = FEATURES
    for path in paths:
        with open_table(path) as table:
            columns = tuple(filter(table.has, columns))
    if not columns:
        raise UserError("The tables share no feature column; give tables from one exporter.")
    values, labels, rows = bytearray(), bytearray(), 0  # these grow in place, so the rows are never held twice
    for path in paths:
        with open_table(path) as table:
            if not table.has(LABEL):
                raise UserError(f'{path} has no "{LABEL}" column; training needs labelled flows.')
            for chunk in table.chunks(columns, [LABEL]):
                values += chunk.values.tobytes()
                labels += bytes(_class_number(label, path) for (label,) in chunk.texts)
                if (rows := len(labels)) > MOST_ROWS:
                    raise UserError(f"The tables hold over {MOST_ROWS:,} rows; train on a sample of them.")
    return Flows(
        columns, np.frombuffer(values, np.float32).reshape(rows, len(columns)), np.frombuffer(labels, np.uint8)
    )


@cache
def _class_number(label: str, path: Path) -> int:
    number = class_of(label)
    if number is None:
        raise UserError(f"{path} has the unknown label {label[:60]!r}; rename it to one of {', '.join(FLOW_CLASSES)}.")
    return number


def split_in_order(rows: Integers, labels: Integers) -> Split:
    """70:15:15 of every class: its first rows train and its last rows test. Each part keeps the order of `rows`."""
    part, classes = np.zeros(len(rows), np.int8), labels[rows]
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label)
        held = round(HELD_BACK * len(members))
        part[members[len(members) - 2 * held :]] = 1
        part[members[len(members) - held :]] = 2
    return Split(*(rows[part == number] for number in range(3)))


def split_at_random(rows: Integers, labels: Integers, seed: int = 0) -> Split:
    """70:15:15 of every class, each part shuffled so that no row's neighbours betray its label."""
    random = np.random.default_rng(seed)
    return Split(*(random.permutation(part) for part in split_in_order(random.permutation(rows), labels)))
