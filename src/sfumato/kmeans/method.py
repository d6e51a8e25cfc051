"""EFC-ID's equations, joined up for the engine. With other rules they are EC-ID and FKM."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, safe_divide
from sfumato._engine.method import Method
from sfumato.kmeans import equations
from sfumato.kmeans.equations import Terms
from sfumato.rules import Crisp, Rule


@dataclass(frozen=True)
class Layout:
    """The features of a row, in order: (1, c, r, ‖c‖², ‖r‖²).

    >>> Layout(n_centers=2, n_radii=1).split(np.arange(6.0)).r
    array([3.])
    """

    n_centers: int
    n_radii: int

    @property
    def n_features(self) -> int:
        return self.n_centers + self.n_radii + 3

    def split(self, features: Floats) -> Terms:
        """Named views of (..., f)."""
        radii = 1 + self.n_centers
        squares = radii + self.n_radii
        return Terms(
            one=features[..., :1],
            c=features[..., 1:radii],
            r=features[..., radii:squares],
            c_squared=features[..., squares : squares + 1],
            r_squared=features[..., squares + 1 : squares + 2],
        )

    def join(self, terms: Terms) -> Floats:
        """The inverse of `split`."""
        features = np.empty((*terms.one.shape[:-1], self.n_features))
        for view, values in zip(self.split(features), terms, strict=True):
            view[...] = values
        return features


class Prototypes(NamedTuple):
    """The parameters of a fit, in the units of the features."""

    centers: Floats  # (s, k, centres)
    radii: Floats  # (s, k, radii)
    radius_weight: Floats  # (s, 1, 1)


@dataclass
class Means(Method[Prototypes]):
    """A cluster is a mean centre and a mean radius.

    The features are centred and of order 1; `gain` restores the units of d².

    >>> means = Means(Crisp(), Layout(n_centers=1, n_radii=0), fixed_weight=0.0)
    >>> means.coefficients(np.array([[[2.0, 6.0, 20.0, 0.0]]])).ravel()  # 2 and 4: (x − 3)²
    array([ 9., -6.,  1.,  0.])
    """

    rule: Rule
    layout: Layout
    fixed_weight: float | None = None  # w, where Eq. 12 is not to set it
    gain: float = 1.0
    descends = True

    @property
    def smooth(self) -> bool:
        return not isinstance(self.rule, Crisp)

    def estimate(self, sums: Floats) -> Prototypes:
        terms = self.layout.split(sums)
        c_g, r_g = equations.prototypes(terms)
        if self.fixed_weight is None:
            return Prototypes(c_g, r_g, equations.radius_weight(terms, c_g, r_g))
        return Prototypes(c_g, r_g, np.full((len(sums), 1, 1), self.fixed_weight))

    def expand(self, parameters: Prototypes) -> Floats:
        return self.gain * self.layout.join(equations.squared_distance(*parameters))

    def distance_from(self, points: Floats) -> Floats:
        terms = self.layout.split(points)
        w = 0.5 if self.fixed_weight is None else self.fixed_weight
        return self.expand(Prototypes(terms.c, terms.r, np.array(w)))

    def coordinates(self, points: Floats, parameters: Prototypes) -> Floats:
        terms, w = self.layout.split(points), parameters.radius_weight.item()
        return np.sqrt(self.gain) * np.hstack([(1 - w) * terms.c, w * terms.r])

    def has_merged(self, sums: Floats, coefficients: Floats) -> bool:
        """Whether two prototypes are far closer to each other than their own rows are to them."""
        mean_rows = safe_divide(sums[0], sums[0, :, :1])
        distances = mean_rows @ coefficients[0].T  # from each cluster's rows to each prototype
        to_own = distances.diagonal()[:, None]
        as_near_as_own = distances - to_own <= 1e-3 * abs(to_own)
        return bool(np.count_nonzero(as_near_as_own) > len(distances))
