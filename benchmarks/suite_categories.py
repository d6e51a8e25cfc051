"""FuzzyKModes and FuzzyKPrototypes beside kmodes, FasterKModes and StepMix."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from FasterKModes.FasterKModes import FasterKModes
from kmodes.kmodes import KModes
from measure import OURS, Measurement, Tables, as_text, best_time, mixed_as_text
from stepmix import StepMix
from stepmix.utils import get_mixed_descriptor

from sfumato import FuzzyKModes, FuzzyKPrototypes, datasets
from sfumato.metrics import ari


def scored(
    work: str, library: str, labels: Callable[[], Any], groups: Any, target: float = np.nan
) -> Measurement:
    seconds, found = best_time(labels)
    return Measurement(work, library, seconds, f"ARI {ari(groups, found):.3f}", target)


def faster_kmodes(X: np.ndarray, k: int) -> np.ndarray:
    """From Cao's start. The first call compiles its C, and is not timed."""
    model = FasterKModes(k, n_init=1, init="cao", print_log=False, random_state=0, n_jobs=None)
    model.fit(X)
    return model.predict(X)


def stepmix(X: Any, k: int, measurement: Any) -> np.ndarray:
    quiet = {"verbose": 0, "progress_bar": 0}
    return StepMix(k, measurement=measurement, n_init=10, random_state=0, **quiet).fit(X).predict(X)


def modes(tables: Tables) -> Iterator[Measurement]:
    for name in ("promoters", "balance", "lymphography"):
        X, classes = datasets.load(name)
        model = FuzzyKModes.variant("MFWKM-PD", classes.nunique())
        work = f"MFWKM-PD on {name}"
        yield scored(work, OURS, lambda X=X, model=model: model.fit_predict(X), classes)
        yield Measurement(work, "limit", 0.025, target=1)
    X, _ = tables.categories(tables.rows(2_000), 2, 4)
    work = f"FuzzyKModes' default start, {len(X):,} × 2, k = 4"
    thirty = FuzzyKModes(4, init="random", n_init=30, random_state=0)
    for name, model, target in [(OURS, FuzzyKModes(4), np.nan), ("30 random starts", thirty, 1)]:
        seconds, _ = best_time(partial(model.fit, X), budget=0.5)
        yield Measurement(work, name, seconds, f"J {model.objective_:.1f}", target)
    for n, width, k, target in [(500, 12, 3, 2), (20_000, 30, 8, 20)]:
        X, groups = tables.categories(tables.rows(n), width, k)
        X, work = as_text(X), f"FuzzyKModes, {len(X):,} × {width}, k = {k}, frame of text"
        yield scored(work, OURS, lambda X=X, k=k: FuzzyKModes(k).fit_predict(X), groups)
        peer = KModes(k, init="Cao", n_init=1)
        yield scored(work, "kmodes", lambda X=X, peer=peer: peer.fit(X).labels_, groups, target)
    for make, note, n, width, k in [
        (tables.latent_classes, "latent classes", 100_000, 30, 8),
        (tables.categories, "noisy modes", 100_000, 30, 8),
        (tables.categories, "noisy modes", 50_000, 100, 20),
    ]:
        X, groups = make(tables.rows(n), width, k)
        work = f"FuzzyKModes, {len(X):,} × {width}, k = {k}, codes of {note}"
        yield scored(work, OURS, lambda X=X, k=k: FuzzyKModes(k).fit_predict(X), groups)
        if shutil.which("gcc"):
            faster_kmodes(X, k)
            yield scored(work, "FasterKModes", lambda X=X, k=k: faster_kmodes(X, k), groups, 2)


def prototypes(tables: Tables) -> Iterator[Measurement]:
    """StepMix is given category codes, and we are given the same categories as text."""
    X, groups = tables.categories(tables.rows(40_000), 25, 5)
    text, model = as_text(X), FuzzyKPrototypes(5, random_state=0)
    work = f"FuzzyKPrototypes, {len(X):,} × 25 categories, k = 5"
    yield scored(work, OURS, lambda: model.fit_predict(text), groups)
    yield scored(work, "StepMix", lambda: stepmix(X, 5, "categorical"), groups, 15)
    for n, width, target in [(400, 10, 2), (30_000, 20, 15)]:
        frame, groups = tables.mixed(tables.rows(n), width, 5)
        text, work = (
            mixed_as_text(frame),
            f"FuzzyKPrototypes, {len(frame):,} × {width} mixed, k = 5",
        )
        yield scored(work, OURS, lambda text=text: model.fit_predict(text), groups)
        kinds = {
            "continuous": list(frame.filter(like="x")),
            "categorical": list(frame.filter(like="c")),
        }
        data, descriptor = get_mixed_descriptor(frame, **kinds)
        yield scored(
            work, "StepMix", lambda X=data, how=descriptor: stepmix(X, 5, how), groups, target
        )
