"""Arrays and labels as strict JSON, and back without loss."""

import datetime
import math
from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sfumato._engine.arrays import Floats

# What `json.loads` gives has no static shape. The file's checksum vouches for it.
Parsed: TypeAlias = Any
Fields = dict[str, object]

# Labels that JSON lacks, each saved as {tag: text}. A subclass comes before its base.
_TAGS: dict[str, tuple[type, Callable[[str], Hashable]]] = {
    "float": (float, float),
    "decimal": (Decimal, Decimal),
    "timestamp": (datetime.datetime, pd.Timestamp),
    "date": (datetime.date, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, pd.Timedelta),
}


def from_numbers(numbers: ArrayLike) -> object:
    """Numbers as nested lists. NaN and the infinities become text.

    >>> from_numbers([[0.1, np.inf]])
    [[0.1, 'inf']]
    """
    array = np.asarray(numbers, dtype=float)
    cells = array.astype(object)
    cells[~np.isfinite(array)] = array[~np.isfinite(array)].astype(str)
    return cells.tolist()


def to_numbers(saved: Parsed) -> Floats:
    """The inverse of `from_numbers`."""
    return np.array(saved, dtype=float)


def from_label(label: object) -> object:
    """A column's name, a category or a setting, or a list of them.

    >>> from_label([np.int64(3), ("a", None), datetime.date(2024, 1, 31)])
    [3, {'tuple': ['a', None]}, {'date': '2024-01-31'}]
    """
    if isinstance(label, np.datetime64 | np.timedelta64):
        label = pd.Series([label]).iloc[0]
    if isinstance(label, np.generic | np.ndarray | pd.Index | pd.Series):
        label = label.tolist()
    if label is None or isinstance(label, str | int):
        return label
    if isinstance(label, float) and math.isfinite(label):
        return label
    if isinstance(label, list | set | frozenset | range):
        return [from_label(each) for each in label]
    if isinstance(label, tuple):
        return {"tuple": from_label(list(label))}
    if isinstance(label, pd.Interval):
        return {"interval": from_label([label.left, label.right, label.closed])}
    if isinstance(label, pd.Period):
        return {"period": [str(label), label.freqstr]}
    if isinstance(label, bytes):
        return {"bytes": label.hex()}
    for tag, (kind, _) in _TAGS.items():
        if isinstance(label, kind):
            return {tag: str(label)}
    raise TypeError(f"{label!r}, of type {type(label).__name__}, cannot be saved. Make it text.")


def to_label(saved: Parsed) -> Parsed:
    """The inverse of `from_label`."""
    match saved:
        case list():
            return [to_label(each) for each in saved]
        case {"tuple": items}:
            return tuple(to_label(items))
        case {"interval": parts}:
            return pd.Interval(*to_label(parts))
        case {"period": [text, frequency]}:
            return pd.Period(text, frequency)
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case Mapping():
            [(tag, text)] = saved.items()
            return _TAGS[tag][1](text)
    return saved
