"""How a default fit keeps far rows out.

k-means gives a far row a cluster, or lets it drag a prototype and stretch the scale. So a default
fit begins with a crisp sketch, finds the rows beyond the reach of its major clusters, and sketches
again without them. Far rows that form a group stay in the fit, and are kept out of the scale only.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from sfumato._columns.sources import Source
from sfumato._columns.table import Table
from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.loop import Run
from sfumato._engine.search import ROUGH_TOL, Search, TooFewRowsError
from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.method import Means
from sfumato.kmeans.spreads import FAR, Spreads

MOST_FAR = 0.25  # of a table's rows; more are no exception
FEWEST_IN_A_TIGHT_GROUP = 4
TIGHT = 2.0  # spreads, from one of its rows to the others
MOST_COMPARED = 2000  # far rows, in the search for a tight group, which is quadratic
MOST_STRETCH = 2.0  # of one column against another, from one round to the next
MAX_ROUNDS = 10


@dataclass(frozen=True)
class Sketch:
    """Some rows, ready to be fitted, and a rough crisp fit of them that is made on demand."""

    source: Source
    encoder: IntervalEncoder
    blocks: Blocks
    search: Search
    method: Means
    start: Floats | None = None  # coefficients to go on from, in place of the search's seeds

    @cached_property
    def run(self) -> Run:
        search = replace(self.search, tol=max(self.search.tol, ROUGH_TOL))
        if self.start is None:
            return search.run(self.method)
        return search.finish(self.method, self.start)

    def going_on_from(self, earlier: "Sketch") -> "Sketch":
        """New starts are needed only if far rows took a cluster or much changed the scale."""
        encoder, before = self.encoder, earlier.encoder
        if not earlier.spreads.is_major.all() or not np.array_equal(encoder.kept, before.kept):
            return self
        stretch = encoder.divisor / before.divisor
        if stretch.max() > MOST_STRETCH * stretch.min():
            return self
        prototypes = earlier.method.estimate(earlier.run.sums)
        centers, radii = before.decode(prototypes.centers[0], prototypes.radii[0])
        features = encoder.features((centers - radii).T, (centers + radii).T)
        seeds = Block(encoder.layout.n_features, features).features(np.arange(len(centers)))
        return replace(self, start=self.method.distance_from(seeds[None]))

    @cached_property
    def coefficients(self) -> Floats:
        return self.method.coefficients(self.run.sums)

    @cached_property
    def sample(self) -> Block:
        return self.search.some_rows(self.method)

    @cached_property
    def spreads(self) -> Spreads:
        return Spreads.of(self.sample, self.method, self.coefficients)


class FarRows(NamedTuple):
    """The rows beyond the reach of the major clusters."""

    positions: Ints  # (n,), in the whole table
    weights: Floats  # (n,)
    is_grouped: Mask  # (n,): whether it lies in a group of its own, or else is a stray

    @property
    def strays(self) -> Ints:
        return self.positions[~self.is_grouped]

    @property
    def key(self) -> tuple[bytes, bytes]:
        return self.positions.tobytes(), self.is_grouped.tobytes()

    def is_much_like(self, other: "FarRows") -> bool:
        """A long tail always has a few more rows on the border, which are not worth a round."""
        changed = np.setxor1d(self.strays, other.strays, assume_unique=True)
        regrouped = abs(np.count_nonzero(self.is_grouped) - np.count_nonzero(other.is_grouped))
        return len(changed) + int(regrouped) <= len(self.positions) // 20


class Sketcher(Protocol):
    def __call__(self, source: Source, near: Source | None) -> Sketch:
        """The rows of `source`, on the scale of those of `near` or else on their whole range."""


def screen(source: Source, sketch_of: Sketcher, admits_few: bool) -> Sketch:
    """The sketch that is left when the strays have been set aside.

    If it `admits_few`, a few far rows that lie close together are a group, and not strays.
    """
    sketch = sketch_of(source, source)
    total_weight = sketch.run.cluster_sums[:, 0].sum()
    far = FarRows(np.empty(0, dtype=np.intp), np.empty(0), np.empty(0, dtype=bool))
    tried = {far.key}
    for _ in range(MAX_ROUNDS):
        found = _find(sketch, _every_row(source, sketch))
        # Rounds that go in a circle end on the one with the fewest far rows.
        is_circling = found.key in tried and len(found.positions) >= len(far.positions)
        if is_circling or found.is_much_like(far) or found.weights.sum() > MOST_FAR * total_weight:
            break
        try:
            sketch = sketch_of(*_kept_and_near(source, found)).going_on_from(sketch)
        except TooFewRowsError:
            break
        far = found
        tried.add(far.key)
    if admits_few and 1 < len(far.strays) <= MOST_COMPARED:
        return _readmit_tight_groups(source, sketch_of, sketch, far)
    return sketch


def _readmit_tight_groups(
    source: Source, sketch_of: Sketcher, sketch: Sketch, far: FarRows
) -> Sketch:
    """Let tight groups among the strays compete for a cluster, on either scale.

    This comes last, since "tight" is by the standard of clusters that strays have not spoilt.
    """
    hopeful = _with_tight_groups(far, sketch, _every_row(source, sketch))
    if hopeful.key == far.key:
        return sketch
    kept, near = _kept_and_near(source, hopeful)
    for scale in (near, None):
        trial = sketch_of(kept, scale)
        found = _find(trial, _every_row(source, trial), trusts_minor_clusters=True)
        is_grouped = hopeful.is_grouped & np.isin(far.positions, found.positions[found.is_grouped])
        if np.array_equal(is_grouped, hopeful.is_grouped):
            return trial
        if (is_grouped & ~far.is_grouped).any():
            kept, _ = _kept_and_near(source, far._replace(is_grouped=is_grouped))
            return sketch_of(kept, scale)
    return sketch


def _every_row(source: Source, sketch: Sketch) -> Blocks:
    return sketch.blocks if sketch.source is source else source.blocks(sketch.encoder.blocks)


def _kept_and_near(source: Source, far: FarRows) -> tuple[Source, Source]:
    """The rows without the strays, and without any far row."""
    kept = source.map(partial(_without, far.strays))
    if far.is_grouped.any():
        return kept, source.map(partial(_without, far.positions))
    return kept, kept


def _find(sketch: Sketch, blocks: Blocks, trusts_minor_clusters: bool = False) -> FarRows:
    """The far rows of a sketch. Those of a minor cluster are grouped if it stands apart."""
    sample, spreads = sketch.sample, sketch.spreads
    is_group = ~spreads.is_major if trusts_minor_clusters else spreads.stands_apart.copy()
    for cluster in np.flatnonzero(is_group):
        rows = sample.features(np.flatnonzero(spreads.members[cluster]))
        is_group[cluster] = len(rows) and not _share_a_code(sketch.method, rows, rows[:1]).all()

    reaches = FAR**2 * np.maximum(spreads.of_clusters, spreads.widest_major)
    coefficients = sketch.coefficients

    def of_block(block: Block) -> list[FarRows]:
        excess = block.dot(coefficients[0])
        excess -= reaches[:, None]
        beyond_major = excess[spreads.is_major].min(axis=0)
        rows = np.flatnonzero(block.weigh(beyond_major) > 0)
        is_grouped = excess[:, rows][is_group].min(axis=0, initial=np.inf) <= 0
        return [FarRows(block.first_row + rows, block.row_weights()[rows], is_grouped)]

    parts = blocks.reduce(of_block, add)
    return FarRows(*map(np.concatenate, zip(*parts, strict=True)))


def _with_tight_groups(far: FarRows, sketch: Sketch, blocks: Blocks) -> FarRows:
    """Count among the grouped each stray that is near a row with enough others near it."""
    rows = np.concatenate(blocks.reduce(partial(_features_at, far.strays), add))
    points = sketch.method.coordinates(rows, sketch.method.estimate(sketch.run.sums))
    is_near = cdist(points, points, "sqeuclidean") <= TIGHT**2 * sketch.spreads.widest_major
    counts = far.weights[~far.is_grouped] / blocks.reduce(_least_weight, min)
    has_enough = is_near @ counts >= FEWEST_IN_A_TIGHT_GROUP - 1e-9
    is_more_than_a_code = (is_near & ~_share_a_code(sketch.method, rows, rows)).any(axis=1)
    is_grouped = far.is_grouped.copy()
    is_grouped[~far.is_grouped] = is_near[has_enough & is_more_than_a_code].any(axis=0)
    return far._replace(is_grouped=is_grouped)


def _share_a_code(method: Means, rows: Floats, others: Floats) -> Mask:
    """(n, m): whether a row's farthest value is outside its column's range, and is the other's too.

    Rows that all hold −999 in a column lie together, but are no group.
    """
    values, of_others = (each[:, 1:-2] * np.sqrt(method.gain) for each in (rows, others))
    columns = abs(values).argmax(axis=1)
    farthest = values[np.arange(len(values)), columns][:, None]
    return (abs(farthest) > 1) & (abs(of_others.T[columns] - farthest) <= 1e-12 * abs(farthest))


def _least_weight(block: Block) -> float:
    """What counts as one row, whatever the scale of the weights."""
    weights = block.row_weights()
    return float(weights.min(initial=np.inf, where=weights > 0))


def _features_at(positions: Ints, block: Block) -> list[Floats]:
    return [block.features(_within(positions, block.first_row, len(block)))]


def _without(positions: Ints, table: Table) -> Table:
    """The same partition, with no weight on some rows of the whole table."""
    weights = np.ones(len(table)) if table.weights is None else table.weights.copy()
    weights[_within(positions, table.start, len(table))] = 0
    return table.with_weights(weights)


def _within(positions: Ints, first_row: int, n_rows: int) -> Ints:
    """Those of the whole table's positions that fall in a part of it, counted from its start."""
    rows = positions - first_row
    return rows[(rows >= 0) & (rows < n_rows)]
