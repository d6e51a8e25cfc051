"""Numbers as people record them, made fit for a normal density: units, skew and coarse steps."""

from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats

MOST_SKEW = 0.5
MOST_SCORE = 1e4  # beyond it a row is far anyway, and squares would swamp the other columns


class Scale(NamedTuple):
    """How one number becomes a z-score: perhaps by way of log(x + shift).

    >>> Scale.of(np.array([1.0, 2, 3]), np.ones(3)).scores(np.array([2.0, 3.0])).round(2)
    array([0.  , 1.22])
    >>> incomes = np.geomspace(1, 100, 21)
    >>> Scale.of(incomes, np.ones(21)).scores(incomes[::10]).round(2) + 0
    array([-1.65,  0.  ,  1.65])
    """

    mean: float
    sd: float
    shift: float | None = None  # None if no logarithm is taken
    knee: float = np.inf  # above it the logarithm goes on as a straight line, so far stays far
    rounding: float = 0.0  # the variance of z that its ties hide

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Scale":
        """From distinct values in order, and their weights.

        The logarithm is taken of a skewed column with no negative value, if that lessens its skew.
        """
        shares = weights / weights.sum()
        plain = _Bulk.of(values, shares)
        scale = cls(plain.mean, plain.sd)
        if plain.skew > MOST_SKEW and values[0] >= 0:
            shift = 0.0 if values[0] > 0 else _quantile(values[1:], shares[1:], 0.25)
            logged = _Bulk.of(np.log(values + shift), shares)
            if abs(logged.skew) < plain.skew:
                scale = cls(logged.mean, logged.sd, shift, float(np.exp(min(logged.fence, 700))))
        return scale._replace(rounding=hidden_by_ties(shares))

    @property
    def origin(self) -> float:
        """The value whose score is 0."""
        return self.mean if self.shift is None else float(np.exp(self.mean)) - self.shift

    def scores(self, values: Floats) -> Floats:
        """Z-scores, with NaN for a missing value."""
        if self.shift is not None:
            shifted = values + self.shift
            past_knee = np.maximum(shifted - self.knee, 0) / self.knee
            values = np.log(shifted.clip(1e-300, self.knee)) + past_knee
        return ((values - self.mean) / self.sd).clip(-MOST_SCORE, MOST_SCORE)


def hidden_by_ties(shares: Floats) -> float:
    """Σ share³ over a column's distinct values: the part of its variance of ranks that ties hide.

    On an evenly used scale this is Sheppard's step² / 12. It also covers a spike, such as no rain.

    >>> round(hidden_by_ties(np.full(5, 0.2)), 3)
    0.04
    """
    return float(shares**2 @ shares)


class _Bulk(NamedTuple):
    """The moments of a column, with its far values drawn in to fences at about 3 SD of a normal."""

    mean: float
    sd: float
    skew: float
    fence: float  # the upper one

    @classmethod
    def of(cls, values: Floats, shares: Floats) -> "_Bulk":
        low, high = _quantile(values, shares, 0.125), _quantile(values, shares, 0.875)
        margin = high - low or np.inf
        drawn_in = values.clip(low - margin, high + margin)
        mean, width = shares @ drawn_in, drawn_in[-1] - drawn_in[0]
        deviations = (drawn_in - mean) / width  # of order 1, so that cubes cannot overflow
        squares = deviations * deviations
        variance = shares @ squares
        skew = shares @ (squares * deviations) / variance**1.5
        return cls(
            float(mean), float(width * np.sqrt(variance)), skew, min(high + margin, values[-1])
        )


def _quantile(values: Floats, shares: Floats, level: float) -> float:
    cumulative = shares.cumsum()
    return float(values[cumulative.searchsorted((level - 1e-9) * cumulative[-1])])
