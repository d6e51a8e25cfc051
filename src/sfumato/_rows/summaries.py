"""Find the rows that sum up others. A label makes a row suspect, and only arithmetic convicts."""

import warnings
from collections import Counter
from collections.abc import Callable, Container, Hashable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sfumato._columns.cells import Cells, Texts, Typed
from sfumato._columns.spelling import Mask, matches
from sfumato._engine.arrays import Floats, Ints

MAX_ACQUITTALS = 50  # of one sort of suspect; after these, only the last rows are looked at
TAIL = 12
MOST_NAMING = 5  # columns of words in which a label is looked for
MAX_CHANCE = 2e-5  # that a row with no label adds up by accident
LONG = 20  # rows, from which a summary that is a little out of date cannot be chance
MOST_PART = 0.6  # of a total with no label, that one row can make up
GLANCE = 200  # rows
MOST_CACHED = 200  # labels
MAX_GROUP = 5000  # rows that a subtotal with no label is checked against

Statistic = Callable[..., Floats]


def _count(rows: Floats, axis: int) -> Floats:
    return np.isfinite(rows).sum(axis, float)


def _standard_error(rows: Floats, axis: int) -> Floats:
    return np.nanstd(rows, axis, ddof=1) / np.sqrt(_count(rows, axis))


def _variation(rows: Floats, axis: int) -> Floats:
    return 100 * np.nanstd(rows, axis, ddof=1) / np.nanmean(rows, axis)


_TOTAL = r"tota(l|ls|le|ux)|totaal|\bsum(me|ma|a)?|gesamt|razem|celkem"
_MEAN = r"mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio"
_LABELS: dict[str, Statistic] = {
    rf"(\S+ )?({_MEAN})\b.{{0,20}}": np.nanmean,
    rf".*({_TOTAL})\b.*|(all|overall)\b.*|.*(合計|合计|总计|小計|小计|итого).*": np.nansum,
    r"median": np.nanmedian,
    r"50%": partial(np.nanpercentile, q=50),
    r"25%|1st qu\S*|lower quartile": partial(np.nanpercentile, q=25),
    r"75%|3rd qu\S*|upper quartile": partial(np.nanpercentile, q=75),
    r"(sd|s\.d|std|(std?\.?|standard) ?dev(iation)?)\.?": np.nanstd,
    r"se|sem|(std\.?|standard) ?err(or)?": _standard_error,
    r"%? ?(cv|rsd) ?\(?%?\)?": _variation,
    r"var(iance)?": np.nanvar,
    r"min(imum)?\.?": np.nanmin,
    r"max(imum)?\.?": np.nanmax,
    r"n|count": _count,
}


class Suspect(NamedTuple):
    """A row that is looked at, and `why`: its "label", a "blank" for a name, or its "size"."""

    why: str
    label: str = ""
    statistic: Statistic = np.nansum
    may_be_mean: bool = False  # though it has no label


def numbers_and_names(columns: Sequence[Cells], marks: str) -> tuple[Floats, list[Cells]]:
    """A table's numbers (n, J), and the columns that may name its rows.

    Parameters
    ----------
    columns : the table
    marks : the decimal marks that its numbers may use, likeliest first
    """
    figures = [_figures(column, marks) for column in columns]
    numbers = np.array([found for found in figures if found is not None], float).T
    wordy = [column for column, found in zip(columns, figures, strict=True) if found is None]
    others = [column for column in wordy[:MOST_NAMING] if column is not columns[0]]
    return numbers, [columns[0], *others]


def find_summaries(numbers: Floats, naming: list[Cells], answers: Container[Hashable] = ()) -> Mask:
    """Which rows are totals, means and the like of a group above or below them, or of all.

    A label that is among the known `answers` is a category, and clears its row.
    """
    n_rows = len(naming[0].rows)
    if not numbers.size or n_rows < 3:
        return np.zeros(n_rows, bool)
    suspects = _suspects(naming, numbers)
    suspects = {
        row: each for row, each in suspects.items() if not each.label or each.label not in answers
    }
    is_summary = _after_their_rows(numbers, suspects)

    # A pivot table puts each subtotal above its group, and the grand total still at the foot.
    if len(_leaps(numbers[3::-1])):
        upwards = np.flatnonzero(~is_summary)[::-1]
        upwards = upwards[1:] if len(_leaps(numbers[upwards[2::-1]])) else upwards
        is_summary[upwards] = _among(upwards, numbers, suspects)
        if is_summary[upwards].any():
            downwards = np.flatnonzero(~is_summary)
            is_summary[downwards] = _among(downwards, numbers, suspects)
    return is_summary


def summary_like(texts: pa.Array) -> tuple[str, ...]:
    """The texts that make a row suspect.

    >>> summary_like(pa.array(["Partial", "Subtotal"]))
    ('Subtotal',)
    """
    return _few_like(tuple(texts.to_pylist())) if len(texts) <= MOST_CACHED else _like(texts)


