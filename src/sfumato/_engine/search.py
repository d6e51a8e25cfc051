"""From rows to the best run: draw starts, race them on a sample, and finish the winner."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, isclose

import numpy as np
from numpy.random import Generator

from sfumato._engine import precision
from sfumato._engine.arrays import Floats, first_lowest, safe_divide
from sfumato._engine.blocks import Block, Blocks, LocalBlocks, join
from sfumato._engine.loop import Run, best, iterate
from sfumato._engine.merging import merged_seeds
from sfumato._engine.method import Method
from sfumato._engine.passes import tally_all
from sfumato._engine.sampling import all_rows, distinct_rows, draw_sample, in_standard_order
from sfumato._engine.starts import Seeding

RACE_ROWS = 4096
RACE_ROWS_PER_CLUSTER = 128
HEAT_TOL = 1e-2  # enough to tell which start will end lowest
SAME_OPTIMUM = 1e-5  # the relative difference of two objectives
GLANCE_ROWS = 1024
ROUGH_TOL = 1e-3  # for a stage that only prepares the next


class TooFewRowsError(ValueError):
    """More clusters were asked for than there are distinct rows."""


@dataclass(frozen=True)
class Search:
    """The starts for one table and one k, which can be run under any rule."""

    blocks: Blocks
    seeds: Callable[[], Floats]  # (s, k, f), drawn on first use
    max_iter: int
    tol: float
    seeds_were_drawn: bool = False
    sample: Blocks | None = None  # only for a large table

    @classmethod
    def prepare(
        cls,
        blocks: Blocks,
        method: Method,
        n_clusters: int,
        seeding: Seeding | Floats,
        n_starts: int,
        rng: Generator,
        max_iter: int,
        tol: float,
        samples_early: bool = False,
    ) -> "Search":
        """Draw the seeds by `seeding`, unless it is the seeds (k, f) already.

        Starts race on a sample of a large table and, if it `samples_early`, of a middling one.
        """
        distinct = require_distinct_rows(blocks, n_clusters)
        if not callable(seeding):
            return cls(blocks, lambda: seeding[None], max_iter, tol)

        race_rows = max(RACE_ROWS, RACE_ROWS_PER_CLUSTER * n_clusters)
        n_merged = n_starts
        if blocks.n_rows <= 2 * race_rows:
            whole = in_standard_order(all_rows(blocks))
            blocks = LocalBlocks.of(whole)
            if samples_early and n_starts > 1:
                race_rows = max(GLANCE_ROWS, RACE_ROWS_PER_CLUSTER * n_clusters)
                n_merged = ceil(n_starts / 2)
        if blocks.n_rows <= 2 * race_rows:
            seeds = cache(lambda: seeding(whole, method, n_clusters, n_starts, rng))
            return cls(blocks, seeds, max_iter, tol, seeds_were_drawn=True)

        parts = [draw_sample(blocks, method, race_rows, int(rng.integers(2**63)))]
        parts += [block.take(np.array([row])) for block, row in distinct]
        drawn = in_standard_order(join(parts))
        sample = LocalBlocks.of(drawn)

        @cache
        def merged() -> Floats:
            spare_seeds = seeding(drawn, method, 2 * n_clusters, n_merged, rng)
            plain = spare_seeds[: n_starts - n_merged, :n_clusters]
            return np.concatenate([merged_seeds(sample, method, spare_seeds, n_clusters), plain])

        return cls(blocks, merged, max_iter, tol, seeds_were_drawn=True, sample=sample)

    def run(self, method: Method) -> Run:
        """The best run from the seeds."""
        coefficients = method.first_coefficients(self.sample or self.blocks, self.seeds())
        if self.sample and self.tol > 0:
            coefficients = self._race(self.sample, method, coefficients)
        return self.finish(method, coefficients)

    def finish(self, method: Method, coefficients: Floats) -> Run:
        """The best run over all rows from some coefficients. Given seeds keep their order."""
        run = None
        is_nearly_there = self.sample is not None and self.tol > 0
        if not is_nearly_there and self._is_wide(method, coefficients):
            run = precision.single_then_double(
                self.blocks, method, coefficients, self.max_iter, self.tol
            )
        if run is None and self._is_worth_a_heat(method, coefficients):
            # Most of a smooth run's passes only polish it, which the winner alone needs.
            rough = best(iterate(self.blocks, method, coefficients, self.max_iter, HEAT_TOL))
            coefficients = method.coefficients(rough.sums)
        run = run or best(iterate(self.blocks, method, coefficients, self.max_iter, self.tol))
        return largest_first(run) if self.seeds_were_drawn else run

    def some_rows(self, method: Method) -> Block:
        """The rows that seeds were drawn from, or as good a stand-in for the table."""
        if self.seeds_were_drawn or self.blocks.n_rows <= GLANCE_ROWS:
            return all_rows(self.sample or self.blocks)
        return draw_sample(self.blocks, method, GLANCE_ROWS, seed=0)

    def _is_wide(self, method: Method, coefficients: Floats) -> bool:
        return precision.is_worthwhile(self.blocks, method, coefficients, self.max_iter)

    def _is_worth_a_heat(self, method: Method, coefficients: Floats) -> bool:
        is_long = 0 < self.tol < ROUGH_TOL and self.blocks.n_rows > RACE_ROWS // 2
        return is_long and method.smooth and len(coefficients) > 1

    def _race(self, sample: Blocks, method: Method, coefficients: Floats) -> Floats:
        """Run every start on the sample, and let the whole table pick the winner: (1, k, f)."""
        runs = iterate(sample, method, coefficients, self.max_iter, max(self.tol, ROUGH_TOL))
        finalists = method.coefficients(np.concatenate([run.sums for run in _distinct(runs)]))
        if len(finalists) == 1:
            return finalists
        winner = first_lowest(tally_all(self.blocks, method, finalists).objective)
        return finalists[winner, None]


def _distinct(runs: list[Run]) -> list[Run]:
    """Without the starts that have met an earlier one, as most do."""
    kept: list[Run] = []
    for run in runs:
        if not any(isclose(run.objective, other.objective, rel_tol=SAME_OPTIMUM) for other in kept):
            kept.append(run)
    return kept


def require_distinct_rows(blocks: Blocks, n_clusters: int) -> list[tuple[Block, int]]:
    """A different row for each cluster, or a refusal."""
    distinct = distinct_rows(blocks, n_clusters)
    if len(distinct) < n_clusters:
        rows = "row" if len(distinct) == 1 else "rows"
        raise TooFewRowsError(
            f"n_clusters={n_clusters} is more than the {len(distinct)} distinct {rows} "
            f"among n_samples={blocks.n_rows}."
        )
    return distinct


def largest_first(run: Run) -> Run:
    """Order clusters by size, and equal ones by their features."""
    sums = run.cluster_sums
    keys = safe_divide(sums, sums[:, 0].sum()).round(3)
    keys[:, 0] *= -1
    order = sorted(range(len(keys)), key=keys.tolist().__getitem__)
    return replace(run, sums=run.sums[..., order, :])
