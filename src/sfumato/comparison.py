"""Compare any clustering estimators on any labelled or simulated data, over shared starts."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, signature
from itertools import product
from time import perf_counter
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from sfumato._columns.table import TableLike
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.progress import progress
from sfumato.metrics._pairing import require_same_order
from sfumato.metrics.agreement import ari, encode_labels, matched_accuracy, nmi, purity
from sfumato.metrics.significance import anova, friedman, kruskal_wallis, wilcoxon
from sfumato.metrics.validity import checked_memberships

Candidate: TypeAlias = BaseEstimator | Callable[[int], BaseEstimator]
Labelled: TypeAlias = tuple[TableLike, ArrayLike]
Metrics = Mapping[str, Callable[..., float]]

METRICS: Metrics = {"purity": purity, "matched_accuracy": matched_accuracy, "nmi": nmi, "ari": ari}
INDEPENDENT_TESTS = {"kruskal": kruskal_wallis, "anova": anova}
PAIRED_TESTS = {"friedman": friedman, "wilcoxon": wilcoxon}


def compare(
    estimators: Mapping[str, Candidate],
    datasets: Mapping[str, Labelled | Callable[..., Labelled]],
    *,
    n_runs: int = 30,
    metrics: Metrics = METRICS,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Fit each estimator `n_runs` times to each data set, and score it against the known classes.

    Within a run every `random_state` holds the same seed, so estimators share their simulated data
    and, if they draw them alike, their starts. The classes never reach a fit.

    Parameters
    ----------
    estimators : dict
        By name. An estimator, or a pipeline's last step, gets the number of classes k as its
        `n_clusters` or else its `n_components`. To choose otherwise, give a function from k to an
        estimator.
    datasets : dict
        By name, a pair `(X, classes)`, or a function that makes one for each run. It gets the run's
        seed, as its `random_state` if it has one. The classes may be true memberships (n, k). A
        class of −1 beside two others or more marks noise: it is scored, but left out of k.
    n_runs : int
        More runs extend fewer.
    metrics : dict
        By name, a function of `(classes, labels)`, both as integers. One that has a parameter
        called `memberships` or `model` is given, by name, what it asks for among those, `labels`,
        `truth` (the true memberships) and `X`. Any other parameter without a default gets the
        classes. `X` is the table itself beside a `model`, and otherwise has been through `embed`.
    random_state : int
    n_jobs : int or None
        As in joblib. It changes no score.

    Returns
    -------
    DataFrame
        A row for each fit: `dataset`, `estimator`, `run`, `seed`, a column for each metric,
        `clusters_used`, its `stop_reason` (empty if the estimator has no `stop_reason_`), the
        `warnings` it gave, and its `seconds`.

    Examples
    --------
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
    problems = {
        name: data if callable(data) else _Problem.of(name, data) for name, data in datasets.items()
    }
    seeds = np.random.SeedSequence(random_state).generate_state(n_runs).tolist()
    trials = [
        _Trial(dataset, estimator, run, seed)
        for dataset, estimator, (run, seed) in product(datasets, estimators, enumerate(seeds))
    ]
    records = Parallel(n_jobs, return_as="generator")(
        delayed(_record)(trial, estimators[trial.estimator], problems[trial.dataset], metrics)
        for trial in trials
    )
    return pd.DataFrame(list(progress(records, "Comparing", total=len(trials))))


def summarize(
    runs: pd.DataFrame,
    metric: str = "ari",
    test: Literal["kruskal", "anova", "friedman", "wilcoxon"] = "kruskal",
    level: float = 0.05,
) -> pd.DataFrame:
    """Test, within each data set, whether the estimators differ.

    Parameters
    ----------
    runs : DataFrame
        From `compare`.
    metric : str
        The column to test.
    test : {"kruskal", "anova", "friedman", "wilcoxon"}
        The first two treat the estimators' runs as independent. The last two pair them by `run`,
        which finds smaller differences where they share data or starts. See `sfumato.metrics`.
    level : float
        For the letters.

    Returns
    -------
    DataFrame
        `mean`, `sd`, `n`, `letters` and the data set's overall `pvalue`, indexed by data set and
        estimator. "A" marks the highest scores, and estimators that share no letter differ.

    Examples
    --------
    >>> runs = pd.DataFrame({"dataset": "d", "estimator": list("xxxxyyyy"), "ari": range(8)})
    >>> summarize(runs).loc["d", "letters"].to_dict()
    {'x': 'B', 'y': 'A'}
    """
    tests = [*INDEPENDENT_TESTS, *PAIRED_TESTS]
    if test not in tests:
        raise ValueError(f"test must be one of {tests}; got {test!r}.")
    numbers = list(runs.select_dtypes("number"))
    if metric not in numbers:
        raise ValueError(f"metric must be one of {numbers}; got {metric!r}.")
    if test in PAIRED_TESTS and "run" not in runs:
        raise ValueError(f"test={test!r} pairs scores by their run, and needs a column 'run'.")
    tables = {}
    for dataset, rows in runs.groupby("dataset", sort=False, observed=True):
        if test in PAIRED_TESTS:
            result = PAIRED_TESTS[test](rows[metric], rows["estimator"], rows["run"], level)
        else:
            result = INDEPENDENT_TESTS[test](rows[metric], rows["estimator"], level)
        scores = rows.groupby("estimator", sort=False, observed=True)[metric]
        table = scores.agg(mean="mean", sd="std", n="size")
        tables[dataset] = table.assign(letters=result.letters, pvalue=result.pvalue)
    return pd.concat(tables, names=["dataset"])


class _Trial(NamedTuple):
    dataset: str
    estimator: str
    run: int
    seed: int


class _Problem(NamedTuple):
    """A table and what is known of its rows."""

    X: TableLike
    classes: Ints  # from 0, and −1 for noise
    k: int
    given_memberships: Floats | None

    @classmethod
    def of(cls, name: str, data: Labelled) -> "_Problem":
        if not isinstance(data, tuple | list) or len(data) != 2:
            raise ValueError(f"Data set {name!r} must be (X, classes), or a function giving that.")
        X, known = data
        if np.shape(known)[:1] != np.shape(X)[:1] or np.shape(known)[1:] == (1,):
            raise ValueError(f"Data set {name!r} needs a known class for each of its rows.")
        require_same_order(X=X, classes=known)
        if np.ndim(known) == 2:
            truth = checked_memberships(known)
            is_noise = 1 - truth.sum(axis=1) > truth.max(axis=1)
            return cls(X, np.where(is_noise, -1, truth.argmax(axis=1)), truth.shape[1], truth)

        codes, names = encode_labels(known, f"The class in data set {name!r}")
        is_class = np.array([each != -1 for each in names])
        if is_class.sum() < 2:  # two classes are often coded −1 and 1
            is_class[:] = True
        renumbered = np.where(is_class, is_class.cumsum() - 1, -1)
        return cls(X, renumbered[codes], int(is_class.sum()), None)


@dataclass(frozen=True)
class _Outcome:
    """A fit, with an attribute for each thing that a metric may ask for."""

    problem: _Problem
    model: BaseEstimator
    labels: Ints

    @cached_property
    def memberships(self) -> Floats:
        if hasattr(_last_step(self.model), "memberships_"):
            return np.asarray(_last_step(self.model).memberships_)
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(self.problem.X)
        return _one_hot(self.labels, max(self.problem.k, self.labels.max() + 1))

    @property
    def truth(self) -> Floats:
        given = self.problem.given_memberships
        return _one_hot(self.problem.classes, self.problem.k) if given is None else given

    @cached_property
    def points(self) -> TableLike:
        rows, model = self.problem.X, self.model
        while isinstance(model, Pipeline):
            rows = model[:-1].transform(rows) if len(model) > 1 else rows
            model = model[-1]
        return model.embed(rows) if hasattr(model, "embed") else rows

    def score(self, metric: Callable[..., float]) -> float:
        parameters = _parameters(metric)
        if parameters.keys().isdisjoint({"memberships", "model"}):
            return metric(self.problem.classes, self.labels)
        arguments = {}
        for name, parameter in parameters.items():
            if name == "X":  # a model would scale the points a second time
                arguments[name] = self.problem.X if "model" in parameters else self.points
            elif name in ("memberships", "labels", "truth", "model"):
                arguments[name] = getattr(self, name)
            elif parameter.default is Parameter.empty:
                arguments[name] = self.problem.classes
        return metric(**arguments)


def _record(
    trial: _Trial, candidate: Candidate, data: _Problem | Callable[..., Labelled], metrics: Metrics
) -> dict[str, object]:
    """One row of `compare`'s frame."""
    try:
        problem = _Problem.of(trial.dataset, _draw(data, trial.seed)) if callable(data) else data
        model = _prepare(candidate, problem.k, trial.seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            started = perf_counter()
            labels = _fit_predict(model, problem.X)
            seconds = perf_counter() - started
        outcome = _Outcome(problem, model, labels)
        scores = {name: outcome.score(metric) for name, metric in metrics.items()}
    except Exception as error:
        where = f"{trial.estimator!r} on {trial.dataset!r} with seed {trial.seed}"
        error.add_note(f"While running {where}.")
        raise
    return {
        **trial._asdict(),
        **scores,
        "clusters_used": len(set(pd.unique(labels)) - {-1}),
        "stop_reason": getattr(_last_step(model), "stop_reason_", ""),
        "warnings": " | ".join(dict.fromkeys(str(warning.message) for warning in caught)),
        "seconds": seconds,
    }


def _draw(generator: Callable[..., Labelled], seed: int) -> Labelled:
    if "random_state" in _parameters(generator):
        return generator(random_state=seed)
    return generator(seed)


def _prepare(candidate: Candidate, k: int, seed: int) -> BaseEstimator:
    if hasattr(candidate, "fit"):
        model = clone(candidate)
        last = _last_step(model)  # an earlier step's n_components is not k
        for name in ("n_clusters", "n_components"):
            if name in last.get_params():
                last.set_params(**{name: k})
                break
    else:
        model = clone(candidate(k))
    seeded = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    return model.set_params(**dict.fromkeys(seeded, seed))


def _fit_predict(model: BaseEstimator, X: TableLike) -> Ints:
    if hasattr(model, "fit_predict"):
        return np.asarray(model.fit_predict(X))
    return np.asarray(model.fit(X).predict(X))


def _last_step(model: BaseEstimator) -> BaseEstimator:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _parameters(function: Callable[..., object]) -> dict[str, Parameter]:
    """Those that can be passed by name."""
    by_name = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    try:
        parameters = signature(function).parameters
    except ValueError:  # a compiled function may have no signature
        return {}
    return {name: each for name, each in parameters.items() if each.kind in by_name}


def _one_hot(labels: Ints, k: int) -> Floats:
    """(n, k), with zeros for noise."""
    return (labels[:, None] == np.arange(k)).astype(float)
