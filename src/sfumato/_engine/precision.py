"""Early passes in single precision, for wide tables, where two products are nearly all the work."""

from dataclasses import replace

import numpy as np

from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Blocks, LocalBlocks
from sfumato._engine.loop import Run, best, iterate
from sfumato._engine.method import Method

FEWEST_FEATURES = 128
FEWEST_CELLS = 2**21
FEWEST_PASSES = 20
LAST_PASSES = 3  # in double precision, at the least
SINGLE_TOL = 1e-4  # as far as single precision can be trusted


def is_worthwhile(blocks: Blocks, method: Method, coefficients: Floats, max_iter: int) -> bool:
    n_features = coefficients.shape[-1]
    is_wide = n_features >= FEWEST_FEATURES and blocks.n_rows * n_features >= FEWEST_CELLS
    is_local = isinstance(blocks, LocalBlocks)
    return is_wide and is_local and method.allows_single_precision and max_iter >= FEWEST_PASSES


def single_then_double(
    blocks: Blocks, method: Method, coefficients: Floats, max_iter: int, tol: float
) -> Run | None:
    """The best run, or None if the table needs more digits than single precision has."""
    assert isinstance(blocks, LocalBlocks)
    with np.errstate(all="ignore"):
        singles = LocalBlocks(blocks.spans, lambda span: _in_single(blocks.make(span))).cached()
        early_tol = tol and max(tol, SINGLE_TOL)
        early = best(iterate(singles, method, coefficients, max_iter - LAST_PASSES, early_tol))
    del singles
    if not np.isfinite(early.sums).all():
        return None
    coefficients = method.coefficients(early.sums)
    [late] = iterate(blocks, method, coefficients, max_iter - len(early.history), tol)
    if not abs(late.first_objective - early.objective) <= 1e-5 * abs(early.objective):
        return None
    return replace(late, history=np.concatenate([early.history, late.history]))


def _in_single(block: Block) -> Block:
    # A row that has no weight may be too far out for single precision to hold.
    dense = block.dense if block.weights is None else block.dense * (block.weights > 0)
    return replace(block, dense=dense.astype(np.float32))
