"""Numbers and intervals as the centred, scaled features of `Means`."""

from dataclasses import dataclass
from functools import cached_property, partial
from operator import add

import numpy as np

from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source
from sfumato._columns.table import Numbers, Table, rounding_error
from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._engine.blocks import Block, LocalBlocks, block_spans
from sfumato.kmeans import scaling
from sfumato.kmeans.method import Layout
from sfumato.kmeans.moments import Survey, centers_and_radii

WIDE = 128  # columns
SAMPLED_ROWS = 2048  # for the guards of the default scale


@dataclass(frozen=True)
class IntervalEncoder:
    """Of J centre and then J radius columns, encodes those that vary."""

    positions: list[int]  # of the J variables in the table
    has_intervals: bool
    mean: Floats  # (2J,)
    kept: Ints  # the columns that vary
    divisor: Floats  # of the kept columns, chosen so that no feature is beyond ±1
    gain: float  # squared distances in features times this are in the model's units
    centers_are_idle: bool  # beside the radii, they vary too little for Eq. 12
    n_clusters: int  # which sets the length of a block

    @classmethod
    def learn(
        cls,
        source: Source,
        schema: Schema,
        scale: str | None,
        n_clusters: int,
        near: Source | None = None,
        gap: float = scaling.GAP,
    ) -> "IntervalEncoder":
        """Under the scale "auto", ranges are the `inner_bounds` of `near`, if it is given."""
        positions, n_variables = schema.measured, len(schema.measured)
        has_intervals = "interval" in schema.kinds.values()
        chance = SAMPLED_ROWS / source.n_rows if scale == "auto" else 0
        survey_of = partial(Survey.of, positions, has_intervals, chance)
        survey = source.reduce(survey_of, add)
        moments = survey.moments

        ranges = moments.high - moments.low
        rounding = rounding_error(survey.lowest, survey.highest)  # radii inherit their bounds'
        kept = np.flatnonzero(ranges.reshape(-1, n_variables) > rounding)
        mean = np.zeros(2 * n_variables)
        mean[: len(moments.mean)] = moments.mean
        if scale == "auto":
            lowest, highest = survey.lowest, survey.highest
            if near is not None:
                of_near = survey if near is source else near.reduce(survey_of, add)
                inner = scaling.inner_bounds(of_near, gap)
                varies = inner[1] - inner[0] > rounding_error(*inner)
                lowest, highest = np.where(varies, inner, (lowest, highest))
            divisor = np.tile((highest - lowest) / scaling.relatedness(survey), 2)[kept]
            # A mean dragged far from the other values would round their differences away.
            mean[:n_variables] = mean[:n_variables].clip(lowest, highest)
            mean[n_variables:] = np.minimum(mean[n_variables:], highest - lowest)
        elif scale == "range":
            divisor = np.tile(survey.highest - survey.lowest, 2)[kept]
        elif scale == "rms":
            divisor = scaling.root_mean_squares(survey)[kept]
        else:
            divisor = np.ones(len(kept))
        widest = float((ranges[kept] / divisor).max()) if len(kept) else 1.0

        scatter = moments.scatter[kept] / divisor**2
        is_center = kept < n_variables
        negligible = 1e-3 if scale in ("auto", "range") else 0
        idle = bool(scatter[is_center].sum() <= negligible * scatter[~is_center].sum())
        return cls(
            positions, has_intervals, mean, kept, divisor * widest, widest**2, idle, n_clusters
        )

    @cached_property
    def layout(self) -> Layout:
        n_centers = int(np.count_nonzero(self.kept < len(self.positions)))
        return Layout(n_centers, len(self.kept) - n_centers)

    def decode(self, centers: Floats, radii: Floats) -> tuple[Floats, Floats]:
        """The features' centres and radii as those of the input, each (k, J)."""
        scaled = np.hstack([centers, radii])
        columns = np.tile(self.mean, (len(scaled), 1))
        columns[:, self.kept] += scaled * self.divisor
        n_variables = len(self.positions)
        return columns[:, :n_variables], np.maximum(columns[:, n_variables:], 0)

    def decode_shapes(self, of_centers: Floats, of_radii: Floats) -> tuple[Floats, Floats]:
        """Matrices of determinant 1 in the features' units as such in the input's, (k, J, J)."""
        n_variables = len(self.positions)

        def decoded(shapes: Floats, own: Mask) -> Floats:
            logs = np.log(self.divisor[own])
            stretch = np.exp(logs - logs.sum() / max(len(logs), 1))
            at = self.kept[own] % n_variables
            result = np.zeros((len(shapes), n_variables, n_variables))
            result[:, at[:, None], at] = shapes * np.outer(stretch, stretch)
            return result

        is_center = self.kept < n_variables
        return decoded(of_centers, is_center), decoded(of_radii, ~is_center)

    def blocks(self, table: Table) -> LocalBlocks:
        numbers = Numbers(table, self.positions, gaps_allowed=False)

        def make(span: slice) -> Block:
            features = self.features(*numbers.block(span, fresh=False))
            return table.block(span, self.layout.n_features, features)

        # Wide rows come straight from memory in any case, and long blocks need fewer calls.
        stretch = 4 if len(self.kept) >= max(WIDE, 8 * self.n_clusters) else 1
        spans = block_spans(len(table), len(self.kept), self.n_clusters, stretch)
        return LocalBlocks(spans, make)

    def features(self, lower: Floats, upper: Floats) -> Floats:
        """Bounds (J, b) to features (f, b). Without radii, ‖r‖² is left off the end."""
        layout = self.layout
        are_points = lower is upper and not layout.n_radii
        columns = lower if are_points else centers_and_radii(lower, upper)
        if len(self.kept) < len(columns):
            columns = columns[self.kept]

        n_stored = layout.n_features if layout.n_radii else layout.n_features - 1
        features = np.empty((n_stored, lower.shape[1]))
        features[0] = 1
        scaled = features[1 : 1 + len(self.kept)]
        np.subtract(columns, self.mean[self.kept, None], out=scaled)
        scaled *= 1 / self.divisor[:, None]
        terms = layout.split(features.T)
        np.einsum("bj,bj->b", terms.c, terms.c, out=terms.c_squared[:, 0])
        if layout.n_radii:
            np.einsum("bj,bj->b", terms.r, terms.r, out=terms.r_squared[:, 0])
        return features
