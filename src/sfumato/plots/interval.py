"""Plots of interval data, of the choice of fuzziness, and of diagnostic accuracy."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike

from sfumato import intervals
from sfumato._columns.sources import TableLike
from sfumato._engine.arrays import Floats
from sfumato.metrics.diagnostic import roc_curve
from sfumato.plots.style import GREY, PALETTE, axes, literal, styled


@styled
def interval_boxes(
    X: TableLike, memberships: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw each row of two interval columns as a box, with a dot at its centre.

    Parameters
    ----------
    X : DataFrame of two columns, or array of bounds of shape (n, 2, 2)
    memberships : array of shape (n, k) or None
        A box has the colour of its likeliest cluster, and fades to grey as the next draws level,
        or as the row passes to a noise cluster.
    ax : Axes or None
        By default, those of a new figure.

    Returns
    -------
    Axes
    """
    bounds = intervals.to_bounds(X)
    if bounds.shape[1] != 2:
        raise ValueError(f"Choose two columns to draw; the table has {bounds.shape[1]}.")
    shares = np.ones((len(bounds), 1)) if memberships is None else np.asarray(memberships, float)
    if shares.ndim != 2 or len(shares) != len(bounds):
        raise ValueError(f"memberships must have shape ({len(bounds)}, k), not {shares.shape}.")
    colours = _faded_colours(shares)
    ax = axes(ax)
    ax.add_collection(_boxes(bounds, colours))
    x, y = bounds.mean(axis=2).T
    ax.scatter(x, y, color=colours, s=11, edgecolors="white", linewidths=0.3)
    if isinstance(X, pd.DataFrame):
        ax.set(xlabel=literal(X.columns[0]), ylabel=literal(X.columns[1]))
    return ax


@styled
def validity_crossing(sweep: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw V_PC (solid) and V_PE (dashed) against the fuzziness, in a colour for each k.

    A dot marks where they first cross, interpolated between the values swept.

    Parameters
    ----------
    sweep : DataFrame
        From `selection.sweep_fuzziness`.
    ax : Axes or None
        By default, those of a new figure.

    Returns
    -------
    Axes

    References
    ----------
    Fordellone and co-authors (2023). Applied Sciences 13(4), 2191: Eq. 15, 16.
    """
    ax = axes(ax)
    ax.plot([], [], color=GREY, label="$V_{PC}$")
    ax.plot([], [], "--", color=GREY, label="$V_{PE}$")
    for (k, rows), colour in zip(sweep.groupby("n_clusters"), cycle(PALETTE)):
        columns = ["fuzziness", "partition_coefficient", "partition_entropy"]
        p, coefficient, entropy = rows.sort_values("fuzziness")[columns].to_numpy().T
        ax.plot(p, coefficient, color=colour, label=f"k = {k}")
        ax.plot(p, entropy, "--", color=colour)
        gap = entropy - coefficient
        if after := (gap >= 0).argmax():
            pair = slice(after - 1, after + 1)
            x = np.interp(0, gap[pair], p[pair])
            y = np.interp(0, gap[pair], entropy[pair])
            ax.plot(x, y, "o", color=colour, markersize=6, markeredgecolor="white", zorder=3)
    ax.set(xlabel="Fuzziness", ylabel="Validity index")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@styled
def roc_curves(
    truth: ArrayLike, scores: Mapping[str, ArrayLike] | pd.DataFrame, *, ax: Axes | None = None
) -> Axes:
    """Draw a ROC curve for each named score, with its AUC in the legend.

    Parameters
    ----------
    truth : array of bool, of shape (n,)
    scores : mapping or DataFrame
        For each name, n scores that are higher where `truth` should be true.
    ax : Axes or None
        By default, those of a new figure.

    Returns
    -------
    Axes
    """
    curves = {name: roc_curve(truth, values) for name, values in scores.items()}
    ax = axes(ax)
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=0.8)
    styles = zip(cycle(PALETTE), cycle(["-", "--", "-."]))
    for (name, curve), (colour, dashes) in zip(curves.items(), styles, strict=False):
        x, y = 1 - curve["specificity"], curve["sensitivity"]
        ax.plot(x, y, dashes, color=colour, label=f"{literal(name)} (AUC {np.trapezoid(y, x):.3f})")
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    ax.legend(loc="lower right")
    return ax


def _faded_colours(shares: Floats) -> Floats:
    """Each row's RGBA: its likeliest cluster's hue, mixed with grey as its lead shrinks."""
    ranked = np.sort(np.pad(shares, [(0, 0), (1, 0)]))  # a lone cluster leads a share of zero
    lead = ranked[:, -1:] - ranked[:, -2:-1]
    hues = to_rgba_array(PALETTE)[shares.argmax(axis=1) % len(PALETTE)]
    return (lead * hues + (1 - lead) * to_rgba_array(GREY)).clip(0, 1)


def _boxes(bounds: Floats, colours: Floats) -> PolyCollection:
    """Large boxes go beneath small ones, and the fill thins out as more of them overlap."""
    corners = np.stack([bounds[:, 0, [0, 1, 1, 0]], bounds[:, 1, [0, 0, 1, 1]]], axis=-1)
    areas = np.ptp(corners, axis=1).prod(axis=1)
    whole_area = np.ptp(corners, axis=(0, 1)).prod() or 1
    depth = max(areas.sum() / whole_area, 1.5)
    order = np.argsort(-areas, kind="stable")
    faces = colours[order] * [1, 1, 1, 0.25 / depth]
    edges = colours[order] * [1, 1, 1, 0.6]
    return PolyCollection(list(corners[order]), fc=faces, ec=edges, linewidths=0.5)
