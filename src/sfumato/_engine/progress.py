"""A progress bar for terminals and Jupyter, which short jobs never show."""

import os
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

PATIENCE_SECONDS = 2.0


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """The items, under a bar once they have taken a while. ``TQDM_DISABLE=1`` hides it.

    The bar is text in Jupyter too, where a widget would cost more than a small fit.

    >>> list(progress("ab", "Letters"))
    ['a', 'b']
    """
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not is_watched or os.environ.get("TQDM_DISABLE"):
        return items
    return tqdm(items, description, total, leave=False, delay=PATIENCE_SECONDS)
