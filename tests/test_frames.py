"""One table in every form gives one result, and `predict` matches names and meanings."""

import dataclasses
import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, read_table
from sfumato.metrics import ari
from sfumato.reading import how_read

each = pytest.mark.parametrize
CASES = Path(__file__).parent / "cases"
ALL = [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes]
CATEGORICAL = [FuzzyKModes, FuzzyKPrototypes]
GROUPS = np.arange(90) % 2

FORMS = {
    "pandas": pd.read_csv,
    "pandas on Arrow": lambda path: pd.read_csv(path, dtype_backend="pyarrow"),
    "pandas as text": lambda path: pd.read_csv(path, dtype=str),
    "Polars": lambda path: pl.read_csv(path, infer_schema_length=None),
    "lazy Polars": lambda path: pl.scan_csv(path, infer_schema_length=None),
    "Arrow": pyarrow.csv.read_csv,
    "Dask": lambda path: dd.from_pandas(pd.read_csv(path), 3),
    "Dask of a read table": lambda path: dd.from_pandas(read_table(path), 3),
}


def fit(kind, X):
    return kind(2, n_init=2, random_state=0).fit(X)


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    rng = np.random.default_rng(0)
    level = 3 * GROUPS + rng.integers(2, size=90)
    frame = pd.DataFrame(
        {
            "customer_id": rng.integers(1000, 1030, 90),
            "seen": rng.choice(["2024-01-31", "2024-02-29"], 90),
            "price": [f"${1000 + 250 * step:,.2f}" for step in level],
            "span": [f"({step}, {2 * step + 1.5}]" for step in level],
            "t_min": level,
            "t_max": level + 4,
            "remark": [f"remark {i}" for i in range(90)],
        }
    )
    path = tmp_path_factory.mktemp("frames") / "orders.csv"
    frame.to_csv(path, index=False)
    return path


@each("kind", ALL)
@each("form", FORMS)
def test_every_form_gives_the_same_roles_and_clusters(orders, kind, form):
    expected, model = fit(kind, read_table(orders)), fit(kind, FORMS[form](orders))
    ignored = {"customer_id": "identifier", "seen": "date", "remark": "identifier"}
    assert model.ignored_columns_ == expected.ignored_columns_ == ignored
    assert model._schema.kinds == expected._schema.kinds
    assert ari(expected.labels_, np.asarray(model.labels_)) == 1
    assert model.objective_ == pytest.approx(expected.objective_, rel=1e-3)


@each("kind", ALL)
def test_a_model_of_one_form_predicts_the_other(orders, kind):
    tables = [read_table(orders), pd.read_csv(orders)]
    for fitted, other in (tables, tables[::-1]):
        model = fit(kind, fitted)
        assert_allclose(model.predict_proba(other), model.memberships_)
        assert_allclose(model.predict_proba(model._schema.frame(other)), model.memberships_)


@pytest.mark.filterwarnings("ignore:Column .* is read as missing")
@each("form", ["pandas", "Polars"])
@each(
    "case",
    [
        "age_bands",
        "anchored_scale",
        "bracketed_losses",
        "identifiers",
        "not_identifiers",
        "igap",
        "multiple_choice",
        "r_na",
        "sentinel",
        "sentinel_float",
        "text_intervals",
        "tick_boxes",
    ],
)
def test_the_cases_as_frames(case, form):
    path = CASES / f"{case}.csv"
    expected = fit(FuzzyKPrototypes, read_table(path))
    model = fit(FuzzyKPrototypes, FORMS[form](path))
    assert model.ignored_columns_ == expected.ignored_columns_
    assert model._schema.orders == expected._schema.orders
    assert_allclose(model.memberships_, expected.memberships_, atol=1e-6)
    assert_allclose(expected.predict_proba(FORMS[form](path)), expected.memberships_, atol=1e-6)
    assert how_read(pd.read_csv(path))["kind"].equals(how_read(read_table(path))["kind"])


