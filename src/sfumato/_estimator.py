"""What the three estimators share: the steps of a fit, and everything asked of a fitted model."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from sfumato._columns.sources import Source, open_source
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Rows
from sfumato._engine.loop import Run, evaluate
from sfumato._engine.model import Prototypes
from sfumato._engine.threads import threads
from sfumato._settings import is_number, require, require_count


def _memberships(prototypes: Prototypes, table: Floats, block: Block) -> Floats:
    return prototypes.memberships(block, table)[0].T


def _labels(prototypes: Prototypes, table: Floats, block: Block) -> Any:
    return _memberships(prototypes, table, block).argmax(axis=1)


def _coordinates(prototypes: Prototypes, sums: Floats, block: Block) -> Floats:
    return prototypes.coordinates(block.features(np.arange(len(block))), sums)


def _weight_and_rows(table: Table) -> Floats:
    assert table.weights is not None
    return np.array([table.weights.sum(), np.count_nonzero(table.weights)])


class FuzzyClusterer(ClusterMixin, BaseEstimator, ABC):
    """A subclass checks its settings, learns an encoding, and searches for the best run.

    Attributes
    ----------
    memberships_ : (n, k) array, lazy for Dask input
    labels_ : (n,) the cluster of largest membership, as `predict` gives it
    objective_, objective_history_ : the objective at the end, and after each pass
    n_iter_, converged_ : how many passes the best start made, and whether it settled
    """

    max_iter: int
    tol: float
    _encoder: Any
    _prototypes: Any
    _weights_are_counts = True

    @abstractmethod
    def _check_settings(self) -> None: ...

    @abstractmethod
    def _learn_encoder(self, source: Source) -> Any: ...

    @abstractmethod
    def _solve(self, rows: Rows) -> tuple[Prototypes, Run]: ...

    def _describe(self, source: Source) -> None:
        """Set the fitted attributes that are particular to the subclass."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. A row of weight 2 counts as two rows; `y` is never used."""
        require_count("max_iter", self.max_iter)
        require(is_number(self.tol) and self.tol >= 0, "tol", self.tol, "a number of at least 0")
        self._check_settings()
        before = self.__dict__.copy()
        try:
            with threads():
                run = self._fit(X, sample_weight)
        except BaseException:
            self.__dict__ = before  # a failed or interrupted refit leaves the last fit whole
            raise
        for message in self._doubts(run):
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _fit(self, X: Any, sample_weight: Any) -> Run:
        source = self._open(X, sample_weight)
        validate_data(self, source.head.data, skip_check_array=True)
        self._names, self._from_frame = source.head.names, source.head.is_frame
        self._encoder = self._learn_encoder(source)
        rows = source.rows(self._encoder.rows, keep=True)
        self._prototypes, run = self._solve(rows)
        self._sums, self._table = run.sums, self._prototypes.table(run.sums)
        self.objective_, self.objective_history_ = float(run.history[-1]), run.history
        self.n_iter_, self.converged_ = len(run.history), run.converged
        self.stop_reason_ = "converged" if run.converged else "cycle" if run.cycled else "max_iter"
        of_block = partial(_memberships, self._prototypes, self._table)
        self.memberships_ = rows.stack(of_block, (self._table.shape[1],))
        del rows  # the encoded copy, which need not outlive its use
        self.labels_ = source.argmax(self.memberships_)
        self._describe(source)
        return run

    def _doubts(self, run: Run) -> list[str]:
        doubts, k = [], self._table.shape[1]
        if run.cycled:
            doubts.append(
                f"The fit did not converge: it stopped in a cycle at pass {self.n_iter_}."
            )
        elif self.tol > 0 and not run.converged:
            doubts.append(f"The fit did not converge in max_iter={self.max_iter} passes.")
        if (used := np.count_nonzero(np.asarray(np.bincount(self.labels_, minlength=k)))) < k:
            doubts.append(f"Only {used} of {k} clusters are in use: the rest are no row's label.")
        return doubts

    def _open(self, X: Any, sample_weight: Any) -> Source:
        source = open_source(X, sample_weight)
        if sample_weight is None:
            return source
        weight, n_rows = source.reduce(_weight_and_rows, add)
        if not n_rows:
            raise ValueError("sample_weight must have at least one non-zero weight.")
        if self._weights_are_counts and weight < n_rows:
            # Smoothing depends on counts, so weights that sum to 1 must not read as one row.
            return open_source(X, np.multiply(sample_weight, n_rows / weight))
        return source

    def _reopen(self, X: Any, sample_weight: Any = None) -> Source:
        check_is_fitted(self)
        source = open_source(X, sample_weight)
        validate_data(self, source.head.data, reset=False, skip_check_array=True)
        if self._from_frame and source.head.is_frame and source.head.names != self._names:
            raise ValueError(
                f"The columns are {source.head.names}; in fit they were {self._names}."
            )
        return source

    def _per_row(
        self, X: Any, function: Callable[..., Any], *shape: int, dtype: DTypeLike = float
    ) -> Any:
        """Stack `function(prototypes, table, block)` over the blocks of X."""
        with threads():
            rows = self._reopen(X).rows(self._encoder.rows)
            return rows.stack(partial(function, self._prototypes, self._table), shape, dtype)

    def _given_seeds(self, init: Any, n_clusters: int) -> tuple[Table, Floats]:
        """Starting rows in the data's own terms, and their features (k, f)."""
        try:
            table = Table(init)
            if table.is_frame and self._from_frame and set(table.names) == set(self._names):
                table = Table(init[self._names])
            if table.data.shape[:2] != (wanted := (n_clusters, len(self._names))):
                raise ValueError(f"Expected shape {wanted}, not {table.data.shape[:2]}.")
            table.names = self._names
            block = self._encoder.rows(table).make(slice(0, n_clusters))
        except ValueError as error:
            raise ValueError(f"init: {error}") from None
        return table, block.features(np.arange(n_clusters))

    def predict_proba(self, X: Any) -> Any:
        """Memberships, (n, k)."""
        check_is_fitted(self)
        return self._per_row(X, _memberships, self._table.shape[1])

    def predict(self, X: Any) -> Any:
        """The cluster of largest membership, (n,)."""
        return self._per_row(X, _labels, dtype=np.intp)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the objective of X under the fitted prototypes, so that higher is better.

        As with k-means, it tends to rise with k, and it compares fits only at one fuzziness.
        """
        with threads():
            rows = self._reopen(X, sample_weight).rows(self._encoder.rows)
            return -float(evaluate(rows, self._prototypes, self._table)[1][0])

    def embed(self, X: Any) -> Any:
        """Rows as points of a Euclidean space: scaled numbers, and categories one-hot."""
        with threads():
            rows = self._reopen(X).rows(self._encoder.rows)
            width = self._prototypes.coordinates(self._table[0], self._sums).shape[1]
            return rows.stack(partial(_coordinates, self._prototypes, self._sums), (width,))
