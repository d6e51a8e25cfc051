"""The equations of the mixed model, which is ours. docs/methods.md gives the reasons for them.

Row i belongs to cluster j with membership u_ij ∝ π_j · N(z_i; μ_j, Σ_j) · Π_l p_jl(x_il), where z
holds its d scaled numbers and x its categories. That is `rules.Entropy` at p = 1, on losses that
are negative logs. Arrays have shape (s, k, ...), for s starts and k clusters.
"""

import numpy as np

from sfumato._engine.arrays import Floats
from sfumato._engine.onehot import Slots
from sfumato.kmodes import equations as kmodes

PRIOR_ROWS = 20.0
POOLED_SHARE = 0.25
RIDGE = 1e-3
FAR = 5.0


def proportions(n_j: Floats) -> Floats:
    """π_j = (n_j + 1) / (n + k).

    >>> proportions(np.array([[3.0], [5.0]])).ravel()
    array([0.4, 0.6])
    """
    return (n_j + 1) / (n_j + 1).sum(axis=-2, keepdims=True)


def shrunk(W_j: Floats, n_j: Floats, pooled: Floats, prior_rows: float) -> Floats:
    """A cluster's variance or covariance, from its scatter W_j: ¼·S + ¾·(W_j + ν·S) / (n_j + ν).

    It is as if ν more rows had the pooled S, and a quarter stays pooled at any n.

    >>> shrunk(W_j=0.0, n_j=20.0, pooled=1.0, prior_rows=20.0)
    0.625
    """
    own = (W_j + prior_rows * pooled) / (n_j + prior_rows)
    return POOLED_SHARE * pooled + (1 - POOLED_SHARE) * own


def pooled_covariance(W: Floats, n: Floats) -> Floats:
    """S = W / n for the scatter W (..., d, d) within clusters, less sure of its correlations.

    They are shrunk as if d / 10 more rows had none.
    """
    d = W.shape[-1]
    return W / n * np.where(np.eye(d), 1, n / (n + d / 10))


def category_probabilities(counts: Floats, n_j: Floats, slots: Slots) -> Floats:
    """p_jl(t) ∝ q_t·(p_t / q_t)^ω_l, where p is MFWKM-PD's Eq. 19 and q the whole table's share.

    With w_l the Gini weights of its Eq. 10, ω_l = ¾ + ¼·m·w_l sharpens the columns that tell
    clusters apart. An unseen category gets 1, so that it adds no loss.

    >>> category_probabilities(np.array([[90.0, 10, 0]]), np.array([[100.0]]), Slots([2])).round(2)
    array([[0.9, 0.1, 1. ]])
    """
    f = kmodes.frequencies(counts, slots)
    # Eq. 21 has one β for all columns. A dispersed column needs more, up to half a count for each
    # category (Jeffreys), or its rare categories would pin their rows where they began.
    rows_per_category = slots.sum_over_categories(counts * slots.known) / slots.n_levels
    least = kmodes.dispersion(f, slots) / (1 + 2 * rows_per_category) + 1e-6
    beta = np.maximum(kmodes.bandwidth(f, n_j, slots), slots.for_each_category(least))
    p = kmodes.probabilities(f, beta, slots)

    w = kmodes.attribute_weights(counts, n_j, 0.1, slots)
    omega = slots.for_each_category(0.75 + 0.25 * len(slots.n_levels) * w)[..., None, :]
    q = kmodes.frequencies(counts.sum(axis=-2, keepdims=True) + 1e-3, slots)
    sharpened = q * np.divide(p, q, out=np.zeros_like(p), where=slots.known) ** omega
    total = slots.for_each_category(slots.sum_over_categories(sharpened))
    return np.where(slots.known, sharpened / total, 1)


def remoteness(squared_distances: Floats, d: Floats | int) -> Floats:
    """How much of a row's loss lies past (√d + 5)² from its nearest cluster: (s, k, b) to (s, b).

    Fewer than one normal row in a million lies that far out. The excess is taken off the loss, and
    the row pulls on the clusters by only exp(−excess), as if a flat background held it.

    >>> remoteness(np.array([[[30.0, 50.0], [90.0, 40.0]]]), d=1)
    array([[0., 2.]])
    """
    return np.maximum(squared_distances.min(axis=-2) - (np.sqrt(d) + FAR) ** 2, 0) / 2


def bic(objective: float, n_parameters: int, n: float) -> float:
    """Schwarz's criterion, −2·log L + (free parameters)·log n. The objective is −log L."""
    return float(2 * objective + n_parameters * np.log(n))
