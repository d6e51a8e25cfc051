"""FuzzyKMeans beside fuzzy-c-means, scikit-fuzzy, hard k-means and Gaussian mixtures."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import skfuzzy
from fcmeans import FCM
from measure import OURS, Measurement, Tables, best_time
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import minmax_scale

from sfumato import FuzzyKMeans, datasets
from sfumato.metrics import ari

PASSES = 40
M2 = {"membership": "power", "fuzziness": 2.0, "scale": None}  # the peers' own model


class CountingFCM(FCM):
    """fuzzy-c-means does not report how many passes it made."""

    def _update_u(self, X: np.ndarray) -> None:
        self.n_passes = getattr(self, "n_passes", 0) + 1
        super()._update_u(X)


def fcm(X: np.ndarray, k: int, **settings: object) -> CountingFCM:
    model = CountingFCM(n_clusters=k, random_state=0, **settings)
    model.fit(X)
    return model


def skfuzzy_best(X: np.ndarray, k: int) -> tuple:
    fits = (skfuzzy.cmeans(X.T, k, 2.0, 1e-5, 150, seed=seed) for seed in range(10))
    return min(fits, key=lambda fit: fit[4][-1])


def passes(tables: Tables) -> Iterator[Measurement]:
    """A whole fit from one start, checks and encoding included, over the passes that it made."""
    shapes = [(262_144, 20, 8), (262_144, 4, 3), (200_000, 10, 40), (1_000_000, 2, 5)]
    for n, width, k in [*shapes, (32_768, 200, 16), (8_000, 1_000, 4)]:
        X, _ = tables.blobs(tables.rows(n), width, k, gap=2)
        peers = {
            "fuzzy-c-means": lambda X=X, k=k: fcm(X, k, max_iter=PASSES, error=1e-9).n_passes,
            "scikit-fuzzy": lambda X=X, k=k: skfuzzy.cmeans(X.T, k, 2.0, 0, PASSES, seed=0)[5],
            "hard KMeans": lambda X=X, k=k: (
                KMeans(k, init=X[:k], max_iter=PASSES, tol=0).fit(X).n_iter_
            ),
        }
        rivals = {name: np.divide(*best_time(call)) for name, call in peers.items()}
        targets = {"hard KMeans": 1 / 1.25 if width <= 20 else np.nan}
        for rule, settings in {"entropy": {"fuzziness": 0.01}, "m = 2": M2}.items():
            work = f"A pass, {len(X):,} × {width}, k = {k}, {rule}"
            model = FuzzyKMeans(k, init=X[:k], max_iter=PASSES, tol=0, **settings)
            yield Measurement(work, OURS, best_time(partial(model.fit, X))[0] / PASSES)
            for name, seconds in rivals.items():
                yield Measurement(
                    work, name, seconds, "", targets.get(name, 4 if width <= 20 else 2.5)
                )
    yield from variant_passes(tables)


def variant_passes(tables: Tables) -> Iterator[Measurement]:
    """Noise and medoids beside our own plain pass, and Gustafson–Kessel beside a mixture's."""
    n_passes, width, k = 15, 10, 5
    X, _ = tables.blobs(tables.rows(100_000), width, k, gap=2)

    def seconds(model: FuzzyKMeans | GaussianMixture) -> float:
        return best_time(partial(model.fit, X), budget=0.6)[0] / n_passes

    exactly = {"max_iter": n_passes, "tol": 0}
    mixture = seconds(GaussianMixture(k, init_params="random_from_data", random_state=0, **exactly))
    for rule, settings in {"entropy": {"fuzziness": 2.0, "scale": None}, "m = 2": M2}.items():
        ours = partial(FuzzyKMeans, k, init=X[:k], **exactly, **settings)
        plain = seconds(ours())
        for variant, switch, rival, rival_seconds, target in [
            ("noise", {"noise": 6.0}, "a plain pass", plain, 1 / 1.3),
            ("medoids", {"prototype": "medoid"}, "a plain pass", plain, 1 / 2),
            ("Gustafson–Kessel", {"metric": "mahalanobis"}, "GaussianMixture", mixture, 1),
        ]:
            work = f"A pass, {len(X):,} × {width}, k = {k}, {rule}, {variant}"
            yield Measurement(work, OURS, seconds(ours(**switch)))
            yield Measurement(work, rival, rival_seconds, "", round(target, 2))


