"""The default start: Cao's, unless one of many random starts ends clearly lower.

Cao's start is good on wide tables. On narrow ones it often takes one mode twice, but there the
distinct rows are few, so that other starts cost little.
"""

from math import ceil

import numpy as np
from numpy.random import Generator

from sfumato._engine.arrays import Floats, Ints, first_lowest
from sfumato._engine.blocks import Block, Blocks, LocalBlocks
from sfumato._engine.loop import Run, iterate
from sfumato._engine.search import ROUGH_TOL, Search, largest_first
from sfumato._engine.starts import kmeans_plus_plus, random_rows
from sfumato.kmodes.method import Modes

MOST_RIVALS, FEWEST_RIVALS = 32, 8
AFFORDABLE_CELLS = 2_000_000  # rows × attributes × clusters × rivals
HEAT_PASSES = 8  # the best start may linger on a plateau, and plunge late
LEVELLED_OFF = 0.07  # the tolerance at which a start leaves the heat sooner
LEAST_GAIN = 0.003  # of the objective; on wide tables a smaller gain is a fit to noise


def race(search: Search, method: Modes, n_starts: int | None, rng: Generator) -> Run:
    """The better of the search's one start and the best of its rivals. None is "as need be"."""
    rows = _without_copies(search.some_rows(method))
    k = search.seeds().shape[1]
    if n_starts is not None:
        n_rivals = n_starts - 1
    else:
        cells_of_a_rival = len(rows) * len(method.slots.n_levels) * k
        n_rivals = min(MOST_RIVALS, AFFORDABLE_CELLS // cells_of_a_rival)
        if n_rivals < FEWEST_RIVALS:
            # A large table's start, merged from twice the seeds, needs none.
            n_rivals = 0 if search.sample else FEWEST_RIVALS
    if not n_rivals or k == 1:
        return search.run(method)

    seeds = [search.seeds(), kmeans_plus_plus(rows, method, k, n_rivals - n_rivals // 2, rng)]
    if n_rivals > 1:
        seeds.append(random_rows(rows, method, k, n_rivals // 2, rng))
    blocks = LocalBlocks.of(rows)
    starts = method.first_coefficients(blocks, np.concatenate(seeds))
    finalists = starts[[0, *(1 + _most_promising(blocks, method, starts[1:]))]]
    tol = max(search.tol, ROUGH_TOL) if search.sample else search.tol
    runs = iterate(blocks, method, finalists, search.max_iter, tol)

    objectives = np.array([run.objective for run in runs])
    objectives[0] *= 1 - LEAST_GAIN
    winner = runs[first_lowest(objectives)]
    if search.sample:
        return search.finish(method, method.coefficients(winner.sums))
    return largest_first(winner)


def _most_promising(blocks: Blocks, method: Modes, starts: Floats) -> Ints:
    """The eighth that are lowest after a few passes, leaving out any that have met another."""
    runs = iterate(blocks, method, starts, HEAT_PASSES, LEVELLED_OFF)
    objectives = np.array([run.objective for run in runs], dtype=np.float32)
    return np.unique(objectives, return_index=True)[1][: ceil(len(starts) / 8)]


def _without_copies(rows: Block) -> Block:
    """Sorted rows, with each run of equal ones as one row of their total weight."""
    assert rows.onehot is not None
    codes = rows.onehot.codes
    firsts = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]).any(axis=1)])
    if len(firsts) == len(rows):
        return rows
    return rows.take(firsts, np.add.reduceat(rows.row_weights(), firsts))
