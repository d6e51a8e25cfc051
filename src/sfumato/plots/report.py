"""Plots of a model that was fitted to any table."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA

from sfumato._columns.sources import TableLike
from sfumato._estimator import FuzzyClusterer
from sfumato.plots.style import GREY, PALETTE, axes, literal, styled
from sfumato.selection.resampling import some_rows

# Paul Tol's darker colours extend the palette to twelve clusters.
_HUES = [*PALETTE[:6], "#332288", "#999933", "#882255", "#44AA99", "#AA4499", "#000000"]
_FADED = "#C8C8C8"
_INDICES = {
    "bic": "BIC (lower is better)",
    "silhouette": "Fuzzy silhouette (higher is better)",
    "xie_beni": "Xie–Beni (lower is better)",
    "stability": "Stability (higher is better)",
}
_MOST_COORDINATES = 5_000_000  # of the rows on a map, since each category is a dimension


class _HasImportances(Protocol):
    @property
    def column_importances_(self) -> pd.Series: ...

    ignored_columns_: dict[object, str]


def use_fonts_for(labels: Iterable[object]) -> None:
    """Let later figures fall back on installed fonts, if the labels need another script.

    Parameters
    ----------
    labels : iterable
        The texts that the figures will hold.
    """
    lacking = {ord(letter) for label in labels for letter in str(label) if not letter.isascii()}
    # Last Resort has a placeholder for every character.
    fonts = [font for font in font_manager.fontManager.ttflist if "Last" not in font.name]
    for font in sorted(fonts, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        if lacking and font.style == "normal" and font.weight in (400, "normal"):
            drawn = lacking & font_manager.get_font(font.fname).get_charmap().keys()
            if drawn:
                plt.rcParams["font.family"] = [*plt.rcParams["font.family"], font.name]
            lacking -= drawn


@styled
def k_sweep(
    sweep: pd.DataFrame, chosen: int | None = None, *, ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """Draw each validity index against k, with a ring at its best value.

    Parameters
    ----------
    sweep : DataFrame
        From `selection.sweep_clusters`. An index that it could not compute gets no panel.
    chosen : int, optional
        A k to mark with a line.
    ax : sequence of Axes, optional
        One for each panel.

    Returns
    -------
    list of Axes
    """
    scores = sweep[list(_INDICES)].replace(np.inf, np.nan).dropna(axis=1, how="all")
    n_panels = scores.shape[1]
    if scores.empty:
        raise ValueError("The sweep has no index to draw: try two or more clusters.")
    if ax is None:
        n_rows, n_columns = (2, 2) if n_panels == 4 else (1, n_panels)
        size = (7.5, 2.3 * n_rows)
        ax = plt.subplots(n_rows, n_columns, figsize=size, gridspec_kw={"hspace": 0.1})[1]
    panels = list(np.array(ax).flat)
    if len(panels) < n_panels:
        raise ValueError(f"ax must hold {n_panels} axes, one for each of {list(scores)}.")

    span = sweep.index.min() - 0.5, sweep.index.max() + 0.5
    for panel, (name, values) in zip(panels, scores.items(), strict=False):
        best = values.idxmin() if name in ("bic", "xie_beni") else values.idxmax()
        if chosen is not None:
            panel.axvline(chosen, color=GREY, linestyle="--", linewidth=0.9)
        panel.plot(values, "o-", color=PALETTE[0])
        panel.plot(best, values[best], "o", color=PALETTE[1], markersize=10, fillstyle="none")
        panel.set(title=_INDICES[name], xlabel="Number of clusters", xlim=span)
        panel.xaxis.set_major_locator(MaxNLocator(14, integer=True, min_n_ticks=1))
        panel.margins(y=0.12)
        if name == "xie_beni" and values.max() > 30 * values.min() > 0:
            panel.set_yscale("log")  # two clusters that nearly coincide would flatten the rest
    return panels


@styled
def cluster_profiles(contrasts: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's values as text, shaded by how far they lie from those of all rows.

    Parameters
    ----------
    contrasts : DataFrame
        `Report.contrasts`, or some of its rows.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    features = contrasts.drop_duplicates("feature")
    order = features["feature"], contrasts["cluster"].unique()
    shades = contrasts.pivot(index="feature", columns="cluster", values="contrast").loc[order]
    texts = contrasts.pivot(index="feature", columns="cluster", values="value").loc[order]
    n_rows, k = shades.shape
    if ax is None:
        ax = plt.subplots(figsize=(min(3.6 + 0.8 * k, 9.5), 1.3 + 0.36 * n_rows))[1]

    cells = np.column_stack([shades.fillna(0), np.zeros(n_rows)])
    image = ax.imshow(cells, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto")
    if k <= 16:  # more clusters leave no room for digits
        size = 8 if k <= 8 else 7
        for (row, at), text in np.ndenumerate(np.column_stack([texts, features["overall"]])):
            colour = "white" if abs(cells[row, at]) > 1.25 else "black"
            lines = text.replace(" to ", " to\n")
            ax.text(at, row, lines, color=colour, size=size, ha="center", va="center")
    ax.axvline(k - 0.5, color="black", linewidth=0.7)
    ax.set_yticks(range(n_rows), map(short_label, shades.index))
    ax.set_xticks(range(k + 1), [*map(short_label, shades.columns), "All rows"])
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    plt.setp(ax.get_xticklabels(), rotation=35, ha="left", rotation_mode="anchor")
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(
        image,
        location="bottom",
        label="Standard deviations from all rows",
        ticks=range(-2, 3),
        shrink=0.6,
        aspect=30,
        pad=0.3 / (n_rows + 3),
    )
    return ax


@styled
def column_importances(model: _HasImportances, top: int = 15, *, ax: Axes | None = None) -> Axes:
    """Draw the columns by the share of their variation that the clusters explain.

    Parameters
    ----------
    model : FuzzyKPrototypes
        Fitted.
    top : int
        How many columns to draw.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    shown = model.column_importances_.drop(list(model.ignored_columns_)).nlargest(top)
    ax = _bars(shown, [short_label(name) for name in shown.index], [PALETTE[0]], ax)
    ax.set_xlabel("Share of the column's variation that the clusters explain")
    return ax


