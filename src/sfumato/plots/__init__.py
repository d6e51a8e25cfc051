"""Plots in one style. Each takes `ax=None` and returns the axes that it drew on."""

from sfumato.plots.categorical import (
    attribute_weights,
    category_profiles,
    row_memberships,
    score_distributions,
)
from sfumato.plots.interval import interval_boxes, roc_curves, validity_crossing
from sfumato.plots.report import (
    cluster_profiles,
    column_importances,
    k_sweep,
    membership_map,
    stability_bars,
    use_fonts_for,
)
from sfumato.plots.splits import cluster_splits
from sfumato.plots.style import PALETTE, literal, use_style

__all__ = [
    "PALETTE",
    "attribute_weights",
    "category_profiles",
    "cluster_profiles",
    "cluster_splits",
    "column_importances",
    "interval_boxes",
    "k_sweep",
    "literal",
    "membership_map",
    "roc_curves",
    "row_memberships",
    "score_distributions",
    "stability_bars",
    "use_fonts_for",
    "use_style",
    "validity_crossing",
]
