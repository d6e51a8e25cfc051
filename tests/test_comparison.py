import warnings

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

from sfumato import FuzzyKMeans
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
