"""What the loop asks of a clustering method."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block, Blocks

Parameters = TypeVar("Parameters")


class Assignment(NamedTuple):
    """What a membership rule makes of a block's dissimilarities."""

    memberships: Floats  # (..., k, b), summing to 1 over k
    pull: Floats  # (..., k, b), how much each row counts towards each prototype
    loss: Floats  # (..., b), each row's term of the objective


class Rule(Protocol):
    """Dissimilarities (..., k, b), which it may overwrite, to memberships."""

    def __call__(self, d: Floats, /) -> Assignment: ...


class Tally(NamedTuple):
    """What a pass gathers from some rows, for each start."""

    sums: Floats  # (s, ..., k, f)
    objective: Floats  # (s,)

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.sums + other.sums, self.objective + other.objective)


def cluster_sums(sums: Floats) -> Floats:
    """One start's sums (1, ..., k, f) to (k, f): the first of its ways to count rows."""
    return sums.reshape(-1, *sums.shape[-2:])[0]


class Method(ABC, Generic[Parameters]):
    """Says what a cluster is. It holds settings only, and never the state of a fit.

    A pass goes from sums to parameters (`estimate`), to coefficients (`expand`), to memberships
    (`assign`), and to new sums (`tally`).
    """

    rule: Rule
    descends = False  # whether a pass is sure not to raise the objective

    @property
    def smooth(self) -> bool:
        """Whether sums change smoothly. If so passes are extrapolated; if not they can cycle."""
        return False

    @property
    def allows_single_precision(self) -> bool:
        """Whether the early passes over a wide table may use it."""
        return False

    @abstractmethod
    def estimate(self, sums: Floats) -> Parameters:
        """Sums (s, ..., k, f) to the clusters' named parameters."""

    @abstractmethod
    def expand(self, parameters: Parameters) -> Floats:
        """Parameters to the coefficients (s, k, f) of the dissimilarities."""

    @abstractmethod
    def distance_from(self, points: Floats) -> Floats:
        """Points (..., f) to the coefficients (..., f) of a plain squared distance from them."""

    @abstractmethod
    def coordinates(self, points: Floats, parameters: Parameters) -> Floats:
        """Points (n, f) as Euclidean coordinates, for plots and validity indices."""

    def coefficients(self, sums: Floats) -> Floats:
        return self.expand(self.estimate(sums))

    def first_coefficients(self, blocks: Blocks, seeds: Floats) -> Floats:
        """The coefficients that a fit begins with, from seeds (s, k, f)."""
        return self.distance_from(seeds)

    def nearest_sums(self, blocks: Blocks, seeds: Floats) -> Floats:
        """Sums (s, k, f) of the partition that gives each row to its nearest seed."""
        coefficients = self.distance_from(seeds)

        def of_block(block: Block) -> Floats:
            d = block.dot(coefficients)
            return block.hard_sums(d == d.min(axis=-2, keepdims=True))

        return blocks.reduce(of_block, np.add)

    def distances(self, block: Block, coefficients: Floats) -> Floats:
        """The dissimilarities (s, k, b) of a block's rows."""
        return block.dot(coefficients)

    def assign(self, block: Block, coefficients: Floats) -> Assignment:
        return Assignment(*self.rule(self.distances(block, coefficients)))

    def memberships(self, block: Block, coefficients: Floats) -> Floats:
        """(s, k, b)."""
        return self.assign(block, coefficients).memberships

    def labels(self, block: Block, coefficients: Floats) -> Ints:
        """(s, b): each row's cluster of largest membership."""
        return self.memberships(block, coefficients).argmax(axis=-2)

    def complete(self, blocks: Blocks, sums: Floats, coefficients: Floats) -> Floats:
        """A pass's sums, with whatever else `estimate` needs that takes a second look at rows."""
        return sums

    def tally(self, block: Block, coefficients: Floats) -> Tally:
        """The kernel: one block's part of the sums and of the objective."""
        _, pull, loss = self.assign(block, coefficients)
        return Tally(block.sums(pull), block.weigh(loss).sum(axis=-1, dtype=float))
