"""The runner, on small checkouts made for each test."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from compendium import notebook
from compendium.commands import ROOT, main
from compendium.exhibits import WITHDRAWN

SAVE = """\
from pathlib import Path
def save(name, text):
    Path(output, name).parent.mkdir(parents=True, exist_ok=True)
    Path(output, name).write_text(str(text))
"""


def code(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


def add(root, name, *cells, parameters="replicates = 300", quick=None):
    metadata = {
        "kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"},
        "sfumato": {"quick": quick or {}},
    }
    first = [code(f'{parameters}\noutput = "../figures"', "parameters"), code(SAVE)]
    file = root / "notebooks" / f"{name}.ipynb"
    nbformat.write(new_notebook(cells=[*first, *cells], metadata=metadata), file)
    return file


def snapshot(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {file: file.read_bytes() for file in files if not file.is_relative_to(folder / "build")}


@pytest.fixture
def root(tmp_path, monkeypatch):
    checkout = tmp_path / "my {checkout}"
    (checkout / "notebooks").mkdir(parents=True)
    (checkout / "figures" / "tables").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return checkout


def test_a_second_rebuild_changes_nothing_and_only_the_paper_shows_timings(root, capsys):
    file = add(
        root,
        "01_first",
        code("import sys, time\nprint(output, flush=True)\nprint(Path.cwd())\n1 + 1"),
        code("print(time.time(), file=sys.stderr)"),
        code("print('took', time.time())", "timing"),
        code("import ipywidgets\nipywidgets.IntSlider()", "interactive"),
        code("save('tables/01_first_ledger.csv', replicates)"),
    )
    (root / "figures" / "01_first_obsolete.png").touch()
    (root / "figures" / "02_other_kept.png").touch()
    (root / "notebooks" / "Untitled.ipynb").write_text("a reader's scratch")
    assert main([], root) == 0
    first = snapshot(root)
    assert main([], root) == 0
    assert snapshot(root) == first

    saved = notebook.read(file)
    nbformat.validate(saved)
    assert [cell.execution_count for cell in saved.cells] == list(range(1, 8))
    assert saved.cells[2].outputs[0].text == "../figures\n../notebooks\n"
    assert [file.name for file in root.glob("figures/*.png")] == ["02_other_kept.png"]
    assert re.search(r"took \d", (root / "build" / "paper.html").read_text())
    assert str(root / "build" / "paper.html") in capsys.readouterr().out


def test_quick_runs_write_elsewhere_and_the_report_reads_the_new_tables(root):
    read = "Path(output, 'tables/03_simulation_ledger.csv').read_text()"
    write = "save('tables/03_simulation_ledger.csv', replicates)"
    add(root, "03_simulation", code(write), quick={"replicates": 3})
    add(root, "09_replication_report", code(f"save('09_replication_report_seen.txt', {read})"))
    (root / "figures/tables/03_simulation_ledger.csv").write_text("committed")
    before = snapshot(root)

    assert main(["--quick"], root) == 0
    assert snapshot(root) == before
    assert (root / "build/quick/figures/09_replication_report_seen.txt").read_text() == "3"
    assert (root / "build/quick/paper.html").exists()

    assert main(["09_replication_report"], root) == 0
    assert (root / "figures/09_replication_report_seen.txt").read_text() == "committed"


def test_a_parameter_saved_in_jupyter_reaches_figures_only_with_publish(root, capsys):
    file = add(root, "01_first", code("save('01_first_n.txt', replicates)"))
    assert main(["01_first"], root) == 0
    file.write_text(file.read_text().replace("replicates = 300", "replicates = 5"))
    before = snapshot(root)
    assert main(["01_first"], root) == 0
    assert snapshot(root) == before
    assert (root / "build/custom/figures/01_first_n.txt").read_text() == "5"
    assert "replicates = 5 (published: 300)" in capsys.readouterr().out

    assert main(["01_first", "--publish"], root) == 0
    assert (root / "figures/01_first_n.txt").read_text() == "5"
    assert not notebook.edited_settings(notebook.read(file))


def test_a_failure_names_the_cell_stops_the_rest_and_saves_nothing(root):
    add(root, "01_endless", code("import time; time.sleep(600)"))
    add(root, "02_broken", code("save('02_broken_t.txt', 'new')"), code("1 / 0"))
    (root / "figures" / "02_broken_t.txt").write_text("earlier")
    before = snapshot(root)
    message = main(["02_broken", "01_endless"], root)
    assert message.endswith("02_broken failed in code cell 4: ZeroDivisionError: division by zero")
    assert snapshot(root) == before
    assert not list(root.glob("build/*"))


def test_an_edit_made_during_the_run_survives(root):
    file = add(root, "01_first", code("Path('01_first.ipynb').write_text('edited')"))
    assert "edited while it ran" in main(["01_first"], root)
    assert file.read_text() == "edited"


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_an_interrupted_run_leaves_no_kernel_and_no_change(root):
    mark = "import os, time\nPath('../../pid').write_text(str(os.getpid()))\ntime.sleep(600)"
    add(root, "01_first", code(mark))
    before, pid = snapshot(root), root.parent / "pid"
    script = (
        "import pathlib, signal, sys; from compendium.commands import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.exit(main([], pathlib.Path(sys.argv[1])))"
    )
    with subprocess.Popen([sys.executable, "-c", script, root]) as run:
        while run.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    assert not psutil.pid_exists(int(pid.read_text()))
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["01_frist"], "Did you mean '01_first'?"),
        (["01"], "Did you mean '01_first'?"),
        (["tset"], "Did you mean 'test'?"),
        (["01_first", "-p", "replicats", "3"], "Did you mean 'replicates'?"),
        (["01_first", "-p", "replicates", "many"], "such as 300"),
        (["01_first", "--quick", "--publish"], "no --quick or -p"),
        (["--quick"], "Did you mean 'replicates'?"),
        (["cluster", "my.csv", "-p", "ignor", "a"], "Did you mean 'ignore'?"),
        (["cluster", "absent.csv"], "There is no file 'absent.csv'"),
    ],
)
def test_mistakes_fail_before_anything_runs(root, monkeypatch, arguments, hint):
    add(root, "01_first", quick={"replicate": 3})
    monkeypatch.delattr(notebook.papermill, "execute_notebook")
    assert hint in main(arguments, root)


@pytest.mark.parametrize("name", sorted(file.name for file in ROOT.glob("notebooks/[0-9y]*.ipynb")))
def test_committed_notebooks_are_tidy(name):
    file = ROOT / "notebooks" / name
    saved = notebook.read(file)
    assert sum(notebook.has_tag(cell, "parameters") for cell in saved.cells) == 1
    assert "figures" not in (notebook.defaults(saved)["output"] or "")
    assert not notebook.edited_settings(saved)
    assert WITHDRAWN not in file.read_text("utf-8")
    assert not re.search(r"injected-parameters|stage-\w{8}/|site-packages", file.read_text("utf-8"))


@pytest.mark.skipif(os.name == "nt", reason="needs bash")
class TestScript:
    def test_uses_the_active_environment_from_any_folder(self, tmp_path):
        (tmp_path / "argparse.py").write_text("raise SystemExit('shadowed')")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            [ROOT / "run_all.sh", "tset"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1
        assert done.stderr == "There is no notebook or command 'tset'. Did you mean 'test'?\n"

    @pytest.mark.parametrize("version", [None, (3, 10, 0), (3, 15, 0)])
    def test_says_in_one_line_when_no_python_fits_the_lock(self, tmp_path, version):
        shutil.copy(ROOT / "run_all.sh", tmp_path)
        (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
        if version:
            pretend = f"import sys; sys.version_info = {version}"
            (tmp_path / "python3").write_text(f'#!/bin/sh\n"{sys.executable}" -c "{pretend}; $2"')
            (tmp_path / "python3").chmod(0o755)
        command = [shutil.which("bash"), tmp_path / "run_all.sh"]
        done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
        assert done.returncode == 1
        assert done.stderr.count("\n") == 1
        assert "needs Python 3.11 to 3.14" in done.stderr
        assert not (tmp_path / ".venv").exists()
