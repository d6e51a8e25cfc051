"""Any table as the features of `Mixture`: which columns are what, and their encoding."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add

import numpy as np

from sfumato._columns.schema import Kind, Schema
from sfumato._columns.sources import Source
from sfumato._columns.survey import add_each, survey_levels
from sfumato._columns.table import Numbers, Table
from sfumato._engine.blocks import Block, LocalBlocks, block_spans
from sfumato._engine.onehot import OneHot, Slots, worth_packing
from sfumato.kprototypes.method import Mixture
from sfumato.kprototypes.shaping import Shape, Values

LOWER, UPPER = 0, 1


@dataclass(frozen=True)
class MixedEncoder:
    """Z-scores of numbers and of both bounds of intervals, then categories, then spikes."""

    kinds: dict[int, Kind]
    shapes: dict[tuple[int, int], Shape]  # by position and bound; a number is its LOWER
    schema: Schema
    packed_levels: int
    n_clusters: int

    @classmethod
    def learn(cls, source: Source, schema: Schema, n_clusters: int) -> "MixedEncoder":
        kinds, numeric, pairs = schema.kinds, schema.measured, []
        values = source.reduce(partial(Values.survey, numeric, source.n_rows), add)
        shapes = {}
        for place, at in enumerate(numeric):
            for bound in (LOWER, UPPER) if kinds[at] == "interval" else (LOWER,):
                distinct, weights = values.tally(place + bound * len(numeric))
                if len(distinct):
                    shapes[at, bound] = Shape.of(distinct, weights)
                if len(distinct) == 2 and kinds[at] == "number":
                    pairs.append(at)

        labels = dict(schema.labels)
        surveyed = source.reduce(partial(survey_levels, pairs), add_each)
        for at, levels in zip(pairs, surveyed, strict=True):
            if levels.n_levels == 2:  # or else the sample missed some values
                found = levels.labels(schema.names[at])
                labels[at] = [label for label in found if label is not None]
                del shapes[at, LOWER]
        used = {at for at, _ in shapes} | set(labels)
        ignored = schema.ignored | {at: "constant" for at in numeric if at not in used}
        schema = replace(schema, labels=dict(sorted(labels.items())), ignored=ignored)
        return cls(kinds, shapes, schema, worth_packing(source.n_rows), n_clusters)

    @cached_property
    def slots(self) -> Slots:
        n_spikes = sum(not np.isnan(shape.spike) for shape in self.shapes.values())
        return Slots([*map(len, self.schema.labels.values()), *[2] * n_spikes], self.packed_levels)

    def mixture(self) -> Mixture:
        """The model of these features, in which an interval's two bounds count as one column.

        Counted in full, the bounds of narrow intervals would say one thing twice, and reward a
        model for slicing a single group along them.
        """
        steps = [shape.step for shape in self.shapes.values()]
        emphasis = [0.5 if (at, 1 - bound) in self.shapes else 1.0 for at, bound in self.shapes]
        return Mixture(np.array(steps), np.array(emphasis), self.slots)

    def plain(self) -> "MixedEncoder":
        """The same columns with nothing but their units changed, to describe clusters by."""
        shapes = {key: Shape(mean=shape.mean, sd=shape.sd) for key, shape in self.shapes.items()}
        return replace(self, shapes=shapes)

    def blocks(self, table: Table) -> LocalBlocks:
        labels = self.schema.labels
        two_valued = {place: at for place, at in enumerate(labels) if self.kinds[at] == "number"}
        numeric = sorted({*(at for at, _ in self.shapes), *two_valued.values()})
        places = {at: place for place, at in enumerate(numeric)}
        numbers, codes = Numbers(table, list(places), True), self.schema.codes(table)
        n, slots = len(self.shapes), self.slots

        def make(rows: slice) -> Block:
            bounds, columns = numbers.block(rows), codes(rows)
            for place, at in two_valued.items():  # a new value counts as the nearer of the two
                first, second = (abs(bounds[LOWER][places[at]] - label) for label in labels[at])
                columns[place] = np.where(np.isnan(first), 2, second < first)
            z = np.empty((n, rows.stop - rows.start))
            for scores, ((at, bound), shape) in zip(z, self.shapes.items(), strict=True):
                scores[:] = shape.scores(values := bounds[bound][places[at]])
                if not np.isnan(shape.spike):
                    columns.append(np.where(np.isnan(values), 2, values == shape.spike))
            z[gaps := np.isnan(z)] = 0
            parts = [np.ones((1, z.shape[1])), z, z * z, *([gaps] if gaps.any() else [])]
            onehot = OneHot(slots, slots.pack(columns)) if columns else None
            return table.block(rows, 1 + 3 * n + len(slots), np.concatenate(parts), onehot)

        width = 2 * n + len(slots.packs)
        return LocalBlocks(block_spans(len(table), width, self.n_clusters), make)
