"""Where a table lives: in this process, or in the partitions of a Dask collection."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from numpy.typing import ArrayLike

from sfumato._columns.table import Table, TableLike
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Blocks, LocalBlocks

T = TypeVar("T")
Encode = Callable[[Table], LocalBlocks]


class Source(Protocol):
    """A table in one or more partitions."""

    head: Table  # at least the first row, for the names of the columns
    n_rows: int

    @property
    def is_all_in_sample(self) -> bool: ...

    def sample(self) -> Table:
        """Rows enough to tell what each column is: all of them, if they are in memory."""

    def without(self, rows: Sequence[int]) -> "Source":
        """The other rows of a frame that is all in its `sample`."""

    def map(self, function: Callable[[Table], Table]) -> "Source":
        """The same rows, with the function applied to every partition."""

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        """Combine the function's result for every partition."""

    def blocks(self, encode: Encode, keep: bool = False) -> Blocks:
        """The encoded rows. `keep` says that they will be read many times."""

    def argmax(self, memberships: Floats) -> Ints:
        """Labels (n,) from memberships (n, k)."""


class LocalSource:
    """A `Source` of one partition, in this process."""

    is_all_in_sample = True

    def __init__(self, table: Table) -> None:
        self.head = table
        self.n_rows = len(table)

    def sample(self) -> Table:
        return self.head

    def without(self, rows: Sequence[int]) -> Source:
        return LocalSource(self.head.without(rows))

    def map(self, function: Callable[[Table], Table]) -> Source:
        return LocalSource(function(self.head))

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        return function(self.head)

    def blocks(self, encode: Encode, keep: bool = False) -> Blocks:
        return encode(self.head).cached() if keep else encode(self.head)

    def argmax(self, memberships: Floats) -> Ints:
        return memberships.argmax(axis=1)


def open_source(X: TableLike, weights: ArrayLike | None = None) -> Source:
    """A table of any kind, with the weights of its rows."""
    if hasattr(type(X), "__dask_graph__"):
        from sfumato._columns.distributed import DaskSource

        return DaskSource.of(X, weights)
    return LocalSource(Table(X, weights))
