"""Categorical columns: within a cluster, each has smoothed frequencies of its own."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats, Mask
from sfumato._engine.blocks import Block
from sfumato._engine.onehot import Slots
from sfumato.kprototypes import equations
from sfumato.kprototypes.parts import Evidence


class Frequencies(NamedTuple):
    probabilities: Floats  # (s, k, c)


@dataclass(frozen=True)
class CategoryColumns:
    """The sums are counts. A gap or an unseen category adds no loss."""

    slots: Slots
    used: Mask  # (m,), the columns that count

    @property
    def n_sums(self) -> int:
        return len(self.slots)

    @property
    def n_coefficients(self) -> int:
        return len(self.slots)

    def n_parameters(self, n_clusters: int) -> int:
        return n_clusters * int((self.slots.n_levels[self.used] - 1).sum())

    def sums(self, block: Block, pull: Floats) -> Floats:
        assert block.onehot is not None
        return block.onehot.sums(pull.reshape(-1, len(block))).reshape(*pull.shape[:2], -1)

    def estimate(self, size: Floats, sums: Floats) -> Frequencies:
        counts = np.maximum(sums, 0)  # a leap can overshoot
        return Frequencies(equations.category_probabilities(counts, size, self.slots))

    def expand(self, parameters: Frequencies) -> Floats:
        return -np.log(parameters.probabilities) * self.slots.for_each_category(self.used)

    def evidence(self, block: Block, coefficients: Floats) -> Evidence:
        assert block.onehot is not None
        loss = block.onehot.dot(coefficients.reshape(-1, len(self.slots)))
        return Evidence(loss.reshape(*coefficients.shape[:2], -1), 0.0, partial(self.sums, block))
