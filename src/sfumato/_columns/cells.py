"""A column before its role is known: `Texts` if its cells are text, and `Typed` if they are not."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sfumato._columns import spelling
from sfumato._columns.errors import Fix, OptionError
from sfumato._columns.spelling import Bounds, Figures, Mask, as_mask
from sfumato._engine.arrays import Floats, Ints

Array: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray
RowNames: TypeAlias = Sequence[Hashable] | Ints

FEW = 12  # as many answers as a scale has

_WORDS, _DIGIT = re.compile(r"[^\W\d](\D*[^\d\s])?"), re.compile("[0-9]")
_GAP_MARKS = pa.array(sorted(spelling.GAP_MARKS))
# A number or a date has a digit, and before it no word but a currency, a weekday or a month.
_MAY_BE_FIGURES = re.compile(
    r"(?i)[\W_]{0,4}\d|[a-z]{1,2}[^\w\s-]|[a-z]{2,3} ?[-(]?\d|.{0,12}[a-z]{3}.{0,9}\d\d"
)


class SetAside(str):
    """Text that is never clustered.

    The mark is the type of each cell, so it outlasts a join, a merge and a new column name.
    """

    __slots__ = ()
    kind = "text"


class Identifier(SetAside):
    __slots__ = ()
    kind = "identifier"


class Date(SetAside):
    __slots__ = ()
    kind = "date"


SET_ASIDE = {mark.kind: mark for mark in (Identifier, Date, SetAside)}


@dataclass(frozen=True)
class Typed:
    """A column whose type says what it holds.

    `holds` is "number", "interval", "category", "date", "identifier" or "text". Numbers are in
    a NumPy array, and `is_declared` says that values are to be taken as they are. A category has
    its `labels`, and says whether it `has_gaps`.
    """

    name: Hashable
    holds: str
    values: Array
    rows: RowNames
    is_declared: bool = False
    labels: Sequence[Hashable] = ()
    has_gaps: bool = False

    def as_texts(self) -> "Texts":
        """The cells as a text file would hold them."""
        strings = pd.Series(self.values).astype("string")
        if self.holds == "number":
            strings = strings.str.removesuffix(".0")
        cells = pa.array(strings.to_numpy(object, na_value=""), pa.string())
        return Texts(self.name, *Texts.encode(cells), self.rows)


@dataclass(frozen=True)
class Texts:
    """A column of text. Work is done once for each distinct text, and `codes` spreads it.

    Attributes
    ----------
    distinct : (d,) the texts, tidied, with "" for an empty cell
    codes : (n,) each row's place in `distinct`
    rows : (n,) what to call each row in a message
    missing : texts that the user lists as gaps
    stored : texts that a workbook holds as true numbers, whatever the decimal mark
    is_by_choice : whether it comes from a typed table, with no blank text to make it text
    """

    name: Hashable
    distinct: pa.Array
    codes: Ints
    rows: RowNames
    missing: Collection[str] = ()
    stored: pa.Array | None = None
    is_by_choice: bool = False

    @staticmethod
    def encode(cells: pa.Array) -> tuple[pa.Array, Ints]:
        """The `distinct` and `codes` of an array of text."""
        encoded = cells.fill_null("").dictionary_encode()
        return _tidied(encoded.dictionary, encoded.indices.to_numpy())

    def as_texts(self) -> "Texts":
        """The cells as a text file would hold them."""
        return self

    @cached_property
    def labels(self) -> list[str]:
        """The distinct texts as a list."""
        return self.distinct.to_pylist()

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each distinct text."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def blank(self) -> Mask:
        """Which distinct texts are empty, or listed as missing."""
        return self.among(["", *self.missing])

    @cached_property
    def marked(self) -> Mask:
        """Which distinct texts are marks such as NA, which are gaps among numbers."""
        return as_mask(pc.is_in(pc.ascii_lower(self.distinct), _GAP_MARKS)) & ~self.blank

    @cached_property
    def is_stored(self) -> Mask:
        """Which distinct texts a workbook holds as true numbers."""
        return (
            self.among([]) if self.stored is None else as_mask(pc.is_in(self.distinct, self.stored))
        )

    @cached_property
    def given(self) -> Mask:
        """Which distinct texts are neither blank nor marks."""
        return ~self.blank & ~self.marked

    @cached_property
    def answers(self) -> pa.Array:
        """The distinct texts that are given."""
        return self.distinct if self.given.all() else self.distinct.filter(self.given)

    @cached_property
    def n_given(self) -> int:
        """How many rows hold a given text."""
        return int(self.counts[self.given].sum())

    @cached_property
    def may_be_figures(self) -> bool:
        """A quick look, which spares a column of words every pattern."""
        sample = self.answers[:: 1 + len(self.answers) // 50]
        return any(_MAY_BE_FIGURES.match(text) for text in sample.to_pylist())

    @cached_property
    def has_comma(self) -> bool:
        """Whether any text has a comma."""
        return self.plain is None and bool(pc.any(pc.match_substring(self.answers, ",")).as_py())

    @cached_property
    def plain(self) -> Floats | None:
        """The answers as numbers, if all of them are plainly written."""
        return spelling.plain_numbers(self.answers) if self.may_be_figures else None

    @cached_property
    def figures(self) -> Figures:
        """The answers without their unit and flags."""
        if self.plain is None:
            return spelling.figures_of(self.answers)
        return Figures(self.answers, "", np.zeros(len(self.answers), bool))

    @cached_property
    def _by_point(self) -> Bounds:
        if self.plain is None:
            return self._spread(spelling.parse(self.figures.texts, "."))
        return self._spread(Bounds(self.plain, self.plain, np.zeros(len(self.plain), bool)))

    @cached_property
    def _by_comma(self) -> Bounds:
        bounds = self._spread(spelling.parse(self.figures.texts, ","))
        if self.stored is not None:
            for end in (bounds.lower, bounds.upper):
                end[self.is_stored] = self._by_point.upper[self.is_stored]
        return bounds

    def _spread(self, of_answers: Bounds) -> Bounds:
        size = len(self.distinct)
        bounds = Bounds(np.full(size, np.nan), np.full(size, np.nan), np.zeros(size, bool))
        for whole, part in zip(bounds, of_answers, strict=True):
            whole[self.given] = part
        return bounds

    def bounds(self, decimal: str) -> Bounds:
        """The bounds of each distinct text under one decimal mark."""
        return self._by_point if decimal == "." else self._by_comma

    def bounds_as(self, kind: str, decimal: str) -> Bounds:
        """The same for a column whose kind is known, which a few cells may not show."""
        bounds = self.bounds(decimal)
        if kind != "number" or not bounds.ranged.any():
            return bounds
        return self._spread(spelling.parse(self.figures.texts, decimal, are_numbers=True))

    def readable(self, decimal: str) -> Mask:
        """Which distinct texts are numbers or intervals under one decimal mark."""
        return ~np.isnan(self.bounds(decimal).upper)

    def among(self, texts: Collection[str]) -> Mask:
        """Which distinct texts are among these."""
        if len(self.distinct) <= 100:
            return np.array([label in texts for label in self.labels], bool)
        return as_mask(pc.is_in(self.distinct, pa.array(list(texts), self.distinct.type)))

    def all_match(self, pattern: str) -> bool:
        """Whether every answer fits the pattern."""
        parts = [self.answers[:20], self.answers[20:]]
        return all(spelling.matches(part, pattern).all() for part in parts if len(part))

    def share(self, chosen: Mask) -> float:
        """The share of the given cells that hold one of the chosen distinct texts."""
        return self.counts[chosen & self.given].sum() / max(self.n_given, 1)

    def first(self, chosen: Mask) -> tuple[Hashable, str]:
        """The row and text of the first cell that holds one of the chosen distinct texts."""
        at = int(chosen[self.codes].argmax())
        return self.rows[at], self.distinct[self.codes[at]].as_py()

    def refuse(self, faulty: Mask, fault: str, *fixes: Fix) -> NoReturn:
        """Stop at the first cell that holds one of the faulty distinct texts."""
        row, text = self.first(faulty)
        count = self.counts[faulty].sum()
        others = f" ({count:,} cells in all)" if count > 1 else ""
        problem = f"Column {self.name!r}, row {row}: {text[:60]!r} {fault}{others}."
        raise OptionError(problem, *fixes)


Cells = Texts | Typed

_HOLDS = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period", "time"], "date"),
    "boolean": "category",
    "interval": "interval",
}


def cells_of(
    name: Hashable,
    values: Array,
    rows: RowNames,
    missing: Collection[str] = (),
    factorize: Callable[[], tuple[Ints, Array]] | None = None,
) -> Cells:
    """A column of a frame or array, as what its dtype or its objects show it to be.

    Parameters
    ----------
    name, rows, missing : as for `Texts`
    values : the cells
    factorize : gives what ``pd.factorize(values)`` would, where the caller keeps that

    Examples
    --------
    >>> cells_of("x", np.array([1, None]), range(2)).holds
    'number'
    >>> cells_of("x", np.array([1, "?", " a", None]), range(4)).labels
    ['1', '?', 'a', '']
    """
    holds = held_by(values)
    if holds == "number":
        # An array has no names to judge by, and pandas gives Float64 only when asked.
        is_declared = isinstance(values.dtype, pd.Float64Dtype) or not isinstance(name, str)
        return Typed(name, holds, as_numbers(values), rows, is_declared)
    if holds == "category":
        coded = values if isinstance(values, pd.Categorical) else pd.Categorical(values)
        labels, has_gaps = coded.categories.tolist(), coded.isna().any()
        return Typed(name, holds, coded, rows, is_declared=True, labels=labels, has_gaps=has_gaps)
    if holds:
        return Typed(name, holds, values, rows)

    codes, distinct = factorize() if factorize else pd.factorize(values)
    labels = distinct[: FEW + 1].tolist()
    n_given = np.count_nonzero(codes >= 0)
    has_gaps = bool(n_given < len(codes))
    if not missing and len(labels) <= min(FEW, n_given / 2) and _are_plain(labels):
        return Typed(name, "category", values, rows, labels=labels, has_gaps=has_gaps)
    if marked_as := _mark_on(distinct):
        return Typed(name, marked_as, values, rows)

    texts = _as_arrow(distinct)
    if has_gaps:
        codes = np.where(codes < 0, len(texts), codes.astype(np.intp))
        texts = pa.concat_arrays([texts, pa.array([""])])
    is_by_choice = all(str(label).strip() for label in labels)
    return Texts(name, *_tidied(texts, codes), rows, missing, is_by_choice=is_by_choice)


def _mark_on(distinct: Array) -> str | None:
    """The kind that the reader marked. One cell is enough, since a concat may add plain rows."""
    types = set(map(type, distinct)) if isinstance(distinct, np.ndarray) else set()
    return next((kind for kind, mark in SET_ASIDE.items() if mark in types), None)


def _as_arrow(distinct: Array) -> pa.Array:
    if isinstance(distinct, pd.arrays.ArrowExtensionArray):
        return distinct.__arrow_array__().combine_chunks().cast(pa.string())
    return pa.array(list(map(str, distinct)), pa.string())


def _are_plain(labels: list[object]) -> bool:
    """Whether labels are words, or one-digit codes: a category, with no need to look further."""
    if set(map(type, labels)) != {str}:
        return False
    texts = list(map(str, labels))
    is_plain = all(map(_WORDS.fullmatch, texts)) or all(map(_DIGIT.fullmatch, texts))
    return is_plain and spelling.GAP_MARKS.isdisjoint(map(str.lower, texts))


def _tidied(texts: pa.Array, codes: Ints) -> tuple[pa.Array, Ints]:
    """The texts and codes again, with texts that look the same as one."""
    tidied = spelling.tidy(texts)
    if tidied.equals(texts):
        return texts, codes
    encoded = tidied.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()[codes]


def array_of(column: pd.Series) -> Array:
    """A column's cells, as a NumPy array where pandas only wraps one."""
    values = column.array
    return np.asarray(values) if type(values) is pd.arrays.NumpyExtensionArray else values


def held_by(values: Array) -> str | None:
    """What a column's type says that it holds, or None for text."""
    dtype = values.dtype
    if values.ndim == 1 and dtype.kind in "fiumc":
        return "number"
    if values.ndim == 2 or isinstance(dtype, pd.IntervalDtype):
        return "interval"
    if isinstance(dtype, pd.StringDtype) or dtype.kind in "US":
        return None
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
        return "category"
    inferred = "date" if dtype.kind == "M" else pd.api.types.infer_dtype(values)
    if inferred.startswith("mixed") and any(isinstance(cell, pd.Interval) for cell in values):
        return "interval"  # pandas leaves a column as objects when it mixes intervals and numbers
    return _HOLDS.get(inferred)


def as_numbers(values: Array) -> np.ndarray:
    """Numbers, or durations in seconds, as a NumPy array with NaN for gaps."""
    if values.dtype.kind == "m":
        return np.asarray(pd.to_timedelta(values).total_seconds())
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values
    return pd.Series(values, dtype=values.dtype).to_numpy(float, na_value=np.nan)
