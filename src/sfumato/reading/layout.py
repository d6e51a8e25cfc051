"""Find the table in a sheet: below any title and header, without totals and footnotes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sfumato._columns.cells import Cells, Texts
from sfumato._columns.errors import OptionError
from sfumato._columns.spelling import UNSEEN, Mask, as_mask, tidy
from sfumato._engine.arrays import Ints
from sfumato._rows.header import (
    HEAD_ROWS,
    Row,
    column_names,
    count_footnotes,
    find_header,
    unique_names,
)
from sfumato._rows.summaries import find_summaries, numbers_and_names
from sfumato.reading.limits import check_size


@dataclass
class Sheet:
    """A rectangle of text, in which position i is the file's row i + 1.

    Attributes
    ----------
    lengths : how many cells each row had before it was padded
    stored : the texts that a workbook holds as true numbers
    others : the names of a workbook's other sheets
    """

    columns: list[pa.Array]
    lengths: Ints
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    stored: pa.Array | None = None
    others: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, records: Iterable[list[str]]) -> "Sheet":
        """From rows of any lengths."""
        records = iter(records)
        blocks = [pa.array([""])]  # the padding
        lengths: list[int] = []
        while block := list(islice(records, 5000)):
            lengths += map(len, block)
            blocks.append(pa.array([cell for record in block for cell in record], pa.string()))
        width = max(lengths, default=0)
        check_size(rows=len(lengths), columns=width)
        cells, sizes = pa.concat_arrays(blocks), np.array(lengths, int)
        starts = 1 + np.cumsum(sizes) - sizes
        return cls([cells.take(np.where(j < sizes, starts + j, 0)) for j in range(width)], sizes)

    def rows(self, positions: Ints) -> list[Row]:
        """Some rows, tidied and without their padding."""
        columns = [tidy(each.take(positions)).to_pylist() for each in self.columns]
        return [
            Row(at + 1, cells[: self.lengths[at]])
            for at, *cells in zip(positions.tolist(), *columns, strict=True)
        ]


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


def find_table(
    sheet: Sheet,
    header_row: int | Sequence[int] | None,
    earlier_header: list[list[str]],
    missing: list[str],
    decimal: str | None,
) -> Grid:
    """The table in a sheet.

    Parameters
    ----------
    header_row, missing, decimal : as for `read_file`
    earlier_header : the header of a file that this one is like, which is trusted if it is here
    """
    filled = np.array([_is_filled(column) for column in sheet.columns])
    positions = np.flatnonzero(filled.any(axis=0)) if filled.size else np.array([], int)
    if not len(positions):
        raise OptionError("The table is empty.")
    head = sheet.rows(positions[: HEAD_ROWS + int(np.max(header_row or 0))])
    familiar = [row.number for row in head if row.cells in earlier_header][: len(earlier_header)]
    header = find_header(head, familiar if 0 < len(familiar) == len(earlier_header) else header_row)

    notes = sheet.notes.copy()
    if header:
        notes += [f"Left out above the table: {row}." for row in head if row < header[0]]
        notes += [f"Read as part of the header: {row}." for row in header[1:]]
        positions = positions[positions + 1 > header[-1].number]
    names = column_names(header, max(len(row.cells) for row in header or head[:1]))

    footnotes = _footnotes(sheet, positions, filled, names)
    repeats = _repeated_headers(sheet, positions, header)
    notes += _left_out("below the table", sheet, positions[footnotes])
    notes += _left_out("as a repeat of the header", sheet, positions[repeats])
    positions = positions[~footnotes & ~repeats]
    if not len(positions):
        raise OptionError("The table has a header but no rows.")
    if header and _lacks_first_name(sheet, positions, filled, names):
        names.insert(0, "")
        notes.append("The header is one cell short, so the first column names the rows.")
    _require_even(sheet, positions, filled, names)

    names, markers = _without_markers(names)
    used = [j for j, name in enumerate(names) if name or filled[j, positions].any()]
    every_name = unique_names(names)
    kept = {every_name[j]: sheet.columns[j] for j in used if j not in markers}
    grid = _grid(sheet, kept, positions, missing)
    marks = decimal or (",." if sheet.separator == ";" else ".,")
    summaries = find_summaries(*numbers_and_names(list(grid.by_name.values()), marks))
    if summaries.any():
        notes += _left_out("as a summary of other rows", sheet, positions[summaries])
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


def _is_filled(column: pa.Array) -> Mask:
    return pc.binary_length(pc.utf8_trim(column, UNSEEN)).to_numpy() > 0


def _left_out(why: str, sheet: Sheet, positions: Ints) -> list[str]:
    if not len(positions):
        return []
    shown = ", ".join(map(str, sheet.rows(positions[:5]))) + ", …" * (len(positions) > 5)
    return [f"Left out {why}, {len(positions):,} row{'s' * (len(positions) > 1)}: {shown}."]


def _n_named(names: list[str]) -> int:
    return max((j for j, name in enumerate(names, 1) if name), default=len(names))


def _footnotes(sheet: Sheet, positions: Ints, filled: Mask, names: list[str]) -> Mask:
    may_have_some = filled[:, positions[-1:]].sum() == 1 and _n_named(names) > 1
    tail = sheet.rows(positions[-HEAD_ROWS:]) if may_have_some else []
    n_footnotes = count_footnotes(tail, _n_named(names))
    return np.arange(len(positions)) >= len(positions) - n_footnotes


def _repeated_headers(sheet: Sheet, positions: Ints, header: list[Row]) -> Mask:
    """Rows that repeat one of the header's, as where files were pasted together."""
    repeats = np.zeros(len(positions), bool)
    for row in header:
        same = np.ones(len(positions), bool)
        is_all_ticks = True  # every box is ticked, and a tick is the box's name
        for column, cell in zip(sheet.columns, row.cells, strict=False):
            cells = pc.utf8_trim(column.take(positions), UNSEEN)
            same &= as_mask(pc.equal(pc.utf8_lower(cells), cell.lower()))
            if not same.any():
                break
            is_all_ticks &= set(cells.unique().to_pylist()) <= {cell, ""}
        repeats |= same & (not is_all_ticks)
    return repeats


def _lacks_first_name(sheet: Sheet, positions: Ints, filled: Mask, names: list[str]) -> bool:
    """R writes no cell above its row names, which all differ."""
    if len(positions) < 2 or (sheet.lengths[positions] != len(names) + 1).any():
        return False
    n_distinct = len(sheet.columns[0].take(positions).unique())
    return bool(filled[len(names), positions].any()) and n_distinct == len(positions)


def _require_even(sheet: Sheet, positions: Ints, filled: Mask, names: list[str]) -> None:
    n_named = _n_named(names)
    uneven = (sheet.lengths[positions] < n_named) | filled[len(names) :, positions].any(axis=0)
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
