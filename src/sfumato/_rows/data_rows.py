"""A table without the rows that are no data, and results put back in the place of every row."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._engine.arrays import Ints
from sfumato._rows.ignored import BLANK, ignored_rows

MOST_SHOWN = 5


@dataclass(frozen=True)
class DataRows:
    """The rows of data, and by its position in the whole table, why each other row is ignored."""

    source: Source
    ignored: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, whole: Source, fitted: Schema | None = None, keeps_blanks: bool = False
    ) -> "DataRows":
        """An array is all data, and so is a Dask frame that is too long to be seen whole.

        A later table is judged by the columns that were `fitted`, whose labels mark no row.
        """
        if not whole.head.is_frame or not whole.is_all_in_sample:
            return cls(whole)
        if fitted is None:
            ignored = ignored_rows(whole.sample())
        else:
            answers = set(chain.from_iterable(fitted.labels.values()))
            ignored = ignored_rows(whole.sample().narrowed_to(fitted.inputs), answers)
        if keeps_blanks:
            ignored = {row: why for row, why in ignored.items() if why != BLANK}
        return cls(whole.without(list(ignored)), ignored) if ignored else cls(whole)

    @property
    def positions(self) -> Ints:
        """Where each row of data is in the whole table."""
        return np.delete(np.arange(self.source.n_rows + len(self.ignored)), list(self.ignored))

    def for_every_row(self, values: NDArray, fill: float = 0) -> NDArray:
        """Values (n, ...) of the rows of data, with `fill` in the places of the others."""
        if not self.ignored:
            return values
        fills = np.full((len(self.ignored), *values.shape[1:]), fill, values.dtype)
        return np.concatenate([values, fills])[np.argsort([*self.positions, *self.ignored])]


def in_words(ignored: dict[int, str]) -> str:
    """A count of the rows, with the first few.

    >>> in_words({0: "header", 301: "summary"})
    '2 rows that are no data, by position: 0 (header), 301 (summary)'
    """
    count = "1 row that is" if len(ignored) == 1 else f"{len(ignored):,} rows that are"
    shown = first_few(f"{row} ({why})" for row, why in ignored.items())
    return f"{count} no data, by position: {shown}"


def first_few(items: Iterable[object]) -> str:
    """For a note, which must not grow with the table.

    >>> first_few(range(9))
    '0, 1, 2, 3, 4, …'
    """
    shown = list(map(str, islice(items, MOST_SHOWN + 1)))
    return ", ".join(shown[:MOST_SHOWN]) + ", …" * (len(shown) > MOST_SHOWN)
