"""How clusters split and merge as their number changes."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from sfumato.plots.report import cluster_colours, short_label
from sfumato.plots.style import GREY, axes, styled

_HALF_WIDTH = 0.05  # of a bar, where bars are 1 apart
_SPACE = 0.2  # between the bars of one k, in all, where the rows take up 1


@styled
def cluster_splits(
    labels: Mapping[int, ArrayLike],
    chosen: int,
    names: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the clusters of each k as bars, joined by bands of the rows that they share.

    Parameters
    ----------
    labels : dict
        For each k, the labels of the same rows.
    chosen : int
        The k whose clusters give the rows their colours.
    names : list of str, optional
        Of the chosen clusters, for the legend.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = cluster_splits({2: [0, 0, 1, 1], 3: [0, 0, 1, 2]}, chosen=3)
    >>> len(ax.patches)
    5
    """
    rows = pd.DataFrame({k: np.asarray(labels[k]) for k in sorted(labels)})
    places = _places(rows)
    own = rows[chosen]
    ax = axes(ax)

    for x, k in enumerate(rows):
        sizes = places[k].value_counts(normalize=True).sort_index()
        tops = sizes.cumsum() - sizes + sizes.index * _SPACE / max(len(sizes) - 1, 1)
        colours = cluster_colours(own.groupby(places[k]).first()) if k == chosen else GREY
        ax.bar(x, sizes, 2 * _HALF_WIDTH, tops, color=colours, zorder=2)
    for x, (left, right) in enumerate(pairwise(rows)):
        ax.add_collection(_bands(places[left], places[right], own, x))

    for cluster in own.groupby(places[chosen]).first():
        name = f"Cluster {cluster}" if names is None else names[cluster]
        label = "Noise" if cluster < 0 else short_label(name)
        ax.plot([], [], "s", color=cluster_colours([cluster])[0], markersize=7, label=label)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), ncols=1 + chosen // 25)
    ax.set_xticks(range(rows.shape[1]), [f"{k}\n(used)" if k == chosen else str(k) for k in rows])
    ax.set(xlabel="Number of clusters", yticks=[], ylim=(1.01 + _SPACE, -0.01))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _places(rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's bar, counted from the top. A bar lies level with those its rows come from."""
    places = pd.DataFrame(index=rows.index)
    previous = rows.iloc[:, 0]
    for k, labels in rows.items():
        order = previous.groupby(labels).mean().rank(method="first").astype(int) - 1
        places[k] = previous = labels.map(order)
    return places


def _bands(left: pd.Series, right: pd.Series, own: pd.Series, x: int) -> PolyCollection:
    """A band for the rows of each colour that go from one bar to another."""
    rows = pd.DataFrame({"left": left, "right": right, "own": own})
    flows = rows.value_counts(normalize=True).rename("share").reset_index()
    for side, other in [("left", "right"), ("right", "left")]:
        flows = flows.sort_values([side, other, "own"])
        spaces = flows[side] * _SPACE / max(flows[side].max(), 1)
        flows[f"{side}_top"] = flows["share"].cumsum() - flows["share"] + spaces

    along = np.linspace(x + _HALF_WIDTH, x + 1 - _HALF_WIDTH, 24)
    eased = (1 - np.cos(np.linspace(0, np.pi, 24))) / 2
    outlines = []
    for flow in flows.itertuples():
        top = flow.left_top + (flow.right_top - flow.left_top) * eased
        outlines.append(np.c_[np.r_[along, along[::-1]], np.r_[top, top[::-1] + flow.share]])
    return PolyCollection(outlines, facecolors=cluster_colours(flows["own"]), alpha=0.5, lw=0)
