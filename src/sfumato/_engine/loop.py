"""The one loop: dissimilarities to memberships, sums to prototypes, for all starts at once."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sfumato._engine.arrays import Floats, first_lowest, share
from sfumato._engine.blocks import BLOCK_CELLS, Block, Rows
from sfumato._engine.model import Prototypes
from sfumato._engine.progress import progress
from sfumato._engine.threads import thread_map


@dataclass(frozen=True)
class Run:
    """Where a start ended. Its prototypes are those of `sums`, which keeps a start axis of 1."""

    sums: Floats
    history: Floats  # the objective after each pass
    converged: bool
    cycled: bool

    @property
    def cluster_sums(self) -> Floats:
        """(k, f): the first way of counting rows, where a model has several."""
        return self.sums.reshape(-1, *self.sums.shape[-2:])[0]


def _step(prototypes: Prototypes, table: Floats, block: Block) -> tuple[Floats, Floats]:
    """Run the kernel on as many starts at a time as the cache holds."""
    size = max(1, BLOCK_CELLS // (table.shape[1] * len(block)))
    if size >= len(table):
        return prototypes.step(block, table)
    batches = np.array_split(table, -(-len(table) // size))
    sums, objectives = zip(*thread_map(partial(prototypes.step, block), batches), strict=True)
    return np.concatenate(sums), np.concatenate(objectives)


def evaluate(rows: Rows, prototypes: Prototypes, table: Floats) -> tuple[Floats, Floats]:
    """One pass over the rows: the sums (s, ..., k, f) and the objective (s,) of a table."""
    return rows.reduce(partial(_step, prototypes, table), lambda a, b: (a[0] + b[0], a[1] + b[1]))


def _change(new: Floats, old: Floats) -> Floats:
    """The largest change in a start's sums, relative to the size of their cluster: (s,)."""
    sizes = new[..., :1]
    # The second term lets a cluster that is fading away stop counting.
    relative = share(abs(new - old), sizes + 1e-3 * sizes.max(axis=-2, keepdims=True))
    return relative.reshape(len(new), -1).max(axis=1)


def _extrapolate(first: Floats, second: Floats, third: Floats) -> Floats:
    """Leap along three successive sums (s, k, f): SQUAREM, of Varadhan and Roland (2008)."""
    step, bend = second - first, third - 2 * second + first
    ratio = share(np.square(step).sum(axis=(1, 2)), np.square(bend).sum(axis=(1, 2)) + 1e-100)
    # Whole lengths keep rounding error from steering the path.
    length = np.floor(np.sqrt(ratio) + 0.3).clip(1, 64)[:, None, None]
    leap = first + 2 * length * step + length * length * bend
    keeps_clusters = (leap[..., :1] > 0.5 * third[..., :1]).all(axis=1, keepdims=True)
    return np.where(keeps_clusters, leap, third)


def iterate(
    rows: Rows, prototypes: Prototypes, table: Floats, max_iter: int, tol: float
) -> list[Run]:
    """Improve every start of a table (s, k, f) until it settles, cycles or runs out of passes.

    A start has settled when a pass moves no sum by more than `tol` times its cluster's size.
    With ``tol=0`` every start makes exactly `max_iter` plain passes.
    """
    runs: dict[int, Run] = {}
    active, history = np.arange(len(table)), []
    following, objective = evaluate(rows, prototypes, table)
    earlier = current = landmark = following
    for n_iter in progress(range(1, max_iter + 1), "Passes"):
        leaping = tol > 0 and prototypes.smooth and n_iter % 3 == 0
        trial = _extrapolate(earlier, current, following) if leaping else following
        result, reached = evaluate(rows, prototypes, prototypes.table(trial))
        if leaping and (worse := reached > objective + 1e-13 * abs(objective)).any():
            if not prototypes.descends:  # its plain passes rise too, so nearing rest also counts
                worse &= _change(result, trial) > _change(following, current)
            trial[worse], result[worse] = current[worse], following[worse]
            reached[worse] = objective[worse]
        earlier, current, following, objective = current, trial, result, reached
        history.append(np.zeros(len(table)))
        history[-1][active] = objective

        change = _change(following, current)
        done = settled = change < tol
        if tol > 0 and not prototypes.smooth:  # Brent's test: back at a landmark without settling
            done = settled | (_change(following, landmark) < 1e-4 * change)
            landmark = following if n_iter.bit_count() == 1 else landmark
        if n_iter == max_iter or done.any():
            objectives = np.array(history).T
            for at in np.flatnonzero(done | (n_iter == max_iter)):
                ending = bool(settled[at]), bool(done[at] and not settled[at])
                runs[active[at]] = Run(current[at : at + 1], objectives[active[at]], *ending)
            if len(runs) == len(table):
                break
            state: tuple = active, earlier, current, following, landmark, objective
            active, earlier, current, following, landmark, objective = (a[~done] for a in state)
    return [runs[start] for start in range(len(table))]


def best(runs: list[Run]) -> Run:
    """The run with the lowest objective."""
    return runs[first_lowest(np.array([run.history[-1] for run in runs]))]