def _like(texts: pa.Array) -> tuple[str, ...]:
    return tuple(texts.filter(_fit(texts, "|".join(_LABELS))).to_pylist())


@lru_cache(maxsize=64)  # Arrow compiles the pattern at each call, which a small `predict` feels
def _few_like(texts: tuple[str, ...]) -> tuple[str, ...]:
    return _like(pa.array(texts, pa.string()))


def _among(rows: Ints, numbers: Floats, suspects: dict[int, Suspect]) -> Mask:
    """`_after_their_rows` for some rows, in their order."""
    own = dict.fromkeys(_leaps(numbers[rows]).tolist(), Suspect("size"))
    for at in np.flatnonzero(np.isin(rows, list(suspects))).tolist():
        own[at] = suspects[rows[at]]
    return _after_their_rows(numbers[rows], own)


def _after_their_rows(numbers: Floats, suspects: dict[int, Suspect]) -> Mask:
    """The suspects that sum up the rows above them; or all the others, if it is the first row."""
    n_rows = len(numbers)
    is_summary = np.zeros(n_rows, bool)
    acquitted = Counter[str]()  # by sort of suspect
    ordinary_labels = set()
    group = slice(0, 0)
    for row, suspect in sorted(suspects.items()):
        is_inside = 0 < row < n_rows - TAIL
        is_ordinary = suspect.label in ordinary_labels and not is_summary[row - 1]
        if is_ordinary or (is_inside and acquitted[suspect.why] > MAX_ACQUITTALS):
            continue
        # Its group ends at the row, or at the block of summaries that the row is in.
        own = group if is_summary[row - 1] else slice(group.stop, row)
        spans = [own, slice(0, row)] if row else [slice(1, n_rows)]
        if row and spans[0] == spans[1]:
            spans.pop()
        if is_inside and not suspect.label:
            spans = [own] if own.stop - own.start <= MAX_GROUP else []
        if isinstance(suspect.statistic, partial) and not is_summary[row - 1]:
            spans = []  # a quartile comes in a block of statistics, and 25% alone is an answer
        if any(_sums_up_span(numbers[row], numbers[at], is_summary[at], suspect) for at in spans):
            is_summary[row] = True
            group = own if row else slice(1, 1)
        else:
            acquitted[suspect.why] += 1
            ordinary_labels |= {suspect.label} - {""}

    # A label that is on ordinary rows too is a category, and a row that adds up did so by chance;
    # but not in a block of statistics, where N is a count and no longer the north.
    for row, suspect in sorted(suspects.items()):
        is_in_block = row > 0 and is_summary[row - 1]
        is_summary[row] &= is_in_block or suspect.label not in ordinary_labels
    return is_summary


def _figures(column: Cells, marks: str) -> Floats | None:
    """Each row's number, if the column holds mostly numbers."""
    if isinstance(column, Typed):
        return np.real(column.values) if column.holds == "number" else None
    if not column.may_be_figures:
        return None
    mark = marks[0]
    if column.has_comma or mark == ",":
        mark = max(marks, key=lambda mark: column.share(column.readable(mark)))
    if column.share(column.readable(mark)) <= 0.5:
        return None
    return column.bounds(mark).upper[column.codes]


def _suspects(naming: list[Cells], numbers: Floats) -> dict[int, Suspect]:
    """By row, from the columns that may name rows. A stronger reason replaces a weaker."""
    last = len(numbers) - 1
    suspects = dict.fromkeys([0, last], Suspect("size"))
    if len(_leaps(numbers[-5:])):  # a table of subtotals ends in one
        suspects |= dict.fromkeys(_leaps(numbers).tolist(), Suspect("size"))

    blanks = [_blanks(column) for column in naming]
    for is_blank in blanks:
        if np.count_nonzero(is_blank) < 0.34 * len(is_blank):
            suspects |= dict.fromkeys(np.flatnonzero(is_blank).tolist(), Suspect("blank"))
    if blanks[0][last]:
        suspects[last] = Suspect("blank", may_be_mean=True)

    words = [each for each in map(_words, naming) if len(each)]
    if words and summary_like(pa.concat_arrays(words)):
        for column in reversed(naming):
            suspects |= _labelled(column.as_texts()) if len(_words(column)) else {}
    return suspects


def _leaps(numbers: Floats) -> Ints:
    """The rows that are well above the two before them, in most columns."""
    sizes = np.abs(numbers)
    n_leaps = (sizes[2:] > 1.5 * np.fmax(sizes[1:-1], sizes[:-2])).sum(axis=1)
    return 2 + np.flatnonzero(n_leaps >= max(2, 0.66 * numbers.shape[1]))


