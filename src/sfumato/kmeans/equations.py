"""The equations of EFC-ID, in the paper's symbols. Its memberships (Eq. 11) are `rules.Entropy`.

Row i is a vector of centres c_i and one of radii r_i, with J entries each. Cluster g has the
prototype (c_g, r_g), and u_ig is the membership of row i in it. Arrays of prototypes have shape
(..., k, J), where any leading axis counts starts that run side by side.

No function here sees a row. A squared distance is ‖c_i‖² − 2 c_g·c_i + ‖c_g‖², so it is linear in
five `Terms` of the row, and the prototypes need only the sums of those same terms.

References
----------
Fordellone, De Benedictis, Bruzzese and Chiodini (2023). A maximum-entropy fuzzy clustering approach
for cancer detection when data are uncertain. Applied Sciences 13(4), 2191. doi:10.3390/app13042191
"""

from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import TINY, Floats, safe_divide


class Terms(NamedTuple):
    """A value for each of a row's terms: its coefficient in d², or its sum Σ_i u_ig·term."""

    one: Floats  # (..., k, 1), for the constant 1
    c: Floats  # (..., k, J), for c_i
    r: Floats  # (..., k, J), for r_i
    c_squared: Floats  # (..., k, 1), for ‖c_i‖²
    r_squared: Floats  # (..., k, 1), for ‖r_i‖²


def squared_distance(c_g: Floats, r_g: Floats, w: Floats) -> Terms:
    """Eq. 2, squared: d² = w_c²·‖c_i − c_g‖² + w_r²·‖r_i − r_g‖², with w_c = 1 − w and w_r = w.

    It returns the coefficient of each of the row's terms, once the squares are multiplied out.
    Here the row is 5 ± 3 and the prototype 1 ± 1, so d² = ¼·4² + ¼·2²:

    >>> d = squared_distance(c_g=np.array([1.0]), r_g=np.array([1.0]), w=np.array([0.5]))
    >>> d.one + d.c * 5 + d.r * 3 + d.c_squared * 5**2 + d.r_squared * 3**2
    array([5.])
    """
    w_c, w_r = 1 - w, w
    on_centers, on_radii = w_c * w_c, w_r * w_r
    return Terms(
        one=on_centers * _dot(c_g, c_g) + on_radii * _dot(r_g, r_g),
        c=-2 * on_centers * c_g,
        r=-2 * on_radii * r_g,
        c_squared=on_centers,
        r_squared=on_radii,
    )


def prototypes(sums: Terms) -> tuple[Floats, Floats]:
    """Eq. 13 and 14: c_g = Σ_i u_ig·c_i / Σ_i u_ig, and r_g likewise.

    An empty cluster gets zeros, which is the mean of all rows, since the features are centred.

    >>> two_rows = Terms(*np.array([[2.0], [6.0], [4.0], [20.0], [10.0]]))  # 2 ± 1 and 4 ± 3
    >>> prototypes(two_rows)
    (array([3.]), array([2.]))
    """
    return safe_divide(sums.c, sums.one), safe_divide(sums.r, sums.one)


def scatter(sums: Terms, c_g: Floats, r_g: Floats) -> tuple[Floats, Floats]:
    """The sums in Eq. 12: W_c = Σ_i Σ_g u_ig·‖c_i − c_g‖², and W_r likewise, each (..., 1, 1).

    >>> sums = Terms(*np.array([2.0, 6, 4, 20, 16]).reshape(5, 1, 1))  # 2 ± 0 and 4 ± 4
    >>> scatter(sums, *prototypes(sums))
    (array([[2.]]), array([[8.]]))
    """
    W_c = _over_clusters(sums.c_squared - _dot(c_g, 2 * sums.c - sums.one * c_g))
    W_r = _over_clusters(sums.r_squared - _dot(r_g, 2 * sums.r - sums.one * r_g))
    # Scatter below rounding error counts as equal, so that a perfect fit has w = ½.
    rounding = 1e-15 * _over_clusters(abs(sums.c_squared) + abs(sums.r_squared)) + TINY
    return np.maximum(W_c, rounding), np.maximum(W_r, rounding)


def radius_weight(W_c: Floats, W_r: Floats) -> Floats:
    """Eq. 12: w = min(W_c / (W_c + W_r), ½), from the `scatter` of centres and of radii.

    >>> radius_weight(np.array([2.0]), np.array([8.0]))
    array([0.2])
    """
    return np.minimum(W_c / (W_c + W_r), 0.5)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.vecdot(a, b)[..., None]


def _over_clusters(values: Floats) -> Floats:
    return values.sum(axis=-2, keepdims=True)
