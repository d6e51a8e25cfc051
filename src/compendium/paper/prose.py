"""Markdown with equations, as HTML."""

import re

from bs4 import BeautifulSoup
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin


def parse(html: str) -> BeautifulSoup:
    """A fragment of HTML, as a tree."""
    return BeautifulSoup(html, "html.parser")


def to_html(markdown: str) -> str:
    """Whole paragraphs."""
    return _MARKDOWN.render(markdown)


def to_inline_html(markdown: str) -> str:
    """A sentence or two, with no paragraph around them."""
    return _MARKDOWN.renderInline(markdown)


def _mathml(latex: str, options: dict[str, bool]) -> str:
    """Browsers draw MathML themselves, so equations need neither a script nor a network."""
    number = re.search(r"\\tag\{(.*?)\}", latex)
    if number:
        latex = latex.replace(number[0], "")
    # Spellings that Jupyter knows, and latex2mathml misses or spaces badly.
    latex = re.sub(r"\\(log|exp)(?![a-z])\s*(?=[\w\\])(?!\\left)", r"\\,\\mathrm{\1}\\,", latex)
    latex = re.sub(r"\\(arg|log|exp)(?![a-z])", r"\\,\\mathrm{\1}", latex)
    latex = latex.replace("{aligned}", "{split}")
    tree = parse(convert(latex, display="block" if options["display_mode"] else "inline"))
    _set_as_tex_would(tree)
    return str(tree) + (f'<span class="number">({number[1]})</span>' if number else "")


def _set_as_tex_would(tree: BeautifulSoup) -> None:
    for operator in tree.select("mo:not([stretchy=true])"):
        before = operator.find_previous_sibling()
        is_sign = operator.text == "−" and before is not None and before.text in ("(", "=")
        # A fence grows only after \left or \right. Chromium would stretch all the others, and one
        # that bears an exponent then drops below the line.
        if is_sign or operator.text in "()[]{}|‖/.":
            operator.attrs.update(stretchy="false", lspace="0", rspace="0")
    for script in tree.select("msub, msubsup"):
        if script.contents[0].text == "∑":  # its limits go beneath it where there is room
            script.name = "munder" if script.name == "msub" else "munderover"


_MARKDOWN = MarkdownIt("js-default", {"html": True}).use(
    dollarmath_plugin, renderer=_mathml, double_inline=True, allow_labels=False
)
