"""Fuzzy k-medoids: each prototype is one of the rows."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.blocks import Block, Blocks
from sfumato.kmeans.method import Means, Prototypes


class Nearest(NamedTuple):
    """For each of some points, the nearest row so far."""

    distances: Floats  # (...,)
    positions: Ints  # (...,), in the whole table
    features: Floats  # (..., f)

    def or_nearer(self, later: "Nearest") -> "Nearest":
        wins = later.distances < self.distances
        return Nearest(
            np.where(wins, later.distances, self.distances),
            np.where(wins, later.positions, self.positions),
            np.where(wins[..., None], later.features, self.features),
        )


class Medoids(Means):
    """A cluster's medoid is the row q with the least Σ_i u_ig·d²(i, q).

    That sum is a constant plus Σ_i u_ig times the squared distance from q to the cluster's mean. So
    the medoid is the row nearest to the mean, and no distances between rows are needed.

    Sums have shape (s, 2, k, f): those of `Means`, and then the medoids' own features.

    References
    ----------
    Krishnapuram, Joshi, Nasraoui and Yi (2001). IEEE Transactions on Fuzzy Systems 9(4), 595–607.
    """

    @property
    def smooth(self) -> bool:
        return False

    def complete(self, blocks: Blocks, sums: Floats, coefficients: Floats) -> Floats:
        means = self.layout.split(safe_divide(sums, sums[..., :1]))
        last = self.layout.split(coefficients[:, :1])
        w_c, w_r = np.sqrt(last.c_squared), np.sqrt(last.r_squared)
        from_means = self.expand(Prototypes(means.c, means.r, w_r / (w_c + w_r)))
        medoids = nearest_rows(blocks, from_means).features

        # Two clusters with one medoid could never part, so the later takes its next best.
        for start, own in enumerate(medoids):
            if len({row.tobytes() for row in own}) < len(own):
                for cluster in range(1, len(own)):
                    if (own[:cluster] == own[cluster]).all(axis=1).any():
                        from_mean = from_means[start, cluster]
                        own[cluster] = nearest_rows(blocks, from_mean, own[:cluster]).features
        return np.stack([sums, medoids], axis=1)

    def estimate(self, sums: Floats) -> Prototypes:
        totals, medoids = map(self.layout.split, sums.swapaxes(0, 1))
        return self.with_radius_weight(totals, medoids.c, medoids.r)

    def positions(self, blocks: Blocks, sums: Floats) -> Ints:
        """(k,): where in the table one start's medoids are, or the first copy of each."""
        medoids = self.layout.split(sums[0, 1])
        from_medoids = self.expand(Prototypes(medoids.c, medoids.r, np.array(0.5)))
        return nearest_rows(blocks, from_medoids).positions


def nearest_rows(blocks: Blocks, coefficients: Floats, barred: Floats | None = None) -> Nearest:
    """The first row of least `coefficients` (..., f) @ features, among rows that have weight.

    Rows with any of the `barred` features (n, f) are passed over.
    """
    return blocks.reduce(partial(_nearest_in_block, coefficients, barred), Nearest.or_nearer)


def _nearest_in_block(coefficients: Floats, barred: Floats | None, block: Block) -> Nearest:
    d = block.dot(coefficients)
    if block.weights is not None:
        d[..., block.weights == 0] = np.inf
    for features in () if barred is None else barred:
        d[..., (features[: len(block.dense), None] == block.dense).all(axis=0)] = np.inf
    rows = np.asarray(d.argmin(axis=-1))
    least = np.take_along_axis(d, rows[..., None], axis=-1)[..., 0]
    return Nearest(least, block.first_row + rows, block.features(rows))
