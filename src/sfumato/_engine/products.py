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
FEW_ROWS = 3  # are quicker as vectors, for which BLAS does not first copy the other matrix
FEWEST_PARTIAL_SUMS = 1024  # for a result half as large, NumPy would keep the interpreter lock
MOST_PARTIAL_SUMS = 2**18  # cells at a time


def product(a: NDArray, b: NDArray) -> NDArray:
    """a @ b: (..., m, k) and (..., k, n) to (..., m, n). If b is a vector (k,), to (..., m).

    >>> product(np.ones((2, 100_000)), np.ones((100_000, 3)))[0]
    array([100000., 100000., 100000.])
    """
    if b.ndim == 1:
        return product(a, b[:, None])[..., 0]
    if a.ndim == b.ndim == 2 and _is_one_tile(a, b):
        return np.dot(a, b)  # unlike `@`, it releases the interpreter lock for a small result too
    if not a.size or not b.size:
        return a @ b
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) if a.ndim + b.ndim > 4 else ()
    result = np.empty((*stack, a.shape[-2], b.shape[-1]), np.result_type(a, b))
    _fill(result, a, b)
    return result


def _is_one_tile(a: NDArray, b: NDArray) -> bool:
    m, k, n = *a.shape[-2:], b.shape[-1]
    return m * k * n <= TILE and k <= LONGEST_SUM


def _fill(result: NDArray, a: NDArray, b: NDArray) -> None:
    """Cut one side into a stack of tiles, which NumPy multiplies in one call."""
    m, k, n = *a.shape[-2:], b.shape[-1]
    if _is_one_tile(a, b):
        if m <= FEW_ROWS:
            result, a, b = result[..., None, :], a[..., None, :], b[..., None, :, :]
        np.matmul(a, b, out=result)
    elif length := _length_of_partial_sums(m, k, n, is_by_row=b.strides[-1] < b.strides[-2]):
        _fill_by_partial_sums(result, a, b, length)
    elif m > n:
        _fill(result.mT, b.mT, a.mT)
    else:
        width = max(_room(m * k), SHORTEST_SIDE)
        result_tiles, result_rest = _cut(result, width)
        b_tiles, b_rest = _cut(b, width)
        _fill(result_tiles, a[..., None, :, :], b_tiles)
        _fill(result_rest, a, b_rest)


def _length_of_partial_sums(m: int, k: int, n: int, is_by_row: bool) -> int:
    """0 if it is better to cut the result, which spares adding up the parts."""
    longest = min(LONGEST_SUM, k * m * n // FEWEST_PARTIAL_SUMS)
    if m <= FEW_ROWS and is_by_row and _room(m * n) >= SHORTEST_SIDE:
        return min(_room(m * n), longest)  # b is then read in the order of its memory
    leaves_thin_tiles = k > max(m, n, SHORTEST_SUM) and _room(min(m, n) * k) < SHORTEST_SIDE
    if leaves_thin_tiles or k > LONGEST_SUM:
        return min(max(_room(m * n), SHORTEST_SUM), longest)
    return 0


def _fill_by_partial_sums(result: NDArray, a: NDArray, b: NDArray, length: int) -> None:
    a_tiles, a_rest = _cut(a, length)
    b_tiles, b_rest = _cut(b.mT, length)
    _fill(result, a_rest, b_rest.mT)
    n_at_once = max(MOST_PARTIAL_SUMS // max(result.size, 1), 1)
    for first in range(0, a_tiles.shape[-3], n_at_once):
        some = np.s_[..., first : first + n_at_once, :, :]
        result += product(a_tiles[some], b_tiles[some].mT).sum(axis=-3)


def _room(area: int) -> int:
    """The third side of a tile, from the product of the other two."""
    return TILE // max(area, 1) // 8 * 8  # BLAS works in runs of 4 or 8


def _cut(matrix: NDArray, width: int) -> tuple[NDArray, NDArray]:
    """Views of (..., r, c): whole tiles (..., t, r, width), and the columns left over."""
    n_tiles = matrix.shape[-1] // width
    tiles = matrix[..., : n_tiles * width].reshape(*matrix.shape[:-1], n_tiles, width)
    return tiles.swapaxes(-2, -3), matrix[..., n_tiles * width :]
