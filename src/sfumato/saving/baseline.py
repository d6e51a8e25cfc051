"""What each column held in the fit, so that later rows can be compared with it."""

import math
from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np
import pandas as pd

from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._columns.table import Numbers, Table
from sfumato._engine.arrays import Floats, Ints

SAMPLED_ROWS, FEWEST_ROWS = 1000, 250
SAMPLED_CELLS = 250_000  # which a wide table reaches with fewer rows
LEVELS = np.arange(1, 100, 2) / 100  # of the percentiles; the extremes would be single rows' values
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Baseline:
    """A summary of some of a table's rows. Each dict is keyed by a column's position."""

    n_rows: int
    percentiles: dict[int, Floats]  # of a number, or of an interval's midpoint
    n_given: dict[int, int]  # the rows that have that number
    counts: dict[int, Ints]  # the rows with each of a category's labels

    @classmethod
    def of(cls, source: Source, schema: Schema) -> "Baseline":
        """Of up to 1,000 rows, spread over a table that conforms to the schema."""
        n_rows = min(SAMPLED_ROWS, max(SAMPLED_CELLS // len(schema.names), FEWEST_ROWS))
        share = n_rows / source.n_rows
        numbers, codes = zip(*source.reduce(partial(_sample, schema, share), add), strict=True)
        ordered = np.sort(np.hstack(numbers))  # gaps go last
        n_given = np.count_nonzero(ordered == ordered, axis=1)
        counts: dict[int, Ints] = {
            at: np.bincount(column, minlength=len(labels) + 1)[:-1]
            for (at, labels), column in zip(schema.labels.items(), np.hstack(codes), strict=True)
        }
        return cls(
            ordered.shape[1],
            dict(zip(schema.measured, _percentiles(ordered, n_given), strict=True)),
            dict(zip(schema.measured, n_given.tolist(), strict=True)),
            counts,
        )


def origin_of(X: object) -> dict[str, str]:
    """How a table was read from its file and grouped, if it says. Each is JSON."""
    attrs = X.attrs if isinstance(X, pd.DataFrame) else {}
    return {key: attrs[key] for key in ("recipe", "grouping") if isinstance(attrs.get(key), str)}


def _sample(schema: Schema, share: float, table: Table) -> list[tuple[Floats, Ints]]:
    """Some of a partition's numbers (J, m) and codes (columns, m)."""
    rows = np.arange(min(len(table), math.ceil(share * len(table))))
    if share < 1:  # unlike a fixed step, this keeps time with no pattern in the rows
        rows = (rows * _GOLDEN % 1 * len(table)).astype(np.intp)
    ends = [
        np.asarray(
            end[:, rows] if isinstance(end, np.ndarray) else [own[rows] for own in end], float
        )
        for end in Numbers(table, schema.measured, gaps_allowed=True).ends
    ]
    midpoints = ends[0] if len(ends) == 1 else (ends[0] + ends[1]) / 2
    midpoints = midpoints.reshape(len(schema.measured), len(rows))
    codes = np.array(schema.codes(table)(rows), np.intp)  # type: ignore[arg-type]
    return [(midpoints, codes.reshape(len(schema.labels), len(rows)))]


def _percentiles(ordered: Floats, n_given: Ints) -> Floats:
    """As `numpy.nanquantile` gives them, which would take as long as a small fit."""
    places = np.maximum(n_given - 1, 0)[:, None] * LEVELS
    columns = np.arange(len(ordered))[:, None]
    below = ordered[columns, places.astype(np.intp)]
    above = ordered[columns, np.ceil(places).astype(np.intp)]
    return below + places % 1 * (above - below)
