"""Any table as the features of `Mixture`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add

import numpy as np

from sfumato._columns.new_codes import Reach, reach_of
from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block, LocalBlocks, block_spans
from sfumato._engine.onehot import OneHot, Slots, worth_packing
from sfumato.kprototypes.parts import Layout
from sfumato.kprototypes.scales import Scale
from sfumato.kprototypes.values import Cells, Values, number_positions

LOWER, UPPER = 0, 1


@dataclass(frozen=True)
class MixedEncoder:
    """Z-scores of numbers and of the bounds of intervals; then categories, and then flags.

    A flag is a number with only two values, and is modelled as a category. Answers on an ordered
    scale are encoded both by rank and as a category, and the pilot picks one.
    """

    schema: Schema
    scales: dict[tuple[int, int], Scale]  # by position and bound; a number is its LOWER
    flags: dict[int, tuple[float, float]]  # by position, the two values
    reaches: dict[int, Reach]  # by position, of the plain numbers
    packed_levels: int  # see `Slots`
    n_clusters: int  # which sets the length of a block

    @classmethod
    def learn(cls, source: Source, schema: Schema, n_clusters: int) -> "MixedEncoder":
        positions = number_positions(schema)
        values = source.reduce(partial(Values.survey, schema, source.n_rows), add)
        scales, flags = {}, {}
        for place, at in enumerate(positions):
            is_interval = schema.kinds[at] == "interval"
            for bound in (LOWER, UPPER) if is_interval else (LOWER,):
                surveyed = place + bound * len(positions)
                if not values.varies(surveyed):
                    continue
                if is_interval or values.has_between[surveyed]:
                    scales[at, bound] = Scale.of(*values.distinct(surveyed))
                else:
                    flags[at] = float(values.low[surveyed]), float(values.high[surveyed])
        reaches = {
            at: reach_of(values.low[place], values.high[place])
            for place, at in enumerate(positions)
            if schema.kinds[at] == "number" and values.varies(place)
        }
        return cls(schema, scales, flags, reaches, worth_packing(source.n_rows), n_clusters)

    @cached_property
    def layout(self) -> Layout:
        n_levels = [len(labels) for labels in self.schema.labels.values()] + [2] * len(self.flags)
        return Layout(len(self.scales), Slots(n_levels, self.packed_levels))

    @property
    def positions(self) -> list[int]:
        """The table's column behind each number, and then behind each category."""
        return [at for at, _ in self.scales] + [*self.schema.labels, *self.flags]

    @property
    def ignored_columns(self) -> dict[Hashable, str]:
        """By name, why each column is left out: by the schema, or as a constant number."""
        constant = set(self.schema.measured) - set(self.positions)
        reasons = self.schema.ignored | dict.fromkeys(constant, "constant")
        return replace(self.schema, ignored=reasons).ignored_by_name()

    @property
    def rounding(self) -> Floats:
        return np.array([scale.rounding for scale in self.scales.values()])

    def blocks(self, table: Table, scaled: bool = True) -> LocalBlocks:
        """The table's features. Unless `scaled`, numbers only lose their `origins`."""
        layout, cells = self.layout, Cells(table, self.schema)
        places = {at: place for place, at in enumerate(number_positions(self.schema))}

        def make(span: slice) -> Block:
            codes = cells.codes(span)
            bounds = cells.bounds(span, codes)
            z = np.empty((len(self.scales), span.stop - span.start))
            for scores, ((at, bound), scale) in zip(z, self.scales.items(), strict=True):
                values = bounds[bound][places[at]]
                scores[:] = scale.scores(values) if scaled else values - scale.origin
            codes += [_nearer(bounds[LOWER][places[at]], *two) for at, two in self.flags.items()]
            onehot = OneHot(layout.slots, layout.slots.pack(codes)) if codes else None
            return table.block(span, layout.n_features, dense_features(z), onehot)

        width = 2 * layout.n_numbers + len(layout.slots.packs)
        # Covariances work on a value for each cluster and number of a row.
        depth = self.n_clusters * min(max(layout.n_numbers // 2, 1), 8)
        return LocalBlocks(block_spans(len(table), width, depth), make)


def dense_features(z: Floats) -> Floats:
    """z (d, b), which it overwrites, to (1, z, z², gaps). Without gaps the last are left off."""
    gaps = np.isnan(z)
    z[gaps] = 0
    features = [np.ones((1, z.shape[1])), z, z * z]
    return np.concatenate([*features, gaps] if gaps.any() else features)


def _nearer(values: Floats, low: float, high: float) -> Ints:
    """The codes of a flag. A new value counts as the nearer of the two, and a gap as unknown."""
    return np.where(np.isnan(values), 2, values > (low + high) / 2)
