"""Encoded rows in cache-sized blocks, and the two products that every method is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sfumato._engine.arrays import Floats, Ints, Mask, first_only
from sfumato._engine.onehot import OneHot
from sfumato._engine.products import product
from sfumato._engine.threads import thread_map, thread_reduce

T = TypeVar("T")

# Large enough that threads seldom wait for the interpreter lock, small enough to stay in cache.
BLOCK_CELLS = 2**18
FEWEST_TO_COUNT = 10  # clusters, from which counting labels is quicker than a sparse product


@dataclass(frozen=True)
class Block:
    """b rows as f features: dense ones first, one-hot ones last, and zeros in any between."""

    n_features: int
    dense: Floats  # (at most f, b); the first feature is 1. It may be in single precision
    onehot: OneHot | None = None
    weights: Floats | None = None  # (b,)
    first_row: int = 0  # its position in the whole table

    def __len__(self) -> int:
        return self.dense.shape[1]

    def dot(self, coefficients: Floats) -> Floats:
        """coefficients @ features: (..., f) to (..., b), in the precision of the block."""
        flat = coefficients.reshape(-1, self.n_features)
        n_dense = len(self.dense)
        if self.onehot is None:
            result = product(flat[:, :n_dense].astype(self.dense.dtype, copy=False), self.dense)
        else:
            from_dense = product(flat[:, :n_dense], self.dense) if n_dense > 1 else flat[:, :1]
            from_onehot = self.onehot.dot(flat[:, -len(self.onehot.slots) :])
            result = np.add(from_dense, from_onehot, order="C")
        return result.reshape(*coefficients.shape[:-1], -1)

    def sums(self, pull: Floats) -> Floats:
        """(pull · weights) @ features.T: (..., b) to (..., f)."""
        flat = self.weigh(pull).reshape(-1, len(self))
        sums = np.zeros((len(flat), self.n_features))
        in_own_precision = flat.astype(self.dense.dtype, copy=False)
        sums[:, : len(self.dense)] = product(in_own_precision, self.dense.T)
        if self.onehot is not None:
            sums[:, -len(self.onehot.slots) :] = self.onehot.sums(flat)
        return sums.reshape(*pull.shape[:-1], -1)

    def hard_sums(self, wins: Mask) -> Floats:
        """Sums (s, k, f) with each row in the first of its winning clusters (s, k, b)."""
        n_starts, k, _ = wins.shape
        members = first_only(wins).astype(float)
        if self.onehot is None or k < FEWEST_TO_COUNT or n_starts > 1:
            return self.sums(members)
        sums = replace(self, onehot=None).sums(members)
        labels = product(members[0].T, np.arange(float(k))).astype(np.int32)  # a quick argmax
        sums[0, :, -len(self.onehot.slots) :] = self.onehot.counts(labels, k, self.weights)
        return sums

    def weigh(self, values: Floats) -> Floats:
        """Multiply (..., b) by the rows' weights."""
        return values if self.weights is None else values * self.weights

    def row_weights(self) -> Floats:
        """(b,), all 1 if no weights were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def features(self, rows: Ints) -> Floats:
        """Row numbers of any shape to (..., f)."""
        features = np.zeros((rows.size, self.n_features))
        features[:, : len(self.dense)] = self.dense[:, rows.ravel()].T
        if self.onehot is not None:
            features[:, -len(self.onehot.slots) :] = self.onehot.features(rows.ravel())
        return features.reshape(*rows.shape, self.n_features)

    def take(self, rows: Ints, weights: Floats | None = None) -> "Block":
        """Some of the rows, under new weights if given."""
        if weights is None and self.weights is not None:
            weights = self.weights[rows]
        onehot = self.onehot and OneHot(self.onehot.slots, self.onehot.codes[rows])
        return Block(self.n_features, self.dense.take(rows, axis=1), onehot, weights)


def join(parts: Sequence[Block]) -> Block:
    """Several blocks as one."""
    first = parts[0]
    if len(parts) == 1:
        return first
    weights = np.concatenate([part.row_weights() for part in parts])
    dense = np.zeros((max(len(part.dense) for part in parts), len(weights)))
    begin = 0
    for part in parts:
        dense[: len(part.dense), begin : begin + len(part)] = part.dense
        begin += len(part)
    codes = [part.onehot.codes for part in parts if part.onehot]
    onehot = first.onehot and OneHot(first.onehot.slots, np.concatenate(codes))
    return Block(first.n_features, dense, onehot, weights)


def block_spans(n_rows: int, n_columns: int, n_clusters: int, stretch: int = 1) -> list[slice]:
    """Cut rows into blocks. The cuts depend on the shape alone, never on the machine.

    Blocks may be `stretch` times as long, while that leaves four of them.

    >>> block_spans(40_000, 10, 8)
    [slice(0, 20000, None), slice(20000, 40000, None)]
    """
    cells_in_a_row = max(n_clusters, n_columns // 2, 4)
    most_rows = max(256, BLOCK_CELLS // cells_in_a_row)
    n_blocks = ceil(n_rows / most_rows)
    n_blocks = max(ceil(n_blocks / stretch), min(n_blocks, 4))
    if n_blocks > 2:
        n_blocks = 4 * ceil(n_blocks / 4)  # so that two or four threads get even shares
    length = ceil(n_rows / n_blocks)
    return [slice(begin, min(begin + length, n_rows)) for begin in range(0, n_rows, length)]


class Blocks(Protocol):
    """All the blocks of a table, wherever they are kept."""

    @property
    def n_rows(self) -> int: ...

    def reduce(self, function: Callable[[Block], T], combine: Callable[[T, T], T]) -> T:
        """Combine the function's result for every block, in row order."""

    def stack(
        self, function: Callable[[Block], NDArray], shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> NDArray:
        """Stack the function's (b, *shape) result for every block. On Dask it is lazy."""


@dataclass(frozen=True)
class LocalBlocks:
    """Blocks of one process, made on demand and worked on by threads."""

    spans: Sequence[slice]
    make: Callable[[slice], Block]

    @classmethod
    def of(cls, block: Block) -> "LocalBlocks":
        return cls([slice(0, len(block))], lambda _: block)

    @property
    def n_rows(self) -> int:
        return self.spans[-1].stop

    def cached(self) -> "LocalBlocks":
        """Make each block once, for a fit that passes over them many times."""
        made = thread_map(self.make, self.spans)
        by_first_row = {span.start: block for span, block in zip(self.spans, made, strict=True)}
        return LocalBlocks(self.spans, lambda span: by_first_row[span.start])

    def reduce(self, function: Callable[[Block], T], combine: Callable[[T, T], T]) -> T:
        return thread_reduce(lambda span: function(self.make(span)), combine, self.spans)

    def stack(
        self, function: Callable[[Block], NDArray], shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> NDArray:
        result = np.empty((self.n_rows, *shape), dtype)

        def fill(span: slice) -> None:
            result[span] = function(self.make(span))

        thread_map(fill, self.spans)
        return result
