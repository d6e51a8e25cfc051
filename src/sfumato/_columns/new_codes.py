"""Codes such as −999 that a later table holds, though the table of the fit had none."""

import warnings
from collections.abc import Mapping

import numpy as np

from sfumato._columns.frames import NUMBER
from sfumato._columns.schema import Schema
from sfumato._columns.sentinels import is_nines
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats


def new_codes_as_gaps(schema: Schema, usual: Mapping[int, Floats], table: Table) -> Table:
    """A conforming table with a gap for each such code, or the same table if it has none.

    A cell is judged by the fit alone, so that a row's label does not depend on the rows beside it.

    Parameters
    ----------
    usual : by position, some of the numbers of the fit, in rising order
    """
    changed = {}
    for at, kind in schema.kinds.items():
        name = schema.names[at]
        is_judged = isinstance(name, str) and not schema.roles.get(name, NUMBER).is_declared
        if kind != "number" or not is_judged:
            continue
        [numbers] = table.bounds(at)
        for code in _codes(numbers, usual[at][0], usual[at][-1]):
            warnings.warn(f"Column {name!r}: {code:g} is read as missing.", stacklevel=2)
            changed[at] = numbers = np.where(numbers == code, np.nan, numbers)
    if not changed:
        return table
    columns = [changed.get(at, column) for at, column in enumerate(table.columns)]
    return table.with_columns(table.names, columns)


def _codes(numbers: Floats, low: float, high: float) -> list[float]:
    """Nines, from −99 down or 999 up, that are twice the range beyond it or alone negative."""
    reach = 2 * (high - low)
    below = -99 if low >= 0 else min(-99, low - reach)
    far = numbers[(numbers <= below) | (numbers >= max(999, high + reach))]
    return (
        [value for value in np.unique(far).tolist() if is_nines(float(value))] if len(far) else []
    )
