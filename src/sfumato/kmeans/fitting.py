"""The steps of a FuzzyKMeans fit: set far rows aside, settle δ and the fuzziness, and run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Blocks
from sfumato._engine.loop import Run
from sfumato._engine.search import Search
from sfumato._settings import is_number
from sfumato.kmeans import fuzziness, scaling
from sfumato.kmeans.far_rows import Sketch, screen
from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.gustafson_kessel import GustafsonKessel, require_few_columns
from sfumato.kmeans.method import Means
from sfumato.kmeans.spreads import Spreads
from sfumato.rules import Crisp, Rule


class Fit(NamedTuple):
    """All that a fit found."""

    encoder: IntervalEncoder
    blocks: Blocks
    method: Means
    run: Run
    fuzziness: float
    spreads: Spreads


@dataclass(frozen=True)
class Plan:
    """An estimator's checked settings, which go by the same names there."""

    n_clusters: int
    membership: str | Rule
    fuzziness: float | str
    radius_weight: float | str
    scale: str | None
    noise: float | str | None
    kind: type[Means]
    draws_seeds: bool
    make_rule: Callable[[float], Rule]
    make_search: Callable[[Blocks, IntervalEncoder, Means], Search]
    schema: Schema

    def fit(self, source: Source) -> Fit:
        sketch = self._first_sketch(source)
        means, search, blocks = sketch.method, sketch.search, sketch.blocks
        if self.kind is GustafsonKessel:
            require_few_columns(means.layout)
        if self.noise is not None:
            delta = self.noise if is_number(self.noise) else np.sqrt(sketch.spreads.reach())
            means = replace(means, noise=float(delta))
            if sketch.source is not source:  # far rows gave no seeds, and now join the noise
                blocks = source.blocks(sketch.encoder.blocks, keep=True)
                search = replace(search, blocks=blocks)

        def method_at(value: float) -> Means:
            return replace(self.kind(**vars(means)), rule=self.make_rule(value))

        value, start = self._fuzziness_and_start(sketch)
        if self.fuzziness == "balanced" and self.membership != "crisp" and self.n_clusters > 1:
            least = fuzziness.least(self.membership)
            value, start = fuzziness.balanced(search, method_at, value, least), None
        method = method_at(value)
        run = search.run(method) if start is None else search.finish(method, start)
        spreads = Spreads.of(sketch.sample, method, method.coefficients(run.sums))
        return Fit(sketch.encoder, blocks, method, run, value, spreads)

    def learn_encoder(self, source: Source) -> IntervalEncoder:
        """The encoder for every row, far or not."""
        scale = "range" if self.scale == "auto" and not self._is_guarded else self.scale
        return IntervalEncoder.learn(source, self.schema, scale, self.n_clusters)

    def crisp_means(self, encoder: IntervalEncoder) -> Means:
        w: float | None
        if not encoder.has_intervals:
            w = 0.0
        elif self.radius_weight != "auto":
            w = float(self.radius_weight)
        elif encoder.centers_are_idle or not encoder.layout.n_radii:
            w = 0.5  # for constant centres, Eq. 12 would give 0 and discard the radii too
        else:
            w = None
        return Means(Crisp(), encoder.layout, w, encoder.gain)

    @property
    def _is_guarded(self) -> bool:
        """Whether the scale guards against far rows and 0/1 columns.

        A fuzziness means nothing without its scale, so one that is given keeps the plain range.
        """
        chooses_fuzziness = self.fuzziness == "auto" and isinstance(self.membership, str)
        return self.scale == "auto" and (chooses_fuzziness or self.noise is not None)

    def _first_sketch(self, source: Source) -> Sketch:
        if self._is_guarded:
            return screen(source, self._guarded_sketch, admits_few=self.noise is None)
        encoder = self.learn_encoder(source)
        if self.noise == "auto" or (self.noise is not None and self.draws_seeds):
            return screen(source, lambda rows, _: self._sketch(rows, encoder), admits_few=False)
        return self._sketch(source, encoder)

    def _guarded_sketch(self, source: Source, near: Source | None) -> Sketch:
        gap = scaling.GAP if self.noise is None else scaling.GAP_TO_NOISE
        encoder = IntervalEncoder.learn(source, self.schema, "auto", self.n_clusters, near, gap)
        return self._sketch(source, encoder)

    def _sketch(self, source: Source, encoder: IntervalEncoder) -> Sketch:
        blocks, means = source.blocks(encoder.blocks, keep=True), self.crisp_means(encoder)
        return Sketch(source, encoder, blocks, self.make_search(blocks, encoder, means), means)

    def _fuzziness_and_start(self, sketch: Sketch) -> tuple[float, Floats | None]:
        """The fuzziness and, if a crisp fit is at hand to refine, its coefficients."""
        means = sketch.method
        if callable(self.membership):
            return np.nan, None
        if self.membership == "entropy" and not is_number(self.fuzziness):
            if self.kind is GustafsonKessel:
                sketch = replace(sketch, method=GustafsonKessel(**vars(means)), start=None)
            return fuzziness.default_p(means, sketch.run), sketch.coefficients

        is_at_hand = self._is_guarded and self.noise is None and self.kind is not GustafsonKessel
        start = sketch.coefficients if is_at_hand else None
        if self.membership == "crisp":
            return 0.0, start
        if is_number(self.fuzziness):
            return float(self.fuzziness), start
        return fuzziness.default_m(means), start
