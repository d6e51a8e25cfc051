"""Far rows. Scattered ones must not take a cluster; a tight group of them must, however small."""

from functools import partial
from operator import add

import numpy as np

from sfumato._engine.arrays import Floats, Mask
from sfumato._engine.blocks import Block, Blocks, join
from sfumato._engine.products import product
from sfumato._engine.sampling import position_draws
from sfumato.kprototypes.parts import Layout

COMPANY = 5  # the fewest other rows that a row must have near it
N_PROBES = 96  # rows that stand for the rest
MOST_STRANGERS = 512
ROWS_OF_A_RARE_GROUP = 20


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Points (d, a) and (d, b) to (a, b)."""
    squares = product(-2 * first.T, second)
    squares += np.einsum("da,da->a", first, first)[:, None]
    squares += np.einsum("db,db->b", second, second)
    return squares


def _evenly(n_rows: int, n_wanted: int) -> slice:
    return slice(None, None, max(n_rows // n_wanted, 1))


def is_scattered(z: Floats) -> Mask:
    """Which of the rows (d, b) are over three times as far from company as most rows are.

    >>> is_scattered(np.r_[np.linspace(-2, 2, 30), 9][None]).nonzero()
    (array([30]),)
    """
    n_rows = z.shape[1]
    if not len(z) or n_rows <= 3 * COMPANY:
        return np.zeros(n_rows, dtype=bool)
    from_probes = squared_distances(z[:, _evenly(n_rows, N_PROBES)], z)
    to_company = np.partition(from_probes, COMPANY, axis=1)[:, COMPANY]
    usual = np.sort(to_company)[3 * len(to_company) // 4]
    reach = max(3**2 * usual, 2 * len(z) + 2)  # at least the distance between two random rows
    # A row that is near enough probes has company, so only the others need a closer look.
    scattered = np.count_nonzero(from_probes <= reach, axis=0) <= COMPANY
    near = np.count_nonzero(squared_distances(z[:, scattered], z) <= reach, axis=1)
    scattered[scattered] = near <= COMPANY
    return scattered


def rare_groups(blocks: Blocks, sample: Block, layout: Layout) -> list[Block]:
    """Up to 20 rows of each tight, distant group that a sample of the table all but missed."""
    z = layout.split(sample.dense).z
    landmarks = z[:, _evenly(len(sample), N_PROBES // 3)]
    squares = squared_distances(landmarks, z)
    n_nearest = np.bincount(squares.argmin(axis=0), minlength=len(squares))
    is_typical = n_nearest >= len(sample) / 100
    to_landmark = squares[is_typical].min(axis=0)
    reach = 1.5**2 * np.quantile(to_landmark, 0.98) + 1e-9
    landmarks = landmarks[:, is_typical]

    found = blocks.reduce(partial(_strangers, layout, landmarks, reach), add)
    if not found:
        return []
    draws = np.concatenate([draws for _, draws in found])
    strangers = join([block for block, _ in found]).take(np.argsort(draws)[:MOST_STRANGERS])

    # In a tight group, doubling the radius around a row takes in hardly any more rows.
    points = layout.split(strangers.dense).z
    radius = squared_distances(points, landmarks).min(axis=1, keepdims=True) / 3**2
    among = squared_distances(points, points)
    is_near = among <= radius
    n_near = is_near.sum(axis=1)
    others = z[:, to_landmark <= reach]
    is_alone = (squared_distances(points, others) > 2**2 * radius).all(axis=1)
    is_tight = (
        is_alone & (n_near > COMPANY) & (n_near >= 0.8 * (among <= 2**2 * radius).sum(axis=1))
    )
    is_early = np.tril(is_near).sum(axis=1) <= ROWS_OF_A_RARE_GROUP
    kept = np.flatnonzero(is_tight & is_early)
    return [strangers.take(kept)] if len(kept) else []


def _strangers(
    layout: Layout, landmarks: Floats, reach: float, block: Block
) -> list[tuple[Block, Floats]]:
    """Rows that are beyond reach of every landmark, with a draw for each. Gaps count as near."""
    z, squares, gaps, _ = layout.split(block.dense)
    distances = product(-2 * landmarks.T, z) + np.square(landmarks).sum(axis=0)[:, None]
    if len(gaps):
        distances -= product(np.square(landmarks).T, gaps)
    is_far = distances.min(axis=0) + squares.sum(axis=0) > reach
    rows = np.flatnonzero(is_far & (block.row_weights() > 0))
    if not len(rows):
        return []
    draws = position_draws(1, block.first_row, len(block))[rows]
    first = np.argsort(draws)[:MOST_STRANGERS]
    return [(block.take(rows[first]), draws[first])]
