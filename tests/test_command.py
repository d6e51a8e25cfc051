"""`sfumato cluster`, and `./run_all.sh cluster` on top of it."""

import errno
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from customers import QUESTION, customers
from hatchling.builders.wheel import WheelBuilder

import sfumato
from compendium import commands
from sfumato import FuzzyKPrototypes, read_table
from sfumato._files import Results, write_text
from sfumato.command import main
from sfumato.reading import read_file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers(80).to_csv("t.csv", index=False)


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(FuzzyKPrototypes, "fit", None)


def cluster(*arguments, file="t.csv"):
    return CliRunner().invoke(main, ["cluster", file, *arguments], catch_exceptions=False)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_help_and_version_load_no_heavy_library():
    code = "import sys, sfumato.command; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
    assert CliRunner().invoke(main, ["--version"]).stdout == f"sfumato {sfumato.__version__}\n"
    assert "--group-by" in cluster("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--outcome", "churm"], "Did you mean 'churn'"),
        (["--ignore", "q0,tenur"], "Did you mean 'tenure'"),
        (["--identifier", "sn"], "Did you mean 'ssn'"),
        (["--outcome", "churn", "--positive", "gone"], "positive must be one of"),
        (["--outcome", "ssn"], "Set --categories ssn or --numbers ssn"),
        (["--k", "3", "--names", "a,b"], "3 clusters, but 2 names"),
        (["--k", "0"], "neither auto nor"),
        (["--bounds", "tenure"], "needs two columns"),
        (["--group-by", "plans"], "Did you mean 'plan'"),
        (["--group-by", "q0"], "has no 'q0'"),
        (["--output", "t.csv"], "is a file"),
        (["--output", "t.csv/below"], "t.csv"),
    ],
)
def test_mistakes_fail_before_the_fit_and_leave_nothing(no_fit, arguments, message):
    before, result = snapshot(), cluster(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert snapshot() == before


def test_an_unwritable_folder_is_noticed_before_the_work(no_fit, monkeypatch):
    def refuse(path, *_):  # permissions do not stop root, so they cannot be the test
        raise PermissionError(errno.EACCES, "Permission denied", path)

    monkeypatch.setattr(os, "mkdir", refuse)
    result = cluster("--output", ".")
    assert "Permission denied" in result.stderr
    assert "Reading" not in result.stderr


def test_a_second_run_replaces_the_first_whole_and_spares_the_users_files(monkeypatch):
    first = cluster("--k", "2", "--outcome", f"{QUESTION}").stdout.splitlines()
    figures = Path("t_clusters/figures")
    assert str(figures / "t_roc_1.png") in first
    (figures / "t_mine.png").write_text("mine")
    (figures / "t_roc_1.pdf").write_text("annotated")
    before = snapshot()

    def fill_the_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
        assert "No space left" in cluster("--k", "1").stderr
    assert snapshot() == before

    assert cluster("--k", "1").exit_code == 0
    assert {path.name for path in figures.iterdir()} == {"t_mine.png", "t_roc_1.pdf"}


def test_an_edited_result_is_replaced_only_on_request():
    cluster("--k", "1")
    rows = Path("t_clusters/t_clusters.csv")
    rows.write_text("my notes")
    assert "add --overwrite" in cluster("--k", "1").stderr
    assert rows.read_text() == "my notes"
    assert cluster("--k", "1", "--overwrite").exit_code == 0
    assert len(pd.read_csv(rows)) == 80


@pytest.mark.skipif(os.name != "posix", reason="needs permissions and pipes")
def test_a_private_file_stays_private_and_a_pipe_stays_a_pipe():
    Path("t.csv").chmod(0o600)
    write_text("t.csv", "new")
    assert Path("t.csv").stat().st_mode & 0o777 == 0o600
    os.mkfifo("pipe")
    with pytest.raises(ValueError, match="not an ordinary file"):
        write_text("pipe", "new")


def test_an_input_is_never_replaced():
    results = Results(".", "job", overwrite=True, inputs=[Path("t.csv")])
    with pytest.raises(ValueError, match="being read"), results.staged(["t.csv"]):
        pass


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
def test_the_output_reads_back_the_same_in_the_inputs_separator(separator, decimal):
    table = customers(80).rename(columns={"churn": "cluster", "q0": "-q"})
    table["change"] = [f"{x:.1f} kg".replace(".", decimal) for x in np.linspace(-2.1, 3, 80) ** 3]
    table.to_csv("t.csv", index=False, sep=separator, decimal=decimal)
    cluster("--k", "2")
    given, back = read_table("t.csv"), read_file("t_clusters/t_clusters.csv")
    assert (back.separator, back.decimal) == (separator, decimal)
    pd.testing.assert_frame_equal(back.table[given.columns], given)
    np.testing.assert_allclose(back.table.filter(like="new_membership").sum(axis=1), 1, atol=1e-5)
    assert "'=1+1" in Path("t_clusters/t_clusters.csv").read_text(encoding="utf-8")


def test_repeated_measurements_become_one_row_of_intervals_each():
    rng = np.random.default_rng(0)
    patient = np.tile(np.arange(30), 4)
    visits = pd.DataFrame({"who": 5001 + patient * 7 % 31, "age": 30 + patient * 7 % 31})
    visits["pulse"] = (60 + 40 * (patient % 2) + rng.normal(size=120)).round(1)
    visits["nurse"] = rng.choice(["Ann", "Bo"], 120)
    visits.to_csv("t.csv", index=False)
    result = cluster("--k", "2", "--group-by", "who", "--spread", "range")
    assert "in each group: nurse" in result.stderr

    rows = pd.read_csv("t_clusters/t_clusters.csv", index_col="who")
    ranges = visits.groupby("who", sort=False).agg(
        age=("age", "first"), pulse_lower=("pulse", "min"), pulse_upper=("pulse", "max")
    )
    pd.testing.assert_frame_equal(rows[ranges.columns], ranges)
    assert pd.crosstab(rows["cluster"], np.arange(30) % 2).max().tolist() == [15, 15]
    assert not re.search(r"\b50[0-3]\d\b", Path("t_clusters/t_report.html").read_text("utf-8"))


def test_the_page_does_not_quote_rows_that_were_left_out():
    Path("t.csv").write_text(f"Export for 078-05-1120\n\n{Path('t.csv').read_text()}")
    assert "078-05-1120" in cluster("--k", "1").stderr
    page = Path("t_clusters/t_report.html").read_text(encoding="utf-8")
    assert "Left out above the table: row 1" in page
    assert "078-05-1120" not in page


def test_a_name_that_the_console_cannot_show():
    Path("t.csv").rename("顧客.csv")
    command = [sys.executable, "-m", "sfumato", "cluster", "顧客.csv", "--k", "1"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u9867\u5ba2_report.html" in printed
    assert Path("顧客_clusters/顧客_report.html").is_file()


def test_run_all_takes_the_same_options_after_p():
    table = customers(80).rename(columns={"churn": "None", "q0": "2020"})
    table.loc[:4, "tenure"] = -999
    table.to_csv("t.csv", index=False)
    settings = {"k": "2", "missing": "-999,NA", "classes": "None", "ignore": "2020"}
    settings |= {"header_row": "1", "output": "out", "positive": "stayed"}
    options = [word for setting in settings.items() for word in ("-p", *setting)]
    assert commands.main(["cluster", "t.csv", *options]) == 0
    columns = pd.read_csv("out/t_columns.csv", keep_default_na=False, index_col="column")
    assert columns.loc["tenure", "missing"] == 5
    assert columns.loc[["None", "2020"], "clustered"].tolist() == ["no: outcome", "no: as asked"]


def test_an_error_names_the_option_as_it_would_be_typed(no_fit):
    Path("t.csv").write_text(
        "x;y\n" + "".join(f"{i}.5;{i * 7 % 40}\n" for i in range(40)) + "lost;3\n"
    )
    assert "--missing lost" in cluster().stderr
    assert "-p missing lost" in commands.main(["cluster", "t.csv"])


def test_the_wheel_alone_writes_a_report_with_no_jupyter():
    wheel = next(WheelBuilder(str(commands.ROOT)).build(directory=".", versions=["standard"]))
    shutil.unpack_archive(wheel, "installed", "zip")
    [script] = next(distributions(path=["installed"])).entry_points
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["compendium", "IPython", "nbformat", "papermill"]))
from {script.module} import {script.attr}, __file__
print(__file__)
{script.attr}()
"""
    command = [sys.executable, "-c", code, "cluster", "t.csv", "--k", "2"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "installed"})
    assert script.name == "sfumato"
    assert b"installed" in printed.splitlines()[0]
    assert "What the clusters are" in Path("t_clusters/t_report.html").read_text(encoding="utf-8")
