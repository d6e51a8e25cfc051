"""A user's report as self-contained HTML, with the code hidden."""

import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlsplit

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from compendium.notebook import has_tag, read


def _mathml(latex: str, options: dict[str, Any]) -> str:
    """Browsers draw MathML themselves, so equations need neither a script nor a network."""
    # Spellings that Jupyter knows, and latex2mathml misses or spaces badly.
    latex = re.sub(r"\\tag\{(.*?)\}", r"\\qquad\\text{(\1)}", latex)
    latex = re.sub(r"\\(arg|log)(?![a-z])", r"\\operatorname{\1}", latex)
    latex = latex.replace("{aligned}", "{split}")
    return convert(latex, display="block" if options["display_mode"] else "inline")


_PROSE = MarkdownIt("js-default", {"html": True}).use(
    dollarmath_plugin, renderer=_mathml, double_inline=True, allow_labels=False
)
# For text that may quote a user's table, where <b> and $a_b$ are only labels.
_QUOTING = MarkdownIt("js-default").disable("image")


def write_report(notebook: NotebookNode | str | Path, file: str | Path) -> None:
    """Write the prose and results of a notebook that has been run (and saved) as one page."""
    if not isinstance(notebook, NotebookNode):
        notebook = read(Path(notebook))
    tokens = list(_tokens(notebook, _QUOTING))
    for link in _inline(tokens, "link_open"):
        if not urlsplit(str(link.attrs["href"])).scheme:
            del link.attrs["href"]  # the report travels without the files around the notebook
    title = next((text for _, text in _headings(tokens)), "Report")
    _write_page(Path(file), title, _render(tokens))


def _tokens(notebook: NotebookNode, output_parser: MarkdownIt) -> Iterator[Token]:
    """Prose and outputs in reading order, as one stream of Markdown tokens."""
    for cell in notebook.cells:
        if has_tag(cell, "interactive"):
            continue
        if cell.cell_type == "markdown":
            yield from _PROSE.parse(cell.source)
        for output in cell.get("outputs", []):
            if "text/markdown" in output.get("data", {}):
                yield from output_parser.parse(output.data["text/markdown"])
            elif output.get("name") != "stderr":
                yield Token("html_block", "", 0, content=_output_html(output))


def _output_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        shown = output.metadata.get("image/png", {})
        width = f' width="{int(shown["width"])}"' if "width" in shown else ""
        source = f"data:image/png;base64,{data['image/png']}"
        return f'<figure><img alt="{escape(shown.get("alt", ""))}"{width} src="{source}"></figure>'
    if "text/html" in data:
        kind = "sentences" if re.search("<td>[^<]{30}", data["text/html"]) else "numbers"
        return f'<div class="output {kind}">{data["text/html"]}</div>'
    text = output.get("text") or data.get("text/plain")
    return f"<pre>{escape(text)}</pre>" if text else ""


def _headings(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    for token, inline in pairwise(tokens):
        if token.type == "heading_open":
            yield token, "".join(child.content for child in inline.children or [])


def _inline(tokens: list[Token], kind: str) -> list[Token]:
    return [child for token in tokens for child in token.children or [] if child.type == kind]


def _render(tokens: list[Token]) -> str:
    return _PROSE.renderer.render(tokens, _PROSE.options, {})


def _write_page(file: Path, title: str, body: str) -> None:
    page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page.substitute(title=escape(title), body=body), encoding="utf-8")
