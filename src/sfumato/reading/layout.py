"""Find the table among a file's rows: below any title, above any totals and footnotes."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sfumato.reading.cells import parse
from sfumato.reading.limits import check_size

Row = tuple[int, list[str]]  # numbered from 1, as a spreadsheet shows it

_FIGURES = re.compile(r"[-+−–<>\[($€£ ]*[.,]?\d[-+−–±\d.,:;/eE%\])' ]*")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass
class Grid:
    """Named columns of text as typed, the file's number for each row, and what the file says."""

    names: list[str]
    columns: list[pa.Array]
    rows: NDArray[np.int_]
    notes: list[str]
    separator: str | None = None
    kinds: dict[str, str] = field(default_factory=dict)


def find_table(records: Iterable[list[str]], header: int | None = None) -> Grid:
    """The table whose names are in row `header`: found if None, and made up if 0."""
    rows = (row for row in enumerate(records, 1) if any(map(str.strip, row[1])))
    head = list(islice(rows, 1))
    check_size(columns=len(head[0][1]) if head else 0)
    head += islice(rows, 59 + (header or 0))
    if not head:
        raise ValueError("The table is empty.")
    header = _find_header(head) if header is None else header
    names = [""] * len(head[0][1]) if header == 0 else dict(head).get(header)
    if names is None:
        raise ValueError(f"header_row is {header}, but that row is empty or past the end.")
    check_size(columns=len(names))

    notes = [f"Left out above the table: {_quoted(row)}." for row in head if row[0] < header]
    body = _body(chain((row for row in head if row[0] > header), rows), names, notes)
    numbers: list[int] = []
    blocks = []
    while block := list(islice(body, 1 + 100_000 // len(names))):
        numbers += [number for number, _ in block]
        blocks.append(pa.array([cell for _, cells in block for cell in cells], pa.string()))
    if not numbers:
        raise ValueError("The table has a header but no rows.")

    cells, starts = pa.concat_arrays(blocks), np.arange(len(numbers)) * len(names)
    del blocks
    columns = {j: cells.take(starts + j) for j in range(len(names))}
    kept = [j for j in columns if names[j].strip() or any(map(str.strip, columns[j].to_pylist()))]
    labels = unique_names(names)
    grid = Grid([labels[j] for j in kept], [columns[j] for j in kept], np.array(numbers), notes)
    if header and not names[kept[0]].strip():
        grid.kinds[grid.names[0]] = "identifier"  # the index, as pandas and R write it
    _drop_total(grid)
    return grid


def _drop_total(grid: Grid) -> None:
    """Leave out a last row that is labelled as a total, and whose figures add up those above."""
    last = [column[-1].as_py() for column in grid.columns]
    label = next(filter(str.strip, last)).strip()
    figures = [column for column, cell in zip(grid.columns, last, strict=True) if _figures([cell])]
    if _TOTAL.fullmatch(label) and figures and all(map(_ends_in_its_sum, figures)):
        grid.notes.append(f"Left out below the table: {_quoted((grid.rows[-1], last))}.")
        grid.columns = [column[:-1] for column in grid.columns]
        grid.rows = grid.rows[:-1]


def _ends_in_its_sum(column: pa.Array) -> bool:
    readings = (parse(column, decimal).upper for decimal in ".,")
    return len(column) > 2 and any(np.isclose(np.nansum(x[:-1]), x[-1]) for x in readings)


def unique_names(names: list[str]) -> list[str]:
    """Tidy names, with made-up ones for blanks and numbers for repeats.

    >>> unique_names(["a ", "", "a"])
    ['a', 'column 2', 'a (2)']
    """
    counts: dict[str, int] = {}
    for position, typed in enumerate(names, 1):
        name = stem = " ".join(unicodedata.normalize("NFC", typed).split()) or f"column {position}"
        while name in counts:
            counts[stem] += 1
            name = f"{stem} ({counts[stem]})"
        counts[name] = 1
    return list(counts)


def _find_header(head: list[Row]) -> int:
    width = max(_filled(cells) for _, cells in head)
    # A title fills under half of the row. The name above an index may be blank.
    wide = [row for row in head if 2 * (_filled(row[1]) + (not row[1][0].strip())) > width]
    (number, names), below = wide[0], [cells for _, cells in wide[1:]]
    typical = max(len(_figures(cells)) for _, cells in wide)
    if typical:
        for i, (row, cells) in enumerate(wide[1:10], 1):
            after_gap = row > wide[i - 1][0] + 1 and _filled(cells) == width > 2
            if after_gap and not _figures(cells) and all(_filled(c) <= 2 for _, c in wide[:i]):
                return row  # below a block of "setting, value" lines
        if wordy := list(takewhile(lambda row: not _figures(row[1]), wide)):
            fullest = max(wordy, key=lambda row: _filled(row[1]))
            return number if _filled(names) + 1 >= width and not names[0] else fullest[0]
        is_data = 2 * len(_figures(names)) > typical and not _is_series(_figures(names))
    else:
        recurring = [
            any(cells[j : j + 1] == [name] for cells in below)
            for j, name in enumerate(names)
            if name
        ]
        is_data = 2 * sum(recurring) > len(recurring) > 1
    if is_data:
        raise ValueError(
            f"Column names were expected, but {_quoted(wide[0])} looks like data. "
            "Set header_row to the row that holds the names, or to 0 if there is none."
        )
    return number


def _body(rows: Iterator[Row], names: list[str], notes: list[str]) -> Iterator[Row]:
    """Rows of the header's width. One that may be a footer waits to see whether data follows."""
    width = len(names)
    named = max((j for j, name in enumerate(names, 1) if name.strip()), default=width)
    waiting: list[Row] = []
    previous = None
    for number, cells in rows:
        set_apart = waiting or len(cells) < named or number - 1 != (previous or number - 1)
        previous = number
        first = next(filter(str.strip, cells)).strip()
        is_note = set_apart and named > 1 and _filled(cells) == 1 and not _FIGURES.fullmatch(first)
        if is_note:
            waiting.append((number, cells))
            continue
        for row in (*waiting, (number, cells)):
            yield row if len(row[1]) == width else _fitted(row, named, width)
        waiting = []
    notes += [f"Left out below the table: {_quoted(row)}." for row in waiting[:10]]


def _fitted(row: Row, named: int, width: int) -> Row:
    number, cells = row
    if len(cells) < named or _filled(cells[width:]):
        raise ValueError(
            f"The header has {named} cells but {_quoted(row)} has {len(cells)}. Give every row the "
            "same number, and quote cells that hold the separator; or set separator or header_row."
        )
    return number, (cells + [""] * width)[:width]


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _figures(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if _FIGURES.fullmatch(cell[:100])]


def _is_series(figures: list[str]) -> bool:
    """Whether numbers can be column names: 0, 1, 2 as pandas writes, or rising years or dates."""
    counting = figures == [str(i) for i in range(len(figures))]
    years = all(re.match(r"(19|20)\d\d(-|$)", figure) for figure in figures)
    return len(figures) > 1 and (counting or (years and figures == sorted(set(figures))))


def _quoted(row: Row) -> str:
    text = ", ".join(filter(str.strip, row[1]))
    return f"row {row[0]} ({text if len(text) <= 60 else text[:59] + '…'!r})"
