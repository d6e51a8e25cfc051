"""What scaling and category codes need to know of a table, in forms that add up over its parts."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import add

import numpy as np

from sfumato._columns.table import Numbers, Table
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import block_slices
from sfumato._engine.threads import thread_reduce

MAX_LEVELS = 10_000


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
        if weights is not None:
            values, weights = values[:, weights > 0], weights[weights > 0]
        low, high = values.min(axis=1, initial=np.inf), values.max(axis=1, initial=-np.inf)
        weight = float(values.shape[1] if weights is None else weights.sum())
        mean = (values.sum(axis=1) if weights is None else values @ weights) / (weight or 1)
        values -= mean[:, None]
        scatter = np.einsum("jb,jb->j", values if weights is None else values * weights, values)
        return cls(weight, mean, scatter, low, high)

    def __add__(self, other: "Moments") -> "Moments":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        shift = gap * (other.weight / (weight or 1))
        scatter = self.scatter + other.scatter + self.weight * gap * shift
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Moments(weight, self.mean + shift, scatter, low, high)


def survey_numbers(derive: Callable[[Floats, Floats], Floats], table: Table) -> Moments:
    """The moments of the quantities that `derive` makes of lower and upper bounds."""
    numbers = Numbers(table, range(len(table.names)), gaps_allowed=False)

    def of_block(rows: slice) -> Moments:
        weights = None if table.weights is None else table.weights[rows]
        return Moments.of(derive(*numbers.block(rows)), weights)

    return thread_reduce(of_block, add, block_slices(len(table), len(table.names), 16))


@dataclass(frozen=True)
class Levels:
    """The weight of each category of a column, with None for its missing cells."""

    weights: Counter[Hashable]  # empty past the limit, so that an identifier costs no memory
    n_levels: int  # of the cells that are not missing; past the limit, an upper bound
    n_cells: int

    def __add__(self, other: "Levels") -> "Levels":
        weights, n_levels = Counter[Hashable](), self.n_levels + other.n_levels
        if max(self.n_levels, other.n_levels) <= MAX_LEVELS:
            weights = self.weights + other.weights
            n_levels = len(weights) - (None in weights)
        return Levels(weights, n_levels, self.n_cells + other.n_cells)

    @property
    def is_identifier(self) -> bool:
        """Whether most categories must be on one row only, and so say nothing about groups."""
        return self.n_levels > max(20, self.n_cells / 2) or self.n_levels == self.n_cells >= 8

    def labels(self, name: Hashable) -> list[Hashable]:
        """Commonest first, which is how ties between modes are settled."""
        if self.n_levels > MAX_LEVELS:
            raise ValueError(
                f"Column {name!r} has more than {MAX_LEVELS:,} categories, which is the limit. "
                "Drop it, or merge its rare categories."
            )
        return sorted(self.weights, key=lambda label: (-self.weights[label], str(label)))


def survey_levels(positions: Sequence[int], table: Table) -> list[Levels]:
    """The levels of each of some columns."""

    def of_column(position: int) -> Levels:
        codes, labels = table.factorize(position)
        counts = weights = np.bincount(codes + 1, minlength=len(labels) + 1)
        if table.weights is not None:
            counts = np.bincount(codes[table.weights > 0] + 1, minlength=len(counts))
            weights = np.bincount(codes + 1, table.weights, len(counts))
        n_levels, found = int(np.count_nonzero(counts[1:])), Counter[Hashable]()
        if n_levels <= MAX_LEVELS:
            found.update(dict(zip([None, *labels.tolist()], weights.tolist(), strict=True)))
        return Levels(+found, n_levels, int(counts[1:].sum()))

    return table.map_columns(of_column, positions)


def add_each(first: list[Levels], second: list[Levels]) -> list[Levels]:
    return list(map(add, first, second))
