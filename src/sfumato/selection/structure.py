"""Whether a fit has found real groups. Any method returns clusters, even from noise."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from sfumato._columns.schema import Schema
from sfumato._columns.sources import open_source
from sfumato._columns.table import TableLike
from sfumato._engine.arrays import Ints
from sfumato._engine.sampling import all_rows
from sfumato._engine.threads import threads
from sfumato._estimator import FuzzyClusterer
from sfumato.kprototypes.candidates import Candidate, choose, covariances_to_try
from sfumato.kprototypes.features import MixedEncoder
from sfumato.kprototypes.groups import Verdict
from sfumato.kprototypes.pilot import Pilot
from sfumato.kprototypes.valleys import Terrain
from sfumato.selection.resampling import some_rows


class Structure(NamedTuple):
    """Whether anything was `found`, whether every cluster is `separated` from the rest, and why."""

    found: bool
    separated: bool
    reason: str

    @property
    def kind(self) -> Verdict:
        """The same in the terms of `FuzzyKPrototypes.structure_`."""
        if self.separated:
            return "groups"
        return "slices" if self.found else "none"


_GROUPS = Structure(True, True, "There are clear gaps between the clusters.")
_SOME_GAPS = Structure(
    True, False, "There are clear gaps between some of the clusters, but others run together."
)
_SLICES = Structure(
    True,
    False,
    "The columns go together, but no clear gap lies between the clusters: they are slices of one "
    "continuous range.",
)
_NOTHING = Structure(False, False, "The columns do not go together, and no gap divides the rows.")
_ONE_CLUSTER = Structure(False, False, "All rows are in one cluster.")


def structure(fitted: FuzzyClusterer, X: TableLike, seed: int = 0) -> Structure:
    """Judge any fit by the tests behind ``FuzzyKPrototypes(n_clusters="auto")``.

    Clusters are groups if they lower the BIC and a valley lies between each pair. Failing that,
    they are slices if the columns go together, by a χ² test at 1%.

    Parameters
    ----------
    fitted : FuzzyKMeans, FuzzyKModes or FuzzyKPrototypes
        One that chose its own k has already been judged, and keeps that verdict.
    X : table
        The rows of the fit, in memory. More than 3,000 are judged on that many.
    seed : int
        Seeds that sample.

    Returns
    -------
    Structure
        With `found`, `separated`, `reason` and `kind`.

    Examples
    --------
    >>> from sfumato import FuzzyKPrototypes
    >>> noise = np.random.default_rng(0).exponential(size=(300, 4))
    >>> structure(FuzzyKPrototypes(3, random_state=0).fit(noise), noise).kind
    'none'
    """
    if hasattr(fitted, "structure_"):
        return {"groups": _GROUPS, "slices": _SLICES, "none": _NOTHING}[fitted.structure_]
    X = some_rows(fitted, X, np.random.default_rng(seed))
    labels = fitted.predict(X)
    in_a_cluster = labels >= 0
    clusters, labels = np.unique(labels[in_a_cluster], return_inverse=True)
    if len(clusters) < 2:
        return _ONE_CLUSTER

    with threads():
        source = open_source(fitted._schema.frame(X)[in_a_cluster])
        schema = Schema.of_any_table(source, [])
        source = schema.conform(source)
        encoder = MixedEncoder.learn(source, schema, len(clusters))
        pilot = Pilot.of(all_rows(source.blocks(encoder.blocks)), encoder, 1)
        is_joined = _joined(pilot, labels, len(clusters))
    if not is_joined.any():
        return _GROUPS
    if connected_components(is_joined, directed=False)[0] > 1:
        return _SOME_GAPS
    return _SLICES if pilot.has_dependence else _NOTHING


def _joined(pilot: Pilot, labels: Ints, k: int) -> np.ndarray:
    """(k, k): the pairs of clusters that no valley parts. That is all, unless k lowers the BIC."""
    partition = 1.0 * (labels == np.arange(k)[:, None])[None]
    whole = np.ones((1, 1, len(labels)))
    split, unsplit = (
        [Candidate.fit(pilot, name, start) for name in covariances_to_try(pilot)]
        for start in (partition, whole)
    )
    is_joined = ~np.eye(k, dtype=bool)
    if min(each.bic for each in split) < min(each.bic for each in unsplit):
        correlated = choose(split).mixture.covariance != "independent"
        for a, b, has_valley in Terrain.of(pilot).valleys(labels, k, correlated):
            is_joined[a, b] = is_joined[b, a] = not has_valley
    return is_joined
