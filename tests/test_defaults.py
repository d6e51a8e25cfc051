"""What a stranger gets from FuzzyKPrototypes with no settings, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from compendium import planted
from sfumato import FuzzyKPrototypes, selection
from sfumato.metrics import ari

each = pytest.mark.parametrize


def fit(X, k="auto", seed=0, weights=None, **settings):
    return FuzzyKPrototypes(k, random_state=seed, **settings).fit(X, sample_weight=weights)


def three_groups(n, d=2, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(n) % 3
    centres = np.pad([[0, 0], [7, 0], [3.5, 6]], [(0, 0), (0, d - 2)])
    return pd.DataFrame(centres[groups] + rng.normal(size=(n, d))).add_prefix("x"), groups, rng


@each(("kind", "k"), list(zip(planted.KINDS, [2, 3, 4, 5, 6] * 2, strict=True)))
def test_planted_groups_are_counted(kind, k):
    X, truth = planted.groups(kind, 500, k, np.random.default_rng(1))
    model = fit(X)
    assert (model.n_clusters_, model.structure_) == (k, "groups")
    assert ari(truth[truth >= 0], model.labels_[truth >= 0]) > 0.9


@each("seed", range(6))
def test_unrelated_columns_are_nothing(seed):
    model = fit(planted.independent(600, np.random.default_rng(seed)))
    assert (model.n_clusters_, model.structure_) == (1, "none")


@each("seed", range(6))
def test_one_group_is_a_few_slices(seed):
    model = fit(planted.one_group(600, np.random.default_rng(seed)))
    assert model.structure_ == "slices"
    assert model.n_clusters_ in (2, 3)


def test_slices_are_stable():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 5)) + rng.normal(size=(1000, 1))
    assert selection.cluster_stability(fit(X), X, 5).min() > 0.75


def test_the_count_ignores_rows_weights_seeds_and_an_unrelated_age():
    def count(n, **settings):
        X, _, rng = three_groups(n)
        return fit(X.assign(age=rng.integers(18, 80, n)), **settings).n_clusters_

    assert {count(300), count(30_000), count(300, weights=1000.0), count(300, seed=1)} == {3}


def test_a_count_has_no_gaps_but_a_gap_between_two_columns_is_one():
    rng, groups = np.random.default_rng(0), np.arange(1000) % 2
    assert fit(np.c_[rng.binomial(2, 0.5, 1000), rng.normal(size=1000)]).structure_ == "none"
    along, across = 6 * rng.normal(size=1000), rng.normal(size=1000) + 6 * groups
    model = fit(np.c_[along + across, along - across])
    assert model.structure_ == "groups"
    assert ari(groups, model.labels_) > 0.95


@each("covariance", ["independent", "shared", "own"])
def test_the_true_covariance_is_chosen(covariance):
    rng, groups = np.random.default_rng(0), np.arange(1200) % 2
    signs = {"independent": 0 * groups, "shared": 1 + 0 * groups, "own": 2 * groups - 1}
    noise = rng.normal(size=(1200, 3))
    noise[:, 1] += signs[covariance] * noise[:, 0]
    assert fit(noise + 6 * groups[:, None], 2).covariance_ == covariance


def test_memberships_are_the_true_probabilities():
    errors = []
    for seed in range(5):
        X, _, truth = planted.overlapping(1500, np.random.default_rng(seed))
        errors.append(abs(fit(X, 2).memberships_.T - truth).mean(axis=1).min())
    assert np.mean(errors) < 0.035


@each("again", [lambda x: 1.8 * x + 32, lambda x: (5 * x).round(), np.exp])
@each("covariance", ["auto", "independent"])
def test_a_column_given_twice_changes_nothing(again, covariance):
    X, _, rng = three_groups(600)
    X += 1.5 * rng.normal(size=X.shape)
    once, twice = (fit(T, 3, covariance=covariance) for T in (X, X.assign(again=again(X["x0"]))))
    assert abs(np.sort(once.memberships_) - np.sort(twice.memberships_)).mean() < 0.005


def test_a_column_given_twice_makes_no_clusters():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=500), "side": rng.choice(["left", "right"], 500)})
    assert fit(X.assign(y=2.54 * X["x"], letter=X["side"].str[0])).structure_ == "none"


@each("n_far", [1, 3, 12])
@each("k", [3, "auto"])
def test_scattered_far_rows_take_no_cluster_and_move_none(n_far, k):
    X, groups, rng = three_groups(120, d=3)
    directions = rng.normal(size=(n_far, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    spoiled = np.r_[X, directions * rng.uniform(25, 200, (n_far, 1))]
    model = fit(spoiled, k)
    assert ari(groups, model.labels_[:120]) > 0.95
    assert model.is_outlier(spoiled).tolist() == [False] * 120 + [True] * n_far
    assert_allclose(model.memberships_.sum(axis=1), 1)
    means = model.profiles_.query("column == 0 and statistic == 'mean'")["value"]
    assert_allclose(np.sort(means), np.sort(X["x0"].groupby(groups).mean()), atol=0.05)


@each("k", [4, "auto"])
@each("seed", range(2))
def test_a_tight_group_of_15_among_50_000_is_a_cluster(k, seed):
    X, groups, rng = three_groups(50_000, d=4, seed=seed)
    X.iloc[:15], groups[:15] = rng.normal(20, 1, (15, 4)), 3
    model = fit(X, k, seed)
    assert np.bincount(model.labels_)[3] == 15
    assert ari(groups, model.labels_) > 0.98
    assert not model.is_outlier(X.iloc[:15]).any()


def test_a_handful_of_rows_can_be_plain_groups():
    assert fit([[x] for x in [1, 2, 3, 4, 101, 102, 103, 104]]).n_clusters_ == 2


def test_new_rows_in_other_units_are_outliers():
    X, _, rng = three_groups(500)
    X["income"] = rng.lognormal(4, 0.8, 500)
    model = fit(X, 3)
    assert not model.is_outlier(X).any()
    assert model.is_outlier(X.assign(income=1000 * X["income"])).all()


def test_a_very_wide_table_has_independent_columns():
    groups = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 3000))
    X[:, :900] += 2 * (np.arange(900) % 3 == groups[:, None])
    model = fit(X, 3)
    assert (model.covariance_, ari(groups, model.labels_)) == ("independent", 1)
    with pytest.raises(ValueError, match="covariance='own' takes at most 200 numbers"):
        fit(X, 3, covariance="own")


def test_clusters_that_merge_are_warned_of():
    with pytest.warns(ConvergenceWarning) as caught:
        fit([["a", "x"], ["b", "y"], ["a", "y"]], 2)
    assert "merged" in str(caught[0].message)


def test_answers_on_a_scale_are_fitted_by_rank_and_described_by_share():
    ranks, _ = planted.groups("Likert", 400, 3, np.random.default_rng(0))
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    ranks = ranks.loc[:, ranks.nunique() == 5]
    words = ranks.map(lambda rank: scale[int(rank) - 1])
    model = fit(words, 3)
    assert_allclose(model.memberships_, fit(ranks, 3).memberships_, atol=1e-3)
    assert model.profiles_["category"].iloc[:5].tolist() == scale


def test_one_category_and_its_correlate_do_not_outweigh_a_continuum():
    rng, sex = np.random.default_rng(0), np.arange(1000) % 2
    attitude = rng.normal(size=1000)
    X = pd.DataFrame(np.round(attitude[:, None] + rng.normal(size=(1000, 6))).clip(-1, 1))
    X = X.add_prefix("x")
    heights = np.round(rng.normal(1.5 * sex)).clip(-1, 3).astype(int)
    model = fit(X.assign(sex=np.array(["f", "m"])[sex], height=np.array(list("abcde"))[heights]))
    assert model.structure_ == "slices"
    assert ari(sex, model.labels_) < 0.1


def test_groups_across_the_correlations_are_found_at_any_seed():
    rng, groups = np.random.default_rng(0), np.arange(1000) % 2
    X = rng.normal(size=(1000, 8)) + 2 * rng.normal(size=(1000, 1))
    X[:, :2] += np.outer(groups, [2.1, -2.1])
    assert min(ari(groups, fit(X, 2, seed, n_init=1).labels_) for seed in range(6)) > 0.6


def test_answers_whose_order_means_nothing_are_fitted_by_label():
    rng, groups = np.random.default_rng(0), np.arange(900) % 4
    codes = rng.integers(5, size=(4, 20))[groups]
    codes = np.where(rng.random(codes.shape) < 0.6, rng.integers(5, size=codes.shape), codes)
    scale = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    words = pd.DataFrame(np.array(scale)[codes]).astype(pd.CategoricalDtype(scale, ordered=True))
    assert ari(groups, fit(words, 4).labels_) > 0.85
