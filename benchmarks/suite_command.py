"""The `sfumato` command, as whole processes: from start-up to the last file written."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
import pandas as pd
import psutil
from measure import OURS, Measurement, Tables, mixed_as_text


def _run(folder: str, *arguments: str) -> tuple[float, float]:
    """Its seconds and its peak resident gigabytes."""
    started, peak = perf_counter(), 0
    quiet = subprocess.DEVNULL
    process = psutil.Popen(
        [sys.executable, "-m", "sfumato", *arguments], cwd=folder, stdout=quiet, stderr=quiet
    )
    while process.poll() is None:
        with suppress(psutil.Error):  # it has just ended
            peak = max(peak, process.memory_info().rss)
        sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return perf_counter() - started, peak / 1e9


def _beside(work: str, value: float, limit: float, unit: str) -> list[Measurement]:
    return [
        Measurement(work, OURS, value, unit=unit),
        Measurement(work, "limit", limit, target=1, unit=unit),
    ]


def _many_levels(tables: Tables, n: int) -> pd.DataFrame:
    codes = np.random.default_rng(tables.seed).integers(9000, size=(n, 2))
    words = {name: [f"{name} {code:x}q" for code in codes[:, at]] for at, name in enumerate("ab")}
    return pd.DataFrame(tables.blobs(n, 1, 2)[0], columns=["x"]).assign(**words)


def command(tables: Tables) -> Iterator[Measurement]:
    small, large, n = tables.rows(1000), tables.rows(100_000), tables.rows(40_000)
    files = {
        "small.csv": mixed_as_text(tables.mixed(small, 30, 5)[0]),
        "large.csv": mixed_as_text(tables.mixed(large, 30, 5)[0]),
        "levels.csv": _many_levels(tables, n),
    }
    with TemporaryDirectory() as folder:
        for name, table in files.items():
            table.round(3).to_csv(Path(folder, name), index=False)

        seconds, _ = _run(folder, "cluster", "small.csv")
        yield from _beside(f"`sfumato cluster`, {small:,} × 30", seconds, 10, "s")

        seconds, peak = _run(folder, "cluster", "large.csv")
        yield from _beside(f"`sfumato cluster`, {large:,} × 30", seconds, 45, "s")
        yield from _beside("Its peak memory", peak, 1, "GB")

        _, peak = _run(folder, "cluster", "levels.csv")
        yield from _beside(
            f"Peak memory, {n:,} rows with two columns of 9,000 levels", peak, 1, "GB"
        )

        seconds, _ = _run(folder, "assign", "large_clusters/large_model.json", "large.csv")
        yield Measurement(f"`sfumato assign`, {large:,} × 30", OURS, seconds)
