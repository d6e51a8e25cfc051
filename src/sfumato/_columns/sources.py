"""Where a table lives: in this process, or in the partitions of a Dask collection."""

from collections.abc import Callable
from typing import Protocol, TypeAlias, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Blocks, LocalBlocks

T = TypeVar("T")
TableLike: TypeAlias = pd.DataFrame | ArrayLike  # or a Dask frame or array
Encode = Callable[[Table], LocalBlocks]


class Source(Protocol):
    head: Table  # at least the first row, for the names of the columns
    n_rows: int

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        """Combine the function's result for every partition."""

    def blocks(self, encode: Encode, keep: bool = False) -> Blocks:
        """The encoded rows. `keep` says that they will be read many times."""

    def argmax(self, memberships: Floats) -> Ints:
        """Labels (n,) from memberships (n, k)."""


class LocalSource:
    def __init__(self, X: TableLike, weights: ArrayLike | None) -> None:
        self.head = Table(X, weights)
        self.n_rows = len(self.head)

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        return function(self.head)

    def blocks(self, encode: Encode, keep: bool = False) -> Blocks:
        return encode(self.head).cached() if keep else encode(self.head)

    def argmax(self, memberships: Floats) -> Ints:
        return memberships.argmax(axis=1)


def open_source(X: TableLike, weights: ArrayLike | None = None) -> Source:
    if hasattr(X, "__dask_graph__"):
        from sfumato._columns.distributed import DaskSource

        return DaskSource(X, weights)
    return LocalSource(X, weights)
