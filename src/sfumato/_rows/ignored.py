"""The rows that `read_table` leaves out of a file, found in a frame that another library read."""

import re

import numpy as np
import pandas as pd

from sfumato._columns.table import Table
from sfumato._engine.arrays import Ints
from sfumato._rows.header import HEAD_ROWS, Row, find_header, is_footnote
from sfumato._rows.summaries import find_summaries, numbers_and_names

BLANK = "blank"


def ignored_rows(table: Table) -> dict[int, str]:
    """By position, why each row that is no data is left out.

    >>> sales = pd.DataFrame({"shop": ["A", "B", "C", "Total"], "sold": [12, 7, 9, 28]})
    >>> ignored_rows(Table(sales))
    {3: 'summary'}
    """
    if len(table) < 3 or len(table.names) < 2 or not isinstance(table.names[0], str):
        return {}
    reasons = dict.fromkeys(_blank(table).tolist(), BLANK)
    if not table.is_all_numbers:
        reasons |= dict.fromkeys(_footnotes(table), "footnote")
        reasons |= dict.fromkeys(_more_header(table) + _repeated_names(table), "header")
    if len(table) - len(reasons) < 2:
        return {}
    rest = table.without(list(reasons)) if reasons else table
    summaries = _summaries(rest)
    if len(summaries):
        positions = np.delete(np.arange(len(table)), list(reasons))
        reasons |= dict.fromkeys(positions[summaries].tolist(), "summary")
    return dict(sorted(reasons.items()))


def _blank(table: Table) -> Ints:
    """Rows with nothing in them, even in a column that every other row fills."""
    rows = np.flatnonzero(pd.isna(table.columns[0]))
    for column in table.columns[1:]:
        if not len(rows):
            return rows
        rows = rows[pd.isna(column[rows])]
    has_full_column = any(np.count_nonzero(pd.isna(each)) == len(rows) for each in table.columns)
    return rows if has_full_column else rows[:0]


def _footnotes(table: Table) -> list[int]:
    """The last rows, of one cell of words each, from the first that is set apart or marked."""
    if not pd.isna(table.columns[1][-1]) or not pd.isna(table.columns[-1][-1]):
        return []
    tail = _as_rows(table, np.arange(max(len(table) - HEAD_ROWS, 0), len(table)))
    thin: list[int] = []
    n_footnotes = 0
    for row, previous in zip(tail[:0:-1], tail[-2::-1], strict=True):
        if len(row.filled) > 1 or row.figures:
            break
        if row.filled:
            thin.append(row.number - 2)
            if not previous.filled or is_footnote(row, is_short=" " in row.cells[0]):
                n_footnotes = len(thin)
    return thin[:n_footnotes]


def _more_header(table: Table) -> list[int]:
    """Rows of questions or units under the names."""
    for at, column in enumerate(table.columns):  # a quick look: their cells are text, and foreign
        if not pd.isna(column[0]):
            if not isinstance(column[0], str):
                return []
            codes, labels = table.factorize(at)
            if len(labels) > 2 and 4 * np.count_nonzero(codes == codes[0]) > len(table) > 12:
                return []
    rows = _as_rows(table, np.arange(min(len(table), HEAD_ROWS)))
    head = [_names(table), *(row for row in rows if row.filled)]
    return [row.number - 2 for row in find_header(head, chosen=1)[1:]]


def _repeated_names(table: Table) -> list[int]:
    """Rows that repeat the names, as where files were pasted together."""
    names = _names(table)
    rows = np.arange(len(table))
    is_all_ticks = True  # every box is ticked, and a tick is the box's name
    for at, name in enumerate(names.cells):
        if not name:
            continue
        if table.columns[at].dtype.kind != "O":
            return []
        codes, labels = table.factorize(at)
        rows = rows[np.isin(codes[rows], np.flatnonzero(labels == table.names[at]))]
        is_all_ticks &= len(labels) == 1
        if not len(rows):
            break
    return [] if is_all_ticks else rows.tolist()


def _summaries(table: Table) -> Ints:
    if table.is_all_numbers:
        numbers, naming = table.matrix.astype(float, copy=False), [table.cells(0)]
    else:
        columns = table.map_columns(table.cells, range(len(table.names)))
        numbers, naming = numbers_and_names(columns, ".,")
    return np.flatnonzero(find_summaries(numbers, naming))


def _names(table: Table) -> Row:
    """The names as the file had them, before pandas made up one for each blank."""
    return Row(1, [re.sub(r"^Unnamed: \d+$", "", str(name)).strip() for name in table.names])


def _as_rows(table: Table, positions: Ints) -> list[Row]:
    """Some rows as text, numbered as under one row of names."""
    cells = table.data.iloc[positions].to_numpy(object)  # type: ignore[union-attr]
    texts = np.where(pd.isna(cells), "", cells).tolist()
    return [
        Row(at + 2, [str(cell).strip() for cell in row])
        for at, row in zip(positions.tolist(), texts, strict=True)
    ]
