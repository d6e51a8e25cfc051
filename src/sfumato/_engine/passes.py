"""One pass over the rows, for all starts at once: plain, or after a leap ahead."""

from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Mask, safe_divide
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.method import Method, Tally
from sfumato._engine.threads import thread_map

BATCH_CELLS = 2**17  # memberships at a time, over all the starts of a batch

# glibc keeps freed memory up to twice the largest array yet freed (see mallopt). Without this one,
# a new process would give a pass's arrays back to the system each time, and take twice as long.
np.empty(8 * BATCH_CELLS)


class Path(NamedTuple):
    """Three successive sums (s, ..., k, f) of each start, and the objective (s,) of `current`."""

    earlier: Floats
    current: Floats
    following: Floats
    objective: Floats

    def only(self, kept: Mask) -> "Path":
        return Path(*(field[kept] for field in self))


def tally_all(blocks: Blocks, method: Method, coefficients: Floats) -> Tally:
    """The sums and the objective that coefficients (s, k, f) give over all rows."""
    return blocks.reduce(partial(_tally_in_batches, method, coefficients), Tally.plus)


def gather(blocks: Blocks, method: Method, coefficients: Floats) -> Tally:
    """All that the next estimate needs, and the objective of these coefficients."""
    sums, objective = tally_all(blocks, method, coefficients)
    return Tally(method.complete(blocks, sums, coefficients), objective)


def _tally_in_batches(method: Method, coefficients: Floats, block: Block) -> Tally:
    """Run the kernel on as many starts at a time as the cache holds."""
    n_starts, n_clusters = coefficients.shape[:2]
    batch_size = max(1, BATCH_CELLS // (n_clusters * len(block)))
    if batch_size >= n_starts:
        return method.tally(block, coefficients)
    n_batches = 2 * ceil(n_starts / batch_size / 2)  # even, so that two threads share them
    batches = np.array_split(coefficients, min(n_batches, n_starts))
    sums, objectives = zip(*thread_map(partial(method.tally, block), batches), strict=True)
    return Tally(np.concatenate(sums), np.concatenate(objectives))


def change(new: Floats, old: Floats) -> Floats:
    """The largest change in each start's sums, relative to the size of their cluster: (s,)."""
    sizes = new[..., :1]
    # The second term lets a cluster that is fading away stop counting.
    relative = safe_divide(abs(new - old), sizes + 1e-3 * sizes.max(axis=-2, keepdims=True))
    return relative.reshape(len(new), -1).max(axis=1)


def plain_pass(blocks: Blocks, method: Method, path: Path) -> Path:
    """Update the prototypes from the last sums, then the memberships, then the sums."""
    sums, objective = gather(blocks, method, method.coefficients(path.following))
    return Path(path.current, path.following, sums, objective)


def leaping_pass(blocks: Blocks, method: Method, path: Path) -> Path:
    """A pass from where the path is heading. A start that the leap makes worse stays put."""
    leap = _extrapolate(path)
    sums, objective = gather(blocks, method, method.coefficients(leap))
    worse = objective > path.objective + 1e-13 * abs(path.objective)
    if worse.any():
        if not method.descends:  # its plain passes rise too, so nearing rest also counts
            worse &= change(sums, leap) > change(path.following, path.current)
        leap[worse] = path.current[worse]
        sums[worse] = path.following[worse]
        objective[worse] = path.objective[worse]
    return Path(path.current, leap, sums, objective)


def _extrapolate(path: Path) -> Floats:
    """SQUAREM, of Varadhan and Roland (2008), on sums (s, k, f)."""
    step = path.current - path.earlier
    bend = path.following - 2 * path.current + path.earlier
    step_squared = np.square(step).sum(axis=(1, 2), keepdims=True)
    bend_squared = np.square(bend).sum(axis=(1, 2), keepdims=True) + 1e-100
    # Whole lengths keep rounding error from steering the path.
    length = np.floor(np.sqrt(step_squared / bend_squared) + 0.3).clip(1, 64)
    leap = path.earlier + 2 * length * step + length * length * bend
    keeps_clusters = (leap[..., :1] > 0.5 * path.following[..., :1]).all(axis=1, keepdims=True)
    return np.where(keeps_clusters, leap, path.following)
