"""What the user asks of the reader, checked against the file's columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np

from sfumato._columns.pairs import Pair, find_pairs
from sfumato._columns.roles import KINDS, Role
from sfumato._columns.table import did_you_mean

Ends = Mapping[str, tuple[str, str]]


class FileOptions(TypedDict, total=False):
    """The options of `read_file` that concern the file as a whole."""

    missing: Collection[str | float]
    decimal: str | None
    separator: str | None
    encoding: str | None
    sheet: str | None
    header_row: int | Sequence[int] | None


class Recipe(TypedDict):
    """How a file was read, as plain data that can be saved as JSON.

    Its `answers` are the labels that could pass for a footnote or a total in a short later file.
    """

    options: FileOptions
    header: list[list[str]]
    roles: dict[str, dict[str, object]]
    pairs: list[list[str]]
    answers: NotRequired[list[str]]


class Options(FileOptions, total=False):
    """Every option of `read_file`."""

    kinds: Mapping[str, str] | None
    bounds: Ends | None
    radii: Ends | None
    like: Recipe | None


@dataclass(frozen=True)
class Plan:
    """What is settled about the columns before their cells are looked at.

    Attributes
    ----------
    kinds : by name, the kinds that the user chose
    roles : by name, the roles that an earlier file's columns had
    certain : the pairs that the user named, or that the earlier file had
    proposed : the pairs that the names suggest
    """

    kinds: dict[str, str]
    roles: dict[str, Role]
    certain: list[Pair]
    proposed: list[Pair]


def checked_header_row(header_row: int | Sequence[int] | None) -> int | list[int] | None:
    """The option as Python's own whole numbers."""
    if header_row is None:
        return None
    numbers = np.asarray(header_row)
    if numbers.dtype.kind not in "iu" or numbers.ndim > 1 or (numbers < 0).any():
        raise ValueError(
            f"header_row must be a row's number or a list of them, not {header_row!r}."
        )
    return numbers.tolist()


def make_plan(
    names: list[str], kinds: Mapping[str, str], bounds: Ends, radii: Ends, like: Recipe
) -> Plan:
    """The plan for a file with these column names, from the options of `read_file`."""
    named = _pairs(bounds, "bounds") + _pairs(radii, "radii")
    in_named = [name for pair in named for name in pair.columns]
    if len(set(in_named)) < len(in_named):
        raise ValueError("A column can be in only one pair of bounds or radii.")
    for name in in_named:
        _require_column(name, names)

    earlier = [Pair(*pair) for pair in like["pairs"]]
    certain = named + [pair for pair in earlier if set(pair.columns) <= set(names) - set(in_named)]
    proposed = find_pairs([name for name in names if name not in [*in_named, *like["roles"]]])
    chosen = _kinds(kinds, certain + proposed, names)
    certain = [pair for pair in certain if not chosen.keys() & pair.columns]
    proposed = [pair for pair in proposed if not chosen.keys() & pair.columns]

    chosen = dict.fromkeys(in_named, "number") | chosen
    carried = [name for name in names if name in like["roles"] and name not in chosen]
    return Plan(chosen, {name: Role.of(like["roles"][name]) for name in carried}, certain, proposed)


def _pairs(wishes: Ends, form: str) -> list[Pair]:
    for name, ends in wishes.items():
        if isinstance(ends, str) or len(ends) != 2:
            raise ValueError(f"{form}[{name!r}] must be two column names, not {ends!r}.")
    return [Pair(name, first, second, form) for name, (first, second) in wishes.items()]


def _kinds(wishes: Mapping[str, str], pairs: list[Pair], names: list[str]) -> dict[str, str]:
    """The kind for each of the file's columns, from keys that may be pairs or lists."""
    members = {pair.name: [*pair.columns] for pair in pairs} | {name: [name] for name in names}
    chosen: dict[str, str] = {}
    for key, kind in wishes.items():
        for name in [key] if key in members else map(str.strip, str(key).split(",")):
            _require_column(name, members)
            if kind not in KINDS:
                raise ValueError(f"The kind of {name!r} must be one of {KINDS}, not {kind!r}.")
            if kind != "interval" or name in names:
                chosen |= dict.fromkeys(members[name], kind)
    return chosen


def _require_column(name: str, known: Collection[str]) -> None:
    if name not in known:
        hint = did_you_mean(name, known) or f" The columns begin {list(known)[:12]}."
        raise ValueError(f"There is no column {name!r}.{hint}")
