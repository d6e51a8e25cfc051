"""Category frequencies within clusters: their smoothing and their Gini weights.

Counts have shape (..., k, c). Equation numbers are those of the MFWKM-PD paper.
"""

import numpy as np

from sfumato._engine.arrays import Floats, share
from sfumato._engine.onehot import Slots


def frequencies(counts: Floats, slots: Slots) -> Floats:
    """Eq. 15 and 20: each category's share of its attribute, uniform where nothing was counted.

    >>> frequencies(np.array([[3.0, 1.0, 0.0], [0.0, 0.0, 0.0]]), Slots([2]))
    array([[0.75, 0.25, 0.  ],
           [0.5 , 0.5 , 0.  ]])
    """
    counts = (counts + 1e-200) * slots.known
    return counts / slots.spread(slots.total(counts))


def bandwidth(shares: Floats, sizes: Floats, slots: Slots) -> Floats:
    """Eq. 21 and 22: β = Σ s² / ((n − 1) Σ ((h−1)/h − s²)) in [0, 1], as (..., k, 1).

    >>> bandwidth(np.array([[0.9, 0.1, 0.0]]), np.array([[10.0]]), Slots([2]))
    array([[0.0625]])
    """
    concentration = np.square(shares).sum(axis=-1, keepdims=True)
    dispersion = np.maximum(len(slots.n_levels) - concentration, 0)
    denominator = (sizes - 1) * (concentration - (1 / slots.n_levels).sum())
    usable = (sizes > 1) & (denominator > dispersion)
    return np.divide(dispersion, denominator, out=np.ones_like(dispersion), where=usable)


def smoothed(shares: Floats, beta: Floats, slots: Slots) -> Floats:
    """Eq. 19: p = β / h + (1 − β) f.

    >>> smoothed(np.array([[1.0, 0.0, 0.0]]), np.array([[0.5]]), Slots([2]))
    array([[0.75, 0.25, 0.  ]])
    """
    return beta * (slots.known / slots.spread(slots.n_levels)) + (1 - beta) * shares


def gini_weights(counts: Floats, sizes: Floats, slots: Slots, within_share: float) -> Floats:
    """Eq. 10 to 16: a·(purity within clusters) + (1−a)·(purity between them), as (..., m).

    >>> counts = np.array([[2.0, 0, 0, 1, 1, 0], [0, 2.0, 0, 1, 1, 0]])
    >>> gini_weights(counts, np.full((2, 1), 2.0), Slots([2, 2]), 0.1).round(3)
    array([0.667, 0.333])
    """
    within = slots.total((sizes * np.square(frequencies(counts, slots))).sum(axis=-2))
    across = share(counts, counts.sum(axis=-2, keepdims=True))
    between = slots.total(np.square(across).sum(axis=-2) * slots.known) / slots.n_levels
    within, between = (share(w, w.sum(axis=-1, keepdims=True)) for w in (within, between))
    return within_share * within + (1 - within_share) * between
