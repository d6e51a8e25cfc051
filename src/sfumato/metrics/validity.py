"""How good a fuzzy partition looks without known classes. Memberships u are (n, k)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.metrics import silhouette_samples

from sfumato._engine.arrays import TINY, Floats, safe_divide

SAMPLE_ROWS = 3000  # for indices that are quadratic or need many refits


def _blocks(memberships: Any) -> Iterator[Floats]:
    """Checked rows, a cacheful at a time."""
    u = np.asarray(memberships, dtype=float)
    if u.ndim != 2 or not u.size:
        raise ValueError(f"Memberships must be an (n, k) table, not of shape {u.shape}.")
    for block in np.array_split(u, min(len(u), 1 + u.size // 2**16)):
        if not (block.min() >= 0 and abs(block @ np.ones(u.shape[1]) - 1).max() < 0.02):
            raise ValueError("Memberships must be (n, k): not negative, and summing to 1 in a row.")
        yield block


def _points(X: Any, u: Floats) -> Floats:
    points = np.asarray(X, dtype=float)
    if points.ndim != 2 or len(points) != len(u):
        raise ValueError(
            f"X must be {len(u)} points, not of shape {points.shape}. An estimator's `embed` "
            "makes points of intervals and categories."
        )
    return points - points.mean(axis=0)  # which keeps expanded squares accurate


def partition_coefficient(memberships: Any) -> float:
    """V_PC = Σ u² / n, from 1/k (no partition) to 1 (crisp).

    >>> partition_coefficient([[1.0, 0.0], [0.5, 0.5]])
    0.75
    """
    return float(sum(np.vdot(u, u) for u in _blocks(memberships)) / len(memberships))


def partition_entropy(memberships: Any) -> float:
    """V_PE = −Σ u·log u / n, from 0 (crisp) to log k (no partition).

    >>> round(partition_entropy([[0.5, 0.5]]), 4)
    0.6931
    """
    entropy = sum(-np.vdot(u, np.log(u + TINY)) for u in _blocks(memberships))
    return float(entropy / len(memberships))


def fuzzy_silhouette(X: Any, memberships: Any) -> float:
    """Σ g·s / Σ g, for s a row's silhouette and g the gap between its two largest memberships.

    Higher is better (Campello and Hruschka 2006); NaN for one cluster. Silhouettes are quadratic,
    so above 3,000 rows a fixed sample of that many is used, for an error of about 0.005.

    >>> round(fuzzy_silhouette([[0], [1], [9], [10]], [[1, 0], [1, 0], [0, 1], [0, 1]]), 3)
    0.889
    """
    u = np.concatenate([*_blocks(memberships)])
    points = _points(X, u)
    if len(u) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(u), SAMPLE_ROWS, replace=False)
        u, points = u[rows], points[rows]
    labels = u.argmax(axis=1)
    if not 1 < len(np.unique(labels)) < len(u):
        return np.nan
    with config_context(working_memory=8):
        silhouettes = silhouette_samples(points, labels)
    gaps = np.diff(np.sort(u, axis=1)[:, -2:]).ravel()
    return float(safe_divide(gaps @ silhouettes, gaps.sum()))


def xie_beni(X: Any, memberships: Any) -> float:
    """Σ u²‖x − v‖² / (n · min ‖v_a − v_b‖²), with v the means under weights u².

    Lower is better (Xie and Beni 1991); NaN for one cluster, and infinite if two coincide.

    >>> round(xie_beni([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]]), 3)
    0.01
    """
    u = np.concatenate([*_blocks(memberships)])
    points, weights = _points(X, u), u * u
    if u.shape[1] < 2:
        return np.nan
    mass = weights.sum(axis=0)
    means = safe_divide(weights.T @ points, mass[:, None])
    scatter = np.vecdot(points, points) @ weights.sum(axis=1) - mass @ np.vecdot(means, means)
    gap = pdist(means, "sqeuclidean").min()
    return float(max(scatter, 0) / (len(u) * gap)) if gap else np.inf
