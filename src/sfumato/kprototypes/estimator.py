"""FuzzyKPrototypes: any table."""

from typing import Any

import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._engine import starts
from sfumato._engine.blocks import Blocks
from sfumato._engine.loop import Run
from sfumato._engine.passes import tally_all
from sfumato._engine.progress import progress
from sfumato._engine.search import Search, TooFewRowsError
from sfumato._engine.threads import threads
from sfumato._estimator import FuzzyClusterer
from sfumato.kprototypes.features import MixedEncoder
from sfumato.kprototypes.method import Mixture
from sfumato.kprototypes.profiles import Summary

MAX_AUTO_CLUSTERS = 12


class FuzzyKPrototypes(FuzzyClusterer):
    """Fuzzy clustering of numbers, intervals, categories and gaps together, as they are.

    u_j = softmax(log π_j − Σ_columns loss(x, j)), where a loss is minus the log of a smoothed
    category frequency or of a normal density with a shrunken variance. It is a close relative of
    latent class analysis. An interval is its two bounds, and a missing cell or an unseen category
    adds nothing. Dates, text identifiers and constant columns are ignored.

    Parameters
    ----------
    n_clusters : int, or "auto" for the lowest BIC from 1 to 12
    categorical : names or positions of columns to treat as categories, beyond those that hold
        text, booleans, pandas categories or just two values
    n_init : number of starts
    max_iter, tol : stop when a pass moves no cluster by `tol`; ``tol=0`` makes `max_iter` passes
    random_state : seed or generator

    Attributes
    ----------
    n_clusters_ : the k in use
    bic_ : Series of the BIC at each k that was tried
    profiles_, column_importances_ : what the clusters are, and which columns separate them
    ignored_columns_ : the reason for each column that was left out

    Examples
    --------
    >>> from sfumato import datasets
    >>> penguins, _ = datasets.load("penguins")
    >>> FuzzyKPrototypes(2, random_state=0).fit(penguins).column_importances_.idxmax()
    'flipper_length_mm'
    """

    _encoder: MixedEncoder
    _method: Mixture

    def __init__(
        self,
        n_clusters: int | str = 2,
        *,
        categorical: Any = None,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.categorical = categorical
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @property
    def profiles_(self) -> pd.DataFrame:
        """A tidy frame of cluster, column, statistic, category and value, in the data's units.

        A number has a "mean" and an "sd", an interval a mean "lower" and "upper" bound, and each
        category a "share". All are weighted by membership, and leave missing cells out.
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

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian information criterion, with idle columns pooled; lower is better."""
        with threads():
            rows = self._reopen(X, sample_weight).blocks(self._encoder.blocks)
            sums, objective = tally_all(rows, self._method, self._coefficients)
        return self._method.bic(sums, objective[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters, or_auto=True)
        settings.require_count("n_init", self.n_init)

    def _learn_schema(self, source: Source) -> Schema:
        named: Any = [] if self.categorical is None else self.categorical
        return Schema.of_any_table(source, named if pd.api.types.is_list_like(named) else [named])

    def _learn_encoder(self, source: Source, schema: Schema) -> MixedEncoder:
        k = MAX_AUTO_CLUSTERS if self.n_clusters == "auto" else int(self.n_clusters)
        encoder = MixedEncoder.learn(source, schema, k)
        self.ignored_columns_ = encoder.schema.ignored_by_name()
        reasons = list(self.ignored_columns_.values())
        if len(encoder.schema.ignored) == len(schema.names) and set(reasons) != {"constant"}:
            raise ValueError(f"No column is left to cluster on. Ignored: {self.ignored_columns_}.")
        return encoder

    def _solve(self, rows: Blocks) -> tuple[Mixture, Run]:
        mixture = self._encoder.mixture()
        auto = self.n_clusters == "auto"
        runs: dict[int, Run] = {}
        bic: dict[int, float] = {}
        for k in (
            progress(range(1, MAX_AUTO_CLUSTERS + 1), "Clusters")
            if auto
            else [int(self.n_clusters)]
        ):
            # Each k has the seed to itself, so "auto" returns the fit that asking for its k would.
            rng, n_init = settings.generator(self.random_state), self.n_init if k > 1 else 1
            try:
                search = Search.prepare(
                    rows, mixture, k, starts.kmeans_plus_plus, n_init, rng, self.max_iter, self.tol
                )
            except TooFewRowsError:
                if auto:
                    break
                raise
            runs[k] = search.run(mixture)
            bic[k] = mixture.bic(runs[k].sums, runs[k].history[-1])
        self.n_clusters_ = min(bic, key=bic.__getitem__)
        self.bic_ = pd.Series(bic, name="bic").rename_axis("n_clusters")
        return mixture, runs[self.n_clusters_]

    def _describe(self, source: Source, run: Run) -> None:
        self._summary = Summary.of(source, self._encoder, self._method, self._coefficients)
