"""Threads over blocks. Results are combined in order, so none depends on how many there are."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property, reduce
from threading import local
from typing import TypeVar

import joblib
from threadpoolctl import LibController, ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_this_thread = local()


@cache  # finding the loaded libraries takes milliseconds
def _libraries() -> list[LibController]:
    return ThreadpoolController().lib_controllers


class _Team:
    """Threads that are counted and started only when there is work to share."""

    def __init__(self) -> None:
        self.pool: ThreadPoolExecutor | None = None

    @cached_property
    def size(self) -> int:
        limits = [joblib.cpu_count(), *(library.num_threads for library in _libraries())]
        if n_jobs := joblib.parallel.get_active_backend()[1]:
            limits.append(joblib.effective_n_jobs(n_jobs))
        return min(filter(None, limits))

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        if self.size == 1:
            return map(function, items)
        self.pool = self.pool or ThreadPoolExecutor(self.size)
        return self.pool.map(function, items)


@contextmanager
def threads() -> Iterator[None]:
    """Let `thread_map` use as many cores as threadpoolctl and joblib allow."""
    outer = getattr(_this_thread, "team", None)
    team = _this_thread.team = _Team()
    try:
        yield
    finally:
        _this_thread.team = outer
        if team.pool:
            team.pool.shutdown(cancel_futures=True)


def _results(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    # The team's own threads have no team, so a map within a map runs in turn.
    team = getattr(_this_thread, "team", None)
    return team.map(function, items) if team and len(items) > 1 else map(function, items)


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map in order, and in parallel inside `threads`. The first item to fail raises its error.

    >>> with threads():
    ...     thread_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    return list(_results(function, items))


def thread_reduce(
    function: Callable[[T], R], combine: Callable[[R, R], R], items: Sequence[T]
) -> R:
    """Map, and combine the results from left to right as they arrive.

    >>> thread_reduce(str, str.__add__, range(12))
    '01234567891011'
    """
    return reduce(combine, _results(function, items))
