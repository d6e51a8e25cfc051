"""Seeded tables with three groups, and one estimator of each kind to fit them."""

import numpy as np
import pandas as pd

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, intervals

ESTIMATORS = [
    FuzzyKMeans(3, random_state=0),
    FuzzyKMeans(3, membership="power", random_state=0),
    FuzzyKMeans(3, prototype="medoid", random_state=0),
    FuzzyKMeans(3, membership="power", metric="mahalanobis", random_state=0),
    FuzzyKModes(3, random_state=0),
    FuzzyKModes.variant("FWKM", 3, init="k-means++", random_state=0),
    FuzzyKModes.variant("MFWKM-PD", 3, init="random", n_init=2, max_iter=8, random_state=0),
    FuzzyKPrototypes(3, random_state=0),
]


def table_for(estimator, n, seed=0):
    """Row i is in group i % 3. The columns are of every kind that the estimator takes."""
    rng, groups = np.random.default_rng(seed), np.arange(n) % 3
    numbers = pd.DataFrame(rng.normal(size=(n, 3)) + 3 * np.eye(3)[groups], columns=list("xyz"))
    numbers[["z"]] = intervals.from_center_radius(numbers[["z"]], rng.random((n, 1)))
    codes = np.where(rng.random((n, 7)) < 0.7, groups[:, None], rng.integers(4, size=(n, 7)))
    answers = pd.DataFrame(np.array(list("pqrs"))[codes], columns=list("abcdefg"))
    answers = answers.mask(rng.random(answers.shape) < 0.03)
    if isinstance(estimator, FuzzyKPrototypes):
        rain = rng.exponential(size=n) * (rng.random(n) < 0.5)
        return numbers.join(answers).assign(x=numbers["x"].mask(rng.random(n) < 0.1), rain=rain)
    return numbers if isinstance(estimator, FuzzyKMeans) else answers