@each("kind", ALL)
@each(
    "change",
    [
        lambda t: t.join(pd.DataFrame({"one": 1}, t.index)).drop(columns="one"),
        lambda t: t.merge(pd.DataFrame({"seen": ["2024-01-31", "2024-02-29"]})),
        lambda t: pd.concat([t, t, t]),
        lambda t: t.rename(columns={"customer_id": "a", "seen": "b", "remark": "c", "price": "d"}),
    ],
    ids=["join", "merge", "concat", "rename"],
)
def test_roles_outlast_attrs(orders, kind, change):
    table = read_table(orders, kinds={"price": "text"})
    table.attrs.clear()
    table = change(table)
    assert list(fit(kind, table).ignored_columns_) == list(table.columns[[0, 1, 2, 5]])


def test_a_frame_is_accounted_for_as_its_file_is(orders):
    for frame in (pd.read_csv(orders), pl.read_csv(orders)):
        assert how_read(frame)["kind"].equals(how_read(read_table(orders))["kind"])


def test_no_ignored_column_is_needed_later(orders):
    X = pd.read_csv(orders).assign(same=7)
    model = fit(FuzzyKPrototypes, X)
    assert_array_equal(model.predict(X.drop(columns=[*model.ignored_columns_])), model.labels_)
    X = X[["customer_id", "price"]]
    means = fit(FuzzyKMeans, X)
    assert_array_equal(FuzzyKMeans(2, init=means.cluster_centers_).fit_predict(X), means.labels_)


def test_a_chosen_number_stays_one(orders):
    table = read_table(orders, kinds={"customer_id": "number", "t_min": "number"})
    table.attrs.clear()
    model = fit(FuzzyKMeans, table)
    assert list(model.ignored_columns_) == ["seen", "remark"]
    assert model.cluster_centers_.shape == (2, 5)


def test_a_cell_of_spaces_is_a_gap_among_numbers():
    X = pd.DataFrame({"paid": [" ", *(f"{50 * group + i / 9}" for i, group in enumerate(GROUPS))]})
    model = fit(FuzzyKPrototypes, X.assign(visits=[" ", *map(str, GROUPS + np.arange(90) % 3)]))
    assert list(model._schema.kinds.values()) == ["number", "number"]
    assert ari(GROUPS, model.labels_[1:]) == 1


def test_a_code_for_a_gap_is_never_clustered_in_silence():
    X = pd.read_csv(CASES / "sentinel_float.csv")
    with pytest.warns(UserWarning, match="'age': -999 is read as missing"):
        model = fit(FuzzyKPrototypes, X)
    assert_allclose(model.predict_proba(X.replace(-999, np.nan)), model.memberships_)
    with pytest.warns(UserWarning, match=r"'age' holds -999.*Float64"):
        few = fit(FuzzyKMeans, X)
    assert_allclose(few.cluster_centers_, fit(FuzzyKMeans, X.to_numpy()).cluster_centers_)
    assert_allclose(few.cluster_centers_, fit(FuzzyKMeans, X.astype("Float64")).cluster_centers_)
    X.loc[:20, "age"] = -999
    with pytest.raises(ValueError, match=r"'age' holds -999.*Float64"):
        fit(FuzzyKMeans, X)


def test_a_mean_and_its_error_are_an_interval_and_dummies_are_not(tmp_path):
    X = pd.DataFrame({"mean x": GROUPS + 0.5, "x error": GROUPS / 9})
    X = X.assign(risk_low=np.arange(90) == 0, risk_high=GROUPS).astype(float)
    X.to_csv(tmp_path / "x.csv", index=False)
    model, expected = fit(FuzzyKMeans, X), fit(FuzzyKMeans, read_table(tmp_path / "x.csv"))
    assert model.cluster_radii_.any(axis=0).tolist() == [True, False, False]
    assert_allclose(model.memberships_, expected.memberships_)
    assert fit(FuzzyKMeans, X.astype("Float64")).cluster_centers_.shape == (2, 4)


def test_codes_as_text_are_a_choice_unless_every_cell_is_text():
    X = pd.DataFrame({"x": GROUPS + np.arange(90) / 99, "grade": GROUPS, "stage": 10 * GROUPS})
    assert set(how_read(X.astype(str))["kind"]) == {"number"}
    assert how_read(X.astype({"grade": str, "stage": str}))["kind"].tolist() == [
        "number",
        "category",
        "category",
    ]
    assert set(how_read(X.drop(columns="x").astype(str))["kind"]) == {"category"}


