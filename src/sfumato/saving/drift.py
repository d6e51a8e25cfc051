"""Which columns of a new table differ from those of the fit."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from sfumato._columns.schema import Schema
from sfumato._engine.arrays import Floats, Mask
from sfumato.reporting.profiles import ends_of, spread_of
from sfumato.reporting.wording import amount, cell, percent
from sfumato.saving.baseline import Baseline

LEAST_SHIFT = 0.1  # in a share of the rows
LEVEL = 0.001  # of the tests; it is low because a table has many columns


class Drift(NamedTuple):
    """A change in one column. One that is `off_scale` would make the labels meaningless."""

    column: Hashable
    change: str
    off_scale: bool = False


def find_drift(baseline: Baseline, schema: Schema, later: pd.DataFrame) -> Iterator[Drift]:
    """The changes in the clustered columns of a later table that are large and beyond chance."""
    positions = {name: at for at, name in enumerate(schema.names)}
    for name, column in later.items():
        at = positions[name]
        if at in baseline.percentiles:
            n_given = baseline.n_given[at]
            values = ends_of(column).mean(axis=1).dropna().to_numpy()
            yield from _of_numbers(name, baseline.percentiles[at], n_given, values)
        else:
            earlier = pd.Series(baseline.counts[at], pd.Index(schema.labels[at], dtype=object))
            earlier = earlier[earlier.index.notna()]
            n_given = int(earlier.sum())
            yield from _of_answers(name, earlier, column.dropna().astype(object).value_counts())
        blank = (baseline.n_rows - n_given, baseline.n_rows), (column.isna().sum(), len(column))
        if _has_shifted(*blank):
            yield Drift(
                name, f"blanks went from about {percent(*blank[0])} to {percent(*blank[1])}"
            )


def has_new_answer(schema: Schema, later: pd.DataFrame) -> Mask:
    """Whether each row of a later table has a category that the fit never saw."""
    found = np.zeros(len(later), bool)
    for at, labels in schema.labels.items():
        if (name := schema.names[at]) in later:
            found |= (later[name].notna() & ~later[name].isin(labels)).to_numpy()
    return found


def _of_numbers(name: Hashable, earlier: Floats, n_given: int, values: Floats) -> Iterator[Drift]:
    if not n_given or not len(values):
        return
    spread = min(filter(None, map(spread_of, map(pd.Series, [earlier, values]))), default=0.1)

    def middle(numbers: Floats) -> str:
        low, median, high = (amount(x, spread) for x in np.percentile(numbers, [10, 50, 90]))
        return f"{median} (most from {low} to {high})"

    change = f"the median went from about {middle(earlier)} to {middle(values)}"
    if _is_off_scale(earlier, n_given, values):
        yield Drift(name, change, off_scale=True)
        return
    # Kolmogorov and Smirnov's test, with the percentiles standing in for the earlier rows.
    shift = stats.ks_2samp(earlier, values, method="asymp").statistic
    n_effective = n_given * len(values) / (n_given + len(values))
    if shift >= LEAST_SHIFT and stats.kstwobign.sf(shift * np.sqrt(n_effective)) < LEVEL:
        yield Drift(name, change)


def _is_off_scale(earlier: Floats, n_given: int, values: Floats) -> bool:
    """Whether most numbers are of a size that the fit hardly saw, as after a change of unit.

    >>> thousands = np.linspace(20, 90, 50)
    >>> [_is_off_scale(thousands, 500, later) for later in (thousands * 1000, thousands + 9)]
    [True, False]
    """
    # Zero is the same in any unit, and a change of unit keeps the sign.
    seen, sizes = abs(earlier[earlier != 0]), abs(values[values != 0])
    if not len(seen) or not len(sizes):
        return False
    if np.median(sizes) > 30 * seen.max():
        return True
    n_outside = np.count_nonzero((sizes < seen.min()) | (sizes > seen.max()))
    usual_share = min(1, 2 / len(seen) + 2 / n_given)  # of the fit's own rows, at most
    is_beyond_chance = stats.binom.sf(n_outside - 1, len(sizes), usual_share) < LEVEL
    return bool(2 * n_outside > len(sizes) and is_beyond_chance)


def _of_answers(name: Hashable, earlier: pd.Series, counts: pd.Series) -> Iterator[Drift]:
    n_earlier, n_later = earlier.sum(), counts.sum()
    if not n_earlier or not n_later:
        return
    is_new = ~counts.index.isin(earlier.index)
    if is_new.any():
        new = counts[is_new]
        example = cell(new.idxmax())
        yield Drift(name, f"{new.sum():,} of {n_later:,} answers are new, such as {example!r}")
    known = counts[~is_new].reindex(earlier.index, fill_value=0)
    most = abs(known.to_numpy() / n_later - earlier.to_numpy() / n_earlier).argmax()
    shares = (earlier.iloc[most], n_earlier), (known.iloc[most], n_later)
    if _has_shifted(*shares):
        answer = cell(earlier.index[most])
        yield Drift(
            name, f"{answer!r} went from about {percent(*shares[0])} to {percent(*shares[1])}"
        )


def _has_shifted(earlier: tuple[int, int], later: tuple[int, int]) -> bool:
    """Whether two shares, each a count and its base, differ by much and by Fisher's test."""
    if abs(earlier[0] / earlier[1] - later[0] / later[1]) < LEAST_SHIFT:
        return False
    table = [[count, base - count] for count, base in (earlier, later)]
    return bool(stats.fisher_exact(table).pvalue < LEVEL)
