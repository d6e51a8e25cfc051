"""The report's figures. They are made apart from pyplot, so that nothing else shows them."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sfumato.plots.report import use_fonts_for
from sfumato.plots.style import STYLE


@contextmanager
def report_style(labels: Iterable[object]) -> Iterator[None]:
    """The settings under which figures with these labels are drawn and saved."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        mpl.rc("svg", fonttype="none")  # text stays text, so the browser draws any script
        mpl.rc("svg", hashsalt="sfumato")  # the same ids on every run
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        use_fonts_for(labels)
        yield


def new_axes(width: float, height: float) -> Axes:
    """The axes of a new figure, whose size is in inches."""
    return Figure((width, height)).subplots()


def as_address(figure: Figure) -> str:
    """The figure as an SVG that an `img` can hold."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    figure.set_layout_engine("none")  # it is laid out now, for every later format too
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def save(figure: Figure, folder: Path, name: str) -> None:
    """Write NAME.png and NAME.pdf, with the same bytes on every run."""
    folder.mkdir(exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=200, metadata={"Software": None})
    figure.savefig(folder / f"{name}.pdf", dpi=200, metadata={"CreationDate": None})
