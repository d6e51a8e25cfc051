"""The categories of a column and their weights, which add up over the parts of a table."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from operator import add

import numpy as np

from sfumato._columns.table import Table

MAX_LEVELS = 10_000


@dataclass(frozen=True)
class Levels:
    """The weight of each category of a column, with None for its missing cells."""

    weights: Counter[Hashable]  # empty past the limit, so that an identifier costs no memory
    n_levels: int  # of the cells that are not missing; past the limit, an upper bound
    n_cells: int

    def __add__(self, other: "Levels") -> "Levels":
        n_cells = self.n_cells + other.n_cells
        if max(self.n_levels, other.n_levels) > MAX_LEVELS:
            return Levels(Counter(), self.n_levels + other.n_levels, n_cells)
        weights = self.weights + other.weights
        return Levels(weights, len(weights) - (None in weights), n_cells)

    @property
    def is_constant(self) -> bool:
        """Whether every cell is the same, or every cell is missing."""
        return len(self.weights) == 1

    @property
    def is_identifier(self) -> bool:
        """Whether most categories must be on one row only, and so say nothing about groups."""
        return self.n_levels > max(20, self.n_cells / 2) or self.n_levels == self.n_cells >= 8


def survey_levels(positions: Sequence[int], table: Table) -> list[Levels]:
    """The levels of each of some columns."""

    def of_column(position: int) -> Levels:
        codes, labels = table.factorize(position)
        bins, n_bins = codes + 1, len(labels) + 1  # the first is for missing cells
        weights = np.bincount(bins, table.weights, n_bins)
        counts = weights
        if table.weights is not None:
            counts = np.bincount(bins[table.weights > 0], minlength=n_bins)
        n_levels, n_cells = int(np.count_nonzero(counts[1:])), int(counts[1:].sum())
        if n_levels > MAX_LEVELS:
            return Levels(Counter(), n_levels, n_cells)
        weighed = zip([None, *labels.tolist()], weights.tolist(), strict=True)
        found = Counter({label: weight for label, weight in weighed if weight})
        return Levels(found, n_levels, n_cells)

    return table.map_columns(of_column, positions)


def add_each(first: list[Levels], second: list[Levels]) -> list[Levels]:
    """The levels of some columns over two parts of a table."""
    return list(map(add, first, second))
