"""Categories as one-hot features."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sfumato._columns.survey import MAX_LEVELS
from sfumato._columns.table import Table
from sfumato._engine.arrays import Ints
from sfumato._engine.blocks import Block, LocalRows, block_slices
from sfumato._engine.onehot import OneHot, Slots

PACKED_LEVELS = 512


@dataclass(frozen=True)
class CategoryEncoder:
    """Encodes some columns. A label that it does not list for its column is unknown."""

    labels: dict[int, list[Hashable]]  # by position
    n_clusters: int
    n_rows: int  # that packing would speed up; 0 turns it off

    def slots_with(self, more_levels: list[int]) -> Slots:
        # A pack pays for itself only when there are many more rows than it has levels.
        packed_levels = min(PACKED_LEVELS, self.n_rows // 16)
        return Slots([*map(len, self.labels.values()), *more_levels], packed_levels)

    @cached_property
    def slots(self) -> Slots:
        return self.slots_with([])

    def codes(self, table: Table) -> Callable[[slice], list[Ints]]:
        """A function from rows to the codes of each column."""
        recoders, factorized = [], table.map_columns(table.factorize, list(self.labels))
        for (codes, found), labels in zip(factorized, self.labels.values(), strict=True):
            ours = {label: code for code, label in enumerate(labels)}
            lookup = [ours.get(label, len(labels)) for label in [*found.tolist(), None]]
            recoders.append((codes, np.array(lookup, np.min_scalar_type(MAX_LEVELS))))
        return lambda rows: [lookup.take(codes[rows]) for codes, lookup in recoders]

    def rows(self, table: Table) -> LocalRows:
        codes, slots = self.codes(table), self.slots

        def make(rows: slice) -> Block:
            ones = np.ones((1, rows.stop - rows.start))
            return table.block(rows, 1 + len(slots), ones, OneHot(slots, slots.pack(codes(rows))))

        return LocalRows(block_slices(len(table), 4 * len(slots.packs), self.n_clusters), make)
