"""A text file or a worksheet as cells, before anything is known of its table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sfumato._columns.spelling import UNSEEN, Mask, tidy
from sfumato._engine.arrays import Ints
from sfumato._rows.header import Row
from sfumato.reading.limits import check_size


@dataclass
class Sheet:
    """A rectangle of text, in which position i is the file's row i + 1.

    Attributes
    ----------
    lengths : how many cells each row had before it was padded
    stored : the texts that a workbook holds as true numbers
    others : the names of a workbook's other sheets
    """

    columns: list[pa.Array]
    lengths: Ints
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    stored: pa.Array | None = None
    others: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, records: Iterable[list[str]]) -> "Sheet":
        """From rows of any lengths."""
        records = iter(records)
        blocks = [pa.array([""])]  # the padding
        lengths: list[int] = []
        while block := list(islice(records, 5000)):
            lengths += map(len, block)
            blocks.append(pa.array([cell for record in block for cell in record], pa.string()))
        width = max(lengths, default=0)
        check_size(rows=len(lengths), columns=width)
        cells, sizes = pa.concat_arrays(blocks), np.array(lengths, int)
        starts = 1 + np.cumsum(sizes) - sizes
        return cls([cells.take(np.where(j < sizes, starts + j, 0)) for j in range(width)], sizes)

    @cached_property
    def filled(self) -> Mask:
        """(columns, rows): which cells show anything."""
        sizes = [pc.binary_length(pc.utf8_trim(each, UNSEEN)).to_numpy() for each in self.columns]
        return np.array([size > 0 for size in sizes], bool, ndmin=2)

    def rows(self, positions: Ints) -> list[Row]:
        """Some rows, tidied and without their padding."""
        columns = [tidy(each.take(positions)).to_pylist() for each in self.columns]
        return [
            Row(at + 1, cells[: self.lengths[at]])
            for at, *cells in zip(positions.tolist(), *columns, strict=True)
        ]
