"""Array type aliases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Pixels = NDArray[np.uint8]
NamedArrays = Mapping[str, NDArray[Any]]
