"""Fuzzy k-medoids: each prototype is one of the rows."""

from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.blocks import Block, Blocks, LocalBlocks, join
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
        shortlist = LocalBlocks.of(join(blocks.reduce(partial(_shortlist, from_means), add)))
        medoids = nearest_rows(shortlist, from_means).features
        for start, own in enumerate(medoids):
            if len({row.tobytes() for row in own}) < len(own):
                _part(own, from_means[start], shortlist, blocks)
        return np.stack([sums, medoids], axis=1)

    def estimate(self, sums: Floats) -> Prototypes:
        totals, medoids = map(self.layout.split, sums.swapaxes(0, 1))
        return self.with_radius_weight(totals, medoids.c, medoids.r)

    def positions(self, blocks: Blocks, sums: Floats) -> Ints:
        """(k,): where in the table one start's medoids are, or the first copy of each."""
        medoids = self.layout.split(sums[0, 1])
        from_medoids = self.expand(Prototypes(medoids.c, medoids.r, np.array(0.5)))
        return nearest_rows(blocks, from_medoids).positions


def _part(medoids: Floats, from_means: Floats, shortlist: Blocks, blocks: Blocks) -> None:
    """Two clusters with one medoid (k, f) could never part, so the later takes its next best."""
    for cluster in range(1, len(medoids)):
        taken = medoids[:cluster]
        if (taken == medoids[cluster]).all(axis=1).any():
            found = nearest_rows(shortlist, from_means[cluster], taken)
            if np.isinf(found.distances):  # the shortlist holds only copies of those taken
                found = nearest_rows(blocks, from_means[cluster], taken)
            medoids[cluster] = found.features


def _shortlist(from_means: Floats, block: Block) -> list[Block]:
    """The row nearest to each mean (s, k, f) and, where two means want one row, the next few."""
    d = _distances(from_means, block)
    nearest = d.argmin(axis=-1)
    rows = [nearest.ravel()]
    last = min(nearest.shape[1], len(block)) - 1
    for start, own in enumerate(nearest):
        if len(set(own)) < len(own):
            for to_mean in d[start, (own[:, None] == own).sum(axis=1) > 1]:
                rows.append(np.flatnonzero(to_mean <= np.partition(to_mean, last)[last]))
    return [block.take(np.unique(np.concatenate(rows)))]


def nearest_rows(blocks: Blocks, coefficients: Floats, barred: Floats | None = None) -> Nearest:
    """The first row of least `coefficients` (..., f) @ features, among rows that have weight.

    Rows with any of the `barred` features (n, f) are passed over.
    """
    return blocks.reduce(partial(_nearest_in_block, coefficients, barred), Nearest.or_nearer)


def _nearest_in_block(coefficients: Floats, barred: Floats | None, block: Block) -> Nearest:
    d = _distances(coefficients, block)
    for features in () if barred is None else barred:
        d[..., (features[: len(block.dense), None] == block.dense).all(axis=0)] = np.inf
    rows = np.asarray(d.argmin(axis=-1))
    least = np.take_along_axis(d, rows[..., None], axis=-1)[..., 0]
    return Nearest(least, block.first_row + rows, block.features(rows))


def _distances(coefficients: Floats, block: Block) -> Floats:
    """Infinite to a row that has no weight."""
    d = block.dot(coefficients)
    if block.weights is not None:
        d[..., block.weights == 0] = np.inf
    return d
