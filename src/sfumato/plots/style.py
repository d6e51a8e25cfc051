"""The look that all plots share: colour-blind-safe and fit for print."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

P = ParamSpec("P")
R = TypeVar("R")

# Okabe and Ito's colours, with the weakest on white paper last.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
GREY = "#666666"

STYLE = mpl.RcParams(
    {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.axisbelow": True,
        "axes.linewidth": 0.7,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "figure.constrained_layout.use": True,
        "figure.dpi": 110,
        "figure.figsize": (5.0, 3.4),
        "font.size": 9,
        "grid.color": "#E5E5E5",
        "image.cmap": "cividis",
        "legend.frameon": False,
        "lines.linewidth": 1.6,
        "lines.markersize": 4,
        "pdf.fonttype": 42,  # journals reject the default Type 3 fonts
    }
)


def use_style() -> None:
    """Give every later figure of this session the style. Our own plots have it anyway."""
    mpl.rcParams.update(STYLE)


def styled(plot: Callable[P, R]) -> Callable[P, R]:
    """Decorate a plot so that it draws in the style and leaves the caller's settings alone."""

    @wraps(plot)
    def draw(*args: P.args, **kwargs: P.kwargs) -> R:
        # rc_context would also undo the interactive mode that Jupyter sets at its first figure.
        before = {key: mpl.rcParams[key] for key in STYLE}
        use_style()
        try:
            return plot(*args, **kwargs)
        finally:
            mpl.rcParams.update(before)

    return draw


def axes(ax: Axes | None) -> Axes:
    """Return the given axes, or those of a new figure."""
    return plt.subplots()[1] if ax is None else ax


def literal(text: object) -> str:
    r"""Escape a user's label, which Matplotlib might read as mathematics or hide from a legend.

    Parameters
    ----------
    text : object

    Returns
    -------
    str
        What Matplotlib draws as ``str(text)``.

    Examples
    --------
    >>> print(literal("$a_b$"))
    \$a_b\$
    """
    escaped = str(text).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + escaped if escaped.startswith("_") else escaped
