"""Any table as the features of `Mixture`: which columns are what, and their encoding."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add

import numpy as np

from sfumato._columns.coding import CategoryEncoder
from sfumato._columns.sources import Source
from sfumato._columns.survey import Levels, add_each, survey_levels
from sfumato._columns.table import SET_ASIDE, Numbers, Table
from sfumato._engine.blocks import Block, LocalRows, block_slices
from sfumato._engine.onehot import OneHot, Slots
from sfumato.kprototypes.model import Mixture
from sfumato.kprototypes.shaping import Shape, Values

LOWER, UPPER = 0, 1
_DATE = re.compile(
    r"((19|20)\d\d([-/.])\d\d?\3\d\d?|(19|20)\d\d[-/][01]\d|\d\d?([-/.])\d\d?\5(19|20)?\d\d)"
    r"([ T]\d\d?:.{0,30})?"
)
# Where partitions of an object column disagree, the later kind holds.
_KIND_ORDER = ["empty", "number", "interval", "date", "category", "text"]


def _merge_kinds(first: list[str], second: list[str]) -> list[str]:
    return [max(pair, key=_KIND_ORDER.index) for pair in zip(first, second, strict=True)]


def _why_ignored(kind: str, levels: Levels) -> str | None:
    labels = [label for label in levels.weights if label is not None]
    if kind == "text" and labels and all(_DATE.fullmatch(str(label)) for label in labels):
        return "date"
    if kind != "named" and levels.is_identifier:
        return "identifier"
    return "constant" if levels.n_levels < 2 else None


@dataclass(frozen=True)
class MixedEncoder:
    """Z-scores of numbers and of both bounds of intervals, then categories, then spikes."""

    kinds: list[str]
    ignored: dict[int, str]  # the reason, by position
    shapes: dict[tuple[int, int], Shape]  # by position and bound; a number is its LOWER
    categories: CategoryEncoder

    @classmethod
    def learn(cls, source: Source, categorical: list[int], n_clusters: int) -> "MixedEncoder":
        kinds = source.reduce(Table.kinds, _merge_kinds)
        for at in source.head.set_aside():
            kinds[at] = SET_ASIDE
        for at in categorical:
            kinds[at] = "named"
        numeric = [at for at, kind in enumerate(kinds) if kind in ("number", "interval")]
        coded = {at for at, kind in enumerate(kinds) if kind in ("category", "text", "named")}
        values = source.reduce(partial(Values.survey, numeric, source.n_rows), add)
        shapes = {}
        for place, at in enumerate(numeric):
            for bound in (LOWER, UPPER) if kinds[at] == "interval" else (LOWER,):
                distinct, weights = values.tally(place + bound * len(numeric))
                if len(distinct):
                    shapes[at, bound] = Shape.of(distinct, weights)
                if len(distinct) == 2 and kinds[at] == "number":
                    coded.add(at)

        reasons = {at: kinds[at] for at in set(range(len(kinds))) - coded - set(numeric)}
        labels: dict[int, list[Hashable]] = {}
        surveyed = source.reduce(partial(survey_levels, sorted(coded)), add_each)
        for at, levels in zip(sorted(coded), surveyed, strict=True):
            if kinds[at] == "number" and levels.n_levels > 2:  # the sample missed some values
                continue
            if reason := _why_ignored(kinds[at], levels):
                reasons[at] = reason
            else:
                found = levels.labels(source.head.names[at])
                labels[at] = [label for label in found if label is not None]
                shapes.pop((at, LOWER), None)
        used = {at for at, _ in shapes} | set(labels)
        ignored = {at: reasons.get(at, "constant") for at in range(len(kinds)) if at not in used}
        return cls(kinds, ignored, shapes, CategoryEncoder(labels, n_clusters, source.n_rows))

    @cached_property
    def slots(self) -> Slots:
        n_spikes = sum(not np.isnan(shape.spike) for shape in self.shapes.values())
        return self.categories.slots_with([2] * n_spikes)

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

    def rows(self, table: Table) -> LocalRows:
        labels = self.categories.labels
        two_valued = {place: at for place, at in enumerate(labels) if self.kinds[at] == "number"}
        numeric = sorted({*(at for at, _ in self.shapes), *two_valued.values()})
        places = {at: place for place, at in enumerate(numeric)}
        numbers, codes = Numbers(table, list(places), True), self.categories.codes(table)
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
        return LocalRows(block_slices(len(table), width, self.categories.n_clusters), make)
