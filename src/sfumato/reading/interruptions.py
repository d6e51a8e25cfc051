"""The rows under a sheet's header that may be no data: its repeats, footnotes and blank rows."""

from collections.abc import Container

import numpy as np
import pyarrow.compute as pc

from sfumato._columns.spelling import UNSEEN, Mask, as_mask
from sfumato._engine.arrays import Ints
from sfumato._rows.header import HEAD_ROWS, Row, count_footnotes, pages
from sfumato.reading.sheet import Sheet

LEAST_CHANCE = 0.005


def find_repeats(sheet: Sheet, positions: Ints, top: list[Row]) -> Mask:
    """Rows that repeat a title or a header: on each page, or where files were pasted together."""
    repeats = np.zeros(len(positions), bool)
    for row in top:
        same = np.ones(len(positions), bool)
        is_all_ticks = True  # every box is ticked, and a tick is the box's name
        padded = row.cells + [""] * (len(sheet.columns) - len(row.cells))
        for column, is_filled, cell in zip(sheet.columns, sheet.filled, padded, strict=True):
            cells = pc.utf8_trim(column.take(positions), UNSEEN)
            is_name = as_mask(pc.equal(pc.utf8_lower(cells), cell.lower()))
            same &= is_name
            if not same.any():
                break
            is_all_ticks &= 2 * is_name.sum() > is_filled[positions].sum()
        repeats |= same & (not is_all_ticks)
    return repeats


def find_footnotes(
    sheet: Sheet, positions: Ints, repeats: Mask, width: int, answers: Container[str]
) -> Mask:
    """The remarks at the foot of each page. A page ends where the top of the table comes again."""
    footnotes = np.zeros(len(positions), bool)
    for page in pages(np.flatnonzero(repeats).tolist(), len(positions)):
        if width > 1 and sheet.filled[:, positions[page[-1]]].sum() == 1:
            tail = sheet.rows(positions[page[-HEAD_ROWS:]])
            footnotes[page.stop - count_footnotes(tail, width, answers) : page.stop] = True
    return footnotes


def find_blanks(sheet: Sheet, positions: Ints, width: int) -> Ints:
    """The rows whose cells are all there and all empty. An empty line has no cells."""
    has_cells = sheet.lengths[positions] >= max(width, 2)
    return positions[has_cells & ~sheet.filled[:, positions].any(axis=0)]


def is_padding(blanks: Ints, positions: Ints, has_footnote: bool) -> Mask:
    """The blank rows at the foot, if they set off a footnote or are too many to be chance.

    >>> is_padding(np.array([3, 20, 21, 22]), np.delete(np.arange(20), 3), has_footnote=False)
    array([False,  True,  True,  True])
    """
    is_below = blanks > positions[-1]
    n_among = np.count_nonzero(~is_below) + 1  # as if there were one more, so that it is never 0
    share = n_among / (len(positions) + n_among)
    return is_below & (has_footnote or share ** np.count_nonzero(is_below) < LEAST_CHANCE)


def blanks_are_answers(sheet: Sheet, positions: Ints, was_ticked: Mask) -> bool:
    """Whether there are tick boxes, and no other column that every row fills.

    A blank row is then someone who ticked no box. `was_ticked` marks an earlier file's tick boxes.
    """
    filled = sheet.filled[:, positions]
    n_filled = filled.sum(axis=1)
    is_full = n_filled == len(positions)
    if (is_full & ~was_ticked).any():
        return False
    partial = np.flatnonzero((n_filled > 1) & ~is_full)
    labels = (sheet.columns[j].take(positions[filled[j]]).unique() for j in partial)
    return bool(was_ticked.any()) or any(len(own) == 1 for own in labels)
