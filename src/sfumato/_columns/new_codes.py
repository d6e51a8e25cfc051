"""Codes such as −999 that a later table holds, though the table of the fit had none."""

import warnings
from collections.abc import Mapping

import numpy as np

from sfumato._columns.frames import NUMBER
from sfumato._columns.schema import Schema
from sfumato._columns.sentinels import find_sentinels
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats


def new_codes_as_gaps(schema: Schema, usual: Mapping[int, Floats], table: Table) -> Table:
    """A conforming table, with a gap for each code that is far outside its column in the fit.

    Parameters
    ----------
    usual : by position, some of the numbers of the fit, in rising order
    """
    if not schema.from_frame or not isinstance(schema.names[0], str):
        return table
    positions = [
        at
        for at, kind in schema.kinds.items()
        if kind == "number" and not schema.roles.get(schema.names[at], NUMBER).is_declared
    ]
    columns = list(table.columns)
    numbers = [table.bounds(at)[0] for at in positions]
    for at, own, codes in zip(positions, numbers, find_sentinels(numbers), strict=True):
        low, high = usual[at][0], usual[at][-1]
        for code in codes:
            if max(low - code, code - high) >= high - low or code < 0 <= low:
                count = np.count_nonzero(own == code)
                message = f"{code:g} is read as missing ({count:,} cells)"
                warnings.warn(f"Column {schema.names[at]!r}: {message}.", stacklevel=2)
                columns[at] = own = np.where(own == code, np.nan, own)
    if all(new is old for new, old in zip(columns, table.columns, strict=True)):
        return table
    return table.with_columns(table.names, columns)
