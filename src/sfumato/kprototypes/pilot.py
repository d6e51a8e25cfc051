"""The rows on which every choice is made: at most about 2,000, with no gaps and no stray rows.

Their number does not grow with the table, so neither does the number of groups found in them.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add

import numpy as np

from sfumato._engine.arrays import Floats, Mask
from sfumato._engine.blocks import Block, Blocks, LocalBlocks, join
from sfumato._engine.sampling import all_rows, distinct_rows, in_standard_order, position_draws
from sfumato.kprototypes import far
from sfumato.kprototypes.dependence import Dependence
from sfumato.kprototypes.features import MixedEncoder, dense_features
from sfumato.kprototypes.method import Covariance, Mixture

PILOT_ROWS = 2000
PILOT_ROWS_PER_CLUSTER = 64
N_DONORS = 256
CHANCE = 0.01  # the level of the tests for dependence


@dataclass(frozen=True)
class Pilot:
    """The rows, and what they show of the columns."""

    block: Block  # scattered rows have weight 0
    mixture: Mixture  # for the whole table, with independent numbers and without repeated columns
    is_related: Mask  # for each number and then each category: does it go with the others?
    has_dependence: bool

    @classmethod
    def of(cls, block: Block, encoder: MixedEncoder, n_clusters: int) -> "Pilot":
        """From some rows, which keep their order."""
        layout, d = encoder.layout, encoder.layout.n_numbers
        used = is_related = np.ones(len(encoder.positions), dtype=bool)
        mixture = Mixture(layout, "independent", encoder.rounding, used[:d], used[d:])
        filled = _filled(block, mixture)
        weights = block.row_weights() * ~far.is_scattered(layout.split(filled.dense).z)
        kept = replace(filled, weights=weights)
        if len(distinct_rows(LocalBlocks.of(kept), n_clusters)) == n_clusters:
            filled = kept

        p_value = 1.0
        if len(used) > 1:
            rows = replace(block, weights=filled.weights)
            dependence = Dependence.of(rows, layout, encoder.positions)
            used = dependence.better_forms()
            used &= ~dependence.repeats(used)
            of_each, p_value = dependence.p_values(used)
            is_related = of_each < CHANCE
        mixture = replace(mixture, used_numbers=used[:d], used_categories=used[d:])
        return cls(filled, mixture, is_related, p_value < CHANCE)

    @cached_property
    def blocks(self) -> LocalBlocks:
        return LocalBlocks.of(self.block)

    @cached_property
    def n_rows(self) -> float:
        return float(self.block.row_weights().sum())

    @property
    def z(self) -> Floats:
        return self.mixture.layout.split(self.block.dense).z

    def model(self, covariance: Covariance) -> Mixture:
        """The mixture to fit here. A category that goes with nothing can only mislead it."""
        used = self.mixture.used_categories
        related = used & self.is_related[self.mixture.layout.n_numbers :]
        if related.any() or self.mixture.used_numbers.any():
            used = related
        return replace(self.mixture, covariance=covariance, used_categories=used)


def draw_rows(blocks: Blocks, encoder: MixedEncoder, n_clusters: int, seed: int) -> Block:
    """All of a small table, or else a uniform sample and the rare groups that it missed."""
    n_wanted = max(PILOT_ROWS, PILOT_ROWS_PER_CLUSTER * n_clusters)
    if blocks.n_rows <= n_wanted:
        return in_standard_order(all_rows(blocks))
    n_counted = blocks.reduce(lambda block: np.count_nonzero(block.row_weights()), add)
    sample = join(blocks.reduce(partial(_drawn, n_wanted / n_counted, seed), add))
    parts = [sample]
    if encoder.layout.n_numbers and n_counted > n_wanted:
        parts += far.rare_groups(blocks, sample, encoder.layout)
    if len(distinct_rows(LocalBlocks.of(sample), n_clusters)) < n_clusters:
        parts += [block.take(np.array([row])) for block, row in distinct_rows(blocks, n_clusters)]
    return in_standard_order(join(parts))


def _drawn(chance: float, seed: int, block: Block) -> list[Block]:
    is_drawn = position_draws(seed, block.first_row, len(block)) < chance
    return [block.take(np.flatnonzero(is_drawn & (block.row_weights() > 0)))]


def with_effective_weights(block: Block) -> Block:
    """Weights that add up to Kish's effective number of rows, whatever their scale."""
    weights = block.row_weights() / block.row_weights().max()
    return replace(block, weights=weights * (weights.sum() / (weights @ weights)))


def _filled(block: Block, mixture: Mixture) -> Block:
    """Give each missing number the value of a similar row. A mean would lie between the groups."""
    z, _, gaps, _ = mixture.layout.split(block.dense)
    if not len(gaps):
        return block
    rng = np.random.default_rng(0)
    donors = rng.permutation(len(block))[:N_DONORS]
    distances = block.dot(mixture.distance_from(block.features(donors))).T
    distances += 0.1 * rng.random(distances.shape)  # rows that say little get any donor
    filled = z.copy()
    for column in np.flatnonzero(gaps.any(axis=1)):
        rows, able = gaps[column] > 0, gaps[column, donors] == 0
        if able.any():
            filled[column, rows] = z[column, donors[able][distances[rows][:, able].argmin(axis=1)]]
    return replace(block, dense=dense_features(filled))
