"""Find the table in a sheet: below any title and header, without totals and footnotes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from sfumato._columns.cells import Cells, Texts
from sfumato._columns.errors import OptionError
from sfumato._columns.spelling import Mask
from sfumato._engine.arrays import Ints
from sfumato._rows.data_rows import MOST_SHOWN, first_few
from sfumato._rows.header import HEAD_ROWS, column_names, find_header, unique_names
from sfumato._rows.summaries import find_summaries, numbers_and_names
from sfumato.reading.interruptions import (
    blanks_are_answers,
    find_blanks,
    find_footnotes,
    find_repeats,
    is_padding,
)
from sfumato.reading.options import FileOptions, Recipe
from sfumato.reading.sheet import Sheet


@dataclass
class Grid:
    """The columns of a file's table, and what the file itself says of them.

    Attributes
    ----------
    as_typed : by name, the cells as they are in the file
    rows : the file's number for each row
    kinds : by name, the kinds that the layout shows
    header : the cells of each row of the header
    """

    by_name: dict[str, Cells]
    as_typed: dict[str, pd.api.extensions.ExtensionArray]
    rows: Ints
    notes: list[str]
    kinds: dict[str, str] = field(default_factory=dict)
    header: list[list[str]] = field(default_factory=list)
    separator: str | None = None

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return list(self.by_name)


def find_table(sheet: Sheet, options: FileOptions, like: Recipe) -> Grid:
    """The table in a sheet. The header of the file that it is `like` is trusted if it is here."""
    positions = np.flatnonzero(sheet.filled.any(axis=0))
    if not len(positions):
        raise OptionError("The table is empty.")
    head = sheet.rows(positions[: HEAD_ROWS + int(np.max(options["header_row"] or 0))])
    familiar = [row.number for row in head if row.cells in like["header"]][: len(like["header"])]
    is_familiar = 0 < len(familiar) == len(like["header"])
    header = find_header(head, familiar if is_familiar else options["header_row"])

    notes = sheet.notes.copy()
    titles = [row for row in head if header and row < header[0]]
    notes += [f"Left out above the table: {row}." for row in titles]
    notes += [f"Read as part of the header: {row}." for row in header[1:]]
    first = header[-1].number if header else 0
    positions = positions[positions >= first]
    names = column_names(header, max(len(row.cells) for row in header or head[:1]))

    answers = like.get("answers", [])
    repeats = find_repeats(sheet, positions, titles + header)
    footnotes = find_footnotes(sheet, positions, repeats, _n_named(names), answers)
    notes += _counted("Left out below the table", sheet, positions[footnotes])
    notes += _counted("Left out as a repeat of the header", sheet, positions[repeats])
    positions = positions[~footnotes & ~repeats]
    if not len(positions):
        raise OptionError("The table has a header but no rows.")
    if header and _lacks_first_name(sheet, positions, names, like):
        names.insert(0, "")
        notes.append("The header is one cell short, so the first column names the rows.")
    _require_even(sheet, positions, names)

    blanks = find_blanks(sheet, np.arange(first, len(sheet.lengths)), _n_named(names))
    if len(blanks) and blanks_are_answers(sheet, positions, _was_ticked(sheet, names, like)):
        padding = is_padding(blanks, positions, has_footnote=footnotes[-1])
        notes += _counted("Read as ticking no box", sheet, blanks[~padding])
        positions, blanks = np.union1d(positions, blanks[~padding]), blanks[padding]
    notes += _counted("Left out as blank", sheet, blanks)

    names, markers = _without_markers(names)
    used = [j for j, name in enumerate(names) if name or sheet.filled[j, positions].any()]
    every_name = unique_names(names)
    kept = {every_name[j]: sheet.columns[j] for j in used if j not in markers}
    missing = list(map(str, options["missing"]))
    grid = _grid(sheet, kept, positions, missing)
    marks = options["decimal"] or (",." if sheet.separator == ";" else ".,")
    summaries = find_summaries(*numbers_and_names(list(grid.by_name.values()), marks), answers)
    if summaries.any():
        notes += _counted("Left out as a summary of other rows", sheet, positions[summaries])
        grid = _grid(sheet, kept, positions[~summaries], missing)

    grid.notes, grid.header = notes, [row.cells for row in header]
    if header and not names[used[0]]:
        grid.kinds[grid.names[0]] = "identifier"  # the index, as pandas and R write it
    return grid


def _grid(sheet: Sheet, kept: dict[str, pa.Array], positions: Ints, missing: list[str]) -> Grid:
    rows = positions + 1
    is_one_run = positions[-1] - positions[0] + 1 == len(positions)
    grid = Grid({}, {}, rows, [], separator=sheet.separator)
    for name, whole in kept.items():
        cells = whole[positions[0] : positions[-1] + 1] if is_one_run else whole.take(positions)
        grid.by_name[name] = Texts(name, *Texts.encode(cells), rows, missing, sheet.stored)
        grid.as_typed[name] = cells.to_pandas().array
    return grid


def _counted(fate: str, sheet: Sheet, positions: Ints) -> list[str]:
    if not len(positions):
        return []
    shown = first_few(sheet.rows(positions[: MOST_SHOWN + 1]))
    return [f"{fate}, {len(positions):,} row{'s' * (len(positions) > 1)}: {shown}."]


def _was_ticked(sheet: Sheet, names: list[str], like: Recipe) -> Mask:
    """Which of the sheet's columns were tick boxes in the earlier file."""
    padded = unique_names(names + [""] * (len(sheet.columns) - len(names)))
    return np.array([bool(like["roles"].get(name, {}).get("unticked")) for name in padded])


def _n_named(names: list[str]) -> int:
    return max((j for j, name in enumerate(names, 1) if name), default=len(names))


def _lacks_first_name(sheet: Sheet, positions: Ints, names: list[str], like: Recipe) -> bool:
    """R writes no cell above its row names, which all differ. One row alone cannot show that."""
    can_tell = len(positions) > 1 or list(like["roles"]) == unique_names(["", *names])
    if not can_tell or (sheet.lengths[positions] != len(names) + 1).any():
        return False
    n_distinct = len(sheet.columns[0].take(positions).unique())
    return bool(sheet.filled[len(names), positions].any()) and n_distinct == len(positions)


def _require_even(sheet: Sheet, positions: Ints, names: list[str]) -> None:
    n_named = _n_named(names)
    is_too_long = sheet.filled[len(names) :, positions].any(axis=0)
    uneven = (sheet.lengths[positions] < n_named) | is_too_long
    if uneven.any():
        [row] = sheet.rows(positions[uneven][:1])
        raise ValueError(
            f"The header has {n_named} cells but {row} has {len(row.cells)}. Give every row the "
            "same number, and quote cells that hold the separator; or set the separator or the "
            "header row."
        )


def _without_markers(names: list[str]) -> tuple[list[str], set[int]]:
    """The RSDA package puts a column of $I before two bounds, and one of $C before a number."""
    names = names.copy()
    markers = {j for j, name in enumerate(names) if name in ("$I", "$C")}
    for j in markers:
        if names[j] == "$I" and j + 2 < len(names):
            names[j + 1 : j + 3] = f"{names[j + 1]} min", f"{names[j + 1]} max"
    return names, markers
