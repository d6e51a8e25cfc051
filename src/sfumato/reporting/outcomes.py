"""Columns that the model never saw, cluster by cluster, with 95% intervals and a test."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning

from sfumato import metrics
from sfumato._engine.arrays import Floats, Ints, Mask, safe_divide
from sfumato.reporting.partition import Partition
from sfumato.reporting.profiles import ends_of, has_many_ties, spread_of, with_total
from sfumato.reporting.wording import amount, cell, percent

MOST_CODES = 5  # whole numbers with no more values than this are classes
MOST_CLASSES = 20  # on the page
N_RANDOM_TABLES = 9999


class Estimate(NamedTuple):
    """A rate, median or mean in one cluster. Where it is undefined, it is NaN."""

    value: float
    lower: float
    upper: float
    base: int  # the rows that have the outcome
    n_in_class: int | None = None

    @property
    def is_bounded(self) -> bool:
        return not np.isnan(self.lower)


class Test(NamedTuple):
    name: str
    p: float


@dataclass(frozen=True)
class Screening:
    """The clusters as a test for one of two classes."""

    suspects: list[str]  # the clusters where the class is commoner than in all rows
    truth: Mask
    scores: Floats  # the clusters' rates, weighted by each row's memberships
    measures: pd.DataFrame


@dataclass(frozen=True)
class Outcome:
    """One column. Each list of estimates has one for each cluster and, last, one for all rows."""

    name: str
    statistic: str  # "rate", "median" or "mean"
    estimates: dict[str, list[Estimate]]  # by class, or under the statistic's name
    leading: str  # the key of the estimates to lead with
    test: Test | None  # None if only one cluster has the outcome
    spread: float = 1.0
    n_classes: int = 0
    agreement: float = np.nan  # the adjusted Rand index
    screening: Screening | None = None

    @property
    def extremes(self) -> tuple[int, int]:
        """The places of the clusters with the lowest and the highest value."""
        values = [each.value for each in self.estimates[self.leading][:-1]]
        return int(np.nanargmin(values)), int(np.nanargmax(values))

    def along(self, value: float) -> float:
        """Where a value lies, from 0 to 100, on a line that holds every interval."""
        ends = [(each.lower, each.upper) for each in self.estimates[self.leading]]
        low, high = np.nanmin(ends), np.nanmax(ends)
        return round(100 * (value - low) / ((high - low) or 1), 1)

    def text(self, value: float) -> str:
        if self.statistic != "rate" or np.isnan(value):
            return amount(value, self.spread)
        overall = self.estimates[self.leading][-1].value
        if (rarer := min(overall, 1 - overall)) < 0.05:  # whole percentages would all look alike
            return f"{amount(100 * value, 100 * rarer)}%"
        return percent(value)


def classes_of(column: pd.Series) -> pd.Categorical | None:
    """An outcome's classes as text, or None if it is a measurement."""
    values = column.dropna()
    if values.nunique() < 2:
        raise ValueError(f"The outcome {column.name!r} has fewer than two different values.")
    if isinstance(column.dtype, pd.IntervalDtype):
        return None
    if column.dtype.kind in "fiu" and values.nunique() > (2 if (values % 1).any() else MOST_CODES):
        return None
    return pd.Categorical(column).remove_unused_categories().rename_categories(cell)


def check_positive(positive: object, outcomes: pd.DataFrame) -> None:
    """Refuse a class that no outcome has."""
    found = [classes_of(column) for _, column in outcomes.items()]
    known = [label for each in found if each is not None for label in each.categories]
    if positive is not None and cell(positive) not in known:
        choices = f"Choose from {known[:MOST_CLASSES]}." if known else "No outcome has classes."
        raise ValueError(f"positive must be one of the classes, not {positive!r}. {choices}")


def compare(column: pd.Series, partition: Partition, positive: object = None) -> Outcome:
    """An outcome in each cluster. Rows where it is missing are left out."""
    classes = classes_of(column)
    if classes is None:
        return _of_numbers(str(column.name), ends_of(column).mean(axis=1), partition)
    return _of_classes(str(column.name), classes, partition, cell(positive))


