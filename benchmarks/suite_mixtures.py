"""FuzzyKPrototypes' defaults beside scikit-learn's GaussianMixture."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from measure import OURS, Measurement, Tables, best_time
from sklearn.mixture import GaussianMixture
from suite_categories import scored

from sfumato import FuzzyKPrototypes

PEER = "GaussianMixture"


def bic_search(X: np.ndarray) -> np.ndarray:
    """k from 1 to 12, three types of covariance, and three starts."""
    fits = [
        GaussianMixture(k, covariance_type=kind, n_init=3, random_state=0).fit(X)
        for k in range(1, 13)
        for kind in ("diag", "tied", "full")
    ]
    return min(fits, key=lambda fit: fit.bic(X)).predict(X)


def mixtures(tables: Tables) -> Iterator[Measurement]:
    for (width, k), rows in product([(10, 5), (4, 3)], [800, 60_000]):
        X, groups = tables.correlated(tables.rows(rows), width, k)
        work = f"A default fit, {len(X):,} × {width} correlated, k = {k}"
        model = FuzzyKPrototypes(k, random_state=0)
        peer = GaussianMixture(k, n_init=10, random_state=0)
        yield scored(work, OURS, partial(model.fit_predict, X), groups)
        yield scored(work, PEER, partial(peer.fit_predict, X), groups, 5)

    k = 5
    auto = FuzzyKPrototypes("auto", random_state=0)
    for n in (tables.rows(800), tables.rows(10_000)):
        X, groups = tables.correlated(n, 10, k)
        work = f'`"auto"`, {n:,} × 10 correlated'
        yield scored(work, OURS, partial(auto.fit_predict, X), groups)
        yield scored(work, PEER, partial(bic_search, X), groups, 2)

    n = tables.rows(60_000)
    small, large = (tables.correlated(rows, 10, k)[0] for rows in (n, 10 * n))
    for name, model in {
        "A default fit": FuzzyKPrototypes(k, random_state=0),
        '`"auto"`': auto,
    }.items():
        work = f"{name}, from {n:,} rows to ten times as many"
        ratio = best_time(partial(model.fit, large))[0] / best_time(partial(model.fit, small))[0]
        yield Measurement(work, OURS, ratio, unit="×")
        yield Measurement(work, "limit", 12, target=1, unit="×")
