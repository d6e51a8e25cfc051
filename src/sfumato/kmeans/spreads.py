"""How a fit's rows lie about its prototypes, and from that how far a far row is."""

from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import TINY, Floats, Mask
from sfumato._engine.blocks import Block
from sfumato._engine.products import product
from sfumato.kmeans.method import Means

# A cluster's spread is the distance that holds three quarters of its rows. Far is three spreads.
FAR = 3.0
FEW = 0.15  # of a table's rows
MANY = 20  # rows


class Spreads(NamedTuple):
    """The rows of a sample, each at its nearest prototype. All distances are squared."""

    distances: Floats  # (k, b)
    members: Floats  # (k, b), a row's weight at its nearest prototype and 0 at the others
    of_clusters: Floats  # (k,), their spreads
    is_major: Mask  # (k,): it is large, or it has many rows and adjoins one that is large
    stands_apart: Mask  # (k,): it is minor, but has many rows, and is far off by its own standard

    @classmethod
    def of(cls, sample: Block, method: Means, coefficients: Floats) -> "Spreads":
        d = method.distances(sample, coefficients)[0]
        nearest = d.min(axis=0)
        members = (d.argmin(axis=0) == np.arange(len(d))[:, None]) * sample.row_weights()
        order = nearest.argsort()
        within = members.take(order, axis=1).cumsum(axis=1)
        sizes = within[:, -1]
        at_quartile = (within >= (0.75 - 1e-9) * sizes[:, None]).argmax(axis=1)
        rounding = 1e-14 * abs(coefficients[0, :, 0]) + TINY  # of a distance's largest term
        spreads = np.maximum(nearest[order[at_quartile]], rounding)

        is_large = sizes >= min(FEW * sizes.sum(), sizes.max() / 2)
        closest = nearest[order[(within > 0).argmax(axis=1)]]
        if (spreads <= closest * (1 + 1e-9) + rounding)[is_large].all():  # mostly copies of a row
            spreads = np.maximum(spreads, _half_step(sample, method) ** 2)
        is_major, stands_apart = is_large.copy(), np.zeros_like(is_large)
        for cluster in np.flatnonzero(~is_large):
            own = members[cluster] > 0
            to_large = d[:, own][is_large].min(axis=0)
            # Copies of a row count once, so that a weight and a number of copies mean the same.
            if len(np.unique(to_large)) >= MANY:
                shares = members[cluster, own] / sizes[cluster]
                is_major[cluster] = shares @ (to_large <= FAR**2 * spreads[is_large].max()) >= 0.5
                stands_apart[cluster] = shares @ (to_large > FAR**2 * spreads[cluster]) >= 0.5
        return cls(d, members, spreads, is_major, stands_apart & ~is_major)

    @property
    def widest_major(self) -> float:
        return float(self.of_clusters[self.is_major].max())

    def reach(self) -> float:
        """The squared distance beyond which a row is far, by the widest cluster's standard."""
        return FAR**2 * float(self.of_clusters[self.is_major | self.stands_apart].max())

    def have_merged(self) -> bool:
        """Whether two prototypes are far closer to each other than their own rows are to them."""
        used = self.members.any(axis=1)
        totals = product(self.members[used], self.distances.T)  # of each cluster, to each prototype
        to_own = totals[:, used].diagonal()[:, None]
        return bool(np.count_nonzero(totals - to_own <= 1e-3 * abs(to_own)) > len(totals))


def _half_step(sample: Block, method: Means) -> float:
    """Half the distance between neighbouring values of the coarsest column. One step is not far."""
    terms = method.layout.split(sample.dense.T[sample.row_weights() > 0])
    points = method.weigh(
        terms.c, terms.r, 0.5 if method.fixed_weight is None else method.fixed_weight
    )
    steps = np.diff(np.sort(points, axis=0), axis=0)
    least = steps.min(axis=0, initial=np.inf, where=steps > 0)
    return float(least.max(initial=0, where=np.isfinite(least))) / 2
