"""Gustafson and Kessel's distance: each cluster has a shape of its own, and all have one volume."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sfumato import _covariance as covariance
from sfumato._engine.arrays import TINY, Floats
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.loop import iterate
from sfumato._engine.method import Tally
from sfumato._engine.search import ROUGH_TOL
from sfumato.kmeans import equations
from sfumato.kmeans.method import Layout, Means
from sfumato.rules import Power

MAX_CONDITION = 1e8  # the largest ratio of two variances within a cluster
ROUNDING = 1e-14  # of a whole column's scatter; less than this is no spread at all
SOFT_PASSES = 30
MAX_COLUMNS = 500  # a start holds k matrices of this many rows and columns


class Ellipsoids(NamedTuple):
    """The parameters of a fit, in the units of the features. Each shape has determinant 1."""

    centers: Floats  # (s, k, centres)
    radii: Floats  # (s, k, radii)
    radius_weight: Floats  # (s, 1, 1)
    center_shapes: Floats  # (s, k, centres, centres)
    radius_shapes: Floats  # (s, k, radii, radii)


def require_few_columns(layout: Layout) -> None:
    if (n_columns := max(layout.n_centers, layout.n_radii)) > MAX_COLUMNS:
        raise ValueError(
            f"metric='mahalanobis' takes at most {MAX_COLUMNS} columns, not {n_columns:,}: "
            "each cluster has a full covariance."
        )


def shape(S: Floats, units: Floats) -> Floats:
    """F_g = S_g / det(S_g)^(1/J), for scatter matrices S_g of shape (..., J, J).

    In the columns' `units` (..., J), variances are first raised to within `MAX_CONDITION` of the
    largest, after Babuška, van der Veen and Kaymak (2002). So a flat cluster is safe.

    >>> shape(np.diag([8.0, 2.0]), units=np.ones(2))
    array([[2. , 0. ],
           [0. , 0.5]])
    """
    if not S.size:
        return S
    in_units = units[..., :, None] * units[..., None, :]
    variances, axes = np.linalg.eigh(S / in_units)
    least = np.maximum(variances[..., -1:] / MAX_CONDITION, ROUNDING)
    variances = np.maximum(variances, least)
    log_volume = np.log(variances * units * units).mean(axis=-1, keepdims=True)
    return (axes * (variances / np.exp(log_volume))[..., None, :]) @ axes.mT * in_units


@dataclass
class GustafsonKessel(Means):
    """d² = (1−w)²·(c − c_g)ᵀ F_g⁻¹ (c − c_g) + w²·(r − r_g)ᵀ G_g⁻¹ (r − r_g).

    Centres have the shape F_g and radii G_g, so that w keeps the meaning it has in Eq. 12.

    These distances are not linear in a row's features. So sums and coefficients are those of
    `Means`, followed by a flattened matrix for the centres and one for the radii.

    References
    ----------
    Gustafson and Kessel (1979). Fuzzy clustering with a fuzzy covariance matrix. IEEE Conference on
    Decision and Control, 761–766.
    """

    @property
    def allows_single_precision(self) -> bool:
        return False

    def estimate(self, sums: Floats) -> Ellipsoids:  # type: ignore[override]
        plain, of_centers, of_radii = self._split(sums)
        terms = self.layout.split(plain)
        c_g, r_g = equations.prototypes(terms)
        S_c = covariance.scatter(terms.one, terms.c, of_centers)
        S_r = covariance.scatter(terms.one, terms.r, of_radii)
        F, G = shape(S_c, _units(of_centers)), shape(S_r, _units(of_radii))
        if self.fixed_weight is None:
            w = equations.radius_weight(_total_distance(S_c, F), _total_distance(S_r, G))
        else:
            w = np.full((len(sums), 1, 1), self.fixed_weight)
        return Ellipsoids(c_g, r_g, w, F, G)

    def expand(self, parameters: Ellipsoids) -> Floats:  # type: ignore[override]
        c_g, r_g, w, F, G = parameters
        w = w[..., None]
        A_c = self.gain * (1 - w) ** 2 * np.linalg.inv(F)
        A_r = self.gain * w**2 * np.linalg.inv(G)
        slopes_c, slopes_r = np.vecdot(A_c, c_g[..., None, :]), np.vecdot(A_r, r_g[..., None, :])
        constant = (np.vecdot(slopes_c, c_g) + np.vecdot(slopes_r, r_g))[..., None]
        zero = np.zeros_like(constant)
        terms = equations.Terms(constant, -2 * slopes_c, -2 * slopes_r, zero, zero)
        return _joined(self.layout.join(terms), A_c, A_r)

    def first_coefficients(self, blocks: Blocks, seeds: Floats) -> Floats:
        """Round clusters at the seeds. Every second start then makes some soft passes.

        Nearly crisp memberships keep a cut across long groups; soft ones let the shapes turn.
        """
        sizes = self.layout.n_centers, self.layout.n_radii
        no_matrices = (np.zeros((*seeds.shape[:2], size, size)) for size in sizes)
        coefficients = _joined(self.distance_from(seeds), *no_matrices)
        if len(seeds) > 1:
            soft = replace(self, rule=Power(2.0))
            runs = iterate(blocks, soft, coefficients[1::2], SOFT_PASSES, ROUGH_TOL)
            coefficients[1::2] = self.coefficients(np.concatenate([run.sums for run in runs]))
        return coefficients

    def distances(self, block: Block, coefficients: Floats) -> Floats:
        plain, *matrices = self._split(coefficients)
        d = block.dot(plain)
        for z, A in zip(self._centers_and_radii(block), matrices, strict=True):
            if len(z):
                covariance.add_quadratic(d, z, A)
        return d

    def tally(self, block: Block, coefficients: Floats) -> Tally:
        _, pull, loss = self.assign(block, coefficients)
        weighted = block.weigh(pull)
        moments = [
            covariance.second_moments(z, weighted) if len(z) else np.empty((*pull.shape[:2], 0, 0))
            for z in self._centers_and_radii(block)
        ]
        return Tally(_joined(block.sums(pull), *moments), block.weigh(loss).sum(axis=-1))

    def _centers_and_radii(self, block: Block) -> tuple[Floats, Floats]:
        terms = self.layout.split(block.dense.T)
        return terms.c.T, terms.r.T

    def _split(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """The inverse of `_joined`."""
        layout, leading = self.layout, values.shape[:-1]
        radii = layout.n_features + layout.n_centers**2
        of_centers = values[..., layout.n_features : radii]
        return (
            values[..., : layout.n_features],
            of_centers.reshape(*leading, layout.n_centers, layout.n_centers),
            values[..., radii:].reshape(*leading, layout.n_radii, layout.n_radii),
        )


def _joined(plain: Floats, of_centers: Floats, of_radii: Floats) -> Floats:
    flat = [each.reshape(*plain.shape[:-1], each.shape[-1] ** 2) for each in (of_centers, of_radii)]
    return np.concatenate([plain, *flat], axis=-1)


def _units(moments: Floats) -> Floats:
    """(s, 1, J): the root of each column's sum of squares over all clusters."""
    squares = moments.diagonal(axis1=-2, axis2=-1).sum(axis=1, keepdims=True)
    return np.sqrt(np.maximum(squares, 1e-100))


def _total_distance(scatter: Floats, F: Floats) -> Floats:
    """Σ_g Σ_i u_ig·(x − x_g)ᵀ F_g⁻¹ (x − x_g) = Σ_g tr(F_g⁻¹ S_g), of shape (s, 1, 1)."""
    total = (np.linalg.inv(F) * scatter).sum(axis=(1, 2, 3))
    return np.maximum(total, TINY)[:, None, None]
