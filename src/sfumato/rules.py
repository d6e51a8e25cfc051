"""Membership rules: from dissimilarities d of shape (..., k, b) to memberships u of that shape.

Here k counts clusters and b rows. Each rule minimises its objective over u, with Σ u = 1 for a row.
A rule overwrites d, which spares a pass its largest allocations.
"""

from dataclasses import dataclass

import numpy as np

from sfumato._engine.arrays import TINY, Floats, first_only
from sfumato._engine.method import Assignment, Rule

__all__ = ["Assignment", "Crisp", "Entropy", "Power", "Rule"]


@dataclass(frozen=True)
class Entropy:
    """Eq. 11 of EFC-ID: u = exp(−d / p) / Σ exp(−d / p), which minimises Σ u·d + p Σ u·log u.

    At that u, a row's term of the objective (Eq. 4) is −p·log Σ exp(−d / p).

    Parameters
    ----------
    p : float
        The fuzziness, above 0.

    Examples
    --------
    >>> Entropy(1.0)(np.array([[0.0], [np.log(3)]])).memberships.ravel()
    array([0.75, 0.25])
    """

    p: float

    def __call__(self, d: Floats) -> Assignment:
        nearest = d.min(axis=-2, keepdims=True)  # taken out, so that the sum cannot underflow
        u = _exp_in_place(np.subtract(nearest, d, out=d), rate=1 / self.p)
        total = u.sum(axis=-2, keepdims=True)
        u *= 1 / total
        loss = nearest - self.p * np.log(total, out=total)
        return Assignment(memberships=u, pull=u, loss=loss[..., 0, :])


@dataclass(frozen=True)
class Power:
    """Fuzzy k-means' rule: u ∝ (1 / d)^(1 / (m − 1)), which minimises Σ u^m·d.

    It is Eq. 7 and 26 of MFWKM-PD, where m is called α. Clusters at d = 0 share a row equally.

    Parameters
    ----------
    m : float
        The fuzziness, above 1.

    Examples
    --------
    >>> Power(2.0)(np.array([[1.0], [3.0]])).memberships.ravel()
    array([0.75, 0.25])
    """

    m: float

    def __call__(self, d: Floats) -> Assignment:
        nearest = d.min(axis=-2, keepdims=True)
        if nearest.min() < TINY:
            np.maximum(nearest, TINY, out=nearest)
            np.maximum(d, nearest, out=d)
        closeness = np.divide(nearest, d, out=d)  # at most 1, so its powers cannot overflow
        if self.m == 2:
            odds = closeness
        else:
            with np.errstate(divide="ignore"):  # −inf is the right logarithm of 0
                odds = _exp_in_place(np.log(closeness), rate=1 / (self.m - 1))
        largest = 1 / odds.sum(axis=-2, keepdims=True)  # the membership of the nearest cluster
        u = odds * largest

        # u^m = u · closeness · largest^(m−1), which saves a second power over the whole block.
        factor = largest ** (self.m - 1)
        pull = np.multiply(closeness, u, out=closeness)
        pull *= factor
        return Assignment(memberships=u, pull=pull, loss=(nearest * factor)[..., 0, :])


@dataclass(frozen=True)
class Crisp:
    """Give each row wholly to its nearest cluster, or to the first of several: minimise Σ u·d.

    Examples
    --------
    >>> Crisp()(np.array([[2.0], [1.0], [1.0]])).memberships.ravel()
    array([0., 1., 0.])
    """

    def __call__(self, d: Floats) -> Assignment:
        nearest = d.min(axis=-2, keepdims=True)
        u = d
        u[:] = first_only(d == nearest)
        return Assignment(memberships=u, pull=u, loss=nearest[..., 0, :])


def _exp_in_place(values: Floats, rate: float) -> Floats:
    """exp(rate · values), for values ≤ 0."""
    # Underflow is ten times slower, so stop just short of it and call that zero.
    floor = -700 / rate
    underflows = values.min() < floor
    if underflows:
        np.maximum(values, floor, out=values)
    values *= rate
    np.exp(values, out=values)
    if underflows:
        values -= values.min()
    return values
