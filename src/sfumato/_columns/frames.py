"""Apply the rules for columns to a table in memory: decide its roles, and hold others to them."""

import json
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from sfumato._columns.cells import Array, Cells, Texts, Typed, held_by
from sfumato._columns.convert import convert
from sfumato._columns.errors import OptionError
from sfumato._columns.pairs import Pair, are_bounds, find_pairs
from sfumato._columns.roles import MEASURED, Known, Role, carry_over, decide
from sfumato._columns.table import Table, did_you_mean

NUMBER = Role("number")
DECLARED_NUMBER = Role("number", is_declared=True)
AS_IT_IS = 'To take its numbers as they are, give the column the dtype "Float64"'


def decide_with_pairs(
    columns: Sequence[Cells], kinds: Mapping[int, str]
) -> tuple[list[Role], list[Pair]]:
    """The role of each column of a frame, and the pairs of columns that are one interval.

    Parameters
    ----------
    columns : the frame's
    kinds : the kind that the user chose, by position
    """
    places = {column.name: at for at, column in enumerate(columns)}
    names = [name for name in places if isinstance(name, str)]
    proposed = find_pairs(names)
    paired = {places[name] for pair in proposed for name in pair.columns}
    try:
        roles = decide(columns, Known(kinds, paired))
    except OptionError as error:
        raise _for_a_frame(error) from None

    pairs = []
    for pair in proposed:
        ends = [(columns[places[name]], roles[places[name]]) for name in pair.columns]
        if all(role.kind == "number" and not role.is_declared for _, role in ends):
            first, second = (np.asarray(_measured(cells, role), float) for cells, role in ends)
            if are_bounds(*pair.ends(first, second)):
                pairs.append(pair)
    return roles, pairs


def roles_in_file(table: Table) -> dict[Hashable, Role]:
    """The codes for a gap in the file that a table was read from. Later tables may hold them."""
    recipe = getattr(table.data, "attrs", {}).get("recipe")
    roles: dict[Hashable, Role] = {}
    for name, saved in json.loads(recipe)["roles"].items() if recipe else ():
        codes = tuple(gap for gap in saved["gaps"] if not isinstance(gap, str))
        if codes and saved["kind"] == "number":
            roles[name] = Role("number", gaps=codes)
    return roles


def interval_name(pair: Pair, names: Sequence[Hashable]) -> str:
    """What a pair is called among a table's other columns."""
    others = set(names) - set(pair.columns)
    name = pair.name
    while name in others:
        name += " interval"
    return name


def measured_column(table: Table, position: int, role: Role) -> Array:
    """A column as numbers or intervals: the column itself, if it is that already."""
    column = table.columns[position]
    if not role.gaps and held_by(column) in MEASURED:
        return column
    return _measured(table.cells(position), role)


def joined_column(table: Table, pair: Pair, roles: Mapping[Hashable, Role]) -> Array:
    """A pair of columns as intervals."""
    positions = [table.names.index(name) for name in pair.columns]
    first, second = (
        np.asarray(measured_column(table, at, roles.get(table.names[at], NUMBER)), float)
        for at in positions
    )
    lower, upper = pair.ends(first, second)
    if (lower > upper).any():
        fault = f"has its lower bound above its upper bound, as an interval with {pair.second!r}"
        table.refuse(positions[0], int((lower > upper).argmax()), f"{fault}. {AS_IT_IS}")
    return pd.arrays.IntervalArray.from_arrays(lower, upper, "both")


def find_column(table: Table, name: Hashable) -> int | Pair:
    """A column's position, or the two columns that make it up, or an error that names it."""
    positions = table.positions.get(name) or [
        at for at, other in enumerate(table.names) if str(other).split() == str(name).split()
    ]
    if len(positions) > 1:
        raise ValueError(f"The table has more than one column {name!r}.")
    if positions:
        return positions[0]
    for pair in find_pairs([each for each in table.names if isinstance(each, str)]):
        if name in (pair.name, interval_name(pair, table.names)):
            return pair
    hint = did_you_mean(name, table.names)
    raise ValueError(f"The table has no column {name!r}, which the fit used.{hint}")


def _measured(cells: Cells, role: Role) -> Array:
    if isinstance(cells, Typed) and cells.holds not in (*MEASURED, "category", "identifier"):
        return cells.values  # which `Numbers` will refuse, with its row
    try:
        return convert(cells, carry_over(role, cells) if isinstance(cells, Texts) else role).values
    except OptionError as error:
        raise _for_a_frame(error) from None


def _for_a_frame(error: OptionError) -> ValueError:
    """The reader's options mean nothing to an estimator, where a dtype settles the matter."""
    advice = 'Convert the column to numbers, or to the dtype "category".'
    return ValueError(f"{error.problem} {advice}")
