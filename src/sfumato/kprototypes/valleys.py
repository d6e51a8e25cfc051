"""Whether two clusters are distinct groups: fewer rows must lie between them than at either."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from sfumato._engine.arrays import Floats, Ints, Mask, safe_divide
from sfumato._engine.products import product
from sfumato.kmodes.equations import frequencies
from sfumato.kprototypes import equations
from sfumato.kprototypes.pilot import Pilot

DEPTH = 0.7  # a valley holds at most this share of the rows of the lower peak
STANDARD_ERRORS = 3.0  # and falls short of it by this many
MOST_STEPS = 128  # a value rarer than one row in this many is no step of a scale


def has_valley(places: Floats, in_second: Mask, weights: Floats) -> bool:
    """Whether rows thin out along a line, between the medians of two clusters.

    Rows are counted in windows a third as wide as the distance between the medians.

    >>> even, in_second, weights = np.linspace(0, 1, 200), np.arange(200) >= 100, np.ones(200)
    >>> has_valley(even, in_second, weights), has_valley(even + in_second, in_second, weights)
    (False, True)
    """
    first, second = np.median(places[~in_second]), np.median(places[in_second])
    centres = first + (second - first) * np.array([0, 12, 4, 5, 6, 7, 8])[:, None] / 12
    counts = (abs(places - centres) <= abs(second - first) / 6) @ weights
    peak, valley = counts[:2].min(), counts[2:].min()
    # The square root of a count has a standard error of ½.
    is_significant = np.sqrt(peak) - np.sqrt(valley) >= STANDARD_ERRORS * np.sqrt(0.5)
    return bool(is_significant and valley <= DEPTH * peak) or _has_chasm(places, in_second)


def _has_chasm(places: Floats, in_second: Mask) -> bool:
    """For clusters too small to count: m even draws leave a share g empty with chance m(1−g)^(m−1).

    Here m is twice the smaller cluster, and g is the part of the line that lies between the two.
    """
    n_smaller = min(in_second.sum(), (~in_second).sum())
    between = places[in_second].min() - places[~in_second].max()
    if n_smaller < 3 or between <= 0:
        return False
    m, g = 2 * n_smaller, between / np.ptp(places)
    return bool(g > 0.5 and m * (1 - g) ** (m - 1) < 1e-3)


def steps(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """How far below and above itself each distinct value stands for, on a coarse scale.

    A recurring value reaches halfway to the next that is at least a sixth as common, so that
    readings heaped on tens step by ten. A step to one side is at most twice that to the other,
    which leaves a true gap open.

    >>> steps(np.array([0.0, 1, 2, 20]), np.full(4, 10.0))
    (array([0.5, 0.5, 0.5, 9. ]), array([0.5, 0.5, 1. , 9. ]))
    """
    below, above = np.zeros((2, len(values)))
    recurring = np.flatnonzero(weights >= weights.sum() / MOST_STEPS)
    own = values[recurring, None]
    is_neighbour = weights >= weights[recurring, None] / 6
    down = np.where(is_neighbour & (values < own), own - values, np.inf).min(axis=1)
    up = np.where(is_neighbour & (values > own), values - own, np.inf).min(axis=1)
    nearer = np.minimum(down, up)
    nearer[np.isinf(nearer)] = 0
    below[recurring] = np.where(np.isinf(down), nearer, np.minimum(down, 2 * nearer)) / 2
    above[recurring] = np.where(np.isinf(up), nearer, np.minimum(up, 2 * nearer)) / 2
    return below, above


@dataclass(frozen=True)
class Terrain:
    """The pilot's rows, with each coarse value moved to a random place within its step.

    Otherwise the steps of a 0/1/2 count would be valleys. The category that best tells two
    clusters apart is blurred likewise, so that no single column of answers makes groups.
    """

    pilot: Pilot
    z: Floats  # (d, b)
    noise: Floats  # (b,), standard normal

    @classmethod
    def of(cls, pilot: Pilot) -> "Terrain":
        rng = np.random.default_rng(0)
        z = pilot.z[pilot.mixture.used_numbers]
        for column in z:
            values, codes = np.unique(column, return_inverse=True)
            below, above = steps(values, np.bincount(codes).astype(float))
            column += rng.uniform(-below[codes], above[codes])
        return cls(pilot, z, rng.standard_normal(len(pilot.block)))

    def valleys(self, labels: Ints, k: int, correlated: bool) -> Iterator[tuple[int, int, bool]]:
        """For each pair of clusters, nearest first: is there a valley on the line between them?

        The line is Fisher's discriminant for the numbers, plus the log odds of the categories.
        """
        weights = self.pilot.block.row_weights()
        members = (labels == np.arange(k)[:, None]) & (weights > 0)
        pull = members * weights
        sizes = pull.sum(axis=1)
        means = safe_divide(product(pull, self.z.T), sizes[:, None])
        residuals = (self.z - means[labels].T) * np.sqrt(weights)
        pooled = _scatter(residuals, correlated) / sizes.sum()
        categories = _Categories.of(self.pilot, pull)

        pairs = list(combinations(range(k), 2))
        pairs.sort(key=lambda pair: np.square(means[pair[0]] - means[pair[1]]).sum())
        for a, b in pairs:
            if not (sizes[a] and sizes[b]):
                yield a, b, False
                continue
            rows = np.flatnonzero(members[a] | members[b])
            prior_rows = equations.PRIOR_ROWS + 2 * len(self.z)
            scatter = _scatter(residuals[:, rows], correlated) + prior_rows * pooled
            direction = _solve(scatter / (sizes[a] + sizes[b] + prior_rows), means[b] - means[a])
            places = direction @ self.z[:, rows]
            if categories:
                places += categories.log_odds(a, b, rows) + categories.blur(a, b) * self.noise[rows]
            yield a, b, has_valley(places, labels[rows] == b, weights[rows])


def _scatter(residuals: Floats, correlated: bool) -> Floats:
    """A matrix, or only its diagonal."""
    return product(residuals, residuals.T) if correlated else np.vecdot(residuals, residuals)


def _solve(covariance: Floats, difference: Floats) -> Floats:
    if covariance.ndim == 1:
        return difference / (covariance + equations.RIDGE)
    ridge = equations.RIDGE * np.eye(len(covariance))
    return np.linalg.solve(covariance + ridge, difference).astype(float)


@dataclass(frozen=True)
class _Categories:
    """Each cluster's frequencies (k, c), their logs, and each row's sum of those logs (k, b)."""

    firsts: Ints
    p: Floats
    log_p: Floats
    of_rows: Floats

    @classmethod
    def of(cls, pilot: Pilot, pull: Floats) -> "_Categories | None":
        onehot = pilot.block.onehot
        if onehot is None:
            return None
        slots = onehot.slots
        p = frequencies(onehot.sums(pull) + 1, slots)
        used = slots.for_each_category(pilot.model("independent").used_categories)
        log_p = np.log(np.where(slots.known & used, p, 1))
        return cls(slots.firsts, p, log_p, onehot.dot(log_p))

    def log_odds(self, a: int, b: int, rows: Ints) -> Floats:
        return self.of_rows[b, rows] - self.of_rows[a, rows]

    def blur(self, a: int, b: int) -> float:
        """The SD of noise that spreads the most telling column over its step in log odds.

        It is at least half that column's lead on the next, which closes a gap that it makes alone.
        """
        by_category = (self.p[b] - self.p[a]) * (self.log_p[b] - self.log_p[a])
        second, first = np.sort([0, *np.add.reduceat(by_category, self.firsts)])[-2:]
        return float(max(first / np.sqrt(12), (first - second) / 2))
