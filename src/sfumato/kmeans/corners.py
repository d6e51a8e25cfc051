"""Whether a row keeps its cluster at every corner of its box, and so anywhere inside it."""

from dataclasses import dataclass, field

import numpy as np

from sfumato._columns.table import Numbers, Table
from sfumato._engine.arrays import Floats, Mask
from sfumato._engine.blocks import Block, LocalBlocks
from sfumato._engine.products import product
from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.method import Layout


@dataclass(frozen=True)
class Boxes(Block):
    """A block that knows how far each centre feature can move inside its interval."""

    reach: Floats = field(kw_only=True)  # (centres, b)


def boxes(encoder: IntervalEncoder, table: Table) -> LocalBlocks:
    numbers = Numbers(table, encoder.positions, gaps_allowed=False)
    layout = encoder.layout
    variables = encoder.kept[: layout.n_centers]
    divisor = encoder.divisor[: layout.n_centers, None]

    def make(span: slice) -> Boxes:
        lower, upper = numbers.block(span)
        reach = (upper - lower)[variables] / (2 * divisor)
        return Boxes(layout.n_features, encoder.features(lower, upper), reach=reach)

    return LocalBlocks(encoder.blocks(table).spans, make)


def keeps_label(layout: Layout, coefficients: Floats, block: Block) -> Mask:
    """For coefficients (k, f): whether each row's own cluster wins at its least favoured corner."""
    assert isinstance(block, Boxes)
    distances = block.dot(coefficients)
    slopes = layout.split(coefficients).c
    labels = distances.argmin(axis=0)
    stable = np.empty(len(block), dtype=bool)
    for own in range(len(coefficients)):
        members = labels == own
        leeway = product(abs(slopes - slopes[own]), block.reach[:, members])
        at_worst = distances[:, members] - leeway
        stable[members] = at_worst.argmin(axis=0) == own
    return stable
