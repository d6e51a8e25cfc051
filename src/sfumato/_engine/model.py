"""What the loop asks of a kind of prototype."""

from abc import ABC, abstractmethod

import numpy as np

from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Rows
from sfumato.rules import Crisp, Rule


class Prototypes(ABC):
    """Says what a cluster is. It holds settings only: the state of a fit is its sums."""

    rule: Rule
    descends = False  # whether a pass is sure not to raise the objective

    @property
    def smooth(self) -> bool:
        """Whether sums change smoothly. If so passes are extrapolated; if not they can cycle."""
        return False

    @abstractmethod
    def table(self, sums: Floats) -> Floats:
        """Sums (s, ..., k, f) to the coefficients (s, k, f) of the dissimilarities."""

    @abstractmethod
    def separation(self, points: Floats) -> Floats:
        """Points (..., f) to the coefficients (..., f) of a plain squared distance from them."""

    @abstractmethod
    def coordinates(self, points: Floats, sums: Floats) -> Floats:
        """Points (n, f) as Euclidean coordinates, for plots and validity indices."""

    def first_table(self, rows: Rows, seeds: Floats) -> Floats:
        """The table that a fit begins with, from seeds (s, k, f)."""
        return self.separation(seeds)

    def nearest_sums(self, rows: Rows, seeds: Floats) -> Floats:
        """Sums (s, k, f) of the partition that gives each row to its nearest seed."""
        table = self.separation(seeds)
        return rows.reduce(lambda block: block.sums(Crisp()(block.dot(table)).weights), np.add)

    def memberships(self, block: Block, table: Floats) -> Floats:
        """Memberships (s, k, b)."""
        return self.rule(block.dot(table)).memberships

    def step(self, block: Block, table: Floats) -> tuple[Floats, Floats]:
        """The kernel: one block's sums (s, ..., k, f) and its part of the objective (s,)."""
        _, weights, loss = self.rule(block.dot(table))
        return block.sums(weights), block.weigh(loss).sum(axis=-1)
