"""Better starts for large tables: sow twice the seeds, then merge the clusters that they grow.

The usual bad optimum splits one group and joins two others. With seeds to spare every group gets
one, and a split is the cheapest thing to undo.
"""

import numpy as np
from scipy.spatial.distance import cdist

from sfumato._engine.arrays import Floats, Ints, first_lowest, safe_divide
from sfumato._engine.blocks import Blocks
from sfumato._engine.method import Method, cluster_sums
from sfumato._engine.passes import gather


def merged_seeds(sample: Blocks, method: Method, seeds: Floats, k: int) -> Floats:
    """Seeds (s, more than k, f) to (s, k, f)."""
    first = gather(sample, method, method.first_coefficients(sample, seeds))
    settled = gather(sample, method, method.coefficients(first.sums))
    merged = []
    for start in np.split(settled.sums, len(seeds)):
        sums = cluster_sums(start)
        means = method.coordinates(safe_divide(sums, sums[:, :1]), method.estimate(start))
        groups = ward_groups(means, sums[:, 0], k)
        merged.append(np.eye(k)[groups].T @ sums)
    sums = np.array(merged)
    return safe_divide(sums, sums[..., :1])


def ward_groups(points: Floats, sizes: Floats, k: int) -> Ints:
    """Join the pair of least n_a·n_b / (n_a + n_b)·‖a − b‖² until k are left; SciPy has no weights.

    >>> ward_groups(np.array([[0.0], [1.0], [5.0]]), np.array([100.0, 100.0, 1.0]), 2)
    array([0, 1, 1])
    """
    points, sizes = points.copy(), sizes.copy()
    numbers = np.arange(len(points))
    groups = numbers.copy()  # a group goes by the number of one of its points

    def costs_from(a: int) -> Floats:
        squares = cdist(points[a, None], points, "sqeuclidean")[0]
        costs = squares * safe_divide(sizes[a] * sizes, sizes[a] + sizes)
        is_other_group = (groups == numbers) & (groups != a)
        return np.where(is_other_group, costs, np.inf)

    costs = np.array([costs_from(a) for a in range(len(points))])
    for _ in range(len(points) - k):
        a, b = divmod(int(first_lowest(costs.ravel())), len(points))
        sizes[a] += sizes[b]
        points[a] += (points[b] - points[a]) * safe_divide(sizes[b], sizes[a])
        groups[groups == b] = a
        costs[b] = costs[:, b] = np.inf
        costs[a] = costs[:, a] = costs_from(a)
    return np.unique(groups, return_inverse=True)[1]
