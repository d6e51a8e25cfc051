"""A table's numbers, and what scaling needs to know of them, which adds up over its parts."""

from dataclasses import dataclass
from operator import add

import numpy as np

from sfumato._columns.schema import Schema
from sfumato._columns.table import Numbers, Table, rounding_error
from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._engine.blocks import block_spans
from sfumato._engine.sampling import position_draws
from sfumato._engine.threads import thread_reduce

SCALING_ROWS = 8192


def number_positions(schema: Schema) -> list[int]:
    """The numbers and intervals, and then the answers that all lie on a scale of three or more."""
    ranked = [at for at, steps in schema.orders.items() if len(schema.labels[at]) == len(steps) > 2]
    return schema.measured + ranked


class Cells:
    """A table's cells, a span of rows at a time."""

    def __init__(self, table: Table, schema: Schema) -> None:
        self.numbers = Numbers(table, schema.measured, gaps_allowed=True)
        self.codes = schema.codes(table)
        ranked = number_positions(schema)[len(schema.measured) :]
        places = {at: place for place, at in enumerate(schema.labels)}
        self.n_steps = {places[at]: len(schema.labels[at]) for at in ranked}

    def bounds(self, span: slice, codes: list[Ints]) -> tuple[Floats, Floats]:
        """Lower and upper bounds (J, b) for the `number_positions`. Steps count from 1."""
        lower, upper = self.numbers.block(span)
        if not self.n_steps:
            return lower, upper
        ranks = [np.where(codes[at] < n, codes[at] + 1, np.nan) for at, n in self.n_steps.items()]
        return np.vstack([lower, *ranks]), np.vstack([upper, *ranks])


@dataclass(frozen=True)
class Values:
    """For J lower and then any J upper bounds: their extremes, and a sample of their rows."""

    low: Floats
    high: Floats
    has_between: Mask  # whether any value lies strictly between the extremes
    sample: list[tuple[Floats, Floats]]  # values (J or 2J, b) and their weights (b,)

    @classmethod
    def survey(cls, schema: Schema, n_rows: int, table: Table) -> "Values":
        cells = Cells(table, schema)
        with_upper = "interval" in schema.kinds.values()

        def of_block(span: slice) -> Values:
            lower, upper = cells.bounds(span, cells.codes(span) if cells.n_steps else [])
            values = np.concatenate([lower, upper]) if with_upper else lower
            weights = np.ones(values.shape[1]) if table.weights is None else table.weights[span]
            draws = position_draws(0, table.start + span.start, len(weights))
            if table.weights is not None:
                counted = weights > 0
                values, weights, draws = values[:, counted], weights[counted], draws[counted]
            low = np.fmin.reduce(values, axis=1, initial=np.inf)
            high = np.fmax.reduce(values, axis=1, initial=-np.inf)
            has_between = ((values > low[:, None]) & (values < high[:, None])).any(axis=1)
            drawn = draws < SCALING_ROWS / n_rows
            return cls(low, high, has_between, [(values[:, drawn], weights[drawn])])

        return thread_reduce(of_block, add, block_spans(len(table), len(schema.kinds), 16))

    def __add__(self, other: "Values") -> "Values":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        ends = np.array([self.low, self.high, other.low, other.high])
        has_between = ((ends > low) & (ends < high)).any(axis=0)
        has_between |= self.has_between | other.has_between
        return Values(low, high, has_between, self.sample + other.sample)

    def varies(self, at: int) -> bool:
        return bool(self.high[at] - self.low[at] > rounding_error(self.low[at], self.high[at]))

    def distinct(self, at: int) -> tuple[Floats, Floats]:
        """The sample's distinct values of one bound, in order, and the weight of each."""
        # The sample can miss a rare value, but must not make the column look constant.
        values = np.concatenate(
            [*(part[at] for part, _ in self.sample), [self.low[at], self.high[at]]]
        )
        weights = np.concatenate([*(part for _, part in self.sample), [0, 0]])
        present = ~np.isnan(values)
        distinct, codes = np.unique(values[present], return_inverse=True)
        totals = np.bincount(codes, weights[present])
        return distinct, np.where(totals > 0, totals, weights[:-2].min(initial=1))
