"""Prototypes that are modes or smoothed category frequencies: the eight MFWKM-PD variants."""

from dataclasses import dataclass

import numpy as np

from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block, Rows
from sfumato._engine.model import Prototypes
from sfumato._engine.onehot import Slots
from sfumato.kmodes.equations import bandwidth, frequencies, gini_weights, smoothed
from sfumato.rules import Power, first_only

# Sums have shape (s, 3, k, f), because the paper counts rows in three ways:
FUZZY, HARD, POWERED = 0, 1, 2  # by membership γ, by largest membership, and by u^α


@dataclass
class Modes(Prototypes):
    """d = Σ_l w_l·d_l over the features (1, one-hot), with d_l Hamming or probabilistic.

    An unknown category is at distance 1 from every cluster, and so favours none.
    """

    rule: Power
    slots: Slots
    probabilistic: bool
    weighted: bool
    within_share: float

    def modes(self, sums: Floats) -> Ints:
        """Eq. 25, as slots (s, k, m). A tie goes to the first category."""
        pull, slots = sums[:, POWERED, :, 1:], self.slots
        strongest = slots.spread(np.maximum.reduceat(pull, slots.starts, axis=-1))
        tied = np.where(pull >= strongest * (1 - 1e-9), np.arange(len(slots)), len(slots))
        return np.minimum.reduceat(tied, slots.starts, axis=-1)

    def probabilities(self, hard_sums: Floats) -> Floats:
        """Eq. 19 to 22, as (s, k, c)."""
        shares = frequencies(hard_sums[..., 1:], self.slots)
        return smoothed(shares, bandwidth(shares, hard_sums[..., :1], self.slots), self.slots)

    def attribute_weights(self, sums: Floats) -> Floats:
        """Eq. 10, as (s, m)."""
        counts, sizes = sums[:, FUZZY, :, 1:], sums[:, HARD, :, :1]
        return gini_weights(counts, sizes, self.slots, self.within_share)

    def table(self, sums: Floats) -> Floats:
        if self.probabilistic:
            distances = self._probabilistic_distances(sums[:, HARD])
        else:
            distances = 1.0 * (self.slots.spread(self.modes(sums)) != np.arange(len(self.slots)))
        if self.weighted:
            distances *= self.slots.spread(self.attribute_weights(sums))[:, None]
        return _without_constant(distances)

    def first_table(self, rows: Rows, seeds: Floats) -> Floats:
        table = self.separation(seeds)
        if self.probabilistic:
            table[..., 1:] = self._probabilistic_distances(self.nearest_sums(rows, seeds))
        return table / len(self.slots.n_levels) if self.weighted else table

    def separation(self, points: Floats) -> Floats:
        return _without_constant(1 - points[..., 1:] * self.slots.known)

    def coordinates(self, points: Floats, sums: Floats) -> Floats:
        return points[:, 1:][:, self.slots.known] * np.sqrt(0.5)

    def memberships(self, block: Block, table: Floats) -> Floats:
        return _level_ties(super().memberships(block, table))

    def attribute_memberships(self, block: Block, table: Floats) -> Floats:
        """u as (s, k, m, b), or as (s, k, 1, b) where it is the same for each attribute."""
        return self.memberships(block, table)[:, :, None] / len(self.slots.n_levels)

    def step(self, block: Block, table: Floats) -> tuple[Floats, Floats]:
        u, powered, loss = self.rule(block.dot(table))
        layers = np.stack([u, first_only(_is_largest(u)), powered], axis=1)
        return block.sums(layers), block.weigh(loss).sum(axis=-1)

    def _probabilistic_distances(self, hard_sums: Floats) -> Floats:
        """Eq. 23, which expands to 1 − 2p + Σ p²."""
        p, slots = self.probabilities(hard_sums), self.slots
        return 1 - 2 * p + slots.spread(slots.total(p * p)) * slots.known


class MultivariateModes(Modes):
    """Memberships u[j, l, i] for each attribute (Eq. 26), without ever holding them.

    They factorise as P[j, x_il]·v[l, i]. The power rule over clusters gives P for each category,
    and the same rule over attributes, on the losses of the first, gives v for each row. The
    slots must not be packed.
    """

    def _factors(self, block: Block, table: Floats) -> tuple[Ints, tuple, tuple]:
        assert block.onehot is not None
        codes = block.onehot.codes.T
        # A floor above the rule's own keeps count of how many clusters tie at distance zero.
        by_category = self.rule(np.maximum(table[..., 1:], 1e-150))
        return codes, by_category, self.rule(by_category.loss.take(codes, axis=-1))

    def attribute_memberships(self, block: Block, table: Floats) -> Floats:
        codes, (p, _, _), (v, _, _) = self._factors(block, table)
        return p.take(codes, axis=-1) * v[:, None]

    def memberships(self, block: Block, table: Floats) -> Floats:
        codes, (p, _, _), (v, _, _) = self._factors(block, table)
        return _level_ties(_class_memberships(codes, p, v))

    def step(self, block: Block, table: Floats) -> tuple[Floats, Floats]:
        codes, (p, p_powered, _), (v, v_powered, loss) = self._factors(block, table)
        gamma = _class_memberships(codes, p, v)
        sums = block.sums(np.stack([gamma, first_only(_is_largest(gamma))], axis=1))
        sums = sums[:, [FUZZY, HARD, FUZZY]]
        for start, weights in enumerate(block.weigh(v_powered)):
            pull = np.bincount(codes.ravel(), weights.ravel(), len(self.slots))
            sums[start, POWERED, :, 1:] = p_powered[start] * pull
        return sums, block.weigh(loss).sum(axis=-1)


def _class_memberships(codes: Ints, p: Floats, v: Floats) -> Floats:
    """Eq. 8: γ[j, i] = Σ_l P[j, x_il]·v[l, i], a cluster at a time."""
    gammas = [np.einsum("slb,slb->sb", p[:, j].take(codes, axis=-1), v) for j in range(p.shape[1])]
    return np.stack(gammas, axis=1)


def _is_largest(u: Floats) -> np.ndarray:
    """Categories tie often, and rounding error must not choose a row's cluster."""
    return u >= u.max(axis=-2, keepdims=True) * (1 - 1e-11)


def _level_ties(u: Floats) -> Floats:
    return np.maximum(u, _is_largest(u) * u.max(axis=-2, keepdims=True))


def _without_constant(coefficients: Floats) -> Floats:
    return np.concatenate([np.zeros_like(coefficients[..., :1]), coefficients], axis=-1)
