"""Full covariance matrices, for the mixed model and for Gustafson–Kessel distances.

Shapes are written with s starts, k clusters, d columns and b rows. An axis of clusters may have
length 1, where all share one matrix.
"""

import numpy as np

from sfumato._engine.arrays import Floats, safe_divide
from sfumato._engine.products import product


def second_moments(z: Floats, pull: Floats) -> Floats:
    """Σ_i pull_i·z_i z_iᵀ: rows (d, b) and pulls (s, k, b) to (s, k, d, d).

    >>> second_moments(np.array([[1.0, 3.0]]), np.ones((1, 1, 2))).item()
    10.0
    """
    n_columns, n_rows = z.shape
    moments = np.empty((*pull.shape[:2], n_columns, n_columns))
    for start, own in enumerate(pull):  # one at a time, to stay in cache
        pulled = (own[:, None] * z).reshape(-1, n_rows)
        moments[start] = product(pulled, z.T).reshape(-1, n_columns, n_columns)
    return moments


def scatter(size: Floats, total: Floats, moments: Floats) -> Floats:
    """Σ_i pull_i·(z_i − μ)(z_i − μ)ᵀ, from sizes (s, k, 1), totals (s, k, d) and second moments.

    >>> scatter(np.array([2.0]), np.array([4.0]), np.array([[10.0]])).item()  # rows 1 and 3
    2.0
    """
    return moments - safe_divide(total, size)[..., :, None] * total[..., None, :]


def invert(covariance: Floats, least_variance: float) -> tuple[Floats, Floats]:
    """The precisions (..., d, d) and the log determinants (...) of covariances.

    If any is not positive definite, eigenvalues are first raised to `least_variance`.

    >>> invert(np.array([[1.0, 0.0], [0.0, 0.0]]), least_variance=0.25)[0].diagonal()
    array([1., 4.])
    """
    try:
        roots = np.linalg.cholesky(covariance).diagonal(axis1=-2, axis2=-1)
    except np.linalg.LinAlgError:
        variances, axes = np.linalg.eigh(covariance)
        variances = np.maximum(variances, least_variance)
        return (axes / variances[..., None, :]) @ axes.mT, np.log(variances).sum(axis=-1)
    return np.linalg.inv(covariance).astype(float, copy=False), 2 * np.log(roots).sum(axis=-1)


def mahalanobis(z: Floats, mean: Floats, precision: Floats) -> Floats:
    """(z − μ)ᵀ Λ (z − μ): rows (d, b), means (s, k, d) and precisions (s, k, d, d) to (s, k, b).

    >>> mahalanobis(np.array([[5.0]]), np.ones((1, 1, 1)), np.full((1, 1, 1, 1), 0.25)).item()
    4.0
    """
    n_columns, n_rows = z.shape
    slope = (precision @ mean[..., None])[..., 0]
    squares = product(-2 * slope.reshape(-1, n_columns), z).reshape(*mean.shape[:2], n_rows)
    squares += np.vecdot(slope, mean)[..., None]
    add_quadratic(squares, z, precision)
    return squares


def add_quadratic(totals: Floats, z: Floats, matrices: Floats) -> None:
    """Add zᵀ A z to totals (s, k, b), for rows (d, b) and matrices (s, k, d, d)."""
    n_columns, n_rows = z.shape
    for start, own in enumerate(matrices):  # one at a time, to stay in cache
        mapped = product(own.reshape(-1, n_columns), z).reshape(-1, n_columns, n_rows)
        totals[start] += np.einsum("kdb,db->kb", mapped, z)
