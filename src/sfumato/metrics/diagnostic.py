"""Diagnostic accuracy of a score or a yes/no call, with confidence intervals.

`truth` is True (or 1) where the condition is present, and a higher score speaks for it. Neither
direction is ever guessed: find a cluster's class first, with `match_clusters`.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn.metrics
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.exceptions import UndefinedMetricWarning

from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato.metrics._pairing import require_same_order


class Estimate(NamedTuple):
    """A value and the ends of its confidence interval, which are NaN where it is undefined."""

    estimate: float
    lower: float
    upper: float


class AucComparison(NamedTuple):
    """The first AUC less the second, the ends of its interval, and the two-sided test of 0."""

    difference: float
    lower: float
    upper: float
    statistic: float  # z
    pvalue: float


def roc_curve(truth: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    """The corners of the ROC curve, calling a row positive if its score reaches the threshold.

    Parameters
    ----------
    truth : array of bool, of shape (n,)
    scores : array of shape (n,)

    Returns
    -------
    DataFrame
        The `threshold`, `sensitivity` and `specificity` of each corner.

    Examples
    --------
    >>> roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])["sensitivity"].tolist()
    [0.0, 0.5, 0.5, 1.0, 1.0]
    """
    false_alarms, hits, thresholds = sklearn.metrics.roc_curve(*_scored(truth, scores))
    return pd.DataFrame(
        {"threshold": thresholds, "sensitivity": hits, "specificity": 1 - false_alarms}
    )


def auc(
    truth: ArrayLike,
    scores: ArrayLike,
    *,
    method: str = "delong",
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: int | None = None,
) -> Estimate:
    """Area under the ROC curve: P(positive's score > negative's) + P(tie) / 2.

    Parameters
    ----------
    truth : array of bool, of shape (n,)
    scores : array of shape (n,)
    method : {"delong", "bootstrap"}
        The interval is DeLong's, cut to [0, 1], or the percentiles of draws within each class.
    confidence : float
    n_resamples : int
        The number of draws of the bootstrap.
    random_state : int or None
        Seeds the bootstrap.

    Returns
    -------
    Estimate
        A class of one row leaves the interval undefined, with a warning.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44(3), 837–845.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate
    0.75
    """
    if method not in ("delong", "bootstrap"):
        raise ValueError(f"method must be 'delong' or 'bootstrap', not {method!r}.")
    if n_resamples < 2:
        raise ValueError(f"n_resamples must be at least 2, not {n_resamples}.")
    alpha = _alpha(confidence)
    present, values = _scored(truth, scores)
    wins = _Wins.of(np.sort(values[present]), np.sort(values[~present]))
    area = float(wins.of_positives().mean())
    if not _has_two_of_each(present):
        return Estimate(area, np.nan, np.nan)

    tails = [alpha / 2, 1 - alpha / 2]
    if method == "delong":
        error = _standard_error(wins.of_positives(), wins.over_negatives())
        ends = np.clip(area + ndtri(tails) * error, 0, 1)
    else:
        rng = np.random.default_rng(random_state)
        ends = np.quantile([wins.resampled_area(rng) for _ in range(n_resamples)], tails)
    return Estimate(area, *ends.tolist())


def compare_aucs(
    truth: ArrayLike, first_scores: ArrayLike, second_scores: ArrayLike, *, confidence: float = 0.95
) -> AucComparison:
    """DeLong's paired test of two AUCs on the same rows: z = (AUC₁ − AUC₂) / its standard error.

    Scores of the same rows err together, so two AUCs can differ although their intervals overlap.

    Parameters
    ----------
    truth : array of bool, of shape (n,)
    first_scores, second_scores : array of shape (n,)
    confidence : float

    Returns
    -------
    AucComparison
        The `difference`, its `lower` and `upper` ends, the `statistic` z and its `pvalue`. A class
        of one row leaves all but the first undefined, with a warning.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44(3), 837–845.

    Examples
    --------
    >>> result = compare_aucs([0, 0, 1, 1], [1, 2, 3, 4], [1, 3, 2, 4])
    >>> result.difference, round(result.pvalue, 3)
    (0.25, 0.48)
    """
    alpha = _alpha(confidence)
    require_same_order(truth=truth, first_scores=first_scores, second_scores=second_scores)
    present, first = _scored(truth, first_scores)
    _, second = _scored(truth, second_scores)
    first_of_positives, first_over_negatives = _placements(present, first)
    second_of_positives, second_over_negatives = _placements(present, second)
    of_positives = first_of_positives - second_of_positives
    over_negatives = first_over_negatives - second_over_negatives
    difference = float(of_positives.mean())
    if not _has_two_of_each(present):
        return AucComparison(difference, np.nan, np.nan, np.nan, np.nan)

    error = _standard_error(of_positives, over_negatives)
    if error:
        z = difference / error
    else:  # every row gains the same
        z = float(np.copysign(np.inf, difference)) if difference else 0.0
    lower, upper = np.clip(difference + ndtri([alpha / 2, 1 - alpha / 2]) * error, -1, 1).tolist()
    return AucComparison(difference, lower, upper, z, float(2 * ndtr(-abs(z))))


def diagnostic_table(
    truth: ArrayLike, predicted: ArrayLike, *, confidence: float = 0.95
) -> pd.DataFrame:
    """Seven measures of a yes/no call, with confidence intervals.

    Proportions get exact (Clopper–Pearson) intervals, and are NaN if they have no rows. The
    Youden index, sensitivity − (1 − specificity), gets Newcombe's interval for a difference.

    Parameters
    ----------
    truth, predicted : array of bool, of shape (n,)
    confidence : float

    Returns
    -------
    DataFrame
        The `estimate`, `lower` and `upper` of each measure.

    References
    ----------
    Newcombe (1998). Statistics in Medicine 17(8), 873–890.

    Examples
    --------
    >>> diagnostic_table([1, 1, 0, 0], [1, 0, 0, 0]).loc["sensitivity"].round(3).tolist()
    [0.5, 0.013, 0.987]
    """
    from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

    alpha = _alpha(confidence)
    require_same_order(truth=truth, predicted=predicted)
    called = _flags(predicted, "predicted")
    present, _ = _scored(truth, called)
    tn, fp, fn, tp = np.bincount(2 * present + called, minlength=4).tolist()

    def share(count: int, others: int) -> Estimate:
        total = count + others
        if total == 0:
            return Estimate(np.nan, np.nan, np.nan)
        return Estimate(count / total, *proportion_confint(count, total, alpha, method="beta"))

    youden = confint_proportions_2indep(tp, tp + fn, fp, fp + tn, method="newcomb", alpha=alpha)
    measures = {
        "sensitivity": share(tp, fn),
        "specificity": share(tn, fp),
        "positive predictive value": share(tp, fp),
        "negative predictive value": share(tn, fn),
        "Youden index": Estimate(tp / (tp + fn) - fp / (fp + tn), *youden),
        "accuracy": share(tp + tn, fp + fn),
        "error rate": share(fp + fn, tp + tn),
    }
    return pd.DataFrame(list(measures.values()), index=pd.Index(list(measures), name="measure"))


class _Wins(NamedTuple):
    """Where each positive falls among the sorted negatives. A tie counts as half a win."""

    below: Ints  # the negatives with a lower score
    not_above: Ints
    n_negatives: int

    @classmethod
    def of(cls, positives: Floats, sorted_negatives: Floats) -> "_Wins":
        below = np.searchsorted(sorted_negatives, positives, "left")
        not_above = np.searchsorted(sorted_negatives, positives, "right")
        return cls(below, not_above, len(sorted_negatives))

    def of_positives(self) -> Floats:
        """The share of the negatives that each positive beats."""
        return (self.below + self.not_above) / (2 * self.n_negatives)

    def over_negatives(self) -> Floats:
        """The share of the positives that beat each of the sorted negatives."""
        places = np.concatenate([self.below, self.not_above])
        not_beating = np.bincount(places, minlength=self.n_negatives + 1).cumsum()[:-1]
        return 1 - not_beating / len(places)

    def resampled_area(self, rng: np.random.Generator) -> float:
        """One bootstrap AUC, counting draws along the sorted negatives instead of sorting again."""
        n = self.n_negatives
        drawn_below = np.bincount(rng.integers(1, n + 1, size=n), minlength=n + 1).cumsum()
        wins = drawn_below[self.below] + drawn_below[self.not_above]
        return float(rng.choice(wins, len(wins)).mean() / (2 * n))


def _placements(present: Mask, scores: Floats) -> tuple[Floats, Floats]:
    """DeLong's V₁₀ and V₀₁, in the order of the rows."""
    negatives = scores[~present]
    order = np.argsort(negatives)
    wins = _Wins.of(scores[present], negatives[order])
    over_negatives = np.empty(len(negatives))
    over_negatives[order] = wins.over_negatives()
    return wins.of_positives(), over_negatives


