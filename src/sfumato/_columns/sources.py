"""Where a table lives: in this process, or in the partitions of a Dask collection."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from sfumato._columns.table import Table
from sfumato._engine.blocks import LocalRows, Rows

T = TypeVar("T")
Encode = Callable[[Table], LocalRows]


class Source(Protocol):
    head: Table  # at least the first row, for the names of the columns
    n_rows: int

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        """Combine the function's result for every partition."""

    def rows(self, encode: Encode, keep: bool = False) -> Rows:
        """The encoded rows. `keep` says that they will be read many times."""

    def argmax(self, memberships: Any) -> Any:
        """Labels (n,) from memberships (n, k)."""


class LocalSource:
    def __init__(self, X: Any, weights: Any) -> None:
        self.head = Table(X, weights)
        self.n_rows = len(self.head)

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        return function(self.head)

    def rows(self, encode: Encode, keep: bool = False) -> Rows:
        return encode(self.head).cached() if keep else encode(self.head)

    def argmax(self, memberships: Any) -> Any:
        return memberships.argmax(axis=1)


def open_source(X: Any, weights: Any = None) -> Source:
    if hasattr(X, "__dask_graph__"):
        from sfumato._columns.distributed import DaskSource

        return DaskSource(X, weights)
    return LocalSource(X, weights)
