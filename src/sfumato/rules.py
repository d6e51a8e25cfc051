"""Membership rules: dissimilarities of shape (..., k, b) to memberships of the same shape.

A rule overwrites its argument, which spares a pass its largest allocations.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sfumato._engine.arrays import TINY, Floats


class Assignment(NamedTuple):
    """What a rule makes of a block."""

    memberships: Floats  # (..., k, b), summing to 1 over k
    weights: Floats  # (..., k, b), each row's pull on each prototype
    loss: Floats  # (..., b), each row's term of the objective


class Rule(Protocol):
    def __call__(self, dissimilarities: Floats, /) -> Assignment: ...


def _exponentiate(values: Floats, rate: float) -> Floats:
    """exp(rate · values) in place, for values ≤ 0."""
    # Underflow is ten times slower, so stop just short of it and call that zero.
    if underflows := values.min() < (floor := -700 / rate):
        np.maximum(values, floor, out=values)
    values *= rate
    np.exp(values, out=values)
    if underflows:
        values -= values.min()
    return values


@dataclass(frozen=True)
class Entropy:
    """Minimise Σ u·d + p Σ u·log u, so u = softmax(−d / p): Eq. 11 of EFC-ID.

    >>> Entropy(1.0)(np.array([[0.0], [np.log(3)]])).memberships.ravel()
    array([0.75, 0.25])
    """

    p: float

    def __call__(self, dissimilarities: Floats) -> Assignment:
        nearest = dissimilarities.min(axis=-2, keepdims=True)
        u = np.subtract(nearest, dissimilarities, out=dissimilarities)
        total = _exponentiate(u, 1 / self.p).sum(axis=-2, keepdims=True)
        u *= 1 / total
        nearest -= self.p * np.log(total, out=total)
        return Assignment(u, u, nearest[..., 0, :])


@dataclass(frozen=True)
class Power:
    """Minimise Σ u^m·d, so u ∝ d^(−1/(m−1)). Clusters at distance zero share a row equally.

    >>> Power(2.0)(np.array([[1.0], [3.0]])).memberships.ravel()
    array([0.75, 0.25])
    """

    m: float

    def __call__(self, dissimilarities: Floats) -> Assignment:
        nearest = dissimilarities.min(axis=-2, keepdims=True)
        if nearest.min() < TINY:
            np.maximum(dissimilarities, np.maximum(nearest, TINY, out=nearest), out=dissimilarities)
        ratio = np.divide(nearest, dissimilarities, out=dissimilarities)  # ≤ 1, so never overflows
        with np.errstate(divide="ignore"):  # −inf is the right logarithm of 0
            odds = ratio if self.m == 2 else _exponentiate(np.log(ratio), 1 / (self.m - 1))
        scale = 1 / odds.sum(axis=-2, keepdims=True)
        u = odds * scale
        # u^m = u · ratio · scale^(m−1), which saves a second power over the whole block.
        scale **= self.m - 1
        ratio *= u
        ratio *= scale
        return Assignment(u, ratio, (nearest * scale)[..., 0, :])


@dataclass(frozen=True)
class Crisp:
    """Give each row wholly to its nearest cluster, or to the first of several.

    >>> Crisp()(np.array([[2.0], [1.0], [1.0]])).memberships.ravel()
    array([0., 1., 0.])
    """

    def __call__(self, dissimilarities: Floats) -> Assignment:
        nearest = dissimilarities.min(axis=-2, keepdims=True)
        np.copyto(dissimilarities, first_only(dissimilarities == nearest))
        return Assignment(dissimilarities, dissimilarities, nearest[..., 0, :])


def first_only(wins: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Keep the first of each row's winners, in place. Argmax over so short an axis is slower."""
    if np.count_nonzero(wins) > wins[..., 0, :].size:
        taken = np.zeros_like(wins[..., 0, :])
        for cluster in np.moveaxis(wins, -2, 0):
            cluster &= ~taken
            taken |= cluster
    return wins
