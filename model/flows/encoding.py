"""From a table's columns to a network's inputs: the papers' way and ours. Every function sees training rows only."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from lanwarden.errors import UserError
from lanwarden.model.flows.columns import CATEGORICAL
from lanwarden.model.flows.dataset import Flows
from lanwarden.model.trainer.arrays import Floats, Integers
from lanwarden.model.trainer.scale import Ramps
from lanwarden.model.trainer.select import select_inputs

RAREST_CATEGORY = 0.001  # of the rows; thousands of ports occur once or twice
SELECTED, LEAST_ASSOCIATION = 20, 0.41  # the paper's
SELECTION_ROWS = 200_000
RAMPS = 700


def medians(flows: Flows, rows: Integers) -> Floats:
    known = (_known(column[rows]) for column in flows.values.T)
    return np.array([np.median(values) for values in known], np.float32)


def min_max(flows: Flows, rows: Integers) -> Ramps:
    """Numeric columns scaled to 0..1, and the common ports and protocols one-hot."""
    inputs = []
    for index, name in enumerate(flows.columns):
        values = _known(flows.values[rows, index])
        if name in CATEGORICAL:
            categories, counts = np.unique(values, return_counts=True)
            inputs += [(index, category, 1.0, True) for category in categories[counts >= RAREST_CATEGORY * len(rows)]]
        elif spread := float(np.ptp(values)):
            inputs.append((index, values.min(), spread, False))
    return _ramps(inputs)


def selected(flows: Flows, rows: Integers) -> Ramps:
    """The 20 of `min_max`'s inputs that chi-squared and variance pick. `rows` are complete."""
    ramps, sample = min_max(flows, rows), rows[:: len(rows) // SELECTION_ROWS + 1]
    inputs = ramps.apply(flows.values[sample])
    return ramps.only(select_inputs(inputs, ramps.one_hot, flows.labels[sample], SELECTED, LEAST_ASSOCIATION))


def forest_ramps(values: Floats, labels: Integers) -> Ramps:
    """A piecewise-linear encoding whose knots lie where a random forest likes to cut.

    Min-max scaling squeezes nearly all rows of a heavy-tailed column against zero. Knots spend the
    resolution where the classes part, be it between 1 and 3 microseconds or between ports 21 and 22.
    """
    forest = RandomForestClassifier(30, criterion="entropy", max_features=0.3, random_state=0).fit(values, labels)
    columns, cuts, worth = [], [], []
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        branch, disorder = tree.children_left >= 0, tree.impurity * tree.weighted_n_node_samples
        gain = disorder - disorder[tree.children_left] - disorder[tree.children_right]
        columns.append(tree.feature[branch])
        cuts.append(tree.threshold[branch])
        worth.append(np.sqrt(gain[branch].clip(1e-9)))  # the root lets the small cuts around rare classes count
    return _chains(values, *map(np.concatenate, (columns, cuts, worth)))


def _chains(values: Floats, columns: Integers, cuts: Floats, worth: Floats) -> Ramps:
    inputs = []
    for column in np.unique(columns):
        own = columns == column
        levels = np.linspace(0, 1, round(RAMPS * worth[own].sum() / worth.sum()) + 2)
        knots = np.unique(np.quantile(cuts[own], levels, weights=worth[own], method="inverted_cdf").astype(np.float32))
        if len(knots) == 1:  # a flag has one cut, and a ramp needs two ends
            knots = np.array([values[:, column].min(), values[:, column].max()])
        inputs += [(column, start, width, False) for start, width in zip(knots[:-1], np.diff(knots), strict=True)]
    return _ramps(inputs)


def _ramps(inputs: list[tuple[int, float, float, bool]]) -> Ramps:
    if not inputs:
        raise UserError("No column tells the flows apart; check that the table holds real flow features.")
    column, start, width, one_hot = zip(*inputs, strict=True)
    return Ramps(np.array(column), np.array(start, np.float32), 1 / np.array(width, np.float32), np.array(one_hot))


def _known(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    return known if len(known) else np.zeros(1, values.dtype)
