"""Array types that the trainer's modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

IGNORE = -1  # the label of a step that teaches nothing
