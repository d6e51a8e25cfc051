"""The one loop: pass after pass, until each start settles, cycles or runs out of passes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sfumato._engine.arrays import Floats, first_lowest
from sfumato._engine.blocks import Blocks
from sfumato._engine.method import Method, cluster_sums
from sfumato._engine.passes import Path, change, gather, leaping_pass, plain_pass
from sfumato._engine.progress import progress

StopReason = Literal["converged", "cycle", "max_iter"]


@dataclass(frozen=True)
class Run:
    """Where a start ended. Its prototypes are those of `sums`, which keeps a start axis of 1."""

    sums: Floats
    history: Floats  # the objective after each pass
    stop_reason: StopReason
    first_objective: float = np.nan  # of the coefficients that it began with

    @property
    def objective(self) -> float:
        return float(self.history[-1])

    @property
    def cluster_sums(self) -> Floats:
        return cluster_sums(self.sums)


def iterate(
    blocks: Blocks, method: Method, coefficients: Floats, max_iter: int, tol: float
) -> list[Run]:
    """Improve every start, from its first coefficients (s, k, f).

    A start has settled when a pass moves no sum by more than `tol` times its cluster's size.
    With ``tol=0`` every start makes exactly `max_iter` plain passes.
    """
    n_starts = len(coefficients)
    may_leap = tol > 0 and method.smooth
    may_cycle = tol > 0 and not method.smooth

    sums, first = gather(blocks, method, coefficients)
    path = Path(sums, sums, sums, first)
    landmark = sums
    active = np.arange(n_starts)
    history: list[Floats] = []
    runs: dict[int, Run] = {}
    for n in progress(range(1, max_iter + 1), "Passes"):
        make_pass = leaping_pass if may_leap and n % 3 == 0 else plain_pass
        path = make_pass(blocks, method, path)
        history.append(np.zeros(n_starts))
        history[-1][active] = path.objective

        moved = change(path.following, path.current)
        settled = stopped = moved < tol
        if may_cycle:  # Brent's test: back at a landmark, which moves at each power of two
            stopped = settled | (change(path.following, landmark) < 1e-4 * moved)
            landmark = path.following if n.bit_count() == 1 else landmark
        if n < max_iter and not stopped.any():
            continue

        objectives = np.array(history).T
        for at in np.flatnonzero(stopped | (n == max_iter)):
            reason = _stop_reason(settled[at], stopped[at])
            start = active[at]
            runs[start] = Run(path.current[at : at + 1], objectives[start], reason, first[start])
        if len(runs) == n_starts:
            break
        active, path, landmark = active[~stopped], path.only(~stopped), landmark[~stopped]
    return [runs[start] for start in range(n_starts)]


def _stop_reason(settled: bool, stopped: bool) -> StopReason:
    if settled:
        return "converged"
    return "cycle" if stopped else "max_iter"


def best(runs: list[Run]) -> Run:
    """The run with the lowest objective."""
    return runs[first_lowest(np.array([run.objective for run in runs]))]
