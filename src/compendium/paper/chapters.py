"""One notebook as HTML: its prose, and its outputs as numbered figures and tables."""

import re
from collections import Counter
from dataclasses import dataclass, field
from html import escape

from nbformat import NotebookNode

from compendium.exhibits import EXHIBIT
from compendium.notebook import has_tag
from compendium.paper.prose import parse, to_html, to_inline_html

UNFOLDED_ROWS = 28
UNBROKEN_LABEL = 14  # characters, as in "p = 0.1"


@dataclass(frozen=True)
class Exhibit:
    """A figure or table, as the list of them names it."""

    kind: str
    label: str  # such as "Figure 4.1"
    anchor: str
    title: str  # HTML
    rebuilds: str
    in_front: bool  # with the abstract


@dataclass
class Chapter:
    """A notebook's HTML. What its cells tagged `abstract` show goes to the front of the paper."""

    name: str
    body: str = ""
    abstract: str = ""
    exhibits: list[Exhibit] = field(default_factory=list)

    @property
    def number(self) -> int:
        return int(self.name.partition("_")[0])


def read_chapter(name: str, notebook: NotebookNode) -> Chapter:
    """Turn a notebook that has been run into HTML.

    Parameters
    ----------
    name : str
        Such as "04_breast_cancer".
    notebook : NotebookNode
        Cells tagged `interactive` are left out, and the tables of those tagged `folded` start
        closed, as long ones do.

    Returns
    -------
    Chapter
    """
    chapter = Chapter(name)
    for cell in notebook.cells:
        if has_tag(cell, "interactive"):
            continue
        html = to_html(cell.source) if cell.cell_type == "markdown" else ""
        html += "".join(_output(output, cell, chapter) for output in cell.get("outputs", []))
        if has_tag(cell, "abstract"):
            chapter.abstract += html
        else:
            chapter.body += html
    return chapter


def _output(output: NotebookNode, cell: NotebookNode, chapter: Chapter) -> str:
    in_front = has_tag(cell, "abstract")
    data = output.get("data", {})
    about = output.get("metadata", {}).get(EXHIBIT, {})
    if about.get("kind") == "caption" or output.get("name") == "stderr":
        return ""
    if "image/png" in data:
        return _figure(_picture(output), about, chapter, in_front)
    if "<table" in data.get("text/html", ""):
        return _figure(_table(data["text/html"], cell), about, chapter, in_front)
    if "text/html" in data:
        return data["text/html"]
    if "text/markdown" in data:
        return to_html(data["text/markdown"])
    text = output.get("text") or data.get("text/plain")
    return f"<pre>{escape(text)}</pre>" if text else ""


def _picture(output: NotebookNode) -> str:
    shown = output.metadata.get("image/png", {})
    width = f' width="{int(shown["width"])}"' if "width" in shown else ""
    source = f"data:image/png;base64,{output.data['image/png']}"
    image = f'<img alt="{escape(shown.get("alt", ""))}"{width} src="{source}">'
    # The style sheet enlarges what follows an open <details>, so the page needs no script.
    toggle = '<details class="zoom"><summary aria-label="Enlarge or close"></summary></details>'
    return f'<div class="picture">{toggle}<div class="canvas">{image}</div></div>'


def _table(html: str, cell: NotebookNode) -> str:
    table = parse(html).table
    assert table is not None
    for label in table.select("tbody th"):
        if len(label.text) <= UNBROKEN_LABEL:
            label["class"] = "short"
    n_rows = len(table.select("tbody tr"))
    is_long = n_rows > UNFOLDED_ROWS and not has_tag(cell, "abstract")
    if is_long or has_tag(cell, "folded"):
        return f'<details class="fold"><summary>Show its {n_rows} rows</summary></details>{table}'
    return str(table)


def _figure(content: str, about: dict[str, str], chapter: Chapter, in_front: bool) -> str:
    """Give a picture or table its number and caption, and list it."""
    if not about:
        return f"<figure>{content}</figure>"
    kind = about["kind"]
    part = "A" if in_front else chapter.number
    series = f"{kind.capitalize()} {part}"
    earlier = Counter(exhibit.label.partition(".")[0] for exhibit in chapter.exhibits)
    label = f"{series}.{earlier[series] + 1}"
    anchor = escape(f"{chapter.name}-{kind}-{about['name']}")
    title = re.split(r"(?<!Eq)\.(?: |$)", about["text"])[0]
    entry = Exhibit(kind, label, anchor, to_inline_html(title), about["rebuilds"], in_front)
    chapter.exhibits.append(entry)

    origin = f"Rebuilds {about['rebuilds']}." if about["rebuilds"] else "Ours, in neither paper."
    caption = (
        f'<figcaption><a href="#{anchor}">{label}</a> {to_inline_html(about["text"])} '
        f'<span class="origin">{escape(origin)}</span></figcaption>'
    )
    parts = caption + content if kind == "table" else content + caption
    return f'<figure id="{anchor}" class="{kind}">{parts}</figure>'
