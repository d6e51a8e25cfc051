"""Encoded rows in cache-sized blocks, and the two products that every model is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.onehot import OneHot
from sfumato._engine.threads import thread_map, thread_reduce

T = TypeVar("T")

# Large enough that threads seldom wait for the interpreter lock, small enough to stay in cache.
BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class Block:
    """b rows as f features: dense ones first, one-hot ones last, and zeros in any between."""

    n_features: int
    dense: Floats  # (at most f, b); its first row is all ones
    onehot: OneHot | None = None
    weights: Floats | None = None  # (b,)
    start: int = 0  # the first row's position in the whole table

    def __len__(self) -> int:
        return self.dense.shape[1]

    def dot(self, table: Floats) -> Floats:
        """table @ features: (..., f) to (..., b)."""
        flat = table.reshape(-1, self.n_features)
        result = flat[:, : len(self.dense)] @ self.dense if len(self.dense) > 1 else flat[:, :1]
        if self.onehot:
            result = np.add(result, self.onehot.dot(flat[:, -len(self.onehot.slots) :]), order="C")
        elif len(self.dense) == 1:
            result = result.repeat(len(self), axis=1)
        return result.reshape(*table.shape[:-1], -1)

    def sums(self, memberships: Floats) -> Floats:
        """Weighted memberships @ features.T: (..., b) to (..., f)."""
        flat = self.weigh(memberships).reshape(-1, len(self))
        sums = np.zeros((len(flat), self.n_features))
        # Unlike `@`, `dot` releases the interpreter lock even when its result is small.
        sums[:, : len(self.dense)] = np.dot(flat, self.dense.T)
        if self.onehot:
            sums[:, -len(self.onehot.slots) :] = self.onehot.sums(flat)
        return sums.reshape(*memberships.shape[:-1], -1)

    def weigh(self, values: Floats) -> Floats:
        """Multiply (..., b) by the sample weights."""
        return values if self.weights is None else values * self.weights

    def features(self, rows: Ints) -> Floats:
        """Row numbers of any shape to (..., f)."""
        features = np.zeros((rows.size, self.n_features))
        features[:, : len(self.dense)] = self.dense[:, rows.ravel()].T
        if self.onehot:
            features[:, -len(self.onehot.slots) :] = self.onehot.features(rows.ravel())
        return features.reshape(*rows.shape, self.n_features)

    def take(self, rows: Ints, weights: Floats | None = None) -> "Block":
        """Some of the rows, under new weights if given."""
        if weights is None and self.weights is not None:
            weights = self.weights[rows]
        onehot = self.onehot and OneHot(self.onehot.slots, self.onehot.codes[rows])
        return Block(self.n_features, self.dense.take(rows, axis=1), onehot, weights)


def join(blocks: Sequence[Block]) -> Block:
    """Several blocks as one."""
    first = blocks[0]
    if len(blocks) == 1:
        return first
    dense = np.zeros((max(len(block.dense) for block in blocks), sum(map(len, blocks))))
    weights, start = np.ones(dense.shape[1]), 0
    for block in blocks:
        rows = slice(start, start := start + len(block))
        dense[: len(block.dense), rows] = block.dense
        weights[rows] = block.weigh(weights[rows])
    codes = [block.onehot.codes for block in blocks if block.onehot]
    onehot = first.onehot and OneHot(first.onehot.slots, np.concatenate(codes))
    return Block(first.n_features, dense, onehot, weights)


def block_slices(n_rows: int, n_columns: int, n_clusters: int) -> list[slice]:
    """Cut rows into blocks. The cuts depend on the shape alone, never on the machine.

    >>> block_slices(40_000, 10, 8)
    [slice(0, 20000, None), slice(20000, 40000, None)]
    """
    n_blocks = -(-n_rows // max(256, BLOCK_CELLS // max(n_clusters, n_columns // 2, 4)))
    size = -(-n_rows // (n_blocks if n_blocks < 3 else n_blocks + -n_blocks % 4))  # even shares
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


class Rows(Protocol):
    """All the blocks of a table, wherever they are kept."""

    def __len__(self) -> int: ...

    def reduce(self, function: Callable[[Block], T], combine: Callable[[T, T], T]) -> T:
        """Combine the function's result for every block, in row order."""

    def stack(
        self, function: Callable[[Block], Any], shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> Any:
        """Stack the function's (b, *shape) result for every block."""


@dataclass(frozen=True)
class LocalRows:
    """Blocks of one process, made on demand and worked on by threads."""

    slices: Sequence[slice]
    make: Callable[[slice], Block]

    @classmethod
    def of(cls, block: Block) -> "LocalRows":
        return cls([slice(0, len(block))], lambda _: block)

    def __len__(self) -> int:
        return self.slices[-1].stop

    def cached(self) -> "LocalRows":
        """Make each block once, for a fit that passes over them many times."""
        made = thread_map(self.make, self.slices)
        blocks = {rows.start: block for rows, block in zip(self.slices, made, strict=True)}
        return LocalRows(self.slices, lambda rows: blocks[rows.start])

    def reduce(self, function: Callable[[Block], T], combine: Callable[[T, T], T]) -> T:
        return thread_reduce(lambda rows: function(self.make(rows)), combine, self.slices)

    def stack(
        self, function: Callable[[Block], Any], shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> Any:
        result = np.empty((len(self), *shape), dtype)

        def fill(rows: slice) -> None:
            result[rows] = function(self.make(rows))

        thread_map(fill, self.slices)
        return result
