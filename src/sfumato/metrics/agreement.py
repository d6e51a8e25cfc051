"""Agreement between a clustering and known classes.

`classes` and `labels` hold one value of any type for each row, and are paired by position. The
label −1, for noise, counts as one more cluster.

Below, n_ij counts the rows of class i in cluster j, and a_i and b_j are that table's margins.
Scoring from that table is several times faster than calling scikit-learn, which matters when a
comparison scores thousands of fits.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import entr

from sfumato._engine.arrays import Floats, Ints
from sfumato.metrics._pairing import require_same_order
from sfumato.metrics.validity import checked_memberships, paired_rows

MAX_CELLS = 50_000_000
CACHED_ROWS = 2**14


def purity(classes: ArrayLike, labels: ArrayLike) -> float:
    """Share of rows in their cluster's commonest class: Σ_j max_i n_ij / n.

    Parameters
    ----------
    classes, labels : array of shape (n,)

    Returns
    -------
    float

    Examples
    --------
    >>> purity(["a", "a", "b", "b"], [0, 1, 2, 2])
    1.0
    """
    counts = _cross_tabulate(classes, labels).counts
    return float(counts.max(axis=0).sum() / counts.sum())


def match_clusters(classes: ArrayLike, labels: ArrayLike) -> dict[Hashable, Hashable]:
    """Pair clusters with classes one to one, so that most rows agree: {cluster: class}.

    Clusters beyond the number of classes are left out.

    Parameters
    ----------
    classes, labels : array of shape (n,)

    Returns
    -------
    dict
        The class of each cluster.

    Examples
    --------
    >>> match_clusters(["a", "a", "b"], [1, 1, 0])
    {1: 'a', 0: 'b'}
    """
    counts, class_names, cluster_names = _cross_tabulate(classes, labels)
    rows, columns = linear_sum_assignment(counts, maximize=True)
    return dict(zip(cluster_names[columns].tolist(), class_names[rows].tolist(), strict=True))


def matched_accuracy(classes: ArrayLike, labels: ArrayLike) -> float:
    """Share of rows that agree under `match_clusters`.

    Parameters
    ----------
    classes, labels : array of shape (n,)

    Returns
    -------
    float

    Examples
    --------
    >>> matched_accuracy(["a", "a", "b", "b"], [0, 1, 2, 2])
    0.75
    """
    counts = _cross_tabulate(classes, labels).counts
    matched = linear_sum_assignment(counts, maximize=True)
    return float(counts[matched].sum() / counts.sum())


def nmi(classes: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information over the geometric mean of the two entropies: I / √(H_a H_b).

    Parameters
    ----------
    classes, labels : array of shape (n,)

    Returns
    -------
    float

    References
    ----------
    Strehl and Ghosh (2002). Journal of Machine Learning Research 3, 583–617.

    Examples
    --------
    >>> round(nmi(["a", "a", "b", "b"], [0, 1, 2, 2]), 3)
    0.816
    """
    counts = _cross_tabulate(classes, labels).counts
    if 1 in counts.shape:
        return float(counts.size == 1)
    shares = counts / counts.sum()
    of_classes, of_clusters = entr(shares.sum(axis=1)).sum(), entr(shares.sum(axis=0)).sum()
    information = of_classes + of_clusters - entr(shares).sum()
    return float(np.clip(information / np.sqrt(of_classes * of_clusters), 0, 1))


def ari(classes: ArrayLike, labels: ArrayLike) -> float:
    """Adjusted Rand index: agreement on pairs of rows, 0 by chance and 1 at best.

    Parameters
    ----------
    classes, labels : array of shape (n,)

    Returns
    -------
    float

    References
    ----------
    Hubert and Arabie (1985). Journal of Classification 2, 193–218.

    Examples
    --------
    >>> round(ari(["a", "a", "b", "b"], [0, 1, 2, 2]), 3)
    0.571
    """
    counts = _cross_tabulate(classes, labels).counts
    both, pairs = _ordered_pairs(counts), _ordered_pairs(counts.sum())
    in_class, in_cluster = _ordered_pairs(counts.sum(axis=1)), _ordered_pairs(counts.sum(axis=0))
    if both == in_class == in_cluster:
        return 1.0
    chance = in_class * in_cluster
    return 2 * (both * pairs - chance) / ((in_class + in_cluster) * pairs - 2 * chance)


def chi_squared(classes: ArrayLike, labels: ArrayLike) -> float:
    """Pearson's Σ (n_ij − e_ij)² / e_ij with e_ij = a_i b_j / n, and no continuity correction.

    Parameters
    ----------
    classes, labels : array of shape (n,)

    Returns
    -------
    float

    Examples
    --------
    >>> chi_squared(["a", "a", "b", "b"], [0, 0, 1, 1])
    4.0
    """
    counts = _cross_tabulate(classes, labels).counts
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(((counts - expected) ** 2 / expected).sum())


