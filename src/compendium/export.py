"""Save a notebook's figures and tables, with the same bytes on every run.

Needs the `notebooks` extra.
"""

import re
from numbers import Integral, Real
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype
from pylatexenc import latexencode

from compendium.exhibits import EXHIBIT, Caption, Table, finding, has_row_labels

__all__ = ["Caption", "Results", "Table", "finding", "to_latex", "write_csv"]

ROWS_ON_A_PAGE = 45

# A spreadsheet evaluates text that starts like a formula. A lone sign or a number is harmless.
_FORMULA = r"\s*[=+\-@]"
_HARMLESS = r"[+-][\d.,]*(?:[eE][+-]?\d+)?%?"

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
        write_csv(frame, f"{stem}.csv", encoding="utf-8", float_format="%.8g")
        Path(f"{stem}.tex").write_text(to_latex(frame, decimals), encoding="utf-8", newline="\n")
        return Table(frame.round(decimals), Caption(name, caption, rebuilds), decimals)


def write_csv(
    frame: pd.DataFrame,
    file: str | Path,
    encoding: str = "utf-8-sig",  # without the byte-order mark, Excel garbles accents
    float_format: str | None = None,
) -> None:
    """Write CSV. Text that a spreadsheet would run, such as =1+1, gets a leading quote."""

    def defuse(value: object) -> object:
        risky = isinstance(value, str) and re.match(_FORMULA, value)
        return f"'{value}" if risky and not re.fullmatch(_HARMLESS, str(value)) else value

    safe = frame.rename(index=defuse, columns=defuse)
    safe.index = safe.index.set_names([defuse(name) for name in frame.index.names])
    safe.columns = safe.columns.set_names([defuse(name) for name in frame.columns.names])
    for position, dtype in enumerate(frame.dtypes):
        if is_numeric_dtype(dtype):
            continue
        # Look first: Python strings for every column of a large table would double its memory.
        column = frame.iloc[:, position]
        text = column.astype("string[pyarrow]").str
        if (text.match(_FORMULA) & ~text.fullmatch(_HARMLESS)).any():
            safe.isetitem(position, column.astype(object).map(defuse).array)
    index = has_row_labels(frame)
    safe.to_csv(
        file, index=index, encoding=encoding, float_format=float_format, lineterminator="\n"
    )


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
