"""From a file to a typed table, with an account of how each column was read."""

import json
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sfumato import intervals
from sfumato._columns.table import did_you_mean
from sfumato.reading import files
from sfumato.reading.columns import KINDS, LABELS, MEASURED, Column, Typed, convert
from sfumato.reading.decimals import decimal_marks
from sfumato.reading.layout import Grid
from sfumato.reading.limits import check_size
from sfumato.reading.pairs import Pair, find_pairs

Pairs = Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Reading:
    """A file as it was read."""

    table: pd.DataFrame
    cells: pd.DataFrame  # the same rows as typed, indexed by their row in the file
    notes: list[str]  # encoding, sheet, and rows that were left out


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file as numbers, intervals and categories.

    Identifiers, dates and free text are kept as typed, and `FuzzyKPrototypes` leaves them out.
    `how_read` says what became of each column, and `read_file` lists the options that change it.
    A cell or file that could be read in two ways raises a ValueError that says what to set.
    """
    return read_file(path, **options).table


def how_read(table: pd.DataFrame) -> pd.DataFrame:
    """For each column that `read_table` gave: its kind, source columns, gaps and any remark."""
    if "reading" not in table.attrs:
        raise ValueError("This table did not come from read_table.")
    fields = ["column", "kind", "source", "missing", "note"]
    return pd.DataFrame(json.loads(table.attrs["reading"]), columns=fields).set_index("column")


def read_file(
    path: str | os.PathLike[str],
    *,
    kinds: Mapping[str, str] | None = None,
    bounds: Pairs | None = None,
    radii: Pairs | None = None,
    missing: Collection[str] = (),
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Reading:
    """The table of `read_table`, together with the cells as typed and notes on the file.

    Parameters
    ----------
    kinds
        By column: "number", "interval", "category", "identifier", "date" or "text". A kind for a
        pair, or for one of its columns, keeps the two apart. A key may list columns: ``"a,b"``.
    bounds, radii
        Pairs to make: ``{"x": (lower, upper)}`` and ``{"x": (centre, radius)}``.
    missing
        Texts that stand for a gap in any column, such as ``["-999", "NA"]``.
    decimal, separator, encoding, sheet
        Found from the file unless given.
    header_row
        The row that holds the column names, counted from 1, or 0 if there is none.
    """
    grid = _open(Path(path).expanduser(), encoding, separator, sheet, header_row)
    pairs, kinds = _plan(grid, kinds or {}, {"bounds": bounds or {}, "radii": radii or {}})
    gaps = [missing] if isinstance(missing, str) else [str(text) for text in missing]
    columns = [
        Column(name, typed, grid.rows, gaps)
        for name, typed in zip(grid.names, grid.columns, strict=True)
    ]
    measured = [
        c for c in columns if kinds.get(c.name) in MEASURED or not (c.name in kinds or c.label_kind)
    ]
    marks = decimal_marks(measured, decimal, grid.separator)
    paired = {name for pair in pairs for name in (pair.first, pair.second)}
    typed = {
        c.name: convert(c, kinds.get(c.name), marks.get(c.name, "."), c.name in paired)
        for c in columns
    }
    table = _assemble(typed, pairs, grid)

    cells = pd.DataFrame({column.name: column.typed.to_pandas() for column in columns})
    has_commas = any(marks[c.name] == "," and c.has_comma for c in measured)
    notes = grid.notes + ["The decimal mark is a comma."] * has_commas
    return Reading(table, cells.set_axis(pd.Index(grid.rows, name="row")), notes)


def _open(
    path: Path, encoding: str | None, separator: str | None, sheet: str | None, header: int | None
) -> Grid:
    if not path.is_file():
        nearby = (other.name for other in path.parent.glob("*") if other.is_file())
        raise FileNotFoundError(f"There is no file {str(path)!r}.{did_you_mean(path.name, nearby)}")
    check_size(size=path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return files.open_workbook(path, sheet, header)
    if suffix in (".parquet", ".pq"):
        return files.open_parquet(path)
    if suffix in (".xls", ".xlsb", ".ods", ".json", ".sav", ".dta", ".rds", ".gz", ".zip"):
        raise ValueError(f"{suffix} files are not read. Save the table as CSV, xlsx or Parquet.")
    return files.open_text(path, encoding, separator, header)


def _plan(
    grid: Grid, kinds: Mapping[str, str], named: dict[str, Pairs]
) -> tuple[list[Pair], dict[str, str]]:
    """The pairs to make and the kinds to impose, once the user's wishes are checked."""
    pairs = []
    for form, wishes in named.items():
        for name, ends in wishes.items():
            if isinstance(ends, str) or len(ends) != 2:
                raise ValueError(f"{form}[{name!r}] must be two column names, not {ends!r}.")
            pairs.append(Pair(name, *ends, form))
    imposed = {name: "number" for pair in pairs for name in (pair.first, pair.second)}
    if len(imposed) < 2 * len(pairs):
        raise ValueError("A column can be in only one pair of bounds or radii.")
    pairs += find_pairs([name for name in grid.names if name not in imposed])

    members = {pair.name: [pair.first, pair.second] for pair in pairs}
    members |= {name: [name] for name in grid.names}
    kinds = {
        name: kind
        for key, kind in kinds.items()
        for name in ([key] if key in members else map(str.strip, str(key).split(",")))
    }
    for name in [*imposed, *kinds]:
        known = grid.names if name in imposed else members
        if name not in known:
            hint = did_you_mean(name, known) or f" The columns begin {grid.names[:12]}."
            raise ValueError(f"There is no column {name!r}.{hint}")
    chosen: dict[str, str] = {}
    for name, kind in kinds.items():
        if kind not in KINDS:
            raise ValueError(f"The kind of {name!r} must be one of {KINDS}, not {kind!r}.")
        if kind != "interval" or name in grid.names:
            chosen |= dict.fromkeys(members[name], kind)
    pairs = [pair for pair in pairs if pair.first not in chosen and pair.second not in chosen]
    return pairs, grid.kinds | imposed | chosen


