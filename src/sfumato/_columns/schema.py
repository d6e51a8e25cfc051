"""What each column of a table is: decided once in `fit`, and held to in every later call."""

import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from operator import or_
from typing import Literal

import numpy as np

from sfumato._columns.sources import Source
from sfumato._columns.survey import MAX_LEVELS, Levels, add_each, survey_levels
from sfumato._columns.table import SET_ASIDE, Table, did_you_mean
from sfumato._engine.arrays import Ints

Kind = Literal["number", "interval", "category"]

_DATE = re.compile(
    r"((19|20)\d\d([-/.])\d\d?\3\d\d?|(19|20)\d\d[-/][01]\d|\d\d?([-/.])\d\d?\5(19|20)?\d\d)"
    r"([ T]\d\d?:.{0,30})?"
)
# Where partitions of an object column disagree, the later kind holds.
_KIND_ORDER = ["empty", "number", "interval", "date", "category", "text"]


@dataclass(frozen=True)
class Schema:
    """The columns of a fitted table. Each dict is keyed by a column's position."""

    names: list[Hashable]
    from_frame: bool
    kinds: dict[int, Kind]  # of the columns that are clustered
    labels: dict[int, list[Hashable]] = field(default_factory=dict)  # of categories, in code order
    ignored: dict[int, str] = field(default_factory=dict)  # why the others are not clustered
    constants: dict[int, Hashable] = field(default_factory=dict)  # a column's only category

    @classmethod
    def of_measurements(cls, source: Source) -> "Schema":
        """Every column is a number or an interval."""
        head = source.head
        kinds: dict[int, Kind] = dict.fromkeys(range(len(head.names)), "number")
        for at in source.reduce(_interval_columns, or_):
            kinds[at] = "interval"
        return cls(head.names, head.is_frame, kinds)

    @classmethod
    def of_categories(cls, source: Source) -> "Schema":
        """Every column is a category, in which a missing cell is the label None."""
        head = source.head
        surveyed = source.reduce(partial(survey_levels, range(len(head.names))), add_each)
        levels = dict(enumerate(surveyed))
        constants = {at: next(iter(own.weights)) for at, own in levels.items() if own.is_constant}
        identifiers = {at for at, own in levels.items() if own.is_identifier} | head.set_aside()

        ignored = dict.fromkeys(identifiers, "identifier") | dict.fromkeys(constants, "constant")
        # A table of nothing but such columns is taken as it is.
        if len(ignored) == len(levels):
            ignored = dict.fromkeys(constants, "constant") if len(constants) < len(levels) else {}
        labels = {at: levels[at].labels(head.names[at]) for at in levels if at not in ignored}
        kinds: dict[int, Kind] = dict.fromkeys(labels, "category")
        return cls(head.names, head.is_frame, kinds, labels, ignored, constants)

    @classmethod
    def of_any_table(cls, source: Source, categorical: Collection[Hashable]) -> "Schema":
        """Each column is what its cells show, or a category if named. A gap has no label."""
        head = source.head
        seen = source.reduce(Table.kinds, _merge_kinds)
        for at in head.set_aside():
            seen[at] = SET_ASIDE
        for column in categorical:
            seen[_position(column, head.names)] = "named"

        kinds: dict[int, Kind] = {}
        ignored, labels, coded = {}, {}, []
        for at, kind in enumerate(seen):
            if kind in ("number", "interval"):
                kinds[at] = "number" if kind == "number" else "interval"
            elif kind in ("category", "text", "named"):
                coded.append(at)
            else:
                ignored[at] = kind
        surveyed = source.reduce(partial(survey_levels, coded), add_each)
        for at, levels in zip(coded, surveyed, strict=True):
            if reason := _why_ignored(seen[at], levels):
                ignored[at] = reason
            else:
                kinds[at] = "category"
                labels[at] = [label for label in levels.labels(head.names[at]) if label is not None]
        return cls(head.names, head.is_frame, dict(sorted(kinds.items())), labels, ignored)

    @property
    def measured(self) -> list[int]:
        """The positions of the numbers and intervals."""
        return [at for at, kind in self.kinds.items() if kind != "category"]

    def ignored_by_name(self) -> dict[Hashable, str]:
        return {self.names[at]: self.ignored[at] for at in sorted(self.ignored)}

    def conform(self, source: Source) -> Source:
        """The table with its columns as they were in `fit`, or an error that says why not."""
        head = source.head
        if self.from_frame and head.is_frame and head.names != self.names:
            raise ValueError(f"The columns are {head.names}; in fit they were {self.names}.")
        return source

    def codes(self, table: Table) -> Callable[[slice], list[Ints]]:
        """A function from a span of rows to the codes of each category column.

        A code is a position in the column's `labels`, and one past the last for any other cell.
        """
        factorized = table.map_columns(table.factorize, list(self.labels))
        recoders = []
        for (codes, found), labels in zip(factorized, self.labels.values(), strict=True):
            ours = {label: code for code, label in enumerate(labels)}
            lookup = [ours.get(label, len(labels)) for label in [*found.tolist(), None]]
            recoders.append((codes, np.array(lookup, np.min_scalar_type(MAX_LEVELS))))
        return lambda span: [lookup.take(codes[span]) for codes, lookup in recoders]


def _interval_columns(table: Table) -> set[int]:
    dtypes = table.data.dtypes if table.is_frame else [table.data.dtype]
    if table.data.ndim == 2 and all(dtype.kind != "O" for dtype in dtypes):
        return set()
    return {at for at, kind in enumerate(table.kinds()) if kind == "interval"}


def _merge_kinds(first: list[str], second: list[str]) -> list[str]:
    return [max(pair, key=_KIND_ORDER.index) for pair in zip(first, second, strict=True)]


def _position(column: Hashable, names: list[Hashable]) -> int:
    if not isinstance(column, bool | np.bool_):
        if column in names:
            return names.index(column)
        if isinstance(column, Integral) and 0 <= int(column) < len(names):
            return int(column)
    hint = did_you_mean(column, names)
    raise ValueError(f"categorical names {column!r}, which is not a column.{hint}")


def _why_ignored(kind: str, levels: Levels) -> str | None:
    labels = [label for label in levels.weights if label is not None]
    if kind == "text" and labels and all(_DATE.fullmatch(str(label)) for label in labels):
        return "date"
    if kind != "named" and levels.is_identifier:
        return "identifier"
    return "constant" if levels.n_levels < 2 else None