@styled
def stability_bars(stability: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's stability, with lines at 0.5 (dissolved) and 0.75 (stable).

    Parameters
    ----------
    stability : Series
        From `selection.cluster_stability`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    shown = stability.dropna()
    names = [f"Cluster {cluster}" for cluster in shown.index]
    ax = _bars(shown, names, cluster_colours(shown.index), ax)
    for threshold in (0.5, 0.75):
        ax.axvline(threshold, color=GREY, linestyle="--", linewidth=0.9, zorder=0)
    ax.set_xlabel("Overlap with its match after resampling (mean Jaccard index)")
    return ax


@styled
def membership_map(
    model: FuzzyClusterer,
    X: TableLike,
    names: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw up to 3,000 rows on the first two principal components of `model.embed`.

    A row has the colour of its cluster, and fades to grey as the runner-up draws level.

    Parameters
    ----------
    model : estimator
        Fitted.
    X : table
        Rows with the columns of the fit.
    names : list of str, optional
        Of the clusters, for the legend.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rng = np.random.default_rng(0)
    sample = some_rows(model, X, rng)
    n_dimensions = model.embed(sample[:1]).shape[1]
    n_shown = max(50, _MOST_COORDINATES // (n_dimensions + 1))
    sample = sample.take(np.sort(rng.permutation(len(sample))[:n_shown]), axis=0)

    points = np.pad(model.embed(sample), [(0, 0), (0, 1)])  # one column has two components too
    pca = PCA(2, random_state=0).fit(points)
    x, y = pca.transform(points).T

    labels = model.predict(sample)
    ranked = np.sort(np.pad(model.predict_proba(sample), [(0, 0), (1, 0)]))
    lead = (ranked[:, -1:] - ranked[:, -2:-1]).clip(0, 1)
    colours = lead * to_rgba_array(cluster_colours(labels)) + (1 - lead) * to_rgba_array(_FADED)

    ax = axes(ax)
    size = float(np.clip(16_000 / len(x), 8, 50))
    for cluster in np.unique(labels):
        own, marker = labels == cluster, "o^sD"[cluster // len(_HUES) % 4]
        dots = ax.scatter(x[own], y[own], size, colours[own].clip(0, 1), marker=marker, alpha=0.8)
        dots.set(linewidth=0, rasterized=True)
        name = "Noise" if cluster < 0 else short_label(names[cluster] if names else cluster)
        ax.plot([], [], marker, color=cluster_colours([cluster])[0], markersize=6, label=name)
    first, second = pca.explained_variance_ratio_
    ax.set_xlabel(f"First principal component ({first:.0%} of the variation)")
    ax.set_ylabel(f"Second ({second:.0%})")
    ax.set(xticks=[], yticks=[])
    title, n_columns = None if names else "Cluster", 1 + max(labels.max(), 0) // 16
    ax.legend(title=title, loc="center left", bbox_to_anchor=(1, 0.5), ncols=n_columns)
    return ax


def cluster_colours(labels: Iterable[int]) -> list[str]:
    """The colour of each cluster. Noise is grey."""
    return [_HUES[label % len(_HUES)] if label >= 0 else _FADED for label in labels]


def short_label(name: object) -> str:
    """A user's label on one short line, in which nothing is mathematics."""
    text = " ".join(str(name).split())
    return literal(text if len(text) <= 36 else f"{text[:18]}…{text[-17:]}")


def _bars(shares: pd.Series, names: list[str], colours: list[str], ax: Axes | None) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(6.5, 0.8 + 0.24 * len(shares)))[1]
    bars = ax.barh(range(len(shares)), shares, 0.7, color=colours)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    ax.bar_label(bars, fmt="%.2f", padding=3, size=8, bbox=backing)
    ax.set_yticks(range(len(shares)), names)
    ax.set(xlim=(0, 1.07), xticks=np.linspace(0, 1, 5), ylim=(len(shares) - 0.4, -0.6))
    return ax