def _assemble(typed: dict[str, Typed], pairs: list[Pair], grid: Grid) -> pd.DataFrame:
    names = {name: name for name in typed}
    for pair in pairs:
        if typed[pair.first].kind == typed[pair.second].kind == "number":
            del names[pair.first], names[pair.second]
            name = pair.name
            while name in names.values():
                name += " interval"
            names[pair.first] = name
            typed[pair.first] = _joined(pair, typed[pair.first], typed[pair.second], grid)
    result = {names[source]: typed[source] for source in typed if source in names}

    table = pd.DataFrame({name: column.values for name, column in result.items()})
    account = [
        (name, column.kind, column.source, int(pd.isna(column.values).sum()), column.note)
        for name, column in result.items()
    ]
    # Text, because pandas copies attrs deeply at every step and saves them as JSON.
    table.attrs["reading"] = json.dumps(account)
    table.attrs["ignore"] = [name for name, column in result.items() if column.kind in LABELS]
    return table


def _joined(pair: Pair, first: Typed, second: Typed, grid: Grid) -> Typed:
    is_bounds = pair.form == "bounds"
    source = f"{pair.first} {'to' if is_bounds else '±'} {pair.second}"
    join = intervals.from_bounds if is_bounds else intervals.from_center_radius
    try:
        joined = join(*(pd.Series(end.values, grid.rows, name=source) for end in (first, second)))
    except ValueError as error:
        raise ValueError(
            f"{error} Correct it, or read {pair.first!r} as a number to keep the two apart."
        ) from None
    halves = np.count_nonzero(np.isnan(first.values) != np.isnan(second.values))
    notes = [first.note, second.note, f"{halves} with one of the two missing" if halves else ""]
    return Typed(joined.array, "interval", source, "; ".join(filter(None, dict.fromkeys(notes))))
