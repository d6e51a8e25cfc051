"""Timing, the record of a measurement, and the synthetic tables that the suites share."""

from collections.abc import Callable
from time import perf_counter, sleep
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

OURS = "sfumato"


class Measurement(NamedTuple):
    """For a rival or a limit, `target` is the least ratio of its value to ours that will do."""

    work: str
    library: str
    value: float
    quality: str = ""
    target: float = np.nan
    unit: str = "s"


def best_time(call: Callable[[], Any], budget: float = 1.5) -> tuple[float, Any]:
    """The least of as many runs as fit in the budget, and the result. Quick calls run thrice."""
    sleep(0.2)  # the last library's threads spin for a while after it returns
    times: list[float] = []
    while not times or sum(times) < budget or (len(times) < 3 and times[0] < 3):
        started = perf_counter()
        result = call()
        times.append(perf_counter() - started)
    return min(times), result


class Tables:
    """Seed 0 gives the shapes as they are named. Any other also stretches them, up to a half."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def rows(self, n: int) -> int:
        return int(n * (1 + 0.5 * np.random.default_rng([self.seed, n]).random() * bool(self.seed)))

    def blobs(self, n: int, width: int, k: int, gap: float = 6.0) -> tuple[np.ndarray, np.ndarray]:
        """Round groups whose centres are about `gap` standard deviations apart."""
        rng = np.random.default_rng(self.seed)
        groups = rng.integers(k, size=n)
        centers = rng.normal(size=(k, width)) * gap / np.sqrt(2 * width)
        return rng.normal(size=(n, width)) + centers[groups], groups

    def correlated(self, n: int, width: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Groups about five standard deviations apart, stretched along random directions."""
        X, groups = self.blobs(n, width, k, gap=5)
        axes = np.linalg.qr(np.random.default_rng(self.seed).normal(size=(width, width)))[0]
        return (X * np.geomspace(1, 0.3, width)) @ axes, groups

    def categories(self, n: int, width: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Codes of six levels. A cell shows its group's mode, or else noise, 70% of the time."""
        rng = np.random.default_rng(self.seed)
        groups, modes = rng.integers(k, size=n), rng.integers(6, size=(k, width), dtype=np.uint8)
        noise = rng.integers(6, size=(n, width), dtype=np.uint8)
        return np.where(
            rng.random((n, width), dtype=np.float32) < 0.7, noise, modes[groups]
        ), groups

    def latent_classes(self, n: int, width: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Codes of six levels, from frequencies that each group draws for each column."""
        rng = np.random.default_rng(self.seed)
        groups, steps = rng.integers(k, size=n), rng.dirichlet([1] * 6, (width, k)).cumsum(axis=2)
        columns = [(rng.random((n, 1)) > column[groups, :5]).sum(axis=1) for column in steps]
        return np.stack(columns, axis=1).astype(np.uint8), groups

    def mixed(self, n: int, width: int, k: int) -> tuple[pd.DataFrame, np.ndarray]:
        """Half numbers, half category codes."""
        numbers, groups = self.blobs(n, width // 2, k, gap=4)
        codes = self.categories(n, width - width // 2, k)[0]
        frame = pd.DataFrame(numbers).add_prefix("x").join(pd.DataFrame(codes).add_prefix("c"))
        return frame, groups


def as_text(codes: Any) -> pd.DataFrame:
    """Category codes as a frame of words."""
    words = np.array(["never", "seldom", "sometimes", "often", "usually", "always"], dtype=object)
    return pd.DataFrame(words[np.asarray(codes)]).add_prefix("c")


def mixed_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.filter(like="x").join(as_text(frame.filter(like="c")))
