"""The docs' examples run, their links lead somewhere, and imports run one way."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from sfumato import datasets

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients = datasets.load("heart_disease")[0]
    patients.to_csv("patients.csv", index=False)
    patients.to_parquet("patients.parquet")
    text = page.read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
    plt.close("all")
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def imports_of_each_module():
    """What each of our modules imports of the others, inside functions too."""
    files = {}
    for file in (ROOT / "src").rglob("*.py"):
        parts = file.relative_to(ROOT / "src").with_suffix("").parts
        files[".".join(parts).removesuffix(".__init__")] = file
    del files["sfumato"]  # it loads nothing until asked
    graph = {module: set() for module in files}
    for module, file in files.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    inner = f"{node.module}.{alias.name}"
                    graph[module] |= {inner if inner in files else node.module} & set(files)
    return graph


def test_imports_have_no_cycles():
    graph = imports_of_each_module()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


@pytest.mark.parametrize(
    ("part", "allowed"),
    [
        ("sfumato._engine", ("sfumato._engine",)),
        ("sfumato._columns", ("sfumato._columns", "sfumato._engine", "sfumato._settings")),
        ("sfumato._rows", ("sfumato._rows", "sfumato._columns", "sfumato._engine")),
        ("sfumato", ("sfumato",)),
    ],
)
def test_a_part_imports_only_what_lies_below_it(part, allowed):
    graph = imports_of_each_module()
    imported = set().union(*(graph[module] for module in graph if module.startswith(part)))
    assert imported
    assert [module for module in imported if not module.startswith(allowed)] == []


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import sfumato._engine.search, sfumato.kmodes.equations", "pandas sklearn"),
        (
            "from sfumato import FuzzyKMeans, metrics, read_table",
            "seaborn IPython dask statsmodels",
        ),
    ],
)
def test_imports_load_no_more_than_they_need(statement, unwanted):
    code = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"matplotlib", *unwanted.split()}.isdisjoint(loaded)


def test_the_table_of_equations_names_real_functions_and_tests():
    code = "".join(
        file.read_text(encoding="utf-8")
        for folder in ("src", "tests")
        for file in (ROOT / folder).rglob("*.py")
    )
    names = re.findall(r"`(\w*[^\W_])`", (ROOT / "docs" / "equations.md").read_text("utf-8"))
    assert len(names) > 20
    assert [name for name in names if not re.search(rf"(def|class) {name}\b", code)] == []
