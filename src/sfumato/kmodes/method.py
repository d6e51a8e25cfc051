"""MFWKM-PD's equations, joined up for the engine. Three switches give its eight variants."""

from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Ints, Mask, first_only
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.method import Method, Tally
from sfumato._engine.onehot import Slots
from sfumato.kmodes import equations
from sfumato.rules import Power


class Counts(NamedTuple):
    """The paper counts rows in three ways, so sums have shape (s, 3, k, f).

    The features of a row are (1, one-hot categories).
    """

    fuzzy: Floats  # (s, k, c), by membership γ
    hard: Floats  # (s, k, c), in the cluster of largest membership
    votes: Floats  # (s, k, c), by u^α
    sizes: Floats  # (s, k, 1), the n_j of the hard count

    @classmethod
    def of(cls, sums: Floats) -> "Counts":
        fuzzy, hard, votes = sums.swapaxes(0, 1)
        return cls(fuzzy[..., 1:], hard[..., 1:], votes[..., 1:], hard[..., :1])


class Clusters(NamedTuple):
    """The parameters of a fit. Those that its variant does not use are None."""

    modes: Ints | None  # (s, k, m), as slots
    probabilities: Floats | None  # (s, k, c)
    attribute_weights: Floats | None  # (s, m)


@dataclass
class Modes(Method[Clusters]):
    """d = Σ_l w_l·d_l, with d_l the Hamming or the probabilistic distance: Eq. 9 and 24."""

    rule: Power
    slots: Slots
    probabilistic: bool
    weighted: bool
    within_share: float

    def modes(self, counts: Counts) -> Ints:
        return equations.modes(counts.votes, self.slots)

    def probabilities(self, hard_counts: Floats, sizes: Floats) -> Floats:
        f = equations.frequencies(hard_counts, self.slots)
        beta = equations.bandwidth(f, sizes, self.slots)
        return equations.probabilities(f, beta, self.slots)

    def estimate(self, sums: Floats) -> Clusters:
        counts = Counts.of(sums)
        w = None
        if self.weighted:
            a = self.within_share
            w = equations.attribute_weights(counts.fuzzy, counts.sizes, a, self.slots)
        if self.probabilistic:
            return Clusters(None, self.probabilities(counts.hard, counts.sizes), w)
        return Clusters(self.modes(counts), None, w)

    def expand(self, parameters: Clusters) -> Floats:
        z, p, w = parameters
        if p is not None:
            d = equations.probabilistic_distance(p, self.slots)
        else:
            assert z is not None
            d = equations.hamming_distance(z, self.slots)
        if w is not None:
            d *= self.slots.for_each_category(w)[:, None]
        return _with_zero_constant(d)

    def first_coefficients(self, blocks: Blocks, seeds: Floats) -> Floats:
        """Equal weights, and the seeds as modes or the frequencies of the rows nearest to each."""
        if self.probabilistic:
            sums = self.nearest_sums(blocks, seeds)
            p = self.probabilities(sums[..., 1:], sums[..., :1])
            coefficients = self.expand(Clusters(None, p, None))
        else:
            coefficients = self.distance_from(seeds)
        return coefficients / len(self.slots.n_levels) if self.weighted else coefficients

    def distance_from(self, points: Floats) -> Floats:
        return _with_zero_constant(1 - points[..., 1:] * self.slots.known)

    def coordinates(self, points: Floats, parameters: Clusters) -> Floats:
        return points[:, 1:][:, self.slots.known] * np.sqrt(0.5)

    def memberships(self, block: Block, coefficients: Floats) -> Floats:
        return _level_ties(super().memberships(block, coefficients))

    def attribute_memberships(self, block: Block, coefficients: Floats) -> Floats:
        """u as (s, k, m, b), or as (s, k, 1, b) where it is the same for each attribute."""
        return self.memberships(block, coefficients)[:, :, None] / len(self.slots.n_levels)

    def tally(self, block: Block, coefficients: Floats) -> Tally:
        u, powered, loss = self.assign(block, coefficients)
        three_ways = np.stack([u, first_only(_is_largest(u)), powered], axis=1)
        return Tally(block.sums(three_ways), block.weigh(loss).sum(axis=-1))


class WithoutVotes(Modes):
    """For the probabilistic distance, which needs no modes: fuzzy counts stand in for votes."""

    def tally(self, block: Block, coefficients: Floats) -> Tally:
        u, _, loss = self.assign(block, coefficients)
        fuzzy, hard = block.sums(u), block.hard_sums(_is_largest(u))
        return Tally(np.stack([fuzzy, hard, fuzzy], axis=1), block.weigh(loss).sum(axis=-1))

    def with_votes(self, blocks: Blocks, sums: Floats) -> Floats:
        """The sums that a fit ended on, with the true votes of its last memberships."""
        coefficients = self.coefficients(sums)

        def of_block(block: Block) -> Floats:
            return block.sums(self.assign(block, coefficients).pull)

        votes = blocks.reduce(of_block, add)
        return np.stack([sums[:, 0], sums[:, 1], votes], axis=1)


class MultivariateModes(Modes):
    """A row has a membership for each cluster and attribute. The slots must not be packed."""

    def attribute_memberships(self, block: Block, coefficients: Floats) -> Floats:
        x = _categories(block)
        P, v = equations.multivariate_memberships(coefficients[..., 1:], x, self.rule)
        return P.memberships.take(x, axis=-1) * v.memberships[:, None]

    def memberships(self, block: Block, coefficients: Floats) -> Floats:
        x = _categories(block)
        P, v = equations.multivariate_memberships(coefficients[..., 1:], x, self.rule)
        return _level_ties(equations.class_memberships(P.memberships, v.memberships, x))

    def tally(self, block: Block, coefficients: Floats) -> Tally:
        x = _categories(block)
        P, v = equations.multivariate_memberships(coefficients[..., 1:], x, self.rule)
        gamma = equations.class_memberships(P.memberships, v.memberships, x)
        two_ways = block.sums(np.stack([gamma, first_only(_is_largest(gamma))], axis=1))

        # Σ_i u^α = P^α·Σ_i v^α over the rows that hold a category. Votes keep the fuzzy sizes.
        sums = two_ways[:, [0, 1, 0]]
        votes = Counts.of(sums).votes
        for start, v_powered in enumerate(block.weigh(v.pull)):
            by_category = np.bincount(x.ravel(), v_powered.ravel(), len(self.slots))
            votes[start] = P.pull[start] * by_category
        return Tally(sums, block.weigh(v.loss).sum(axis=-1))


def _categories(block: Block) -> Ints:
    """x_il as slots, (m, b)."""
    assert block.onehot is not None
    return block.onehot.codes.T


def _is_largest(u: Floats) -> Mask:
    """Categories tie often, and rounding error must not choose a row's cluster."""
    return u >= u.max(axis=-2, keepdims=True) * (1 - 1e-11)


def _level_ties(u: Floats) -> Floats:
    return np.maximum(u, _is_largest(u) * u.max(axis=-2, keepdims=True))


def _with_zero_constant(d: Floats) -> Floats:
    """Distances (..., c) as the coefficients of (1, one-hot)."""
    return np.concatenate([np.zeros_like(d[..., :1]), d], axis=-1)
