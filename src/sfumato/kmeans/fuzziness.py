"""Ways to set the fuzziness: the paper's balance of two indices, our defaults, and a ceiling."""

from collections.abc import Callable
from functools import partial
from operator import add

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr

from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.loop import Run
from sfumato._engine.search import Search
from sfumato.kmeans.method import Means


def least(membership: object) -> int:
    """The fuzziness at which a rule becomes crisp."""
    return 1 if membership == "power" else 0


def default_p(crisp: Means, run: Run) -> float:
    """p = 2W / (n·D), for W the loss of a crisp run and D the columns: twice their variance."""
    totals = crisp.layout.split(run.cluster_sums.sum(axis=0))
    rounding = 1e-15 * crisp.gain * ((totals.c_squared + totals.r_squared).item() or 1)
    loss = run.objective if run.objective > rounding else 1e-9 * rounding  # a perfect fit is crisp
    return 2 * loss / (totals.one.item() * _n_columns(crisp))


def default_m(means: Means) -> float:
    """m = 1 + min(1, 2/D): as soft near a boundary as the default p, and below the critical m."""
    return 1 + min(1, 2 / _n_columns(means))


def _n_columns(means: Means) -> int:
    return max(means.layout.n_centers + means.layout.n_radii, 1)


def critical_p(blocks: Blocks, means: Means) -> float:
    """2·λ_max(cov[(1−w₀)C, w₀R]), where w₀ is w for a single cluster."""
    products = blocks.reduce(lambda block: block.sums(block.dense), add)  # Σ_i f_i f_iᵀ
    one_cluster = means.estimate(products[None, :1])
    half_mapped = np.zeros((means.layout.n_features, means.layout.n_features - 3))
    half_mapped[: len(products)] = means.coordinates(products, one_cluster)
    covariance = means.coordinates(half_mapped.T, one_cluster) / blocks.n_rows
    return 2 * float(np.linalg.eigvalsh(covariance).max(initial=0))


def balanced(
    search: Search, means_at: Callable[[float], Means], guess: float, floor: float
) -> float:
    """The fuzziness at which V_PC = V_PE (Eq. 15, 16), sought on the log of its excess."""
    gaps: dict[float, float] = {}

    def gap(log_excess: float) -> float:
        if log_excess not in gaps:
            means = means_at(floor + np.exp(log_excess))
            run = search.run(means)
            of_block = partial(_coefficient_less_entropy, means, means.coefficients(run.sums))
            gaps[log_excess] = search.blocks.reduce(of_block, add) / run.cluster_sums[:, 0].sum()
        return gaps[log_excess]

    here = float(np.log(guess - floor))
    step = 1.0 if gap(here) > 0 else -1.0
    while gap(here) * gap(here + step) > 0:
        here += step
        if len(gaps) > 100:
            raise ValueError("fuzziness='balanced' found no value at which V_PC = V_PE.")
    root = brentq(gap, here, here + step, xtol=1e-5)
    # Where the best partition changes, the indices can leap past each other: keep the crisp side.
    on_crisp_side = [tried for tried in gaps if gaps[tried] >= 0 and tried < root + 1e-4]
    return floor + float(np.exp(max(on_crisp_side)))


def _coefficient_less_entropy(means: Means, coefficients: Floats, block: Block) -> float:
    u = means.memberships(block, coefficients)
    return float(block.weigh(u * u - entr(u)).sum())
