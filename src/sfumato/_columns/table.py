"""A frame or array in memory, read column by column, with errors that name the cell."""

import copy
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
from typing import NoReturn, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike

from sfumato._columns.cells import Array, Cells, array_of, as_numbers, cells_of, held_by
from sfumato._columns.spelling import Mask, meaning
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block
from sfumato._engine.onehot import OneHot
from sfumato._engine.threads import thread_map

T = TypeVar("T")
TableLike: TypeAlias = pd.DataFrame | ArrayLike  # or a Polars, Arrow or Dask table

MAX_COLUMNS = 100_000
MAX_MAGNITUDE = 1e100  # beyond this, sums of squares can overflow
SMALL_CODES = 32  # whole numbers below this need no hashing
THREADED_ROWS = 2**14  # shorter columns do not repay a thread
COPIED_CELLS = 2**20  # a smaller frame is quicker to copy than to visit column by column


class Table:
    """A whole table, or the partition of one that begins at row `start`.

    Attributes
    ----------
    data : the frame or array that was given
    names : of the columns; for an array, their positions
    is_named : whether `names` say which column is which
    weights : (n,) of the rows, or None
    """

    def __init__(self, X: TableLike, weights: ArrayLike | None = None, start: int = 0) -> None:
        self.data = _frame_or_array(X)
        self.start = start
        self.is_frame = isinstance(self.data, pd.DataFrame)
        self.is_named = self.is_frame
        self.names: list[Hashable] = list(range(self.data.shape[1]))
        if isinstance(self.data, pd.DataFrame):
            self.names = self.data.columns.tolist()
        self.weights = None if weights is None else self._checked_weights(weights)
        self._factorized: dict[int, tuple[Ints, Array]] = {}
        self._cells: dict[int, Cells] = {}

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def columns(self) -> list[Array]:
        """A pandas or NumPy array for each column; (n, 2) for one of an array of intervals."""
        if isinstance(self.data, np.ndarray):
            return list(self.data.swapaxes(0, 1))
        if self.is_all_numbers and self.data.size < COPIED_CELLS and len(set(self._dtypes)) == 1:
            return list(self.matrix.T)
        return [array_of(column) for _, column in self.data.items()]

    @cached_property
    def matrix(self) -> np.ndarray:
        """`data` as one array, for a small table that `is_all_numbers`."""
        if isinstance(self.data, np.ndarray):
            return self.data
        return self.data.to_numpy(self._dtypes[0] if len(set(self._dtypes)) == 1 else float)

    @cached_property
    def is_all_numbers(self) -> bool:
        """Whether `data` is NumPy's numbers throughout, and so needs no look at each column."""
        return all(map(_is_plain_number, self._dtypes))

    @cached_property
    def _dtypes(self) -> list[DTypeLike]:
        return (
            self.data.dtypes.tolist() if isinstance(self.data, pd.DataFrame) else [self.data.dtype]
        )

    @cached_property
    def positions(self) -> dict[Hashable, list[int]]:
        """Where each name is."""
        positions: dict[Hashable, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name, []).append(position)
        return positions

    @property
    def row_names(self) -> Sequence[Hashable]:
        """What to call each row in a message."""
        if isinstance(self.data, pd.DataFrame):
            return self.data.index
        return range(self.start, self.start + len(self))

    def with_columns(self, names: list[Hashable], columns: list[Array]) -> "Table":
        """The same rows and weights, with other columns."""
        places = {id(column): at for at, column in enumerate(columns)}
        table = copy.copy(self)
        vars(table).pop("positions", None)
        table.names, table.columns = names, columns
        table.is_all_numbers = False
        table.is_named = True
        table._cells = {}
        table._factorized = {
            places[id(self.columns[at])]: found
            for at, found in self._factorized.items()
            if id(self.columns[at]) in places
        }
        return table

    def narrowed_to(self, names: Sequence[Hashable]) -> "Table":
        """The frame with those of some columns that it has, in their order; or else itself."""
        if names == self.names or not any(name in self.positions for name in names):
            return self
        positions = [at for name in names for at in self.positions.get(name, ())]
        assert isinstance(self.data, pd.DataFrame)
        return Table(self.data.iloc[:, positions])

    def with_weights(self, weights: Floats) -> "Table":
        """The same rows under other weights."""
        table = copy.copy(self)
        table.weights = weights
        return table

    def without(self, rows: Sequence[int], start: int = 0) -> "Table":
        """The frame as it would have been read without some rows, as a partition from `start`."""
        assert isinstance(self.data, pd.DataFrame)
        kept = np.delete(np.arange(len(self)), rows)
        frame = self.data.take(kept)
        for at, column in enumerate(self.columns):
            if any(isinstance(cell, str) for cell in column[list(rows)]):
                frame.isetitem(at, _whole_numbers_if_all_are(frame.iloc[:, at]))
        return Table(frame, None if self.weights is None else self.weights[kept], start)

    def require_distinct_names(self) -> None:
        for name, positions in self.positions.items():
            if len(positions) > 1:
                raise ValueError(f"The table has more than one column {name!r}.")

    def refuse(self, position: int, row: int, fault: str) -> NoReturn:
        """Stop at one cell."""
        raise ValueError(f"Column {self.names[position]!r}, row {self.row_names[row]} {fault}.")

    def cells(self, position: int) -> Cells:
        """A column, ready for its role to be decided or applied."""
        if position not in self._cells:
            name, column = self.names[position], self.columns[position]
            factorize = partial(self.factorize, position)
            self._cells[position] = cells_of(name, column, self.row_names, factorize=factorize)
        return self._cells[position]

    def bounds(self, position: int) -> list[np.ndarray]:
        """A column as one array of numbers, or as two of lower and upper bounds."""
        column = self.columns[position]
        if column.ndim == 2:
            return list(column.T)
        if isinstance(column, pd.arrays.IntervalArray):
            return [self._floats(end.array, position) for end in (column.left, column.right)]
        if column.dtype == object and held_by(column) == "interval":
            ends = ([getattr(cell, end, cell) for cell in column] for end in ("left", "right"))
            return [self._floats(np.array(end, dtype=object), position) for end in ends]
        return [self._floats(column, position)]

    def block(
        self, span: slice, n_features: int, dense: Floats, onehot: OneHot | None = None
    ) -> Block:
        """Some encoded rows, with their weights and their place in the whole table."""
        weights = None if self.weights is None else self.weights[span]
        return Block(n_features, dense, onehot, weights, self.start + span.start)

    def map_columns(self, function: Callable[[int], T], positions: Sequence[int]) -> list[T]:
        """Map over columns, on threads if they are long enough to repay it."""
        if len(self) > THREADED_ROWS:
            return thread_map(function, positions)
        return [function(position) for position in positions]

    def factorize(self, position: int) -> tuple[Ints, Array]:
        """A column's codes, with −1 for a missing cell, and its labels, some perhaps unused."""
        if position not in self._factorized:
            codes, labels = self._factorize(position)
            smallest_type = np.min_scalar_type(-len(labels) - 1)
            self._factorized[position] = codes.astype(smallest_type), labels
        return self._factorized[position]

    def _factorize(self, position: int) -> tuple[Ints, Array]:
        column = self.columns[position]
        if column.ndim == 2:
            raise ValueError("An array of shape (n, J, 2) holds intervals, not categories.")
        if isinstance(column, np.ndarray) and column.dtype in ("U1", "U2"):
            # As integers, short strings need not be turned into objects first.
            codes, labels = pd.factorize(column.view(f"u{column.itemsize}"))
            return codes, labels.view(column.dtype)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iu":
            column = np.ascontiguousarray(column)
            if 0 <= column.min() <= column.max() < SMALL_CODES:  # they are codes already
                return column, np.arange(column.max() + 1, dtype=column.dtype)
        try:
            codes, labels = pd.factorize(column)
        except TypeError:
            self._require_hashable(position)
            raise
        if labels.dtype.kind in "fO" and not isinstance(labels.dtype, pd.StringDtype):
            is_infinite = np.isin(np.asarray(labels), [np.inf, -np.inf])
            if is_infinite.any():
                row = int((codes == is_infinite.argmax()).argmax())
                self.refuse(position, row, "is infinite (inf)")
        return codes, labels

    def _floats(self, column: Array, position: int) -> np.ndarray:
        if column.dtype.kind in "fiubm":
            return as_numbers(column)
        if column.dtype.kind in "Mc":
            self.refuse(position, 0, f"holds {column[0]}, which is not a real number")
        try:
            codes, labels = pd.factorize(column)
        except TypeError:
            self._require_hashable(position)
            raise
        numbers = np.full(len(labels) + 1, np.nan)  # the last is for code −1
        for code, label in enumerate(labels):
            try:
                numbers[code] = float(meaning(label))  # type: ignore[arg-type]
            except (TypeError, ValueError):
                hint = "For categories, use FuzzyKPrototypes and name the column in `categorical`"
                shown = str(label) if isinstance(label, str) else label
                row = int((codes == code).argmax())
                self.refuse(position, row, f"holds {shown!r}, not a number. {hint}")
        return numbers[codes]

    def _require_hashable(self, position: int) -> None:
        for row, cell in enumerate(self.columns[position]):
            if not pd.api.types.is_hashable(cell):
                raise TypeError(
                    f"Column {self.names[position]!r}, row {self.row_names[row]}: the argument "
                    f"must be a string or a number, not {type(cell).__name__}."
                ) from None

    def _checked_weights(self, sample_weight: ArrayLike) -> Floats:
        weights = np.asarray(sample_weight, dtype=float)
        if weights.ndim and weights.shape != (len(self),):
            raise ValueError(f"sample_weight has shape {weights.shape}, not ({len(self)},).")
        weights = np.broadcast_to(weights, len(self))
        is_valid = (weights >= 0) & (weights < MAX_MAGNITUDE)
        if not is_valid.all():
            row = int(is_valid.argmin())
            raise ValueError(
                f"sample_weight must be finite and not negative, but is {weights[row]} "
                f"in row {self.row_names[row]}."
            )
        return weights


