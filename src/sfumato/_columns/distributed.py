"""Dask arrays and frames: each pass maps the in-memory kernel over the partitions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeAlias, TypeVar

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from distributed import get_client
from distributed.system import MEMORY_LIMIT
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block, LocalBlocks

T = TypeVar("T")
DaskTable: TypeAlias = da.Array | pd.DataFrame  # a Dask frame has the methods of a pandas one

FAN_IN = 16
SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 10_000_000  # at most, to tell what each column is
MEMORY_SHARE = 0.3  # encoded rows are kept if they fit in this much of it, and else read anew


def _tree_reduce(
    function: Callable[..., T], combine: Callable[[T, T], T], parts: Sequence[Delayed]
) -> T:
    # As nodes of their own, the functions and the tables in them are sent once.
    lazy_function, lazy_combine = delayed([function, combine], traverse=False, nout=2)
    results = [lazy_function(part) for part in parts]
    while len(results) > 1:
        groups = [results[first : first + FAN_IN] for first in range(0, len(results), FAN_IN)]
        results = [delayed(reduce)(lazy_combine, group) for group in groups]
    return dask.compute(results[0], optimize_graph=False)[0]


def _memory() -> float:
    try:
        workers = get_client().scheduler_info(n_workers=-1)["workers"].values()
    except ValueError:  # no cluster: Dask works in this process
        return MEMORY_LIMIT
    return sum(worker["memory_limit"] or MEMORY_LIMIT / len(workers) for worker in workers)


@dataclass(frozen=True)
class DaskBlocks:
    """Partitions of `LocalBlocks`."""

    parts: Sequence[Delayed]
    fresh: Sequence[Delayed]  # the same unpersisted, so that lazy results hold no memory
    lengths: Sequence[int]

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    def reduce(self, function: Callable[[Block], T], combine: Callable[[T, T], T]) -> T:
        of_part = partial(LocalBlocks.reduce, function=function, combine=combine)
        return _tree_reduce(of_part, combine, self.parts)

    def stack(
        self, function: Callable[[Block], NDArray], shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> NDArray:
        of_part = delayed(partial(LocalBlocks.stack, function=function, shape=shape, dtype=dtype))
        pieces = zip(map(of_part, self.fresh), self.lengths, strict=True)
        return da.concatenate([da.from_delayed(piece, (n, *shape), dtype) for piece, n in pieces])


@dataclass
class DaskSource:
    """A `Source` whose partitions are lazy `Table`s, none of them empty."""

    tables: list[Delayed]
    lengths: list[int]
    head: Table
    n_rows: int
    sampled: Table | None = None

    @classmethod
    def of(cls, X: DaskTable, weights: ArrayLike | None) -> "DaskSource":
        """From a Dask array or frame, and the weights of its rows."""
        if isinstance(X, da.Array):
            X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
        parts, lengths = _partitions(X)
        if not sum(lengths):
            raise ValueError("The table is empty: it has no rows.")
        starts = np.cumsum([0, *lengths[:-1]]).tolist()
        pieces = zip(parts, _aligned(weights, lengths), starts, lengths, strict=True)
        tables = [delayed(Table)(part, own, start) for part, own, start, n in pieces if n]
        head = Table(delayed(_rows)(tables[0], slice(1)).compute())
        return cls(tables, [n for n in lengths if n], head, sum(lengths))

    @property
    def is_all_in_sample(self) -> bool:
        return self._step == 1

    @property
    def _step(self) -> int:
        return math.ceil(self.n_rows / min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.head.names)))

    def sample(self) -> Table:
        if self.sampled is None:
            evenly = slice(None, None, self._step)
            parts = dask.compute(*(delayed(_rows)(table, evenly) for table in self.tables))
            self.sampled = Table(pd.concat(parts) if self.head.is_frame else np.concatenate(parts))
        return self.sampled

    def without(self, rows: Sequence[int]) -> "DaskSource":
        tables: list[Delayed] = []
        lengths: list[int] = []
        starts = np.cumsum([0, *self.lengths[:-1]]).tolist()
        for table, start, length in zip(self.tables, starts, self.lengths, strict=True):
            own = [row - start for row in rows if start <= row < start + length]
            if len(own) < length:
                tables.append(delayed(Table.without)(table, own, sum(lengths)))
                lengths.append(length - len(own))
        sampled = self.sample().without(rows)
        return DaskSource(tables, lengths, Table(_rows(sampled, slice(1))), sum(lengths), sampled)

    def map(self, function: Callable[[Table], Table]) -> "DaskSource":
        of_part = delayed(function, traverse=False)
        tables = list(map(of_part, self.tables))
        return DaskSource(tables, self.lengths, function(self.head), self.n_rows)

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        return _tree_reduce(function, combine, self.tables)

    def argmax(self, memberships: Floats) -> Ints:
        # Dask's own argmax would leave the fitted estimator unfit to pickle.
        return da.map_blocks(np.argmax, memberships, axis=1, drop_axis=1, dtype=np.intp)

    def blocks(self, encode: Callable[[Table], LocalBlocks], keep: bool = False) -> DaskBlocks:
        fresh = list(map(delayed(encode, traverse=False), self.tables))
        if keep and self._encoded_bytes(encode) < MEMORY_SHARE * _memory():
            kept = dask.persist(*map(delayed(LocalBlocks.cached), fresh))
            return DaskBlocks(kept, fresh, self.lengths)
        return DaskBlocks(fresh, fresh, self.lengths)

    def _encoded_bytes(self, encode: Callable[[Table], LocalBlocks]) -> int:
        row = encode(self.head).make(slice(0, 1))
        return self.n_rows * (row.dense.nbytes + (row.onehot.codes.nbytes if row.onehot else 0))


def _rows(table: Table, span: slice) -> pd.DataFrame | np.ndarray:
    data = table.data
    return data[span].copy() if isinstance(data, np.ndarray) else data.iloc[span].copy()


def _partitions(collection: DaskTable) -> tuple[list[Delayed], list[int]]:
    parts = collection.to_delayed()
    if isinstance(collection, da.Array):
        parts = parts.ravel().tolist()
        if not np.isnan(collection.shape[0]):
            return parts, list(collection.chunks[0])
    return parts, list(dask.compute(*map(delayed(len), parts)))


def _aligned(weights: ArrayLike | None, lengths: list[int]) -> Sequence[Delayed | ArrayLike | None]:
    """Sample weights, cut as the rows are."""
    if weights is None or np.isscalar(weights):
        return [weights] * len(lengths)
    if hasattr(weights, "to_dask_array"):
        weights = weights.to_dask_array(lengths=True)
    lazy = da.asarray(weights)
    if np.isnan(lazy.size):
        lazy = lazy.copy().compute_chunk_sizes()
    if lazy.shape != (sum(lengths),):
        raise ValueError(f"sample_weight has shape {lazy.shape}, not ({sum(lengths)},).")
    return lazy.rechunk((tuple(lengths),)).to_delayed().tolist()
