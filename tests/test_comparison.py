import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from sfumato import FuzzyKMeans, metrics, simulation
from sfumato.comparison import compare, summarize

DATA = {
    "three": make_blobs(60, centers=3, cluster_std=0.2, random_state=1),
    "five": make_blobs(60, centers=5, cluster_std=3.0, random_state=1),
}
ONE_START = KMeans(init="random", n_init=1)


class Grumbler(BaseEstimator):
    """Has no `fit_predict`, calls k `n_components`, and warns."""

    def __init__(self, n_components=1):
        self.n_components = n_components

    def fit(self, X, y=None):
        assert y is None
        warnings.warn("not converged", stacklevel=1)
        return self

    def predict(self, X):
        return np.arange(len(X)) % self.n_components


def test_k_comes_from_the_classes_whatever_its_name():
    estimators = {
        "k-means": ONE_START,
        "mixture": GaussianMixture(),
        "pipeline": make_pipeline(PCA(1), make_pipeline(ONE_START)),  # PCA(3) would fail
        "no fit_predict": Grumbler(),
        "function": lambda k: KMeans(k + 1),
        "no k": DBSCAN(eps=100),
    }
    runs = compare(estimators, DATA, n_runs=1, n_jobs=1)
    assert runs["clusters_used"].tolist() == [3, 3, 3, 3, 4, 1, 5, 5, 5, 5, 6, 1]
    assert (ONE_START.n_clusters, ONE_START.random_state) == (8, None)


def test_starts_are_shared_and_a_seed_repeats_its_run():
    X, y = DATA["five"]
    estimators = {"bare": ONE_START, "wrapped": make_pipeline(ONE_START)}
    runs = compare(estimators, {"five": (X, y)}, n_runs=4, n_jobs=1)
    expected = [
        adjusted_rand_score(y, KMeans(5, init="random", n_init=1, random_state=seed).fit_predict(X))
        for seed in runs["seed"][:4]
    ]
    assert len(set(expected)) > 1
    assert runs["ari"].tolist() == pytest.approx(expected * 2)


def test_workers_and_further_runs_change_nothing():
    estimators = {"k-means": lambda k: KMeans(k, init="random", n_init=1)}
    few = compare(estimators, DATA, n_runs=2, n_jobs=1).drop(columns="seconds")
    more = compare(estimators, DATA, n_runs=3, n_jobs=2).drop(columns="seconds")
    pd.testing.assert_frame_equal(more[more["run"] < 2].reset_index(drop=True), few)


@pytest.mark.filterwarnings("error")
def test_warnings_go_into_the_frame():
    runs = compare({"loud": Grumbler(), "quiet": ONE_START}, DATA, n_runs=1, n_jobs=1)
    assert runs["warnings"].tolist() == ["not converged", ""] * 2


def test_a_failure_names_its_fit():
    with pytest.raises(ValueError, match="'greedy' on 'three'"):
        compare({"greedy": lambda k: KMeans(100)}, DATA, n_jobs=1)


@pytest.mark.parametrize("classes", [None, [0, 1], [0, 1, None]])
def test_classes_must_be_known(classes):
    with pytest.raises(ValueError, match="'mine'"):
        compare({"k-means": ONE_START}, {"mine": ([[0], [1], [2]], classes)})


@pytest.mark.parametrize(
    ("test", "oracle"), [("kruskal", stats.kruskal), ("anova", stats.f_oneway)]
)
def test_summary_tests_each_data_set_alone(test, oracle):
    runs = compare({"blind": Grumbler(), "k-means": ONE_START}, DATA, n_runs=6, n_jobs=1)
    summary = summarize(runs, "nmi", test)
    for dataset in DATA:
        scores = runs.loc[runs["dataset"] == dataset, "nmi"].to_numpy().reshape(2, 6).round(12)
        assert summary.loc[dataset, "mean"].tolist() == pytest.approx(scores.mean(axis=1))
        assert summary.loc[dataset, "pvalue"].iloc[0] == pytest.approx(oracle(*scores).pvalue)
        assert summary.loc[dataset, "letters"].tolist() == ["B", "A"]
    with pytest.raises(ValueError, match="'nmi'"):
        summarize(runs, "NMI")


def test_the_frame_says_why_each_fit_stopped():
    hurried = FuzzyKMeans(max_iter=1, tol=0)
    estimators = {"hurried": make_pipeline(hurried), "patient": FuzzyKMeans(), "other": KMeans()}
    runs = compare(estimators, {"d": next(iter(DATA.values()))}, n_runs=1, n_jobs=1)
    assert runs["stop_reason"].tolist() == ["max_iter", "converged", ""]


