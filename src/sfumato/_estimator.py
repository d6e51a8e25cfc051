"""What the three estimators share: the steps of a fit, and everything asked of a fitted model."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from operator import add
from os import PathLike
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source, TableLike, open_source
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, Ints, safe_divide
from sfumato._engine.blocks import Block, Blocks, LocalBlocks
from sfumato._engine.loop import Run
from sfumato._engine.method import Method
from sfumato._engine.passes import tally_all
from sfumato._engine.threads import threads
from sfumato._rows.data_rows import DataRows, in_words
from sfumato._settings import is_number, require, require_count
from sfumato.rules import Power
from sfumato.saving.baseline import Baseline, origin_of


class Encoder(Protocol):
    def blocks(self, table: Table) -> LocalBlocks:
        """The table's rows as the features of a method."""


class FuzzyClusterer(ClusterMixin, BaseEstimator, ABC):
    """A subclass checks its settings, learns the columns and their encoding, and finds a run."""

    max_iter: int
    tol: float
    _schema: Schema
    _encoder: Encoder
    _method: Method
    _parameters: object  # what `_method.estimate` gives
    _weights_are_counts = True
    _takes_gaps = True

    @abstractmethod
    def _check_settings(self) -> None: ...

    @abstractmethod
    def _learn_schema(self, source: Source) -> Schema: ...

    # A subclass defines these two, or else the whole of `_train`.
    def _learn_encoder(self, source: Source, schema: Schema) -> Encoder:
        raise NotImplementedError

    def _solve(self, blocks: Blocks) -> tuple[Method, Run]:
        raise NotImplementedError

    @abstractmethod
    def _describe(self, source: Source, run: Run) -> None:
        """Set the fitted attributes that are particular to the subclass."""

    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of a table.

        Parameters
        ----------
        X : table
            A frame, an array or a Dask collection, with n rows.
        y : ignored
        sample_weight : array of shape (n,), optional
            A row of weight 2 counts as two rows.

        Returns
        -------
        self
            With `memberships_` (n, k) and `labels_` (n,), which are lazy for Dask input; the best
            start's `objective_`, `objective_history_` and `n_iter_`; and its `stop_reason_`, which
            is "converged", "cycle" or "max_iter". `converged_` says whether it is the first.
            `ignored_rows_` says, by position, which rows of a frame are no data, such as a total.
        """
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

    def predict_proba(self, X: TableLike) -> Floats:
        """Each row's membership of each cluster.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n, k)
        """
        check_is_fitted(self)
        return self._per_row(X, _memberships, (self._coefficients.shape[1],))

    def predict(self, X: TableLike) -> Ints:
        """Each row's cluster of largest membership.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._per_row(X, labels_of, (), np.intp, fill=-1)

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the objective of some rows under the fitted prototypes, so that higher is better.

        As with k-means, it tends to rise with k, and it compares fits only at one fuzziness.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.
        y : ignored
        sample_weight : array of shape (n,), optional

        Returns
        -------
        float
        """
        with threads():
            blocks = self._reopen(X, sample_weight).source.blocks(self._encoder.blocks)
            return -float(tally_all(blocks, self._method, self._coefficients).objective[0])

    def embed(self, X: TableLike) -> Floats:
        """Rows as points of a Euclidean space, for plots and validity indices.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n, dimensions)
            Scaled numbers, and categories one-hot.
        """
        with threads():
            rows = self._reopen(X)
            return rows.for_every_row(self._points(rows.source.blocks(self._encoder.blocks)))

    def save(self, path: str | PathLike[str], names: Sequence[str] | None = None) -> None:
        """Write the fitted model as JSON, which `sfumato.load` and ``sfumato assign`` read.

        The file holds the parameters, how the table was read and a summary of each column, and no
        rows. The exception is a model of medoids, which are k rows' values in its columns.

        Parameters
        ----------
        path : str or path
        names : list of str, optional
            A name for each cluster, which a loaded model has as `cluster_names_`.
        """
        from sfumato.saving.writing import save

        check_is_fitted(self)
        save(self, path, names)

    def xie_beni(self, X: TableLike) -> float:
        """The Xie–Beni index of some rows, with this fit's prototypes and fuzziness.

        The exponent is the m of a power rule, and 2 under any other. Lower is better.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        float
            See `metrics.xie_beni`.
        """
        from sfumato.metrics.validity import xie_beni  # slow to import, and seldom needed

        with threads():
            rows = DataRows(self._reopen(X).source)  # with no place for those that are left out
            points = self._points(rows.source.blocks(self._encoder.blocks))
            u = self._stack(rows, _memberships, (self._coefficients.shape[1],))
        rule = self._method.rule
        m = rule.m if isinstance(rule, Power) else 2.0
        return xie_beni(points, u, self._embedded_prototypes(points, u), m)

    def _points(self, blocks: Blocks) -> Floats:
        any_point = np.zeros((1, self._n_features))
        width = self._method.coordinates(any_point, self._parameters).shape[1]
        return blocks.stack(partial(_coordinates, self._method, self._parameters), (width,))

    def _embedded_prototypes(self, points: Floats, memberships: Floats) -> Floats:
        """(k, dimensions): the prototypes in the space of `embed`."""
        return safe_divide(memberships.T @ points, memberships.sum(axis=0)[:, None])

    @property
    def _n_features(self) -> int:
        return self._coefficients.shape[-1]

    def _fit(self, X: TableLike, sample_weight: ArrayLike | None) -> Run:
        whole = open_source(X, sample_weight)
        whole.head.require_distinct_names()
        self._origin = origin_of(X)
        rows = DataRows.of(whole)
        self.ignored_rows_ = rows.ignored
        source = rows.source if sample_weight is None else self._counted(rows.source)
        self.cluster_names_: list[str] | None = None
        self._schema = self._learn_schema(source)
        self._describe_columns()
        source = self._schema.conform(source)
        blocks, self._method, run = self._train(source)
        self._parameters = self._method.estimate(run.sums)
        self._coefficients = self._method.expand(self._parameters)
        self.objective_ = run.objective
        self.objective_history_ = run.history
        self.n_iter_ = len(run.history)
        self.stop_reason_ = run.stop_reason
        self.converged_ = run.stop_reason == "converged"

        of_block = partial(_memberships, self._method, self._coefficients)
        self.memberships_ = blocks.stack(of_block, (self._coefficients.shape[1],))
        self.labels_ = self._label(source, blocks)
        del blocks  # the encoded copy, which need not outlive its use
        self._describe(source, run)
        self._baseline = Baseline.of(source, self._schema)
        if rows.ignored:
            self._follow_whole_table(rows)
            later = self._reopen(X)  # in which a model that takes gaps labels the blank rows
            self.memberships_ = self._stack(later, _memberships, self.memberships_.shape[1:])
            self.labels_ = self._stack(later, labels_of, (), np.intp, fill=-1)
        return run

    def _describe_columns(self) -> None:
        """Set the attributes that follow from the schema, two of them as scikit-learn has them."""
        inputs = self._schema.inputs
        self.n_features_in_ = len(inputs)
        self.__dict__.pop("feature_names_in_", None)  # of an earlier fit
        if all(isinstance(name, str) for name in inputs):
            self.feature_names_in_ = np.array(inputs, dtype=object)
        self.ignored_columns_ = self._schema.ignored_by_name()

    def _follow_whole_table(self, rows: DataRows) -> None:
        """Turn any fitted positions among the rows of data into positions in the whole table."""

    def _with_new_gaps(self, source: Source) -> Source:
        """A conforming table, in which a model that takes gaps may find codes for more."""
        return source

    def _train(self, source: Source) -> tuple[Blocks, Method, Run]:
        """Learn the encoder, and solve the rows that it encodes."""
        self._encoder = self._learn_encoder(source, self._schema)
        self._schema = self._schema.ignoring(self.ignored_columns_)  # the encoder may add some
        blocks = source.blocks(self._encoder.blocks, keep=True)
        return blocks, *self._solve(blocks)

    def _label(self, source: Source, blocks: Blocks) -> Ints:
        """The labels of the rows that were fitted, once `memberships_` is set."""
        return source.argmax(self.memberships_)

    def _doubts(self, run: Run) -> list[str]:
        doubts = []
        if run.stop_reason == "cycle":
            where = f"it stopped in a cycle at pass {self.n_iter_}"
            doubts.append(f"The fit did not converge: {where}.")
        elif run.stop_reason == "max_iter" and self.tol > 0:
            doubts.append(f"The fit did not converge in max_iter={self.max_iter} passes.")
        k = self._coefficients.shape[1]
        n_used = np.count_nonzero(np.asarray(np.bincount(self.labels_ + 1, minlength=k + 1))[1:])
        if n_used < k:
            doubts.append(f"Only {n_used} of {k} clusters are in use: the rest are no row's label.")
        return doubts

    def _counted(self, source: Source) -> Source:
        """A table that has weights, with them as a fit counts them."""
        weight, n_rows = source.reduce(_weight_and_rows, add)
        if not n_rows:
            raise ValueError("sample_weight must have at least one non-zero weight.")
        if self._weights_are_counts and weight < n_rows:
            # Smoothing depends on counts, so weights that sum to 1 must not read as one row.
            return source.map(partial(_heavier, n_rows / weight))
        return source

    def _reopen(
        self, X: TableLike, sample_weight: ArrayLike | None = None, finds_gaps: bool = True
    ) -> DataRows:
        """A later table's rows of data, with their columns as the fit had them."""
        check_is_fitted(self)
        source = open_source(X, sample_weight)
        if not (self._schema.from_frame and source.head.is_frame):  # names are matched, not counted
            validate_data(self, source.head.data, reset=False, skip_check_array=True)
        rows = DataRows.of(source, self._schema, keeps_blanks=self._takes_gaps)
        if rows.ignored:
            warnings.warn(
                f"Left out {in_words(rows.ignored)}. The label there is −1.", stacklevel=4
            )
        source = self._schema.conform(rows.source)
        return DataRows(self._with_new_gaps(source) if finds_gaps else source, rows.ignored)

    def _per_row(
        self,
        X: TableLike,
        function: Callable[..., NDArray],
        shape: tuple[int, ...],
        dtype: DTypeLike = float,
        fill: int = 0,
    ) -> NDArray:
        """Stack `function(method, coefficients, block)`, of shape (b, *shape), over X."""
        with threads():
            return self._stack(self._reopen(X), function, shape, dtype, fill)

    def _stack(
        self,
        rows: DataRows,
        function: Callable[..., NDArray],
        shape: tuple[int, ...],
        dtype: DTypeLike = float,
        fill: int = 0,
    ) -> NDArray:
        blocks = rows.source.blocks(self._encoder.blocks)
        of_block = partial(function, self._method, self._coefficients)
        return rows.for_every_row(blocks.stack(of_block, shape, dtype), fill)

    def _given_seeds(self, init: TableLike, n_clusters: int) -> tuple[Table, Floats]:
        """Starting rows in the data's own terms, and their features (k, f)."""
        schema = self._schema
        clustered = [schema.names[at] for at in schema.kinds]
        try:
            table = Table(init)
            if table.is_frame and schema.from_frame and set(table.names) & set(schema.inputs):
                names = table.names
            else:  # as the table was given, or as the prototypes of a fit have it
                names = clustered if len(table.names) == len(clustered) else schema.inputs
            wanted = (n_clusters, len(names))
            if table.data.shape[:2] != wanted:
                raise ValueError(f"Expected shape {wanted}, not {table.data.shape[:2]}.")
            table = schema.conformed(table.with_columns(names, table.columns))
            block = self._encoder.blocks(table).make(slice(0, n_clusters))
        except ValueError as error:
            raise ValueError(f"init: {error}") from None
        return table, block.features(np.arange(n_clusters))


def _memberships(method: Method, coefficients: Floats, block: Block) -> Floats:
    return method.memberships(block, coefficients)[0].T


def labels_of(method: Method, coefficients: Floats, block: Block) -> Ints:
    return method.labels(block, coefficients)[0]


def _coordinates(method: Method, parameters: object, block: Block) -> Floats:
    return method.coordinates(block.features(np.arange(len(block))), parameters)


def _heavier(factor: float, table: Table) -> Table:
    return table if table.weights is None else table.with_weights(factor * table.weights)


def _weight_and_rows(table: Table) -> Floats:
    assert table.weights is not None
    return np.array([table.weights.sum(), np.count_nonzero(table.weights)])
