"""The your_data notebook does what the command does."""

import json
from pathlib import Path

from click.testing import CliRunner
from customers import customers

from sfumato.command import main

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "your_data.ipynb"


def test_the_notebook_and_the_command_write_the_same_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers(80).to_csv("t.csv", index=False)
    scope = {}
    for cell in json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), scope)
        if "parameters" in cell["metadata"].get("tags", []):
            scope |= {
                "file": "t.csv",
                "output": "a",
                "k": 2,
                "classes": "churn",
                "ignore": "q0, q1",
            }

    options = ["--output=b", "--k=2", "--outcome=churn", "--ignore=q0,q1"]
    written = CliRunner().invoke(main, ["cluster", "t.csv", *options]).stdout.splitlines()
    assert len(written) > 8
    for path in map(Path, written):
        assert path.read_bytes() == Path("a", path.relative_to("b")).read_bytes()
