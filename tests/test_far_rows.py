"""By default FuzzyKMeans is not led astray by a few far rows, or by an unrelated 0/1 column."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sfumato import FuzzyKMeans, intervals
from sfumato.metrics import ari


def groups_in_a_ring(rng, n=120, k=3, columns=2):
    groups = np.arange(n) % k
    X = rng.normal(size=(n, columns))
    angles = 2 * np.pi * groups / k
    X[:, :2] += 4 / np.sin(np.pi / k) * np.c_[np.cos(angles), np.sin(angles)]
    return X, groups


def all_around(rng, like):
    directions = rng.normal(size=like.shape)
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    return directions / lengths * rng.uniform(40, 80, lengths.shape)


FAR_ROWS = {
    "all around": all_around,
    "to one side": lambda rng, like: rng.uniform(50, 120, like.shape),
    "a code": lambda rng, like: np.c_[np.full(len(like), -999), like[:, 1:]],
    "a fill value": lambda rng, like: np.c_[like[:, :-1], np.full(len(like), 9.97e36)],
    "other units": lambda rng, like: np.c_[1000 * (like[:, :1] + 20), like[:, 1:]],
}


@pytest.mark.parametrize("kind", FAR_ROWS)
@pytest.mark.parametrize("n_far", [1, 3, 12])
@pytest.mark.parametrize(("columns", "as_intervals"), [(2, False), (2, True), (12, False)])
def test_the_fit_is_that_of_the_other_rows(kind, n_far, columns, as_intervals):
    rng = np.random.default_rng(n_far)
    near, _ = groups_in_a_ring(rng, columns=columns)
    X = np.vstack([near, FAR_ROWS[kind](rng, near[:n_far])])
    if as_intervals:
        X = intervals.from_center_radius(X, rng.uniform(0.2, 1, X.shape))
    model = FuzzyKMeans(3, random_state=0).fit(X)
    plain = FuzzyKMeans(3, scale="range", random_state=0).fit(X[:120])
    assert_allclose(model.cluster_centers_, plain.cluster_centers_, atol=1e-6)
    assert_array_equal(model.is_outlier(X), np.arange(len(X)) >= 120)
    assert_allclose(model.memberships_.sum(axis=1), 1)
    assert_array_equal(model.labels_, model.predict(X))
    assert model.labels_.min() == 0


@pytest.mark.parametrize("membership", ["entropy", "power", "crisp"])
def test_a_large_table_with_many_strays_on_dask_too(membership):
    rng = np.random.default_rng(0)
    X, groups = groups_in_a_ring(rng, 20_000)
    X[::100] = 20 * all_around(rng, X[::100])
    X[7::40, 0] = -999
    is_far = abs(X).max(axis=1) > 100
    model = FuzzyKMeans(3, membership=membership, random_state=0)
    centers = model.fit(X).cluster_centers_
    assert ari(groups[~is_far], model.labels_[~is_far]) > 0.99
    assert model.is_outlier(X)[is_far].all()
    spread = da.from_array(X, chunks=(7000, 2))
    assert_allclose(model.fit(spread).cluster_centers_, centers)
    assert_array_equal(model.is_outlier(spread).compute(), model.is_outlier(X))


@pytest.mark.parametrize(
    ("n", "size", "at", "spread", "n_strays"),
    [
        (50_000, 15, [30, 30], 0.5, 0),
        (50_000, 15, [0, 60], 0.5, 0),
        (50_000, 15, [100, 100], 0.5, 12),
        (400, 8, [40, 40], 1, 6),
        (270, 30, [30, 30], 1, 0),
        (1000, 60, [200, 0], 10, 0),
    ],
)
def test_a_small_far_group_is_still_a_cluster(n, size, at, spread, n_strays):
    rng = np.random.default_rng(0)
    near, groups = groups_in_a_ring(rng, n, k=2)
    X = np.vstack([near, rng.normal(at, spread, (size, 2)), 5 * all_around(rng, near[:n_strays])])
    model = FuzzyKMeans(3, random_state=0).fit(X)
    assert ari(np.r_[groups, [2] * size], model.labels_[: n + size]) > 0.99
    assert np.bincount(model.labels_[: n + size]).min() == size
    assert not model.is_outlier(X)[n : n + size].any()


def test_a_small_group_keeps_a_column_that_only_it_varies():
    rng = np.random.default_rng(0)
    near, _ = groups_in_a_ring(rng, 300, k=2)
    X = np.r_[np.c_[near, np.zeros(300)], np.c_[rng.normal(50, 1, (25, 2)), np.ones(25)]]
    assert_allclose(
        FuzzyKMeans(3, random_state=0).fit(X).cluster_centers_[:, 2], [0, 0, 1], atol=1e-9
    )


@pytest.mark.parametrize(("n", "k", "share"), [(40, 2, 0.5), (120, 3, 0.05), (9000, 6, 0.5)])
def test_an_unrelated_flag_does_not_decide(n, k, share):
    rng = np.random.default_rng(0)
    X, groups = groups_in_a_ring(rng, n, k)
    X = np.c_[X, rng.random(n) < share]
    model = FuzzyKMeans(k, random_state=0).fit(X)
    assert ari(groups, model.labels_) > 0.98
    assert not model.is_outlier(X).any()


def test_a_related_flag_still_counts():
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    X = np.c_[rng.normal(1.5 * groups), groups, rng.normal(size=200)]
    assert ari(groups, FuzzyKMeans(2, random_state=0).fit_predict(X)) == 1


def test_new_rows_in_other_units_are_marked():
    X = groups_in_a_ring(np.random.default_rng(0))[0] + 50
    for settings in {}, {"fuzziness": 1e-3, "scale": "rms"}, {"metric": "mahalanobis"}:
        model = FuzzyKMeans(3, random_state=0, **settings)
        assert not model.fit(X).is_outlier(X).any()
        assert model.is_outlier(X * [1000, 1]).all()


@pytest.mark.parametrize("given", [{"fuzziness": 0.01}, {"scale": "range"}])
def test_a_given_fuzziness_or_scale_keeps_every_row(given):
    X = np.r_[groups_in_a_ring(np.random.default_rng(0))[0], [[500, 500]]]
    model = FuzzyKMeans(2, random_state=0, **given).fit(X)
    assert_allclose(model.cluster_centers_[1], [500, 500])
    by_hand = FuzzyKMeans(2, fuzziness=model.fuzziness_, scale=None, random_state=0)
    assert by_hand.fit(X / np.ptp(X, axis=0)).objective_ == pytest.approx(model.objective_)


def test_weights_are_copies_among_far_rows_too():
    rng = np.random.default_rng(1)
    near, _ = groups_in_a_ring(rng)
    X, weights = np.vstack([near, all_around(rng, near[:6])]), rng.integers(6, size=126)
    weighted = FuzzyKMeans(3, random_state=0).fit(X, sample_weight=weights)
    repeated = FuzzyKMeans(3, random_state=0).fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert abs(weighted.cluster_centers_).max() < 6


def test_one_step_of_a_coarse_scale_is_not_far():
    rng, groups = np.random.default_rng(0), np.arange(300) % 2
    X = np.where(rng.random((300, 4)) < 0.02, 1 - groups[:, None], groups[:, None])
    model = FuzzyKMeans(2, random_state=0).fit(np.r_[X, [[0, 0, 0, 999]]])
    assert not model.is_outlier(X).any()
    assert model.is_outlier([[0, 0, 0, 999]]).all()


@pytest.mark.filterwarnings("ignore:Column .a. holds -999")
def test_a_code_in_a_frame_is_a_far_row_too():
    X, groups = groups_in_a_ring(np.random.default_rng(0))
    X[:3, 0] = -999
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = FuzzyKMeans(3, random_state=0).fit(frame)
    assert np.flatnonzero(model.is_outlier(frame)).tolist() == [0, 1, 2]
    assert ari(groups[3:], model.labels_[3:]) == 1
