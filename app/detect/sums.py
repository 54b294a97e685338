"""Sums that decay with time, kept for each key."""

from collections import defaultdict

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Rows, sort_keys
from lanwarden.detect.events import Events
from lanwarden.detect.features import ALWAYS, Count, Feature
from lanwarden.detect.table import Histories, Rounds, Table

FORGOTTEN = 40.0  # spans after which nothing is left
_SPANS = np.array(ALWAYS, np.float32)


class Sums:
    def __init__(self, features: list[Feature], slots: int) -> None:
        self._table = Table(slots, len(features), np.float32)
        self._widths = [sum(feature.span == span for feature in features) for span in ALWAYS]
        self._columns: dict[Count, list[int]] = defaultdict(list)
        for column, feature in enumerate(features):
            self._columns[feature.counted].append(column)

    def add(self, keys: Keys, times: Array, events: Events, group_of_row: Rows) -> tuple[Array, Rows, Array]:
        """Add the events of each group to the sums of its key. Groups are in time order.

        Returns the sums after each addition, each group's place among those, and the seconds since its key last came.
        """
        keys, order = sort_keys(keys)
        histories = Histories(self._table, keys, times[order])
        rounds = Rounds(histories)
        place, gaps = np.full(len(keys) + 1, -1), np.empty(len(keys), np.float32)
        place[order], gaps[rounds.place] = rounds.place, histories.gaps
        sums = events.tally(place[group_of_row], len(keys), self._columns, sum(self._widths))
        ages = gaps[:, None] / _SPANS
        fading = np.exp(-np.minimum(ages, FORGOTTEN)) * (ages < FORGOTTEN)
        before = histories.state.take(rounds.runs, axis=0)
        for turn in rounds:
            left, now = fading[turn].repeat(self._widths, axis=1), sums[turn]
            left *= before[: len(left)]
            now += left
            before = now
        sums.take(rounds.last, axis=0, out=histories.state, mode="clip")  # the default mode works on a copy
        histories.save()
        return sums, place[:-1], gaps[place[:-1]]
