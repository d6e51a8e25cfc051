"""A mixed model's clusters in the data's own terms."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from sfumato._columns.sources import Source
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, safe_divide
from sfumato._engine.blocks import Block
from sfumato.kprototypes.features import UPPER, MixedEncoder
from sfumato.kprototypes.method import Mixture


class _Statistic(NamedTuple):
    position: int
    name: str
    category: Hashable
    values: Floats  # (k,)


class _Moments(NamedTuple):
    """Each (k, ...): the rows that have a value, and their sum and sum of squares."""

    n_rows: Floats
    total: Floats
    squares: Floats


@dataclass(frozen=True)
class Summary:
    """Each cluster's sums (k, f) of the unscaled features. Far rows do not count."""

    encoder: MixedEncoder
    sums: Floats

    @classmethod
    def of(
        cls, source: Source, encoder: MixedEncoder, mixture: Mixture, coefficients: Floats
    ) -> "Summary":
        return cls(
            encoder, source.reduce(partial(_plain_sums, encoder, mixture, coefficients), add)
        )

    def profiles(self) -> pd.DataFrame:
        """Cluster, column, statistic, category and value."""
        statistics = sorted(self._statistics(), key=lambda statistic: statistic.position)
        names = self.encoder.schema.names
        records = [
            (cluster, names[position], statistic, category, values[cluster])
            for cluster in range(len(self.sums))
            for position, statistic, category, values in statistics
        ]
        # As objects, labels such as 1 are not turned into 1.0 by the gaps around them.
        columns = ["cluster", "column", "statistic", "category", "value"]
        frame = pd.DataFrame(records, columns=columns, dtype=object)
        return frame.astype({"cluster": int, "value": float})

    def importances(self) -> pd.Series:
        """Scatter between clusters over all scatter, with categories taken one-hot."""
        names = self.encoder.schema.names
        columns = [(at, moments) for (at, _), moments in self._numbers()]
        for at, _, counts in self._categories():
            columns.append((at, _Moments(counts.sum(axis=1, keepdims=True), counts, counts)))
        between, overall = np.zeros((2, len(names)))
        for at, (count, total, squares) in columns:
            of_mean = safe_divide(total.sum(axis=0) ** 2, count.sum(axis=0)).sum()
            between[at] += (total**2 / (count + 1e-9)).sum() - of_mean
            overall[at] += squares.sum() - of_mean
        importances = safe_divide(between, overall).clip(0, 1)
        return pd.Series(importances, names, name="importance").rename_axis("column")

    def _numbers(self) -> Iterator[tuple[tuple[int, int], _Moments]]:
        totals, squares, gaps, _ = self.encoder.layout.split(self.sums.T)
        counts = np.maximum(self.sums[:, 0] - gaps, 0)
        for (at, bound), *moments in zip(self.encoder.scales, counts, totals, squares, strict=True):
            if at not in self.encoder.schema.labels:  # a rank is described by its answers' shares
                yield (at, bound), _Moments(*moments)

    def _categories(self) -> Iterator[tuple[int, list[Hashable], Floats]]:
        """Each column's position, its labels, and their counts (k, labels)."""
        layout, labels = self.encoder.layout, self.encoder.schema.labels.copy()
        for at, two in self.encoder.flags.items():
            labels[at] = [int(value) if value.is_integer() else value for value in two]
        counts = layout.split(self.sums.T).categories.T
        for (at, own), first in zip(labels.items(), layout.slots.firsts, strict=True):
            yield at, own, counts[:, first : first + len(own)]

    def _statistics(self) -> Iterator[_Statistic]:
        for (at, bound), (count, total, squares) in self._numbers():
            from_origin = _mean(total, count)
            mean = self.encoder.scales[at, bound].origin + from_origin
            if self.encoder.schema.kinds[at] == "interval":
                yield _Statistic(at, "upper" if bound == UPPER else "lower", None, mean)
            else:
                variance = np.maximum(_mean(squares, count) - from_origin**2, 0)
                yield _Statistic(at, "mean", None, mean)
                yield _Statistic(at, "sd", None, np.sqrt(variance))
        for at, labels, counts in self._categories():
            for label, shares in zip(labels, _mean(counts.T, counts.sum(axis=1)), strict=True):
                yield _Statistic(at, "share", label, shares)


def _plain_sums(
    encoder: MixedEncoder, mixture: Mixture, coefficients: Floats, table: Table
) -> Floats:
    plain = encoder.blocks(table, scaled=False)

    def of_block(block: Block) -> Floats:
        begin = block.first_row - table.start
        pull = mixture.assign(block, coefficients).pull[0]
        return plain.make(slice(begin, begin + len(block))).sums(pull)

    return encoder.blocks(table).reduce(of_block, add)


def _mean(total: Floats, count: Floats) -> Floats:
    """NaN for a cluster that has no value in the column."""
    return total / np.where(count > 1e-6, count, np.nan)