def _standard_error(*placements: Floats) -> float:
    return float(np.sqrt(sum(each.var(ddof=1) / len(each) for each in placements)))


def _has_two_of_each(present: Mask) -> bool:
    """Whether an AUC has a variance. It warns if not."""
    enough = 2 <= np.count_nonzero(present) <= len(present) - 2
    if not enough:
        message = "The AUC's interval is undefined: it needs two positives and two negatives."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
    return bool(enough)


def _alpha(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}.")
    return 1 - confidence


def _flags(values: ArrayLike, name: str) -> Mask:
    if np.ndim(values) != 1:
        raise ValueError(f"{name} must hold one value for each row, got shape {np.shape(values)}.")
    column = pd.Series(values)
    valid = column.to_numpy(dtype=object, na_value=None) if column.hasnans else column.to_numpy()
    faulty = (valid != 0) & (valid != 1)
    if faulty.any():
        raise ValueError(
            f"{name} must be True or False, but row {faulty.argmax()} is {valid[faulty][0]}. "
            "Say which class is positive, as in y == 'malignant'."
        )
    return valid.astype(bool)


def _scored(truth: ArrayLike, scores: ArrayLike) -> tuple[Mask, Floats]:
    require_same_order(truth=truth, scores=scores)
    present, values = _flags(truth, "truth"), np.asarray(scores, dtype=float)
    if values.shape != present.shape:
        raise ValueError(f"Expected one value for each of {len(present)} rows, got {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError(f"The score of row {np.isfinite(values).argmin()} is missing or infinite.")
    if present.all() or not present.any():
        raise ValueError("truth must hold both positives and negatives.")
    return present, values
