"""What a notebook shows: tables with their captions, and findings that its results must support."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from numbers import Integral, Real

import pandas as pd
from IPython.display import Markdown
from markdown_it import MarkdownIt
from pandas.api.types import is_integer_dtype

EXHIBIT = "sfumato"  # the key of an output's metadata, from which the paper takes its caption
WITHDRAWN = "*A finding of the published run is left out here, as these results do not support it.*"
NUMERIC_TEXT = 24  # characters: "0.934 (0.916)" lines up as a number, and a sentence does not

_INLINE = MarkdownIt("js-default")
Labels = tuple[object, ...]


def finding(text: str, holds: object) -> Markdown:
    """A conclusion in words, which is withdrawn if the results no longer support it.

    Parameters
    ----------
    text : str
        Markdown.
    holds : bool
        Whether the results say what the text says.

    Returns
    -------
    Markdown
        To end a cell with.

    >>> finding("Ours is ahead.", holds=0.7 > 0.9).data == WITHDRAWN
    True
    """
    return Markdown(text if holds else WITHDRAWN)


@dataclass(frozen=True)
class Caption:
    """What identifies a figure or table.

    Parameters
    ----------
    name : str
        Unique in its notebook.
    text : str
        Markdown, whose first sentence stands in the paper's list. With none, nothing is listed.
    rebuilds : str
        The paper's own exhibit, such as "EFC-ID, Figure 3", or nothing for one of ours.
    """

    name: str
    text: str = ""
    rebuilds: str = ""

    def markdown(self) -> str:
        """The caption as a notebook shows it."""
        return f"{self.text} (Rebuilds {self.rebuilds}.)" if self.rebuilds else self.text

    def metadata(self, kind: str) -> dict[str, dict[str, str]]:
        """The metadata of an output that is a "figure" or a "table"."""
        return {EXHIBIT: {"kind": kind, **vars(self)}} if self.text else {}


@dataclass(frozen=True)
class Table:
    """A frame that shows itself with aligned headers, and a dash for a missing value.

    Parameters
    ----------
    frame : DataFrame
    caption : Caption
    decimals : int
        Of every number that is not an integer.
    markdown : bool
        Whether text may hold links and emphasis. Otherwise it shows as typed.
    """

    frame: pd.DataFrame
    caption: Caption
    decimals: int = 3
    markdown: bool = False

    def __repr__(self) -> str:
        return self.frame.to_string(na_rep="–", max_rows=12, max_colwidth=40)

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
        caption = _INLINE.renderInline(self.caption.markdown())
        heading = f"<p><em>{caption}</em></p>\n" if caption else ""
        return {"text/html": heading + self.html()}, self.caption.metadata("table")

    def html(self) -> str:
        """The bare table. Alignment is inline, since Jupyter drops a style sheet."""
        values = [[self._text(value) for value in column] for _, column in self.frame.items()]
        on_left = [_is_prose(column) for column in values]
        head = "\n".join(f"<tr>{''.join(row)}</tr>" for row in self._head(on_left))
        body = []
        for position, labels in enumerate(self._row_labels()):
            cells = [_cell("th", label, left=True) for label in labels]
            for column, left in zip(values, on_left, strict=True):
                cells.append(_cell("td", column[position], left))
            body.append(f"<tr>{''.join(cells)}</tr>\n")
        return f"<table>\n<thead>\n{head}\n</thead>\n<tbody>\n{''.join(body)}</tbody>\n</table>"

    def _head(self, on_left: list[bool]) -> Iterator[list[str]]:
        """Groups of columns are centred above them, and the last level lines up with its cells."""
        names = self.frame.index.names if has_row_labels(self.frame) else []
        columns = _tuples(self.frame.columns)
        for level in range(self.frame.columns.nlevels - 1):
            row = ["<th></th>"] * len(names)
            for labels, group in groupby(columns, _up_to(level)):
                span = f'colspan="{len(list(group))}" style="text-align:center"'
                row.append(f"<th {span}>{self._label(labels[-1])}</th>")
            yield row
        row = [_cell("th", self._label(name), left=True) for name in names]
        for labels, left in zip(columns, on_left, strict=True):
            row.append(_cell("th", self._label(labels[-1]), left))
        yield row

    def _row_labels(self) -> Iterator[list[str]]:
        """An outer label is given once for the rows that share it."""
        above: Labels = ()
        for labels in _tuples(self.frame.index):
            shown = [self._label(label) for label in labels] if has_row_labels(self.frame) else []
            for level in range(len(shown) - 1):
                if labels[: level + 1] == above[: level + 1]:
                    shown[level] = ""
            above = labels
            yield shown

    def _label(self, label: object) -> str:
        return "" if label is None else self._text(str(label))

    def _text(self, value: object) -> str:
        if pd.isna(value) is True:
            return "–"
        if pd.api.types.is_bool(value):
            return "yes" if value else "no"
        if isinstance(value, Real):
            decimals = 0 if isinstance(value, Integral) else self.decimals
            return f"{value:z.{decimals}f}".replace("-", "−")
        text = _INLINE.renderInline(str(value)) if self.markdown else escape(str(value))
        text = re.sub(r"\b([A-Za-z])_([A-Za-z]+)\b", r"\1<sub>\2</sub>", text)  # V_PC
        return re.sub(r"\b([A-Za-z])\^([A-Za-z])\b", r"\1<sup>\2</sup>", text)


def has_row_labels(frame: pd.DataFrame) -> bool:
    """False for the bare count 0, 1, 2, ... and for several such counts joined by `concat`."""
    index = frame.index
    counts = index.has_duplicates or index.equals(pd.RangeIndex(len(index)))
    return not (index.name is None and is_integer_dtype(index) and counts)


def _tuples(index: pd.Index) -> list[Labels]:
    return list(index) if isinstance(index, pd.MultiIndex) else [(label,) for label in index]


def _up_to(level: int) -> Callable[[Labels], Labels]:
    return lambda labels: labels[: level + 1]


def _is_prose(cells: list[str]) -> bool:
    texts = [re.sub("<.*?>", "", cell) for cell in cells]
    return any(len(text) > NUMERIC_TEXT or text[:1].isalpha() for text in texts)


def _cell(tag: str, text: str, left: bool) -> str:
    style = ' style="text-align:left"' if left else ""
    return f"<{tag}{style}>{text}</{tag}>"
