"""Threads over blocks. BLAS is held to one, so that no result depends on how many there are."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property, reduce
from threading import Lock, local
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_this_thread = local()
_libraries = cache(ThreadpoolController)  # finding the loaded libraries takes milliseconds


class _BlasHold:
    """The BLAS limit is process-wide: the first fit in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock, self.holders, self.undo, self.allowed = Lock(), 0, ExitStack(), 1

    def __enter__(self) -> int:
        with self.lock:
            if not self.holders:
                limits = [library.num_threads for library in _libraries().lib_controllers]
                self.allowed = min(filter(None, limits), default=0) or joblib.cpu_count()
                self.undo.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self.holders += 1
            return self.allowed

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                self.undo.close()


_blas_hold = _BlasHold()


class _Team:
    """Helper threads, counted and started only when there is work to share."""

    def __init__(self, allowed: int) -> None:
        self.allowed = allowed
        self.pool: ThreadPoolExecutor | None = None

    @cached_property
    def size(self) -> int:
        n_jobs = joblib.parallel.get_active_backend()[1]
        wanted = joblib.effective_n_jobs(n_jobs) if n_jobs else self.allowed
        return min(self.allowed, wanted, joblib.cpu_count())

    def run_on_each(self, work: Callable[[], None], most: int) -> None:
        self.pool = self.pool or ThreadPoolExecutor(self.size)
        helpers = [self.pool.submit(work) for _ in range(min(self.size, most) - 1)]
        work()
        for helper in helpers:
            helper.result()


@contextmanager
def threads() -> Iterator[None]:
    """Let `thread_map` use as many cores as threadpoolctl and joblib allow."""
    outer = getattr(_this_thread, "team", None)
    with _blas_hold as allowed:
        team = _this_thread.team = _Team(allowed)
        try:
            yield
        finally:
            _this_thread.team = outer
            if team.pool:
                team.pool.shutdown()


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map in order: in parallel inside `threads`, but never within another parallel map.

    >>> with threads():
    ...     thread_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    team = getattr(_this_thread, "team", None)
    if team is None or len(items) < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    errors: dict[int, Exception] = {}
    waiting = enumerate(items)

    def work() -> None:
        for position, item in waiting:
            try:
                results[position] = function(item)
            except Exception as error:
                errors[position] = error
                return

    _this_thread.team = None
    try:
        team.run_on_each(work, len(items))
    finally:
        _this_thread.team = team
    if errors:
        raise errors[min(errors)]  # the first bad row, whichever thread met it
    return results


def thread_reduce(
    function: Callable[[T], R], combine: Callable[[R, R], R], items: Sequence[T]
) -> R:
    """Map and combine from left to right, holding only a few results for each thread at a time.

    >>> thread_reduce(str, str.__add__, range(12))
    '01234567891011'
    """
    if len(items) == 1:
        return function(items[0])
    team = getattr(_this_thread, "team", None)
    results, wave = list[R](), 16 * team.size if team else 1
    for first in range(0, len(items), wave):
        results = [reduce(combine, results + thread_map(function, items[first : first + wave]))]
    return results[0]
