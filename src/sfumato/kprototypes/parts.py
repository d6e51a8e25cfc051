"""The layout of a mixed table's features, and what the mixture asks of a kind of column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block
from sfumato._engine.onehot import Slots

Parameters = TypeVar("Parameters")


class Features(NamedTuple):
    """Named views of an array whose first axis runs over features."""

    z: Floats  # the scaled numbers, with 0 in a gap
    squares: Floats  # z²
    gaps: Floats  # 1 in a gap; empty for a block that has none
    categories: Floats  # one-hot; empty for a block, which keeps them sparse


@dataclass(frozen=True)
class Layout:
    """The features of a row, in order: (1, z, z², gaps, one-hot categories)."""

    n_numbers: int
    slots: Slots

    @property
    def n_features(self) -> int:
        return 1 + 3 * self.n_numbers + len(self.slots)

    def split(self, features: Floats) -> Features:
        squares = 1 + self.n_numbers
        gaps = squares + self.n_numbers
        categories = gaps + self.n_numbers
        return Features(
            features[1:squares],
            features[squares:gaps],
            features[gaps:categories],
            features[categories:],
        )


class Evidence(NamedTuple):
    """What one part makes of a block, under the current clusters."""

    loss: Floats  # (s, k, b), minus the log of the part's probability of each row
    remoteness: Floats | float  # (s, b), see `equations.remoteness`
    sums: Callable[[Floats], Floats]  # from each row's pull (s, k, b) to the part's sums


class Part(Protocol[Parameters]):
    """Columns of one kind. Within a cluster, the parts are independent of each other."""

    @property
    def n_sums(self) -> int:
        """How many sums it keeps for a cluster."""

    @property
    def n_coefficients(self) -> int:
        """How many numbers `expand` gives for a cluster."""

    def n_parameters(self, n_clusters: int) -> int:
        """Its free parameters, for the BIC."""

    def sums(self, block: Block, pull: Floats) -> Floats:
        """The sums (s, k, n_sums) of a block without gaps, for a pull that is already weighted."""

    def estimate(self, size: Floats, sums: Floats) -> Parameters:
        """Sizes (s, k, 1) and its own sums to named parameters."""

    def expand(self, parameters: Parameters) -> Floats:
        """Parameters to (s, k, n_coefficients), in the form that `evidence` needs."""

    def evidence(self, block: Block, coefficients: Floats) -> Evidence: ...
