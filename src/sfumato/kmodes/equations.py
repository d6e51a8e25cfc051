"""The equations of MFWKM-PD, in the paper's symbols and order.

Row i has a category x_il for each attribute l, of which there are m. Attribute l has h_l
categories, written t. There are k clusters, written j.

An array of shape (..., k, c) has a value for each cluster and category, with the categories of all
attributes side by side. `slots` knows which belong to which attribute: `sum_over_categories` is
Σ_t within each one, and `for_each_category` repeats an attribute's value across its categories.
Each attribute has one more slot, for a category unseen in the fit, where frequencies are 0.
Any leading axis counts starts that run side by side.

References
----------
Kuo, Cendana, Nguyen and Zulvia (2024). A multivariate fuzzy weighted k-modes algorithm with
probabilistic distance for categorical data. Journal of ICT Research and Applications 18(2).
doi:10.5614/itbj.ict.res.appl.2023.18.2.2
"""

import numpy as np

from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.onehot import Slots
from sfumato.rules import Assignment, Power


def hamming_distance(z: Ints, slots: Slots) -> Floats:
    """Eq. 5: 0 at the mode z_jl (..., k, m), and 1 at every other category.

    >>> hamming_distance(np.array([[1]]), Slots([2]))
    array([[1., 0., 1.]])
    """
    is_mode = slots.for_each_category(z) == np.arange(len(slots))
    return 1.0 - is_mode


def class_memberships(P: Floats, v: Floats, x: Ints) -> Floats:
    """Eq. 8: γ_ji = Σ_l u_jli, as (s, k, b), from the factors of `multivariate_memberships`."""
    of_each_cluster = [
        np.einsum("slb,slb->sb", P[:, j].take(x, axis=-1), v) for j in range(P.shape[1])
    ]
    return np.stack(of_each_cluster, axis=1)


def attribute_weights(counts: Floats, n_j: Floats, a: float, slots: Slots) -> Floats:
    """Eq. 10: w_l = a·w_l,within + (1 − a)·w_l,between, of shape (..., m).

    `counts` are Σ_i γ_ji over the rows that hold each category, and n_j (..., k, 1) are the sizes.

    >>> counts = np.array([[2.0, 0, 0, 1, 1, 0], [0, 2.0, 0, 1, 1, 0]])
    >>> attribute_weights(counts, np.full((2, 1), 2.0), 0.1, Slots([2, 2])).round(3)
    array([0.667, 0.333])
    """
    within = within_weights(frequencies(counts, slots), n_j, slots)
    between = between_weights(cluster_shares(counts), slots)
    return a * within + (1 - a) * between


def within_weights(f: Floats, n_j: Floats, slots: Slots) -> Floats:
    """Eq. 11 and 13: w_l,within ∝ Σ_j δ_j·(1 − I_w), with δ_j ∝ n_j and 1 − I_w = Σ_t f²."""
    purity = slots.sum_over_categories((n_j * f * f).sum(axis=-2))
    return safe_divide(purity, purity.sum(axis=-1, keepdims=True))


def between_weights(g: Floats, slots: Slots) -> Floats:
    """Eq. 12 and 14: w_l,between ∝ the mean over categories of 1 − I_b = Σ_j g²."""
    purity = slots.sum_over_categories((g * g).sum(axis=-2) * slots.known) / slots.n_levels
    return safe_divide(purity, purity.sum(axis=-1, keepdims=True))


def frequencies(counts: Floats, slots: Slots) -> Floats:
    """Eq. 15 and 20: f_j(t), the share of cluster j that holds category t. Uniform if j is empty.

    Eq. 15 counts rows by their membership, and Eq. 20 in their cluster of largest membership.

    >>> frequencies(np.array([[3.0, 1.0, 0.0], [0.0, 0.0, 0.0]]), Slots([2]))
    array([[0.75, 0.25, 0.  ],
           [0.5 , 0.5 , 0.  ]])
    """
    counts = (counts + 1e-200) * slots.known
    return counts / slots.for_each_category(slots.sum_over_categories(counts))


