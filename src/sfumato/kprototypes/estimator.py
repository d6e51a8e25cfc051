"""FuzzyKPrototypes: any table."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.new_codes import new_codes_as_gaps
from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._columns.table import TableLike
from sfumato._engine.arrays import Mask
from sfumato._engine.blocks import Blocks, LocalBlocks
from sfumato._engine.loop import Run, iterate
from sfumato._engine.passes import tally_all
from sfumato._engine.sampling import distinct_rows
from sfumato._engine.search import largest_first, require_distinct_rows
from sfumato._engine.threads import threads
from sfumato._estimator import FuzzyClusterer
from sfumato._settings import Seed
from sfumato.kprototypes import equations
from sfumato.kprototypes.candidates import MOST_NUMBERS, Candidate, choose, covariances_to_try
from sfumato.kprototypes.features import MixedEncoder
from sfumato.kprototypes.groups import count_groups
from sfumato.kprototypes.method import Clusters, Covariance, Mixture
from sfumato.kprototypes.pilot import Pilot, draw_rows, with_effective_weights
from sfumato.kprototypes.profiles import Summary
from sfumato.kprototypes.starts import Spaces

MAX_AUTO_CLUSTERS = 12
MAX_CORRELATED = 200  # numbers, when a full covariance is asked for


class FuzzyKPrototypes(FuzzyClusterer):
    """Fuzzy clustering of numbers, intervals, categories and gaps together, as they are.

    A membership is a cluster's probability, u_j ∝ π_j · N(numbers; μ_j, Σ_j) · Π p_j(category).
    An interval is its two bounds. A missing cell or an unseen category adds nothing, and neither
    does a column that repeats another. Rows far from every cluster get memberships, but move no
    cluster. Dates, identifiers and constant columns are ignored.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" counts the groups that valleys set apart, up to 12. See `structure_`.
    covariance : {"auto", "independent", "shared", "own"}
        Whether numbers are independent within a cluster, or have one covariance for all clusters,
        or one for each. "auto" tries "shared" on up to 99 numbers, and "own" on up to 32.
    categorical : column name or position, or a list of them
        Columns to treat as categories, beyond those that hold text, booleans, pandas categories or
        just two values.
    n_init : int
        The number of starts.
    max_iter : int
        The most passes over the whole table.
    tol : float
        Stop when a pass moves no cluster by this much. At 0, every pass is made.
    random_state : int, generator or None
        Seeds the starts, and the sample of a large table on which they are compared.

    Attributes
    ----------
    n_clusters_ : int
        The k in use.
    covariance_ : str
        The covariance in use.
    structure_ : {"groups", "slices", "none"}
        After ``n_clusters="auto"``: the clusters are distinct groups; or two or three slices of a
        continuum; or there is nothing to find, and k is 1.
    bic_ : Series
        The BIC at each k that was tried. It bounds the number of groups, and does not choose it.
    profiles_, column_importances_
        What the clusters are, and which columns separate them.
    ignored_columns_ : dict
        The reason for each column that was left out.
    memberships_, labels_, objective_, objective_history_, n_iter_, converged_, stop_reason_
        See `fit`.

    References
    ----------
    The model is ours. Its equations are in `sfumato.kprototypes.equations`.

    Examples
    --------
    >>> from sfumato import datasets
    >>> votes, _ = datasets.load("votes")
    >>> model = FuzzyKPrototypes("auto", random_state=0).fit(votes)
    >>> model.n_clusters_, model.structure_
    (2, 'groups')
    """

    _encoder: MixedEncoder
    _method: Mixture
    _parameters: Clusters

    def __init__(
        self,
        n_clusters: int | str = 2,
        *,
        covariance: Covariance | str = "auto",
        categorical: Hashable | Iterable[Hashable] = None,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.categorical = categorical
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @property
    def profiles_(self) -> pd.DataFrame:
        """A tidy frame of cluster, column, statistic, category and value, in the data's units.

        A number has a "mean" and an "sd", an interval a mean "lower" and "upper" bound, and each
        category a "share". All are weighted by membership, and leave out gaps and far rows.
        """
        check_is_fitted(self)
        return self._summary.profiles()

    @property
    def column_importances_(self) -> pd.Series:
        """The part of each column's variation that the clusters explain, from 0 to 1.

        It is η² for numbers and intervals, and Goodman and Kruskal's τ for categories.
        """
        check_is_fitted(self)
        return self._summary.importances()

    def bic(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """The Bayesian information criterion, −2·log L + (free parameters)·log n.

        The likelihood is that of the scaled numbers. Lower is better.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.
        sample_weight : array of shape (n,), optional
            Counted as in `fit`.

        Returns
        -------
        float
        """
        with threads():
            source = self._reopen(X, sample_weight).source
            source = source if sample_weight is None else self._counted(source)
            blocks = source.blocks(self._encoder.blocks)
            objective = tally_all(blocks, self._method, self._coefficients).objective[0]
            n_parameters = self._method.n_parameters(self.n_clusters_)
            return equations.bic(objective, n_parameters, _total_weight(blocks))

    def is_outlier(self, X: TableLike) -> Mask:
        """Whether each row's numbers are far from every cluster.

        Far is a Mahalanobis distance past about √d + 5, for d numbers.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of bool, of shape (n,)

        Examples
        --------
        >>> model = FuzzyKPrototypes(2, random_state=0).fit([[x] for x in [1, 2, 3, 21, 22, 23]])
        >>> model.is_outlier([[4], [400]])
        array([False,  True])
        """
        with threads():  # a code that `predict` takes for a gap is marked here
            return self._stack(self._reopen(X, finds_gaps=False), Mixture.is_far, (), bool)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters, or_auto=True)
        settings.require_count("n_init", self.n_init)
        settings.require_option("covariance", self.covariance, ["auto", *MOST_NUMBERS])

    @property
    def _n_features(self) -> int:
        return self._encoder.layout.n_features

    @property
    def _most_clusters(self) -> int:
        return MAX_AUTO_CLUSTERS if self.n_clusters == "auto" else int(self.n_clusters)

    def _learn_schema(self, source: Source) -> Schema:
        named = self.categorical
        if isinstance(named, Iterable) and not isinstance(named, str):
            return Schema.of_any_table(source, list(named))
        return Schema.of_any_table(source, [] if named is None else [named])

    def _with_new_gaps(self, source: Source) -> Source:
        return source.map(partial(new_codes_as_gaps, self._schema, self._encoder.reaches))

    def _learn_encoder(self, source: Source, schema: Schema) -> MixedEncoder:
        encoder = MixedEncoder.learn(source, schema, self._most_clusters)
        self.ignored_columns_ = encoder.ignored_columns
        if not encoder.positions and set(self.ignored_columns_.values()) != {"constant"}:
            raise ValueError(f"No column is left to cluster on. Ignored: {self.ignored_columns_}.")
        if self.covariance in ("shared", "own") and len(encoder.scales) > MAX_CORRELATED:
            raise ValueError(
                f"covariance={self.covariance!r} takes at most {MAX_CORRELATED} numbers, and the "
                f"table has {len(encoder.scales):,}. Use 'auto' or 'independent'."
            )
        return encoder

    def _solve(self, blocks: Blocks) -> tuple[Mixture, Run]:
        is_auto = self.n_clusters == "auto"
        if not is_auto:
            require_distinct_rows(blocks, self._most_clusters)
        seed = int(settings.generator(self.random_state).integers(2**63))
        rows = draw_rows(blocks, self._encoder, self._most_clusters, seed)
        most = len(distinct_rows(LocalBlocks.of(rows), self._most_clusters))
        pilot = Pilot.of(with_effective_weights(rows) if is_auto else rows, self._encoder, most)
        fit_each = partial(self._candidates, pilot, Spaces.of(pilot), seed)

        if is_auto:
            self.n_clusters_, self.structure_, tried = count_groups(pilot, fit_each, most)
        else:
            self.n_clusters_, tried = most, {most: choose(fit_each(most))}
            self.__dict__.pop("structure_", None)  # of an earlier fit

        n = _total_weight(blocks)
        finished = {k: self._finish(blocks, candidate) for k, candidate in tried.items()}
        bic = {
            k: equations.bic(run.objective, mixture.n_parameters(k), n)
            for k, (mixture, run) in finished.items()
        }
        self.bic_ = pd.Series(bic, name="bic").rename_axis("n_clusters")
        return finished[self.n_clusters_]

    def _candidates(self, pilot: Pilot, spaces: Spaces, seed: int, k: int) -> list[Candidate]:
        # Each k has the seed to itself, so "auto" compares the fits that asking for each k would.
        partitions = spaces.partitions(k, self.n_init, np.random.default_rng(seed))
        names = covariances_to_try(pilot) if self.covariance == "auto" else [self.covariance]
        return [Candidate.fit(pilot, name, partitions) for name in names]  # type: ignore[arg-type]

    def _finish(self, blocks: Blocks, candidate: Candidate) -> tuple[Mixture, Run]:
        """Carry a fit of the pilot over to all rows. A k that lost gets one pass, for its BIC."""
        mixture = replace(candidate.pilot.mixture, covariance=candidate.mixture.covariance)
        max_iter = self.max_iter if candidate.n_clusters == self.n_clusters_ else 1
        [run] = iterate(blocks, mixture, mixture.coefficients(candidate.sums), max_iter, self.tol)
        return mixture, largest_first(run)

    def _describe(self, source: Source, run: Run) -> None:
        self.covariance_ = self._method.covariance
        self._summary = Summary.of(source, self._encoder, self._method, self._coefficients)

    def _doubts(self, run: Run) -> list[str]:
        doubts = super()._doubts(run)
        if self._method.has_merged(run.sums):
            doubts.insert(0, "Some clusters merged: the table does not hold this many.")
        return doubts


def _total_weight(blocks: Blocks) -> float:
    return blocks.reduce(lambda block: float(block.row_weights().sum()), add)
