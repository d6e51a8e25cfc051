"""The rows that the reader leaves out of a file are left out of its frame too."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sfumato
from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, Report, datasets, selection
from sfumato._columns.table import Table
from sfumato._rows.ignored import ignored_rows
from sfumato.reading import how_read, read_file

each = pytest.mark.parametrize
pytestmark = pytest.mark.filterwarnings("ignore:Left out")
CASES = Path(__file__).parent / "cases"
FORMS = {
    "pandas": pd.read_csv,
    "pandas on Arrow": lambda path: pd.read_csv(path, dtype_backend="pyarrow"),
    "Polars": lambda path: pl.read_csv(path, infer_schema_length=None),
    "Arrow": pyarrow.csv.read_csv,
    "Dask": lambda path: dd.from_pandas(pd.read_csv(path), 3),
}


def fit(kind, X, **settings):
    return kind(2, n_init=2, random_state=0, **settings).fit(X)


def assert_as_the_file(kind, path, frame):
    reading = read_file(path)
    expected, model = fit(kind, reading.table), fit(kind, frame)
    rows = reading.cells.index.to_numpy() - 2
    labels, memberships = np.asarray(model.labels_), np.asarray(model.memberships_)
    assert list(model.ignored_rows_) == np.setdiff1d(range(len(labels)), rows).tolist()
    assert_allclose(memberships[rows], expected.memberships_, atol=1e-6)
    assert_array_equal(np.asarray(model.predict(frame)), labels)
    if len(reading.recipe["header"]) == 1:  # or else the frame has other names
        assert_array_equal(np.asarray(expected.predict(frame)), labels)
    return model


@each("form", FORMS)
@each(
    ("kind", "case"),
    [
        (FuzzyKPrototypes, "total_labelled"),
        (FuzzyKPrototypes, "total_unlabelled"),
        (FuzzyKMeans, "mean_rows"),
        (FuzzyKMeans, "subtotals"),
        (FuzzyKMeans, "lab_units_row"),
        (FuzzyKModes, "repeated_header"),
        (FuzzyKModes, "qualtrics_words"),
        (FuzzyKPrototypes, "qualtrics_numbers"),
        (FuzzyKPrototypes, "surveymonkey_matrix"),
    ],
)
def test_a_frame_is_clustered_as_its_file_is(kind, case, form):
    path = CASES / f"{case}.csv"
    model = assert_as_the_file(kind, path, FORMS[form](path))
    ignored = list(model.ignored_rows_)
    assert (np.asarray(model.labels_)[ignored] == -1).all()
    assert not np.asarray(model.memberships_)[ignored].any()


@pytest.fixture
def sheet(tmp_path):
    """Years, a pasted header, a total, blank rows and a source."""
    rng = np.random.default_rng(0)
    body = np.c_[
        2015 + np.arange(40) % 5, rng.integers(10, 20, (40, 2)) + np.repeat([[0], [30]], 20, 0)
    ]
    lines = [",".join(map(str, row)) for row in body]
    total = f"Total,{body[:, 1].sum()},{body[:, 2].sum()}"
    names = "year,sold,returned"
    path = tmp_path / "sheet.csv"
    path.write_text(
        "\n".join([names, *lines[:9], names, *lines[9:], total, ",,", ",,", "Source: our shops,,"])
    )
    return path


@each("kind", [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes])
def test_every_sort_of_row_is_counted(sheet, kind):
    with pytest.warns(UserWarning, match=r"no data, by position: 9 \(header\)") as caught:
        fit(kind, pd.read_csv(sheet))
    assert len([each for each in caught if "Left out" in str(each.message)]) == 1
    model = assert_as_the_file(kind, sheet, pd.read_csv(sheet))
    assert model.ignored_rows_ == {
        9: "header",
        41: "summary",
        42: "blank",
        43: "blank",
        44: "footnote",
    }
    assert (model.labels_[42] == -1) == (kind is FuzzyKMeans)  # the others take gaps


def test_everything_by_row_follows_the_whole_frame(sheet, tmp_path):
    X = pd.read_csv(sheet)
    model = fit(FuzzyKMeans, X, prototype="medoid")
    assert_allclose(X.iloc[model.medoid_indices_].astype(float), model.cluster_centers_)
    assert len(model.embed(X)) == len(model.is_outlier(X)) == len(model.is_label_stable(X)) == 45
    assert model.score(X) == pytest.approx(-model.objective_)
    weights = np.arange(45) % 3
    kept = np.flatnonzero(model.labels_ >= 0)
    plain = FuzzyKMeans(2, random_state=0).fit(
        X.iloc[kept].astype(int), sample_weight=weights[kept]
    )
    assert_allclose(
        FuzzyKMeans(2, random_state=0).fit(X, sample_weight=weights).cluster_centers_,
        plain.cluster_centers_,
    )
    model.save(tmp_path / "model.json")
    assert_array_equal(sfumato.load(tmp_path / "model.json").predict(X), model.labels_)


def test_reports_leave_them_out(sheet):
    X = pd.read_csv(sheet).dropna(how="all")
    model = fit(FuzzyKPrototypes, X)
    report = Report(model, X)
    assert len(report.rows) == 40
    assert "3 rows that are no data" in report._repr_html_()
    assert how_read(X)["kind"].equals(how_read(read_file(sheet).table)["kind"])


def test_other_columns_and_other_readers_do_not_hide_them(sheet):
    X = pd.read_csv(sheet)
    model = fit(FuzzyKPrototypes, X)
    for other in (X.assign(source="north"), pyarrow.csv.read_csv(sheet)):
        assert fit(FuzzyKPrototypes, other).ignored_rows_ == model.ignored_rows_
    assert_array_equal(model.predict(X.iloc[:, ::-1].assign(n=range(45))), model.labels_)


def test_indices_do_not_count_them(sheet):
    X, table = pd.read_csv(sheet), read_file(sheet).table
    found, expected = (
        selection.sweep_clusters(FuzzyKPrototypes(random_state=0), each, [2], 1)
        for each in (X, table)
    )
    pd.testing.assert_frame_equal(found, expected)
    assert fit(FuzzyKMeans, X).xie_beni(X) == pytest.approx(fit(FuzzyKMeans, table).xie_beni(table))


def shops():
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(
        rng.normal([130, 28, 40], [30, 5, 10], (60, 3)).round(1), columns=["a", "b", "c"]
    )
    return numbers.set_axis([f"shop {i}" for i in range(60)])


def test_the_margins_and_statistics_that_pandas_adds():
    X = shops().set_axis([2020, 2021, 2022], axis="columns")
    assert list(ignored_rows(Table(pd.concat([X, X.describe()])))) == [*range(60, 68)]
    assert list(ignored_rows(Table(pd.concat([X, X.sum().to_frame("All").T])))) == [60]


@each("label", ["{} total", "{}"])
def test_subtotals_above_their_groups(tmp_path, label):
    X = shops()
    groups = {"North": X[:20], "South": X[20:45], "West": X[45:]}
    parts = [
        pd.concat([rows.sum().to_frame(label.format(name)).T, rows])
        for name, rows in groups.items()
    ]
    pivot = pd.concat([*parts, X.sum().to_frame("Grand Total").T]).round(1)
    assert list(ignored_rows(Table(pivot))) == [0, 21, 47, 63]
    pivot.to_csv(tmp_path / "pivot.csv", index_label="shop")
    assert len(read_file(tmp_path / "pivot.csv").table) == 60


def test_rows_that_only_resemble_them_stay():
    X = shops().reset_index(names="shop")
    near_the_mean = X.copy()
    near_the_mean.loc[59] = ["Media Markt", *(X[["a", "b"]].mean().add([2, 0.4])).round(1), 12]
    unfinished = X.copy()
    unfinished.loc[58:, ["a", "b", "c"]] = np.nan
    answers = pd.DataFrame({"name": [None, *X["shop"]], "pet": ["Fish", *["Cat", "Dog"] * 30]})
    for frame in (near_the_mean, unfinished, answers):
        assert not ignored_rows(Table(frame))


@each("labels", [["Good", "Poor", "Average"], ["none", "25%", "50%"]])
def test_an_answer_that_the_fit_knows_marks_no_row(labels):
    X = pd.DataFrame({"rating": labels * 20, "price": np.resize([120, 80, 100, 95, 105], 60)})
    assert (fit(FuzzyKPrototypes, X).predict(X[:3]) >= 0).all()


def test_a_typed_file_loses_its_total_as_a_text_file_does(tmp_path):
    X = shops()
    pd.concat([X, X.sum().to_frame("Total").T]).reset_index().to_parquet(tmp_path / "x.parquet")
    reading = read_file(tmp_path / "x.parquet")
    assert len(reading.table) == len(reading.cells) == 60
    assert "Left out as no data, 1 in all: row 61." in reading.notes


def test_years_beside_words_under_merged_names(tmp_path):
    rows = [f"{i},{i + 2},{3 * i + 0.5},{i % 7}" for i in (4, 9, 5, 7, 3)]
    (tmp_path / "x.csv").write_text(
        "\n".join(["Height,Height,Yield,Yield", "min,max,2023,2024", *rows])
    )
    assert list(read_file(tmp_path / "x.csv").table) == ["Height", "Yield: 2023", "Yield: 2024"]


def test_a_label_alone_leaves_no_row_out():
    assert not fit(FuzzyKPrototypes, pd.read_csv(CASES / "resection.csv")).ignored_rows_


@each("name", datasets.names())
def test_no_row_of_real_data_is_left_out_in_any_order(name):
    X, _ = datasets.load(name)
    for seed in range(10):
        rows = X.sample(min(len(X), 15 * 2**seed), random_state=seed)
        assert set(ignored_rows(Table(rows)).values()) <= {"blank"}


@each("seed", range(10))
def test_any_small_frame_can_be_searched(seed):
    rng = np.random.default_rng(seed)
    cells = ["Total", "a", "b", "", None, "1", "2.5", "25%", "Source: x", "mg/L", 1, 3.0, True]
    pools = [
        np.array(cells, object),
        pd.array(["a", "b", "", None, "Mean", "7"], "string"),
        pd.array([1, 2, 3, None], "Int64"),
        pd.array([True, None], "boolean"),
        pd.Categorical(["a", "Total", None]),
        pd.to_datetime(["2024-01-31", None]).array,
        pd.arrays.IntervalArray.from_tuples([(0, 1), None]),
        np.array([0, 1, 2, np.nan, 1e99]),
    ]
    for _ in range(40):
        n_rows = rng.integers(1, 15)
        chosen = [pools[at] for at in rng.integers(len(pools), size=rng.integers(1, 5))]
        columns = [pool.take(rng.integers(len(pool), size=n_rows)) for pool in chosen]
        frame = pd.DataFrame(dict(zip("abcd", columns, strict=False)))
        ignored = ignored_rows(Table(frame))
        assert set(ignored) < set(range(n_rows))
