"""Compare any clustering estimators on any labelled data sets, over shared starts."""

import warnings
from collections.abc import Callable, Mapping
from itertools import product
from time import perf_counter
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from sfumato._engine.progress import progress
from sfumato.metrics.agreement import ari, encode_labels, matched_accuracy, nmi, purity
from sfumato.metrics.significance import anova, kruskal_wallis

Candidate: TypeAlias = BaseEstimator | Callable[[int], BaseEstimator]
Metrics = Mapping[str, Callable[[np.ndarray, np.ndarray], float]]

METRICS: Metrics = {"purity": purity, "matched_accuracy": matched_accuracy, "nmi": nmi, "ari": ari}
TESTS = {"kruskal": kruskal_wallis, "anova": anova}


def compare(
    estimators: Mapping[str, Candidate],
    datasets: Mapping[str, tuple[Any, Any]],
    *,
    n_runs: int = 30,
    metrics: Metrics = METRICS,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Fit each estimator `n_runs` times to each `(X, classes)`, and score it against the classes.

    An estimator, or a pipeline's last step, gets the number of classes k as its `n_clusters` or
    else its `n_components`. To choose otherwise, give a function from k to an estimator. The
    classes never reach a fit. Within a run every `random_state` holds the same seed, so estimators
    that draw starts alike share them. More runs extend fewer, and `n_jobs` changes no score.

    Returns a row for each fit: `dataset`, `estimator`, `run`, `seed`, a column for each of the
    `metrics(class codes, labels)`, `clusters_used`, its `stop_reason` (empty if the estimator has
    no `stop_reason_`), the `warnings` it gave, and its `seconds`.

    >>> from sklearn.cluster import KMeans
    >>> data = {"pairs": ([[0.0], [0.1], [5.0], [5.1]], ["low", "low", "high", "high"])}
    >>> runs = compare({"k-means": KMeans()}, data, n_runs=2, n_jobs=1)
    >>> runs[["dataset", "estimator", "run", "ari", "clusters_used"]]
      dataset estimator  run  ari  clusters_used
    0   pairs   k-means    0  1.0              2
    1   pairs   k-means    1  1.0              2
    """
    if not estimators or not datasets or n_runs < 1:
        raise ValueError("Give at least one estimator and one data set, and n_runs of 1 or more.")
    checked = {name: (X, _class_codes(name, X, y)) for name, (X, y) in datasets.items()}
    seeds = np.random.SeedSequence(random_state).generate_state(n_runs).tolist()
    fits = [
        {"dataset": dataset, "estimator": estimator, "run": run, "seed": seed}
        for dataset, estimator, (run, seed) in product(datasets, estimators, enumerate(seeds))
    ]
    rows = Parallel(n_jobs, return_as="generator")(
        delayed(_score)(fit, estimators[fit["estimator"]], *checked[fit["dataset"]], metrics)
        for fit in fits
    )
    return pd.DataFrame(list(progress(rows, "Comparing", total=len(fits))))


def summarize(
    runs: pd.DataFrame,
    metric: str = "ari",
    test: Literal["kruskal", "anova"] = "kruskal",
    level: float = 0.05,
) -> pd.DataFrame:
    """Test, within each data set of `compare`'s frame, whether the estimators differ.

    Returns `mean`, `sd`, `n`, `letters` and the data set's overall `pvalue`, indexed by data set
    and estimator. "A" marks the highest scores, and estimators that share no letter differ.

    >>> runs = pd.DataFrame({"dataset": "d", "estimator": list("xxxxyyyy"), "ari": range(8)})
    >>> summarize(runs).loc["d", "letters"].to_dict()
    {'x': 'B', 'y': 'A'}
    """
    if test not in TESTS:
        raise ValueError(f"test must be one of {list(TESTS)}; got {test!r}.")
    if metric not in (numbers := runs.select_dtypes("number").columns):
        raise ValueError(f"metric must be one of {list(numbers)}; got {metric!r}.")
    tables = {}
    for dataset, rows in runs.groupby("dataset", sort=False, observed=True):
        result = TESTS[test](rows[metric], rows["estimator"], level)
        scores = rows.groupby("estimator", sort=False, observed=True)[metric]
        table = scores.agg(mean="mean", sd="std", n="size")
        tables[dataset] = table.assign(letters=result.letters, pvalue=result.pvalue)
    return pd.concat(tables, names=["dataset"])


def _class_codes(name: str, X: Any, y: Any) -> np.ndarray:
    if np.shape(y) != np.shape(X)[:1]:
        raise ValueError(f"Data set {name!r} needs a known class for each of its rows.")
    return encode_labels(y, f"The class in data set {name!r}")[0]


def _last_step(model: BaseEstimator) -> BaseEstimator:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _prepare(candidate: Any, k: int, seed: int) -> BaseEstimator:
    if hasattr(candidate, "fit"):
        model = clone(candidate)
        last = _last_step(model)  # an earlier step's n_components is not k
        if names := [name for name in ("n_clusters", "n_components") if name in last.get_params()]:
            last.set_params(**{names[0]: k})
    else:
        model = clone(candidate(k))
    seeded = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    return model.set_params(**dict.fromkeys(seeded, seed))


def _score(
    fit: dict[str, Any], candidate: Candidate, X: Any, classes: np.ndarray, metrics: Metrics
) -> dict[str, Any]:
    try:
        model = _prepare(candidate, int(classes.max()) + 1, fit["seed"])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            start = perf_counter()
            if hasattr(model, "fit_predict"):
                labels = model.fit_predict(X)
            else:
                labels = model.fit(X).predict(X)
            seconds = perf_counter() - start
        scores = {name: metric(classes, labels) for name, metric in metrics.items()}
    except Exception as error:
        error.add_note("While running {estimator!r} on {dataset!r} with seed {seed}.".format(**fit))
        raise
    messages = " | ".join(dict.fromkeys(str(warning.message) for warning in caught))
    used = len(pd.unique(np.asarray(labels)))
    ending = {"stop_reason": getattr(_last_step(model), "stop_reason_", ""), "warnings": messages}
    return {**fit, **scores, "clusters_used": used, **ending, "seconds": seconds}
