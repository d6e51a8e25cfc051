"""What each variable is divided by: the authors' scale, the range, or the range with two guards."""

import numpy as np

from sfumato._engine.arrays import Floats, Mask, safe_divide
from sfumato._engine.products import product
from sfumato.kmeans.moments import Survey
from sfumato.kmeans.spreads import FEW

GAP = 3.0  # a gap is wide at this many times the span from the far quartile up to it
GAP_TO_NOISE = 1.0  # whoever asks for a noise cluster expects far rows
LEAST_RELATEDNESS = 0.05


def root_mean_squares(survey: Survey) -> Floats:
    """√(Σx² / (n − 1)) of each centre and radius column, as in the authors' program."""
    moments = survey.moments
    squares = moments.scatter + moments.weight * moments.mean**2
    return np.sqrt(squares / max(moments.weight - 1, moments.weight / 2))


def inner_bounds(survey: Survey, gap: float) -> tuple[Floats, Floats]:
    """Each variable's lowest and highest bound (J,), but for a few values beyond a wide gap.

    One code such as −999 would otherwise shrink its column to nothing, and so hide itself.
    """
    sample = survey.sample
    ends = [sample.lower] if sample.lower is sample.upper else [sample.lower, sample.upper]
    values = np.hstack([survey.lowest[:, None], *ends, survey.highest[:, None]])
    values.sort(axis=1)
    steps = values[:, 1:] - values[:, :-1]
    lowest, highest = survey.lowest.copy(), survey.highest.copy()
    may_have_gap = steps.max(axis=1) > gap / 12 * (highest - lowest)  # a quick look
    for at in np.flatnonzero(may_have_gap):
        distinct = values[at][np.append(steps[at] > 0, True)]
        low, high = -last_before_gap(-distinct[::-1], gap), last_before_gap(distinct, gap)
        if low < high and high - low < highest[at] - lowest[at]:
            is_outside = (sample.lower[at] < low) | (sample.upper[at] > high)
            if sample.weights @ is_outside < FEW * sample.weights.sum():
                lowest[at], highest[at] = low, high
    return lowest, highest


def last_before_gap(distinct: Floats, gap: float) -> float:
    """The largest of some sorted values, unless a wide gap opens in their top quarter.

    >>> last_before_gap(np.array([1.0, 2, 3, 4, 5, 99]), GAP)
    5.0
    """
    quarter = len(distinct) // 4
    tail = distinct[-quarter - 1 :]
    is_gap = tail[1:] - tail[:-1] > gap * (tail[:-1] - distinct[quarter])
    return float(tail[is_gap.argmax()] if is_gap.any() else distinct[-1])


def two_valued(survey: Survey) -> Mask:
    """The variables whose centre takes two values, and so has the most variance that it could."""
    moments, n_variables = survey.moments, len(survey.lowest)
    most = moments.weight * (moments.mean - moments.low) * (moments.high - moments.mean)
    return ((moments.scatter >= (1 - 1e-9) * most) & (most > 0))[:n_variables]


def relatedness(survey: Survey) -> Floats:
    """(J,): for a two-valued variable, its strongest correlation with another. Else 1.

    A 0/1 column offers a perfect split whatever it means, and would decide the clusters alone.
    """
    strongest = np.ones(len(survey.lowest))
    chosen = np.flatnonzero(two_valued(survey))
    sample = survey.sample
    if not len(chosen) or not len(sample.weights):
        return strongest
    centers = (sample.lower + sample.upper) / 2
    centers -= np.average(centers, axis=1, weights=sample.weights, keepdims=True)
    centers *= np.sqrt(sample.weights)
    directions = safe_divide(centers, np.linalg.norm(centers, axis=1, keepdims=True))
    for batch in np.array_split(chosen, 1 + len(chosen) // 256):
        correlations = abs(product(directions[batch], directions.T))
        correlations[np.arange(len(batch)), batch] = 0
        strongest[batch] = correlations.max(axis=1)
    return np.maximum(strongest, LEAST_RELATEDNESS)
