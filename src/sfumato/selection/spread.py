"""Which spread makes the best intervals of repeated measurements."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from sfumato._engine.arrays import Ints
from sfumato._engine.progress import progress
from sfumato._estimator import FuzzyClusterer
from sfumato.intervals import Spread, from_groups
from sfumato.kmeans.estimator import FuzzyKMeans
from sfumato.metrics.agreement import ari
from sfumato.selection.resampling import refit


def choose_spread(
    frame: pd.DataFrame,
    by: Hashable | list[Hashable],
    n_clusters: int = 2,
    spreads: Iterable[Spread] = ("sd", "se", "iqr", "range", (10, 90)),
    estimator: FuzzyClusterer | None = None,
    n_splits: int = 20,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank the spreads of `intervals.from_groups` by cross-validation, best first, without classes.

    Each split deals every group's measurements into two halves, and clusters the intervals of each.
    The two agree when a spread captures the groups and not their noise.

    Parameters
    ----------
    frame : DataFrame
        A row for each measurement.
    by : column name, or a list of them
        What makes a group. Groups with under four measurements in a column take no part.
    n_clusters : int
    spreads : iterable
        Those to try, as `intervals.from_groups` takes them.
    estimator : estimator, optional
        By default a FuzzyKMeans.
    n_splits : int
    seed : int

    Returns
    -------
    DataFrame
        For each spread, the mean ARI between the halves as `agreement`, and its `standard_error`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> subject = np.arange(30).repeat(20)
    >>> values = subject % 2 + 0.3 * rng.standard_cauchy(600)  # outliers ruin means and ranges
    >>> choose_spread(pd.DataFrame({"id": subject, "x": values}), "id", n_splits=3).index[0]
    'iqr'
    """
    measured = from_groups(frame, by).select_dtypes("interval").columns
    groups = frame.groupby(by, observed=True).ngroup().to_numpy()
    counts = frame[measured].groupby(groups).transform("count")
    has_enough = counts.min(axis=1).to_numpy() >= 4
    table, groups = frame.loc[has_enough, measured], groups[has_enough]
    if len(np.unique(groups)) <= n_clusters:
        raise ValueError(f"More than {n_clusters} groups must have four or more measurements.")
    model = FuzzyKMeans() if estimator is None else estimator

    def labels(half: pd.DataFrame, spread: Spread) -> Ints:
        X = from_groups(half, groups, spread)
        return refit(model, X, n_clusters=n_clusters, random_state=seed).labels_

    rng = np.random.default_rng(seed)
    spreads = list(spreads)
    scores = []
    for _ in progress(range(n_splits), "Splits"):
        first, second = _halves(table, groups, rng)
        scores.append([ari(labels(first, spread), labels(second, spread)) for spread in spreads])
    found = pd.DataFrame(scores, columns=pd.Index(spreads, name="spread", tupleize_cols=False))
    summary = pd.DataFrame({"agreement": found.mean(), "standard_error": found.sem()})
    return summary.sort_values("agreement", ascending=False, kind="stable")


def _halves(
    table: pd.DataFrame, groups: Ints, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Column by column, deal each group's measurements out in turn. The others become gaps."""
    is_present = table.notna()
    draws = is_present.mul(1 + rng.random(len(table)), axis=0).where(is_present)
    is_odd_turn = draws.groupby(groups).rank() % 2 == 1
    return table.where(is_odd_turn), table.mask(is_odd_turn)
