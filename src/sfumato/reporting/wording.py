"""Counts, shares, numbers and lists as a reader would have them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")

SHORTEST_QUESTION = 25  # letters; a shorter one may as well be repeated


class Heading(NamedTuple):
    """A column's name, as a question that it shares with others, if any, and its own part."""

    question: str
    item: str


class Headings:
    """The headings of a table's columns, so that a survey's long question is given only once.

    >>> names = [f"Which of these films have you seen?: {film}" for film in ("Alien", "Up")]
    >>> Headings(names).of(names[1]).item, Headings(names).of("a: b").item
    ('Up', 'a: b')
    """

    def __init__(self, names: Iterable[object]) -> None:
        self._n_items = Counter(str(name).partition(": ")[0] for name in names)

    def of(self, name: object) -> Heading:
        question, _, item = str(name).partition(": ")
        is_shared = item and self._n_items[question] > 1 and len(question) >= SHORTEST_QUESTION
        return Heading(question, item) if is_shared else Heading("", str(name))

    def arranged(self, things: Iterable[T], name: str) -> list[tuple[Heading, T]]:
        """Things with the headings of their attribute `name`, each question's items together."""
        by_question = defaultdict(list)
        for thing in things:
            heading = self.of(getattr(thing, name))
            by_question[heading.question or heading.item].append((heading, thing))
        return [pair for pairs in by_question.values() for pair in pairs]


def percent(count: float, base: float = 1) -> str:
    """A share, in which 0% means none and 100% means all.

    >>> percent(1, 3), percent(1, 900), percent(899, 900), percent(0, 9)
    ('33%', '<1%', '>99%', '0%')
    """
    if not base:
        return "–"
    text = f"{count / base:.0%}"
    if 0 < count < base:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(value: float, spread: float) -> str:
    """A number, with the digits that matter in a column of this spread.

    >>> amount(-12.345, spread=2), amount(123456.7, spread=900), amount(1995.2, spread=12)
    ('−12.3', '123,457', '1995')
    """
    if np.isnan(value):
        return "–"
    if not 1e-6 < spread < 1e12:
        return f"{value:.4g}".replace("-", "−")
    decimals = max(0, 1 - int(np.floor(np.log10(spread))))
    thousands = "," if abs(value) >= 10_000 else ""
    return f"{value:z{thousands}.{decimals}f}".replace("-", "−")


def cell(value: object, digits: int = 12) -> str:
    """A cell of a table as text, with up to this many digits unless it is a whole number.

    >>> cell(pd.Interval(0.1 + 0.2, 2.0)), cell(1.0), cell(np.nan)
    ('0.3 to 2', '1', '')
    """
    if isinstance(value, pd.Interval):
        return " to ".join(dict.fromkeys(cell(end, digits) for end in (value.left, value.right)))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 10**digits <= abs(float(value)) < 1e16 else f"{value:z.{digits}g}"
    return str(value)


def p_value(p: float) -> str:
    """The result of a test.

    >>> p_value(0.0312), p_value(1e-9)
    ('p = 0.031', 'p < 0.001')
    """
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def listed(items: Iterable[object], last_word: str = "and") -> str:
    """Items in a sentence.

    >>> listed("abc")
    'a, b and c'
    """
    *others, last = map(str, items)
    return f"{', '.join(others)} {last_word} {last}" if others else last
