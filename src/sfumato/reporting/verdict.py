"""The headline: whether the clusters are groups, slices of a range, or nothing."""

from typing import NamedTuple

import pandas as pd

from sfumato.reporting.wording import counted
from sfumato.selection.structure import Structure

STABLE, DISSOLVED = 0.75, 0.5  # mean Jaccard indices, after Hennig (2007)


class Verdict(NamedTuple):
    headline: str
    explanation: str


def verdict(structure: Structure | None, n_rows: int, stability: pd.Series) -> Verdict:
    """Only clusters that are both distinct and stable are announced as groups.

    Parameters
    ----------
    structure : Structure or None
        None if one cluster was asked for.
    n_rows : int
    stability : Series
        Of each cluster in use.

    Examples
    --------
    >>> distinct = Structure(found=True, separated=True, reason="There are gaps.")
    >>> verdict(distinct, 90, pd.Series([0.9, 0.8])).headline
    'The 90 rows fall into 2 distinct groups.'
    >>> verdict(distinct, 90, pd.Series([0.9, 0.6])).headline
    'The 90 rows were divided into 2 clusters, of which only 1 is stable.'
    """
    rows, k = f"The {counted(n_rows, 'row')}", len(stability)
    if structure is None:
        return Verdict(f"{rows} were not divided.", "One cluster was asked for.")
    if structure.kind == "none":
        why = structure.reason
        if k > 1:
            why += f" The {k} clusters below are one way to divide them, and not a finding."
        if n_rows < 30:
            why += " So few rows can reveal only very plain structure."
        return Verdict(f"{rows} show no real structure.", why)
    if k < 2:
        return Verdict(f"{rows} are all in one cluster.", "The model's other clusters got none.")

    n_stable = int((stability >= STABLE).sum())
    stable = {0: "none is" if k > 2 else "neither is", 1: "only 1 is"}.get(
        n_stable, f"only {n_stable} are"
    )
    doubt = f", of which {stable} stable" if n_stable < k else ""
    if structure.kind == "slices":
        return Verdict(
            f"{rows} were cut into {k} slices{doubt}.",
            f"{structure.reason} Like age bands, slices are a convenient summary, whose "
            "boundaries could be drawn elsewhere.",
        )
    if doubt:
        return Verdict(
            f"{rows} were divided into {k} clusters{doubt}.",
            f"{structure.reason} But a fresh sample could well be divided differently, so rely "
            "only on a cluster that is stable.",
        )
    return Verdict(
        f"{rows} fall into {k} distinct groups.",
        f"{structure.reason} Each comes back when the rows are resampled.",
    )


def stability_word(jaccard: float) -> str:
    """How far a cluster can be relied on."""
    return "stable" if jaccard >= STABLE else "doubtful" if jaccard >= DISSOLVED else "unstable"
