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
    >>> slots.known.astype(int), slots.sum_over_categories(np.arange(7.0))
    (array([1, 1, 0, 1, 1, 1, 0]), array([ 3., 18.]))
    """

    def __init__(self, n_levels: Sequence[int], packed_levels: int = 1) -> None:
        self.n_levels = np.array(n_levels, dtype=int)  # (m,), the paper's |h_l|
        self.widths = self.n_levels + 1
        self.firsts = self.widths.cumsum() - self.widths  # (m,), where each attribute begins
        self.attribute = np.repeat(np.arange(len(self.widths)), self.widths)  # (c,)
        self.known = np.ones(len(self.attribute), dtype=bool)
        self.known[self.firsts + self.n_levels] = False
        self.uniform = self.known / self.for_each_category(self.n_levels)  # (c,), 1 / |h_l|
        self.packs = self._packs(packed_levels)
        self.unpack = self._unpacking() if len(self.packs) < len(self.widths) else None

    def __len__(self) -> int:
        return len(self.attribute)

    def sum_over_categories(self, values: Floats) -> Floats:
        """Σ_t within each attribute: (..., c) to (..., m)."""
        return np.add.reduceat(values, self.firsts, axis=-1)

    def for_each_category(self, values: NDArray) -> NDArray:
        """Repeat an attribute's value for each of its slots: (..., m) to (..., c)."""
        return values.take(self.attribute, axis=-1)

    def pack(self, codes: Sequence[Ints]) -> Ints:
        """m columns of codes to (b, packs) indices."""
        packed = np.empty((len(self.packs), len(codes[0])), dtype=np.int32)
        offset = 0
        for code, pack in zip(packed, self.packs, strict=True):
            code[:] = codes[pack[0]]
            for attribute in pack[1:]:
                code *= self.widths[attribute]
                code += codes[attribute]
            code += offset
            offset += prod(self.widths[pack].tolist())
        return np.ascontiguousarray(packed.T)

    @cached_property
    def places(self) -> Ints:
        """(2, m): each attribute's pack, and its place in that pack."""
        pairs = [(at, place) for at, pack in enumerate(self.packs) for place in range(len(pack))]
        return np.array(pairs).T

    @cached_property
    def codes_of_slots(self) -> sparse.csr_array:
        """The transpose of `unpack`."""
        assert self.unpack is not None
        return self.unpack.T.tocsr()

    def _packs(self, packed_levels: int) -> list[list[int]]:
        packs: list[list[int]] = []
        for attribute, width in enumerate(self.widths):
            if not packs or prod(self.widths[packs[-1]]) * width > packed_levels:
                packs.append([])
            packs[-1].append(attribute)
        return packs

    def _unpacking(self) -> sparse.csr_array:
        """The 0/1 matrix that takes each packed code to its slots."""
        slots_of_codes = []
        for pack in self.packs:
            combinations = np.indices(tuple(self.widths[pack])).reshape(len(pack), -1).T
            slots_of_codes.append(combinations + self.firsts[pack])
        indices = np.concatenate(slots_of_codes, axis=None)
        lengths = np.concatenate([np.full(len(part), part.shape[1]) for part in slots_of_codes])
        return sparse.csr_array((np.ones(len(indices)), indices, np.r_[0, lengths.cumsum()]))


@lru_cache(maxsize=4)
def _shared_ones(length: int) -> Floats:
    return np.ones(length)


class OneHot:
    """The (c, b) one-hot features of a block, stored as its packed codes."""

    def __init__(self, slots: Slots, codes: Ints) -> None:
        self.slots = slots
        self.codes = codes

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

    def dot(self, coefficients: Floats) -> Floats:
        """(r, c) to (r, b)."""
        unpack = self.slots.unpack
        of_codes = coefficients.T if unpack is None else unpack @ coefficients.T
        return (self._by_row @ of_codes).T

    def sums(self, pull: Floats) -> Floats:
        """(r, b) to (r, c)."""
        return self._unpacked(self._by_code @ pull.T)

    def counts(self, labels: Ints, k: int, weights: Floats | None) -> Floats:
        """(b,) labels to (k, c): the sums of crisp memberships, at a cost that is free of k."""
        n_packs = self.codes.shape[1]
        data = self._by_row.data if weights is None else weights.repeat(n_packs)
        cells = self.codes.ravel(), labels.repeat(n_packs)
        of_codes = sparse.coo_array((data, cells), shape=(self._by_row.shape[1], k))
        return self._unpacked(of_codes.toarray())  # which adds up the repeats of a cell

    def _unpacked(self, of_codes: Floats) -> Floats:
        return (of_codes if self.slots.unpack is None else self.slots.codes_of_slots @ of_codes).T

    def columns(self) -> Ints:
        """Each attribute's own codes, (m, b)."""
        return np.ascontiguousarray((self._slots_of(self.codes) - self.slots.firsts).T)

    def features(self, rows: Ints) -> Floats:
        """(r,) row numbers to (r, c)."""
        features = np.zeros((len(rows), len(self.slots)))
        np.put_along_axis(features, self._slots_of(self.codes[rows]), 1.0, axis=1)
        return features

    def _slots_of(self, codes: Ints) -> Ints:
        """Packed codes (r, packs) to each attribute's slot, (r, m)."""
        unpack = self.slots.unpack
        if unpack is None:
            return codes
        pack, place = self.slots.places
        return unpack.indices[unpack.indptr[codes][:, pack] + place]


def worth_packing(n_rows: int) -> int:
    """The `packed_levels` for a table: a pack pays only with many more rows than it has levels."""
    return min(512, n_rows // 16)
