"""A small weighted stand-in for a table, on which starts are drawn and raced."""

from functools import lru_cache
from itertools import islice
from operator import add

import numpy as np

from sfumato._engine.arrays import Floats, safe_divide
from sfumato._engine.blocks import Block, Blocks, join
from sfumato._engine.method import Method

Found = dict[bytes, tuple[Block, int]]  # by a row's contents: a block, and the row in it


def feature_totals(blocks: Blocks) -> Floats:
    """The sums (f,) of a single cluster that holds every row."""
    return blocks.reduce(lambda block: block.sums(np.ones(len(block))), np.add)


def all_rows(blocks: Blocks) -> Block:
    """A small table as one block."""
    return join(blocks.reduce(lambda block: [block], add))


def distinct_rows(blocks: Blocks, wanted: int) -> list[tuple[Block, int]]:
    """The first `wanted` different rows, as a block and a row in it; fewer if there are fewer."""

    def of_block(block: Block) -> Found:
        first_rows: dict[bytes, int] = {}
        for row in map(int, block.row_weights().nonzero()[0]):
            first_rows.setdefault(_contents(block, row), row)
            if len(first_rows) == wanted:
                break
        kept = block.take(np.array(list(first_rows.values()), dtype=int))
        return {contents: (kept, row) for row, contents in enumerate(first_rows)}

    def combine(first: Found, second: Found) -> Found:
        return dict(islice((first | second).items(), wanted))

    return list(blocks.reduce(of_block, combine).values())


def _contents(block: Block, row: int) -> bytes:
    codes = block.onehot.codes[row].tobytes() if block.onehot else b""
    numbers = block.dense[:, row] + 0.0  # turns −0.0 into 0.0
    return codes + numbers.tobytes().rstrip(b"\0")  # a block may leave out trailing zeros


def position_draws(seed: int, first_row: int, n_rows: int) -> Floats:
    """A uniform draw for each row that depends on its position, and not on how a table is cut.

    >>> bool(position_draws(0, 0, 5)[4] == position_draws(0, 3, 2)[1])
    True
    """
    return np.random.Generator(np.random.PCG64(seed).advance(first_row)).random(n_rows)


def draw_sample(blocks: Blocks, method: Method, n_rows: int, seed: int) -> Block:
    """About `n_rows` rows, weighted so that their sums are unbiased for the table's.

    Half of a row's chance is uniform and half grows with its squared distance from the mean, so
    that small, distant clusters are not missed (Bachem, Lucic and Krause's lightweight coreset).
    """
    totals = feature_totals(blocks)
    total_weight = totals[0]
    from_mean = method.distance_from(totals / total_weight)
    total_distance = from_mean @ totals

    def of_block(block: Block) -> list[Block]:
        importance = 1 / total_weight + safe_divide(abs(block.dot(from_mean)), total_distance)
        chance = np.minimum(block.weigh(importance) * (n_rows / 2), 1)
        kept = np.flatnonzero(position_draws(seed, block.first_row, len(block)) < chance)
        return [block.take(kept, block.row_weights()[kept] / chance[kept])]

    return join(blocks.reduce(of_block, add))


def in_standard_order(block: Block) -> Block:
    """Sort rows along a fixed direction, so that starts do not depend on the order they came in."""
    order = np.argsort(block.dot(_direction(block.n_features)))
    if block.weights is not None:
        order = order[block.weights[order] > 0]
    return block.take(order)


@lru_cache(maxsize=8)
def _direction(n_features: int) -> Floats:
    return np.random.default_rng(0).random(n_features)
