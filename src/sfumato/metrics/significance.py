"""Do methods differ in their scores? An overall test, adjusted pairs, and letter groups.

Kruskal–Wallis and ANOVA treat the groups as independent. Runs that share their data or starts tend
to score alike, which makes those two cautious; Friedman's and Wilcoxon's tests pair such runs.
Dunn's pairs and the letters are computed here because conda-forge's scikit-posthocs has no letters
and does not import beside current statsmodels.
"""

from dataclasses import dataclass
from itertools import combinations
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from sfumato.metrics._pairing import require_same_order

LETTERS = ascii_uppercase + ascii_lowercase


@dataclass(frozen=True)
class Significance:
    """The result of comparing groups, which are listed from the highest to the lowest."""

    statistic: float
    pvalue: float
    pairs: pd.DataFrame  # groups × groups: two-sided p-values, adjusted by Bonferroni's rule
    letters: pd.Series  # two groups differ exactly when they share no letter


def kruskal_wallis(scores: ArrayLike, groups: ArrayLike, level: float = 0.05) -> Significance:
    """Kruskal–Wallis test with Dunn's pairs, z = (R̄_a − R̄_b) / √(S² (1/n_a + 1/n_b)).

    R̄ is a group's mean rank and S² the variance of all ranks, which corrects for ties.

    Parameters
    ----------
    scores, groups : array of shape (n,)
        One value for each run.
    level : float
        For the letters.

    Returns
    -------
    Significance

    References
    ----------
    Dunn (1964). Technometrics 6(3), 241–252.

    Examples
    --------
    >>> result = kruskal_wallis([1, 2, 3, 4, 5, 6, 7, 8], list("xxxxyyyy"))
    >>> round(result.pvalue, 3), result.letters.to_dict()
    (0.021, {'y': 'A', 'x': 'B'})
    """
    runs = _runs(scores, groups)
    runs["rank"] = runs["score"].rank()
    ranks = runs.groupby("group", sort=False)["rank"]
    variance = runs["rank"].var()
    overall = stats.kruskal(*(values for _, values in ranks)) if variance else (0.0, 1.0)
    return _with_pairs(overall, ranks.mean(), ranks.size(), variance, stats.norm, level)


def anova(scores: ArrayLike, groups: ArrayLike, level: float = 0.05) -> Significance:
    """One-way ANOVA with Bonferroni pairs.

    Parameters
    ----------
    scores, groups : array of shape (n,)
        One value for each run.
    level : float
        For the letters.

    Returns
    -------
    Significance

    Examples
    --------
    >>> anova([1, 2, 3, 2, 3, 4, 8, 9, 10], list("xxxyyyzzz")).letters.to_dict()
    {'z': 'A', 'y': 'B', 'x': 'B'}
    """
    grouped = _runs(scores, groups).groupby("group", sort=False)["score"]
    return anova_from_summary(grouped.mean(), grouped.std(), grouped.size(), level)


def anova_from_summary(
    means: pd.Series, sds: pd.Series, n: pd.Series | int, level: float = 0.05
) -> Significance:
    """One-way ANOVA from each group's mean, sample SD and size, as papers print them.

    A pair has t = (x̄_a − x̄_b) / √(s² (1/n_a + 1/n_b)), with s² pooled over all the groups.

    Parameters
    ----------
    means, sds : Series
        Indexed by group.
    n : Series or int
        The size of each group.
    level : float
        For the letters.

    Returns
    -------
    Significance

    Examples
    --------
    >>> means, sds = pd.Series({"old": 55.0, "new": 61.5}), pd.Series({"old": 3.5, "new": 8.6})
    >>> anova_from_summary(means, sds, n=30).letters.to_dict()
    {'new': 'A', 'old': 'B'}
    """
    from statsmodels.stats.oneway import anova_generic

    summary = pd.DataFrame({"mean": means, "sd": sds, "n": n}, dtype=float)
    usable = np.isfinite(summary).all(axis=1) & (summary["sd"] >= 0) & (summary["n"] >= 2)
    if not usable.all():
        raise ValueError(f"Group {usable.idxmin()!r} needs a mean and an SD from 2 runs or more.")
    _require_two_groups(len(summary))
    scale = summary[["mean", "sd"]].abs().max(axis=None)
    means, sizes = _without_noise(summary["mean"], scale), summary["n"]
    variances = _without_noise(summary["sd"], scale) ** 2
    pooled = np.average(variances, weights=sizes - 1)
    if pooled:
        test = anova_generic(means.to_numpy(), variances.to_numpy(), sizes.to_numpy(), "equal")
        overall = (test.statistic, test.pvalue)
    else:
        overall = (0.0, 1.0) if means.nunique() == 1 else (np.inf, 0.0)
    return _with_pairs(overall, means, sizes, pooled, stats.t((sizes - 1).sum()), level)