def test_modes_match_prices_by_value_and_keep_them_as_typed():
    numbers = pd.DataFrame({"price": 1000.0 + 250 * GROUPS, "size": GROUPS})
    typed = numbers.assign(price=numbers["price"].map("${:,.2f}".format))
    typed.loc[:1, "price"] = ["$1000", "$1250"]
    model = fit(FuzzyKModes, typed)
    assert sorted(model.modes_["price"]) == ["$1,000.00", "$1,250.00"]
    assert len(model.category_probabilities_.loc["price"]) == 2
    assert_allclose(model.predict_proba(numbers), model.memberships_)
    assert_allclose(fit(FuzzyKModes, numbers).predict_proba(typed), model.memberships_)


def test_a_code_for_a_gap_may_first_appear_in_predict():
    X = pd.DataFrame(
        {
            "age": 30 + 30 * GROUPS + np.arange(90) % 7,
            "score": 92 + 6 * GROUPS + np.arange(90) % 4 // 2,
        }
    )
    model = fit(FuzzyKPrototypes, X)
    later = X.assign(age=X["age"].mask(X.index < 4, -999))
    with pytest.warns(UserWarning, match=r"'age': -999 is read as missing"):
        assert_allclose(
            model.predict_proba(later), model.predict_proba(later.replace(-999, np.nan))
        )
    # Alone among low scores 99 looks like a code, but the fit saw it as a score.
    few = pd.DataFrame({"age": 45, "score": [92, 93, 99, 99]})
    assert_allclose(model.predict_proba(few)[2], model.predict_proba(few[2:3])[0])
    assert model.is_outlier(later)[:4].all()
    declared = fit(FuzzyKPrototypes, X.astype("Float64"))
    assert declared.score(later) < declared.score(later.replace(-999, np.nan)) - 10


@pytest.mark.filterwarnings("ignore:Column .* is read as missing")
def test_a_new_code_is_a_gap_whatever_rows_are_beside_it():
    X = pd.DataFrame(
        {"age": 30.5 + 30 * GROUPS + np.arange(90) % 7, "score": GROUPS + np.arange(90) / 400}
    )
    model = fit(FuzzyKPrototypes, X)
    expected = model.predict_proba(X.assign(age=np.nan))
    coded = X.assign(age=np.float32(-999.9))
    assert_allclose(model.predict_proba(coded), expected)
    assert_allclose(model.predict_proba(coded[:1]), expected[:1])
    assert_allclose(model.predict_proba(dd.from_pandas(coded, 9)).compute(), expected)


@pytest.mark.filterwarnings("error")
def test_nines_are_numbers_where_the_fit_saw_their_like():
    prices = np.r_[np.linspace(20, 60, 1990), np.linspace(700, 1300, 10)]
    model = fit(FuzzyKPrototypes, pd.DataFrame({"price": prices}))
    assert (model.predict(pd.DataFrame({"price": [998, 999, 1000]})) == model.labels_[-1]).all()


@each("kind", ALL)
def test_columns_may_have_names_of_several_levels(kind):
    X = pd.DataFrame({("shop", "first"): [f"shop {i}" for i in range(90)], ("sold", "sum"): GROUPS})
    X.index = pd.Index([[i] for i in range(90)], tupleize_cols=False)
    assert ari(GROUPS, fit(kind, X).labels_) == 1


def test_a_category_matches_its_text_but_not_another_unit():
    bands = pd.DataFrame(
        {"band": pd.cut(6 * GROUPS + 1, [0, 5, 10]), "mass": np.where(GROUPS, "5 kg", "10 kg")}
    )
    model = fit(FuzzyKModes, bands)
    assert_array_equal(model.predict(bands.astype(str)), model.labels_)
    with pytest.raises(ValueError, match=r"'mass'.*never saw"):
        model.predict(bands.replace({"5 kg": "5 lb", "10 kg": "10 lb"}))


def test_an_accountants_dash_is_zero_on_its_own():
    X = pd.DataFrame(
        {"paid": [" $ -   ", *(f" $ {40 * group + i / 9:.2f} " for i, group in enumerate(GROUPS))]}
    )
    model = fit(FuzzyKMeans, X)
    assert_allclose(model.predict_proba(X[:1]), model.predict_proba(pd.DataFrame({"paid": [0]})))


