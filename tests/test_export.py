import csv
import shutil
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from compendium import export

AWKWARD = [
    *["α β χ² Δ μ µ σ", "5% ± 1", "a_b & #1 {x} ~ ^", r"$a_b$ \input{x}", "<b> | >", "[1, 2]"],
    *["*", "w₀ 10⁻³", "−1 – 2 × ≤ ≥ ≈ → … ▲▼", "Zoë’s °C", '"quoted"', "two\n\nlines"],
]


def read_cells(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_figures_have_the_same_bytes_on_every_run(tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(export, "display", lambda image, **_: shown.append(image))
    for run, moment in [("first", "0"), ("second", "86400")]:
        monkeypatch.setenv("SOURCE_DATE_EPOCH", moment)  # matplotlib's clock
        figure, ax = plt.subplots(figsize=(2, 2))
        ax.plot([1, 3, 2])
        export.Results(tmp_path / run, "01_a").figure(figure, "p_0.5")
        assert not plt.fignum_exists(figure.number)
    assert len(shown) == 2
    for name in ("01_a_p_0.5.png", "01_a_p_0.5.pdf"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


def test_csv_keeps_digits_that_the_display_rounds(tmp_path):
    frame = pd.DataFrame({"auc": [0.96471234, np.nan]}, index=["EFC-ID", "FKM"])
    shown = export.Results(tmp_path, "01_a").table(frame, "t", decimals=2)
    assert shown.frame.loc["EFC-ID", "auc"] == 0.96
    saved = pd.read_csv(tmp_path / "tables" / "01_a_t.csv", index_col=0)
    pd.testing.assert_frame_equal(saved, frame)
    assert "EFC-ID & 0.96 \\\\\nFKM &  \\\\" in (tmp_path / "tables" / "01_a_t.tex").read_text()


@pytest.mark.parametrize(
    ("index", "kept"),
    [
        ([0, 1], False),
        ([0, 0], False),
        ([7, 3], True),
        (pd.Index([0, 1], name="cluster"), True),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]), True),
    ],
)
def test_row_labels_are_written_unless_they_only_count(tmp_path, index, kept):
    export.Results(tmp_path, "a").table(pd.DataFrame({"a": [1, 2]}, index=index), "t")
    assert (read_cells(tmp_path / "tables" / "a_t.csv")[0] != ["a"]) == kept


def test_latex_escapes_commands():
    latex = export.to_latex(pd.DataFrame({"50%": [r"\input{x} $a_b$"]}))
    assert r"50\%" in latex
    assert r"{\textbackslash}input\{x\} \$a\_b\$" in latex


def test_every_character_of_the_saved_tables_has_a_latex_spelling():
    tables = Path(__file__).parents[1].glob("figures/tables/*.csv")
    characters = sorted({each for file in tables for each in file.read_text(encoding="utf-8")})
    assert characters
    latex = export.to_latex(pd.DataFrame({"character": characters}))
    assert [each for each in latex if not each.isascii()] == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    columns = pd.MultiIndex.from_product([["α", "5%"], ["mean", "±"]])
    rows = pd.MultiIndex.from_product([AWKWARD, [0.1, 0.5, 1, 2, 3]], names=["a_b", None])
    frames = [
        pd.DataFrame({"label": AWKWARD, "p": -0.5, "ok": True}),
        pd.DataFrame(np.nan, index=rows, columns=columns),
    ]
    source = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    source += "\n".join(map(export.to_latex, frames)) + r"\end{document}"
    (tmp_path / "t.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