class Numbers:
    """The numeric and interval columns of a table, checked and handed out a span at a time."""

    def __init__(self, table: Table, positions: Sequence[int], gaps_allowed: bool) -> None:
        self.table = table
        self.positions = positions
        self.gaps_allowed = gaps_allowed
        self.ends = self._ends()

    def block(self, span: slice, fresh: bool = True) -> tuple[Floats, Floats]:
        """Lower and upper bounds, each (J, b). For plain numbers they are the same array.

        Unless `fresh`, they may be views of the user's table.
        """
        ends = [self._checked(end, span, fresh) for end in self.ends]
        if len(ends) == 2:
            self._refuse_any(ends[0] > ends[1], span, "has its lower bound above its upper bound")
        return ends[0], ends[-1]

    def _ends(self) -> Sequence[np.ndarray | list[np.ndarray]]:
        """Lower and perhaps upper bounds: each a (J, n) array, or a list of J columns."""
        table, data = self.table, self.table.data
        is_whole = list(self.positions) == list(range(len(table.names)))
        if is_whole and table.is_all_numbers:
            if isinstance(data, np.ndarray):
                return list(data.T) if data.ndim == 3 else [data.T]
            if data.size < COPIED_CELLS:
                return [table.matrix.T]
        columns = [table.bounds(position) for position in self.positions]
        lower, upper = [ends[0] for ends in columns], [ends[-1] for ends in columns]
        return [lower, upper] if any(len(ends) == 2 for ends in columns) else [lower]

    def _checked(self, end: np.ndarray | list[np.ndarray], span: slice, fresh: bool) -> Floats:
        part = end[:, span] if isinstance(end, np.ndarray) else [column[span] for column in end]
        values = np.array(part, float, order="C") if fresh else np.asarray(part, float)
        values = values.reshape(len(end), span.stop - span.start)
        if not -MAX_MAGNITUDE <= values.min(initial=0) <= values.max(initial=0) <= MAX_MAGNITUDE:
            self._refuse_any(np.isinf(values), span, "is infinite (inf)")
            self._refuse_any(abs(values) > MAX_MAGNITUDE, span, f"is beyond ±{MAX_MAGNITUDE:g}")
            if not self.gaps_allowed:
                fault = "is missing (NaN). FuzzyKPrototypes takes tables with gaps"
                self._refuse_any(np.isnan(values), span, fault)
        return values

    def _refuse_any(self, faulty: Mask, span: slice, fault: str) -> None:
        if faulty.any():
            row, column = np.argwhere(faulty.T)[0]
            self.table.refuse(self.positions[column], span.start + int(row), fault)


