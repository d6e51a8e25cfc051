"""A mixed model's clusters in the data's own terms."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from sfumato._columns.sources import Source
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, safe_divide
from sfumato._engine.blocks import Block
from sfumato.kprototypes.features import UPPER, MixedEncoder
from sfumato.kprototypes.method import Mixture


def _plain_sums(encoder: MixedEncoder, mixture: Mixture, fitted: Floats, table: Table) -> Floats:
    plain = encoder.plain().blocks(table)

    def of_block(block: Block) -> Floats:
        first = block.first_row - table.start
        return plain.make(slice(first, first + len(block))).sums(mixture.memberships(block, fitted))

    return encoder.blocks(table).reduce(of_block, add)[0]


def _mean(total: Floats, count: Floats) -> Floats:
    """NaN for a cluster that has no value in the column."""
    return total / np.where(count > 1e-6, count, np.nan)


@dataclass(frozen=True)
class Summary:
    """Each cluster's count, sum and sum of squares of each number, and its category counts."""

    names: list[Hashable]
    encoder: MixedEncoder
    sums: tuple[Floats, Floats, Floats, Floats]

    @classmethod
    def of(
        cls, source: Source, encoder: MixedEncoder, mixture: Mixture, table: Floats
    ) -> "Summary":
        sums = source.reduce(partial(_plain_sums, encoder, mixture, table), add)
        return cls(source.head.names, encoder, mixture.split(sums))

    def _category_counts(self) -> dict[int, Floats]:
        coded = self.encoder
        columns = zip(coded.schema.labels.items(), coded.slots.firsts, strict=False)
        return {at: self.sums[3][:, start : start + len(labels)] for (at, labels), start in columns}

    def profiles(self) -> pd.DataFrame:
        """Cluster, column, statistic, category and value."""
        present, total, squares, _ = self.sums
        means = _mean(total, present)
        sds = np.sqrt(np.maximum(_mean(squares, present) - means**2, 0))
        found: list[tuple[int, str, Any, Floats]] = []
        for ((at, bound), shape), z, sd in zip(
            self.encoder.shapes.items(), means.T, sds.T, strict=True
        ):
            mean = shape.mean + shape.sd * z
            if self.encoder.kinds[at] == "interval":
                found.append((at, "upper" if bound == UPPER else "lower", None, mean))
            else:
                found += [(at, "mean", None, mean), (at, "sd", None, shape.sd * sd)]
        for at, counts in self._category_counts().items():
            shares = zip(
                self.encoder.schema.labels[at], _mean(counts.T, counts.sum(axis=1)), strict=True
            )
            found += [(at, "share", label, values) for label, values in shares]
        found.sort(key=lambda entry: entry[0])
        records = [
            (cluster, self.names[at], statistic, category, values[cluster])
            for cluster in range(len(present))
            for at, statistic, category, values in found
        ]
        # As objects, labels such as 1 are not turned into 1.0 by the gaps around them.
        columns = ["cluster", "column", "statistic", "category", "value"]
        frame = pd.DataFrame(records, columns=columns, dtype=object)
        return frame.astype({"cluster": int, "value": float})

    def importances(self) -> pd.Series:
        """Scatter between clusters over all scatter, with categories taken one-hot."""
        scatters = np.zeros((2, len(self.names)))

        def tally(at: int, present: Floats, total: Floats, squares: Floats) -> None:
            of_mean = (total.sum(axis=0) ** 2 / present.sum(axis=0)).sum()
            scatters[:, at] += (
                (total**2 / (present + 1e-9)).sum() - of_mean,
                squares.sum() - of_mean,
            )

        for place, (at, _) in enumerate(self.encoder.shapes):
            tally(at, *(sums[:, place] for sums in self.sums[:3]))
        for at, counts in self._category_counts().items():
            tally(at, counts.sum(axis=1, keepdims=True), counts, counts)
        importances = safe_divide(*scatters).clip(0, 1)
        return pd.Series(importances, self.names, name="importance").rename_axis("column")
