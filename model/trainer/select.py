"""Feature selection by the chi-squared test and by variance, on inputs scaled to 0..1."""

import numpy as np

from lanwarden.model.trainer.arrays import Flags, Floats, Integers


def association(present: Flags, labels: Integers) -> float:
    """Cramér's V of a yes-or-no input with the class: chi-squared brought to a 0..1 coefficient."""
    sizes = np.bincount(labels)
    observed = np.bincount(labels[present], minlength=len(sizes))[sizes > 0]
    share = present.mean()
    if share in (0, 1):
        return 0.0
    expected = sizes[sizes > 0] * share
    chi_squared = ((observed - expected) ** 2 / expected).sum() / (1 - share)  # the "no" row deviates by as much
    return float(np.sqrt(chi_squared / len(labels)))


def select_inputs(
    inputs: Floats, categorical: Flags, labels: Integers, count: int, least_association: float
) -> Integers:
    """The categorical inputs that are tied closely enough to the class, then the numeric ones that vary most."""
    merit = inputs.var(axis=0, dtype=np.float64)
    for index in np.flatnonzero(categorical):
        strength = association(inputs[:, index] > 0, labels)
        merit[index] = 1 + strength if strength >= least_association else 0  # no variance within 0..1 reaches 1
    best = np.argsort(-merit, kind="stable")[:count]
    return best[merit[best] > 0]
