"""The arrays that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]


def read_only(X: Floats) -> Floats:
    """A view that cannot be written to. It spares a copy, and a kernel is compiled for one kind of array."""
    view = X.view()
    view.flags.writeable = False
    return view
