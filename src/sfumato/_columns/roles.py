"""Decide what each column is. Files, frames and all three estimators ask here."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sfumato._columns import identifiers, spelling
from sfumato._columns.cells import FEW, Cells, Texts, Typed
from sfumato._columns.decimals import CHOICES, decimal_marks
from sfumato._columns.order import is_off_scale, order_of
from sfumato._columns.sentinels import find_sentinels

MEASURED = ("number", "interval")
KINDS = (*MEASURED, "category", "identifier", "date", "text")

OPEN_END = r"[>≥].*\d.*|.*\d\+"


@dataclass(frozen=True)
class Role:
    """What a column is, and all that is needed to read more of it in the same way.

    Attributes
    ----------
    kind : one of `KINDS`; identifiers, dates and text are never clustered
    reason : why, where that is not plain
    decimal, unit : how its numbers are written
    gaps : texts and numbers that stand for a missing cell
    unticked : the answer that a blank stands for, in a column of tick boxes
    order : its categories from lowest to highest, if they have an order
    is_declared : whether the user or a dtype set the kind, so that values are taken as they are
    """

    kind: str
    reason: str = ""
    decimal: str = "."
    unit: str = ""
    gaps: tuple[str | float, ...] = ()
    unticked: str | None = None
    order: tuple[Hashable, ...] = ()
    is_declared: bool = False

    @classmethod
    def of(cls, saved: Mapping[str, object]) -> "Role":
        """From its fields as JSON gives them back, with lists for tuples."""
        fields = {key: tuple(v) if isinstance(v, list) else v for key, v in saved.items()}
        return cls(**fields)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Known:
    """What is known of a table before its cells are looked at.

    Attributes
    ----------
    kinds : the kind that the user chose, by the column's position
    paired : the positions of columns whose names make them the ends of an interval
    missing : what the user lists as gaps, as texts and as numbers
    decimal : the user's decimal mark
    is_european : whether the file's form makes a decimal comma likely
    """

    kinds: Mapping[int, str] = field(default_factory=dict)
    paired: Collection[int] = ()
    missing: tuple[str | float, ...] = ()
    decimal: str | None = None
    is_european: bool = False


CODES = Role("category", "codes held as text")


def decide(columns: Sequence[Cells], known: Known) -> list[Role]:
    """The role of each column of a table.

    Three things are settled across columns: the decimal mark, whether NA is a gap or an answer,
    and which numbers are codes for a gap.

    >>> from sfumato._columns.cells import cells_of
    >>> price = cells_of("price", np.array(["$5", "$7.50"]), range(2))
    >>> seen = cells_of("seen", np.array(["2024-01-31", "2024-02-01"]), range(2))
    >>> [role.kind for role in decide([price, seen], Known())]
    ['number', 'date']
    """
    evident = [_evident(column, known.kinds.get(at)) for at, column in enumerate(columns)]
    if CODES in evident and _is_all_read_as_text(columns, evident):
        columns = [
            column.as_texts() if role == CODES else column
            for column, role in zip(columns, evident, strict=True)
        ]
        evident = [None if role == CODES else role for role in evident]
    marks = _decimal_marks(columns, evident, known)
    null_marks = _recurring_null_marks(columns)

    roles = []
    measurements = {}
    for at, (column, role) in enumerate(zip(columns, evident, strict=True)):
        if isinstance(column, Texts) and at in marks:
            role = _as_written(column, role, marks[at])
        assert role is not None
        if known.missing:
            role = replace(role, gaps=known.missing)
        if role.kind == "number" and not role.is_declared:
            numbers = _numbers(column, role)
            role = role if at in known.paired else _by_numbers(column.name, numbers, role)
            if role.kind == "number":
                measurements[at] = numbers
        roles.append(_with_answers(column, role, null_marks) if role.kind == "category" else role)

    for at, codes in zip(measurements, find_sentinels(list(measurements.values())), strict=True):
        if codes:
            roles[at] = replace(roles[at], gaps=roles[at].gaps + codes)
    return roles


def listed_gaps(missing: Collection[str | float]) -> tuple[str | float, ...]:
    """What the user lists as missing: each as a text, and also as a number if it is one.

    >>> listed_gaps(["-99,9", "refused"])
    ('-99,9', 'refused', -99.9)
    """
    texts = [str(gap) for gap in missing]
    said = [spelling.meaning(re.sub(r",(\d\d?)$", r".\1", text)) for text in texts]
    numbers = [
        each for each in said if isinstance(each, int | float) and not isinstance(each, bool)
    ]
    return (*texts, *map(float, numbers))


def carry_over(role: Role, column: Cells, missing: tuple[str | float, ...] = ()) -> Role:
    """The role for the same column of a later table, which may use the other decimal mark."""
    role = replace(role, gaps=tuple(dict.fromkeys(role.gaps + missing)))
    if role.kind not in MEASURED or not isinstance(column, Texts):
        return role
    marks = [role.decimal, "," if role.decimal == "." else "."]
    fitting = (mark for mark in marks if column.readable(mark)[column.given].all())
    return replace(role, decimal=next(fitting, role.decimal))


def _evident(column: Cells, chosen: str | None) -> Role | None:
    """The role, if it can be told without reading text as numbers."""
    if chosen:
        return Role(chosen, is_declared=True)
    if isinstance(column, Typed):
        is_digits = not column.is_declared and column.labels and str(column.labels[0]).isdigit()
        return CODES if is_digits else Role(column.holds, is_declared=column.is_declared)
    if column.blank.all():
        return Role("text", "empty")
    if not column.n_given:
        return _by_words(column)

    n_levels = len(column.answers)
    verdict = identifiers.judge_codes(identifiers.hint_of(column.name), n_levels, column.n_given)
    if verdict and column.plain is None and column.all_match(r"[^.]*\d[^.]*"):
        return Role(*verdict)
    if not column.may_be_figures:
        return _by_words(column)
    if column.plain is None and _is_dates(column):
        return Role("date")

    is_few = n_levels <= min(FEW, column.n_given / 2)
    if _is_digits(column):
        if spelling.matches(column.answers, r"(.*-)?0\d.*|\d{16,}").any():
            reason = "leading zeros or very long numbers"
            return Role("category" if is_few else "identifier", reason)
        if n_levels <= FEW and column.plain is not None and _is_text_by_choice(column):
            return CODES
    return None


def _is_all_read_as_text(columns: Sequence[Cells], evident: list[Role | None]) -> bool:
    """Whether even plain measurements are text, so that codes as text are nobody's choice."""
    if any(isinstance(column, Typed) and column.holds == "number" for column in columns):
        return False
    unsettled = [column for column, role in zip(columns, evident, strict=True) if role is None]
    texts = [column for column in unsettled if isinstance(column, Texts)]
    return any(_is_text_by_choice(column) and column.plain is not None for column in texts)


