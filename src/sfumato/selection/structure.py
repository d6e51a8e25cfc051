"""Whether a table has real groups in it. Any method returns clusters, even from noise."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import bdtr, stdtrit

from sfumato._engine.arrays import Floats
from sfumato._engine.search import TooFewRowsError
from sfumato.selection.resampling import refit, some_rows

N_SHUFFLES = 9

Axis = tuple[Floats, Any, Any]  # where the rows lie on a line, and the medians of two groups


class Structure(NamedTuple):
    """`found` is the verdict, and `separated` whether there are gaps between the clusters too."""

    found: bool
    separated: bool
    reason: str


def structure(fitted: Any, X: Any, seed: int = 0) -> Structure:
    """Judge a fitted model against two things that structureless data do not have.

    One is columns that go together: the objective must be below those of nine refits with each
    column shuffled, by a t-test at 1%. The other is a gap along a single column, which no shuffle
    removes. A table of more than 3,000 rows is judged on that many.

    >>> from sfumato import FuzzyKPrototypes
    >>> noise = np.random.default_rng(0).exponential(size=(300, 4))
    >>> structure(FuzzyKPrototypes(3, random_state=0).fit(noise), noise).found
    False
    """
    rng = np.random.default_rng(seed)
    X = some_rows(fitted, X, rng)
    labels, points = fitted.predict(X), fitted.embed(X)
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if len(groups) < 2:
        return Structure(False, False, "A single cluster describes the rows best.")
    measured = [column for column in points.T if len(np.unique(column)) > 10]
    medians = [[np.median(column[rows]) for rows in groups] for column in measured]
    gap_in_a_column = _has_gap(
        [
            (x, *ends)
            for x, at in zip(measured, medians, strict=True)
            for ends in combinations(at, 2)
        ]
    )
    if not (gap_in_a_column or _beats_shuffles(fitted, X, rng)):
        reason = "The clusters fit no better than clusters of the same columns shuffled at random."
        return Structure(False, False, reason)
    if gap_in_a_column or _has_gap(_axes_between_neighbours(points, groups)):
        return Structure(True, True, "There are clear gaps between at least some of the clusters.")
    reason = (
        "The clusters fit better than clusters of the same columns shuffled at random. No clear "
        "gap lies between them, though, so they may be slices of one continuous range."
    )
    return Structure(True, False, reason)


def _beats_shuffles(fitted: Any, X: Any, rng: np.random.Generator) -> bool:
    # Fits to noise settle slowly, and their last passes barely move the objective.
    settings = {"n_clusters": fitted.memberships_.shape[1], "max_iter": 40, "random_state": 0}
    if getattr(fitted, "fuzziness_", 0):
        settings["fuzziness"] = fitted.fuzziness_  # objectives compare only at one fuzziness
    try:
        real = refit(fitted, X, **settings).objective_
        null = [refit(fitted, _shuffled(X, rng), **settings).objective_ for _ in range(N_SHUFFLES)]
    except TooFewRowsError:
        return False
    margin = stdtrit(N_SHUFFLES - 1, 0.99) * np.std(null, ddof=1) * np.sqrt(1 + 1 / N_SHUFFLES)
    return bool(real < np.mean(null) - max(margin, 1e-4 * abs(real)))  # shuffles can all tie


def _shuffled(X: Any, rng: np.random.Generator) -> Any:
    orders = [rng.permutation(len(X)) for _ in range(X.shape[1])]
    if not isinstance(X, pd.DataFrame):
        return np.stack([X[order, at] for at, order in enumerate(orders)], axis=1)
    columns = [X.iloc[order, at].reset_index(drop=True) for at, order in enumerate(orders)]
    return pd.concat(columns, axis=1)


def _axes_between_neighbours(points: Floats, groups: list[Any]) -> list[Axis]:
    """Each group and its nearest, along the line that half of their rows set, seen by the rest."""
    means, axes = np.array([points[rows[::2]].mean(axis=0) for rows in groups]), []
    for own, other in enumerate(cdist(means, means).argsort(axis=1)[:, 1]):
        ends = [points[groups[j][1::2]] @ (means[own] - means[other]) for j in (own, other)]
        if all(map(len, ends)):
            axes.append((np.concatenate(ends), np.median(ends[0]), np.median(ends[1])))
    return axes


def _has_gap(axes: list[Axis]) -> bool:
    """Whether, on any axis, clearly fewer rows lie midway between two groups than at either."""
    for values, *ends in axes:
        low, high = sorted(ends)
        # A window narrower than the step of a coarse scale would be empty for that reason alone.
        # Steps can be uneven, as when whole °F become 0.5 or 0.6 °C, so it spans one and a half.
        reach = max((high - low) / 6, 0.75 * _usual_step(values))
        at_low, midway, at_high = (
            np.count_nonzero(abs(values - place) <= reach * 1.000001)
            for place in (low, (low + high) / 2, high)
        )
        peak = min(at_low, at_high)
        if not midway and peak >= 3 and at_low + at_high == len(values) >= 20:
            return True  # however small a group, nothing at all lies between the two
        if midway < peak / 2 and bdtr(midway, midway + peak, 0.5) < 0.01 / len(axes):
            return True
    return False


def _usual_step(values: Floats) -> float:
    """The least gap among the commonest values, so that readings rounded to tens step by ten."""
    distinct, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    commonest = order[: max(3, np.searchsorted(counts[order].cumsum(), len(values) / 2) + 1)]
    return float(np.diff(np.sort(distinct[commonest])).min(initial=np.ptp(values)))
