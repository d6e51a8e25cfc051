"""Ways to begin. Each draws on a sample of rows and returns seeds of shape (s, k, f)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from sfumato._engine.arrays import Floats, Ints, first_lowest
from sfumato._engine.blocks import Block
from sfumato._engine.method import Method
from sfumato._engine.products import product

Seeding = Callable[[Block, Method, int, int, Generator], Floats]


def _draw(odds: Floats, n_draws: int, rng: Generator) -> Ints:
    """Row numbers (s, n_draws), drawn in proportion to the odds (s, b)."""
    cumulative = odds.cumsum(axis=1)
    targets = rng.random((len(odds), n_draws)) * cumulative[:, -1:]
    return (cumulative[:, None] >= targets[..., None]).argmax(axis=-1)


def _draw_rows(
    sample: Block, method: Method, k: int, n_starts: int, rng: Generator, far_apart: bool
) -> Floats:
    """Draw k distinct rows in turn, for all starts at once."""
    each_start = np.arange(n_starts)
    weights = sample.row_weights()
    seeds = np.empty((n_starts, k, sample.n_features))
    odds = np.ones((n_starts, len(sample)))
    to_nearest = np.full((n_starts, len(sample)), np.inf)
    for cluster in range(k):
        n_candidates = 2 + int(np.log(k)) if far_apart and cluster else 1
        candidates = sample.features(_draw(odds * weights, n_candidates, rng))
        if_chosen = sample.dot(method.distance_from(candidates))
        np.minimum(if_chosen, to_nearest[:, None], out=if_chosen)
        chosen = first_lowest(np.maximum(product(if_chosen, weights), 0))
        seeds[:, cluster] = candidates[each_start, chosen]
        to_nearest = np.maximum(if_chosen[each_start, chosen], 0)
        odds = to_nearest if far_apart else np.sign(to_nearest)
    return seeds


# Greedy k-means++: odds grow with squared distance, and the best of a few draws is kept.
kmeans_plus_plus: Seeding = partial(_draw_rows, far_apart=True)
random_rows: Seeding = partial(_draw_rows, far_apart=False)


def random_memberships(
    sample: Block, method: Method, k: int, n_starts: int, rng: Generator
) -> Floats:
    """The means under random memberships: step 1 of EFC-ID's algorithm."""
    memberships = rng.random((n_starts, k, len(sample)))
    sums = sample.sums(memberships / memberships.sum(axis=1, keepdims=True))
    return sums / sums[..., :1]


def cao(sample: Block, method: Method, k: int, n_starts: int, rng: Generator) -> Floats:
    """The densest row, then each time the row with most density × distance from those chosen.

    Density is how common a row's categories are (Cao, Liang and Bai 2009). There is one such start.
    """
    counts = sample.sums(np.ones(len(sample)))
    counts[0] = 0  # the constant feature is no category
    density = sample.dot(counts)
    merit = density
    to_nearest = np.full(len(sample), np.inf)
    seeds = []
    for _ in range(k):
        seeds.append(sample.features(first_lowest(-merit)))
        to_nearest = np.minimum(to_nearest, sample.dot(method.distance_from(seeds[-1])))
        merit = density * to_nearest
    return np.array([seeds])
