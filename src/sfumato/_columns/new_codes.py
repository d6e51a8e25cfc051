"""Codes such as −999 that a later table holds, though the table of the fit had none."""

import warnings
from collections.abc import Mapping
from math import ceil, log2

import numpy as np

from sfumato._columns.frames import NUMBER
from sfumato._columns.schema import Schema
from sfumato._columns.sentinels import is_nines
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats

Reach = tuple[float, float]


def reach_of(low: float, high: float) -> Reach:
    """A column's range, widened to 0 and to powers of two, so that it shows no row's own value.

    >>> reach_of(18, 90), reach_of(-300, -3)
    ((0.0, 128.0), (-512.0, 0.0))
    """
    below, above = (2.0 ** ceil(log2(size)) if size > 0 else 0.0 for size in (-low, high))
    return 0.0 - below, above


def new_codes_as_gaps(schema: Schema, reaches: Mapping[int, Reach], table: Table) -> Table:
    """A conforming table with a gap for each such code, or the same table if it has none.

    A cell is judged by the fit alone, so that a row's label does not depend on the rows beside it.

    Parameters
    ----------
    reaches : by position, of the numbers in the fit
    """
    changed = {}
    for at, (low, high) in reaches.items():
        name = schema.names[at]
        if not isinstance(name, str) or schema.roles.get(name, NUMBER).is_declared:
            continue
        numbers, *upper = table.bounds(at)
        if upper:  # the column holds ranges now
            continue
        for code in _codes(numbers, low, high):
            warnings.warn(f"Column {name!r}: {code:g} is read as missing.", stacklevel=2)
            changed[at] = numbers = np.where(numbers == code, np.nan, numbers)
    if not changed:
        return table
    columns = [changed.get(at, column) for at, column in enumerate(table.columns)]
    return table.with_columns(table.names, columns)


def _codes(numbers: Floats, low: float, high: float) -> list[float]:
    """Nines, from −99 down or 999 up, at twice the reach or more."""
    far = numbers[(numbers <= min(-99, 2 * low)) | (numbers >= max(999, 2 * high))]
    if not len(far):
        return []
    return [value for value in np.unique(far).tolist() if is_nines(float(value))]