def friedman(
    scores: ArrayLike, groups: ArrayLike, runs: ArrayLike, level: float = 0.05
) -> Significance:
    """Friedman's test on the ranks within each run, with the pairs of `wilcoxon`.

    For k groups, χ² = (k − 1)·Σ_j (Σ_i ρ_ij)² / Σ_ij ρ_ij², where ρ is a rank less its mean
    (k + 1) / 2. That form allows for ties.

    Parameters
    ----------
    scores, groups, runs : array of shape (n,)
        Every group must have one score in every run.
    level : float
        For the letters.

    Returns
    -------
    Significance

    References
    ----------
    Friedman (1937). Journal of the American Statistical Association 32(200), 675–701.

    Examples
    --------
    >>> result = friedman([*range(8), *range(1, 9)], ["x"] * 8 + ["y"] * 8, [*range(8)] * 2)
    >>> result.statistic, result.letters.to_dict()
    (8.0, {'y': 'A', 'x': 'B'})
    """
    table = _runs_by_groups(scores, groups, runs)
    k = table.shape[1]
    rho = table.rank(axis=1).to_numpy() - (k + 1) / 2
    squares = np.square(rho).sum()
    statistic = float((k - 1) * np.square(rho.sum(axis=0)).sum() / squares) if squares else 0.0
    pairs = _signed_rank_pairs(table)
    pvalue = float(stats.chi2.sf(statistic, k - 1))
    return Significance(statistic, pvalue, pairs, letter_groups(pairs, level))


def wilcoxon(
    scores: ArrayLike, groups: ArrayLike, runs: ArrayLike, level: float = 0.05
) -> Significance:
    """Wilcoxon's signed-rank test of each pair of groups, on their differences within runs.

    Runs in which a pair ties are left out of its test.

    Parameters
    ----------
    scores, groups, runs : array of shape (n,)
        Every group must have one score in every run.
    level : float
        For the letters.

    Returns
    -------
    Significance
        The overall statistic and p-value are those of the pair that differs most clearly.

    References
    ----------
    Wilcoxon (1945). Biometrics Bulletin 1(6), 80–83.

    Examples
    --------
    >>> result = wilcoxon([0] * 6 + [1, 2, 3, 4, 5, 6], ["x"] * 6 + ["y"] * 6, [*range(6)] * 2)
    >>> result.pvalue
    0.03125
    """
    table = _runs_by_groups(scores, groups, runs)
    pairs = _signed_rank_pairs(table)
    first, second = min(combinations(table, 2), key=lambda pair: pairs.at[pair])
    statistic, _ = _signed_rank(table[first], table[second])
    return Significance(
        statistic, float(pairs.at[first, second]), pairs, letter_groups(pairs, level)
    )


