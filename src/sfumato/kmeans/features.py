"""Numbers and intervals as the centred, scaled features of `Means`."""

from dataclasses import dataclass
from functools import partial
from operator import add, or_

import numpy as np

from sfumato._columns.sources import Source
from sfumato._columns.survey import survey_numbers
from sfumato._columns.table import Numbers, Table, rounding_error
from sfumato._engine.arrays import Floats, Ints
from sfumato._engine.blocks import Block, LocalRows, block_slices


def _centers_radii(lower: Floats, upper: Floats) -> Floats:
    return np.concatenate([lower + upper, upper - lower]) / 2


def _with_bounds(lower: Floats, upper: Floats) -> Floats:
    return np.concatenate([_centers_radii(lower, upper), lower, upper])


def _points(lower: Floats, upper: Floats) -> Floats:
    return lower


def _has_intervals(table: Table) -> bool:
    return table.data.ndim == 3 or (
        any(
            dtype.kind == "O"
            for dtype in (table.data.dtypes if table.is_frame else [table.data.dtype])
        )
        and "interval" in table.kinds()
    )


@dataclass(frozen=True)
class IntervalEncoder:
    """Of J centre and then J radius columns, encodes those that vary."""

    has_intervals: bool
    mean: Floats  # (2J,)
    kept: Ints
    divisor: Floats  # of the kept columns, chosen so that no feature is beyond ±1
    gain: float  # squared distances in features times this are in the model's units
    centers_are_idle: bool  # beside the radii, they vary too little for Eq. 12
    n_clusters: int

    @classmethod
    def learn(cls, source: Source, scale: str | None, n_clusters: int) -> "IntervalEncoder":
        n = len(source.head.names)
        has_intervals = source.reduce(_has_intervals, or_)
        derive = _with_bounds if has_intervals else _points
        moments = source.reduce(partial(survey_numbers, derive), add)
        # The last 2n moments are of the bounds, whose rounding error the radii inherit.
        rounding = rounding_error(moments.low, moments.high).reshape(-1, n).max(axis=0)
        spans = (moments.high - moments.low)[: 2 * n]
        kept = np.flatnonzero(spans.reshape(-1, n) > rounding)
        if scale == "range":
            divisor = (moments.high[-n:] - moments.low[-2 * n :][:n])[kept % n]
        elif scale == "rms":
            squares = moments.scatter + moments.weight * moments.mean**2
            divisor = np.sqrt(squares / max(moments.weight - 1, moments.weight / 2))[kept]
        else:
            divisor = np.ones(len(kept))
        widest = float((spans[kept] / divisor).max()) if len(kept) else 1.0
        centers, radii = np.bincount(kept // n, moments.scatter[kept] / divisor**2, minlength=2)
        idle = bool(centers <= (1e-3 if scale == "range" else 0) * radii)
        mean = np.zeros(2 * n)
        mean[: len(spans)] = moments.mean[: 2 * n]
        return cls(has_intervals, mean, kept, divisor * widest, widest**2, idle, n_clusters)

    @property
    def n_centers(self) -> int:
        return int(np.count_nonzero(self.kept < len(self.mean) // 2))

    @property
    def n_radii(self) -> int:
        return len(self.kept) - self.n_centers

    def decode(self, means: Floats) -> list[Floats]:
        """Means (k, kept) to centres and radii (k, J) in the input's units."""
        columns = np.tile(self.mean, (len(means), 1))
        columns[:, self.kept] += means * self.divisor
        half = len(self.mean) // 2
        return [columns[:, :half], np.maximum(columns[:, half:], 0)]

    def rows(self, table: Table, with_reach: bool = False) -> LocalRows:
        """`with_reach` appends how far each centre feature can move inside its interval."""
        numbers = Numbers(table, range(len(table.names)), gaps_allowed=False)
        n_kept, n_centers = len(self.kept), self.n_centers
        n_features = n_kept + 3 + with_reach * n_centers

        def make(rows: slice) -> Block:
            lower, upper = numbers.block(rows)
            plain = lower is upper and n_kept == n_centers
            columns = lower if plain else _centers_radii(lower, upper)
            dense = np.empty(
                (n_features - (n_kept == n_centers and not with_reach), lower.shape[1])
            )
            dense[0], values = 1, dense[1 : n_kept + 1]
            columns = columns if n_kept == len(columns) else columns[self.kept]
            np.subtract(columns, self.mean[self.kept, None], out=values)
            values *= 1 / self.divisor[:, None]
            for norm, part in zip(
                dense[n_kept + 1 :], (values[:n_centers], values[n_centers:]), strict=False
            ):
                np.einsum("jb,jb->b", part, part, out=norm)
            if with_reach:
                widths = (upper - lower)[self.kept[:n_centers]]
                dense[n_kept + 3 :] = widths / (2 * self.divisor[:n_centers, None])
            return table.block(rows, n_features, dense)

        return LocalRows(block_slices(len(table), n_kept, self.n_clusters), make)
