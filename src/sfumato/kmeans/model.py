"""Prototypes that are a centre and a radius: EFC-ID, EFC, EC-ID and FKM."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sfumato._engine.arrays import TINY, Floats, share
from sfumato._engine.model import Prototypes
from sfumato.rules import Crisp, Rule


@dataclass
class Means(Prototypes):
    """d = (1−w)²‖c − c_g‖² + w²‖r − r_g‖², over the features (1, c, r, ‖c‖², ‖r‖²).

    The features are centred and of order 1; `gain` restores the units of d.

    >>> means = Means(Crisp(), n_centers=1, n_radii=0, fixed_weight=0.0)
    >>> means.table(np.array([[[2.0, 6.0, 20.0, 0.0]]])).ravel()  # rows 2 and 4: (x − 3)²
    array([ 9., -6.,  1.,  0.])
    """

    rule: Rule
    n_centers: int
    n_radii: int
    fixed_weight: float | None = None
    gain: float = 1.0
    descends = True

    @property
    def smooth(self) -> bool:
        return not isinstance(self.rule, Crisp)

    @cached_property
    def _parts(self) -> Floats:
        """(columns, 2): whether each column is a centre or a radius."""
        return np.eye(2).repeat([self.n_centers, self.n_radii], axis=0)

    def means(self, sums: Floats) -> Floats:
        """Eq. 13 and 14. An empty cluster restarts from the mean of all rows."""
        return share(sums[..., 1:-2], sums[..., :1])

    def radius_weight(self, sums: Floats) -> Floats:
        """Eq. 12, w = min(W_c / (W_c + W_r), ½) with W the scatter within clusters: (s,)."""
        if self.fixed_weight is not None:
            return np.full(len(sums), self.fixed_weight)
        total = sums[..., -2:].sum(axis=-2)
        between = (self.means(sums) * sums[..., 1:-2]).sum(axis=-2) @ self._parts
        # Scatter below rounding error counts as equal, so a perfect fit has w = ½.
        within = np.maximum(total - between, 1e-15 * abs(total).max(axis=-1, keepdims=True) + TINY)
        return np.minimum(within[:, 0] / within.sum(axis=-1), 0.5)

    def table(self, sums: Floats) -> Floats:
        return self._distance_from(self.means(sums), self.radius_weight(sums)[:, None, None])

    def separation(self, points: Floats) -> Floats:
        weight = 0.5 if self.fixed_weight is None else self.fixed_weight
        return self._distance_from(points[..., 1:-2], np.array(weight))

    def coordinates(self, points: Floats, sums: Floats) -> Floats:
        return points[:, 1:-2] * np.sqrt(self._parts @ self._factors(self.radius_weight(sums)))

    def merged(self, sums: Floats) -> bool:
        """Whether two prototypes are far closer to each other than their own rows are to them."""
        table, sums = self.table(sums)[0], sums[0]
        points = share(sums, sums[:, :1])
        distances = points @ table.T  # the mean from each cluster's rows to each prototype
        own = distances.diagonal()[:, None]
        return bool(np.count_nonzero(distances - own <= 1e-3 * abs(own)) > len(table))

    def _factors(self, w: Floats) -> Floats:
        """(1−w)² and w², in the units of d."""
        return self.gain * np.square(w - (1.0, 0.0))

    def _distance_from(self, means: Floats, w: Floats) -> Floats:
        factors = self._factors(w)
        weighted = means * (factors @ self._parts.T)
        table = np.empty((*means.shape[:-1], means.shape[-1] + 3))
        table[..., 0] = np.vecdot(weighted, means)
        table[..., 1:-2] = -2 * weighted
        table[..., -2:] = factors
        return table