def fits(tables: Tables) -> Iterator[Measurement]:
    """Ten starts to convergence. J is the objective at m = 2, computed alike for every library."""
    cancer, diagnosis = datasets.load("breast_cancer")
    cancer = cancer.iloc[:, :20].to_numpy()
    cases = [
        ("", *tables.blobs(100, 4, 3), 3, 2),
        (" (breast cancer)", (cancer - cancer.mean(axis=0)) / cancer.std(axis=0), diagnosis, 2, 8),
        ("", *tables.blobs(tables.rows(5_000), 8, 6, gap=8), 6, 2),
        ("", *tables.blobs(tables.rows(200_000), 12, 5, gap=8), 5, 10),
    ]
    for note, X, groups, k, target in cases:

        def quality(centers: np.ndarray, X: np.ndarray = X, groups: np.ndarray = groups) -> str:
            d = cdist(X, centers, "sqeuclidean")
            return (
                f"J {(1 / (1 / d).sum(axis=1)).sum():,.1f}, ARI {ari(groups, d.argmin(axis=1)):.3f}"
            )

        rivals = {
            "fuzzy-c-means": best_time(lambda X=X, k=k: fcm(X, k, n_init=10).centers),
            "scikit-fuzzy": best_time(lambda X=X, k=k: skfuzzy_best(X, k)[0]),
        }
        for form, table, settings in [
            ("m = 2", X, M2),
            ("defaults, frame", pd.DataFrame(X).add_prefix("x"), {}),
        ]:
            work = f"Ten starts, {len(X):,} × {X.shape[1]}{note}, k = {k}, {form}"
            seconds, model = best_time(
                partial(FuzzyKMeans(k, random_state=0, **settings).fit, table)
            )
            reached = (
                quality(model.cluster_centers_)
                if settings
                else f"ARI {ari(groups, model.labels_):.3f}"
            )
            yield Measurement(work, OURS, seconds, reached)
            for name, (seconds, centers) in rivals.items():
                yield Measurement(work, name, seconds, quality(centers), target)
            seconds, hard = best_time(partial(KMeans(k, n_init=10, random_state=0).fit, table))
            yield Measurement(
                work, "hard KMeans", seconds, f"ARI {ari(groups, hard.labels_):.3f}", 1
            )
    yield from real_fits()


def real_tables() -> Iterator[tuple[pd.DataFrame, int]]:
    """The gapless numbers of each real table that has two such columns, from 0 to 1, and its k."""
    folder = Path(__file__).parent / "tables"
    for name, k in pd.read_csv(folder / "index.csv", index_col="name")["k"].items():
        table = pd.read_csv(folder / f"{name}.csv").drop(columns="class")
        numbers = table.select_dtypes("number").dropna(axis="columns")
        if numbers.shape[1] > 1:
            yield pd.DataFrame(minmax_scale(numbers)).add_prefix("x"), k


def real_fits() -> Iterator[Measurement]:
    """Default fits of small real tables, whose long tails cost us rounds that blobs do not."""
    libraries = {
        OURS: lambda X, k: FuzzyKMeans(k, random_state=0).fit(X),
        "fuzzy-c-means": lambda X, k: fcm(X.to_numpy(), k, n_init=10),
        "scikit-fuzzy": lambda X, k: skfuzzy_best(X.to_numpy(), k),
        "hard KMeans": lambda X, k: KMeans(k, n_init=10, random_state=0).fit(X),
    }
    seconds = pd.DataFrame(
        {name: best_time(partial(fit, X, k), budget=0.1)[0] for name, fit in libraries.items()}
        for X, k in real_tables()
    )
    work = f"Ten starts, {len(seconds)} small real tables in all, defaults, frame"
    ours = seconds.pop(OURS)
    yield Measurement(work, OURS, ours.sum())
    for name, theirs in seconds.items():
        ratios = theirs / ours
        spread = f"slower on {(ratios > 1).sum()}; ratios {ratios.min():.1f} to {ratios.max():.1f}"
        yield Measurement(work, name, theirs.sum(), spread, 1 if name == "hard KMeans" else 2)
