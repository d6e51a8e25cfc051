"""A small weighted stand-in for a table, on which starts are drawn and raced."""

from functools import lru_cache
from operator import add
from typing import Any

import numpy as np

from sfumato._engine.arrays import Floats, share
from sfumato._engine.blocks import Block, Rows, join
from sfumato._engine.model import Prototypes


def feature_totals(rows: Rows) -> Floats:
    """The sums (f,) of a single cluster that holds every row."""
    return rows.reduce(lambda block: block.sums(np.ones(len(block))), np.add)


def distinct_rows(rows: Rows, wanted: int) -> dict[bytes, tuple[Block, int]]:
    """The first `wanted` different rows, as a block and a place in it; fewer if there are fewer."""

    def of_block(block: Block) -> dict[bytes, tuple[Block, int]]:
        found: dict[bytes, Any] = {}
        for place in range(len(block)) if block.weights is None else block.weights.nonzero()[0]:
            codes = block.onehot.codes[place].tobytes() if block.onehot else b""
            # Adding 0.0 turns −0.0 into 0.0, and a block may leave out trailing zeros.
            found.setdefault(codes + (block.dense[:, place] + 0.0).tobytes().rstrip(b"\0"), place)
            if len(found) == wanted:
                break
        kept = block.take(np.array(list(found.values()), dtype=int))
        return {key: (kept, place) for place, key in enumerate(found)}

    return rows.reduce(of_block, lambda a, b: dict(list((a | b).items())[:wanted]))


def position_draws(seed: int, start: int, n_rows: int) -> Floats:
    """A uniform draw for each row that depends on its position, and not on how a table is cut.

    >>> bool(position_draws(0, 0, 5)[4] == position_draws(0, 3, 2)[1])
    True
    """
    return np.random.Generator(np.random.PCG64(seed).advance(start)).random(n_rows)


def draw_sample(rows: Rows, prototypes: Prototypes, size: int, seed: int) -> Block:
    """About `size` rows, weighted so that their sums are unbiased for the table's.

    Half of a row's chance is uniform and half grows with its squared distance from the mean, so
    that small, distant clusters are not missed (Bachem, Lucic and Krause's lightweight coreset).
    """
    totals = feature_totals(rows)
    from_mean = prototypes.separation(totals / totals[0])

    def of_block(block: Block) -> list[Block]:
        importance = 1 / totals[0] + share(abs(block.dot(from_mean)), from_mean @ totals)
        chance = np.minimum(block.weigh(importance) * (size / 2), 1)
        kept = np.flatnonzero(position_draws(seed, block.start, len(block)) < chance)
        return [block.take(kept, block.weigh(np.ones(len(block)))[kept] / chance[kept])]

    return join(rows.reduce(of_block, add))


def in_standard_order(block: Block) -> Block:
    """Sort rows along a fixed direction, so that starts do not depend on the order they came in."""
    order = np.argsort(block.dot(_direction(block.n_features)))
    return block.take(order if block.weights is None else order[block.weights[order] > 0])


@lru_cache(maxsize=8)
def _direction(n_features: int) -> Floats:
    return np.random.default_rng(0).random(n_features)
