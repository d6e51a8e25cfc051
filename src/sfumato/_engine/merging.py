"""Better starts for large tables: sow twice the seeds, then merge the clusters that they grow.

The usual bad optimum splits one group and joins two others. With seeds to spare every group gets
one, and a split is the cheapest thing to undo.
"""

import numpy as np

from sfumato._engine.arrays import Floats, Ints, first_lowest, safe_divide
from sfumato._engine.blocks import Blocks
from sfumato._engine.method import Method, cluster_sums
from sfumato._engine.passes import gather
from sfumato._engine.products import product


def merged_seeds(sample: Blocks, method: Method, seeds: Floats, k: int) -> Floats:
    """Seeds (s, more than k, f) to (s, k, f)."""
    first = gather(sample, method, method.first_coefficients(sample, seeds))
    settled = gather(sample, method, method.coefficients(first.sums))
    starts = np.split(settled.sums, len(seeds))
    sums = np.array([cluster_sums(start) for start in starts])
    means = [
        method.coordinates(safe_divide(own, own[:, :1]), method.estimate(start))
        for own, start in zip(sums, starts, strict=True)
    ]
    groups = ward_groups(np.array(means), sums[..., 0], k)
    merged = product(np.eye(k)[groups].mT, sums)
    return safe_divide(merged, merged[..., :1])


def ward_groups(points: Floats, sizes: Floats, k: int) -> Ints:
    """Join the pair of least n_a·n_b / (n_a + n_b)·‖a − b‖² until k are left; SciPy has no weights.

    Points (s, p, d) and sizes (s, p) to groups (s, p), for all starts at once.

    >>> ward_groups(np.array([[[0.0], [1.0], [5.0]]]), np.array([[100.0, 100.0, 1.0]]), 2)
    array([[0, 1, 1]])
    """
    points, sizes = points.copy(), sizes.copy()
    n_starts, n_points = sizes.shape
    each, numbers = np.arange(n_starts), np.arange(n_points)
    groups = np.tile(numbers, (n_starts, 1))  # a group goes by the number of one of its points

    def costs_from(a: Ints) -> Floats:
        offsets, own_size = points - points[each, a, None], sizes[each, a, None]
        costs = np.vecdot(offsets, offsets) * safe_divide(own_size * sizes, own_size + sizes)
        is_other_group = (groups == numbers) & (groups != a[:, None])
        return np.where(is_other_group, costs, np.inf)

    costs = np.stack([costs_from(np.full(n_starts, a)) for a in numbers], axis=1)
    for _ in range(n_points - k):
        a, b = np.divmod(first_lowest(costs.reshape(n_starts, -1)), n_points)
        sizes[each, a] += sizes[each, b]
        share = safe_divide(sizes[each, b], sizes[each, a])[:, None]
        points[each, a] += (points[each, b] - points[each, a]) * share
        groups = np.where(groups == b[:, None], a[:, None], groups)
        costs[each, b] = costs[each, :, b] = np.inf
        costs[each, a] = costs[each, :, a] = costs_from(a)
    ranks = (groups == numbers).cumsum(axis=1) - 1
    return np.take_along_axis(ranks, groups, axis=1)
