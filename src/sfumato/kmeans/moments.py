"""The mean, scatter and extremes of centres and radii, which add up over the parts of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add

import numpy as np

from sfumato._columns.table import Numbers, Table
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import block_spans
from sfumato._engine.products import product
from sfumato._engine.sampling import position_draws
from sfumato._engine.threads import thread_reduce


@dataclass(frozen=True)
class Moments:
    """The weight of some rows, and the mean, scatter and extremes of each column.

    >>> both = Moments.of(np.array([[1.0]])) + Moments.of(np.array([[3.0]]))
    >>> both.weight, both.mean, both.scatter
    (2.0, array([2.]), array([2.]))
    """

    weight: float
    mean: Floats
    scatter: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "Moments":
        """From values (J, b), which it overwrites."""
        if weights is None:
            weight, total = float(values.shape[1]), values.sum(axis=1)
        else:
            values, weights = values[:, weights > 0], weights[weights > 0]
            weight, total = float(weights.sum()), product(values, weights)
        low = values.min(axis=1, initial=np.inf)
        high = values.max(axis=1, initial=-np.inf)
        mean = total / (weight or 1)
        values -= mean[:, None]
        weighted = values if weights is None else values * weights
        return cls(weight, mean, np.einsum("jb,jb->j", weighted, values), low, high)

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        gap = other.mean - self.mean
        shift = gap * (other.weight / (weight or 1))
        scatter = self.scatter + other.scatter + self.weight * gap * shift
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Moments(weight, self.mean + shift, scatter, low, high)


@dataclass(frozen=True)
class Sample:
    """The bounds (J, b) and weights (b,) of some rows. For plain numbers `lower` is `upper`."""

    lower: Floats
    upper: Floats
    weights: Floats

    @classmethod
    def of(cls, lower: Floats, upper: Floats, weights: Floats | None, rows: Ints) -> "Sample":
        if weights is not None:
            rows = rows[weights[rows] > 0]
        some_lower = lower.take(rows, axis=1)
        some_upper = some_lower if upper is lower else upper.take(rows, axis=1)
        return cls(some_lower, some_upper, np.ones(len(rows)) if weights is None else weights[rows])

    @classmethod
    def join(cls, parts: Sequence["Sample"]) -> "Sample":
        if len(parts) == 1:
            return parts[0]
        lower = upper = np.hstack([part.lower for part in parts])
        if any(part.upper is not part.lower for part in parts):
            upper = np.hstack([part.upper for part in parts])
        return cls(lower, upper, np.hstack([part.weights for part in parts]))


@dataclass(frozen=True)
class Survey:
    """The moments of J centre and then J radius columns, and each variable's outermost bounds."""

    moments: Moments  # of the centres alone, if the table has no intervals
    lowest: Floats  # (J,)
    highest: Floats  # (J,)
    samples: list[Sample]  # one from each block

    @classmethod
    def of(cls, positions: list[int], has_intervals: bool, chance: float, table: Table) -> "Survey":
        """`chance` is that of each row to be in the sample."""
        numbers = Numbers(table, positions, gaps_allowed=False)

        def of_block(span: slice) -> Survey:
            lower, upper = numbers.block(span)
            weights = None if table.weights is None else table.weights[span]
            rows = _drawn(chance, table.start + span.start, span.stop - span.start)
            samples = [Sample.of(lower, upper, weights, rows)] if chance else []
            if not has_intervals:
                moments = Moments.of(lower, weights)
                return cls(moments, moments.low, moments.high, samples)
            counted = True if weights is None else weights > 0
            lowest = lower.min(axis=1, initial=np.inf, where=counted)
            highest = upper.max(axis=1, initial=-np.inf, where=counted)
            moments = Moments.of(centers_and_radii(lower, upper), weights)
            return cls(moments, lowest, highest, samples)

        return thread_reduce(of_block, add, block_spans(len(table), len(positions), 16))

    def __add__(self, other: "Survey") -> "Survey":
        lowest = np.minimum(self.lowest, other.lowest)
        highest = np.maximum(self.highest, other.highest)
        return Survey(self.moments + other.moments, lowest, highest, self.samples + other.samples)

    @cached_property
    def sample(self) -> Sample:
        return Sample.join(self.samples)


def _drawn(chance: float, first_row: int, n_rows: int) -> Ints:
    if 0 < chance < 1:
        return np.flatnonzero(position_draws(0, first_row, n_rows) < chance)
    return np.arange(n_rows if chance else 0)


def centers_and_radii(lower: Floats, upper: Floats) -> Floats:
    """Eq. 1: bounds (J, b) to J centres and then J radii, (2J, b)."""
    return np.concatenate([lower + upper, upper - lower]) / 2
