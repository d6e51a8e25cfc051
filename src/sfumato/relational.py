"""The interval paper's comparators that work on dissimilarities between all pairs of rows.

Their time and memory are quadratic in the rows, so they refuse more than `MAX_ROWS`.
"""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.exceptions import ConvergenceWarning

from sfumato._columns.sources import TableLike
from sfumato._columns.table import all_bounds
from sfumato._engine.arrays import TINY, Floats
from sfumato._settings import generator, is_number, require, require_count
from sfumato.rules import Power

MAX_ROWS = 10_000  # the matrix then takes 800 MB
BLOCK_ROWS = 128


def overlap_dissimilarity(X: TableLike) -> Floats:
    """One minus the mean over columns of the overlapping ratio |A ∩ B| / max(|A|, |B|).

    Two intervals of zero width have ratio 1 if they are the same point, and otherwise 0. The
    interval paper names this ratio without a formula, so this is our reading of it.

    Parameters
    ----------
    X : DataFrame of intervals, or array of bounds of shape (n, J, 2)

    Returns
    -------
    array of shape (n, n)

    Examples
    --------
    >>> overlap_dissimilarity([[[0, 2]], [[1, 5]], [[7, 7]]]).tolist()
    [[0.0, 0.75, 1.0], [0.75, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """
    _check_rows(np.shape(X)[0])
    bounds = all_bounds(X, gaps_allowed=False)
    n, n_columns, _ = bounds.shape
    apart = np.zeros((n, n))
    for lower, upper in bounds.transpose(1, 2, 0):
        width = upper - lower
        for start in range(0, n, BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            shared = np.minimum.outer(upper[rows], upper) - np.maximum.outer(lower[rows], lower)
            longer = np.maximum.outer(width[rows], width)
            same_point = (shared == 0).astype(float)
            ratio = np.divide(shared.clip(0), longer, out=same_point, where=longer > 0)
            apart[rows] += (1 - ratio) / n_columns
    return apart


def fuzzy_relational(
    dissimilarity: ArrayLike,
    n_clusters: int = 2,
    *,
    fuzziness: float = 2.0,
    n_init: int = 10,
    max_iter: int = 1000,
    tol: float = 1e-6,
    random_state: int | None = None,
) -> Floats:
    """Fuzzy clusters from dissimilarities alone, by the objective of FANNY,

        Σ_g [Σ_ij u_ig^m u_jg^m d_ij] / [2 Σ_j u_jg^m].

    With v_g = u_g^m / Σ u_g^m, the derivative in u_ig^m is a_ig = (D v_g)_i − v_gᵀ D v_g / 2.
    It takes the place of the squared distance in the power rule, u_ig ∝ a_ig^(−1/(m − 1)).

    Parameters
    ----------
    dissimilarity : array of shape (n, n)
        Symmetric and not negative, with zeros on the diagonal.
    n_clusters : int
    fuzziness : float
        The exponent m, above 1.
    n_init : int
        The number of starts, of which the lowest objective wins.
    max_iter : int
    tol : float
        A start has converged when a pass changes no membership by more than this.
    random_state : int or None

    Returns
    -------
    array of shape (n, k)
        Memberships.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 4. Wiley.

    Examples
    --------
    >>> apart = [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    >>> fuzzy_relational(apart, random_state=0).round(3).tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
    """
    matrix = _checked(dissimilarity, n_clusters)
    require(is_number(fuzziness) and fuzziness > 1, "fuzziness", fuzziness, "a number above 1")
    require_count("n_init", n_init)
    require_count("max_iter", max_iter)
    distances = _seed(matrix, n_clusters, n_init, generator(random_state))
    memberships = np.zeros_like(distances)  # (starts, k, n)
    for _ in range(max_iter):
        # If D is not Euclidean, a_ig can fall below 0; the row then goes wholly to that cluster.
        previous = memberships
        memberships, weights, _ = Power(fuzziness)(distances)
        mass = weights.sum(axis=2, keepdims=True) + TINY
        weights /= mass
        reach = (weights.reshape(-1, len(matrix)) @ matrix).reshape(weights.shape)
        scatter = (weights * reach).sum(axis=2, keepdims=True) / 2
        distances = reach - scatter
        best = (mass * scatter).sum(axis=(1, 2)).argmin()
        change = np.abs(memberships - previous).max(axis=(1, 2))
        if change.max() <= tol:
            break
    if change[best] > tol:
        message = f"Relational clustering did not converge in max_iter={max_iter} passes."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    # Ordering clusters by their mean row number hides which start won.
    mean_rows = weights[best] @ np.arange(len(matrix))
    return memberships[best, np.argsort(mean_rows)].T


def linkage_labels(
    dissimilarity: ArrayLike, n_clusters: int = 2, *, method: str = "complete"
) -> NDArray[np.intp]:
    """Cut a hierarchical clustering into exactly k clusters, even among ties.

    Parameters
    ----------
    dissimilarity : array of shape (n, n)
    n_clusters : int
    method : {"single", "complete"}

    Returns
    -------
    array of shape (n,)
        Labels from 0 to k − 1.

    Examples
    --------
    >>> linkage_labels([[0, 1, 5], [1, 0, 4], [5, 4, 0]]).tolist()
    [0, 0, 1]
    """
    if method not in ("single", "complete"):
        raise ValueError(f"method must be 'single' or 'complete', not {method!r}.")
    matrix = _checked(dissimilarity, n_clusters)
    if n_clusters == len(matrix):
        return np.arange(n_clusters)
    tree = hierarchy.linkage(squareform(matrix, checks=False), method)
    # Intervals that do not touch all tie at 1, so cut by the order of the merges, not by height.
    tree[:, 2] = np.arange(len(tree))
    return hierarchy.fcluster(tree, len(tree) - n_clusters, "distance").astype(np.intp) - 1


def _seed(matrix: Floats, n_clusters: int, n_init: int, rng: np.random.Generator) -> Floats:
    """Dissimilarities (starts, k, n) to k rows, drawn as k-means++ draws them."""
    chosen = [matrix[rng.integers(len(matrix), size=n_init)]]
    for _ in range(1, n_clusters):
        nearest = np.min(chosen, axis=0)
        if not nearest.any(axis=1).all():
            raise ValueError(f"n_clusters={n_clusters}, but only {len(chosen)} rows are distinct.")
        # The winner of this race is a row drawn in proportion to `nearest`.
        drawn = (nearest / rng.exponential(size=nearest.shape)).argmax(axis=1)
        chosen.append(matrix[drawn])
    return np.stack(chosen, axis=1)


def _check_rows(n: int) -> None:
    if n > MAX_ROWS:
        raise ValueError(
            f"{n:,} rows pass the limit of {MAX_ROWS:,} for methods that compare all pairs. "
            "FuzzyKMeans has no such limit."
        )


def _checked(dissimilarity: ArrayLike, n_clusters: int) -> Floats:
    _check_rows(np.shape(dissimilarity)[0])
    matrix = np.asarray(dissimilarity, dtype=float)
    n = len(matrix)
    if matrix.shape != (n, n):
        raise ValueError(f"Dissimilarities must be a square matrix, not of shape {matrix.shape}.")
    if not 1 <= n_clusters <= n:
        raise ValueError(f"n_clusters must be from 1 to the {n} rows, not {n_clusters}.")
    if not 0 <= matrix.min() <= matrix.max() < np.inf:
        raise ValueError("Dissimilarities must be finite and not negative.")
    rounding = 1e-9 * matrix.max()
    if matrix.diagonal().max() > rounding or (matrix - matrix.T).max() > rounding:
        raise ValueError("Dissimilarities must be symmetric, with zeros on the diagonal.")
    return matrix
