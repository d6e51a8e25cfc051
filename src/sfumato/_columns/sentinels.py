"""Find codes such as −999, which stand for a gap among numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np

MAX_CODES = 3  # at either end of a column, as with 97, 98 and 99


def find_sentinels(columns: Sequence[np.ndarray]) -> list[tuple[float, ...]]:
    """Repeated values far outside their column, which are all nines or recur across columns.

    Parameters
    ----------
    columns : the table's numbers, with NaN for gaps

    Returns
    -------
    The codes in each column.

    Examples
    --------
    >>> find_sentinels([np.array([31, 45, -999, 52, -999]), np.array([1, 2, 3, 500, 500])])
    [(-999.0,), ()]
    """
    extremes = [_extremes(numbers) for numbers in columns]
    n_extreme = Counter(value for ends in extremes for value in ends)
    outlying = [
        _outlying(numbers) if _is_suspect(numbers, ends, n_extreme) else {}
        for numbers, ends in zip(columns, extremes, strict=True)
    ]
    n_columns = Counter(value for found in outlying for value in found)
    codes = set()
    for numbers, found in zip(columns, outlying, strict=True):
        for value, distance in found.items():
            # A ceiling, such as 100 or 255, is the extreme of many columns and far from few.
            recurs = n_columns[value] > max(1, n_extreme[value] / 2 if value > 0 else 0)
            if _is_nines(value):
                is_far = value < 0 or (value > 9 and distance >= 2)
                is_code = recurs or (is_far and np.count_nonzero(numbers == value) > 1)
            else:
                is_code = recurs and (value < 0 or (value > 50 and distance >= 3))
            if is_code:
                codes.add(value)

    sentinels = []
    for numbers, ends, found in zip(columns, extremes, outlying, strict=True):
        own = codes & set(found)
        # 98 beside 99 is a code too; and so is −200 in a wide column that is otherwise positive.
        own |= {value for value in found if any(0 < abs(value - code) <= 2 for code in own)}
        own |= {low for low in ends & codes if low < 0 and (numbers[numbers < 0] == low).all()}
        sentinels.append(tuple(sorted(own)))
    return sentinels


def _is_nines(value: float) -> bool:
    return bool(re.fullmatch(r"-?(9+\.0|99+\.9+)", repr(value)))


def _extremes(numbers: np.ndarray) -> set[float]:
    """The least and the greatest value, of those that someone might choose as a code."""
    if not len(numbers) or numbers.dtype.kind == "c":
        return set()
    ends = {float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))}
    return {end for end in ends if (end < 0 or end >= 9) and (end.is_integer() or _is_nines(end))}


def _is_suspect(numbers: np.ndarray, ends: set[float], n_extreme: Counter[float]) -> bool:
    """A quick look, which spares most columns a sort."""
    return any(_is_nines(end) or n_extreme[end] > 1 for end in ends)


def _outlying(numbers: np.ndarray) -> dict[float, float]:
    """The values beyond a wide gap at either end, each with its distance in ranges of the rest."""
    distinct = np.unique(numbers[np.isfinite(numbers)]).astype(float)
    outlying: dict[float, float] = {}
    for n_low, n_high in product(range(MAX_CODES + 1), repeat=2):
        rest = distinct[n_low : max(len(distinct) - n_high, 0)]
        if len(rest) < 2 or n_low + n_high <= len(outlying):
            continue
        width = rest[-1] - rest[0]
        distances = {}
        for value in [*distinct[:n_low].tolist(), *distinct[n_low + len(rest) :].tolist()]:
            distance = max(rest[0] - value, value - rest[-1]) / width
            is_lone_negative = value <= -9 and rest[0] >= 0
            is_round = value.is_integer() or _is_nines(value)
            is_enough = len(rest) > 2 or _is_nines(value)  # −1, 0 and 1 are a scale
            if value and is_round and is_enough and (distance >= 1 or is_lone_negative):
                distances[value] = distance
        if len(distances) == n_low + n_high:
            outlying = distances
    return outlying
