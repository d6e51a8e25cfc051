"""How many groups a table holds: the one rule behind ``n_clusters="auto"``."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from sfumato._engine.progress import progress
from sfumato.kprototypes.candidates import Candidate, choose
from sfumato.kprototypes.pilot import Pilot
from sfumato.kprototypes.valleys import Terrain

Verdict = Literal["groups", "slices", "none"]

PATIENCE = 4  # stop when this many more clusters have not lowered the BIC


class Count(NamedTuple):
    n_clusters: int
    structure: Verdict
    tried: dict[int, Candidate]  # the chosen covariance at each k


def count_groups(pilot: Pilot, fit_each: Callable[[int], list[Candidate]], most: int) -> Count:
    """The largest k at which a valley parts every pair of clusters, up to the k of lowest BIC.

    BIC counts the components of a density, which is never fewer than the groups. With no such k,
    columns that go together are a continuum, to be cut into slices; others are nothing.
    """
    fits: dict[int, list[Candidate]] = {}
    lowest: dict[int, float] = {}
    for k in progress(range(1, most + 1), "Clusters"):
        fits[k] = fit_each(k)
        lowest[k] = min(candidate.bic for candidate in fits[k])
        n_components = min(lowest, key=lowest.__getitem__)
        if k >= n_components + PATIENCE:
            break
    tried = {k: choose(candidates) for k, candidates in fits.items()}

    terrain = Terrain.of(pilot)
    for k in range(n_components, 1, -1):
        correlated = tried[k].mixture.covariance != "independent"
        if all(found for _, _, found in terrain.valleys(tried[k].labels, k, correlated)):
            return Count(k, "groups", tried)
    if most == 1 or not pilot.has_dependence:
        return Count(1, "none", tried)

    k = 3 if n_components == 3 else 2
    return Count(k, "slices", tried | {k: _slices(fits[k], fits[1])})


def _slices(split: list[Candidate], whole: list[Candidate]) -> Candidate:
    """Normal groups that overlap, if there are such; otherwise the first covariance's cuts.

    A full covariance explains a continuum without clusters, and then spends them on a tail or on
    one category. Independent columns, which come first, cut steadily along the main direction.
    """
    likeliest = min(split, key=lambda each: each.bic)
    beats_one = likeliest.bic < min(each.bic for each in whole)
    return likeliest if len(split) > 1 and beats_one and likeliest.looks_normal else split[0]
