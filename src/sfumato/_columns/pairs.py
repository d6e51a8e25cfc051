"""Recognise two columns that hold one interval: names propose a pair, and values confirm it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats

# In order of preference, where a column could belong to two pairs.
_SIDES = [
    ("bounds", "min minimum", "max maximum"),
    ("bounds", "lower low lo lb l", "upper high hi ub u"),
    ("radii", "center centre mid midpoint", "radius"),
    ("radii", "mean avg average", "sd std stdev stddev"),
    ("radii", "mean avg average", "se sem stderr error err"),
]
# A quick look, which spares most tables the splitting of every name.
_FIRST_SIDE = re.compile(r"(?i:min|low|cent|mid|mean|avg|average)|L|(?<![a-z])l[ob]?(?![a-z])")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_GLUED = re.compile(r"^m(?:in|ax)|m(?:in|ax)$", re.IGNORECASE)  # as in tmin and MAXTEMP
_JOINS = " _.-:,"


class Pair(NamedTuple):
    """Lower and upper column if `form` is "bounds"; centre and radius if it is "radii"."""

    name: str
    first: str
    second: str
    form: str

    @property
    def columns(self) -> tuple[str, str]:
        """The names of the two columns."""
        return self.first, self.second

    @property
    def source(self) -> str:
        """The two columns, in words."""
        return f"{self.first} {'to' if self.form == 'bounds' else '±'} {self.second}"

    def ends(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """Lower and upper bounds from the two columns' numbers; a gap in either is one in both."""
        lower, upper = (
            (first, second) if self.form == "bounds" else (first - second, first + second)
        )
        is_gap = np.isnan(lower) | np.isnan(upper)
        return np.where(is_gap, np.nan, lower), np.where(is_gap, np.nan, upper)


def are_bounds(lower: Floats, upper: Floats) -> bool:
    """Whether so few rows run backwards that they are slips, in what is otherwise an interval."""
    n_backwards = np.count_nonzero(lower > upper)
    are_dummies = n_backwards and np.isin([lower, upper], [0, 1]).all()  # risk_low and risk_high
    return bool(n_backwards <= max(2, 0.05 * len(lower)) and not are_dummies)


def words(name: str) -> list[str]:
    """The words of a column name, in lower case.

    >>> words("LB_bloodPressure2")
    ['lb', 'blood', 'pressure', '2']
    """
    return [word.lower() for word in _WORD.findall(name)]


def find_pairs(names: list[str]) -> list[Pair]:
    """The pairs among these column names, each named by what its two names share.

    >>> find_pairs(["radius error", "x.1", "x.2", "mean radius"])
    [Pair(name='radius', first='mean radius', second='radius error', form='radii')]
    """
    if not _FIRST_SIDE.search(" ".join(names)):
        return []
    splits = [(name, *split) for name in names if len(name) <= 200 for split in _splits(name)]
    pairs = []
    used: set[str] = set()
    for form, *sides in _SIDES:
        firsts, seconds = (_by_stem(splits, side.split()) for side in sides)
        for key, found in firsts.items():
            if len(found) != 1 or len(seconds.get(key, ())) != 1:
                continue
            [(first, stem)] = found.items()
            [second] = seconds[key]
            if first != second and not used & {first, second}:
                used |= {first, second}
                pairs.append(Pair(stem or f"{first}–{second}", first, second, form))
    return pairs


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Each word of the name, with the rest of the name."""
    for word in (*_WORD.finditer(name), *_GLUED.finditer(name)):
        before, after = name[: word.start()], name[word.end() :]
        if before.endswith(("(", "[")) and after.startswith((")", "]")):
            before, after = before[:-1], after[1:]
        stem = (before.rstrip(_JOINS) + after).strip(_JOINS)
        is_unit = before.endswith("/")  # beats/min, mg/l
        if (stem or len(word[0]) > 1) and not is_unit:
            yield word[0].lower(), stem


def _by_stem(splits: list[tuple[str, str, str]], side: list[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for name, word, stem in splits:
        if word in side:
            found.setdefault(re.sub(r"[ _.]", "", stem.lower()), {})[name] = stem
    # x_min and X_min are different columns, told apart by the case of their stems.
    for key in [key for key, names in found.items() if len(names) > 1]:
        for name, stem in found.pop(key).items():
            found.setdefault(f" {stem}", {})[name] = stem
    return found
