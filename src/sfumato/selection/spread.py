"""Which spread makes the best intervals of repeated measurements."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sfumato._engine.progress import progress
from sfumato.intervals import Spread, from_groups
from sfumato.kmeans.estimator import FuzzyKMeans
from sfumato.metrics.agreement import ari
from sfumato.selection.resampling import refit


def choose_spread(
    frame: pd.DataFrame,
    by: Any,
    n_clusters: int = 2,
    spreads: Iterable[Spread] = ("sd", "se", "iqr", "range", (10, 90)),
    estimator: Any = None,
    n_splits: int = 20,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank the spreads of `intervals.from_groups` by cross-validation, best first, without classes.

    Each split deals every group's measurements into two halves, and clusters the intervals of each.
    `agreement` is the mean ARI between the two, which is high when a spread captures the groups
    and not their noise. Groups with under four measurements in a column take no part. The
    estimator is a FuzzyKMeans unless another is given.

    >>> rng = np.random.default_rng(0)
    >>> subject = np.arange(30).repeat(20)
    >>> values = subject % 2 + 0.3 * rng.standard_cauchy(600)  # outliers ruin means and ranges
    >>> choose_spread(pd.DataFrame({"id": subject, "x": values}), "id", n_splits=3).index[0]
    'iqr'
    """
    table = frame[from_groups(frame, by).select_dtypes("interval").columns]
    groups = frame.groupby(by, observed=True).ngroup().to_numpy()
    enough = table.groupby(groups).transform("count").min(axis=1).to_numpy() >= 4
    table, groups = table[enough], groups[enough]
    if len(np.unique(groups)) <= n_clusters:
        raise ValueError(f"More than {n_clusters} groups must have four or more measurements.")
    estimator = FuzzyKMeans() if estimator is None else estimator

    def clusters(cells: pd.DataFrame, spread: Spread) -> Any:
        X = from_groups(table.where(cells), groups, spread)
        return refit(estimator, X, n_clusters=n_clusters, random_state=seed).labels_

    rng, spreads, scores = np.random.default_rng(seed), list(spreads), []
    for _ in progress(range(n_splits), "Splits"):
        # Column by column, a row's turn among its group's measurements decides its half.
        turns = table.notna().mul(1 + rng.random(len(table)), axis=0).where(table.notna())
        odd = turns.groupby(groups).rank() % 2 == 1
        scores.append([ari(clusters(odd, spread), clusters(~odd, spread)) for spread in spreads])
    found = pd.DataFrame(scores, columns=pd.Index(spreads, name="spread", tupleize_cols=False))
    summary = pd.DataFrame({"agreement": found.mean(), "standard_error": found.sem()})
    return summary.sort_values("agreement", ascending=False, kind="stable")
