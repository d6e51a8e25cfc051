"""A saved model predicts as the original did: now, in another process, and in every release."""

import datetime
import json
import pickle
import subprocess
import sys
import tomllib
from decimal import Decimal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from customers import customers
from sklearn.exceptions import NotFittedError
from tables import ESTIMATORS, table_for

import sfumato
from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, Report, load
from sfumato.command import main
from sfumato.rules import Entropy
from sfumato.saving.baseline import LEVELS

KEPT = Path(__file__).with_name("format_1")
VARIANTS = [
    *ESTIMATORS,
    FuzzyKMeans(3, membership="crisp", scale="rms", random_state=0),
    FuzzyKMeans(3, noise="auto", random_state=np.random.default_rng(0)),
    FuzzyKMeans(3, prototype="medoid", random_state=0),
    FuzzyKMeans(3, metric="mahalanobis", n_init=2, random_state=0),
    FuzzyKModes.variant("MFKM", 3),
    FuzzyKPrototypes("auto", random_state=0),
    FuzzyKPrototypes(1),
]
OF_ROWS = {"labels_", "memberships_", "medoid_indices_", "ignored_rows_"}
METHODS = ["predict_proba", "predict", "embed", "score", "is_outlier", "bic"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def answers(model, X):
    """All that the model says of some rows, and every fitted attribute that is not of rows."""
    public = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    said = {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}
    return said | {name: getattr(model, name) for name in set(public) - OF_ROWS}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        if isinstance(value, pd.DataFrame | pd.Series):
            assert value.equals(found[name]), name
        else:
            np.testing.assert_equal(found[name], value, err_msg=name)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def saved(path):
    FuzzyKModes(2).fit([["a", "x"], ["a", "x"], ["b", "y"], ["b", "y"]]).save(path, ["A", "B"])
    return path


def test_every_kind_of_model_says_exactly_the_same_in_another_process(tmp_path):
    expected = []
    for at, estimator in enumerate(VARIANTS):
        model = sfumato.selection.refit(estimator, table_for(estimator, 150))
        model.save(tmp_path / f"{at}.json")
        later = table_for(estimator, 40, seed=1)
        later.to_pickle(tmp_path / f"{at}.pickle")
        expected.append(answers(model, later))
    code = f"""
import pickle, sys, pandas, sfumato
sys.path.append({str(Path(__file__).parent)!r})
from test_saving import answers
found = []
for at in range({len(VARIANTS)}):
    model = sfumato.load(f"{{at}}.json")
    found.append(answers(model, pandas.read_pickle(f"{{at}}.pickle")))
    model.save(f"{{at}}.again")
sys.stdout.buffer.write(pickle.dumps(found))
"""
    found = pickle.loads(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))
    for at in range(len(VARIANTS)):
        assert_same(found[at], expected[at])
        assert (tmp_path / f"{at}.again").read_text() == (tmp_path / f"{at}.json").read_text()


@pytest.mark.parametrize("file", sorted(KEPT.glob("*.json")), ids=lambda file: file.stem)
def test_files_of_format_1_give_the_memberships_that_they_always_did(file):
    rows = sfumato.read_table(KEPT / "rows.csv")
    expected, model = pd.read_csv(file.with_suffix(".csv")), load(file)
    memberships = np.exp(expected.filter(like="log_u"))
    np.testing.assert_allclose(model.predict_proba(rows), memberships, rtol=1e-6, atol=1e-100)
    if "far" in expected:
        np.testing.assert_array_equal(model.is_outlier(rows), expected["far"])


def test_a_kept_file_of_each_estimator_assigns_rows(tmp_path):
    for name in ("kmeans", "kmodes", "kprototypes_own"):
        files = [KEPT / f"{name}.json", KEPT / "rows.csv", "--output", tmp_path / "out.csv"]
        assert CliRunner().invoke(main, ["assign", *map(str, files)]).exit_code == 0
        expected = pd.read_csv(KEPT / f"{name}.csv").filter(like="log_u").to_numpy().argmax(axis=1)
        assert pd.read_csv(tmp_path / "out.csv")["cluster"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "labels",
    [
        [1, "1st", 2.5],
        [True, False, None],
        [pd.Interval(0, 1), pd.Interval(1, 2), pd.Interval(2, np.inf)],
        [("a", 1), ("b", 2), ("c", 3)],
        [Decimal("1.5"), Decimal("2.5"), b"\xff"],
        [datetime.date(2024, 1, 31), datetime.time(9, 30), pd.Period("2024-01")],
        [pd.Timestamp("2024-01-31", tz="UTC"), pd.Timedelta(days=1), "東京"],
    ],
)
def test_labels_and_names_of_any_plain_type_come_back(labels, path):
    column = pd.Series(labels * 6, dtype=object).astype("category")
    X = pd.DataFrame({2020: column, 2021: list("xyz") * 6})
    model = FuzzyKModes(3).fit(X)
    model.save(path)
    json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert_same(answers(load(path), X), answers(model, X))


