"""A frame or array in memory, read column by column, with errors that name the cell."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np
import pandas as pd

from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block
from sfumato._engine.onehot import OneHot
from sfumato._engine.threads import thread_map

T = TypeVar("T")

MAX_COLUMNS = 100_000
MAX_MAGNITUDE = 1e100  # beyond this, sums of squares can overflow

SET_ASIDE = "identifier, date or free text"
_INFERRED_KINDS = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "date"),
    "interval": "interval",
    "empty": "empty",
}


class Table:
    """A whole table, or the partition of one that begins at row `start`."""

    def __init__(self, X: Any, weights: Any = None, start: int = 0) -> None:
        self.data, self.start = _frame_or_array(X), start
        self.is_frame = isinstance(self.data, pd.DataFrame)
        self.names: list[Hashable] = (
            self.data.columns.tolist() if self.is_frame else list(range(self.data.shape[1]))
        )
        self.weights = None if weights is None else self._checked_weights(weights)
        self._factorized: dict[int, tuple[Ints, Any]] = {}

    def __len__(self) -> int:
        return len(self.data)

    def refuse(self, position: int, row: int, fault: str) -> NoReturn:
        raise ValueError(f"Column {self.names[position]!r}, row {self._row_name(row)} {fault}.")

    def _row_name(self, row: int) -> Any:
        return self.data.index[row] if self.is_frame else self.start + row

    def _checked_weights(self, sample_weight: Any) -> Floats:
        weights = np.asarray(sample_weight, dtype=float)
        if weights.ndim and weights.shape != (len(self),):
            raise ValueError(f"sample_weight has shape {weights.shape}, not ({len(self)},).")
        weights = np.broadcast_to(weights, len(self))
        for row in np.flatnonzero(~((weights >= 0) & (weights < MAX_MAGNITUDE)))[:1]:
            raise ValueError(
                f"sample_weight must be finite and not negative, but is {weights[row]} "
                f"in row {self._row_name(row)}."
            )
        return weights

    @cached_property
    def columns(self) -> list[Any]:
        """A pandas or NumPy array for each column; (n, 2) for one of an array of intervals."""
        if self.is_frame:
            return [column.array for _, column in self.data.items()]
        return list(self.data.swapaxes(0, 1))

    def kinds(self) -> list[str]:
        """For each column: "number", "interval", "category", "text", "date" or "empty"."""
        return [_kind(column) for column in self.columns]

    def set_aside(self) -> set[int]:
        """The identifiers, dates and free text that `read_table` found, if they are still text."""
        names = getattr(self.data, "attrs", {}).get("ignore", ())
        found = (at for at, name in enumerate(self.names) if name in names)
        return {at for at in found if pd.api.types.is_string_dtype(self.data.dtypes.iloc[at])}

    def bounds(self, position: int) -> list[Any]:
        """A column as one array of numbers, or as two of lower and upper bounds."""
        column = self.columns[position]
        if column.ndim == 2:
            return list(column.T)
        if isinstance(column.dtype, pd.IntervalDtype):
            return [self._floats(end.array, position) for end in (column.left, column.right)]
        if column.dtype.kind == "O" and _kind(column) == "interval":
            ends = ([getattr(cell, end, cell) for cell in column] for end in ("left", "right"))
            return [self._floats(np.array(end, dtype=object), position) for end in ends]
        return [self._floats(column, position)]

    def _floats(self, column: Any, position: int) -> Any:
        if column.dtype.kind == "m":
            return np.asarray(column) / np.timedelta64(1, "s")
        if column.dtype.kind in "fiub" and (values := np.asarray(column)).dtype.kind != "O":
            return values
        cells = np.where(pd.isna(column), np.nan, np.asarray(column, dtype=object))
        if column.dtype.kind in "Mc":
            self.refuse(position, 0, f"holds {cells[0]}, which is not a real number")
        try:
            return cells.astype(float)
        except (TypeError, ValueError):
            self._require_hashable(position)
            row = int((pd.isna(pd.to_numeric(cells, errors="coerce")) & pd.notna(cells)).argmax())
            hint = "For categories, use FuzzyKPrototypes and name the column in `categorical`"
            self.refuse(position, row, f"holds {cells[row]!r}, not a number. {hint}")

    def _require_hashable(self, position: int) -> None:
        for row, cell in enumerate(self.columns[position]):
            if not pd.api.types.is_hashable(cell):
                raise TypeError(
                    f"Column {self.names[position]!r}, row {self._row_name(row)}: the argument "
                    f"must be a string or a number, not {type(cell).__name__}."
                ) from None

    def block(
        self, span: slice, n_features: int, dense: Floats, onehot: OneHot | None = None
    ) -> Block:
        """Some encoded rows, with their weights and their place in the whole table."""
        weights = None if self.weights is None else self.weights[span]
        return Block(n_features, dense, onehot, weights, self.start + span.start)

    def map_columns(self, function: Callable[[int], T], positions: Sequence[int]) -> list[T]:
        """Map over columns, on threads if they are long enough to repay it."""
        return thread_map(function, positions) if len(self) > 2**14 else [*map(function, positions)]

    def factorize(self, position: int) -> tuple[Ints, Any]:
        """A column's codes, with −1 for a missing cell, and the labels that they stand for."""
        if position not in self._factorized:
            column = self.columns[position]
            if column.ndim == 2:
                raise ValueError("An array of shape (n, J, 2) holds intervals, not categories.")
            try:
                codes, labels = pd.factorize(_hashable_quickly(column))
            except TypeError:
                self._require_hashable(position)
                raise
            if column.dtype.kind == "U":
                labels = labels.view(column.dtype) if labels.dtype.kind == "u" else labels
            elif labels.dtype.kind in "fO":
                for code in np.flatnonzero(pd.Series(labels).isin([np.inf, -np.inf]))[:1]:
                    self.refuse(position, int((codes == code).argmax()), "is infinite (inf)")
            self._factorized[position] = codes.astype(np.min_scalar_type(-len(labels) - 1)), labels
        return self._factorized[position]


