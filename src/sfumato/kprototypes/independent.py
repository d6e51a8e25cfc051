"""Numbers that are independent within a cluster: a mean and a variance for each."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Mask
from sfumato._engine.blocks import Block
from sfumato._engine.products import product
from sfumato.kprototypes import equations
from sfumato.kprototypes.parts import Evidence


class Normals(NamedTuple):
    means: Floats  # (s, k, d)
    variances: Floats  # (s, k, d)


@dataclass(frozen=True)
class IndependentColumns:
    """The sums are those of the features (z, z², gaps). A gap adds no loss."""

    rounding: Floats  # (d,), the variance that a coarse scale hides
    used: Mask  # (d,), the columns that count

    @property
    def n_sums(self) -> int:
        return 3 * len(self.used)

    @property
    def n_coefficients(self) -> int:
        return 2 * (1 + 3 * len(self.used))

    def n_parameters(self, n_clusters: int) -> int:
        return 2 * n_clusters * int(self.used.sum())

    def sums(self, block: Block, pull: Floats) -> Floats:
        flat = pull.reshape(-1, len(block))
        sums = np.zeros((len(flat), self.n_sums))
        sums[:, : len(block.dense) - 1] = product(flat, block.dense[1:].T)
        return sums.reshape(*pull.shape[:2], -1)

    def estimate(self, size: Floats, sums: Floats) -> Normals:
        d = len(self.used)
        total, squares, gaps = sums[..., :d], sums[..., d : 2 * d], sums[..., 2 * d :]
        n_j = np.maximum(size - gaps, 0)
        means = total / (n_j + 1e-9)
        W_j = np.maximum(squares - total * means, 0)
        pooled = (W_j.sum(axis=1, keepdims=True) + 1) / (n_j.sum(axis=1, keepdims=True) + 1)
        variances = equations.shrunk(W_j, n_j, pooled, equations.PRIOR_ROWS)
        return Normals(means, variances + self.rounding)

    def expand(self, parameters: Normals) -> Floats:
        """Two sets of coefficients of the features: for Σ (z − μ)² / σ², and for the loss."""
        means, variances = parameters
        precisions = self.used / variances
        normaliser = (self.used * np.log(2 * np.pi * variances) + self.rounding * precisions) / 2
        distance = quadratic(means, precisions, 0.0)
        loss = quadratic(means, precisions / 2, normaliser)
        return np.concatenate([distance, loss], axis=-1)

    def evidence(self, block: Block, coefficients: Floats) -> Evidence:
        n_starts, n_clusters, _ = coefficients.shape
        both = coefficients.reshape(2 * n_starts * n_clusters, -1)[:, : len(block.dense)]
        products = product(both, block.dense).reshape(n_starts, n_clusters, 2, -1)
        distance, loss = products[:, :, 0], products[:, :, 1]
        remoteness = equations.remoteness(distance, int(self.used.sum()))
        return Evidence(loss, remoteness, partial(self.sums, block))


def quadratic(means: Floats, curvature: Floats, offset: Floats | float) -> Floats:
    """The coefficients of (1, z, z², gaps) in Σ curvature·(z − mean)² + offset, skipping gaps.

    >>> quadratic(np.array([3.0]), np.array([1.0]), 0.0)
    array([ 9., -6.,  1., -9.])
    """
    at_zero = curvature * means * means + offset
    constant = at_zero.sum(axis=-1, keepdims=True)
    return np.concatenate([constant, -2 * curvature * means, curvature, -at_zero], axis=-1)