@pytest.mark.parametrize("estimator", [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes])
def test_arrays_and_dask_frames(estimator, path):
    X = np.random.default_rng(0).integers(4, size=(60, 3))
    frame = pd.DataFrame(X, columns=list("abc"))
    for table, later in [(X, X), (dd.from_pandas(frame, 3), frame)]:
        model = estimator(2, random_state=0).fit(table)
        model.save(path)
        assert_same(answers(load(path), later), answers(model, later))


def test_the_file_holds_no_identifier_no_starting_row_and_no_more_for_more_rows(path):
    sizes = []
    for n in (200, 4000):
        table = customers(n)
        FuzzyKPrototypes(2, n_init=1, max_iter=5, tol=0, random_state=0).fit(table).save(path)
        text = path.read_text(encoding="utf-8")
        assert not any(ssn in text for ssn in table["ssn"])
        sizes.append(text.count("\n"))
    assert sizes[0] == sizes[1]

    X = np.random.default_rng(0).normal(size=(200, 2))
    FuzzyKMeans(2, init=X[:2]).fit(X).save(path)
    text = path.read_text(encoding="utf-8")
    assert not any(repr(value)[:12] in text for value in X.ravel().tolist())


def test_the_percentiles_are_numpys(path):
    X = table_for(FuzzyKPrototypes(), 150)
    FuzzyKPrototypes(2, random_state=0).fit(X).save(path)
    x, *_ = json.loads(path.read_text())["model"]["table"]["columns"]
    np.testing.assert_allclose(x["percentiles"], np.nanquantile(X["x"], LEVELS))
    assert x["rows_with_a_value"] == X["x"].count()


@pytest.mark.parametrize("estimator", [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes])
def test_a_loaded_model_has_a_report_under_its_saved_names(estimator, path):
    model = estimator(3, n_init=2, random_state=0)
    X = table_for(model, 90)
    model.fit(X).save(path, names=["low", "middle", "high"])
    expected = Report(model, X, names=["low", "middle", "high"])
    assert Report(load(path), X)._repr_html_() == expected._repr_html_()


def test_any_damage_is_noticed(saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    start = whole.index(b'"sha256"')
    digits = [at for at in range(start, len(whole)) if whole[at : at + 1] in b"12345678"]
    changed = [
        whole[:at] + bytes([whole[at] + 1]) + whole[at + 1 :]
        for at in digits
        if not whole[at + 1 : at + 2].isdigit()  # the last digit of a long number may not count
        and not whole[at - 8 : at].isdigit()
    ]
    cut = [whole[:at] for at in rng.integers(len(whole) - 2, size=20)]
    others = [b"[]", b'{"format": 1}', b"\xff\x00", pickle.dumps({}), b"[" * 10**5, b"a,b\n1,2\n"]
    assert len(changed) > 10
    for damaged in changed + cut + others:
        saved.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"model\.json is damaged"):
            load(saved)


def test_the_names_and_the_spacing_may_be_edited_but_a_newer_format_is_refused(saved):
    document = json.loads(saved.read_text())
    saved.write_text(json.dumps(document | {"names": ["C", "D"]}, sort_keys=True), "utf-8-sig")
    assert load(saved).cluster_names_ == ["C", "D"]
    saved.write_text(json.dumps({"format": 2, "sfumato": "9.0"}))
    with pytest.raises(ValueError, match=r"format 2, from sfumato 9\.0.*upgrade"):
        load(saved)


def test_what_cannot_be_saved_leaves_the_earlier_file(saved):
    class Mine(FuzzyKMeans):
        pass

    before, X = saved.read_bytes(), [[0.0], [1.0], [9.0]]
    with pytest.raises(NotFittedError):
        FuzzyKMeans().save(saved)
    with pytest.raises(TypeError, match="Mine is not one"):
        Mine().fit(X).save(saved)
    with pytest.raises(TypeError, match="rule of your own"):
        FuzzyKMeans(membership=Entropy(0.1)).fit(X).save(saved)
    with pytest.raises(ValueError, match="2 clusters, but 3 names"):
        FuzzyKMeans().fit(X).save(saved, names=list("abc"))
    assert saved.read_bytes() == before


def test_the_version_is_the_packages():
    project = tomllib.loads((KEPT.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    assert sfumato.__version__ == project["project"]["version"]


def test_infinity_may_be_a_gap(path, tmp_path):
    (tmp_path / "t.csv").write_text("x\n1.5\n2.5\ninf\n9.5\n")
    FuzzyKPrototypes(1).fit(sfumato.read_table(tmp_path / "t.csv", missing=["inf"])).save(path)
    recipe = json.loads(path.read_text(), parse_constant=pytest.fail)["model"]["reading"]
    assert sfumato.read_table(tmp_path / "t.csv", like=recipe)["x"].isna().sum() == 1
