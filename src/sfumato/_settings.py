"""Checks on an estimator's settings, with messages that name the setting and what it takes."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import TypeGuard

import numpy as np

Seed = int | np.random.Generator | np.random.RandomState | None


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_one_of(value: object, options: Iterable[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def require(holds: bool, name: str, value: object, expected: str) -> None:
    """Refuse a setting.

    >>> require(False, "tol", -1, "at least 0")
    Traceback (most recent call last):
    ValueError: tol must be at least 0, not -1.
    """
    if not holds:
        raise ValueError(f"{name} must be {expected}, not {value!r}.")


def require_option(name: str, value: object, options: Iterable[str | None]) -> None:
    if not is_one_of(value, options):
        require(False, name, value, "one of " + ", ".join(map(repr, options)))


def require_count(name: str, value: object, or_auto: bool = False) -> None:
    counts = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    expected = "a whole number of at least 1" + (", or 'auto'" if or_auto else "")
    require(counts or (or_auto and is_one_of(value, ["auto"])), name, value, expected)


def generator(random_state: Seed) -> np.random.Generator:
    """A generator of our own: NumPy's global one is never drawn from."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            f"random_state must be None, a seed from 0 or a generator, not {random_state!r}."
        ) from None
