"""Prototypes for mixed tables: a mean and variance, or smoothed frequencies, for each column."""

from dataclasses import dataclass, field

import numpy as np

from sfumato._engine.arrays import Floats, safe_divide
from sfumato._engine.blocks import Blocks
from sfumato._engine.method import Method
from sfumato._engine.onehot import Slots
from sfumato.kmodes.equations import attribute_weights, bandwidth, frequencies, probabilities
from sfumato.rules import Entropy, Rule

PRIOR_ROWS = 20.0  # a cluster's variance is shrunk as if this many more rows had the pooled one
POOLED_SHARE = 0.25  # and this much of it stays pooled at any n


@dataclass
class Mixture(Method[Floats]):
    """d = −log π_j + Σ_l loss(x_l, j), over the features (1, z, z², z is missing, one-hot).

    Log-losses add up whatever a column's kind or unit, and a missing cell adds nothing.
    """

    steps: Floats  # for each number, the mean gap between its distinct values
    emphasis: Floats  # and the factor on its loss
    slots: Slots
    rule: Rule = field(default_factory=lambda: Entropy(1.0))

    @property
    def smooth(self) -> bool:
        return True

    def split(self, sums: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Sums to the count, sum and sum of squares of each number, and the category counts."""
        n = len(self.steps)
        present = np.maximum(sums[..., :1] - sums[..., 1 + 2 * n : 1 + 3 * n], 0)
        categories = np.maximum(sums[..., 1 + 3 * n :], 0)
        return present, sums[..., 1 : 1 + n], sums[..., 1 + n : 1 + 2 * n], categories

    def estimate(self, sums: Floats) -> Floats:
        return sums

    def expand(self, sums: Floats) -> Floats:
        sizes = sums[..., :1]
        present, total, squares, counts = self.split(sums)
        means = total / (present + 1e-9)
        scatter = np.maximum(squares - total * means, 0)
        pooled = ((scatter.sum(axis=-2) + 1) / (present.sum(axis=-2) + 1))[:, None]
        own = (scatter + PRIOR_ROWS * pooled) / (present + PRIOR_ROWS)
        # A value on a coarse scale stands for a whole step, so no cluster can narrow onto it.
        variances = POOLED_SHARE * pooled + (1 - POOLED_SHARE) * own + self.steps**2 / 12
        half = self.emphasis / 2
        table = _quadratic(means, half / variances, half * np.log(2 * np.pi * variances))
        table[..., :1] -= np.log(safe_divide(sizes + 1, (sizes + 1).sum(axis=-2, keepdims=True)))
        return np.concatenate([table, self._category_losses(counts, sizes)], axis=-1)

    def _category_losses(self, counts: Floats, sizes: Floats) -> Floats:
        slots = self.slots
        if not len(slots):
            return counts
        shares = frequencies(counts, slots)
        # Eq. 21 has one β for all columns. A dispersed column needs more, up to half a count for
        # each category (Jeffreys), or its rare categories would pin their rows where they began.
        dispersion = 1 - slots.sum_over_categories(shares * shares)
        least = (
            dispersion / (1 + 2 * slots.sum_over_categories(counts * slots.known) / slots.n_levels)
            + 1e-6
        )
        p = probabilities(
            shares,
            np.maximum(bandwidth(shares, sizes, slots), slots.for_each_category(least)),
            slots,
        )
        weights = 0.75 + 0.25 * len(slots.n_levels) * attribute_weights(counts, sizes, 0.1, slots)
        # Only what tells clusters apart is weighted, so objectives compare across weights and k.
        overall = frequencies(counts.sum(axis=-2, keepdims=True), slots)
        log_p, log_overall = (np.log(np.where(slots.known, x, 1)) for x in (p, overall))
        return -log_overall - slots.for_each_category(weights)[:, None] * (log_p - log_overall)

    def first_coefficients(self, rows: Blocks, seeds: Floats) -> Floats:
        return self.coefficients(self.nearest_sums(rows, seeds))

    def distance_from(self, points: Floats) -> Floats:
        _, means, _, onehot = self.split(points)
        mismatches = 2 * (1 - onehot) * self.slots.known
        return np.concatenate([_quadratic(means, np.ones_like(means), 0.0), mismatches], axis=-1)

    def coordinates(self, points: Floats, sums: Floats) -> Floats:
        _, numbers, _, onehot = self.split(points)
        return np.hstack([numbers, onehot[:, self.slots.known]])

    def bic(self, sums: Floats, objective: float) -> float:
        """2·objective + (free parameters)·log n, for sums (1, k, f).

        A column that would score better with one distribution for all clusters is scored so, or
        else idle columns could hide real groups.
        """
        k, pooled = sums.shape[1], sums.sum(axis=1, keepdims=True)
        log_n = np.log(pooled[0, 0, 0])
        per_cluster = np.r_[2 * self.emphasis, self.slots.n_levels - 1] * log_n
        gains = 2 * (self._column_losses(pooled) - self._column_losses(sums))
        charges = per_cluster + np.minimum((k - 1) * per_cluster, gains.clip(0))
        return float(2 * objective + (k - 1) * log_n + charges.sum())

    def _column_losses(self, sums: Floats) -> Floats:
        """Each number's and then each attribute's loss, summed over rows by membership."""
        n, table = len(self.steps), self.coefficients(sums)[0]
        present, total, squares, counts = self.split(sums[0])
        linear, curvature, at_zero = np.split(table[:, 1 : 1 + 3 * n], 3, axis=1)
        numbers = linear * total + curvature * squares - at_zero * present
        categories = self.slots.sum_over_categories(table[:, 1 + 3 * n :] * counts)
        return np.hstack([numbers, categories]).sum(axis=0)


def _quadratic(means: Floats, curvature: Floats, offset: Floats | float) -> Floats:
    """Coefficients of Σ curvature·(z − mean)² + offset, over the cells that are present."""
    at_zero = curvature * means * means + offset
    constant = at_zero.sum(axis=-1, keepdims=True)
    return np.concatenate([constant, -2 * curvature * means, curvature, -at_zero], axis=-1)