def letter_groups(pairs: pd.DataFrame, level: float = 0.05) -> pd.Series:
    """Give one letter to each largest set of groups in which no pair has p < `level`.

    Parameters
    ----------
    pairs : DataFrame
        P-values, groups × groups. The first row gets "A".
    level : float

    Returns
    -------
    Series of str

    References
    ----------
    Piepho (2004). Journal of Computational and Graphical Statistics 13(2), 456–466.

    Examples
    --------
    >>> pairs = pd.DataFrame([[1, 0.3, 0.01], [0.3, 1, 0.2], [0.01, 0.2, 1]])
    >>> letter_groups(pairs).tolist()
    ['A', 'AB', 'B']
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.05; got {level!r}.")
    differs = pairs[pairs.index].to_numpy() < level
    groups = range(len(pairs))
    sets = {frozenset(groups)}
    for a, b in combinations(groups, 2):
        if differs[a, b]:
            sets = _insert_and_absorb(sets, a, b)
            if len(sets) > len(LETTERS):
                raise ValueError(f"These groups need over {len(LETTERS)} letters; compare fewer.")
    letters = ["" for _ in groups]
    for letter, members in zip(LETTERS, sorted(sets, key=sorted), strict=False):
        for group in members:
            letters[group] += letter
    return pd.Series(letters, index=pairs.index, name="letters")


def _insert_and_absorb(sets: set[frozenset[int]], a: int, b: int) -> set[frozenset[int]]:
    """Split each set that holds both a and b in two, and drop any that lies within another."""
    split = set()
    for members in sets:
        split |= {members - {a}, members - {b}} if {a, b} <= members else {members}
    return {members for members in split if not any(members < other for other in split)}


def _with_pairs(
    overall: tuple[float, float],
    means: pd.Series,
    sizes: pd.Series,
    variance: float,
    null: stats.rv_continuous,
    level: float,
) -> Significance:
    """Dunn's pairs and Bonferroni's differ only in their means, variance and null distribution."""
    means = means.sort_values(ascending=False, kind="stable")
    names, values = means.index, means.to_numpy()
    gaps = np.abs(values[:, None] - values)
    shares = 1 / sizes[names].to_numpy()
    errors = np.sqrt(variance * (shares[:, None] + shares))
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = np.where(gaps > 0, gaps / errors, 0)
    pairs = _bonferroni(pd.DataFrame(2 * null.sf(statistics), names, names))
    return Significance(float(overall[0]), float(overall[1]), pairs, letter_groups(pairs, level))


def _bonferroni(pvalues: pd.DataFrame) -> pd.DataFrame:
    n_pairs = len(pvalues) * (len(pvalues) - 1) / 2
    return (pvalues * n_pairs).clip(upper=1)


def _signed_rank_pairs(table: pd.DataFrame) -> pd.DataFrame:
    pvalues = pd.DataFrame(1.0, table.columns, table.columns)
    for a, b in combinations(table, 2):
        pvalues.at[a, b] = pvalues.at[b, a] = _signed_rank(table[a], table[b])[1]
    return _bonferroni(pvalues)


def _signed_rank(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """The statistic and its p-value."""
    differences = (first - second).round(11).to_numpy()
    if not differences.any():
        return 0.0, 1.0
    test = stats.wilcoxon(differences[differences != 0])
    return float(test.statistic), float(test.pvalue)


def _runs_by_groups(scores: ArrayLike, groups: ArrayLike, runs: ArrayLike) -> pd.DataFrame:
    """A row for each run and a column for each group, from the highest mean rank to the lowest."""
    require_same_order(scores=scores, groups=groups, runs=runs)
    long = _runs(scores, groups)
    if np.shape(runs) != (len(long),):
        raise ValueError(f"Give one run for each of the {len(long)} scores; got {np.shape(runs)}.")
    long["run"] = pd.factorize(np.asarray(runs, dtype=object))[0]
    counts = pd.crosstab(long["run"], long["group"])
    is_complete = (counts == 1).all()
    if not is_complete.all():
        raise ValueError(
            "A paired test needs one score from every group in every run, "
            f"which group {is_complete.idxmin()!r} does not have."
        )
    table = long.pivot(index="run", columns="group", values="score")[long["group"].unique()]
    return table[table.rank(axis=1).mean().sort_values(ascending=False, kind="stable").index]


def _runs(scores: ArrayLike, groups: ArrayLike) -> pd.DataFrame:
    require_same_order(scores=scores, groups=groups)
    values, names = np.asarray(scores, dtype=float), np.asarray(groups, dtype=object)
    if values.ndim != 1 or values.shape != names.shape:
        raise ValueError(f"Give one group for each score; got {values.shape} and {names.shape}.")
    is_faulty = ~np.isfinite(values) | pd.isna(names)
    if is_faulty.any():
        row = is_faulty.argmax()
        raise ValueError(f"Row {row} has score {values[row]} and group {names[row]!r}.")
    runs = pd.DataFrame({"score": values, "group": names})
    _require_two_groups(runs["group"].nunique())
    return runs.assign(score=_without_noise(runs["score"], np.abs(values).max()))


def _require_two_groups(count: int) -> None:
    if count < 2:
        raise ValueError(f"A significance test needs at least 2 groups; got {count}.")


def _without_noise(values: pd.Series, scale: float) -> pd.Series:
    """Renumbering the clusters can change a score's last bit, which must still count as a tie."""
    return (values / (scale or 1)).round(12)
