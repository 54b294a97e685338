"""How raw features become a network's inputs. Always fitted on training rows alone."""

from dataclasses import dataclass

import numpy as np

from lanwarden.model.trainer.arrays import Flags, Floats, Integers

SMALLEST_SPREAD = 0.05  # keeps a feature that hardly varied in training from swamping the rest when it does


@dataclass(frozen=True)
class LogScaling:
    """One input per feature: `(log1p(max(x, 0)) - shift) * scale`."""

    shift: Floats
    scale: Floats


@dataclass(frozen=True)
class Ramps:
    """Inputs that rise from 0 to 1 along a stretch of a feature: `clip((x[column] - shift) * scale, 0, 1)`.

    One ramp over a feature's range is min-max scaling, and a chain of them is a piecewise-linear encoding.
    An input marked `one_hot` is instead 1 where the feature equals `shift`.
    """

    column: Integers
    shift: Floats
    scale: Floats
    one_hot: Flags

    def apply(self, rows: Floats) -> Floats:
        inputs = rows.take(self.column, axis=-1)
        inputs -= self.shift
        matches = inputs[..., self.one_hot] == 0
        inputs *= self.scale
        inputs.clip(0, 1, out=inputs)
        inputs[..., self.one_hot] = matches
        return inputs

    def only(self, inputs: Integers) -> "Ramps":
        return Ramps(self.column[inputs], self.shift[inputs], self.scale[inputs], self.one_hot[inputs])


Scaling = LogScaling | Ramps


def log_standard(rows: Floats) -> LogScaling:
    """Zero mean and unit spread after the logarithm, for rows [N, F] of non-negative features."""
    logs = np.log1p(np.maximum(rows, 0))
    spread = np.maximum(logs.std(axis=0, dtype=np.float64), SMALLEST_SPREAD)
    return LogScaling(logs.mean(axis=0, dtype=np.float64).astype(np.float32), (1 / spread).astype(np.float32))