def cluster_shares(counts: Floats) -> Floats:
    """Eq. 16: g_j(t), the share of category t that lies in cluster j."""
    return safe_divide(counts, counts.sum(axis=-2, keepdims=True))


def probabilities(f: Floats, beta: Floats, slots: Slots) -> Floats:
    """Eq. 19: p(x_l = t | C_j) = β_j·(1 / h_l) + (1 − β_j)·f_j(t).

    It draws the frequencies f of Eq. 20 towards uniform, by the bandwidth β of Eq. 21.

    >>> probabilities(f=np.array([[1.0, 0.0, 0.0]]), beta=np.array([[0.5]]), slots=Slots([2]))
    array([[0.75, 0.25, 0.  ]])
    """
    one_over_h = slots.uniform  # 1 / h_l for each category, and 0 in the last, unseen slot
    return beta * one_over_h + (1 - beta) * f


def bandwidth(f: Floats, n_j: Floats, slots: Slots) -> Floats:
    """Eq. 21: β_j = Σ_l s²_jl / ((n_j − 1)·Σ_l ((h_l − 1) / h_l − s²_jl)), of shape (..., k, 1).

    It is 1 wherever that would pass 1 or be undefined, as for a cluster of one row.

    >>> bandwidth(np.array([[0.9, 0.1, 0.0]]), np.array([[10.0]]), Slots([2]))
    array([[0.0625]])
    """
    h = slots.n_levels
    numerator = dispersion(f, slots).sum(axis=-1, keepdims=True)
    denominator = (n_j - 1) * (((h - 1) / h).sum() - numerator)
    is_below_one = (n_j > 1) & (denominator > numerator)
    return np.divide(numerator, denominator, out=np.ones_like(numerator), where=is_below_one)


def dispersion(f: Floats, slots: Slots) -> Floats:
    """Eq. 22: s²_jl = 1 − Σ_t f_j(t)², Gini's index, of shape (..., k, m)."""
    return np.maximum(1 - slots.sum_over_categories(f * f), 0)


def probabilistic_distance(p: Floats, slots: Slots) -> Floats:
    """Eq. 17 and 23: d(x_il, C_j) = Σ_t (I(t = x_il) − p(t))² = 1 − 2·p(x_il) + Σ_t p(t)².

    An unseen category is at distance 1 from every cluster, and so favours none.

    >>> probabilistic_distance(np.array([[0.75, 0.25, 0.0]]), Slots([2]))
    array([[0.125, 1.125, 1.   ]])
    """
    sum_of_squares = slots.for_each_category(slots.sum_over_categories(p * p))
    return 1 - 2 * p + sum_of_squares * slots.known


def modes(votes: Floats, slots: Slots) -> Ints:
    """Eq. 6 and 25: z_jl is the category with the most `votes` Σ_i u^α, as slots (..., k, m).

    A tie goes to the first category.

    >>> modes(np.array([[1.0, 3.0, 0.0]]), Slots([2]))
    array([[1]])
    """
    most = slots.for_each_category(np.maximum.reduceat(votes, slots.firsts, axis=-1))
    winners = np.where(votes >= most * (1 - 1e-9), np.arange(len(slots)), len(slots))
    return np.minimum.reduceat(winners, slots.firsts, axis=-1)


def multivariate_memberships(d: Floats, x: Ints, rule: Power) -> tuple[Assignment, Assignment]:
    """Eq. 7 and 26: u_jli ∝ d(x_il, C_j)^(−1/(α−1)), summing to 1 over clusters and attributes.

    It is returned as two factors, u_jli = P[j, x_il]·v[l, i], so that no n × k × m array is held.
    P shares each category among the clusters, by the power rule on d (s, k, c). Then v shares each
    row among its attributes, by the same rule on the losses of its categories x (m, b).

    The weighted variants pass w_l·d, which minimises Eq. 24. The paper prints Eq. 26 without w_l.
    """
    # A floor above the rule's own keeps count of how many clusters tie at distance zero.
    P = rule(np.maximum(d, 1e-150))
    v = rule(P.loss.take(x, axis=-1))
    return P, v
