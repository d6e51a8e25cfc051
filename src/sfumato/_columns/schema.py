"""What each column of a table is: decided once in `fit`, and held to in every later call."""

import warnings
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Literal

import numpy as np
import pandas as pd

from sfumato._columns import frames
from sfumato._columns.cells import SET_ASIDE, Array, held_by
from sfumato._columns.convert import in_order
from sfumato._columns.labels import commonest_first, merged, recode
from sfumato._columns.pairs import Pair
from sfumato._columns.roles import MEASURED, Role
from sfumato._columns.sources import Source
from sfumato._columns.spelling import meaning
from sfumato._columns.survey import Levels, add_each, survey_levels
from sfumato._columns.table import Numbers, Table, TableLike, did_you_mean
from sfumato._engine.arrays import Ints

Kind = Literal["number", "interval", "category"]

MOST_CODED = 0.05  # the share of a column that a model without gaps takes for far rows


@dataclass(frozen=True)
class Schema:
    """The columns of a fitted table, as plain data.

    Attributes
    ----------
    inputs : the names of the table's own columns
    names : the same, but with each of `pairs` as one column; a position is a place in this list
    from_frame : whether the table had names of its own
    roles : by the names in `inputs`, how each column is read, unless it is simply numbers
    pairs : the columns that are joined into intervals
    kinds : by position, of the columns that are clustered
    labels : by position, each category's labels in the order of their codes
    orders : by position, the labels that are steps of a scale, from lowest to highest
    ignored : by position, why the other columns are not clustered
    constants : by position, a column's only category
    """

    inputs: list[Hashable]
    names: list[Hashable]
    from_frame: bool
    roles: dict[Hashable, Role] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    kinds: dict[int, Kind] = field(default_factory=dict)
    labels: dict[int, list[Hashable]] = field(default_factory=dict)
    orders: dict[int, list[Hashable]] = field(default_factory=dict)
    ignored: dict[int, str] = field(default_factory=dict)
    constants: dict[int, Hashable] = field(default_factory=dict)

    @classmethod
    def of_measurements(cls, source: Source) -> "Schema":
        """Every column that is clustered is a number or an interval, and has no gaps."""
        schema = cls._decided(source, {})
        if schema._sentinels():
            schema = schema._with_codes_as_numbers(source)
        if not schema.kinds:
            raise ValueError(
                f"No column is left to cluster on. Ignored: {schema.ignored_by_name()}."
            )
        kinds = schema.kinds.copy()
        for at, kind in kinds.items():
            kinds[at] = "interval" if kind == "interval" else "number"
        return replace(schema, kinds=kinds)._finished(source)

    @classmethod
    def of_categories(cls, source: Source) -> "Schema":
        """Every column that is clustered is a category, in which a gap is the label None."""
        schema = cls._decided(source, {})
        levels = schema._levels(source, list(schema.kinds) or list(schema.ignored))
        constants = {at: next(iter(own.weights)) for at, own in levels.items() if own.is_constant}
        identifiers = [at for at, own in levels.items() if own.is_identifier]
        unused = dict.fromkeys(identifiers, "identifier") | dict.fromkeys(constants, "constant")
        # A table of nothing but such columns is taken as it is.
        if len(unused) == len(levels):
            unused = dict.fromkeys(constants, "constant") if len(constants) < len(levels) else {}

        labels = {at: schema._labels(at, levels[at]) for at in levels if at not in unused}
        ignored = {at: why for at, why in (schema.ignored | unused).items() if at not in labels}
        kinds: dict[int, Kind] = dict.fromkeys(labels, "category")
        schema = replace(schema, kinds=kinds, labels=labels, ignored=ignored, constants=constants)
        return schema._finished(source)

    @classmethod
    def of_any_table(cls, source: Source, categorical: Collection[Hashable]) -> "Schema":
        """Each column is what its cells show, or a category if named. A gap has no label."""
        named = [_position(column, source.head.names) for column in categorical]
        schema = cls._decided(source, dict.fromkeys(named, "category"))
        named_names = [schema.inputs[at] for at in named]
        coded = [at for at, kind in schema.kinds.items() if kind == "category"]

        labels, ignored = {}, schema.ignored.copy()
        for at, levels in schema._levels(source, coded).items():
            name = schema.names[at]
            if levels.is_identifier and name not in named_names:
                ignored[at] = "identifier"
            elif levels.n_levels < 2:
                ignored[at] = "constant"
            else:
                answers = [label for label in schema._labels(at, levels) if label is not None]
                labels[at] = in_order(answers, schema._role(at))
        kinds = {at: kind for at, kind in schema.kinds.items() if at not in ignored}
        return replace(schema, kinds=kinds, labels=labels, ignored=ignored)._finished(source)

    @property
    def measured(self) -> list[int]:
        """The positions of the numbers and intervals."""
        return [at for at, kind in self.kinds.items() if kind != "category"]

    def ignored_by_name(self) -> dict[Hashable, str]:
        """Why each column that is not clustered is left out."""
        return {self.names[at]: self.ignored[at] for at in sorted(self.ignored)}

    def ignoring(self, reasons: Mapping[Hashable, str]) -> "Schema":
        """With more columns, by name, that a later table need not have."""
        more = {at: reasons[name] for at, name in enumerate(self.names) if name in reasons}
        return replace(self, ignored=self.ignored | more)

    def conform(self, source: Source) -> Source:
        """The table with its columns as they were in `fit`, or an error that says why not."""
        return source.map(self.conformed)

    def conformed(self, table: Table) -> Table:
        """One partition with the columns of `names`, found by name and turned into numbers."""
        is_by_name = table.is_named and (self.from_frame or not table.is_frame)
        is_positional = not is_by_name or table.names == self.inputs
        if is_positional and table.is_all_numbers and not self.pairs and not self._sentinels():
            return table
        if is_positional:
            table = table.with_columns(self.inputs, table.columns)
        is_in_place = is_positional and not self.pairs
        columns = [self._column(table, at, is_in_place) for at in range(len(self.names))]
        return table.with_columns(self.names, columns)

    def codes(self, table: Table) -> Callable[[slice], list[Ints]]:
        """A function from a span of rows to the codes of each category column.

        A code is a position in the column's `labels`, and one past the last for any other cell.
        """

        def recoder(at: int) -> tuple[Ints, Ints]:
            is_category = self.kinds[at] == "category"
            return recode(table, at, self.labels[at], self._role(at), must_be_familiar=is_category)

        recoders = table.map_columns(recoder, list(self.labels))
        return lambda span: [lookup.take(codes[span]) for codes, lookup in recoders]

    def frame(self, X: TableLike) -> pd.DataFrame:
        """The clustered columns of a table in memory, as the model sees them.

        Returns
        -------
        DataFrame
            Floats, intervals and Categoricals, in which a label that the fit never saw is a gap.
        """
        table = self.conformed(Table(X))
        codes = dict(zip(self.labels, self.codes(table)(slice(None)), strict=True))
        columns = {
            at: self._categorical(at, codes[at])
            if kind == "category"
            else self._measures(table, at)
            for at, kind in self.kinds.items()
        }
        frame = pd.DataFrame(columns).set_axis(table.row_names)
        return frame.set_axis([self.names[at] for at in columns], axis="columns")

    @classmethod
    def _decided(cls, source: Source, chosen: dict[int, str]) -> "Schema":
        """The columns as the rules for every table find them, with no labels yet."""
        head = source.head
        roles, pairs = _roles(source, chosen)
        firsts: dict[Hashable, Pair] = {pair.first: pair for pair in pairs}
        seconds = {pair.second for pair in pairs}

        names: list[Hashable] = []
        kinds: dict[int, Kind] = {}
        ignored = {}
        for name, role in zip(head.names, roles, strict=True):
            if name in seconds:
                continue
            at = len(names)
            names.append(frames.interval_name(firsts[name], head.names) if name in firsts else name)
            if role.kind in SET_ASIDE:
                ignored[at] = _why_ignored(role)
            elif name in firsts or role.kind == "interval":
                kinds[at] = "interval"
            else:
                kinds[at] = "number" if role.kind == "number" else "category"

        named_roles = zip(head.names, roles, strict=True)
        by_name = {name: role for name, role in named_roles if not _goes_without_saying(name, role)}
        return cls(head.names, names, head.is_frame, by_name, pairs, kinds, ignored=ignored)

    def _finished(self, source: Source) -> "Schema":
        """With the order of each scale, and a word on every number that is taken for a gap."""
        for name, codes in self._sentinels().items():
            message = f"Column {name!r}: {codes} is read as missing. {frames.AS_IT_IS}."
            warnings.warn(message, stacklevel=2)
        orders = {}
        for at, labels in self.labels.items():
            role = self._role(at)
            steps = {meaning(step) for step in role.order}
            if steps:
                orders[at] = in_order([each for each in labels if meaning(each) in steps], role)
        return replace(self, orders=orders, roles=frames.roles_in_file(source.head) | self.roles)

    def _with_codes_as_numbers(self, source: Source) -> "Schema":
        """For a model without gaps: a few codes are far rows, but many would become a cluster."""
        sample, roles = source.sample(), self.roles.copy()
        for name, codes in self._sentinels().items():
            roles[name] = replace(roles[name], gaps=())
            numbers = frames.measured_column(sample, sample.names.index(name), roles[name])
            message = (
                f"Column {name!r} holds {codes}, which looks like a code for a missing value. "
                f"FuzzyKPrototypes takes tables with gaps. {frames.AS_IT_IS}."
            )
            if np.isin(np.asarray(numbers, float), self.roles[name].gaps).mean() > MOST_CODED:
                raise ValueError(message)
            warnings.warn(message, stacklevel=2)
        return replace(self, roles=roles)

    def _role(self, at: int) -> Role:
        return self.roles.get(self.names[at], frames.NUMBER)

    def _labels(self, at: int, levels: Levels) -> list[Hashable]:
        return commonest_first(levels, self.names[at], self._role(at))

    def _sentinels(self) -> dict[Hashable, str]:
        """In words, the numbers that stand for a gap in each column that has any."""
        return {
            name: " and ".join(f"{code:g}" for code in role.gaps)
            for name, role in self.roles.items()
            if role.gaps and role.kind == "number"
        }

    def _levels(self, source: Source, positions: list[int]) -> dict[int, Levels]:
        """The levels of some columns, with spellings merged and gaps as None."""
        if self.pairs:
            kinds: dict[int, Kind] = dict.fromkeys(positions, "category")
            source = replace(self, kinds=kinds, ignored={}).conform(source)
        surveyed = source.reduce(partial(survey_levels, positions), add_each)
        levels = zip(positions, surveyed, strict=True)
        return {at: merged(own, self._role(at)) for at, own in levels}

    def _column(self, table: Table, at: int, is_in_place: bool) -> Array:
        """The column for one position, from a table that has it there or else by its name."""
        is_absent = not is_in_place and self.names[at] not in table.positions
        if at not in self.kinds or (at in self.ignored and is_absent):
            return np.broadcast_to(np.nan, len(table))
        found = at if is_in_place else frames.find_column(table, self.names[at])
        if isinstance(found, Pair):
            return frames.joined_column(table, found, self.roles)
        role = self._role(at)
        if self.kinds[at] in MEASURED and role.kind in MEASURED:
            return frames.measured_column(table, found, role)
        return table.columns[found]

    def _categorical(self, at: int, codes: Ints) -> pd.Categorical:
        labels = self.labels[at]
        levels = in_order([label for label in labels if label is not None], self._role(at))
        answers = pd.Series([*labels, None], dtype=object).take(codes)
        return pd.Categorical(answers, levels, ordered=at in self.orders)

    def _measures(self, table: Table, at: int) -> Array:
        [lower], [upper] = Numbers(table, [at], gaps_allowed=True).block(slice(0, len(table)))
        if self.kinds[at] == "interval":
            return pd.arrays.IntervalArray.from_arrays(lower, upper, "both")
        column = table.columns[at]
        return column if isinstance(column.dtype, pd.Float64Dtype) else lower


