"""Validity indices over a range of k or of fuzziness."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sfumato._engine.progress import progress
from sfumato._engine.search import TooFewRowsError
from sfumato.metrics import validity
from sfumato.selection.resampling import cluster_stability, refit, some_rows


def _softness(model: Any) -> dict[str, float]:
    return {
        "partition_coefficient": validity.partition_coefficient(model.memberships_),
        "partition_entropy": validity.partition_entropy(model.memberships_),
    }


def sweep_fuzziness(
    estimator: Any, X: Any, values: Iterable[float], n_clusters: Iterable[int] | None = None
) -> pd.DataFrame:
    """V_PC, V_PE and the objective at each fuzziness, for the estimator's k or for several.

    >>> from sfumato import FuzzyKMeans
    >>> sweep = sweep_fuzziness(FuzzyKMeans(random_state=0), [[0], [1], [9], [10]], [0.01, 10])
    >>> sweep["partition_coefficient"].round(2).tolist()
    [1.0, 0.5]
    """
    ks = np.ravel(estimator.n_clusters if n_clusters is None else n_clusters).tolist()  # type: ignore[arg-type]
    records = []
    for k, fuzziness in progress(list(product(ks, values)), "Fuzziness"):
        settings = {"n_clusters": k, "fuzziness": fuzziness}
        model = refit(estimator, X, **settings)
        records.append(settings | _softness(model) | {"objective": model.objective_})
    return pd.DataFrame(records)


def sweep_clusters(
    estimator: Any, X: Any, n_clusters: Iterable[int] = range(1, 9), n_resamples: int = 5
) -> pd.DataFrame:
    """A row for each k, for any of the three estimators, up to the number of distinct rows.

    Low `bic` (FuzzyKPrototypes only) and `xie_beni` are good; so are high `silhouette` and
    `stability`, the mean of `cluster_stability`. The fits use every row, and the last three
    indices at most 3,000.

    >>> from sfumato import FuzzyKMeans
    >>> X = [[x] for x in [*range(9), *range(50, 59), *range(100, 109)]]
    >>> int(sweep_clusters(FuzzyKMeans(random_state=0), X, range(2, 6))["silhouette"].idxmax())
    3
    """
    records: dict[int, dict[str, Any]] = {}
    for k in progress(sorted(n_clusters), "Clusters"):
        try:
            model = refit(estimator, X, n_clusters=k)
        except TooFewRowsError:
            if records:
                break
            raise
        sample = some_rows(model, X, np.random.default_rng(0))
        points, u = model.embed(sample), model.predict_proba(sample)
        records[k] = {
            "bic": model.bic_[k] if hasattr(model, "bic_") else np.nan,
            "silhouette": validity.fuzzy_silhouette(points, u),
            "xie_beni": validity.xie_beni(points, u),
            "stability": cluster_stability(model, sample, n_resamples * (k > 1)).mean(),
            **_softness(model),
            "clusters_used": np.count_nonzero(np.bincount(model.labels_)),
        }
    return pd.DataFrame.from_dict(records, orient="index").rename_axis("n_clusters")
