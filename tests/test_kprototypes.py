"""FuzzyKPrototypes' descriptions, and tables made to mislead it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from tables import table_for

from sfumato import FuzzyKPrototypes, datasets, intervals
from sfumato.metrics import ari


def test_profiles_and_importances_are_in_the_datas_own_terms():
    X = table_for(FuzzyKPrototypes(), 300).assign(flag=np.arange(300) % 2, same="s")
    model = FuzzyKPrototypes(3, random_state=0).fit(X)
    profiles, u = model.profiles_.query("cluster == 1"), model.memberships_[:, 1]

    def reported(column, statistic, category=None):
        rows = profiles[(profiles["column"] == column) & (profiles["statistic"] == statistic)]
        return (rows if category is None else rows[rows["category"] == category])["value"].item()

    seen, answered = X["x"].notna(), X["a"].notna()
    assert reported("x", "mean") == pytest.approx(np.average(X["x"][seen], weights=u[seen]))
    assert reported("rain", "mean") == pytest.approx(np.average(X["rain"], weights=u))
    assert reported("y", "sd") ** 2 == pytest.approx(np.cov(X["y"], aweights=u, ddof=0))
    assert reported("z", "upper") == pytest.approx(np.average(X["z"].array.right, weights=u))
    assert reported("a", "share", "q") == pytest.approx(u[X["a"] == "q"].sum() / u[answered].sum())
    assert reported("flag", "share", 1) == pytest.approx(np.average(X["flag"], weights=u))

    x, weights = X["x"][seen].to_numpy(), model.memberships_[seen]
    between = weights.sum(axis=0) @ (x @ weights / weights.sum(axis=0) - x.mean()) ** 2
    importances = model.column_importances_
    assert importances["x"] == pytest.approx(between / (x.var() * len(x)))
    assert importances["a"] > 0.3 > 0.02 > importances["flag"] > importances["same"] == 0


def four_columns(n, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(n) % 3
    return pd.DataFrame(rng.normal(size=(n, 4)) + 4 * np.eye(4)[groups]), groups, rng


@pytest.mark.parametrize("n", [300, 30_000])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, rng: X.assign(rain=rng.exponential(size=len(X)) * (rng.random(len(X)) < 0.4)),
        lambda X, rng: X.assign(flag=rng.integers(2, size=len(X))),
        lambda X, rng: X.assign(rating=rng.integers(3, size=len(X))),
        lambda X, rng: X.mask(rng.random(X.shape) < 0.005, 9999),
    ],
    ids=["zeros", "flag", "rating", "sentinels"],
)
def test_spikes_coarse_scales_and_wild_values_do_not_take_over(spoil, n):
    X, groups, rng = four_columns(n)
    X = spoil(X.rename(columns=str), rng)
    assert ari(groups, FuzzyKPrototypes(3, random_state=0).fit_predict(X)) > 0.9


@pytest.mark.parametrize(("n", "k"), [(12, 3), (100, 5), (200, 10)])
def test_tight_groups_along_one_column_are_not_smoothed_away(n, k):
    groups = np.arange(n) % k
    X = (10 * groups + np.random.default_rng(0).normal(size=n))[:, None]
    assert ari(groups, FuzzyKPrototypes(k, random_state=0).fit_predict(X)) == 1


def test_a_small_distant_group_is_still_found():
    X, groups, _ = four_columns(1000)
    X.iloc[:20] += 30
    groups[:20] = 3
    assert ari(groups, FuzzyKPrototypes(4, random_state=0).fit_predict(X)) > 0.95


def test_auto_finds_k_and_gives_the_fit_at_that_k():
    X = table_for(FuzzyKPrototypes(), 600)
    auto = FuzzyKPrototypes("auto", random_state=0).fit(X)
    assert auto.n_clusters_ == auto.bic_.idxmin() == 3
    assert_allclose(auto.memberships_, FuzzyKPrototypes(3, random_state=0).fit(X).memberships_)
    noise = np.random.default_rng(0).normal(size=(500, 4))
    assert FuzzyKPrototypes("auto", random_state=0).fit(noise).n_clusters_ == 1
    assert FuzzyKPrototypes("auto").fit([["a"], ["a"], ["b"]]).bic_.index.tolist() == [1, 2]


def test_dates_identifiers_and_empty_columns_stay_out():
    X = table_for(FuzzyKPrototypes(), 90)
    extra = {
        "day": pd.date_range("2020-01-01", periods=90),
        "month": ["2012-01", "2012-02", "2012-03"] * 30,
        "name": [f"p{i}" for i in range(90)],
        "blank": None,
    }
    model = FuzzyKPrototypes(3, random_state=0).fit(X.assign(**extra))
    reasons = {"day": "date", "month": "date", "name": "identifier", "blank": "empty"}
    assert model.ignored_columns_ == reasons
    assert_allclose(model.memberships_, FuzzyKPrototypes(3, random_state=0).fit(X).memberships_)
    with pytest.raises(ValueError, match="No column is left"):
        FuzzyKPrototypes().fit(pd.DataFrame(extra))


def test_named_columns_become_categories():
    X, _ = datasets.load("heart_disease")
    for categorical in ("major vessels colored", [11]):
        profiles = FuzzyKPrototypes(categorical=categorical, random_state=0).fit(X).profiles_
        vessels = profiles[profiles["column"] == "major vessels colored"]
        assert set(vessels["category"]) == {0, 1, 2, 3}
    with pytest.raises(ValueError, match="Did you mean 'thal'"):
        FuzzyKPrototypes(categorical=["thall"]).fit(X)


def test_narrow_intervals_are_not_counted_twice():
    X, _, rng = four_columns(20_000)
    X = intervals.from_center_radius(X, rng.uniform(0, 0.2, X.shape))
    assert FuzzyKPrototypes("auto", n_init=3, random_state=0).fit(X).n_clusters_ == 3


def test_auto_looks_past_a_dip_in_bic():
    rng, groups = np.random.default_rng(0), np.arange(270) % 9
    X = 10 * np.c_[groups % 3, groups // 3] + rng.normal(size=(270, 2))
    assert FuzzyKPrototypes("auto", random_state=0).fit(X).n_clusters_ == 9


def test_idle_columns_do_not_hide_groups_from_auto():
    X = table_for(None, 1000).iloc[:, :5]
    X["town"] = np.random.default_rng(1).integers(300, size=1000).astype(str)
    assert FuzzyKPrototypes("auto", random_state=0).fit(X).n_clusters_ == 3


def test_a_spike_far_from_the_other_values_is_a_group():
    rng, groups = np.random.default_rng(0), np.arange(400) % 2
    X = np.c_[groups * rng.normal(50, 3, 400), rng.normal(size=400)]
    assert ari(groups, FuzzyKPrototypes(2, random_state=0).fit_predict(X)) == 1


def test_a_new_value_in_a_two_valued_column_counts_as_the_nearer():
    X, groups, _ = four_columns(300)
    model = FuzzyKPrototypes(3, random_state=0).fit(np.c_[X, np.where(groups, 10, 50)])
    u = model.predict_proba([[np.nan] * 4 + [dose] for dose in (10, 10.01, 50, 60)])
    assert_allclose(u[[0, 2]], u[[1, 3]])
    assert abs(u[0] - u[2]).max() > 0.9


def test_measurements_held_as_text_are_numbers_or_an_error():
    X, groups, _ = four_columns(300)
    text = X.astype(str)
    assert ari(groups, FuzzyKPrototypes(3, random_state=0).fit_predict(text)) > 0.9
    text.iloc[250, 2] = "high"
    with pytest.raises(ValueError, match="Column 2, row 250: 'high' is not a number"):
        FuzzyKPrototypes(3).fit(text)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_a_two_valued_number_may_stand_in_any_column(form):
    X, _, rng = four_columns(300)
    X, flag = X * [1, 10, 100, 1000], rng.integers(2, size=300)
    last, first = (
        FuzzyKPrototypes(3, random_state=0).fit(form(table))
        for table in (np.c_[X, flag], np.c_[flag, X])
    )
    assert_allclose(first.memberships_, last.memberships_, atol=1e-9)
