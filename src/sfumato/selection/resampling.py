"""Refitting a model, and how well its clusters survive resampling."""

import warnings
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from sfumato._columns.sources import open_source
from sfumato._columns.table import TableLike, as_pandas
from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.progress import progress
from sfumato._engine.search import TooFewRowsError
from sfumato._estimator import FuzzyClusterer
from sfumato._rows.data_rows import DataRows
from sfumato.metrics.validity import MOST_PAIRED_ROWS

Estimator = TypeVar("Estimator", bound=FuzzyClusterer)

LEAST_ROWS_OF_A_CLUSTER = 20


def refit(
    estimator: Estimator, X: TableLike, sample_weight: ArrayLike | None = None, **settings: object
) -> Estimator:
    """Fit a copy without warnings: a sweep visits poor settings on purpose, and reports on them.

    Parameters
    ----------
    estimator : estimator
        Fitted or not. It is left as it is.
    X : table
    sample_weight : array of shape (n,), optional
    **settings
        Those that differ in the copy.

    Returns
    -------
    estimator

    Examples
    --------
    >>> from sfumato import FuzzyKMeans
    >>> refit(FuzzyKMeans(), [[0], [5], [9]], n_clusters=3).memberships_.shape
    (3, 3)
    """
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return clone(estimator).set_params(**settings).fit(X, sample_weight=sample_weight)


def some_rows(
    fitted: FuzzyClusterer, X: TableLike, rng: np.random.Generator
) -> pd.DataFrame | np.ndarray:
    """All of X, or about 3,000 rows that leave out none of a fitted model's clusters."""
    if hasattr(X, "__dask_graph__"):
        raise ValueError("Give a table in memory, such as X.sample(frac=0.01).compute().")
    table = as_pandas(X)
    if not isinstance(table, pd.DataFrame | np.ndarray):
        table = np.array(table, dtype=object)
    table = DataRows.of(open_source(table), fitted._schema).source.head.data
    if len(table) <= MOST_PAIRED_ROWS:
        return table

    order = rng.permutation(len(table))
    by_cluster = pd.Series(order).groupby(fitted.predict(table)[order])
    rows = np.union1d(order[:MOST_PAIRED_ROWS], by_cluster.head(LEAST_ROWS_OF_A_CLUSTER))
    sample = table.take(rows, axis=0)
    if isinstance(sample, pd.DataFrame):
        # With rows missing, a refit would take a row counter for a measurement.
        sample[[name for name in sample if name in fitted.ignored_columns_]] = 0
    return sample


def cluster_stability(
    fitted: FuzzyClusterer, X: TableLike, n_resamples: int = 20, seed: int = 0
) -> pd.Series:
    """Each cluster's mean Jaccard index |A∩B| / |A∪B| with its best match in a bootstrap refit.

    Above 0.75 a cluster is stable, and below 0.5 it has dissolved. Noise is no cluster.

    Parameters
    ----------
    fitted : estimator
    X : table
        In memory. One of more than 3,000 rows is judged on that many.
    n_resamples : int
    seed : int

    Returns
    -------
    Series of length k
        NaN for a cluster that holds no row.

    References
    ----------
    Hennig (2007). Computational Statistics & Data Analysis 52(1), 258–271.

    Examples
    --------
    >>> from sfumato import FuzzyKMeans
    >>> X = [[x] for x in [*range(20), *range(100, 120)]]
    >>> cluster_stability(FuzzyKMeans(2, random_state=0).fit(X), X).tolist()
    [1.0, 1.0]
    """
    rng = np.random.default_rng(seed)
    sample = some_rows(fitted, X, rng)
    labels = fitted.predict(sample)
    n_rows, k = fitted.predict_proba(sample).shape
    if hasattr(fitted, "covariance_"):  # like k, it is part of the model under test
        fitted = clone(fitted).set_params(covariance=fitted.covariance_)
    scores = []
    for _ in progress(range(n_resamples), "Resamples"):
        counts = np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)
        refit_seed = int(rng.integers(2**31))
        try:
            model = refit(fitted, sample, counts, n_clusters=k, random_state=refit_seed)
        except TooFewRowsError:  # the resample cannot even hold k clusters
            scores.append(np.zeros(k))
        else:
            scores.append(_best_jaccard(labels, model.labels_, k))
    stability = pd.DataFrame(scores, columns=range(k), dtype=float).mean()
    is_used = np.isin(range(k), labels)
    return stability.where(is_used).rename("stability").rename_axis("cluster")


def _best_jaccard(labels: Ints, others: Ints, k: int) -> Floats:
    """(k,): each cluster's Jaccard index with its best match among the others."""
    both = np.zeros((k + 1, k + 1))
    np.add.at(both, (labels, others), 1)  # noise, at −1, falls in the last row and column
    either = both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both
    return safe_divide(both, either)[:k, :k].max(axis=1)
