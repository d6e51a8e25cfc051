"""First partitions of the pilot, from k-means in several spaces, since no one space suits all."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.blocks import Block, LocalBlocks
from sfumato._engine.merging import merged_seeds
from sfumato._engine.method import Method
from sfumato._engine.products import product
from sfumato._engine.starts import kmeans_plus_plus
from sfumato.kprototypes.equations import RIDGE
from sfumato.kprototypes.features import dense_features
from sfumato.kprototypes.method import Mixture
from sfumato.kprototypes.pilot import Pilot
from sfumato.rules import Crisp

MOST_WHITENED = 200  # numbers
KMEANS_PASSES = 6
KEPT_FROM_A_SPACE = 2
SAME_CLUSTER = 0.9  # Jaccard's index


@dataclass
class KMeans(Method[Floats]):
    """Hard k-means on the mixture's features. Its parameters are their means."""

    mixture: Mixture
    rule = Crisp()

    def estimate(self, sums: Floats) -> Floats:
        return safe_divide(sums, sums[..., :1])

    def expand(self, parameters: Floats) -> Floats:
        return self.distance_from(parameters)

    def distance_from(self, points: Floats) -> Floats:
        return self.mixture.distance_from(points)

    def coordinates(self, points: Floats, parameters: Floats) -> Floats:
        return self.mixture.coordinates(points, None)


@dataclass(frozen=True)
class Spaces:
    """The pilot as z-scores and, where numbers go together, as half and wholly whitened scores.

    Z-scores show groups that lie along the correlations, and whitening those that lie across them.
    """

    views: list[Block]
    kmeans: KMeans

    @classmethod
    def of(cls, pilot: Pilot) -> "Spaces":
        mixture, block = pilot.model("independent"), pilot.block
        related = mixture.used_numbers & pilot.is_related[: len(pilot.z)]
        columns = np.flatnonzero(related if related.any() else mixture.used_numbers)
        views = [block]
        if 0 < len(columns) <= MOST_WHITENED:
            z = pilot.z[columns].clip(-4, 4)  # so that a far group cannot steer every start
            shares = block.row_weights() / block.row_weights().sum()
            deviations = z - product(z, shares)[:, None]
            covariance = product(deviations * shares, deviations.T)
            covariance += np.diag(mixture.rounding[columns] + RIDGE)
            variances, axes = np.linalg.eigh(covariance)
            for power in (0.5, 1.0):
                left = variances ** (1 - power)
                scores = np.zeros_like(pilot.z)
                scores[columns] = product((axes * np.sqrt(left / left.mean() / variances)).T, z)
                views.append(replace(block, dense=dense_features(scores)))
        return cls(views, KMeans(mixture))

    def partitions(self, k: int, n_starts: int, rng: Generator) -> Floats:
        """Distinct partitions (s, k, b), as 0/1 memberships."""
        first = self.views[0]
        if k == 1:
            return np.ones((1, 1, len(first)))
        spare_seeds = kmeans_plus_plus(first, self.kmeans, 2 * k, 1, rng)
        merged = merged_seeds(LocalBlocks.of(first), self.kmeans, spare_seeds, k)
        found = [*self._labels(first, merged)[0]]
        if len(self.views) > 1:
            found.append(self._cut_flattest(self.views[-1], k))
        shares = np.array_split(range(n_starts), len(self.views))
        for view, share in zip(self.views, shares, strict=True):
            if len(share):
                found += self._kmeans(view, k, len(share), rng)
        partitions = 1.0 * (np.array(found)[:, None] == np.arange(k)[:, None])
        return _without_near_copies(partitions, first)

    def _cut_flattest(self, whitened: Block, k: int) -> Ints:
        """k equal slices along the direction of least kurtosis, which is that of groups.

        Whitened rows spread alike in all directions, so k-means finds this one only by luck. It is
        the least eigenvector of the kurtosis matrix E[‖y‖²·y yᵀ].
        """
        y = self.kmeans.mixture.layout.split(whitened.dense).z
        shares = whitened.row_weights() / whitened.row_weights().sum()
        y = y[y.any(axis=1)]
        y = y - (y @ shares)[:, None]
        kurtosis = product(y * (shares * np.square(y).sum(axis=0)), y.T)
        places = np.linalg.eigh(kurtosis)[1][:, 0] @ y
        order = places.argsort()
        cuts = places[order][shares[order].cumsum().searchsorted(np.arange(1, k) / k - 1e-9)]
        return cuts.searchsorted(places)

    def _kmeans(self, view: Block, k: int, n_starts: int, rng: Generator) -> list[Ints]:
        seeds = kmeans_plus_plus(view, self.kmeans, k, n_starts, rng)
        if len(self.views) == 1:  # the mixture's own passes serve better
            return [*self._labels(view, seeds)[0]]
        for _ in range(KMEANS_PASSES):
            seeds = self.kmeans.estimate(self.kmeans.nearest_sums(LocalBlocks.of(view), seeds))
        labels, losses = self._labels(view, seeds)
        return [*labels[np.argsort(losses, kind="stable")[:KEPT_FROM_A_SPACE]]]

    def _labels(self, view: Block, seeds: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest seed (s, b), and each start's sum of squared distances."""
        distances = view.dot(self.kmeans.distance_from(seeds))
        return distances.argmin(axis=1), view.weigh(distances.min(axis=1)).sum(axis=1)


def _without_near_copies(partitions: Floats, view: Block) -> Floats:
    """Drop each partition (s, k, b) whose every cluster has a close match in an earlier one."""
    n_starts, k, _ = partitions.shape
    clusters = partitions.reshape(n_starts * k, -1)
    shared = product(view.weigh(clusters), clusters.T)
    sizes = shared.diagonal()
    jaccard = safe_divide(shared, sizes[:, None] + sizes - shared)
    likeness = jaccard.reshape(n_starts, k, n_starts, k).max(axis=3).min(axis=1)
    return partitions[~np.tril(likeness >= SAME_CLUSTER, -1).any(axis=1)]