def _is_dates(column: Texts) -> bool:
    if not spelling.matches(column.answers[:20], spelling.DATE).any():
        return False
    return column.share(spelling.matches(column.distinct, spelling.DATE)) > 0.5


def _is_digits(column: Texts) -> bool:
    has_fractions = column.plain is not None and (column.plain[:20] % 1).any()
    return not has_fractions and column.all_match(r"-?\d[-\d]*")


def _is_text_by_choice(column: Texts) -> bool:
    """With no mark such as "?" to stop pandas reading numbers, they are text by choice."""
    return column.is_by_choice and not column.marked.any()


def _decimal_marks(
    columns: Sequence[Cells], evident: list[Role | None], known: Known
) -> dict[int, str]:
    texts = {
        at: column
        for at, (column, role) in enumerate(zip(columns, evident, strict=True))
        if isinstance(column, Texts) and (role is None or role.kind in MEASURED)
    }
    if known.decimal or not texts:
        return dict.fromkeys(texts, known.decimal or ".")
    shown = {"."} if any(map(_has_fractions, columns)) else set()
    marks = decimal_marks(list(texts.values()), shown, known.is_european)
    return dict(zip(texts, marks, strict=True))


def _has_fractions(column: Cells) -> bool:
    """Whether a frame's column was read with decimal points, as its text will have been written."""
    if not (isinstance(column, Typed) and column.holds == "number"):
        return False
    fractions, _ = np.modf(np.real(column.values[:100]))
    return bool((np.abs(fractions) > 0).any())


def _as_written(column: Texts, chosen: Role | None, mark: str) -> Role:
    """The role of text that has digits in it, with its decimal mark and unit if it is measured."""
    if mark == CHOICES and not chosen:
        return Role("category", "lists the options that were picked")
    decimal = "," if mark == "," else "."
    role = chosen or _by_figures(column, decimal)
    if role.kind not in MEASURED:
        return role
    return replace(role, decimal=decimal, unit=column.figures.unit)


def _by_figures(column: Texts, decimal: str) -> Role:
    """Measurements, unless words among the figures make them a scale, codes or text."""
    bounds, readable = column.bounds(decimal), column.readable(decimal)
    wordy = column.given & ~readable
    measured = Role("interval" if bounds.ranged.any() else "number")
    recurs = 2 * len(column.answers) <= column.n_given
    if not wordy.any():
        return Role("category") if recurs and _are_bands(bounds) else measured
    if not readable.any():
        return _by_words(column)

    numbers = bounds.upper[readable]
    is_whole = bool((numbers == np.round(numbers)).all())
    if recurs and order_of(column.answers[:100].to_pylist()) and _is_scale(column, wordy):
        return Role("category")
    if recurs and is_whole and len(numbers) <= FEW and numbers.min() >= 0:
        return Role("category", "mixes numbers and words")

    is_code = is_whole and wordy.sum() > FEW and column.share(wordy) > 0.1
    is_mostly_numbers = column.share(readable) >= 0.5 or len(numbers) > wordy.sum()
    if is_mostly_numbers and not is_code:
        return measured  # and the stray cell will be named
    return _by_words(column, "mixes numbers and words")


