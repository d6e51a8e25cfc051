"""Categories as the features (1, one-hot) of `Modes`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sfumato._columns.schema import Schema
from sfumato._columns.table import Table
from sfumato._engine.blocks import Block, LocalBlocks, block_spans
from sfumato._engine.onehot import OneHot, Slots


@dataclass(frozen=True)
class CategoryEncoder:
    """Encodes the schema's categories."""

    schema: Schema
    packed_levels: int  # see `Slots`
    n_clusters: int  # which sets the length of a block

    @cached_property
    def slots(self) -> Slots:
        return Slots([len(labels) for labels in self.schema.labels.values()], self.packed_levels)

    def blocks(self, table: Table) -> LocalBlocks:
        codes, slots = self.schema.codes(table), self.slots

        def make(span: slice) -> Block:
            ones = np.ones((1, span.stop - span.start))
            return table.block(span, 1 + len(slots), ones, OneHot(slots, slots.pack(codes(span))))

        # Each block pays to unpack its sums, so packed blocks are longer.
        width, stretch = (
            (4 * len(slots.packs), 1) if slots.unpack is None else (len(slots.packs), 2)
        )
        return LocalBlocks(block_spans(len(table), width, self.n_clusters, stretch), make)
