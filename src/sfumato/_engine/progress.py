"""A progress bar for terminals and Jupyter that short jobs never see or pay for."""

import os
from collections.abc import Iterable, Iterator
from operator import length_hint
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 2.0


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, under a bar once they have taken a while. ``TQDM_DISABLE=1`` hides it.

    >>> list(progress("ab", "Letters"))
    ['a', 'b']
    """
    total = total or length_hint(items) or None
    started, remaining = monotonic(), iter(items)
    for done, item in enumerate(remaining, start=1):
        yield item
        if monotonic() - started > PATIENCE_SECONDS and not os.environ.get("TQDM_DISABLE"):
            from tqdm.auto import tqdm

            # disable=None keeps the bar out of log files.
            yield from tqdm(remaining, description, total, leave=False, initial=done, disable=None)
