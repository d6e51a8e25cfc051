"""Array types, and the guards against zeros and ties that every method shares."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

TINY = 1e-300


def safe_divide(part: NDArray, whole: NDArray) -> Floats:
    """Divide, with 0 / 0 = 0: an empty cluster has no share of anything.

    >>> safe_divide(np.array([1.0, 0.0]), np.array([4.0, 0.0]))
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


def first_only(wins: Mask) -> Mask:
    """Keep the first of each row's winning clusters (..., k, b), in place.

    Argmax over so short an axis would be slower.

    >>> first_only(np.array([[False], [True], [True]])).ravel()
    array([False,  True, False])
    """
    has_ties = np.count_nonzero(wins) > wins[..., 0, :].size
    if has_ties:
        taken = np.zeros_like(wins[..., 0, :])
        for cluster in np.moveaxis(wins, -2, 0):
            cluster &= ~taken
            taken |= cluster
    return wins
