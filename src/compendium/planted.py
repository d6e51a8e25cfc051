"""Simulated tables whose truth is known: planted groups, no groups, and two groups that overlap."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from scipy.special import expit

Floats = NDArray[np.float64]
Ints = NDArray[np.int_]

KINDS = [
    "round",
    "correlated",
    "skewed",
    "heavy-tailed",
    "flat",
    "Likert",
    "idle columns",
    "far rows",
    "categorical",
    "mixed with gaps",
]

_COLUMNS: list[Callable[[Generator, int], NDArray]] = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.integers(18, 80, n),
    lambda rng, n: rng.exponential(size=n),
    lambda rng, n: rng.integers(2, size=n),
    lambda rng, n: rng.choice(list("abcd"), n),
    lambda rng, n: rng.binomial(2, 0.4, n),
    lambda rng, n: rng.random(n),
    lambda rng, n: rng.lognormal(size=n),
    lambda rng, n: rng.standard_t(2, n),
    lambda rng, n: rng.integers(1, 6, n),
    lambda rng, n: rng.poisson(1.5, n),
    lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.5),
]


def groups(kind: str, n: int, k: int, rng: Generator) -> tuple[pd.DataFrame, Ints]:
    """n rows in k groups of unequal size, whose nearest centres are 5.5 to 8 SD apart.

    Returns the table, and each row's group, which is −1 for a far row.

    >>> table, truth = groups("far rows", 300, 3, np.random.default_rng(0))
    >>> len(table), np.unique(truth)
    (300, array([-1,  0,  1,  2]))
    """
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {KINDS}, not {kind!r}.")
    sizes = rng.uniform(1, 3, k)
    truth = rng.choice(k, n, p=sizes / sizes.sum())
    if kind == "categorical":
        return _answers(truth, int(rng.integers(8, 20)), rng.uniform(0.65, 0.8), rng), truth

    table = _frame(_numbers(kind, truth, rng))
    if kind == "idle columns":
        table = table.join(independent(n, rng).iloc[:, :7].add_prefix("idle "))
    if kind == "mixed with gaps":
        table = table.join(_answers(truth, int(rng.integers(2, 6)), 0.6, rng))
        table = table.mask(rng.random(table.shape) < 0.1)
    if kind == "far rows":
        n_far = max(3, int(n * rng.choice([0.005, 0.02, 0.05])))
        reach = table.abs().to_numpy().max() * rng.choice([4, 10, 50])
        table.iloc[:n_far] = rng.uniform(-reach, reach, (n_far, table.shape[1]))
        truth[:n_far] = -1
    return table, truth


def independent(n: int, rng: Generator) -> pd.DataFrame:
    """One to ten unrelated columns: bell-shaped, flat, skewed, heavy-tailed, coarse or words."""
    shapes = rng.integers(len(_COLUMNS), size=rng.integers(1, 11))
    return pd.DataFrame({f"x{at}": _COLUMNS[shape](rng, n) for at, shape in enumerate(shapes)})


def one_group(n: int, rng: Generator) -> pd.DataFrame:
    """Columns with a common factor: normal, skewed, heavy-tailed, Likert or counts."""
    correlation = rng.uniform(0.3, 0.95)
    own = rng.normal(size=(n, rng.integers(2, 16)))
    z = np.sqrt(correlation) * rng.normal(size=(n, 1)) + np.sqrt(1 - correlation) * own
    forms = [
        z,
        np.exp(z),
        np.exp(0.6 * z) - 3,
        z / np.sqrt(rng.chisquare(4, (n, 1)) / 4),
        np.round(3 + 1.1 * z).clip(1, 5),
        rng.poisson(np.exp(0.7 * z)),
    ]
    return _frame(forms[rng.integers(len(forms))])


def overlapping(n: int, rng: Generator) -> tuple[pd.DataFrame, Ints, Floats]:
    """Two correlated normal groups, 2.2 to 3.5 SD apart.

    Returns the table, each row's group, and its true probability of group 1.
    """
    d = int(rng.integers(2, 7))
    correlation = rng.uniform(0.5, 0.9)
    shift = rng.normal(size=d)
    shift *= rng.uniform(2.2, 3.5) / np.linalg.norm(shift)
    truth = rng.integers(2, size=n)
    white = rng.normal(size=(n, d)) + np.outer(truth - 0.5, shift)
    root = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(d))
    return _frame(white @ root.T), truth, expit(white @ shift)


def _numbers(kind: str, truth: Ints, rng: Generator) -> Floats:
    k, gap = truth.max() + 1, rng.uniform(5.5, 8)
    if kind == "Likert":
        d = int(rng.integers(6, 15))
        centres = _spaced([rng.uniform(1, 5, (k, d)) for _ in range(20)])
        sd = min(0.8, pdist(centres).min() / gap)
        return np.round(rng.normal(centres[truth], sd)).clip(1, 5)

    d = int(rng.integers(2, 11))
    centres = _spaced([rng.normal(size=(k, d)) for _ in range(10)])
    homes = (centres * gap / pdist(centres).min())[truth]
    noise = rng.normal(size=homes.shape)
    first_form = rng.random() < 0.5
    if kind == "correlated" and first_form:
        return (homes + noise) @ _stretch(d, rng)
    if kind == "correlated":
        stretches = np.array([_stretch(d, rng) for _ in range(k)])
        return homes + np.einsum("nd,nde->ne", noise, stretches[truth])
    if kind == "skewed" and first_form:
        return np.exp((homes + noise) * rng.uniform(0.2, 0.5))
    if kind == "skewed":
        return homes + rng.exponential(size=homes.shape)
    if kind == "heavy-tailed":
        return 1.3 * homes + rng.standard_t(3, homes.shape)
    if kind == "flat":
        return homes + rng.uniform(-np.sqrt(3), np.sqrt(3), homes.shape)
    return homes + noise


def _answers(truth: Ints, n_columns: int, loyalty: float, rng: Generator) -> pd.DataFrame:
    """A cell shows its group's mode with probability `loyalty`, and otherwise any answer."""
    n_levels, shape = rng.integers(3, 6), (len(truth), n_columns)
    modes = _spaced(
        [rng.integers(n_levels, size=(truth.max() + 1, n_columns)) for _ in range(20)], "hamming"
    )
    codes = np.where(rng.random(shape) < loyalty, modes[truth], rng.integers(n_levels, size=shape))
    return pd.DataFrame(np.array(list("abcde"))[codes]).add_prefix("answer ")


def _spaced(draws: list[NDArray], metric: str = "euclidean") -> NDArray:
    """The draw of centres whose nearest two are farthest apart."""
    return max(draws, key=lambda centres: pdist(centres, metric).min())


def _stretch(d: int, rng: Generator) -> Floats:
    """A random rotation of axes whose lengths fall from 1 to about a quarter."""
    lengths = np.geomspace(1, rng.uniform(0.15, 0.4), d)
    return lengths[:, None] * np.linalg.qr(rng.normal(size=(d, d)))[0]


def _frame(values: NDArray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")
