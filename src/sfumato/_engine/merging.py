"""Better starts for large tables: sow twice the seeds, then merge the clusters that they grow.

The usual bad optimum splits one group and joins two others. With seeds to spare every group gets
one, and a split is the cheapest thing to undo.
"""

import numpy as np
from scipy.spatial.distance import cdist

from sfumato._engine.arrays import Floats, first_lowest, share
from sfumato._engine.blocks import Rows
from sfumato._engine.loop import iterate
from sfumato._engine.model import Prototypes

SETTLING_PASSES = 2


def merged_seeds(sample: Rows, prototypes: Prototypes, seeds: Floats, k: int) -> Floats:
    """Seeds (s, more than k, f) to (s, k, f)."""
    merged = []
    for run in iterate(
        sample, prototypes, prototypes.first_table(sample, seeds), SETTLING_PASSES, 0
    ):
        sums = run.cluster_sums
        points = prototypes.coordinates(share(sums, sums[:, :1]), run.sums)
        merged.append(np.eye(k)[ward_groups(points, sums[:, 0], k)].T @ sums)
    return share(np.array(merged), np.array(merged)[..., :1])


def ward_groups(points: Floats, sizes: Floats, k: int) -> np.ndarray:
    """Join the pair of least n_a·n_b / (n_a + n_b)·‖a − b‖² until k are left; SciPy has no weights.

    >>> ward_groups(np.array([[0.0], [1.0], [5.0]]), np.array([100.0, 100.0, 1.0]), 2)
    array([0, 1, 1])
    """
    points, sizes, groups = points.copy(), sizes.copy(), np.arange(len(points))

    def costs_from(a: int) -> Floats:
        costs = cdist(points[a, None], points, "sqeuclidean")[0] * share(
            sizes[a] * sizes, sizes[a] + sizes
        )
        return np.where((groups == np.arange(len(groups))) & (groups != a), costs, np.inf)

    costs = np.array([costs_from(a) for a in range(len(points))])
    for _ in range(len(points) - k):
        a, b = divmod(int(first_lowest(costs.ravel())), len(points))
        sizes[a] += sizes[b]
        points[a] += (points[b] - points[a]) * share(sizes[b], sizes[a])
        groups[groups == b] = a
        costs[b] = costs[:, b] = np.inf
        costs[a] = costs[:, a] = costs_from(a)
    return np.unique(groups, return_inverse=True)[1]
