"""Plots of a fitted `FuzzyKModes`, and of scores from repeated runs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sfumato._columns.sources import TableLike
from sfumato._engine.arrays import Floats, Ints
from sfumato.kmodes.estimator import FuzzyKModes
from sfumato.plots.style import PALETTE, axes, literal, styled


@styled
def score_distributions(
    runs: pd.DataFrame, metric: str, letters: pd.Series | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a box for each estimator's scores, and a dot for each run.

    Parameters
    ----------
    runs : DataFrame
        One data set's rows of `comparison.compare`.
    metric : str
        The column to draw.
    letters : Series or None
        Indexed by estimator, as is ``summarize(runs, metric).loc[dataset, "letters"]``.
    ax : Axes or None
        By default, those of a new figure.

    Returns
    -------
    Axes
    """
    if runs["dataset"].nunique() != 1:
        raise ValueError(f"Select the runs of one data set from {list(runs['dataset'].unique())}.")
    ax = axes(ax)
    scores = dict(list(runs.groupby("estimator", sort=False, observed=True)[metric]))
    rows = range(len(scores))
    for row, values in enumerate(scores.values()):
        offsets = np.linspace(-0.28, 0.28, len(values) + 2)[1:-1]  # by run, so never random
        ax.scatter(values, row + offsets, s=7, color=PALETTE[0], alpha=0.5, linewidths=0)
        low, median, high = values.quantile([0.25, 0.5, 0.75])
        ax.add_patch(Rectangle((low, row - 0.36), high - low, 0.72, fill=False, linewidth=0.6))
        ax.plot([median, median], [row - 0.33, row + 0.33], color="black", linewidth=1.4)
    ax.set_yticks(rows, map(literal, scores))
    ax.set(xlabel=literal(metric), ylim=(len(scores) - 0.5, -0.5))
    if letters is not None:
        margin = ax.get_yaxis_transform()
        for row, name in enumerate(scores):
            ax.text(1.02, row, letters[name], transform=margin, va="center", fontweight="bold")
    return ax


@styled
def attribute_weights(model: FuzzyKModes, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the largest Gini weights, against the 1/m that equal weights would give.

    Parameters
    ----------
    model : FuzzyKModes, fitted
    top : int
        How many attributes to draw.
    ax : Axes or None
        By default, those of a new figure.

    Returns
    -------
    Axes

    References
    ----------
    Kuo, Cendana, Nguyen and Zulvia (2024). Journal of ICT Research and Applications 18(2): Eq. 10.
    """
    ax = axes(ax)
    weights = model.attribute_weights_
    shown = weights.nlargest(top)
    ax.barh(range(len(shown)), shown, color=PALETTE[0])
    ax.axvline(weights.mean(), color="black", linestyle="--", linewidth=1)
    ax.set_yticks(range(len(shown)), map(literal, shown.index))
    ax.set(xlabel="Attribute weight (dashed: all equal)", ylim=(len(shown) - 0.4, -0.6))
    return ax


@styled
def category_profiles(model: FuzzyKModes, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw each cluster's probabilities of the categories that differ most by cluster.

    Parameters
    ----------
    model : FuzzyKModes, fitted
    top : int
        How many categories to draw.
    ax : Axes or None
        By default, those of a new figure.

    Returns
    -------
    Axes

    References
    ----------
    Kuo, Cendana, Nguyen and Zulvia (2024). Journal of ICT Research and Applications 18(2): Eq. 19.
    """
    table = model.category_probabilities_
    spread = np.ptp(table.to_numpy(), axis=1)
    shown = table.iloc[_largest(spread, top)]
    names = [f"{attribute} = {category}" for attribute, category in shown.index]
    return _heat_map(shown.to_numpy(), names, 1.0, "Probability in the cluster", axes(ax))


@styled
def row_memberships(
    model: FuzzyKModes,
    X: TableLike,
    row: int,
    top: int = 20,
    ax: Axes | None = None,
    *,
    vmax: float | None = None,
) -> Axes:
    """Draw one row's membership of each cluster on each attribute.

    Parameters
    ----------
    model : FuzzyKModes, fitted
    X : DataFrame or array
    row : int
        A position in X.
    top : int
        How many attributes to draw, of those that hold most of the row's membership.
    ax : Axes or None
        By default, those of a new figure.
    vmax : float or None
        The membership of the darkest colour, for panels that share a scale. By default, the row's
        largest.

    Returns
    -------
    Axes

    References
    ----------
    Kuo, Cendana, Nguyen and Zulvia (2024). Journal of ICT Research and Applications 18(2): Eq. 26.
    """
    one = X.iloc[[row]] if isinstance(X, pd.DataFrame) else np.asarray(X, dtype=object)[[row]]
    cells = model.attribute_memberships(one)[0].T
    kept = _largest(cells.sum(axis=1), top)
    attributes = model.attribute_weights_.index
    values = np.asarray(one, dtype=object)[0]
    names = [f"{attributes[position]} = {values[position]}" for position in kept]
    return _heat_map(cells[kept], names, vmax or cells.max(), "Membership", axes(ax))


def _largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, in their own order."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def _heat_map(cells: Floats, names: list[str], largest: float, label: str, ax: Axes) -> Axes:
    import seaborn

    digits = np.where(cells >= 0.005, np.char.mod("%.2f", cells), "·")
    written = {"annot": digits, "fmt": "", "annot_kws": {"size": 8}} if cells.shape[1] <= 8 else {}
    bar = {"label": label, "aspect": 30}
    seaborn.heatmap(cells, vmin=0, vmax=largest, cmap="Blues", cbar_kws=bar, ax=ax, **written)
    ax.set_yticks(np.arange(len(names)) + 0.5, map(literal, names), rotation=0)
    ax.set_xlabel("Cluster")
    ax.tick_params(length=0)
    return ax
