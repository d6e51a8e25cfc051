"""Dask arrays and frames: each pass maps the in-memory kernel over the partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed
from distributed import get_client
from distributed.system import MEMORY_LIMIT
from numpy.typing import DTypeLike

from sfumato._columns.table import Table
from sfumato._engine.blocks import Block, LocalBlocks

T = TypeVar("T")

FAN_IN = 16
MEMORY_SHARE = 0.3  # encoded rows are kept if they fit in this much of it, and else read anew


def _tree_reduce(function: Callable, combine: Callable, parts: Sequence[Delayed]) -> Any:
    # As nodes of their own, the functions and the tables in them are sent once.
    function, combine = delayed([function, combine], traverse=False, nout=2)
    results = [function(part) for part in parts]
    while len(results) > 1:
        groups = [results[first : first + FAN_IN] for first in range(0, len(results), FAN_IN)]
        results = [delayed(reduce)(combine, group) for group in groups]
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
        self, function: Callable[[Block], Any], shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> Any:
        of_part = delayed(partial(LocalBlocks.stack, function=function, shape=shape, dtype=dtype))
        pieces = zip(map(of_part, self.fresh), self.lengths, strict=True)
        return da.concatenate([da.from_delayed(piece, (n, *shape), dtype) for piece, n in pieces])


class DaskSource:
    def __init__(self, X: Any, weights: Any) -> None:
        if isinstance(X, da.Array):
            X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
        parts, lengths = _partitions(X)
        if not sum(lengths):
            raise ValueError("The table is empty: it has no rows.")
        starts = np.cumsum([0, *lengths[:-1]]).tolist()
        pieces = zip(parts, _aligned(weights, lengths), starts, lengths, strict=True)
        self.tables = [delayed(Table)(part, w, start) for part, w, start, n in pieces if n]
        self.lengths, self.n_rows = [n for n in lengths if n], sum(lengths)
        self.head: Table = delayed(_head)(self.tables[0]).compute()

    def reduce(self, function: Callable[[Table], T], combine: Callable[[T, T], T]) -> T:
        return _tree_reduce(function, combine, self.tables)

    def argmax(self, memberships: Any) -> Any:
        # Dask's own argmax would leave the fitted estimator unfit to pickle.
        return memberships.map_blocks(np.argmax, axis=1, drop_axis=1, dtype=np.intp)

    def blocks(self, encode: Callable[[Table], LocalBlocks], keep: bool = False) -> DaskBlocks:
        parts = fresh = list(map(delayed(encode, traverse=False), self.tables))
        if keep:
            row = encode(self.head).make(slice(0, 1))
            row_bytes = row.dense.nbytes + (row.onehot.codes.nbytes if row.onehot else 0)
            if row_bytes * self.n_rows < MEMORY_SHARE * _memory():
                parts = list(dask.persist(*map(delayed(LocalBlocks.cached), fresh)))
        return DaskBlocks(parts, fresh, self.lengths)


def _head(table: Table) -> Table:
    return Table((table.data.iloc if table.is_frame else table.data)[:1].copy())


def _partitions(collection: Any) -> tuple[list[Delayed], list[int]]:
    parts = collection.to_delayed()
    if isinstance(collection, da.Array):
        parts = parts.ravel().tolist()
        if not np.isnan(collection.shape[0]):
            return parts, list(collection.chunks[0])
    return parts, list(dask.compute(*map(delayed(len), parts)))


def _aligned(weights: Any, lengths: list[int]) -> list[Any]:
    """Sample weights, cut as the rows are."""
    if weights is None or np.isscalar(weights):
        return [weights] * len(lengths)
    if hasattr(weights, "to_dask_array"):
        weights = weights.to_dask_array(lengths=True)
    weights = da.asarray(weights)
    if np.isnan(weights.size):
        weights = weights.copy().compute_chunk_sizes()
    if weights.shape != (sum(lengths),):
        raise ValueError(f"sample_weight has shape {weights.shape}, not ({sum(lengths)},).")
    return weights.rechunk((tuple(lengths),)).to_delayed().tolist()
