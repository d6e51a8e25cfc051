"""The headline: whether the clusters are groups, slices of a range, or nothing."""

from typing import NamedTuple

import pandas as pd

from sfumato.reporting.wording import counted

STABLE, DISSOLVED = 0.75, 0.5  # mean Jaccard indices, after Hennig (2007)


class Verdict(NamedTuple):
    headline: str
    explanation: str


def verdict(kind: str, n_rows: int, stability: pd.Series) -> Verdict:
    """Only clusters that are both distinct and stable are announced as groups.

    Parameters
    ----------
    kind : {"groups", "slices", "none", "undivided"}
        The model's structure, or "undivided" if one cluster was asked for.
    n_rows : int
    stability : Series
        Of each cluster in use.

    Examples
    --------
    >>> verdict("groups", 90, pd.Series([0.9, 0.8])).headline
    'The 90 rows fall into 2 distinct groups.'
    >>> verdict("groups", 90, pd.Series([0.9, 0.6])).headline
    'The 90 rows were divided into 2 clusters, of which only 1 is stable.'
    """
    rows, k = f"The {counted(n_rows, 'row')}", len(stability)
    n_stable = int((stability >= STABLE).sum())
    if kind == "undivided":
        return Verdict(f"{rows} were not divided.", "One cluster was asked for.")
    if kind == "none" or k < 2:
        why = "No division of them fits better than chance would allow."
        if k > 1:
            why = f"The {k} clusters below are one way to divide them, and not a finding."
        if n_rows < 30:
            why += " So few rows can reveal only very plain structure."
        return Verdict(f"{rows} show no real structure.", why)

    stable = {0: "none is", 1: "only 1 is"}.get(n_stable, f"only {n_stable} are")
    doubt = f", of which {stable} stable" if n_stable < k else ""
    if kind == "slices":
        return Verdict(
            f"{rows} vary along a continuous range, cut here into {k} slices{doubt}.",
            "The slices differ, but no gap lies between them: like age bands, they are a "
            "convenient summary whose boundaries could be drawn elsewhere.",
        )
    if doubt:
        return Verdict(
            f"{rows} were divided into {k} clusters{doubt}.",
            "The table has real structure, but another sample of the same kind could well be "
            "divided differently. Rely only on the stable clusters.",
        )
    return Verdict(
        f"{rows} fall into {k} distinct groups.",
        "Few rows lie between them, and each comes back when the rows are resampled.",
    )


def stability_word(jaccard: float) -> str:
    """How far a cluster can be relied on."""
    return "stable" if jaccard >= STABLE else "doubtful" if jaccard >= DISSOLVED else "unstable"
