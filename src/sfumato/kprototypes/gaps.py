"""Gaps among correlated numbers: each cluster predicts a row's missing cells from its others.

With Λ a precision matrix and m a row's missing columns, the missing values have covariance
C = (Λ_mm)⁻¹. If they are held at 0 and g = Λ(z − μ), their mean is −C·g_m. This is the usual EM
step for a normal with missing values, and needs only an inverse as large as the row's gaps.
"""

from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._engine.products import product


class _Batch(NamedTuple):
    """The r rows that have g gaps each, which fall into p patterns."""

    rows: Ints  # (r,)
    pattern: Ints  # (r,), of each row
    columns: Ints  # (g, p), of each pattern
    covariance: Floats  # (s, k or 1, g, g, p), C


class Completion(NamedTuple):
    """What gaps change in a block whose missing cells are held at 0."""

    values: Floats  # (s, k, d, b), the mean of each missing cell, and 0 elsewhere
    shortening: Floats  # (s, k, b), the fall in squared distance when they take those values
    log_det: Floats  # (s, k or 1, b), log det 2πC, which leaves the normaliser
    batches: list[_Batch]

    def sums(self, z: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """What the missing cells add to Σ pull·z (s, k, d) and to Σ pull·z zᵀ (s, k, d, d)."""
        pulled = self.values * pull[:, :, None]
        with_seen = product(pulled, z.T)
        moments = with_seen + with_seen.mT + product(pulled, self.values.mT)

        d = len(z)
        for rows, pattern, columns, covariance in self.batches:
            cells = (columns[:, None] * d + columns).ravel()
            covariance = np.broadcast_to(covariance, (*pull.shape[:2], *covariance.shape[2:]))
            for cluster in np.ndindex(pull.shape[:2]):
                spread = covariance[cluster] * np.bincount(pattern, pull[cluster][rows])
                moments[cluster] += np.bincount(cells, spread.ravel(), d * d).reshape(d, d)
        return pulled.sum(axis=-1), moments


def complete(z: Floats, is_gap: Mask, means: Floats, precisions: Floats) -> Completion:
    """For z (d, b), means (s, k, d) and precisions (s, k or 1, d, d).

    >>> precisions = np.linalg.inv([[[[1.0, 0.5], [0.5, 1.0]]]])
    >>> z, is_gap = np.array([[2.0], [0.0]]), np.array([[False], [True]])
    >>> complete(z, is_gap, np.zeros((1, 1, 2)), precisions).values.ravel()
    array([0., 1.])
    """
    gradient = product(precisions, z) - precisions @ means[..., None]
    values = np.zeros_like(gradient)
    log_det = np.zeros((*precisions.shape[:2], z.shape[1]))
    n_gaps = is_gap.sum(axis=0)
    keys = product(is_gap.T, np.random.default_rng(0).random(len(z)))  # equal for equal gaps
    batches = []
    for count in np.unique(n_gaps[n_gaps > 0]):
        rows = np.flatnonzero(n_gaps == count)
        missing = is_gap.T[rows].nonzero()[1].reshape(-1, count).T
        _, examples, pattern = np.unique(keys[rows], return_index=True, return_inverse=True)
        columns = missing[:, examples]
        covariance, own_log_det = _invert_each(precisions[:, :, columns[:, None], columns])
        slopes = gradient[:, :, missing, rows]
        values[:, :, missing, rows] = -np.einsum(
            "...ghr,...hr->...gr", covariance.take(pattern, axis=-1), slopes
        )
        log_det[..., rows] = (count * np.log(2 * np.pi) - own_log_det)[..., pattern]
        batches.append(_Batch(rows, pattern, columns, covariance))
    shortening = -np.einsum("skdb,skdb->skb", values, gradient)
    return Completion(values, shortening, log_det, batches)


def _invert_each(matrices: Floats) -> tuple[Floats, Floats]:
    """Inverses and log determinants of (s, k, g, g, p), by the sweep operator.

    For thousands of tiny matrices this is several times as fast as LAPACK.
    """
    swept = np.ascontiguousarray(matrices)
    log_det = np.zeros((*swept.shape[:2], swept.shape[-1]))
    for at in range(swept.shape[2]):
        row = swept[:, :, at].copy()
        pivot = row[:, :, at]
        scaled = row / pivot[:, :, None]
        swept -= scaled[:, :, :, None] * row[:, :, None]
        swept[:, :, at] = swept[:, :, :, at] = scaled
        swept[:, :, at, at] = -1 / pivot
        log_det += np.log(pivot)
    return -swept, log_det