def frobenius_distance(truth: ArrayLike, memberships: ArrayLike) -> float:
    """‖U − Û‖ between two (n, k) membership matrices, under the best order of the clusters.

    Parameters
    ----------
    truth, memberships : array of shape (n, k)

    Returns
    -------
    float

    Examples
    --------
    >>> frobenius_distance([[1, 0], [0, 1]], [[0, 1], [1, 0]])
    0.0
    """
    require_same_order(truth=truth, memberships=memberships)
    known, found = np.asarray(truth, dtype=float), np.asarray(memberships, dtype=float)
    if known.ndim != 2 or known.shape != found.shape:
        raise ValueError(f"Expected two (n, k) matrices, got {known.shape} and {found.shape}.")
    _, order = linear_sum_assignment(known.T @ found, maximize=True)
    squares = 0.0
    for first in range(0, len(known), CACHED_ROWS):
        rows = slice(first, first + CACHED_ROWS)
        squares += np.square(known[rows] - found[rows][:, order]).sum()
    return float(np.sqrt(squares))


def fuzzy_rand_index(truth: ArrayLike, memberships: ArrayLike) -> float:
    """1 − the mean over pairs of rows of |E_U − E_V|, where E_U(i, j) = 1 − ‖u_i − u_j‖₁ / 2.

    It is 1 for equal partitions, however soft, and Rand's index for crisp ones. The two may have
    different numbers of clusters, and noise counts as one more. Above 3,000 rows a fixed sample
    of that many is used.

    Parameters
    ----------
    truth, memberships : array of shape (n, k) or (n,)
        Memberships, or a class for each row.

    Returns
    -------
    float

    References
    ----------
    Hüllermeier, Rifqi, Henzgen and Senge (2012). IEEE Transactions on Fuzzy Systems 20(3), 546–556.

    Examples
    --------
    >>> fuzzy_rand_index(["a", "b"], [[1.0, 0.0], [0.25, 0.75]])
    0.75
    """
    require_same_order(truth=truth, memberships=memberships)
    known, found = _partition(truth, "truth"), _partition(memberships, "memberships")
    if len(known) != len(found):
        raise ValueError(f"truth has {len(known)} rows but memberships has {len(found)}.")
    rows = paired_rows(len(known))
    known, found = known[rows], found[rows]
    discord = 0.0
    for batch in np.array_split(np.arange(len(rows)), 1 + len(rows) // 64):
        discord += abs(_apartness(known, batch) - _apartness(found, batch)).sum()
    return float(1 - discord / max(len(rows) * (len(rows) - 1), 1))


def encode_labels(values: ArrayLike, name: str) -> tuple[Ints, pd.Index]:
    """Return a code for each row and the distinct values, refusing missing ones."""
    # A Series keeps 1 and "1" apart, where an array would turn both into text.
    is_plain_sequence = not hasattr(values, "ndim")
    column = pd.Series(values) if is_plain_sequence else values
    shape = np.shape(column)
    if len(shape) != 1 or not shape[0]:
        raise ValueError(f"{name} must hold one value for each row, got shape {shape}.")
    codes, distinct = pd.factorize(column)
    if codes.min() < 0:
        raise ValueError(f"{name} is missing at row {codes.argmin()}. Leave such rows out.")
    return codes, pd.Index(distinct)


class _CrossTable(NamedTuple):
    counts: Ints  # n_ij
    class_names: pd.Index
    cluster_names: pd.Index


def _cross_tabulate(classes: ArrayLike, labels: ArrayLike) -> _CrossTable:
    require_same_order(classes=classes, labels=labels)
    rows, class_names = encode_labels(classes, "classes")
    columns, cluster_names = encode_labels(labels, "labels")
    if len(rows) != len(columns):
        raise ValueError(f"classes has {len(rows)} rows but labels has {len(columns)}.")
    height, width = len(class_names), len(cluster_names)
    if height * width > MAX_CELLS:
        raise ValueError(
            f"{height:,} classes by {width:,} clusters passes the limit of {MAX_CELLS:,} cells. "
            "Is one of them an identifier?"
        )
    counts = np.bincount(rows * width + columns, minlength=height * width)
    return _CrossTable(counts.reshape(height, width), class_names, cluster_names)


def _ordered_pairs(sizes: Ints | np.integer) -> int:
    """Σ size·(size − 1), as one of Python's integers, since products of these pass 2**63."""
    return int((sizes * (sizes - 1)).sum())


def _partition(values: ArrayLike, name: str) -> Floats | Ints:
    """Class codes (n,), or memberships (n, k + 1) with the noise's last."""
    if np.ndim(values) == 1:
        return encode_labels(values, name)[0]
    u = checked_memberships(values)
    return np.column_stack([u, np.maximum(1 - u.sum(axis=1), 0)])


def _apartness(partition: Floats | Ints, rows: Ints) -> Floats:
    """1 − E, from some rows to all."""
    if partition.ndim == 1:
        return (partition[rows, None] != partition).astype(float)
    return cdist(partition[rows], partition, "cityblock") / 2
