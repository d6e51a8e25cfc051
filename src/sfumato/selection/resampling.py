"""Refitting a model, and how well its clusters survive resampling."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from sfumato._engine.arrays import safe_divide
from sfumato._engine.progress import progress
from sfumato._engine.search import TooFewRowsError
from sfumato.metrics.validity import SAMPLE_ROWS

LEAST_ROWS_OF_A_CLUSTER = 20


def refit(estimator: Any, X: Any, sample_weight: Any = None, **settings: Any) -> Any:
    """Fit a copy without warnings: a sweep visits poor settings on purpose, and reports on them."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return clone(estimator).set_params(**settings).fit(X, sample_weight=sample_weight)


def some_rows(fitted: Any, X: Any, rng: np.random.Generator) -> Any:
    """All of X, or about 3,000 rows that leave out none of a fitted model's clusters."""
    if hasattr(X, "__dask_graph__"):
        raise ValueError("Give a table in memory, such as X.sample(frac=0.01).compute().")
    X = X if isinstance(X, pd.DataFrame | np.ndarray) else np.array(X, dtype=object)
    if len(X) <= SAMPLE_ROWS:
        return X
    order = rng.permutation(len(X))
    kept = pd.Series(order).groupby(fitted.predict(X)[order]).head(LEAST_ROWS_OF_A_CLUSTER)
    return X.take(np.union1d(order[:SAMPLE_ROWS], kept), axis=0)


def cluster_stability(fitted: Any, X: Any, n_resamples: int = 20, seed: int = 0) -> pd.Series:
    """Each cluster's mean Jaccard index |A∩B| / |A∪B| with its best match in a bootstrap refit.

    Above 0.75 a cluster is stable, and below 0.5 it has dissolved (Hennig 2007). A cluster that
    holds no row has NaN. A table of more than 3,000 rows is judged on that many.

    >>> from sfumato import FuzzyKMeans
    >>> X = [[x] for x in [*range(20), *range(100, 120)]]
    >>> cluster_stability(FuzzyKMeans(2, random_state=0).fit(X), X).tolist()
    [1.0, 1.0]
    """
    rng = np.random.default_rng(seed)
    X, k = some_rows(fitted, X, rng), fitted.memberships_.shape[1]
    labels, scores = fitted.predict(X), []
    if hasattr(fitted, "covariance_"):  # like k, it is part of the model under test
        fitted = clone(fitted).set_params(covariance=fitted.covariance_)
    for _ in progress(range(n_resamples), "Resamples"):
        counts = np.bincount(rng.integers(len(X), size=len(X)), minlength=len(X))
        try:
            model = refit(fitted, X, counts, n_clusters=k, random_state=int(rng.integers(2**31)))
        except TooFewRowsError:  # the resample cannot even hold k clusters
            scores.append(np.zeros(k))
            continue
        both = np.bincount(labels * k + model.labels_, minlength=k * k).reshape(k, k) * 1.0
        scores.append(
            safe_divide(both, both.sum(axis=0) + both.sum(axis=1)[:, None] - both).max(axis=1)
        )
    stability = pd.DataFrame(scores, columns=range(k), dtype=float).mean()
    used = np.bincount(labels, minlength=k) > 0
    return stability.where(used).rename("stability").rename_axis("cluster")
