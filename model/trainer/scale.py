"""How raw features become a network's inputs. Always fitted on training rows alone."""

from dataclasses import dataclass

from lanwarden.model.trainer.arrays import Flags, Floats, Integers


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
