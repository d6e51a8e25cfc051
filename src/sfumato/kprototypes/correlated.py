"""Numbers that go together within a cluster: one covariance for all clusters, or one for each."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sfumato import _covariance
from sfumato._engine.arrays import Floats, Mask
from sfumato._engine.blocks import Block
from sfumato._engine.products import product
from sfumato.kprototypes import equations
from sfumato.kprototypes.gaps import Completion, complete
from sfumato.kprototypes.parts import Evidence, Layout


class JointNormal(NamedTuple):
    means: Floats  # (s, k, d)
    covariances: Floats  # (s, k, d, d), or (s, 1, d, d) if shared


@dataclass(frozen=True)
class CorrelatedColumns:
    """The sums are those of z and of z zᵀ. A row with gaps has the density of its other cells.

    A shared covariance needs only the total of z zᵀ, of which each cluster keeps an equal part.
    """

    layout: Layout
    rounding: Floats  # for each number of the layout, the variance that a coarse scale hides
    used: Mask  # and whether it is one of the d that count
    is_shared: bool

    @cached_property
    def d(self) -> int:
        return int(self.used.sum())

    @property
    def n_sums(self) -> int:
        return self.d + self.d**2

    @property
    def n_coefficients(self) -> int:
        return self.d + self.d**2 + 1

    def n_parameters(self, n_clusters: int) -> int:
        n_matrices = 1 if self.is_shared else n_clusters
        return n_clusters * self.d + n_matrices * self.d * (self.d + 1) // 2

    def sums(self, block: Block, pull: Floats) -> Floats:
        return self._sums(self._numbers(block)[0], None, pull)

    def estimate(self, size: Floats, sums: Floats) -> JointNormal:
        total, moments = self._split(sums)
        W_j = _covariance.scatter(size, total, moments)
        n_j = size[..., None]
        n = n_j.sum(axis=1, keepdims=True) + 1e-9
        covariances = equations.pooled_covariance(W_j.sum(axis=1, keepdims=True), n)
        if not self.is_shared:
            prior_rows = equations.PRIOR_ROWS + 2 * self.d
            covariances = equations.shrunk(W_j, n_j, covariances, prior_rows)
        floor = np.diag(self.rounding[self.used] + equations.RIDGE)
        return JointNormal(total / (size + 1e-9), covariances + floor)

    def expand(self, parameters: JointNormal) -> Floats:
        """Each cluster's mean, its precision matrix, and log det 2πΣ."""
        means, covariances = parameters
        precisions, log_det = _covariance.invert(covariances, equations.RIDGE)
        coefficients = np.empty((*means.shape[:2], self.n_coefficients))
        coefficients[..., : self.d] = means
        coefficients[..., self.d : -1] = precisions.reshape(*log_det.shape, -1)
        coefficients[..., -1] = log_det + self.d * np.log(2 * np.pi)
        return coefficients

    def evidence(self, block: Block, coefficients: Floats) -> Evidence:
        z, gaps = self._numbers(block)
        means, precisions = self._split(coefficients[..., :-1])
        precisions = precisions[:, :1] if self.is_shared else precisions
        distance = _covariance.mahalanobis(z, means, precisions)
        hidden = self.rounding[self.used] * precisions.diagonal(axis1=-2, axis2=-1)
        normaliser = coefficients[..., -1:] + hidden.sum(axis=-1, keepdims=True)

        completion = None
        if gaps.any():
            completion = complete(z, gaps > 0, means, precisions)
            distance -= completion.shortening
            normaliser = normaliser - completion.log_det - product(hidden, gaps)
        remoteness = equations.remoteness(distance, self.d)
        distance += normaliser
        distance /= 2
        return Evidence(distance, remoteness, partial(self._sums, z, completion))

    def _numbers(self, block: Block) -> tuple[Floats, Floats]:
        """z and its gaps, each (d, b). The second is empty if the block has none."""
        z, _, gaps, _ = self.layout.split(block.dense)
        if self.d == len(self.used):
            return z, gaps
        return z[self.used], gaps[self.used] if len(gaps) else gaps

    def _split(self, flat: Floats) -> tuple[Floats, Floats]:
        """(s, k, d + d²) to a vector and a matrix for each cluster."""
        return flat[..., : self.d], flat[..., self.d :].reshape(*flat.shape[:2], self.d, self.d)

    def _sums(self, z: Floats, completion: Completion | None, pull: Floats) -> Floats:
        n_starts, n_clusters, n_rows = pull.shape
        total = product(pull.reshape(-1, n_rows), z.T).reshape(n_starts, n_clusters, -1)
        on_matrices = pull.sum(axis=1, keepdims=True) / n_clusters if self.is_shared else pull
        moments = _covariance.second_moments(z, on_matrices)
        if completion:
            more_total, more_moments = completion.sums(z, pull)
            total += more_total
            moments += more_moments.mean(axis=1, keepdims=True) if self.is_shared else more_moments

        sums = np.empty((n_starts, n_clusters, self.n_sums))
        sums[..., : self.d] = total
        sums[..., self.d :] = moments.reshape(*moments.shape[:2], -1)
        return sums
