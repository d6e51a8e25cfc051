"""Validity indices over a range of k or of fuzziness."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from sfumato._columns.table import TableLike
from sfumato._engine.progress import progress
from sfumato._engine.search import TooFewRowsError
from sfumato._estimator import FuzzyClusterer
from sfumato.metrics import validity
from sfumato.selection.resampling import cluster_stability, refit, some_rows


def sweep_fuzziness(
    estimator: FuzzyClusterer,
    X: TableLike,
    values: Iterable[float],
    n_clusters: Iterable[int] | int | None = None,
) -> pd.DataFrame:
    """V_PC, V_PE and the objective at each fuzziness.

    Parameters
    ----------
    estimator : FuzzyKMeans or FuzzyKModes
    X : table
    values : iterable of float
        The values of its `fuzziness` to try.
    n_clusters : int or iterable of int, optional
        By default the estimator's own.

    Returns
    -------
    DataFrame
        A row for each `n_clusters` and `fuzziness`, with its `partition_coefficient`,
        `partition_entropy` and `objective`.

    Examples
    --------
    >>> from sfumato import FuzzyKMeans
    >>> sweep = sweep_fuzziness(FuzzyKMeans(random_state=0), [[0], [1], [9], [10]], [0.01, 10])
    >>> sweep["partition_coefficient"].round(2).tolist()
    [1.0, 0.5]
    """
    wanted = estimator.get_params()["n_clusters"] if n_clusters is None else n_clusters
    ks = wanted if isinstance(wanted, Iterable) else [wanted]
    records = []
    for k, fuzziness in progress(list(product(ks, values)), "Fuzziness"):
        model = refit(estimator, X, n_clusters=k, fuzziness=fuzziness)
        record = {"n_clusters": k, "fuzziness": fuzziness, **_softness(model)}
        records.append(record | {"objective": model.objective_})
    return pd.DataFrame(records)


def sweep_clusters(
    estimator: FuzzyClusterer,
    X: TableLike,
    n_clusters: Iterable[int] = range(1, 9),
    n_resamples: int = 5,
) -> pd.DataFrame:
    """Validity indices at each k, up to the number of distinct rows.

    Parameters
    ----------
    estimator : any of the three estimators
    X : table
        In memory. The fits use every row; `silhouette`, `xie_beni` and `stability` at most 3,000.
    n_clusters : iterable of int
    n_resamples : int
        For `cluster_stability`.

    Returns
    -------
    DataFrame
        A row for each k. Low `bic` (FuzzyKPrototypes only) and `xie_beni` are good. So are high
        `silhouette` and `stability`, the mean of `cluster_stability`. It also has the
        `partition_coefficient`, the `partition_entropy` and the `clusters_used`.

    Examples
    --------
    >>> from sfumato import FuzzyKMeans
    >>> X = [[x] for x in [*range(9), *range(50, 59), *range(100, 109)]]
    >>> int(sweep_clusters(FuzzyKMeans(random_state=0), X, range(2, 6))["silhouette"].idxmax())
    3
    """
    records: dict[int, dict[str, float]] = {}
    for k in progress(sorted(n_clusters), "Clusters"):
        try:
            model = refit(estimator, X, n_clusters=k)
        except TooFewRowsError:
            if records:
                break
            raise
        sample = some_rows(model, X, np.random.default_rng(0))
        stability = cluster_stability(model, sample, n_resamples if k > 1 else 0)
        records[k] = {
            "bic": model.bic_[k] if hasattr(model, "bic_") else np.nan,
            "silhouette": validity.fuzzy_silhouette(
                model.embed(sample), model.predict_proba(sample)
            ),
            "xie_beni": model.xie_beni(sample),
            "stability": stability.mean(),
            **_softness(model),
            "clusters_used": len(np.setdiff1d(model.labels_, -1)),
        }
    return pd.DataFrame.from_dict(records, orient="index").rename_axis("n_clusters")


def _softness(model: FuzzyClusterer) -> dict[str, float]:
    u = np.delete(model.memberships_, list(model.ignored_rows_), axis=0)
    return {
        "partition_coefficient": validity.partition_coefficient(u),
        "partition_entropy": validity.partition_entropy(u),
    }