def _blanks(column: Cells) -> Mask:
    return column.blank[column.codes] if isinstance(column, Texts) else pd.isna(column.values)


def _words(column: Cells) -> pa.Array | list[str]:
    """The distinct texts of a column that is not plainly numbers."""
    if isinstance(column, Texts):
        return column.distinct if column.plain is None else []
    return pa.array(list(map(str, column.labels)), pa.string()) if column.labels else []


def _labelled(column: Texts) -> dict[int, Suspect]:
    suspects = {}
    for pattern, statistic in reversed(_LABELS.items()):
        is_label = _fit(column.distinct, pattern) & (
            column.counts <= max(0.4 * len(column.codes), 1)
        )
        for row in np.flatnonzero(is_label[column.codes]).tolist():
            suspects[row] = Suspect("label", column.labels[column.codes[row]], statistic)
    return suspects


def _fit(texts: pa.Array, pattern: str) -> Mask:
    return matches(texts, f"(?i)({pattern}):?")


def _sums_up_span(row: Floats, span: Floats, is_summary: Mask, suspect: Suspect) -> bool:
    """`_sums_up` for a span's own rows, after a quick look that acquits nearly every suspect."""
    if not suspect.label and not suspect.may_be_mean:
        nearest = span[-GLANCE:][~is_summary[-GLANCE:]]
        if not (np.fmax.reduce(np.abs(nearest), initial=0) < MOST_PART * np.abs(row)).any():
            return False
    return _sums_up(row, span[~is_summary], suspect)


def _sums_up(row: Floats, rows: Floats, suspect: Suspect) -> bool:
    """Whether a row's figures are those of some rows. The weaker the reason, the more must be."""
    given = ~np.isnan(row)
    row, rows = row[given], rows[:, given]
    if len(rows) < 2 or not len(row):
        return False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # columns of gaps
        if suspect.statistic is not np.nansum:
            # A label with other words in it, such as Media Markt, may be a name.
            is_lenient = len(rows) >= LONG and len(row) > 1 and " " not in suspect.label
            return bool(_is_statistic(row, rows, suspect.statistic, is_lenient).mean() > 0.66)
        is_sum = _is_sum(row, rows, suspect.why != "size" and len(rows) >= LONG)
        is_mean = _is_statistic(row, rows, np.nanmean, False)
        is_precise = _rounding(row) < 0.02 * np.nanstd(rows, axis=0)
        chance = _chance(row, rows)[is_sum].prod()

    # A total may hold the mean of a rate or a price.
    is_total = is_sum.any() and (is_sum | is_mean).mean() > 0.66
    if suspect.why == "label":
        return bool(is_total or is_sum.mean() >= 0.5)
    if is_total and chance < MAX_CHANCE:
        return True
    return bool(suspect.may_be_mean and len(row) > 1 and (is_mean & is_precise).all())


def _rounding(row: Floats) -> Floats:
    """How far each figure can be from what it was rounded from."""
    decimals = np.array([len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in row])
    return 0.51 * 10.0**-decimals


def _is_sum(row: Floats, rows: Floats, is_lenient: bool) -> Mask:
    total = np.nansum(rows, axis=0)
    n_rounded = np.count_nonzero(np.modf(np.nan_to_num(rows))[0], axis=0)
    finest = np.minimum(_rounding(row), _rounding(np.nan_to_num(rows[-1])))
    room = _rounding(row) + finest * np.sqrt(n_rounded) + 0.05 * is_lenient * np.abs(total)
    has_parts = np.count_nonzero(np.nan_to_num(rows), axis=0) >= 2  # zeros add up by themselves
    return (np.abs(row - total) <= room) & has_parts


def _chance(row: Floats, rows: Floats) -> Floats:
    """Roughly how often a skewed column has a value this large, and this near the others' sum."""
    nearness = np.maximum(np.abs(row - np.nansum(rows, axis=0)), _rounding(row)) / np.abs(row)
    largeness = np.nanmax(np.abs(rows), axis=0) / np.abs(row)
    return np.where(largeness < MOST_PART, np.minimum(2 * nearness, 1) * largeness, 1)


def _is_statistic(row: Floats, rows: Floats, statistic: Statistic, is_lenient: bool) -> Mask:
    expected, spread = statistic(rows, axis=0), np.nanstd(rows, axis=0)
    # Rounding must not let a column of 0s and 1s agree with anything, nor a constant one.
    room = np.minimum(_rounding(row), 0.15 * spread)
    if statistic in (np.nanstd, np.nanvar):
        room += expected * max(0.1, 1 / (len(rows) - 1))  # over n, or n − 1
    elif statistic in (np.nanmean, np.nanmedian) and is_lenient:
        room += 0.15 * spread
    return (np.abs(row - expected) <= room) & (spread > 0)
