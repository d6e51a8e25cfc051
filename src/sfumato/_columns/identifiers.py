"""Tell identifiers and dates from measurements. The values decide, and a name supports them."""

import re
from collections.abc import Hashable
from functools import lru_cache

import numpy as np
import pandas as pd

from sfumato._columns.cells import FEW
from sfumato._columns.pairs import words

Verdict = tuple[str, str]  # a kind, and the reason for it

_PERSON = "patient|subject|participant|respondent|customer|client|user|employee|student|member"
_THING = "record|case|sample|row|serial|account|order|invoice|ticket|policy|transaction|item"
_SHORT = "cust|emp|pat|subj|resp|acct|prod|product|person|store|site|study|school|session|[spu]"
_MEASURE = "days|since|until|to date|count|age|height|weight|length|size|dose|score|rank|price"
_HAPPENED = "(creat|updat|modifi|join|hir|admitt|discharg|order|shipp|open|clos|submitt|enroll)ed"
_NUMBER = "no|nr|num|number|code|key|ref"

# What a name suggests, by the first pattern that its words fit.
_HINTS = {
    "person": rf"id|(.* )?({_PERSON}) ?(id|{_NUMBER})|{_PERSON}|rownames?|unnamed 0( \d+)?|",
    "key": (
        rf"(.* )?(id|identifier|uuid|guid|mrn|ssn|sku|isbn)|id (?!{_MEASURE}).*"
        rf"|({_THING}|{_SHORT})id|(.* )?(zip|postal|post) ?code"
    ),
    "address": r"(.* )?(zip|postal|plz|(tele)?phone|tel|mobile|fax)( ?(no|nr|number|\d))?",
    "serial": rf"({_THING}|{_SHORT}) ?({_NUMBER})|{_THING}|{_NUMBER}|index|idx|obs|#",
    "numbered": rf".* ({_NUMBER})",
    "measure": rf".*\b({_MEASURE})\b.*",
    "date": r".*(\bdate|date\b|\b(datum|fecha|timestamp|dob|birthday)\b).*",
    "event": rf"(.* )?(day|time|month|start|end|visit|born|{_HAPPENED})( at| on)?|.*dt",
}
_HINT = re.compile("|".join(f"(?P<{hint}>{pattern})" for hint, pattern in _HINTS.items()))

NAMED = "named like one"


@lru_cache(maxsize=1024)
def hint_of(name: Hashable) -> str | None:
    """What a column's name suggests that it holds.

    >>> [hint_of(name) for name in ("PatientID", "store_id", "NO", "lipid")]
    ['person', 'key', 'serial', None]
    """
    if not isinstance(name, str) or len(name) > 60:
        return None
    found = _HINT.fullmatch(" ".join(words(name)) or name)
    return found.lastgroup if found else None


def judge_codes(hint: str | None, n_levels: int, n_cells: int) -> Verdict | None:
    """Codes under a key's name are an identifier, unless they are few and recur."""
    if hint not in ("person", "key", "address"):
        return None
    few = 2 if hint == "person" else FEW
    if n_levels <= min(few, n_cells / 2):
        return "category", "a few codes"
    return "identifier", NAMED


def judge_numbers(name: Hashable, numbers: np.ndarray) -> Verdict | None:
    """The kind of a column of numbers, with NaN for gaps, if it is no measurement.

    >>> judge_numbers("x", np.arange(10))
    ('identifier', 'numbers the rows')
    >>> judge_numbers("visit date", np.array([45322.5, 45400.0]))
    ('date', 'written as a number')
    """
    hint = hint_of(name)
    if hint == "measure" or (hint is None and not _may_be_labels(numbers[:200])):
        return None
    given = numbers[~np.isnan(numbers)]
    if hint in ("person", "key", "date") and 5 * np.count_nonzero(given < 0) < len(given):
        given = given[given >= 0]  # −1 stands for an unknown key
    if not len(given) or not 0 <= given.min() <= given.max() < np.inf:
        return None
    if _is_serial_date(hint, given):
        return "date", "written as a number"
    if (given % 1).any():
        return None

    distinct = np.sort(pd.unique(given)).astype(float)
    if _is_compact_date(distinct):
        return "date", "written as a number"
    fewest_digits, most_digits = (len(f"{end:.0f}") for end in distinct[[0, -1]])
    if hint == "address" and np.median(distinct) < 1000:
        return None  # minutes on the phone
    if verdict := judge_codes(hint, len(distinct), len(given)):
        return verdict

    if len(given) < 8 or len(distinct) < 0.98 * len(given):
        return None
    if len(distinct) == len(numbers) and _counts_rows(given):
        return "identifier", "numbers the rows"
    if hint == "serial" or (hint == "numbered" and fewest_digits == most_digits >= 5):
        return "identifier", NAMED
    if fewest_digits == most_digits >= 10 and len(given) >= 20 and (distinct % 10).any():
        return "identifier", "long numbers of one length"
    return None


def _may_be_labels(head: np.ndarray) -> bool:
    """A quick look: without a telling name, only whole numbers that are long or all differ."""
    if (
        head.dtype.kind == "c"
        or not len(head)
        or (head.dtype.kind == "f" and float(head[0]) % 1 > 0)
    ):
        return False
    return head[0] >= 1e7 or len(set(head.tolist())) >= 0.98 * len(head)


def _counts_rows(numbers: np.ndarray) -> bool:
    """Measurements this close together would tie; the numbers of rows, even thinned, do not."""
    n = len(numbers)
    room = max(1.5 * n, n * n / 30)  # n draws from fewer values than this all but surely collide
    is_dense = n >= 20 and float(numbers.max()) - float(numbers.min()) < room
    return is_dense or bool((np.diff(numbers) == 1).all())


def _is_serial_date(hint: str | None, numbers: np.ndarray) -> bool:
    """A spreadsheet counts days from 1900, and Unix counts seconds from 1970."""
    if hint not in ("date", "event"):
        return False
    first, last = numbers.min(), numbers.max()
    if hint == "date":
        return np.median(numbers) >= 10_000 and (last < 80_000 or first >= 100_000)
    return 36_526 <= first <= last <= 50_000 or 1e9 <= first <= last <= 2e9


def _is_compact_date(distinct: np.ndarray) -> bool:
    """Whether rising whole numbers all read as 20240131 does."""
    if not 19_000_000 < distinct[0] <= distinct[-1] < 21_000_000:
        return False
    months, days = distinct // 100 % 100, distinct % 100
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())
