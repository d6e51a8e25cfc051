"""Which columns go together: a χ² test for each pair, on ranks and on common categories."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._engine.blocks import Block
from sfumato._engine.products import product
from sfumato.kprototypes.parts import Layout
from sfumato.kprototypes.scales import hidden_by_ties

MOST_LEVELS = 16  # of a column; its rarer ones are pooled
LEAST_ROWS = 5  # of a level, for χ² to hold
RANKS_SUFFICE = 0.6  # if they hold this share of the dependence that the labels show
MOST_PARTNERS = 512  # in a wider table, columns are tested against only this many features


@dataclass(frozen=True)
class Dependence:
    """For each column (numbers, then categories) and each earlier or later partner among them."""

    r_squared: Floats  # (columns, partners): Spearman's ρ², or the sum of squared correlations
    freedom: Ints  # (columns,), 1 for a number, and one less than its levels for a category
    ties: Floats  # (columns,), the share of a number's variance of ranks that its ties hide
    positions: Ints  # (columns,) in the table, which two bounds of an interval share
    n_numbers: int
    n_rows: float

    @classmethod
    def of(cls, block: Block, layout: Layout, positions: list[int]) -> "Dependence":
        weights = block.row_weights()
        z, _, gaps, _ = layout.split(block.dense)
        features, ties = [], np.zeros(len(positions))
        for at, values in enumerate(z):
            ranks, ties[at] = _ranks(values, weights * (1 - gaps[at]) if len(gaps) else weights)
            features.append(ranks[None])
        if block.onehot is not None:
            codes = zip(block.onehot.columns(), layout.slots.n_levels, strict=True)
            features += [_indicators(own, n_levels, weights) for own, n_levels in codes]

        widths = np.array([len(own) for own in features])
        firsts = widths.cumsum() - widths
        n_partners = np.count_nonzero(firsts < MOST_PARTNERS)
        stacked = np.concatenate(features)
        products = np.square(product(stacked, stacked[: widths[:n_partners].sum()].T))
        r_squared = np.add.reduceat(np.add.reduceat(products, firsts), firsts[:n_partners], axis=1)
        freedom = np.add.reduceat(np.vecdot(stacked, stacked), firsts).round().astype(int)
        return cls(r_squared, freedom, ties, np.array(positions), len(z), float(weights.sum()))

    def better_forms(self) -> Mask:
        """Every column, but an ordered answer only by rank or only by label.

        Ranks need fewer parameters and can correlate, but are blind to a group that picks both ends
        of a scale. So they are used where they hold most of the answer's dependence on the rest.
        """
        used = np.ones(len(self.freedom), dtype=bool)
        chi_squared, freedom = self._tests(used)
        beyond_chance = (chi_squared - freedom).sum(axis=1)
        labelled = {
            at: column for column, at in enumerate(self.positions) if column >= self.n_numbers
        }
        for by_rank, at in enumerate(self.positions[: self.n_numbers]):
            if (by_label := labelled.get(at)) is not None:
                used[by_rank] = beyond_chance[by_rank] >= RANKS_SUFFICE * beyond_chance[by_label]
                used[by_label] = not used[by_rank]
        return used

    def repeats(self, used: Mask) -> Mask:
        """The columns that give an earlier one again, in other units or under other labels.

        Numbers must agree in rank up to their rounding. Categories must agree exactly, and as a
        pair: three or more that agree are evidence of groups.
        """
        n_partners = self.r_squared.shape[1]
        columns = np.arange(len(self.freedom))
        is_number = columns < self.n_numbers
        larger = np.maximum(self.freedom[:, None], self.freedom[:n_partners])
        unexplained = 1 - self.r_squared / np.maximum(larger, 1)
        by_rounding = np.minimum(0.002 + 1.5 * (self.ties[:, None] + self.ties[:n_partners]), 0.02)
        are_numbers = is_number[:, None] & is_number[:n_partners]
        are_same = (unexplained < np.where(are_numbers, by_rounding, 1e-9)) & self._pairs(used)

        is_copy = (are_same & (columns[:n_partners] < columns[:, None])).any(axis=1)
        return is_copy & (is_number | (are_same.sum(axis=1) == 1)) & (self.n_rows >= 20)

    def p_values(self, used: Mask) -> tuple[Floats, float]:
        """How likely such dependence is by chance: each column's on the rest, and all together."""
        chi_squared, freedom = self._tests(used)
        of_each = chdtrc(np.maximum(freedom.sum(axis=1), 1), chi_squared.sum(axis=1))
        once = np.tril(freedom > 0)
        return of_each, float(chdtrc(max(freedom[once].sum(), 1), chi_squared[once].sum()))

    def _tests(self, used: Mask) -> tuple[Floats, Ints]:
        """Each pair's χ² and degrees of freedom, which are 0 if it is not to be tested."""
        tested = self._pairs(used)
        freedom = np.outer(self.freedom, self.freedom[: tested.shape[1]])
        return (self.n_rows - 1) * self.r_squared * tested, freedom * tested

    def _pairs(self, used: Mask) -> Mask:
        """(columns, partners): both are in use, and are not from one column of the table."""
        n_partners = self.r_squared.shape[1]
        differ = self.positions[:, None] != self.positions[:n_partners]
        return differ & used[:, None] & used[:n_partners]


def _ranks(values: Floats, weights: Floats) -> tuple[Floats, float]:
    """Centred ranks times √weight, of length 1; and the variance that their ties hide."""
    codes = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(codes, weights) / max(weights.sum(), 1e-300)
    ranks = (shares.cumsum() - shares / 2 - 0.5)[codes] * np.sqrt(weights)
    length = np.sqrt(ranks @ ranks)
    return ranks / length if length > 1e-9 else 0 * ranks, hidden_by_ties(shares)


def _indicators(codes: Ints, n_levels: int, weights: Floats) -> Floats:
    """Centred indicators (levels, b) times √weight, scaled so that products give Pearson's χ²."""
    weights = weights * (codes < n_levels)
    counts = np.bincount(codes, weights, n_levels + 1)
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    has_level = codes == commonest[counts[commonest] >= LEAST_ROWS, None]
    has_level = np.vstack([has_level, ~has_level.any(axis=0)])
    counts = (has_level @ weights)[:, None]
    centred = has_level - counts / max(weights.sum(), 1e-300)
    return centred * np.sqrt(weights) / np.sqrt(np.maximum(counts, 1e-300))
