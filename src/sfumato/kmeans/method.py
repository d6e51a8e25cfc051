"""EFC-ID's equations, joined up for the engine. With other rules they are EC-ID and FKM."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block
from sfumato._engine.method import Assignment, Method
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
    radius_weight: Floats  # (s, 1, 1), or () if it is fixed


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
    noise: float | None = None  # δ, the distance of a noise cluster from every row
    descends = True

    @property
    def smooth(self) -> bool:
        return not isinstance(self.rule, Crisp)

    @property
    def allows_single_precision(self) -> bool:
        return self.smooth

    def estimate(self, sums: Floats) -> Prototypes:
        terms = self.layout.split(sums)
        return self.with_radius_weight(terms, *equations.prototypes(terms))

    def with_radius_weight(self, sums: Terms, c_g: Floats, r_g: Floats) -> Prototypes:
        if self.fixed_weight is None:
            w = equations.radius_weight(*equations.scatter(sums, c_g, r_g))
        else:
            w = np.array(self.fixed_weight)
        return Prototypes(c_g, r_g, w)

    def expand(self, parameters: Prototypes) -> Floats:
        return self._euclidean(parameters)

    def _euclidean(self, prototypes: Prototypes) -> Floats:
        return self.gain * self.layout.join(equations.squared_distance(*prototypes))

    def distance_from(self, points: Floats) -> Floats:
        terms = self.layout.split(points)
        w = 0.5 if self.fixed_weight is None else self.fixed_weight
        return self._euclidean(Prototypes(terms.c, terms.r, np.array(w)))

    def coordinates(self, points: Floats, parameters: Prototypes) -> Floats:
        terms = self.layout.split(points)
        return self.weigh(terms.c, terms.r, parameters.radius_weight.item())

    def weigh(self, c: Floats, r: Floats, w: float) -> Floats:
        """Centres and radii as points whose Euclidean distance is that of Eq. 2."""
        return np.sqrt(self.gain) * np.hstack([(1 - w) * c, w * r])

    def assign(self, block: Block, coefficients: Floats) -> Assignment:
        """Davé's noise is one more cluster, at distance δ from every row, with no prototype."""
        if self.noise is None:
            return super().assign(block, coefficients)
        u, pull, loss = self.rule(self._distances_and_noise(block, coefficients, self.noise))
        return Assignment(u[:, :-1], pull[:, :-1], loss)

    def labels(self, block: Block, coefficients: Floats) -> Ints:
        if self.noise is None:
            return super().labels(block, coefficients)
        u = self.rule(self._distances_and_noise(block, coefficients, self.noise)).memberships
        labels = u.argmax(axis=-2)
        return np.where(labels == coefficients.shape[1], -1, labels)

    def _distances_and_noise(self, block: Block, coefficients: Floats, delta: float) -> Floats:
        """(s, k + 1, b)."""
        d = self.distances(block, np.hstack([coefficients, coefficients[:, :1]]))
        d[:, -1] = delta**2
        return d