class Numbers:
    """The numeric and interval columns of a table, checked and handed out a block at a time."""

    def __init__(self, table: Table, positions: Sequence[int], gaps_allowed: bool) -> None:
        self.table, self.positions, self.gaps_allowed = table, positions, gaps_allowed
        data = table.data
        whole = list(positions) == list(range(data.shape[1]))
        if whole and table.is_frame and data.size < 2**20 and _plain_numbers(data.dtypes):
            data = data.to_numpy(dtype=float)  # a small copy costs less than visiting each column
        self.ends: Sequence[Any]  # lower and perhaps upper bounds: each J arrays, or a (J, n) one
        if whole and isinstance(data, np.ndarray) and _plain_numbers([data.dtype]):
            self.ends = list(data.T) if data.ndim == 3 else [data.T]
        else:
            columns = [table.bounds(position) for position in positions]
            n_ends = max(map(len, columns), default=1)
            self.ends = [[column[-end] for column in columns] for end in range(n_ends)]

    def block(self, rows: slice) -> tuple[Floats, Floats]:
        """Fresh lower and upper bounds, each (J, b). For plain numbers they are the same array."""
        ends = [self._checked(end, rows) for end in self.ends]
        if len(ends) == 2:
            self._refuse_any(ends[0] > ends[1], rows, "has its lower bound above its upper bound")
        return ends[0], ends[-1]

    def _checked(self, end: Any, rows: slice) -> Floats:
        part = end[:, rows] if isinstance(end, np.ndarray) else [column[rows] for column in end]
        values = np.array(part, dtype=float, order="C").reshape(len(end), rows.stop - rows.start)
        if not -MAX_MAGNITUDE <= values.min(initial=0) <= values.max(initial=0) <= MAX_MAGNITUDE:
            self._refuse_any(np.isinf(values), rows, "is infinite (inf)")
            self._refuse_any(abs(values) > MAX_MAGNITUDE, rows, f"is beyond ±{MAX_MAGNITUDE:g}")
            if not self.gaps_allowed:
                fault = "is missing (NaN). FuzzyKPrototypes takes tables with gaps"
                self._refuse_any(np.isnan(values), rows, fault)
        return values

    def _refuse_any(self, faulty: Any, rows: slice, fault: str) -> None:
        if faulty.any():
            row, column = np.argwhere(faulty.T)[0]
            self.table.refuse(self.positions[column], rows.start + int(row), fault)


def all_bounds(X: Any, gaps_allowed: bool) -> Floats:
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


def rounding_error(low: Any, high: Any) -> Any:
    """How far apart equal values between two extremes can drift in floating point."""
    return 4 * np.finfo(float).eps * np.maximum(abs(low), abs(high))


def _frame_or_array(X: Any) -> Any:
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # NumPy would turn the numbers among the text into text
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if _plain_numbers([X.dtype]) else object), np.nan)
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"The table is empty: {len(X)} rows and {X.shape[1]} columns.")
    elif not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind != "c"):
        from sklearn.utils import check_array  # slow to import, and seldom needed

        X = check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True)
        if X.ndim > 2 and (X.shape[2:] != (2,) or not X.size):
            raise ValueError(f"An array of intervals has shape (n, J, 2), not {X.shape}.")
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(f"The table has {X.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")
    return X


def _plain_numbers(dtypes: Any) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes)


def _hashable_quickly(column: Any) -> Any:
    """Short NumPy strings as integers, which pandas need not turn into objects first."""
    if column.dtype.kind == "U" and column.dtype.itemsize in (4, 8):
        return column.view(f"u{column.dtype.itemsize}")
    return np.asarray(column) if type(column) is pd.arrays.NumpyExtensionArray else column


def _kind(column: Any) -> str:
    dtype = column.dtype
    if column.ndim == 2 or isinstance(dtype, pd.IntervalDtype):
        return "interval"
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
        return "category"
    if dtype.kind in "fiumc":
        return "number"
    inferred = pd.api.types.infer_dtype(_hashable_quickly(column) if dtype.kind == "O" else column)
    if inferred.startswith("mixed") and any(isinstance(cell, pd.Interval) for cell in column):
        return "interval"  # pandas leaves a column as objects when it mixes intervals and numbers
    return _INFERRED_KINDS.get(inferred) or ("number" if _reads_as_numbers(column) else "text")


def _reads_as_numbers(column: Any) -> bool:
    """Measurements held as text, perhaps for one stray word, must not pass for an identifier."""
    cells = list(set(map(str, np.asarray(column[:200], dtype=object))))
    if len(cells) <= 20:
        return False
    numbers = pd.to_numeric(cells, errors="coerce")
    numbers = numbers[np.isfinite(numbers)]
    return len(numbers) >= 0.8 * len(cells) and bool((numbers % 1).any())
