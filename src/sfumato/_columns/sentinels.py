"""Find codes such as −999, which stand for a gap among numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import product, takewhile

import numpy as np
import pandas as pd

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
        _outlying(numbers, n_extreme) if _is_suspect(numbers, ends, n_extreme) else {}
        for numbers, ends in zip(columns, extremes, strict=True)
    ]
    n_columns = Counter(value for found in outlying for value in found)
    codes = set()
    for numbers, found in zip(columns, outlying, strict=True):
        for value, distance in found.items():
            # A ceiling, such as 100 or 255, is the extreme of many columns and far from few.
            recurs = n_columns[value] > max(1, n_extreme[value] / 2 if value > 0 else 0)
            repeats = bool(np.count_nonzero(numbers == value) > 1)
            if is_nines(value):
                is_far = value < 0 or (value > 9 and distance >= 2)
                is_code = (repeats and (recurs or is_far)) or (recurs and abs(value) > 99)
            else:
                is_far = value < 0 or (value > 50 and distance >= 3)
                is_code = recurs and is_far and repeats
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


@lru_cache(maxsize=1024)
def is_nines(value: float) -> bool:
    text = repr(value) if value.is_integer() else f"{value:.7g}"  # the digits of single precision
    return abs(value) % 10 >= 9 and bool(re.fullmatch(r"-?(9+\.0|99+\.9+)", text))


def _extremes(numbers: np.ndarray) -> set[float]:
    """The least and the greatest value, of those that someone might choose as a code."""
    if not len(numbers) or numbers.dtype.kind == "c":
        return set()
    ends = {float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))}
    return {end for end in ends if (end < 0 or end >= 9) and (end.is_integer() or is_nines(end))}


def _is_suspect(numbers: np.ndarray, ends: set[float], n_extreme: Counter[float]) -> bool:
    """A quick look, which spares most columns a sort."""
    return any(is_nines(end) or n_extreme[end] > 1 for end in ends)


def _outlying(numbers: np.ndarray, n_extreme: Counter[float]) -> dict[float, float]:
    """The possible codes beyond a wide gap, each with its distance in ranges of the rest."""
    found = pd.unique(numbers).astype(float)
    distinct = np.sort(found[np.isfinite(found)]).tolist()

    def may_be_code(value: float) -> bool:
        is_near_nines = any(is_nines(value + step) for step in (0, 1, 2))
        is_telling = value < 0 or n_extreme[value] > 1 or value in (77, 88, 777, 888)
        return is_near_nines or (is_telling and value.is_integer())

    lows = list(takewhile(may_be_code, distinct[:MAX_CODES]))
    highs = list(takewhile(may_be_code, distinct[: -MAX_CODES - 1 : -1]))
    outlying: dict[float, float] = {}
    for n_low, n_high in product(range(len(lows) + 1), range(len(highs) + 1)):
        rest = distinct[n_low : len(distinct) - n_high]
        if len(rest) < 2 or n_low + n_high <= len(outlying):
            continue
        distances = {value: _distance(value, rest) for value in lows[:n_low] + highs[:n_high]}
        if min(distances.values()) >= 1:
            outlying = distances
    return outlying


def _distance(value: float, rest: list[float]) -> float:
    """How far a value is from the sorted others, in their ranges; 0 if it is one of their kind."""
    is_on_a_scale = len(rest) == 2 and not is_nines(value)  # −1, 0 and 1
    is_a_price = value > 0 and rest[-1] % 10 == rest[-2] % 10 == 9  # 299, 499 and 999
    if is_on_a_scale or is_a_price:
        return 0
    distance = max(rest[0] - value, value - rest[-1]) / (rest[-1] - rest[0])
    is_lone_negative = value <= -9 and rest[0] >= 0
    return max(distance, 1) if is_lone_negative else distance
