"""Numbers as people record them, made fit for a normal density: spikes, long tails and units."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import numpy as np

from sfumato._columns.table import Numbers, Table, rounding_error
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import block_spans
from sfumato._engine.sampling import position_draws
from sfumato._engine.threads import thread_reduce

SAMPLE_ROWS = 8192


@dataclass(frozen=True)
class Values:
    """The extremes of each bound of each column, and the values of a sample of rows."""

    low: Floats
    high: Floats
    sample: list[tuple[Floats, Floats]]  # values (2J, b) and their weights (b,)

    @classmethod
    def survey(cls, positions: Sequence[int], n_rows: int, table: Table) -> "Values":
        numbers = Numbers(table, positions, gaps_allowed=True)

        def of_block(rows: slice) -> Values:
            values = np.concatenate(numbers.block(rows))
            weights = np.ones(values.shape[1]) if table.weights is None else table.weights[rows]
            drawn = position_draws(0, table.start + rows.start, len(weights)) < SAMPLE_ROWS / n_rows
            drawn &= (counted := weights > 0)
            low = np.fmin.reduce(values, axis=1, initial=np.inf, where=counted)
            high = np.fmax.reduce(values, axis=1, initial=-np.inf, where=counted)
            return cls(low, high, [(values[:, drawn], weights[drawn])])

        return thread_reduce(of_block, add, block_spans(len(table), len(positions), 16))

    def __add__(self, other: "Values") -> "Values":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Values(low, high, self.sample + other.sample)

    def tally(self, at: int) -> tuple[Floats, Floats]:
        """The distinct values of one bound, in order, and the weight of each. Empty if constant."""
        if not self.high[at] - self.low[at] > rounding_error(self.low[at], self.high[at]):
            return np.empty(0), np.empty(0)
        values = np.concatenate([part[at] for part, _ in self.sample])
        weights = np.concatenate([part for _, part in self.sample])
        # The sample can miss a rare value, but must not make the column look constant.
        missed = [end for end in (self.low[at], self.high[at]) if end not in values]
        values, weights = np.r_[values, missed], np.r_[weights, np.ones(len(missed))]
        present = ~np.isnan(values)
        distinct, codes = np.unique(values[present], return_inverse=True)
        return distinct, np.bincount(codes, weights[present]).astype(float)


class Shape(NamedTuple):
    """How one number becomes a z-score.

    A spike is a value that many rows share, close to the others, such as no rain. A normal density
    could shrink onto it and outvote every other column, so it is modelled apart, as yes or no.
    Tails are drawn in past fences a quarter of the 5–95% range outside it, so that a few wild
    values cannot claim a cluster. Order is kept.

    >>> shape = Shape.of(np.r_[0.0:40, 1e6], np.r_[30.0, np.ones(40)])
    >>> shape.spike, shape.scores(np.array([0, 20, 1e6])).round(1)
    (0.0, array([ nan, -0.1,  3.7]))
    """

    spike: float = np.nan
    low: float = -np.inf
    high: float = np.inf
    mean: float = 0.0
    sd: float = 1.0
    step: float = 0.0  # the mean gap between distinct z-scores

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Shape":
        """From distinct values in order, and their weights."""
        shape, (second, first) = cls._fenced(values, weights), np.argsort(weights)[-2:]
        if len(values) > 2 and weights[first] > max(weights.sum() / 4, 3 * weights[second]):
            others = np.delete(values, first), np.delete(weights, first)
            rest = cls._fenced(*others)
            if rest.low <= values[first] <= rest.high:  # or else it is a group of its own
                shape, (values, weights) = rest._replace(spike=float(values[first])), others
        shares = weights / weights.sum()
        tamed = shape.scores(values)
        mean, span = shares @ tamed, np.ptp(tamed)
        sd = span * np.sqrt(shares @ ((tamed - mean) / span) ** 2)
        return shape._replace(mean=mean, sd=sd, step=span / sd / (len(values) - 1))

    @classmethod
    def _fenced(cls, values: Floats, weights: Floats) -> "Shape":
        shares = weights.cumsum() / weights.sum()
        low, high = values[np.searchsorted(shares, [0.05 - 1e-9, 0.95 - 1e-9])]
        margin = (high - low) / 4 or np.inf
        return cls(low=low - margin, high=high + margin)

    def scores(self, values: Floats) -> Floats:
        """Z-scores, with NaN for a missing value and for the spike."""
        z = values.clip(self.low, self.high)
        if (far := np.flatnonzero(abs(values - z) > 0)).size:
            softness = (self.high - self.low) / 30
            z[far] += softness * np.arcsinh((values[far] - z[far]) / softness)
        z[values == self.spike] = np.nan
        return (z - self.mean) / self.sd
