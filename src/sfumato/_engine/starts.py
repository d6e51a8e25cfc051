"""Ways to begin. Each draws on a sample of rows and returns seeds of shape (s, k, f)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from sfumato._engine.arrays import Floats, first_lowest
from sfumato._engine.blocks import Block
from sfumato._engine.model import Prototypes

Start = Callable[[Block, Prototypes, int, int, Generator], Floats]


def _draw_rows(
    sample: Block, prototypes: Prototypes, k: int, n_starts: int, rng: Generator, spread: bool
) -> Floats:
    """Draw k distinct rows in turn, for all starts at once."""
    each = np.arange(n_starts)
    weights = sample.weigh(np.ones(len(sample)))
    seeds = np.empty((n_starts, k, sample.n_features))
    odds, nearest = np.ones((n_starts, len(sample))), np.full((n_starts, len(sample)), np.inf)
    for cluster in range(k):
        n_trials = 2 + int(np.log(k)) if spread and cluster else 1
        cumulative = (odds * weights).cumsum(axis=1)
        draws = rng.random((n_starts, n_trials)) * cumulative[:, -1:]
        trials = sample.features((cumulative[:, None] >= draws[..., None]).argmax(axis=-1))
        distances = sample.dot(prototypes.separation(trials)).clip(0, nearest[:, None])
        best = first_lowest(distances @ weights)
        seeds[:, cluster], nearest = trials[each, best], distances[each, best]
        odds = nearest if spread else np.sign(nearest)
    return seeds


# Greedy k-means++: odds grow with squared distance, and the best of a few draws is kept.
kmeans_plus_plus: Start = partial(_draw_rows, spread=True)
random_rows: Start = partial(_draw_rows, spread=False)


def random_memberships(
    sample: Block, prototypes: Prototypes, k: int, n_starts: int, rng: Generator
) -> Floats:
    """The means under random memberships: step 1 of EFC-ID's algorithm."""
    memberships = rng.random((n_starts, k, len(sample)))
    sums = sample.sums(memberships / memberships.sum(axis=1, keepdims=True))
    return sums / sums[..., :1]


def cao(sample: Block, prototypes: Prototypes, k: int, n_starts: int, rng: Generator) -> Floats:
    """The densest row, then each time the row with most density × distance from those chosen.

    Density is how common a row's categories are (Cao, Liang and Bai 2009). There is one such start.
    """
    counts = sample.sums(np.ones(len(sample)))
    counts[0] = 0
    merit = density = sample.dot(counts)
    nearest, seeds = np.full(len(sample), np.inf), []
    for _ in range(k):
        seeds.append(sample.features(first_lowest(-merit)))
        nearest = np.minimum(nearest, sample.dot(prototypes.separation(seeds[-1])))
        merit = density * nearest
    return np.array([seeds])