def _are_bands(bounds: spelling.Bounds) -> bool:
    """Whether four or more ranges follow on from each other, as the answers to a question do."""
    if not 4 <= np.count_nonzero(bounds.ranged) <= FEW:
        return False
    is_read = ~np.isnan(bounds.upper)
    lower, upper = np.sort(bounds.lower[is_read]), np.sort(bounds.upper[is_read])
    steps = lower[1:] - upper[:-1]
    widths = bounds.upper[bounds.ranged] - bounds.lower[bounds.ranged]
    return bool(((steps >= 0) & (steps <= 1)).all() and widths.min() > 1)


def _is_scale(column: Texts, wordy: spelling.Mask) -> bool:
    """Bands and scales are short, unlike measurements with a few results such as >200."""
    return column.share(wordy) > (0.02 if len(column.answers) <= FEW else 0.5)


def _by_words(column: Texts, reason: str = "") -> Role:
    n_levels = np.count_nonzero(~column.blank)
    n_cells = column.counts[~column.blank].sum()
    if n_levels > max(n_cells / 2, FEW) or n_levels == n_cells > 3:
        return Role("text", "differs in most rows")
    return Role("category", reason)


def _numbers(column: Cells, role: Role) -> np.ndarray:
    """Each row's number, with NaN for gaps."""
    if isinstance(column, Typed):
        numbers = np.asarray(column.values)
    else:
        numbers = column.bounds(role.decimal).upper[column.codes]
    listed = [gap for gap in role.gaps if not isinstance(gap, str)]
    return np.where(np.isin(numbers, listed), np.nan, numbers) if listed else numbers


def _by_numbers(name: Hashable, numbers: np.ndarray, role: Role) -> Role:
    verdict = None if role.unit else identifiers.judge_numbers(name, numbers)
    if verdict:
        return replace(role, kind=verdict[0], reason=verdict[1])
    if numbers.dtype.kind != "f" or not np.isnan(numbers).any():
        return role
    given = numbers[~np.isnan(numbers)]
    if not len(given):
        return Role("text", "empty")
    # A tick may be saved as the number of its option.
    is_tick = len(given) > 1 and given.min() == given.max() and given[0] in range(1, FEW + 1)
    has_codes = any(not isinstance(gap, str) for gap in role.gaps)
    return replace(role, kind="category", unticked="no") if is_tick and not has_codes else role


def _recurring_null_marks(columns: Sequence[Cells]) -> set[str]:
    """Marks such as NA that are in several columns, and so are the table's way to write a gap."""
    tally = Counter[str]()
    for column in columns:
        if isinstance(column, Texts) and column.marked.any():
            tally.update(column.distinct.filter(column.marked).to_pylist())
    return {mark for mark, n in tally.items() if n > 1 and mark.lower() in spelling.NULL_MARKS}


def _with_answers(column: Cells, role: Role, null_marks: set[str]) -> Role:
    """A category's role, with its gaps, its order, and what a blank means."""
    if isinstance(column, Typed):
        labels, has_blanks = list(column.labels), column.has_gaps
        if getattr(column.values, "ordered", False):
            return replace(role, order=tuple(each for each in labels if not is_off_scale(each)))
    else:
        gaps = _gaps_among_answers(column, set() if role.is_declared else null_marks)
        if not role.is_declared and column.plain is None:
            gaps += tuple(sorted(spelling.UNANSWERED.intersection(column.labels)))
        role = replace(role, gaps=role.gaps + gaps)
        labels = [each for each in column.labels if each and each not in role.gaps]
        has_blanks = "" in column.labels or bool(gaps)
    labels = list({spelling.meaning(label): label for label in reversed(labels)}.values())
    if _is_tick_box(labels, has_blanks, role.is_declared):
        return replace(role, unticked="no")
    order = order_of(labels)
    return replace(role, order=order) if order else role


def _is_tick_box(labels: list[Hashable], has_blanks: bool, is_declared: bool) -> bool:
    """One label and blanks; or a label and "no", which is what the reader makes of that."""
    words = {str(label).lower() for label in labels}
    if has_blanks:
        return len(words) == 1 and not words & {"no", "n", "false", "0"}
    return is_declared and len(words) == 2 and "no" in labels and not words & {"yes", "y"}


def _gaps_among_answers(column: Texts, null_marks: set[str]) -> tuple[str, ...]:
    if not column.marked.any():
        return ()
    marks = column.distinct.filter(column.marked).to_pylist()
    if column.n_given and column.plain is not None:
        return tuple(marks)
    if len(column.answers) > 1 and column.all_match("[A-Z]{2,4}"):
        is_yes_or_no = column.among(["YES", "NO", "TRUE"]).any()
        null_marks = null_marks if is_yes_or_no else null_marks - {"NA"}  # North America, by EU
    return tuple(mark for mark in marks if mark in null_marks)
