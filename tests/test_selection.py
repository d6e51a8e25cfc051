"""Validity indices, sweeps, stability, the test for structure and the choice of spread."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples
from tables import table_for
from test_variants import from_fclust

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, datasets, metrics, selection

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
each_kind = pytest.mark.parametrize("kind", [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes])


def test_indices_equal_their_definitions():
    rng = np.random.default_rng(0)
    X, u = rng.normal(size=(80, 3)) + 1e6, rng.dirichlet([0.5] * 4, 80)
    assert metrics.partition_coefficient(u) == pytest.approx((u**2).sum(axis=1).mean())
    assert metrics.partition_entropy(u) == pytest.approx(entropy(u, axis=1).mean())
    means = np.array([np.average(X, axis=0, weights=column**2) for column in u.T])
    scatter = (u**2 * cdist(X, means) ** 2).mean(axis=0).sum()
    assert metrics.xie_beni(X, u) == pytest.approx(scatter / pdist(means).min() ** 2)
    gaps = np.sort(u)[:, -1] - np.sort(u)[:, -2]
    widths = silhouette_samples(cdist(X, X), u.argmax(axis=1), metric="precomputed")
    assert metrics.fuzzy_silhouette(X, u) == pytest.approx(np.average(widths, weights=gaps))


def test_silhouette_of_80_000_rows_needs_little_memory():
    X, groups = make_blobs(80_000, random_state=0)
    u = np.eye(3)[groups]
    tracemalloc.start()
    silhouette = metrics.fuzzy_silhouette(X, u)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert silhouette == pytest.approx(silhouette_samples(X[:3000], groups[:3000]).mean(), abs=0.02)


@each_kind
def test_the_sweep_points_to_the_true_k(kind):
    sweep = selection.sweep_clusters(kind(random_state=0), table_for(kind(), 300), range(1, 6))
    assert sweep["silhouette"].idxmax() == sweep["xie_beni"].idxmin() == 3
    assert sweep.loc[3, "stability"] > 0.9
    assert sweep["bic"].idxmin() == 3 if kind is FuzzyKPrototypes else sweep["bic"].isna().all()


@each_kind
def test_the_sweep_stops_at_the_distinct_rows(kind):
    assert selection.sweep_clusters(kind(), [[0], [0], [1], [5]]).index.tolist() == [1, 2, 3]


def test_memberships_soften_along_the_fuzziness_sweep():
    X, values = table_for(FuzzyKMeans(), 150), np.geomspace(1e-3, 1, 7)
    sweep = selection.sweep_fuzziness(FuzzyKMeans(random_state=0), X, values, [2, 3])
    for k, part in sweep.groupby("n_clusters"):
        assert part["partition_coefficient"].round(6).is_monotonic_decreasing
        assert part["partition_entropy"].iloc[-1] == pytest.approx(np.log(k))


def test_a_cluster_cut_out_of_a_round_cloud_is_unstable():
    X, groups = make_blobs([100, 400], centers=[[0] * 5, [20] * 5], random_state=0)
    model = FuzzyKMeans(3, membership="crisp", random_state=0).fit(X)
    stability, real = selection.cluster_stability(model, X), model.labels_[groups == 0][0]
    assert stability[real] > 0.9 > 0.75 > stability.drop(real).max()


@each_kind
@pytest.mark.parametrize("draw", ["normal", "uniform", "exponential", "poisson"])
def test_noise_has_no_structure(kind, draw):
    X = getattr(np.random.default_rng(1), draw)(size=(400, 5))
    X = (2 * X).round() if kind is FuzzyKModes else X
    assert not selection.structure(kind(3, random_state=0).fit(X), X).found


@each_kind
def test_groups_are_structure(kind):
    X = table_for(kind(), 300)
    assert selection.structure(kind(3, random_state=0).fit(X), X).found


def test_structure_tells_gaps_from_gradients_and_grids():
    def judge(X):
        return selection.structure(FuzzyKPrototypes(2, random_state=0).fit(X), X)[:2]

    X = np.random.default_rng(0).normal(size=(500, 3))
    assert judge(X + 2 * X[:, :1]) == (True, False)
    assert judge(X + np.outer(np.arange(500) % 2, [8, 0, 0])) == (True, True)
    wide = make_blobs(300, 200, centers=5, cluster_std=15, random_state=0)[0]
    assert selection.structure(FuzzyKPrototypes(5, random_state=0).fit(wide), wide).separated
    assert judge(datasets.load("balance")[0]) == (False, False)


def test_the_spread_that_carries_the_groups_is_chosen():
    rng, subject = np.random.default_rng(0), np.arange(40).repeat(30)
    # Hard limits that differ by group show far better in the range than in the quartiles.
    frame = pd.DataFrame({"id": subject, "x": rng.uniform(0, 1 + 0.25 * (subject % 2))})
    ranking = selection.choose_spread(frame.assign(site="a"), "id", n_splits=5)
    assert ranking.index[0] == "range"
    assert ranking.loc["range", "agreement"] > ranking.loc["iqr", "agreement"] + 0.2
    with pytest.raises(ValueError, match="four or more"):
        selection.choose_spread(frame.groupby("id").head(3), "id")


def test_gaps_in_repeated_measurements_do_not_stop_the_choice():
    rng, subject = np.random.default_rng(0), np.arange(30).repeat(6)
    frame = pd.DataFrame(rng.normal(size=(180, 2)) + 9 * (subject % 2)[:, None], columns=["x", "y"])
    frame = frame.mask(rng.random((180, 2)) < 0.2).assign(id=subject)
    assert (selection.choose_spread(frame, "id", n_splits=3)["agreement"] == 1).all()


@pytest.mark.parametrize("n", [1000, 60_000])
def test_a_tiny_distant_cluster_is_stable_and_separate(n):
    X = np.random.default_rng(0).normal(size=(n, 2))
    X[:8] += 60
    model = FuzzyKMeans(2, random_state=0).fit(X)
    assert selection.cluster_stability(model, X, 5).min() == 1
    assert selection.structure(model, X).separated


@pytest.mark.parametrize("seed", range(4))
def test_readings_rounded_to_tens_are_not_groups(seed):
    rng = np.random.default_rng(seed)
    pressure = rng.normal(125, 12, 1000)
    recorded = np.where(rng.random(1000) < 0.8, pressure.round(-1), pressure.round())
    X = np.c_[recorded, rng.random(1000)]
    assert not selection.structure(FuzzyKMeans(3, random_state=0).fit(X), X).found


def test_memberships_laid_out_by_cluster_are_refused():
    with pytest.raises(ValueError, match="summing to 1"):
        metrics.partition_coefficient(np.full((2, 50), 0.5))


def test_uneven_steps_of_a_converted_scale_are_not_gaps():
    rng = np.random.default_rng(0)
    celsius = ((rng.normal(60, 2, 2000).round() - 32) / 1.8).round(1)
    X = np.c_[celsius, rng.normal(size=2000)]
    assert not selection.structure(FuzzyKMeans(8, random_state=0).fit(X), X).separated


def test_indices_equal_fclusts_on_iris():
    X = from_fclust("X")
    by_power = FuzzyKMeans(3, membership="power", fuzziness=2, scale=None, random_state=0).fit(X)
    u = by_power.memberships_
    assert metrics.fuzzy_silhouette(X, u, "sqeuclidean") == pytest.approx(0.809, abs=5e-4)
    assert metrics.fuzzy_silhouette(X, u) == pytest.approx(0.621, abs=5e-4)
    given = metrics.fuzzy_silhouette(cdist(X, X), u, metric="precomputed")
    assert given == pytest.approx(metrics.fuzzy_silhouette(X, u))
    by_entropy = FuzzyKMeans(3, fuzziness=1, scale=None, random_state=0).fit(X)
    assert by_entropy.xie_beni(X) == pytest.approx(0.204, abs=5e-4)
    sweep = selection.sweep_clusters(by_power.set_params(fuzziness=1.5), X, [3], n_resamples=0)
    assert sweep.loc[3, "xie_beni"] == pytest.approx(0.156, abs=5e-4)


def test_the_modified_coefficient_runs_from_0_to_1_at_any_k():
    for k in (2, 5):
        assert metrics.modified_partition_coefficient(np.eye(k)) == 1
        assert metrics.modified_partition_coefficient(np.full((9, k), 1 / k)) == pytest.approx(0)


def test_sweeps_and_stability_take_noise():
    X, _ = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    X[:5] = [[90, 0], [0, 70], [-80, 5], [60, 60], [3, -99]]
    model = FuzzyKMeans(3, noise="auto", random_state=0).fit(X)
    assert selection.cluster_stability(model, X, 5).min() > 0.95
    sweep = selection.sweep_clusters(model, X, range(2, 5), n_resamples=2)
    assert sweep["clusters_used"].tolist() == [2, 3, 4]
    assert sweep["silhouette"].idxmax() == sweep["xie_beni"].idxmin() == 3
    assert len(selection.sweep_fuzziness(model, X, [0.01, 0.1])) == 2


def test_a_sample_does_not_turn_a_row_counter_into_a_measurement():
    X, _ = make_blobs(4000, centers=[[0, 0], [4, 0]], random_state=0)
    frame = pd.DataFrame({"row": np.arange(4000), "x": X[:, 0]})
    model = FuzzyKMeans(2, random_state=0).fit(frame)
    assert "row" in model.ignored_columns_
    assert selection.cluster_stability(model, frame, 3).min() > 0.95
    assert frame["row"].iloc[-1] == 3999
