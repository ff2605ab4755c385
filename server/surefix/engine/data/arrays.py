"""Names for the array types that the engine passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

type Records = NDArray[Any]
"""A structured array. The annotated name, or a comment beside it, says of which dtype."""
