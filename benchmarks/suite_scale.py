"""How time and memory grow, up to a table that the workers cannot hold."""

import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from measure import OURS, Measurement, Tables, best_time, mixed_as_text

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, metrics

WORKER_BYTES = 900e6


def _calls(tables: Tables, n: int) -> dict[str, Callable]:
    X, groups = tables.blobs(n, 10, 5)
    codes, table = tables.categories(n, 20, 5)[0], mixed_as_text(tables.mixed(n, 12, 5)[0])
    exactly = {"n_clusters": 5, "n_init": 1, "max_iter": 10, "tol": 0, "random_state": 0}
    model = FuzzyKMeans(fuzziness=0.01, **exactly).fit(X)
    u, labels, truth = model.memberships_, model.labels_, groups == 0
    calls = {
        "FuzzyKMeans": partial(model.fit, X),
        "FuzzyKModes": partial(FuzzyKModes(**exactly).fit, codes),
        "MFWKM-PD": partial(FuzzyKModes(multivariate=True, **exactly).fit, codes),
        "FuzzyKPrototypes": partial(FuzzyKPrototypes(**exactly).fit, table),
    }
    for given, names in [
        ((groups, labels), "ari nmi purity matched_accuracy chi_squared"),
        ((truth, u[:, 0]), "auc roc_curve"),
        ((truth, labels == 0), "diagnostic_table"),
        ((u,), "partition_coefficient partition_entropy"),
        ((X, u), "xie_beni fuzzy_silhouette"),
        ((u, np.eye(5)[groups]), "frobenius_distance"),
    ]:
        calls |= {f"`{name}`": partial(getattr(metrics, name), *given) for name in names.split()}
    return calls


def growth(tables: Tables) -> Iterator[Measurement]:
    n = tables.rows(200_000)
    small, large = _calls(tables, n), _calls(tables, 10 * n)
    for name in small:
        work = f"{name}, from {n:,} rows to ten times as many"
        ratio = best_time(large[name], 0.5)[0] / best_time(small[name], 0.5)[0]
        yield Measurement(work, OURS, ratio, unit="×")
        yield Measurement(work, "limit", 12, target=1, unit="×")


def _peak_of_multivariate_fit(tables: Tables) -> float:
    with warnings.catch_warnings(action="ignore"):
        FuzzyKModes.variant("MFWKM-PD", 12).fit(tables.categories(400_000, 40, 12)[0])
    status = Path("/proc/self/status").read_text()
    return float(status.partition("VmHWM:")[2].split()[0]) / 1e3


def memory(tables: Tables) -> Iterator[Measurement]:
    """Peak allocation in a default fit, less its results. The limit is one encoded copy."""
    n = tables.rows(1_000_000)
    table = mixed_as_text(tables.mixed(n, 20, 8)[0])
    for kind, X, what, row_bytes in [
        (FuzzyKMeans, tables.blobs(n, 20, 8)[0], "numbers", 8 * (20 + 2)),  # 1, x and ‖x‖²
        (FuzzyKModes, tables.categories(n, 20, 8)[0], "categories", 4 * 20),  # an index a cell
        # 1, z and z² of ten numbers and of the ranks of ten answers, and the answers' indices
        (FuzzyKPrototypes, table, "mixed", 8 * (2 * 20 + 1) + 4 * 10),
    ]:
        tracemalloc.start()
        model = kind(8, random_state=0).fit(X)
        peak = tracemalloc.get_traced_memory()[1] - model.memberships_.nbytes - model.labels_.nbytes
        tracemalloc.stop()
        work = f"Memory of {kind.__name__}, {n:,} × 20 {what}"
        yield Measurement(work, OURS, peak / 1e6, unit="MB")
        yield Measurement(work, "one encoded copy", n * row_bytes / 1e6, target=1, unit="MB")
    if Path("/proc/self/status").exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(_peak_of_multivariate_fit, tables).result()
        work = "Whole process, MFWKM-PD on 400,000 × 40, k = 12"
        yield Measurement(work, OURS, peak, unit="MB")
        yield Measurement(work, "limit", 1000, target=1, unit="MB")


def dask(tables: Tables) -> Iterator[Measurement]:
    """Two worker processes fit Parquet files that hold more than both together may."""
    part, groups = tables.blobs(250_000, 20, 6, gap=8)
    n_parts, rng = int(2.4 * WORKER_BYTES / part.nbytes), np.random.default_rng(tables.seed)
    settings = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2, threads_per_worker=1, memory_limit=WORKER_BYTES, **settings
        ) as cluster,
        Client(cluster),
    ):
        for number in range(n_parts):
            frame = pd.DataFrame(part + 0.1 * rng.normal(size=part.shape)).add_prefix("x")
            frame.to_parquet(Path(folder, f"{number:03}.parquet"), use_dictionary=False)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        for kind in (FuzzyKMeans, FuzzyKPrototypes):
            started = perf_counter()
            model = kind(6, random_state=0).fit(dd.read_parquet(folder))
            seconds = perf_counter() - started
            work = (
                f"{kind.__name__} on {size / 1e9:.1f} GB of Parquet "
                f"({n_parts * len(part):,} × 20), {2 * WORKER_BYTES / 1e9:.1f} GB of workers"
            )
            agreement = metrics.ari(groups, model.labels_[: len(part)].compute())
            yield Measurement(work, OURS, seconds, f"ARI {agreement:.3f}")