def test_a_generator_gives_each_run_its_own_table_which_estimators_share():
    generators = {
        "by name": partial(make_blobs, 60, centers=3, cluster_std=4),
        "by position": lambda seed: make_blobs(60, centers=3, cluster_std=4, random_state=seed),
    }
    runs = compare({"a": ONE_START, "b": ONE_START}, generators, n_runs=3, n_jobs=1)
    expected = []
    for seed in runs["seed"][:3]:
        X, y = generators["by position"](seed)
        labels = KMeans(3, init="random", n_init=1, random_state=seed).fit_predict(X)
        expected.append(adjusted_rand_score(y, labels))
    assert runs["ari"].tolist() == pytest.approx(expected * 4)


def test_scores_that_need_memberships():
    scores = {
        "error": metrics.frobenius_distance,
        "softness": metrics.partition_coefficient,
        "silhouette": metrics.fuzzy_silhouette,
        "own": lambda y, memberships: len(y) * memberships.shape[1],
    }
    data = {"radii": partial(simulation.two_groups, "radii", 5)}
    run = compare({"ours": FuzzyKMeans()}, data, n_runs=1, metrics=scores, n_jobs=1).iloc[0]
    X, truth = simulation.two_groups("radii", 5, random_state=run["seed"])
    model = FuzzyKMeans(random_state=run["seed"]).fit(X)
    assert run["error"] == metrics.frobenius_distance(truth, model.memberships_)
    assert run["silhouette"] == metrics.fuzzy_silhouette(model.embed(X), model.memberships_)
    assert run["own"] == 200
    others = {"hard": make_pipeline(PCA(1), KMeans()), "mixture": GaussianMixture()}
    runs = compare(others, {"five": DATA["five"]}, n_runs=1, metrics=scores, n_jobs=1)
    assert runs["softness"][0] == 1 > runs["softness"][1]


def test_a_class_of_minus_one_is_left_out_of_k():
    X, y = DATA["three"]
    X, y = np.r_[[[900, 0], [0, 700]], X], np.r_[-1, -1, y]
    run = compare({"noise": FuzzyKMeans(noise="auto")}, {"d": (X, y)}, n_runs=1, n_jobs=1).iloc[0]
    assert (run["clusters_used"], run["ari"]) == (3, 1)
    signs = compare({"k-means": KMeans()}, {"d": (X, np.where(y, 1, -1))}, n_runs=1, n_jobs=1)
    assert signs["clusters_used"].item() == 2


def test_paired_tests_equal_scipys_and_see_a_small_steady_lead():
    rng = np.random.default_rng(0)
    scores = (rng.normal(size=20) + rng.normal([[0], [0], [0.1]], 0.02, (3, 20))).round(6)
    columns = {"estimator": np.repeat(list("abc"), 20), "run": np.tile(range(20), 3)}
    runs = pd.DataFrame({"dataset": "d", "ari": scores.ravel(), **columns})
    runs = runs.sample(frac=1, random_state=0)
    assert set(summarize(runs)["letters"]) == {"A"}
    paired = summarize(runs, test="friedman").loc["d"]
    assert paired["letters"].to_dict() == {"a": "B", "b": "B", "c": "A"}
    assert paired["pvalue"].iloc[0] == pytest.approx(stats.friedmanchisquare(*scores).pvalue)
    two = summarize(runs[runs["estimator"] != "c"], test="wilcoxon")
    assert two["pvalue"].iloc[0] == pytest.approx(stats.wilcoxon(*scores[:2]).pvalue)
    tied = scores.round(1)
    found = metrics.friedman(tied.ravel(), columns["estimator"], columns["run"])
    assert found.statistic == pytest.approx(stats.friedmanchisquare(*tied).statistic)
    assert summarize(runs.assign(ari=1.0), test="friedman")["pvalue"].eq(1).all()
    with pytest.raises(ValueError, match="every run"):
        summarize(runs.iloc[1:], test="friedman")


def test_a_score_that_asks_for_the_model_gets_the_table_itself():
    scores = {"xb": lambda model, X: model.xie_beni(X)}
    runs = compare({"ours": FuzzyKMeans()}, DATA, n_runs=1, metrics=scores, n_jobs=1)
    X, _ = DATA["three"]
    assert runs["xb"][0] == FuzzyKMeans(3, random_state=runs["seed"][0]).fit(X).xie_beni(X)
