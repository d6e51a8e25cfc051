"""The mixed model for the engine: proportions, and a list of column parts whose losses add up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Mask, safe_divide
from sfumato._engine.blocks import Block
from sfumato._engine.method import Assignment, Method, Tally
from sfumato.kprototypes import equations
from sfumato.kprototypes.categories import CategoryColumns, Frequencies
from sfumato.kprototypes.correlated import CorrelatedColumns, JointNormal
from sfumato.kprototypes.independent import IndependentColumns, Normals, quadratic
from sfumato.kprototypes.parts import Evidence, Layout, Part
from sfumato.rules import Entropy

Covariance = Literal["independent", "shared", "own"]


class Clusters(NamedTuple):
    """The parameters of a fit."""

    proportions: Floats  # (s, k, 1)
    parts: list[Normals | JointNormal | Frequencies]


@dataclass
class Mixture(Method[Clusters]):
    """d = −log π_j + the loss of each part. Sums and coefficients hold one value, then each part's.

    Log-losses add up whatever a column's kind or unit.
    """

    layout: Layout
    covariance: Covariance
    rounding: Floats  # for each number, the variance that a coarse scale hides
    used_numbers: Mask
    used_categories: Mask
    rule = Entropy(1.0)

    @cached_property
    def parts(self) -> list[Part]:
        parts: list[Part] = []
        if self.used_numbers.any() and self.covariance == "independent":
            parts.append(IndependentColumns(self.rounding, self.used_numbers))
        elif self.used_numbers.any():
            is_shared = self.covariance == "shared"
            parts.append(
                CorrelatedColumns(self.layout, self.rounding, self.used_numbers, is_shared)
            )
        if len(self.used_categories):
            parts.append(CategoryColumns(self.layout.slots, self.used_categories))
        return parts

    @property
    def smooth(self) -> bool:
        return True

    def n_parameters(self, n_clusters: int) -> int:
        return n_clusters - 1 + sum(part.n_parameters(n_clusters) for part in self.parts)

    def estimate(self, sums: Floats) -> Clusters:
        size = sums[..., :1]
        pieces = zip(self.parts, _cut(sums, [part.n_sums for part in self.parts]), strict=True)
        estimates = [part.estimate(size, own) for part, own in pieces]
        return Clusters(equations.proportions(size), estimates)

    def expand(self, parameters: Clusters) -> Floats:
        pieces = zip(self.parts, parameters.parts, strict=True)
        of_parts = [part.expand(own) for part, own in pieces]
        return np.concatenate([-np.log(parameters.proportions), *of_parts], axis=-1)

    def assign(self, block: Block, coefficients: Floats) -> Assignment:
        return self._assign(block, coefficients)[0]

    def tally(self, block: Block, coefficients: Floats) -> Tally:
        (_, pull, loss), evidence = self._assign(block, coefficients)
        pull = block.weigh(pull)
        sums = [pull.sum(axis=-1, keepdims=True), *(each.sums(pull) for each in evidence)]
        return Tally(np.concatenate(sums, axis=-1), block.weigh(loss).sum(axis=-1))

    def sums_of(self, block: Block, memberships: Floats) -> Floats:
        """The sums (s, k, f) of a block without gaps, under any memberships (s, k, b)."""
        pull = block.weigh(memberships)
        sums = [pull.sum(axis=-1, keepdims=True), *(part.sums(block, pull) for part in self.parts)]
        return np.concatenate(sums, axis=-1)

    def is_far(self, coefficients: Floats, block: Block) -> Mask:
        """(b,), for one start: the rows that pull on the clusters by less than half."""
        return self.assign(block, coefficients).pull[0].sum(axis=0) < 0.5

    def has_merged(self, sums: Floats) -> bool:
        """Whether two clusters of one start have all but the same mean of every feature."""
        means = safe_divide(sums[0], sums[0, :, :1])
        alike = [abs(means[:j] - means[j]).max(axis=1).min() < 0.02 for j in range(1, len(means))]
        return any(alike)

    def distance_from(self, points: Floats) -> Floats:
        """Σ (z − z')² over the numbers, and 2 for each category that differs."""
        features = self.layout.split(points.T)
        z, onehot = features.z.T, features.categories.T
        mismatches = 2 * (1 - onehot) * self._counted
        curvature = np.ones_like(z) * self.used_numbers
        return np.concatenate([quadratic(z, curvature, 0.0), mismatches], axis=-1)

    def coordinates(self, points: Floats, parameters: Clusters | None) -> Floats:
        features = self.layout.split(points.T)
        return np.vstack([features.z[self.used_numbers], features.categories[self._counted]]).T

    @cached_property
    def _counted(self) -> Mask:
        """(c,): the known categories of the columns in use."""
        return self.layout.slots.known & self.layout.slots.for_each_category(self.used_categories)

    def _assign(self, block: Block, coefficients: Floats) -> tuple[Assignment, list[Evidence]]:
        widths = [part.n_coefficients for part in self.parts]
        pieces = zip(self.parts, _cut(coefficients, widths), strict=True)
        evidence = [part.evidence(block, own) for part, own in pieces]
        d = np.repeat(coefficients[..., :1], len(block), axis=-1)
        for each in evidence:
            d += each.loss
        u, pull, loss = self.rule(d)

        remoteness = np.asarray(sum(each.remoteness for each in evidence))
        if remoteness.any():
            pull = u * np.exp(-remoteness)[:, None]
            loss -= remoteness
        return Assignment(u, pull, loss), evidence


def _cut(values: Floats, widths: list[int]) -> Iterator[Floats]:
    """Each part's share of (s, k, f), after the first value."""
    begin = 1
    for width in widths:
        yield values[..., begin : begin + width]
        begin += width
