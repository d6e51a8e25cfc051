"""The rows that `read_table` leaves out of a file, found in a frame that another library read."""

import re
from collections.abc import Container, Hashable
from functools import partial

import numpy as np
import pandas as pd

from sfumato._columns.cells import Array, array_of, cells_of, held_by
from sfumato._columns.table import COPIED_CELLS, Table
from sfumato._engine.arrays import Ints, Mask
from sfumato._rows.header import HEAD_ROWS, Row, count_footnotes, find_header, pages
from sfumato._rows.summaries import MOST_NAMING, find_summaries, numbers_and_names

BLANK = "blank"


def ignored_rows(table: Table, answers: Container[Hashable] = ()) -> dict[int, str]:
    """By position, why each row of a frame is no data. Known `answers` are never the reason.

    >>> sales = pd.DataFrame({"shop": ["A", "B", "C", "Total"], "sold": [12, 7, 9, 28]})
    >>> ignored_rows(Table(sales))
    {3: 'summary'}
    """
    is_array = table.names == list(range(len(table.names)))
    if is_array or len(table) < 3:
        return {}
    reasons = _by_layout(table, answers)
    if len(table) - len(reasons) < 2:
        return {}
    summaries = _summaries(table.without(list(reasons)) if reasons else table, answers)
    if len(summaries):
        positions = np.delete(np.arange(len(table)), list(reasons))
        reasons |= dict.fromkeys(positions[summaries].tolist(), "summary")
    return dict(sorted(reasons.items()))


def _by_layout(table: Table, answers: Container[Hashable]) -> dict[int, str]:
    if table.is_all_numbers and not np.isnan(table.columns[:3]).any():  # a quick look
        return {}
    # A constant that was assigned after reading fills every row, and so tells nothing.
    are_constant = table.map_columns(partial(_is_constant, table), range(len(table.names)))
    own = [at for at, is_constant in enumerate(are_constant) if not is_constant]
    if len(own) < 2:
        return {}
    if len(own) < len(table.names):
        table = Table(_frame(table).iloc[:, own])
    reasons = dict.fromkeys(_blank(table).tolist(), BLANK)
    if not table.is_all_numbers:
        repeats = sorted({at for row in _header(table) for at in _repeats(table, row)})
        for page in pages(repeats, len(table)):
            reasons |= dict.fromkeys(_footnotes(table, page, answers), "footnote")
        reasons |= dict.fromkeys(repeats, "header")
    return reasons


def _is_constant(table: Table, at: int) -> bool:
    column = table.columns[at]
    if isinstance(column, np.ndarray) and column.dtype != object:
        return bool(column[0] == column[-1] and (column == column[0]).all())
    if held_by(column) is not None:
        return False
    codes, labels = table.factorize(at)
    return len(labels) == 1 and codes.min() == 0


def _is_empty(cells: Array) -> Mask:
    """Arrow reads an empty cell among words as "", where the others give a gap."""
    is_gap = np.asarray(pd.isna(cells))
    if held_by(cells) is not None or is_gap.any():
        return is_gap
    return np.asarray(cells == "", bool)


def _blank(table: Table) -> Ints:
    """Rows with nothing in them, even in a column that every other row fills."""
    rows = np.flatnonzero(_is_empty(table.columns[0]))
    for column in table.columns[1:]:
        if not len(rows):
            return rows
        rows = rows[_is_empty(column[rows])]
    has_full_column = any(np.count_nonzero(_is_empty(each)) == len(rows) for each in table.columns)
    return rows if has_full_column else rows[:0]


def _footnotes(table: Table, page: range, answers: Container[Hashable]) -> list[int]:
    last = slice(page.stop - 1, page.stop)
    if not all(_is_empty(column[last]) for column in table.columns[1:]):  # a quick look
        return []
    tail = [row for row in _as_rows(table, np.array(page[-HEAD_ROWS:])) if row.filled]
    footnotes = tail[len(tail) - count_footnotes(tail, len(table.names), answers) :]
    return [row.number - 2 for row in footnotes]


def _header(table: Table) -> list[Row]:
    """The names as the file had them, and any rows of questions or units under them."""
    names = Row(1, [re.sub(r"^Unnamed: \d+$", "", str(name)).strip() for name in table.names])
    # A quick look: such a row's cells are text, and each recurs only where the whole row does.
    counts = set()
    for at, column in enumerate(table.columns):
        if pd.isna(column[0]) is not True and str(column[0]):
            if not isinstance(column[0], str):
                return [names]
            codes, labels = table.factorize(at)
            if len(labels) > 2:  # a tick box repeats its name
                counts.add(np.count_nonzero(codes == codes[0]))
            if len(counts) > 1:
                return [names]
    rows = _as_rows(table, np.arange(min(len(table), HEAD_ROWS)))
    # Where tables were joined, the same row of units comes again, but it is no value for that.
    rows = [row for row in rows if row.filled and (row is rows[0] or row.cells != rows[0].cells)]
    return find_header([names, *rows], chosen=1)


def _repeats(table: Table, header: Row) -> list[int]:
    """The rows that hold one of the header's, as where files were pasted together."""
    rows = np.arange(len(table))
    is_all_ticks = True  # every box is ticked, and a tick is the box's name
    for at, cell in enumerate(header.cells):
        if not cell:
            continue
        if held_by(table.columns[at]) is not None:
            return []
        codes, labels = table.factorize(at)
        spelt = table.names[at] if header.number == 1 else table.columns[at][header.number - 2]
        if not isinstance(spelt, str):
            return []
        is_same = (labels == spelt) | (labels == f"\ufeff{spelt}")  # as a pasted file begins
        is_name = np.isin(codes, np.flatnonzero(is_same))
        rows = rows[is_name[rows]]
        if not len(rows):
            break
        is_all_ticks &= 2 * is_name.sum() > np.count_nonzero(~_is_empty(table.columns[at]))
    return [] if is_all_ticks else rows.tolist()


def _summaries(table: Table, answers: Container[Hashable]) -> Ints:
    if table.is_all_numbers:
        # `matrix` is kept, which a large one must not be.
        matrix = table.matrix if len(table) * len(table.names) < COPIED_CELLS else table.data
        numbers, naming = np.asarray(matrix, float), [table.cells(0)]
    else:
        figured = [at for at in range(len(table.names)) if _may_hold_figures(table, at)]
        if not figured:
            return np.empty(0, int)
        others = sorted(set(range(len(table.names))) - set(figured))
        columns = table.map_columns(table.cells, sorted(figured + others[:MOST_NAMING]))
        numbers, naming = numbers_and_names(columns, ".,")
    index = _frame(table).index
    if index.inferred_type == "string":
        naming.insert(0, cells_of(index.name, array_of(index), index))
    return np.flatnonzero(find_summaries(numbers, naming, answers))


def _may_hold_figures(table: Table, at: int) -> bool:
    """A quick look, which spares columns of words the rest."""
    if holds := held_by(table.columns[at]):
        return holds == "number"
    _, labels = table.factorize(at)
    return bool(re.search(r"\d", str(labels[:3].tolist())))


def _frame(table: Table) -> pd.DataFrame:
    assert isinstance(table.data, pd.DataFrame)
    return table.data


def _as_rows(table: Table, positions: Ints) -> list[Row]:
    """Some rows as text, numbered as under one row of names."""
    cells = _frame(table).iloc[positions].to_numpy(object)
    texts = np.where(pd.isna(cells), "", cells).tolist()
    return [
        Row(at + 2, [str(cell).strip() for cell in row])
        for at, row in zip(positions.tolist(), texts, strict=True)
    ]
