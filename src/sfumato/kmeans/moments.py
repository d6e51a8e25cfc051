"""The mean, scatter and extremes of centres and radii, which add up over the parts of a table."""

from dataclasses import dataclass
from operator import add

import numpy as np

from sfumato._columns.table import Numbers, Table
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import block_spans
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
            weight, total = float(weights.sum()), values @ weights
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
class Survey:
    """The moments of J centre and then J radius columns, and each variable's outermost bounds."""

    moments: Moments  # of the centres alone, if the table has no intervals
    lowest: Floats  # (J,)
    highest: Floats  # (J,)

    @classmethod
    def of(cls, positions: list[int], has_intervals: bool, table: Table) -> "Survey":
        numbers = Numbers(table, positions, gaps_allowed=False)

        def of_block(span: slice) -> Survey:
            lower, upper = numbers.block(span)
            weights = None if table.weights is None else table.weights[span]
            if not has_intervals:
                moments = Moments.of(lower, weights)
                return cls(moments, moments.low, moments.high)
            counted = True if weights is None else weights > 0
            lowest = lower.min(axis=1, initial=np.inf, where=counted)
            highest = upper.max(axis=1, initial=-np.inf, where=counted)
            return cls(Moments.of(centers_and_radii(lower, upper), weights), lowest, highest)

        return thread_reduce(of_block, add, block_spans(len(table), len(positions), 16))

    def __add__(self, other: "Survey") -> "Survey":
        lowest = np.minimum(self.lowest, other.lowest)
        highest = np.maximum(self.highest, other.highest)
        return Survey(self.moments + other.moments, lowest, highest)


def centers_and_radii(lower: Floats, upper: Floats) -> Floats:
    """Eq. 1: bounds (J, b) to J centres and then J radii, (2J, b)."""
    return np.concatenate([lower + upper, upper - lower]) / 2
