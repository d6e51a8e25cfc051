"""`sfumato assign`: next month's rows, and what has changed in them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from customers import customers

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, read_table
from sfumato.command import main
from sfumato.saving.drift import find_drift


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of a file that needs an option to be read."""
    folder = tmp_path_factory.mktemp("first")
    table = customers(300).astype({"tenure": object})
    table.loc[5, "tenure"] = "lost"
    table.to_csv(folder / "t.csv", index=False)
    options = ["--k=4", "--names=a,b,c,d", "--missing=lost", "--outcome=churn,spend"]
    assert run("cluster", folder / "t.csv", *options, "--output", folder).exit_code == 0
    return folder


@pytest.fixture
def assign(results):
    def assign(table, *options):
        table.to_csv("next.csv", index=False)
        return run("assign", results / "t_model.json", "next.csv", *options)

    return assign


def test_the_same_file_gets_the_same_csv(results):
    result = run("assign", results / "t_model.json", results / "t.csv")
    assert Path("t_assigned.csv").read_bytes() == (results / "t_clusters.csv").read_bytes()
    assert "No column has drifted" in result.stdout


def test_two_rows_in_another_order_are_read_as_the_first_file_was(assign, results):
    rows = (
        pd.read_csv(results / "t.csv", dtype=str).iloc[[5, 2], ::-1].drop(columns=["ssn", "churn"])
    )
    assert assign(rows, "--output", "out/two.csv").exit_code == 0
    expected = pd.read_csv(results / "t_clusters.csv").iloc[[5, 2]].filter(regex="^(clu|memb)")
    assert pd.read_csv("out/two.csv")[expected.columns].equals(expected.reset_index(drop=True))


@pytest.mark.parametrize(("factor", "n"), [(1000, 200), (1000, 1), (0.001, 200), (12, 20)])
def test_a_change_of_unit_stops_it_and_names_the_column(assign, factor, n):
    later = customers(n, seed=1)
    later["income"] *= factor
    result = assign(later)
    assert result.exit_code == 1
    assert "'income': the median went from" in result.stderr
    assert "tenure" not in result.stderr
    assert [path.name for path in Path().iterdir()] == ["next.csv"]
    assert "Drift in 'income'" in assign(later, "--allow-drift").stdout


def test_drifted_columns_and_far_rows_are_named(assign):
    later = customers(400, seed=1)
    later["tenure"] += 6
    later.loc[:150, "q1"] = ""
    later.loc[:9, "plan"] = "satellite"
    later.loc[20, "income"] = 9e4
    said = assign(later).stdout
    drifted = {line.split("'")[1] for line in said.splitlines() if line.startswith("Drift")}
    assert drifted == {"tenure", "q1", "plan"}
    assert "10 of 400 answers are new, such as 'satellite'" in said
    assert "Rows with a new answer: 2, 3, 4, 5, 6, 7, 8, 9, 10, 11." in said
    far = pd.read_csv("next_assigned.csv").query("far == 'yes'").index + 2
    assert 22 in far
    assert f"Rows that fit no cluster: {', '.join(map(str, far))}." in said


def test_a_missing_column_and_a_damaged_model_are_named(assign):
    assert "'income'" in assign(customers(20).drop(columns="income")).stderr
    assert "next.csv is damaged, or is not a saved model" in run("assign", *["next.csv"] * 2).stderr


def test_a_stray_word_is_named_with_an_option_that_assign_has(assign):
    later = customers(40).astype({"income": object})
    later.loc[3, "income"] = "refused"
    assert assign(later).stderr.endswith("is not a number. Set --missing lost,refused.\n")
    assert assign(later, "--missing=refused").exit_code == 0


def test_no_file_of_the_users_is_replaced(assign):
    assert "being read" in assign(customers(20), "--output=next.csv", "--overwrite").stderr
    Path("mine.csv").write_text("mine")
    assert "in the way" in assign(customers(20), "--output=mine.csv").stderr
    assert Path("mine.csv").read_text() == "mine"
    assert [assign(customers(20)).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("estimator", "columns"),
    [(FuzzyKMeans(3, random_state=0), ["tenure", "income"]), (FuzzyKModes(3), ["plan", "q0"])],
)
def test_a_model_saved_from_python_knows_how_its_file_was_read(estimator, columns):
    customers(100)[columns].to_csv("t.csv", index=False, sep="^")
    estimator.fit(read_table("t.csv", separator="^")).save("model.json")
    assert run("assign", "model.json", "t.csv").exit_code == 0
    assert pd.read_csv("t_assigned.csv", sep="^")["cluster"].tolist() == estimator.labels_.tolist()


def test_repeated_measurements_are_grouped_again():
    patient = np.repeat(np.arange(30), 4)
    pulse = (60 + 40 * (patient % 2) + np.random.default_rng(0).normal(size=120)).round(1)
    visits = pd.DataFrame({"patient_id": patient, "pulse": pulse})
    visits.to_csv("t.csv", index=False)
    run("cluster", "t.csv", "--k=2", "--group-by=patient_id")
    visits.iloc[[0, 4]].to_csv("next.csv", index=False)  # one visit each
    assert run("assign", "t_clusters/t_model.json", "next.csv").exit_code == 0
    first, later = pd.read_csv("t_clusters/t_clusters.csv"), pd.read_csv("next_assigned.csv")
    assert list(later) == list(first)
    assert later["cluster"].tolist() == first["cluster"][:2].tolist()


def test_more_of_the_same_seldom_counts_as_drift_and_never_stops_it():
    rng = np.random.default_rng(0)

    def draw(n):
        columns = {
            "heavy": rng.lognormal(0, 2, n),
            "signed": rng.standard_t(2, n),
            "mostly_zero": rng.exponential(size=n) * (rng.random(n) < 0.04),
            "scale": rng.integers(1, 6, n),
            "flag": (rng.random(n) < 0.3) * 1,
            "answer": rng.choice(["a", "b", "c", None], n),
        }
        return pd.DataFrame(columns)

    found = []
    for n_fitted in (60, 300, 5000):
        model = FuzzyKPrototypes(1).fit(draw(n_fitted))
        for n in [1, 3, 10, 100, 3000] * 4:
            found += find_drift(model._baseline, model._schema, model._schema.frame(draw(n)))
    assert len(found) <= 2
    assert not any(each.off_scale for each in found)
