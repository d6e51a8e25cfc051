"""Save a notebook's figures and tables, with the same bytes on every run.

Needs the `notebooks` extra.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype
from pylatexenc import latexencode

from compendium.exhibits import EXHIBIT, Caption, Table, finding, has_row_labels
from compendium.replication import VERDICTS, Cause, explain

__all__ = ["Caption", "Results", "Table", "finding", "to_latex"]

ROWS_ON_A_PAGE = 45

# Characters that pylatexenc leaves out, or writes with a package other than booktabs.
_SYMBOLS = {
    **{
        ord(raised): f"$^{{{plain}}}$"
        for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True)
    },
    **{ord(lowered): f"$_{digit}$" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    ord("▲"): r"$\bigtriangleup$",
    ord("▼"): r"$\bigtriangledown$",
    ord("|"): r"\textbar{}",
    ord("["): "{[}",  # at the start of a row, [ and * would be read as options of \\
    ord("*"): "{*}",
    ord("\n"): " ",
}
_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, _SYMBOLS),
        "defaults",
    ],
    unknown_char_warning=False,
)


class Results:
    """The figures and tables of one notebook.

    Also tells pandas to show tables in full, and a label such as `$a_b$` as typed.

    Parameters
    ----------
    output : str or Path
        The folder to save them in.
    notebook : str
        The notebook's name, with which every file's name begins.
    """

    def __init__(self, output: str | Path, notebook: str) -> None:
        self.output = Path(output)
        self.notebook = notebook
        pd.set_option("display.max_colwidth", None)
        pd.set_option("display.max_columns", 60)
        pd.set_option("display.max_rows", 120)
        pd.set_option("display.html.use_mathjax", False)

    def figure(self, figure: Figure, name: str, *, caption: str = "", rebuilds: str = "") -> None:
        """Write OUTPUT/NOTEBOOK_name.png and .pdf, and show the figure once.

        Parameters
        ----------
        figure : Figure
        name, caption, rebuilds : str
            As for `exhibits.Caption`.
        """
        self.output.mkdir(parents=True, exist_ok=True)
        stem = self.output / f"{self.notebook}_{name}"
        figure.savefig(f"{stem}.png", dpi=200, bbox_inches="tight", metadata={"Software": None})
        figure.savefig(f"{stem}.pdf", dpi=200, bbox_inches="tight", metadata={"CreationDate": None})
        plt.close(figure)
        label = Caption(name, caption, rebuilds)
        image = Image(filename=f"{stem}.png", retina=True, alt=name.replace("_", " "))
        display(image, metadata=label.metadata("figure"))
        if caption:
            display(Markdown(f"*{label.markdown()}*"), metadata={EXHIBIT: {"kind": "caption"}})

    def ledger(self, ledger: pd.DataFrame, causes: Sequence[Cause] = ()) -> Table:
        """Save the notebook's verdicts on printed numbers, for the replication report.

        Parameters
        ----------
        ledger : DataFrame
            From `replication.ledger`.
        causes : sequence of Cause
            To group the numbers that differ.

        Returns
        -------
        Table
            The count of each verdict.
        """
        ledger, groups = explain(ledger, causes)
        self.table(ledger, "ledger", decimals=4)
        self.table(groups, "causes")
        counts = pd.crosstab(ledger["source"], ledger["verdict"])
        counts = counts.loc[ledger["source"].unique(), [v for v in VERDICTS if v in counts]]
        caption = (
            f"Verdicts on the numbers of {ledger['paper'].iloc[0]} that this chapter rebuilds."
        )
        return Table(counts, Caption("verdicts", caption))

    def table(
        self,
        frame: pd.DataFrame | pd.Series,
        name: str,
        decimals: int = 3,
        *,
        caption: str = "",
        rebuilds: str = "",
    ) -> Table:
        """Write OUTPUT/tables/NOTEBOOK_name.csv and .tex.

        Parameters
        ----------
        frame : DataFrame or Series
        name, caption, rebuilds : str
            As for `exhibits.Caption`.
        decimals : int
            Of the LaTeX and the display. The CSV is for further computation, and keeps eight
            significant digits: more would show rounding noise.

        Returns
        -------
        Table
            It shows itself if it ends a cell.
        """
        frame = pd.DataFrame(frame)
        (self.output / "tables").mkdir(parents=True, exist_ok=True)
        stem = self.output / "tables" / f"{self.notebook}_{name}"
        index = has_row_labels(frame)
        frame.to_csv(f"{stem}.csv", index=index, float_format="%.8g", lineterminator="\n")
        Path(f"{stem}.tex").write_text(to_latex(frame, decimals), encoding="utf-8", newline="\n")
        return Table(frame.round(decimals), Caption(name, caption, rebuilds), decimals)


def to_latex(frame: pd.DataFrame, decimals: int = 3) -> str:
    r"""A booktabs table, in a longtable if it would not fit on a page.

    Parameters
    ----------
    frame : DataFrame
    decimals : int
        Of every number that is not an integer.

    Returns
    -------
    str
        LaTeX that needs no packages but booktabs and longtable.

    >>> print(to_latex(pd.DataFrame({"α": ["5% ± 1"], "w_c": [-0.5]}), decimals=2), end="")
    \begin{tabular}{lr}
    \toprule
    \ensuremath{\alpha} & w\_c \\
    \midrule
    5\% \ensuremath{\pm} 1 & $-$0.50 \\
    \bottomrule
    \end{tabular}
    """

    def label(value: object) -> str:
        return "" if pd.isna(value) is True else _ENCODER.unicode_to_latex(str(value))

    def cell(value: object) -> str:
        if isinstance(value, Real) and not isinstance(value, Integral) and pd.notna(value):
            return f"{value:z.{decimals}f}".replace("-", "$-$")
        return label(value)

    if has_row_labels(frame):
        names = [name if name is not None else "" for name in frame.index.names]
        frame = frame.rename(index=str).reset_index(names=names, allow_duplicates=True)
    head = [map(label, frame.columns.get_level_values(i)) for i in range(frame.columns.nlevels)]
    body = [map(cell, row) for row in frame.itertuples(index=False, name=None)]
    alignment = "".join("r" if is_numeric_dtype(dtype) else "l" for dtype in frame.dtypes)
    long = len(frame) > ROWS_ON_A_PAGE
    environment = "longtable" if long else "tabular"
    lines = [
        rf"\begin{{{environment}}}{{{alignment}}}",
        r"\toprule",
        *(" & ".join(row) + r" \\" for row in head),
        r"\midrule\endhead" if long else r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"
