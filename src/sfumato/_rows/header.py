"""Find the rows that name the columns and those that remark on them, and make the names."""

import re
import unicodedata
from collections.abc import Container, Hashable, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from sfumato._columns.errors import OptionError
from sfumato._columns.spelling import GAP_MARKS

HEAD_ROWS = 100  # in which the header is looked for
FIGURES = re.compile(r"[-+−–<>\[($€£ ]*[.,]?\d[-+−–±\d.,:;/eE%\])' ]{0,100}")
_YEAR = re.compile(r"(19|20)\d\d(-.*)?")
_RANGE = re.compile(r"[\d.,]+ ?[-–] ?[\d.,]+")
_BRACKETED = re.compile(r"[(\[{].*[)\]}]")
_UNIT = re.compile(r"[a-z]{1,3}|\w{0,5}[/%°µ²³$€£]\w{0,5}")
_FOOTNOTE = re.compile(r"(sources?|notes?):|[*†]|page \d", re.IGNORECASE)
_NO_NAME = ("Response", "Open-Ended Response")  # SurveyMonkey's, under a question with one answer
_DETAILS = {"min", "minimum", "lower", "low", "mean", "centre", "center", "response"}


class Row(NamedTuple):
    """A row, numbered from 1 as a spreadsheet shows it."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return list(filter(None, self.cells))

    @property
    def figures(self) -> list[str]:
        """The cells that look like numbers or dates."""
        return list(filter(FIGURES.fullmatch, self.cells))

    def __str__(self) -> str:
        text = ", ".join(self.filled)
        if not text:
            return f"row {self.number}"
        return f"row {self.number} ({text if len(text) <= 60 else text[:59] + '…'!r})"


def find_header(head: list[Row], chosen: int | Sequence[int] | None) -> list[Row]:
    """The header's rows among the first rows of a sheet.

    Parameters
    ----------
    head : the first rows
    chosen : the row of names, 0 for none, or every row of the header; None to find it
    """
    if chosen == 0:
        return []
    by_number = {row.number: row for row in head}
    numbers = [chosen] if isinstance(chosen, int) else chosen or []
    for number in numbers:
        if number not in by_number:
            raise ValueError(f"header_row is {number}, but that row is empty or past the end.")
    if isinstance(chosen, Sequence):
        return [by_number[number] for number in sorted(chosen)]

    names = by_number[chosen] if chosen else _row_of_names(head)
    above = by_number.get(names.number - 1)
    header = [above, names] if above and not chosen and _groups(above, names) else [names]
    below = [row for row in head if row.number > names.number]
    has_spans = any(left == right for left, right in pairwise(names.cells) if left)
    for depth in (3, 2, 1):
        rows, body = below[:depth], below[depth:]
        if len(body) > 1 and all(_describes(row, body, has_spans) for row in rows):
            return header + rows
    return [*header, below[0]] if below and _years_under_groups(names, below[0]) else header


def pages(breaks: Sequence[int], n_rows: int) -> list[range]:
    """The runs of rows between those that repeat the top of a table.

    >>> pages([3, 4], 7)
    [range(0, 3), range(5, 7)]
    """
    between = (range(before + 1, after) for before, after in pairwise([-1, *breaks, n_rows]))
    return list(filter(None, between))


def count_footnotes(tail: list[Row], width: int, answers: Container[Hashable] = ()) -> int:
    """The last rows, of one cell of words each, from the first that is set apart from the table.

    A cell that fuller rows hold too, or that is among the known `answers`, is no footnote.

    >>> count_footnotes([Row(2, ["Oslo", "7"]), Row(3, ["Rome", ""]), Row(5, ["Estimates", ""])], 2)
    1
    """
    longest_name = max((len(row.cells[0]) for row in tail if len(row.filled) > 1), default=0)
    n_footnotes = 0
    for count, row in enumerate(reversed(tail), 1):
        if len(row.filled) > 1 or row.figures:
            break
        text = row.filled[0]
        if text in answers or any(len(other.filled) > 1 and text in other.cells for other in tail):
            break
        follows_blank = count < len(tail) and tail[-count - 1].number + 1 < row.number
        is_sentence = text.count(" ") > 3 and len(row.cells[0]) > 1.5 * longest_name
        if follows_blank or is_sentence or len(row.cells) < width or _FOOTNOTE.match(text):
            n_footnotes = count
    return n_footnotes


def column_names(header: list[Row], width: int) -> list[str]:
    """A name for each column. One that spans several columns is joined to the names under it.

    >>> column_names([Row(1, ["ID", "Rate", "", "Pet"]), Row(2, ["", "Bus", "Car", "Response"])], 4)
    ['ID', 'Rate: Bus', 'Rate: Car', 'Pet']
    """
    padded = [(row.cells + [""] * width)[:width] for row in header]
    if len(padded) < 2:
        return padded[0] if padded else [""] * width
    upper, lower = padded[:2]
    if len(set(filter(None, upper))) < width and _stand_alone(lower):
        return lower
    groups: list[str] = []
    for name, detail in zip(upper, lower, strict=True):
        groups.append(name or (groups[-1] if groups and detail else ""))

    names = []
    for at, (group, detail) in enumerate(zip(groups, lower, strict=True)):
        spans = group in groups[max(at - 1, 0) : at] + groups[at + 1 : at + 2]
        if group and spans and detail not in ("", group, *_NO_NAME):
            names.append(f"{group}: {detail}")
        else:
            names.append(group or detail)
    return names


def unique_names(names: list[str]) -> list[str]:
    """Tidy names, with made-up ones for blanks and numbers for repeats.

    >>> unique_names(["a ", "", "a"])
    ['a', 'column 2', 'a (2)']
    """
    counts: dict[str, int] = {}
    for position, typed in enumerate(names, 1):
        stem = " ".join(unicodedata.normalize("NFC", typed).split()) or f"column {position}"
        name = stem
        while name in counts:
            counts[stem] += 1
            name = f"{stem} ({counts[stem]})"
        counts[name] = 1
    return list(counts)


def _stand_alone(names: list[str]) -> bool:
    """Whether names need no heading above them, as a repeat, a year or a bare "min" does."""
    is_bare = any(name.lower() in _DETAILS or _YEAR.fullmatch(name) for name in names)
    return all(names) and len(set(names)) == len(names) and not is_bare


def _row_of_names(head: list[Row]) -> Row:
    width = max(len(row.filled) for row in head)
    # A title fills under half of the row. The name above an index may be blank.
    wide = [row for row in head if 2 * (len(row.filled) + (not row.cells[0])) > width]
    first = wide[0]
    most_figures = max(len(row.figures) for row in wide[:60])
    if not most_figures:
        is_data = _recurs_below(first, wide[1:])
    elif after_settings := _after_settings(wide, width):
        return after_settings
    elif wordy := list(takewhile(lambda row: not row.figures, wide)):
        is_over_index = not first.cells[0] and len(first.filled) + 1 >= width
        return first if is_over_index else max(wordy, key=lambda row: len(row.filled))
    else:
        is_data = 2 * len(first.figures) > most_figures and not _is_series(first.figures)
    if is_data:
        problem = f"Column names were expected, but {first} looks like data."
        raise OptionError(problem, ("header_row", 0), ("header_row", first.number))
    return first


def _after_settings(wide: list[Row], width: int) -> Row | None:
    """A full row of words, set apart from a block of "setting, value" lines above it."""
    for previous, row in pairwise(wide[:10]):
        if len(previous.filled) > 2:
            break
        if row.number > previous.number + 1 and len(row.filled) == width > 2 and not row.figures:
            return row
    return None


def _column(rows: list[Row], at: int) -> list[str]:
    return [row.cells[at] for row in rows if at < len(row.cells) and row.cells[at]]


def _recurs_below(row: Row, below: list[Row]) -> bool:
    """Whether most cells are answers in their column. A tick box repeats its name, and no other."""
    body = [other for other in below if other.cells != row.cells] or below
    answers = [set(_column(body, at)) for at in range(len(row.cells))]
    recurring = [
        cell in found and (len(found) > 1 or all(other.cells[at] for other in body))
        for at, (cell, found) in enumerate(zip(row.cells, answers, strict=True))
        if cell
    ]
    return 2 * sum(recurring) > len(recurring) > 1


def _is_series(figures: list[str]) -> bool:
    """Whether numbers can be column names: 0, 1, 2 as pandas writes, or years or dates in order."""
    is_counting = figures == [str(i) for i in range(len(figures))]
    is_in_order = sorted(set(figures)) in (figures, figures[::-1])
    return len(figures) > 1 and (
        is_counting or (is_in_order and all(map(_YEAR.fullmatch, figures)))
    )


def _groups(above: Row, names: Row) -> bool:
    """Whether the row above is needed to tell the names apart, and is no title."""
    is_title = not any(above.cells[1:]) or not all(map(_YEAR.fullmatch, above.figures))
    has_repeats = len(set(names.filled)) < len(names.filled)
    fills_blanks = any(a and not b for a, b in zip(above.cells, names.cells, strict=False))
    return not is_title and (has_repeats or fills_blanks)


def _years_under_groups(names: Row, row: Row) -> bool:
    has_spans = len(set(names.filled)) < len(row.cells)
    is_years = len(row.cells) > 2 and all(map(_YEAR.fullmatch, row.cells[1:]))
    return has_spans and is_years and row.cells[0] in ("", names.cells[0])


def _describes(row: Row, body: list[Row], is_expected: bool) -> bool:
    """Whether a row holds units, questions or the like: each cell is foreign to its column."""
    over_figures, over_answers = [], []
    for at, cell in enumerate(row.cells):
        if not cell or cell.lower() in GAP_MARKS or (is_expected and _YEAR.fullmatch(cell)):
            continue
        column = _column(body, at)
        found = set(column)
        if cell in found:
            if len(found) > 1 or len(column) == len(body):  # unless it names a tick box
                return False
        elif _shape(cell) in set(map(_shape, found)) and re.search(r"\d", cell):
            return False
        elif 2 * sum(bool(FIGURES.fullmatch(each)) for each in column) > len(column):
            is_lone_range = _RANGE.fullmatch(cell) and not any(map(_RANGE.fullmatch, column))
            if FIGURES.fullmatch(cell) and not is_lone_range:  # a row of normal ranges is no data
                return False
            over_figures.append(cell)
        elif 0 < 4 * len(found) <= len(column):
            over_answers.append(cell)

    foreign = over_figures + over_answers
    # One rare answer beside a blank identifier is a respondent's.
    is_one_answer = not over_figures and len(foreign) == 1 and foreign[0] not in _NO_NAME
    is_unnamed = not row.cells[0] and not is_one_answer
    if is_expected or is_unnamed or all(map(_BRACKETED.fullmatch, foreign)):
        return bool(foreign)
    # "absent, absent" is a row of data, and so may be one or two rare answers.
    are_units = len(over_figures) > 1 and all(map(_UNIT.fullmatch, over_figures))
    return (
        are_units or len(set(over_figures)) >= 2 or len(set(foreign)) >= (2 if over_figures else 3)
    )


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", cell)
