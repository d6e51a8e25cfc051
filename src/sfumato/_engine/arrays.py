"""Array types, and the two guards against rounding that the core shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]

TINY = 1e-300


def share(part: NDArray, whole: NDArray) -> Floats:
    """Divide, with 0 / 0 = 0: an empty cluster has no share of anything.

    >>> share(np.array([1.0, 0.0]), np.array([4.0, 0.0]))
    array([0.25, 0.  ])
    """
    return part / np.maximum(whole, TINY)


def first_lowest(values: Floats) -> Ints:
    """Argmin over the last axis, where rounding error cannot break a tie.

    >>> int(first_lowest(np.array([1.0, 0.1 + 0.2, 0.3])))
    1
    """
    lowest = values.min(axis=-1, keepdims=True)
    return (values <= lowest + 1e-9 * np.abs(lowest)).argmax(axis=-1)