def _roles(source: Source, chosen: dict[int, str]) -> tuple[list[Role], list[Pair]]:
    head = source.head
    if head.is_all_numbers and not head.is_frame:  # no names and no text, so nothing to judge
        kind = held_by(head.data[:, 0]) or "number"
        return [Role(chosen.get(at, kind), is_declared=True) for at in range(len(head.names))], []
    sample = source.sample()
    columns = sample.map_columns(sample.cells, range(len(sample.names)))
    roles, pairs = frames.decide_with_pairs(columns, chosen)
    if all(role.kind in SET_ASIDE for role in roles):
        # Numbers that count the rows are all that such a table has to cluster.
        for at, column in enumerate(sample.columns):
            if roles[at].kind == "identifier" and held_by(column) == "number":
                roles[at] = frames.NUMBER
    return roles, pairs


def _goes_without_saying(name: Hashable, role: Role) -> bool:
    """Plain numbers need no role. Those with no name are always taken as they are."""
    return role == (frames.NUMBER if isinstance(name, str) else frames.DECLARED_NUMBER)


def _why_ignored(role: Role) -> str:
    if role.reason == "empty":
        return "empty"
    return "date" if role.kind == "date" else "identifier"


def _position(column: Hashable, names: list[Hashable]) -> int:
    if not isinstance(column, bool | np.bool_):
        if column in names:
            return names.index(column)
        if isinstance(column, Integral) and 0 <= int(column) < len(names):
            return int(column)
    hint = did_you_mean(column, names)
    raise ValueError(f"categorical names {column!r}, which is not a column.{hint}")
