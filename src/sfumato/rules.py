"""Membership rules: from dissimilarities d of shape (..., k, b) to memberships u of that shape.

Here k counts clusters and b rows. Each rule minimises its objective over u, with Σ u = 1 for a row.
A rule may overwrite d, which spares a pass its largest allocations. In the early passes over a wide
table, d is in single precision.

A rule of your own is any function or callable object that takes d and returns an `Assignment`. Pass
it as ``FuzzyKMeans(membership=rule)``. This one lets a row's pull fade with its loss:

>>> def cauchy(d):
...     u, pull, loss = Power(2.0)(d)
...     return Assignment(u, pull / (1 + loss[..., None, :]), np.log1p(loss))
>>> check_rule(cauchy)
"""

import math
from dataclasses import dataclass

import numpy as np

from sfumato._engine.arrays import TINY, Floats, first_only
from sfumato._engine.method import Assignment, Rule

__all__ = ["Assignment", "Crisp", "Entropy", "Power", "Rule", "check_rule"]

MOST_SQUARED = 64  # the largest power that is found by repeated squaring
_LEAST_SINGLE = 1e-30  # `TINY` for the early passes over a wide table, in single precision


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
        least = _LEAST_SINGLE if d.dtype == np.float32 else TINY
        if nearest.min() < least:
            np.maximum(nearest, least, out=nearest)
            np.maximum(d, nearest, out=d)
        closeness = np.divide(nearest, d, out=d)  # at most 1, so its powers cannot overflow
        odds = _power(closeness, 1 / (self.m - 1))
        largest = 1 / odds.sum(axis=-2, keepdims=True)  # the membership of the nearest cluster
        u = odds * largest

        if self.m == 2:
            pull = np.multiply(u, u, out=closeness)
            return Assignment(memberships=u, pull=pull, loss=(nearest * largest)[..., 0, :])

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


@dataclass(frozen=True)
class OwnRule:
    """A user's rule, kept from distances that rounding took below 0, and stopped if it gives NaN.

    >>> OwnRule(lambda d: Crisp()(np.sqrt(d)))(np.array([[-1e-16], [4.0]])).loss
    array([0.])
    """

    rule: Rule

    def __call__(self, d: Floats) -> Assignment:
        result = Assignment(*self.rule(np.maximum(d, 0, out=d)))
        for name, values in result._asdict().items():
            if not np.isfinite(values).all():
                raise ValueError(
                    f"The membership rule gave NaN or infinity in its {name}. "
                    "It must cope with d = 0, and with a row that is far from every cluster."
                )
        return result


def check_rule(rule: Rule) -> None:
    """Try a rule on a few distances, and refuse it if what it returns would spoil a fit.

    Parameters
    ----------
    rule : callable
        From d of shape (..., k, b) to an `Assignment`.

    Raises
    ------
    ValueError
        With the part that is wrong.
    """
    if isinstance(rule, type):
        raise ValueError(f"membership must be a rule, not its class: call {rule.__name__}(...).")
    d = np.linspace(0.01, 1, 24).reshape(2, 3, 4)
    result = rule(d.copy())
    if not isinstance(result, tuple) or len(result) != len(Assignment._fields):
        raise ValueError("A membership rule must return Assignment(memberships, pull, loss).")
    shapes = d.shape, d.shape, d[:, 0].shape
    for name, values, shape in zip(Assignment._fields, result, shapes, strict=True):
        if np.shape(values) != shape:
            raise ValueError(
                f"For d of shape {d.shape}, which is (starts, clusters, rows), a membership rule's "
                f"{name} must have shape {shape}, not {np.shape(values)}."
            )
    u = result[0]
    if u.min() < 0 or u.sum(axis=-2).max() > 1 + 1e-6:
        raise ValueError(
            "A rule's memberships must not be negative, or sum to over 1 along axis -2 (clusters)."
        )


def _power(values: Floats, exponent: float) -> Floats:
    """values ** exponent, for values from 0 to 1. The usual m, such as 2 or 1.1, need no logarithm.

    >>> _power(np.array([0.5]), 1 / (1.1 - 1)) * 1024
    array([1.])
    """
    whole = round(exponent)
    if not (whole <= MOST_SQUARED and math.isclose(exponent, whole, rel_tol=1e-14)):
        with np.errstate(divide="ignore"):  # −inf is the right logarithm of 0
            return _exp_in_place(np.log(values), rate=exponent)
    result = values
    for bit in f"{whole:b}"[1:]:
        result = np.square(result, out=None if result is values else result)
        if bit == "1":
            result *= values
    return result


def _exp_in_place(values: Floats, rate: float) -> Floats:
    """exp(rate · values), for values ≤ 0."""
    # Underflow is ten times slower, so stop just short of it and call that zero.
    floor = (math.log(_LEAST_SINGLE) if values.dtype == np.float32 else -700) / rate
    underflows = values.min() < floor
    if underflows:
        np.maximum(values, floor, out=values)
    values *= rate
    np.exp(values, out=values)
    if underflows:
        values -= values.min()
    return values
