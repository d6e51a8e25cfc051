"""Matrix products in tiles so small that BLAS keeps each on the calling thread.

A BLAS that shared a product among its own threads would fight ours for the cores, and would round
differently for each number of threads. Its limit is the whole process's, so is not ours to set.
"""

import numpy as np
from numpy.typing import NDArray

TILE = 400_000  # multiplications, up to which OpenBLAS uses one thread
LONGEST_SUM = 2**13  # and likewise for the product of two vectors
SHORTEST_SIDE = 32  # of a tile's result; thinner ones are slow
SHORTEST_SUM = TILE // SHORTEST_SIDE**2  # that is worth cutting
FEWEST_PARTIAL_SUMS = 1024  # for a result half as large, NumPy would keep the interpreter lock
MOST_PARTIAL_SUMS = 2**18  # cells at a time


def product(a: NDArray, b: NDArray) -> NDArray:
    """a @ b: (..., m, k) and (..., k, n) to (..., m, n). If b is a vector (k,), to (..., m).

    >>> product(np.ones((2, 100_000)), np.ones((100_000, 3)))[0]
    array([100000., 100000., 100000.])
    """
    if b.ndim == 1:
        return product(a, b[:, None])[..., 0]
    if _is_one_tile(a, b):
        # Unlike `@`, `dot` releases the interpreter lock even when its result is small.
        return np.dot(a, b) if a.ndim == b.ndim == 2 else a @ b
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) if a.ndim + b.ndim > 4 else ()
    result = np.empty((*stack, a.shape[-2], b.shape[-1]), np.result_type(a, b))
    _fill(result, a, b)
    return result


def _is_one_tile(a: NDArray, b: NDArray) -> bool:
    m, k, n = *a.shape[-2:], b.shape[-1]
    return m * k * n <= TILE and k <= LONGEST_SUM


def _fill(result: NDArray, a: NDArray, b: NDArray) -> None:
    """Cut the longest side into a stack of tiles, which NumPy multiplies in one call."""
    m, k, n = *a.shape[-2:], b.shape[-1]
    if _is_one_tile(a, b):
        np.matmul(a, b, out=result)
    elif k > LONGEST_SUM or (k > max(m, n, SHORTEST_SUM) and not _has_wide_tiles(m, k, n)):
        _fill_by_partial_sums(result, a, b)
    elif m > n:
        _fill(result.mT, b.mT, a.mT)
    else:
        width = _side(m * k, SHORTEST_SIDE)
        result_tiles, result_rest = _cut(result, width)
        b_tiles, b_rest = _cut(b, width)
        _fill(result_tiles, a[..., None, :, :], b_tiles)
        _fill(result_rest, a, b_rest)


def _has_wide_tiles(m: int, k: int, n: int) -> bool:
    """Whether the result can be cut with the sums left whole, which spares adding up their parts."""
    return min(m, n) * k * SHORTEST_SIDE <= TILE


def _fill_by_partial_sums(result: NDArray, a: NDArray, b: NDArray) -> None:
    k, area = a.shape[-1], a.shape[-2] * b.shape[-1]
    width = min(_side(area, SHORTEST_SUM), LONGEST_SUM, k * area // FEWEST_PARTIAL_SUMS)
    a_tiles, a_rest = _cut(a, width)
    b_tiles, b_rest = _cut(b.mT, width)
    _fill(result, a_rest, b_rest.mT)
    n_at_once = max(MOST_PARTIAL_SUMS // max(result.size, 1), 1)
    for first in range(0, k // width, n_at_once):
        some = np.s_[..., first : first + n_at_once, :, :]
        result += product(a_tiles[some], b_tiles[some].mT).sum(axis=-3)


def _side(area: int, least: int) -> int:
    """The third side of a tile, from the product of the other two."""
    return max(TILE // max(area, 1), least) // 8 * 8  # BLAS works in runs of 4 or 8


def _cut(matrix: NDArray, width: int) -> tuple[NDArray, NDArray]:
    """Views of (..., r, c): whole tiles (..., t, r, width), and the columns left over."""
    n_tiles = matrix.shape[-1] // width
    tiles = matrix[..., : n_tiles * width].reshape(*matrix.shape[:-1], n_tiles, width)
    return tiles.swapaxes(-2, -3), matrix[..., n_tiles * width :]