def all_bounds(X: TableLike, gaps_allowed: bool) -> Floats:
    """Every column of a table as checked bounds, (n, J, 2)."""
    table = Table(X)
    numbers = Numbers(table, range(len(table.names)), gaps_allowed)
    return np.stack([end.T for end in numbers.block(slice(0, len(table)))], axis=-1)


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence with the nearest known name, if any is near.

    >>> did_you_mean("agee", ["Age", "sex"])
    " Did you mean 'Age'?"
    """
    spellings = {str(other).lower(): other for other in known}
    close = get_close_matches(str(name).lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def rounding_error(low: Floats | float, high: Floats | float) -> Floats:
    """How far apart equal values between two extremes can drift in floating point."""
    return 4 * np.finfo(float).eps * np.maximum(np.abs(low), np.abs(high))


def as_pandas(X: TableLike) -> TableLike:
    """A Polars, Arrow or similar table as a pandas frame, and anything else as it is."""
    if isinstance(X, pd.DataFrame | np.ndarray | list | tuple):
        return X
    import narwhals

    # Narwhals refuses the repeated names that Arrow gives to columns that had none.
    frame = X.to_pandas() if isinstance(X, pa.Table) else narwhals.from_native(X, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        frame = frame.to_pandas()
    if not isinstance(frame, pd.DataFrame):
        return X
    frame.columns = [_as_pandas_names_it(at, name) for at, name in enumerate(frame)]
    return frame


def _as_pandas_names_it(position: int, name: Hashable) -> Hashable:
    is_made_up = isinstance(name, str) and re.fullmatch(r"(_duplicated_\d+)?", name)
    return f"Unnamed: {position}" if is_made_up else name


def _whole_numbers_if_all_are(column: pd.Series) -> pd.Series:
    """Text is read as numbers later in any case, but for a few whole ones, which pass for codes."""
    is_text = held_by(array_of(column)) is None
    if is_text and column.dropna().astype(str).str.fullmatch(r"0|-?[1-9]\d{0,14}").all():
        return pd.to_numeric(column)
    return column


def _frame_or_array(X: TableLike) -> pd.DataFrame | np.ndarray:
    data = as_pandas(X)
    if isinstance(data, pd.DataFrame):
        if data.empty:
            raise ValueError(f"The table is empty: {len(data)} rows and {data.shape[1]} columns.")
    else:
        data = _array(data)
    if data.shape[1] > MAX_COLUMNS:
        raise ValueError(f"The table has {data.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    return data


def _array(X: ArrayLike) -> np.ndarray:
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # NumPy would turn the numbers among the text into text
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if _is_plain_number(X.dtype) else object), np.nan)
    if type(X) is np.ndarray and X.size and X.dtype.kind != "c":
        is_bounds = X.shape[2:] == (2,) and X.dtype.kind == "f"
        if X.ndim == 2 or is_bounds:
            return X
    from sklearn.utils import check_array  # slow to import, and seldom needed

    array = check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True)
    if array.ndim > 2 and (array.shape[2:] != (2,) or not array.size):
        raise ValueError(f"An array of intervals has shape (n, J, 2), not {array.shape}.")
    return array


def _is_plain_number(dtype: DTypeLike) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"
