"""The LSTM's state for each pair of hosts, carried from step to step."""

import numpy as np

from lanwarden.classes import CLASSES
from lanwarden.detect.arrays import Array, Keys, sort_keys
from lanwarden.detect.engine import UNITS, Step
from lanwarden.detect.histories import Histories, Rounds
from lanwarden.detect.table import Table

PAIRS = 4096
RESET_AFTER = 900.0  # idle seconds


class Lstm:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._table = Table(PAIRS, (np.float32, 2 * UNITS))

    def probabilities(self, vectors: Array, pairs: Keys, clock: Array) -> Array:
        """A row of class probabilities for each step. Steps are in time order."""
        keys, order = sort_keys(pairs)
        histories = Histories(self._table, keys, clock[order])
        histories.restart(histories.gaps > RESET_AFTER)
        rounds = Rounds(histories)
        step_at = np.empty_like(order)
        step_at[rounds.place] = order
        hidden, cell = (part.take(rounds.runs, axis=0) for part in np.hsplit(histories.state, 2))
        result = np.empty((len(order), len(CLASSES)), np.float32)
        for turn in rounds:
            steps = step_at[turn]
            going = len(steps)
            result[steps], hidden[:going], cell[:going] = self._step(
                vectors.take(steps, axis=0), hidden[:going], cell[:going]
            )
        histories.state[rounds.runs, :UNITS], histories.state[rounds.runs, UNITS:] = hidden, cell
        histories.save()
        return result
