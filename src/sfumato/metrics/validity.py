"""How good a fuzzy partition looks without known classes.

Memberships u are (n, k). A row may sum to less than 1, as it does beside a noise cluster.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.metrics import silhouette_samples

from sfumato._engine.arrays import TINY, Floats, Ints, safe_divide
from sfumato.metrics._pairing import require_same_order

MOST_PAIRED_ROWS = 3000  # for indices that are quadratic or need many refits
CACHED_CELLS = 2**16


def partition_coefficient(memberships: ArrayLike) -> float:
    """Eq. 15 of EFC-ID: V_PC = Σ u² / n, from 1/k (no partition) to 1 (crisp).

    Parameters
    ----------
    memberships : array of shape (n, k)

    Returns
    -------
    float

    References
    ----------
    Bezdek (1974). Journal of Mathematical Biology 1, 57–71.

    Examples
    --------
    >>> partition_coefficient([[1.0, 0.0], [0.5, 0.5]])
    0.75
    """
    u = _as_table(memberships)
    return float(sum(np.vdot(block, block) for block in _checked_blocks(u)) / len(u))


def modified_partition_coefficient(memberships: ArrayLike) -> float:
    """1 − k·(1 − V_PC) / (k − 1), which runs from 0 to 1 at any k, and so compares across k.

    Where many rows belong to a noise cluster, and so to no column, it can fall below 0.

    Parameters
    ----------
    memberships : array of shape (n, k)

    Returns
    -------
    float
        NaN for one cluster.

    References
    ----------
    Davé (1996). Pattern Recognition Letters 17(6), 613–623.

    Examples
    --------
    >>> modified_partition_coefficient([[1.0, 0.0], [0.5, 0.5]])
    0.5
    """
    u = _as_table(memberships)
    coefficient, k = partition_coefficient(u), u.shape[1]
    return 1 - k * (1 - coefficient) / (k - 1) if k > 1 else np.nan


def partition_entropy(memberships: ArrayLike) -> float:
    """Eq. 16 of EFC-ID: V_PE = −Σ u·log u / n, from 0 (crisp) to log k (no partition).

    Parameters
    ----------
    memberships : array of shape (n, k)

    Returns
    -------
    float

    References
    ----------
    Bezdek (1981). Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

    Examples
    --------
    >>> round(partition_entropy([[0.5, 0.5]]), 4)
    0.6931
    """
    u = _as_table(memberships)
    entropy = sum(-np.vdot(block, np.log(block + TINY)) for block in _checked_blocks(u))
    return float(entropy / len(u))


def fuzzy_silhouette(X: ArrayLike, memberships: ArrayLike, metric: str = "euclidean") -> float:
    """Σ g·s / Σ g, for s a row's silhouette and g the gap between its two largest memberships.

    Higher is better. Rows that belong mostly to a noise cluster are left out. Silhouettes are
    quadratic, so above 3,000 rows a fixed sample of that many is used, for an error of about 0.005.

    Parameters
    ----------
    X : array of shape (n, dimensions) or (n, n)
        Points, such as an estimator's `embed` gives, or the distances between them.
    memberships : array of shape (n, k)
    metric : str
        "precomputed" for distances, or any that scikit-learn knows. `SIL.F` in R's fclust squares
        the distances, which gives higher values: for that, pass "sqeuclidean".

    Returns
    -------
    float
        NaN for one cluster.

    References
    ----------
    Campello and Hruschka (2006). Fuzzy Sets and Systems 157(21), 2858–2875.

    Examples
    --------
    >>> round(fuzzy_silhouette([[0], [1], [9], [10]], [[1, 0], [1, 0], [0, 1], [0, 1]]), 3)
    0.889
    """
    require_same_order(X=X, memberships=memberships)
    u = checked_memberships(memberships)
    points = _as_points(X, len(u))
    if metric == "precomputed" and points.shape[1] != len(u):
        raise ValueError(f"Distances must have shape ({len(u)}, {len(u)}), not {points.shape}.")
    rows = paired_rows(len(u))
    rows = rows[u[rows].max(axis=1) >= 1 - u[rows].sum(axis=1)]
    u, labels = u[rows], u[rows].argmax(axis=1)
    if not 1 < len(np.unique(labels)) < len(u):
        return np.nan

    points = points[np.ix_(rows, rows)] if metric == "precomputed" else points[rows]
    if metric == "euclidean":
        points -= points.mean(axis=0)  # which keeps expanded squares accurate
    with config_context(working_memory=8):
        silhouettes = silhouette_samples(points, labels, metric=metric)
    second, first = np.sort(u, axis=1)[:, -2:].T
    gaps = first - second
    return float(safe_divide(gaps @ silhouettes, gaps.sum()))


def xie_beni(
    X: ArrayLike,
    memberships: ArrayLike,
    prototypes: ArrayLike | None = None,
    fuzziness: float = 2.0,
) -> float:
    """Σ uᵐ‖x − v‖² / (n · min ‖v_a − v_b‖²), for prototypes v. Lower is better.

    A fitted estimator's own `xie_beni(X)` passes its prototypes and its m.

    Parameters
    ----------
    X : array of shape (n, dimensions)
        Points, such as an estimator's `embed` gives.
    memberships : array of shape (n, k)
    prototypes : array of shape (k, dimensions), optional
        By default the means under the weights uᵐ, which are the power rule's own.
    fuzziness : float
        The exponent m.

    Returns
    -------
    float
        NaN for one cluster, and infinite if two prototypes coincide.

    References
    ----------
    Xie and Beni (1991). IEEE Transactions on Pattern Analysis and Machine Intelligence 13(8),
    841–847.

    Examples
    --------
    >>> round(xie_beni([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]]), 3)
    0.01
    """
    require_same_order(X=X, memberships=memberships)
    if not fuzziness >= 1:
        raise ValueError(f"fuzziness is the exponent m, of at least 1, not {fuzziness!r}.")
    pull = checked_memberships(memberships) ** fuzziness
    points = _as_points(X, len(pull))
    sizes = pull.sum(axis=0)
    if len(sizes) < 2:
        return np.nan

    origin = safe_divide(pull.sum(axis=1) @ points, sizes.sum())  # keeps expanded squares accurate
    points = points - origin
    totals = pull.T @ points
    if prototypes is None:
        v = safe_divide(totals, sizes[:, None])
    elif np.shape(prototypes) == totals.shape:
        v = np.asarray(prototypes, dtype=float) - origin
    else:
        raise ValueError(f"prototypes must have shape {totals.shape}, not {np.shape(prototypes)}.")
    squares = np.vecdot(points, points) @ pull.sum(axis=1)
    scatter = squares - 2 * np.vdot(v, totals) + sizes @ np.vecdot(v, v)
    gap = pdist(v, "sqeuclidean").min()
    return float(max(scatter, 0) / (len(points) * gap)) if gap else np.inf


def checked_memberships(memberships: ArrayLike) -> Floats:
    """Memberships as an (n, k) array, or a refusal."""
    return np.concatenate(list(_checked_blocks(_as_table(memberships))))


def paired_rows(n_rows: int) -> Ints:
    """Every row, or a fixed sample where there are too many to take in pairs."""
    if n_rows <= MOST_PAIRED_ROWS:
        return np.arange(n_rows)
    return np.random.default_rng(0).choice(n_rows, MOST_PAIRED_ROWS, replace=False)


def _as_table(memberships: ArrayLike) -> Floats:
    u = np.asarray(memberships, dtype=float)
    if u.ndim != 2 or not u.size:
        raise ValueError(f"Memberships must be an (n, k) table, not of shape {u.shape}.")
    return u


def _checked_blocks(u: Floats) -> Iterator[Floats]:
    """A cacheful of rows at a time. Memberships rounded for print may sum to a little over 1."""
    for block in np.array_split(u, min(len(u), 1 + u.size // CACHED_CELLS)):
        largest_sum = (block @ np.ones(u.shape[1])).max()
        if not (block.min() >= 0 and largest_sum < 1.02):
            raise ValueError(
                "Memberships must be (n, k): not negative, and summing to 1 in a row, or to less "
                "beside a noise cluster."
            )
        yield block


def _as_points(X: ArrayLike, n_rows: int) -> Floats:
    points = np.asarray(X, dtype=float)
    if points.ndim != 2 or len(points) != n_rows:
        raise ValueError(
            f"X must be {n_rows} points, not of shape {points.shape}. An estimator's `embed` "
            "makes points of intervals and categories."
        )
    return points
