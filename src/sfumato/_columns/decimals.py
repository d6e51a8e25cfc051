"""Settle what a comma means in each column: 1,234 can be read in two ways, and 2,4 in three."""

import re
from collections.abc import Sequence

from sfumato._columns.cells import Texts

CHOICES = "choices"  # in place of a decimal mark: the comma parts the options that were picked

_OPTIONS = r"[12]?\d(?:[,;|] ?[12]?\d)*"


def decimal_marks(columns: Sequence[Texts], shown: set[str], is_european: bool) -> list[str]:
    """The mark for each column: that of its own cells, or else that of the other columns.

    Parameters
    ----------
    columns : the columns that may hold numbers
    shown : the marks that are known to be in use in the table's other columns
    is_european : whether the table's form, such as semicolons, makes a decimal comma likely

    Returns
    -------
    For each column ".", "," or `CHOICES`.
    """
    may_be_choices = [_may_be_choices(column) for column in columns]
    if not is_european and not any(may_be_choices) and not any(c.has_comma for c in columns):
        return ["."] * len(columns)

    marks = [_own_mark(column) for column in columns]
    # A column such as "2,4" is evidence for the others only once it is known to hold numbers.
    for is_turn_of_choices in (False, True):
        for at, (column, mark) in enumerate(zip(columns, marks, strict=True)):
            if may_be_choices[at] != is_turn_of_choices:
                continue
            if is_turn_of_choices and _lists_choices(column, shown):
                marks[at] = CHOICES
            elif mark and column.share(column.readable(mark)) > 0.5:
                shown = shown | {mark}
    return [
        mark or _borrowed(column, shown, is_european)
        for column, mark in zip(columns, marks, strict=True)
    ]


def _own_mark(column: Texts) -> str | None:
    """The mark under which more cells can be read."""
    is_text = column.stored is None  # a workbook's true numbers say nothing of its text
    if is_text and column.plain is not None and not column.all_match(r"[-+]?\d+(\.\d{3})?"):
        return "."
    by_point, by_comma = (column.share(column.readable(mark)) for mark in ".,")
    if by_point != by_comma:
        return "." if by_point > by_comma else ","
    return "." if column.figures.unit in ("$", "£") else None


def _borrowed(column: Texts, shown: set[str], is_european: bool) -> str:
    by_point, by_comma = (column.bounds(mark).upper for mark in ".,")
    differs = (by_point < by_comma) | (by_point > by_comma)
    if shown == {","}:
        return ","
    is_doubtful = is_european or column.has_comma or "," in shown
    if (
        shown != {"."}
        and is_doubtful
        and differs.any()
        and column.share(column.readable(".")) > 0.5
    ):
        fixes = [("decimal", "."), ("decimal", ",")]
        column.refuse(differs, "can be read with either decimal mark", *fixes)
    return "."


def _picks(column: Texts) -> list[list[int]]:
    """The options in each answer that names more than one."""
    found = (re.findall(r"\d+", answer) for answer in column.answers.to_pylist())
    return [list(map(int, options)) for options in found if len(options) > 1]


def _may_be_choices(column: Texts) -> bool:
    if column.plain is not None or not column.all_match(_OPTIONS):
        return False
    picks = _picks(column)
    return bool(picks) and all(len(set(pick)) == len(pick) and 0 not in pick for pick in picks)


def _lists_choices(column: Texts, shown: set[str]) -> bool:
    if shown == {"."} or not column.readable(",")[column.given].all():
        return True
    # With nothing else to go by: options are listed in rising order, and also picked alone.
    picks = _picks(column)
    last_options = {str(pick[-1]) for pick in picks}
    is_rising = all(pick == sorted(pick) for pick in picks)
    return is_rising and len(picks) >= 4 and len(last_options & set(column.labels)) >= 3
