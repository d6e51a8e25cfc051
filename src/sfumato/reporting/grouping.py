"""A file of repeated measurements, as one row of intervals for each subject."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from sfumato import intervals
from sfumato._columns.table import did_you_mean
from sfumato.reading import Reading, how_read
from sfumato.reporting.wording import counted, listed

SPREADS = {
    "iqr": "the middle half",
    "range": "the range",
    "sd": "the mean ± one standard deviation",
    "se": "the mean ± one standard error",
}


class Grouping(NamedTuple):
    """How rows were grouped."""

    by: str
    spread: str
    varying: list[str]  # the numbers that became intervals


@dataclass(frozen=True)
class GroupedReading(Reading):
    """A reading with one row for each group, numbered as a spreadsheet would show them."""

    grouping: Grouping


def grouped(
    reading: Reading, by: str, spread: str, varying: list[str] | None = None
) -> GroupedReading:
    """Sum up the rows that share a value of `by`.

    Numbers that vary within groups become intervals, as do those named in `varying`. A column
    with one value in each group stays as it is, and any other is left out.
    """
    table, account = reading.table, how_read(reading.table)
    if by not in table:
        raise ValueError(f"There is no column {by!r} to group by.{did_you_mean(by, table)}")
    keys = pd.factorize(table[by])[0]
    if (keys < 0).any():
        raise ValueError(f"Row {reading.cells.index[keys.argmin()]} has no {by!r} to group it by.")

    is_steady = table.groupby(keys).nunique().max() <= 1
    numbers = account.index[account["kind"] == "number"]
    varying = [name for name in numbers if not is_steady[name] or name in (varying or [])]
    kept = [name for name in table if is_steady[name] or name in varying]
    summary = table[kept].groupby(keys).first()
    if varying:
        summary[varying] = intervals.from_groups(table[varying], pd.Series(keys), spread)

    account = account.loc[kept].assign(missing=summary.isna().sum())
    account.loc[varying, "kind"] = "interval"
    summary.attrs["reading"] = json.dumps(account.reset_index().to_numpy().tolist())
    summary.attrs["recipe"] = table.attrs["recipe"]
    grouping = Grouping(by, spread, varying)
    summary.attrs["grouping"] = json.dumps(grouping._asdict())

    notes = [
        f"Its {counted(len(table), 'row')} were grouped by {by} into {len(summary):,}. "
        f"An interval is {SPREADS[spread]} of a group's values."
    ]
    if left_out := [name for name in table if name not in kept]:
        notes.append(f"Left out, for having no one value in each group: {listed(left_out)}.")
    return GroupedReading(
        table=summary,
        cells=_cells(summary).set_axis(summary.index + 2),
        notes=reading.notes + notes,
        separator=reading.separator,
        decimal=reading.decimal,
        recipe=reading.recipe,
        grouping=grouping,
    )


def _cells(summary: pd.DataFrame) -> pd.DataFrame:
    """With each interval as two columns, which `read_table` joins again."""
    cells: dict[object, object] = {}
    for name, column in summary.items():
        if isinstance(column.dtype, pd.IntervalDtype):
            cells |= {f"{name}_lower": column.array.left, f"{name}_upper": column.array.right}
        else:
            cells[name] = column
    return pd.DataFrame(cells)
