"""Make a chapter's links work inside the page, with no checkout beside it."""

import ast
import base64
import mimetypes
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import Tag

from compendium.notebook import RunError
from compendium.paper.prose import parse


def anchor(chapter: str, heading: str) -> str:
    """The same for a heading and for the link to it, in JupyterLab's spelling or GitHub's.

    >>> anchor("02_b", "What's k?") == anchor("02_b", "whats-k") == "02_b-whats-k"
    True
    """
    words = re.sub(r"[^\w\s-]", "", heading.lower()).replace("-", " ").split()
    return "-".join([chapter, *words])


def data_address(file: Path) -> str:
    """An address that holds the file itself."""
    kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"


@dataclass
class Links:
    """Redirects the links of notebooks in `folder`, and collects the functions that they cite."""

    folder: Path
    chapters: Collection[str]
    anchors: Collection[str]
    listings: dict[str, str] = field(default_factory=dict)

    def redirect(self, part: Tag, chapter: str) -> None:
        """Point a link at a chapter or a listing. Any other file is named in its place."""
        for link in part.select("a[href]"):
            address = urlsplit(str(link["href"]))
            path, fragment = unquote(address.path), unquote(address.fragment)
            target = path.removeprefix("./").removesuffix(".ipynb") or chapter
            if address.scheme or (not path and fragment in self.anchors):
                continue
            if target in self.chapters:
                heading = anchor(target, fragment)
                link["href"] = f"#{heading if heading in self.anchors else target}"
            elif path.endswith(".py") and fragment:
                link["href"] = f"#{self._list_function(path, fragment)}"
            else:
                link.insert_after(parse(f" (<code>{escape(self._in_checkout(path))}</code>)"))
                link.unwrap()
        for image in part.select("img:not([src^='data:'])"):
            file = self.folder / unquote(str(image["src"]))
            if file.is_file():
                image["src"] = data_address(file)

    def _in_checkout(self, path: str) -> str:
        return Path(os.path.relpath(self.folder / path, self.folder.parent)).as_posix()

    def _list_function(self, path: str, name: str) -> str:
        source = (self.folder / path).read_text(encoding="utf-8")
        defined = {getattr(node, "name", ""): node for node in ast.parse(source).body}
        if name not in defined:
            raise RunError(f"A notebook links to {name}, which {path} does not define.")
        file = self._in_checkout(path)
        place = re.sub(r"\W", "-", f"{file}-{name}")
        code = escape(ast.get_source_segment(source, defined[name]) or "")
        heading = f'<h3 id="{place}"><code>{name}</code>, in <code>{escape(file)}</code></h3>'
        self.listings[place] = f"{heading}<pre>{code}</pre>"
        return place