def _of_numbers(name: str, values: pd.Series, partition: Partition) -> Outcome:
    samples = [values[partition.places == place].dropna() for place in range(len(partition.in_use))]
    statistic, estimate = ("mean", _mean) if has_many_ties(values) else ("median", _median)
    estimates = [estimate(sample) for sample in [*samples, values.dropna()]]
    filled = [sample for sample in samples if len(sample)]
    test = Test("Kruskal–Wallis test", stats.kruskal(*filled).pvalue) if len(filled) > 1 else None
    return Outcome(name, statistic, {statistic: estimates}, statistic, test, spread_of(values))


def _median(sample: pd.Series) -> Estimate:
    """With the exact interval between order statistics, which needs six values."""
    if len(sample) < 6:
        return Estimate(sample.median(), np.nan, np.nan, len(sample))
    lower, upper = stats.quantile_test(sample.to_numpy()).confidence_interval()
    return Estimate(sample.median(), lower, upper, len(sample))


def _mean(sample: pd.Series) -> Estimate:
    """With Student's interval."""
    margin = stats.t.ppf(0.975, len(sample) - 1) * sample.sem()
    return Estimate(sample.mean(), sample.mean() - margin, sample.mean() + margin, len(sample))


def _of_classes(name: str, classes: pd.Categorical, partition: Partition, positive: str) -> Outcome:
    labels, known = classes.categories.tolist(), classes.codes >= 0
    counts = partition.crosstab(classes.codes, len(labels))
    leading = labels.index(positive) if positive in labels else _telling(counts)
    commonest = np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES]
    shown = [leading] if len(labels) == 2 else sorted({leading, *commonest})
    bases = with_total(counts.sum(axis=0))
    rates = {labels[code]: list(map(_rate, with_total(counts[code]), bases)) for code in shown}

    test, screening = _independence(counts), None
    if test and len(labels) == 2 and len(partition.clusters) > 1:
        screening = _screening(classes.codes, leading, counts, partition)
    agreement = metrics.ari(classes.codes[known], partition.places[known])
    return Outcome(name, "rate", rates, labels[leading], test, 1, len(labels), agreement, screening)


def _telling(counts: Ints) -> int:
    """The rarer of two classes, or else the one whose counts are farthest from chance."""
    totals = counts.sum(axis=1)
    if len(totals) == 2:
        return int(totals[1] <= totals[0])
    expected = np.outer(totals, counts.sum(axis=0)) / totals.sum()
    return int(abs(counts - expected).sum(axis=1).argmax())


def _rate(count: int, base: int) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    if not base:
        return Estimate(np.nan, np.nan, np.nan, 0, 0)
    lower = stats.beta.ppf(0.025, count, base - count + 1) if count else 0.0
    upper = stats.beta.ppf(0.975, count + 1, base - count) if count < base else 1.0
    return Estimate(count / base, lower, upper, int(base), int(count))


def _independence(counts: Ints) -> Test | None:
    """Pearson's χ². Where expected counts are small, its p comes from random tables."""
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return None
    statistic, p, _, expected = stats.chi2_contingency(counts, correction=False)
    if expected.min() >= 5 or counts.size > 500:
        return Test("χ² test", p)
    margins = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0)
    by_chance = ((margins.rvs(N_RANDOM_TABLES) - expected) ** 2 / expected).sum(axis=(1, 2))
    n_as_large = np.count_nonzero(by_chance >= statistic * (1 - 1e-12))
    return Test("χ² test by permutation", (n_as_large + 1) / (N_RANDOM_TABLES + 1))


def _screening(codes: Ints, positive: int, counts: Ints, partition: Partition) -> Screening | None:
    known = codes >= 0
    truth = codes[known] == positive
    rates = safe_divide(counts[positive], counts.sum(axis=0))
    suspects = np.flatnonzero(rates > truth.mean())
    if not len(suspects):
        return None
    memberships = partition.memberships[known]
    with_noise = np.column_stack([memberships, (1 - memberships.sum(axis=1)).clip(0)])
    scores = with_noise[:, partition.in_use] @ rates
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        measures = metrics.diagnostic_table(truth, np.isin(partition.places[known], suspects))
        measures.loc["area under the ROC curve"] = metrics.auc(truth, scores)
    return Screening([partition.names[place] for place in suspects], truth, scores, measures)
