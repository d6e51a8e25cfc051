"""From rows to the best run: draw starts, race them on a sample, and finish the winner."""

from dataclasses import dataclass, replace
from operator import add

import numpy as np
from numpy.random import Generator

from sfumato._engine.arrays import Floats, first_lowest, share
from sfumato._engine.blocks import LocalRows, Rows, join
from sfumato._engine.loop import Run, best, evaluate, iterate
from sfumato._engine.merging import merged_seeds
from sfumato._engine.model import Prototypes
from sfumato._engine.sampling import distinct_rows, draw_sample, in_standard_order
from sfumato._engine.starts import Start

SAMPLE_ROWS = 4096
SAMPLE_ROWS_PER_CLUSTER = 128
ROUGH_TOL = 1e-3  # for a stage that only prepares the next


class TooFewRowsError(ValueError):
    """More clusters were asked for than there are distinct rows."""


@dataclass(frozen=True)
class Search:
    """The starts for one table and one k, which can be run under any rule."""

    rows: Rows
    seeds: Floats  # (s, k, f)
    max_iter: int
    tol: float
    drawn: bool = False
    sample: Rows | None = None  # only for a large table

    @classmethod
    def prepare(
        cls,
        rows: Rows,
        prototypes: Prototypes,
        n_clusters: int,
        start: Start | Floats,
        n_starts: int,
        rng: Generator,
        max_iter: int,
        tol: float,
    ) -> "Search":
        """Draw the seeds by `start`, unless it is the seeds (k, f) already."""
        distinct = distinct_rows(rows, n_clusters)
        if len(distinct) < n_clusters:
            raise TooFewRowsError(
                f"n_clusters={n_clusters} is more than the {len(distinct)} distinct "
                f"row{'s' * (len(distinct) > 1)} among n_samples={len(rows)}."
            )
        if not callable(start):
            return cls(rows, start[None], max_iter, tol)
        size = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * n_clusters)
        if len(rows) <= 2 * size:
            block = in_standard_order(join(rows.reduce(lambda block: [block], add)))
            seeds = start(block, prototypes, n_clusters, n_starts, rng)
            return cls(LocalRows.of(block), seeds, max_iter, tol, drawn=True)
        blocks = [draw_sample(rows, prototypes, size, int(rng.integers(2**63)))]
        blocks += [block.take(np.array([place])) for block, place in distinct.values()]
        sample = LocalRows.of(block := in_standard_order(join(blocks)))
        seeds = start(block, prototypes, 2 * n_clusters, n_starts, rng)
        seeds = merged_seeds(sample, prototypes, seeds, n_clusters)
        return cls(rows, seeds, max_iter, tol, drawn=True, sample=sample)

    def run(self, prototypes: Prototypes) -> Run:
        """The best run from the seeds."""
        table = prototypes.first_table(self.sample or self.rows, self.seeds)
        if self.sample and self.tol > 0:
            raced = iterate(self.sample, prototypes, table, self.max_iter, max(self.tol, ROUGH_TOL))
            table = prototypes.table(np.concatenate([run.sums for run in raced]))
            if len(table) > 1:  # the whole table is the judge
                table = table[first_lowest(evaluate(self.rows, prototypes, table)[1]), None]
        return self.finish(prototypes, table)

    def finish(self, prototypes: Prototypes, table: Floats) -> Run:
        """The best run over all rows from a table. Given seeds keep their order."""
        run = best(iterate(self.rows, prototypes, table, self.max_iter, self.tol))
        return _largest_first(run) if self.drawn else run


def _largest_first(run: Run) -> Run:
    """Order clusters by size, and equal ones by their features."""
    sums = run.cluster_sums
    keys = share(sums, sums[:, 0].sum()).round(3)
    keys[:, 0] *= -1
    order = sorted(range(len(keys)), key=keys.tolist().__getitem__)
    return replace(run, sums=run.sums[..., order, :])
