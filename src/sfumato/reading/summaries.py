"""Find the rows that sum up others. A label makes a row suspect, and only arithmetic convicts."""

import warnings
from collections.abc import Callable

import numpy as np

from sfumato._columns.cells import Texts
from sfumato._columns.spelling import Mask, matches
from sfumato._engine.arrays import Floats

MAX_ACQUITTALS = 50  # after these, only the last rows are looked at
TAIL = 12

Statistic = Callable[..., Floats]

_LABELS: dict[str, Statistic] = {
    r".*(tota(l|ls|le|al|ux)|\bsum(me|ma|a)?|gesamt|razem|celkem)\b.*|.*(合計|合计|总计|小計|小计|итого).*"
    r"|(all|overall)\b.*": np.nansum,
    r"(\S+ )?(mean|average|avg|mittelwert|moyenne|media|promedio)\b.{0,20}": np.nanmean,
    r"median": np.nanmedian,
    r"(sd|s\.d\.|std|st\.? ?dev|std\.? ?dev|standard deviation)\.?": np.nanstd,
    r"min(imum)?\.?": np.nanmin,
    r"max(imum)?\.?": np.nanmax,
    r"n|count": lambda values, axis: np.isfinite(values).sum(axis, float),
    r"se|sem|std\.? ?err(or)?|standard error": lambda values, axis: (
        np.nanstd(values, axis=axis, ddof=1) / np.sqrt(len(values))
    ),
    r"var(iance)?": np.nanvar,
}
_ANY_LABEL = rf"(?i)({'|'.join(_LABELS)}):?"


def find_summaries(columns: list[Texts], marks: str) -> Mask:
    """Which rows are totals, means and the like of the rows above them, or of all below.

    Parameters
    ----------
    columns : the table
    marks : the decimal marks that its numbers may use, likeliest first
    """
    n_rows = len(columns[0].codes)
    is_summary = np.zeros(n_rows, bool)
    figures = [_figures(column, marks) for column in columns]
    numbers = np.array([found for found in figures if found is not None]).T
    if not numbers.size or n_rows < 3:
        return is_summary

    labels = _labels(columns)
    first = columns[0]
    suspects = {0, n_rows - 1, *labels, *np.flatnonzero(first.blank[first.codes]).tolist()}
    acquitted: list[str] = []
    group = slice(0, 0)
    for row in sorted(suspects):
        label, statistic = labels.get(row, ("", None))
        if label and label in acquitted:
            continue
        if len(acquitted) > MAX_ACQUITTALS and row < n_rows - TAIL:
            continue
        # Its group ends at the row, or at the block of summaries that the row is in.
        own = group if is_summary[row - 1] else slice(group.stop, row)
        spans = [own, slice(0, row)] if row else [slice(1, n_rows)]
        others = (numbers[span][~is_summary[span]] for span in spans)
        if any(_sums_up(numbers[row], rows, statistic) for rows in others):
            is_summary[row] = True
            group = own if row else group
        else:
            acquitted.append(label)

    # A label that is on ordinary rows too is a category, and a row that adds up did so by chance.
    for row, (label, _) in labels.items():
        is_summary[row] &= label not in acquitted
    return is_summary


def _figures(column: Texts, marks: str) -> Floats | None:
    """Each row's number, if the column holds mostly numbers."""
    if not column.may_be_figures:
        return None
    mark = marks[0]
    if column.has_comma or mark == ",":
        mark = max(marks, key=lambda mark: column.share(column.readable(mark)))
    if column.share(column.readable(mark)) <= 0.5:
        return None
    return column.bounds(mark).upper[column.codes]


def _labels(columns: list[Texts]) -> dict[int, tuple[str, Statistic]]:
    """By row, a cell such as "Total", and the statistic that it names."""
    labels: dict[int, tuple[str, Statistic]] = {}
    wordy = [column for column in columns if column.plain is None]
    for column in wordy[:3]:
        if not matches(column.distinct, _ANY_LABEL).any():
            continue
        for pattern, statistic in reversed(_LABELS.items()):
            fits = matches(column.distinct, f"(?i)({pattern}):?")
            for row in np.flatnonzero(fits[column.codes]).tolist():
                labels.setdefault(row, (column.labels[column.codes[row]], statistic))
    return labels


def _sums_up(row: Floats, rows: Floats, statistic: Statistic | None) -> bool:
    """Whether most of a row's figures are the statistic of some rows; with no label, their sum."""
    given = ~np.isnan(row)
    row, rows = row[given], rows[:, given]
    if len(rows) < 2 or not len(row):
        return False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # columns of gaps
        agrees = _agrees(row, rows, statistic or np.nansum)
        if statistic not in (None, np.nansum):
            return bool(agrees.mean() > 0.66)
        # Zeros add up by themselves. A total may hold the mean of a rate or a price.
        agrees &= np.count_nonzero(np.nan_to_num(rows), axis=0) >= 2
        if statistic is None:
            dwarfs = np.abs(row) > 2 * np.nanmax(np.abs(rows), axis=0)
            return bool(agrees.mean() >= 0.5 and (agrees & dwarfs).any())
        is_mean = _agrees(row, rows, np.nanmean)
        return bool(agrees.mean() >= 0.5 or ((agrees | is_mean).mean() > 0.66 and agrees.any()))


def _agrees(row: Floats, rows: Floats, statistic: Statistic) -> Mask:
    """Equal after rounding, or nearly so in a long table, whose summary may be out of date."""
    expected = statistic(rows, axis=0)
    decimals = np.array([len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in row])
    room = 0.51 * 10.0**-decimals
    if statistic is not np.nansum:
        # Rounding must not let a column of 0s and 1s agree with anything, nor a constant one.
        spread = np.nanstd(rows, axis=0)
        room = np.where(spread > 0, np.minimum(room, 0.15 * spread), np.nan)
    if statistic in (np.nanstd, np.nanvar):
        room += expected * max(0.1, 1 / (len(rows) - 1))  # n or n − 1
    elif statistic is np.nansum and len(rows) >= 20:
        room += 0.05 * np.abs(expected)
    elif statistic in (np.nanmean, np.nanmedian) and len(rows) >= 20:
        room += 0.15 * spread
    elif statistic is np.nansum:
        room = np.where(decimals > 0, room * np.sqrt(len(rows)), room) + 0.005 * np.abs(expected)
    return np.abs(row - expected) <= room