def test_the_schema_records_the_order_as_plain_data():
    sizes = pd.Categorical(np.resize(["S", "M", "L"], 90), ["S", "M", "L"], ordered=True)
    X = pd.DataFrame(
        {"size": sizes, "likes": np.resize(["Agree", "Other", "Disagree", "Neutral"], 90)}
    )
    schema = fit(FuzzyKPrototypes, X)._schema
    assert schema.orders == {0: ["S", "M", "L"], 1: ["Disagree", "Neutral", "Agree"]}
    assert schema.labels[1] == ["Disagree", "Neutral", "Agree", "Other"]
    assert json.loads(json.dumps(dataclasses.asdict(schema)))["names"] == ["size", "likes"]


def coded():
    return pd.DataFrame(
        {
            "name": [f"row {i}" for i in range(90)],
            "code": pd.Categorical(GROUPS + 1),
            "colour": np.where(GROUPS, "Red", "Blue"),
            "sex": np.where(GROUPS, "F", "M"),
            "flag": GROUPS == 1,
        }
    )


@each("kind", CATEGORICAL)
@each(
    "change",
    [
        lambda X: X.astype(str),
        lambda X: X.assign(code=GROUPS + 1.0, flag=GROUPS),
        lambda X: X.assign(colour=" " + X["colour"].str.upper(), sex=X["sex"].str.lower()),
        lambda X: X.drop(columns="name").iloc[:, ::-1].assign(more=1),
        lambda X: dd.from_pandas(X.astype({"flag": object}), 2),
        lambda X: pl.from_pandas(X.astype({"code": int}).iloc[:, ::-1]),
        lambda X: pa.Table.from_pandas(X.iloc[:, ::-1]),
    ],
    ids=["text", "numbers", "case", "columns", "Dask", "Polars", "Arrow"],
)
def test_predict_matches_columns_by_name_and_values_by_meaning(kind, change):
    model = fit(kind, coded())
    assert_allclose(np.asarray(model.predict_proba(change(coded()))), model.memberships_)


@each("kind", CATEGORICAL)
def test_a_column_that_is_mostly_unseen_is_named(kind):
    model = fit(kind, coded())
    with pytest.raises(ValueError, match=r"'colour': 90 of 90 cells .* such as 'Blau'"):
        model.predict(coded().assign(colour=np.where(GROUPS, "Rot", "Blau")))
    for few_or_gaps in (coded()[:2].assign(colour="Green"), coded().assign(colour="NA")):
        assert_array_equal(model.predict(few_or_gaps), model.labels_[: len(few_or_gaps)])


def test_predict_names_a_word_among_numbers_by_its_row():
    X = pd.DataFrame({"x": GROUPS + np.linspace(0, 0.1, 90)}, index=range(100, 190))
    model = fit(FuzzyKMeans, X)
    assert_array_equal(model.predict(X.astype(str)), model.labels_)
    with pytest.raises(ValueError, match="'x', row 100: 'high' is not a number"):
        model.predict(X.assign(x="high"))


@each("estimator", ALL)
def test_a_repeated_name_is_refused_by_name(estimator):
    table = pd.DataFrame([[1, 2, 3], [2, 1, 3], [3, 3, 1]] * 5, columns=["a", "b", "a"])
    with pytest.raises(ValueError, match="more than one column 'a'"):
        estimator(2).fit(table)


def test_a_column_joined_without_a_name_is_clustered():
    groups = np.arange(40) % 2
    noise = np.random.default_rng(0).normal(size=(2, 40))
    named = pd.DataFrame({"x": noise[0], "y": 9 * groups + noise[1]})
    joined = pd.concat([named[["x"]], pd.Series(named["y"].to_numpy())], axis=1)
    model = FuzzyKPrototypes(2, random_state=0).fit(named)
    assert list(model.feature_names_in_) == ["x", "y"]
    expected = model.memberships_
    assert_allclose(model.fit(joined).predict_proba(joined.iloc[:, ::-1]), expected)
    assert model.n_features_in_ == 2
    assert not hasattr(model, "feature_names_in_")
