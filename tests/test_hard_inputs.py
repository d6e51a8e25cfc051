"""Awkward tables in memory, on every estimator that they apply to."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, intervals, read_table
from sfumato.metrics import ari

each = pytest.mark.parametrize
ALL = [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes]
NUMERIC = [FuzzyKMeans, FuzzyKPrototypes]
CATEGORICAL = [FuzzyKModes, FuzzyKPrototypes]
GROUPS = np.arange(600) % 3


def numbers():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(600, 3)) + 6 * np.eye(3)[GROUPS], columns=list("abc"))


def answers():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((600, 8)) < 0.8, GROUPS[:, None], rng.integers(3, size=(600, 8)))
    return pd.DataFrame(np.array(["x", "y", "z"])[codes], columns=list("abcdefgh"))


def table_for(kind):
    return answers() if kind is FuzzyKModes else numbers()


def fit(kind, X, k=3, **settings):
    return kind(k, random_state=0, **settings).fit(X)


@each("kind", CATEGORICAL)
@each("cells", [["a", None, "b"], [1, "x", 2], [True, pd.NA, False], [1.5, np.nan, "2.5"]])
@each("form", [pd.DataFrame, lambda rows: np.array(rows, dtype=object), list])
def test_columns_of_mixed_types_and_gaps_fit(kind, cells, form):
    X = form([[cell, side] for cell, side in zip(cells, "lrr", strict=True)] * 10)
    model = fit(kind, X, 2)
    assert ari([0, 1, 1] * 10, model.labels_) == 1
    assert_array_equal(model.predict(X), model.labels_)


def test_a_gap_is_a_category_for_modes_and_skipped_for_prototypes():
    X = answers().assign(note=np.where(GROUPS == 0, None, np.tile(["p", "q"], 300)))
    modes = fit(FuzzyKModes, X)
    assert pd.isna(modes.modes_.loc[modes.labels_[0], "note"])
    assert modes.category_probabilities_.loc["note"].shape == (3, 3)
    profiles = fit(FuzzyKPrototypes, X).profiles_
    assert set(profiles.loc[profiles["column"] == "note", "category"]) == {"p", "q"}


def test_a_gap_for_kmeans_points_to_prototypes():
    X = numbers()
    X.loc[7, "b"] = np.nan
    for table in (X, X.astype("Float64"), intervals.from_center_radius(X, 1.0)):
        with pytest.raises(ValueError, match=r"'b', row 7 .*FuzzyKPrototypes"):
            fit(FuzzyKMeans, table)


def test_words_for_kmeans_name_the_column_and_dates_are_left_out():
    with pytest.raises(ValueError, match=r"'d', row 0 holds 'x'.*FuzzyKPrototypes"):
        fit(FuzzyKMeans, numbers().assign(d="x"))
    for date in (pd.Timestamp("2020-01-01"), pd.Period("2020"), "2020-01-01"):
        assert fit(FuzzyKMeans, numbers().assign(d=date)).ignored_columns_ == {"d": "date"}
    for cells in (pd.cut(GROUPS, 2), 1j):
        with pytest.raises(ValueError, match="'d', row 0"):
            fit(FuzzyKMeans, numbers().assign(d=cells))


def test_masked_cells_are_gaps():
    X = np.ma.masked_greater(numbers().to_numpy(), 7)
    with pytest.raises(ValueError, match="is missing"):
        fit(FuzzyKMeans, X)
    assert fit(FuzzyKPrototypes, X).objective_ == fit(FuzzyKPrototypes, X.filled(np.nan)).objective_


@each("kind", ALL)
@each("infinity", [np.inf, -np.inf])
@each("dtype", [float, object, "Float64"])
def test_an_infinity_names_its_cell(kind, infinity, dtype):
    X = numbers().round().set_axis(range(100, 700))
    model = fit(kind, X)
    X.loc[107, "b"] = infinity
    for call in (kind().fit, model.predict):
        with pytest.raises(ValueError, match="'b', row 107 is infinite"):
            call(X.astype(dtype))
    with pytest.raises(ValueError, match="Column 1, row 7 is infinite"):
        kind().fit(X.to_numpy())


@each("kind", CATEGORICAL)
@each("dtype", [object, "category"])
def test_an_infinity_among_categories_names_its_cell(kind, dtype):
    X = answers().astype(object)
    X.loc[5, "c"] = np.inf
    with pytest.raises(ValueError, match="'c', row 5 is infinite"):
        fit(kind, X.astype(dtype))


@each("kind", NUMERIC)
def test_inverted_bounds_name_their_cell_in_any_block(kind):
    X = np.random.default_rng(0).random((90_000, 2, 1)) + np.array([0, 1])
    X[[70_001, 80_000], 1] = [2, 1]
    with pytest.raises(ValueError, match="Column 1, row 70001 has its lower bound above"):
        fit(kind, X)


@each("kind", ALL)
@each("repeats", [1, 10_000])
def test_more_clusters_than_distinct_rows(kind, repeats):
    cells = [0.0, -0.0, 1.0, 1.0] if kind is FuzzyKMeans else list("aabb")
    with pytest.raises(ValueError, match="2 distinct rows"):
        fit(kind, pd.DataFrame({"x": cells * repeats}))


@each("kind", [FuzzyKMeans, FuzzyKModes])
def test_a_distinct_row_too_rare_for_the_sample_still_gets_a_cluster(kind):
    X = np.r_[np.zeros(50_000), 1, np.full(50_000, 2)][:, None]
    settings = {} if kind is FuzzyKMeans else {"distance": "hamming"}
    assert sorted(np.bincount(fit(kind, X, **settings).labels_)) == [1, 50_000, 50_000]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each("kind", ALL)
def test_one_far_value_beside_a_constant_category(kind):
    X = pd.DataFrame({"x": [0, 0.1, 0.2, 0.3, 1000], "c": 1 if kind is FuzzyKMeans else "a"})
    model = fit(kind, X, 4)
    assert_allclose(model.memberships_.sum(axis=1), 1)
    if kind is FuzzyKMeans:
        assert len(set(model.labels_)) == 4


@each("membership", ["entropy", "power", "crisp"])
@each("X", [[[0], [0], [1], [1]], [[[0, 1]], [[0, 1]], [[4, 7]], [[4, 7]]]])
def test_a_perfect_fit_has_memberships_of_0_and_1(membership, X):
    u = fit(FuzzyKMeans, X, 2, membership=membership).memberships_
    assert_allclose(u, [[1, 0], [1, 0], [0, 1], [0, 1]], atol=1e-12)


@each("name", FuzzyKModes.VARIANTS)
def test_a_perfect_categorical_fit_has_memberships_of_0_and_1(name):
    u = FuzzyKModes.variant(name).fit([[0], [0], [1], [1]]).memberships_
    assert_allclose(u[:, u[0].argsort()], [[0, 1], [0, 1], [1, 0], [1, 0]], atol=1e-12)


def test_a_perfect_mixed_fit_has_memberships_of_0_and_1():
    u = fit(FuzzyKPrototypes, [[0], [0], [1], [1]], 2).memberships_
    assert_allclose(u[:, u[0].argsort()], [[0, 1], [0, 1], [1, 0], [1, 0]], atol=1e-4)


def test_wide_tables():
    X, groups = make_blobs(100, 200, centers=5, cluster_std=6, random_state=0)
    for model in (fit(FuzzyKMeans, X, 5), fit(FuzzyKMeans, X, 5, membership="power")):
        assert ari(groups, model.labels_) == 1
        assert model.memberships_.max(axis=1).min() > 0.9
    assert ari(groups, fit(FuzzyKPrototypes, X, 5).labels_) == 1
    assert ari(groups, fit(FuzzyKModes, X > 0, 5).labels_) == 1
    with pytest.warns(ConvergenceWarning) as caught:
        fit(FuzzyKMeans, X, 5, membership="power", fuzziness=2)
    assert "merged" in str(caught[0].message)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each(
    "model",
    [
        *(FuzzyKMeans(3, membership="power", fuzziness=m) for m in (1.0001, 1e6)),
        *(FuzzyKMeans(3, fuzziness=p) for p in (1e-9, 1e-300, 1e300)),
        *(FuzzyKModes.variant(name, 3, fuzziness=1.001) for name in FuzzyKModes.VARIANTS),
        *(FuzzyKModes.variant(name, 3, fuzziness=50) for name in FuzzyKModes.VARIANTS),
    ],
)
def test_extreme_fuzziness_stays_finite(model):
    model.set_params(random_state=0).fit(table_for(type(model)))
    assert_allclose(model.memberships_.sum(axis=1), 1)
    assert np.isfinite(model.objective_history_).all()


@each(
    ("kind", "settings"),
    [
        *((kind, {"n_clusters": bad}) for kind in ALL for bad in (0, 2.5, "3", True, None)),
        *((kind, {name: -1}) for kind in ALL for name in ("n_init", "max_iter", "tol")),
        *((kind, {"random_state": "seed"}) for kind in ALL),
        *((FuzzyKMeans, {"fuzziness": bad}) for bad in (0, -1, np.nan, np.inf, "high")),
        (FuzzyKMeans, {"fuzziness": 1, "membership": "power"}),
        (FuzzyKMeans, {"membership": "soft"}),
        (FuzzyKMeans, {"radius_weight": 0.6}),
        (FuzzyKMeans, {"scale": "z"}),
        (FuzzyKMeans, {"init": "cao"}),
        (FuzzyKMeans, {"init": np.zeros((3, 3))}),
        (FuzzyKModes, {"fuzziness": 1}),
        (FuzzyKModes, {"distance": "euclidean"}),
        (FuzzyKModes, {"weighted": "no"}),
        (FuzzyKModes, {"within_share": 2}),
        (FuzzyKModes, {"init": [["x"] * 8, ["unheard of"] * 8]}),
        (FuzzyKPrototypes, {"categorical": ["nothing"]}),
    ],
)
def test_a_bad_setting_is_named(kind, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        kind(**settings).fit(table_for(kind))


@each("kind", NUMERIC)
def test_offsets_and_units_change_nothing(kind):
    X = numbers().round()
    expected = fit(kind, X).memberships_
    for changed in (X + 1e9, X * [1e-12, 1, 1e12], X.astype("float32"), X.astype("int8")):
        assert_allclose(fit(kind, changed).memberships_, expected, atol=1e-4)


@each("kind", ALL)
def test_a_constant_column_is_ignored(kind):
    X = table_for(kind)
    assert_allclose(fit(kind, X.assign(same=7)).memberships_, fit(kind, X).memberships_, atol=1e-9)


def test_prototypes_clusters_constant_centres_on_their_radii():
    X = intervals.from_center_radius(np.zeros((600, 3)), numbers().to_numpy() + 5)
    assert ari(GROUPS, fit(FuzzyKPrototypes, X).labels_) > 0.99


@each("kind", CATEGORICAL)
def test_many_levels_and_identifiers_do_not_decide_the_result(kind):
    X, plain = answers(), fit(kind, answers())
    named = fit(kind, X.assign(name=[f"row {i}" for i in range(600)]))
    assert named.ignored_columns_ == {"name": "identifier"}
    assert_allclose(named.memberships_, plain.memberships_, atol=1e-9)
    town = [f"town {i}" for i in np.random.default_rng(1).integers(300, size=1800)]
    noisy = fit(kind, pd.concat([X] * 3).assign(town=town))
    assert not noisy.ignored_columns_
    assert ari(plain.labels_, noisy.labels_[:600]) > 0.97


@each("kind", CATEGORICAL)
def test_limits_on_levels_spare_identifiers(kind):
    X = pd.concat([answers()] * 60, ignore_index=True)
    assert fit(kind, X.assign(name=X.index.astype(str))).ignored_columns_ == {"name": "identifier"}
    with pytest.raises(ValueError, match="'code' has more than 10,000 categories"):
        fit(kind, X.assign(code="c" + (X.index // 3).astype(str)))


@each("kind", ALL)
def test_limits_on_columns(kind):
    with pytest.raises(ValueError, match="limit is 100,000"):
        fit(kind, np.zeros((3, 100_001)))


@each("kind", NUMERIC)
def test_limits_on_magnitude(kind):
    with pytest.raises(ValueError, match="'a', row 0 is beyond"):
        fit(kind, numbers() * 1e200)


@each("model", [FuzzyKPrototypes(3), *(FuzzyKModes.variant(v, 3) for v in FuzzyKModes.VARIANTS)])
def test_unseen_categories_are_no_evidence(model):
    model.set_params(random_state=0).fit(answers())
    rows = pd.DataFrame([["?"] * 8, ["?"] * 7 + ["y"], ["y"] * 8], columns=list("abcdefgh"))
    u = model.predict_proba(rows)
    assert_allclose(u[0], 1 / 3, atol=0.05)
    assert u[1].argmax() == u[2].argmax()


@each("kind", ALL)
@each("names", [str, ord])
def test_columns_are_matched_by_name(kind, names):
    X = table_for(kind).rename(columns=names)
    model = fit(kind, X)
    other = X.iloc[:, ::-1].copy()
    other.insert(0, names("z"), "extra")
    assert_allclose(model.predict_proba(other), model.memberships_)
    with pytest.raises(ValueError, match=f"no column {names('a')!r}"):
        model.predict(X.iloc[:, 1:])


@each("form", [list, np.array, lambda rows: pd.DataFrame(rows, columns=list("hgfedcba"))])
def test_starting_modes_in_the_datas_own_labels(form):
    model = fit(FuzzyKModes, answers(), init=form([[label] * 8 for label in "zxy"]))
    assert model.modes_["a"].tolist() == ["z", "x", "y"]


@each("kind", ALL)
def test_shapes_that_are_not_tables(kind):
    for flat in (np.arange(9.0), pd.Series(range(9)), list(range(9))):
        with pytest.raises(ValueError, match=r"Reshape your data|2-dimensional"):
            fit(kind, flat)
    for empty in (np.empty((0, 3)), table_for(kind).iloc[:0], table_for(kind).iloc[:, :0]):
        with pytest.raises(ValueError, match=r"0 sample|empty"):
            fit(kind, empty)
    with pytest.raises(ValueError, match=r"\(n, J, 2\)"):
        fit(kind, np.zeros((9, 2, 3)))


@each("kind", ALL)
@each("n_rows", [1, 600])
def test_one_cluster(kind, n_rows):
    model = fit(kind, table_for(kind).iloc[:n_rows], 1)
    assert_array_equal(model.memberships_, np.ones((n_rows, 1)))
    assert model.converged_


@each("kind", ALL)
@each("weights", [np.zeros(600), -np.ones(600), np.full(600, np.nan), np.ones(5)])
def test_bad_weights_leave_the_last_fit_whole(kind, weights):
    X = table_for(kind)
    model = fit(kind, X)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(X.iloc[:, :2], sample_weight=weights)
    with pytest.raises(ValueError, match="distinct"):
        model.fit(X.iloc[:1, :2])
    assert_array_equal(model.predict(X), model.labels_)


@each("kind", CATEGORICAL)
def test_columns_that_the_reader_set_aside_stay_out(kind, tmp_path):
    answers().assign(patient_id=GROUPS).to_csv(tmp_path / "t.csv", index=False)
    assert list(fit(kind, read_table(tmp_path / "t.csv")).ignored_columns_) == ["patient_id"]
