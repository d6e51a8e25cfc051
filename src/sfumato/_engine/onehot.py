"""Categorical columns as sparse one-hot features."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sfumato._engine.arrays import Floats, Ints


class Slots:
    """Lays m attributes along one axis of c slots: one for each category, then one for "unknown".

    Neighbouring attributes are packed into one code of at most `packed_levels` levels, which
    divides the work of a sparse product by the number in the pack.

    >>> slots = Slots([2, 3])
    >>> slots.known.astype(int), slots.total(np.arange(7.0))
    (array([1, 1, 0, 1, 1, 1, 0]), array([ 3., 18.]))
    """

    def __init__(self, n_levels: Sequence[int], packed_levels: int = 1) -> None:
        self.n_levels = np.array(n_levels, dtype=int)
        self.sizes = self.n_levels + 1
        self.starts = self.sizes.cumsum() - self.sizes
        self.attribute = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self.known = np.ones(len(self.attribute), dtype=bool)
        self.known[self.starts + self.n_levels] = False
        self.packs: list[list[int]] = []
        for attribute, size in enumerate(self.sizes):
            if not self.packs or prod(self.sizes[self.packs[-1]]) * size > packed_levels:
                self.packs.append([])
            self.packs[-1].append(attribute)
        self.unpack = self._unpacking() if len(self.packs) < len(self.sizes) else None

    def __len__(self) -> int:
        return len(self.attribute)

    def _unpacking(self) -> sparse.csr_array:
        """The 0/1 matrix that takes each packed code to its slots."""
        slots = [
            np.indices(tuple(self.sizes[pack])).reshape(len(pack), -1).T + self.starts[pack]
            for pack in self.packs
        ]
        indices = np.concatenate(slots, axis=None)
        lengths = np.concatenate([np.full(*part.shape) for part in slots])
        return sparse.csr_array((np.ones(len(indices)), indices, np.r_[0, lengths.cumsum()]))

    def pack(self, codes: Sequence[Ints]) -> Ints:
        """m columns of codes to (b, packs) indices."""
        packed, offset = np.empty((len(self.packs), len(codes[0])), dtype=np.int32), 0
        for row, (first, *others) in zip(packed, self.packs, strict=True):
            row[:], size = codes[first], int(self.sizes[first])
            for attribute in others:
                row *= self.sizes[attribute]
                row += codes[attribute]
                size *= int(self.sizes[attribute])
            row += offset
            offset += size
        return np.ascontiguousarray(packed.T)

    def total(self, values: Floats) -> Floats:
        """Sum within attributes: (..., c) to (..., m)."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, values: NDArray) -> NDArray:
        """Repeat for each slot of an attribute: (..., m) to (..., c)."""
        return values.take(self.attribute, axis=-1)


@lru_cache(maxsize=4)
def _shared_ones(size: int) -> Floats:
    return np.ones(size)


class OneHot:
    """The (c, b) one-hot features of a block, stored as its packed codes."""

    def __init__(self, slots: Slots, codes: Ints) -> None:
        self.slots, self.codes = slots, codes

    def __reduce__(self) -> tuple[type, tuple[Slots, Ints]]:
        return OneHot, (self.slots, self.codes)  # the matrices are cheaper to rebuild than to send

    @cached_property
    def _by_row(self) -> sparse.csr_array:
        n_rows, n_packs = self.codes.shape
        width = len(self.slots) if self.slots.unpack is None else self.slots.unpack.shape[0]
        pointers = np.arange(0, self.codes.size + 1, n_packs, dtype=np.int32)
        arrays = _shared_ones(self.codes.size), self.codes.ravel(), pointers
        return sparse.csr_array(arrays, shape=(n_rows, width))

    @cached_property
    def _by_code(self) -> sparse.csc_array:
        return self._by_row.T

    def dot(self, table: Floats) -> Floats:
        """(r, c) to (r, b)."""
        unpack = self.slots.unpack
        return (self._by_row @ (table.T if unpack is None else unpack @ table.T)).T

    def sums(self, weights: Floats) -> Floats:
        """(r, b) to (r, c)."""
        sums = self._by_code @ weights.T
        return (sums if self.slots.unpack is None else self.slots.unpack.T @ sums).T

    def features(self, rows: Ints) -> Floats:
        """(r,) row numbers to (r, c)."""
        codes, unpack = self.codes[rows], self.slots.unpack
        if unpack is not None:
            codes = unpack[codes.ravel()].indices.reshape(len(rows), -1)
        features = np.zeros((len(rows), len(self.slots)))
        np.put_along_axis(features, codes, 1.0, axis=1)
        return features
