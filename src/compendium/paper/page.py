"""Put the paper together: abstract, contents, chapters, the functions cited, and references."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from string import Template

from bs4 import Tag
from nbformat import NotebookNode

from compendium.paper.chapters import Chapter, Exhibit, read_chapter
from compendium.paper.links import Links, anchor, data_address
from compendium.paper.prose import parse, to_html

HERE = Path(__file__).parent


def write_paper(
    notebooks: Mapping[str, NotebookNode], folder: Path, file: Path, variant: str = ""
) -> None:
    """Join notebooks that have been run into one page.

    Parameters
    ----------
    notebooks : mapping
        By name, in reading order.
    folder : Path
        Where they are kept, beside references.md. Their links start from here.
    file : Path
        The page to write.
    variant : str
        "quick" or "custom", for a notice that these are not the published results.
    """
    chapters = [read_chapter(name, notebook) for name, notebook in notebooks.items()]
    exhibits = [exhibit for chapter in chapters for exhibit in chapter.exhibits]
    exhibits.sort(key=lambda exhibit: not exhibit.in_front)
    sections = {chapter.name: _section(chapter) for chapter in chapters}
    abstracts = {chapter.name: parse(chapter.abstract) for chapter in chapters}

    anchors = {exhibit.anchor for exhibit in exhibits}
    anchors |= {str(tag["id"]) for part in sections.values() for tag in part.select("[id]")}
    links = Links(folder, sections, anchors)
    for name, part in [*abstracts.items(), *sections.items()]:
        links.redirect(part, name)
        _let_tables_scroll(part)

    references = folder / "references.md"
    notice = f"This is a {variant} run: its numbers are not the published results."
    fields = {
        "style": (HERE / "page.css").read_text(encoding="utf-8"),
        "font": data_address(HERE / "stix-two-math.woff2"),
        "notice": f'<p class="notice">{notice}</p>' if variant else "",
        "abstract": "".join(map(str, abstracts.values())),
        "contents": "\n".join(_contents(section) for section in sections.values()),
        "figures": _list(exhibits, "figure"),
        "tables": _list(exhibits, "table"),
        "chapters": "\n".join(map(str, sections.values())),
        "listings": "\n".join(links.listings.values()),
        "references": to_html(references.read_text("utf-8")) if references.exists() else "",
    }
    page = Template((HERE / "page.html").read_text(encoding="utf-8"))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page.substitute(fields), encoding="utf-8")


def _section(chapter: Chapter) -> Tag:
    """A chapter with an anchor on each heading, and its number on the first."""
    section = parse(f'<section id="{chapter.name}">{chapter.body}</section>')
    taken = set()
    for heading in section.select("h1, h2, h3"):
        place = anchor(chapter.name, heading.text)
        while place in taken:
            place += "-"
        taken.add(place)
        heading["id"] = place
    if section.h1:
        section.h1.insert(0, f"{chapter.number}\N{EN SPACE}")
    return section


def _let_tables_scroll(part: Tag) -> None:
    for table in part.select("table"):
        box = parse('<div class="scroll" tabindex="0"></div>').div
        assert box is not None
        table.wrap(box)


def _contents(section: Tag) -> str:
    return "\n".join(
        f'<a class="{heading.name}" href="#{heading["id"]}">{escape(heading.text)}</a>'
        for heading in section.select("h1, h2")
    )


def _list(exhibits: list[Exhibit], kind: str) -> str:
    items = []
    for exhibit in exhibits:
        if exhibit.kind == kind:
            title = parse(exhibit.title)
            for link in title.select("a"):
                link.unwrap()
            origin = f' <span class="origin">({escape(exhibit.rebuilds)})</span>'
            entry = f"<b>{exhibit.label}</b> {title}{origin if exhibit.rebuilds else ''}"
            items.append(f'<li><a href="#{exhibit.anchor}">{entry}</a></li>')
    return "\n".join(items)
