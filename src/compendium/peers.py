"""Other libraries on a table of any kind, at a given number of clusters or at their own choice.

Each entrant takes a table, k (None to choose it) and a seed, and returns a label for each row.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture
from stepmix import StepMix
from stepmix.utils import max_one_hot

Labels = NDArray[np.integer]

MOST_CLUSTERS = 12
PATIENCE = 2  # a search by BIC stops when this many more clusters have not lowered it


def k_means(table: pd.DataFrame, k: int | None, seed: int) -> Labels:
    """Ten starts on z-scores and one-hot codes. It chooses k by the silhouette."""
    points = _points(table)

    def labels_at(k: int, n_init: int = 2) -> Labels:
        return KMeans(k, n_init=n_init, random_state=seed).fit_predict(points)

    k = k or _best_silhouette(labels_at, pairwise_distances(points))
    return labels_at(k, n_init=10)


def gaussian_mixture(table: pd.DataFrame, k: int | None, seed: int) -> Labels:
    """Full covariances on the same points, from three starts. It chooses k by BIC."""
    points = _points(table)

    def scored(k: int, n_init: int) -> tuple[float, Labels]:
        model = GaussianMixture(k, n_init=n_init, random_state=seed).fit(points)
        return model.bic(points), model.predict(points)

    return _by_bic(scored, k)


def stepmix(table: pd.DataFrame, k: int | None, seed: int) -> Labels:
    """Latent classes of normal z-scores and categories, from three starts. It chooses k by BIC."""
    z, codes = _encode(table)
    parts: dict[str, tuple[NDArray, dict]] = {"gaussian_diag": (z.to_numpy(), {})} if z.size else {}
    if codes.size:  # one-hot coding here spares it the same work at every pass
        onehot, widest, total = max_one_hot(codes.where(codes >= 0).to_numpy(float))
        shape = {"integer_codes": False, "max_n_outcomes": widest, "total_outcomes": total}
        parts["categorical"] = onehot, shape
    measurement = {}
    for name, (part, settings) in parts.items():
        model = f"{name}_nan" if np.isnan(part).any() else name
        measurement[name] = {"model": model, "n_columns": part.shape[1], **settings}
    data = np.hstack([part for part, _ in parts.values()])

    def scored(k: int, n_init: int) -> tuple[float, Labels]:
        model = StepMix(
            k,
            measurement=measurement,
            n_init=n_init,
            abs_tol=1e-3,
            random_state=seed,
            progress_bar=0,
        )
        return model.fit(data).bic(data), model.predict(data)

    return _by_bic(scored, k)


def k_modes(table: pd.DataFrame, k: int | None, seed: int) -> Labels:
    """Cao's start, for categories only. It chooses k by the silhouette of Hamming distances."""
    codes = _encode(table)[1].to_numpy()

    def labels_at(k: int) -> Labels:
        return KModes(k, random_state=seed).fit(codes).labels_

    return labels_at(k or _best_silhouette(labels_at, pairwise_distances(codes, metric="hamming")))


def _encode(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Z-scores of the numbers that vary, and codes of the categories (−1 for an empty cell)."""
    table = table.loc[:, table.nunique() > 1]
    numbers = table.select_dtypes("number").astype(float)
    categories = table.select_dtypes(exclude="number")
    codes = {name: column.factorize()[0] for name, column in categories.items()}
    return (numbers - numbers.mean()) / numbers.std(ddof=0), pd.DataFrame(codes, table.index)


def _points(table: pd.DataFrame) -> NDArray:
    """A missing number is the mean, and a missing category is one of its own."""
    z, codes = _encode(table)
    return np.hstack([z.fillna(0), *(pd.get_dummies(codes[name]) for name in codes)]).astype(float)


def _by_bic(scored: Callable[[int, int], tuple[float, Labels]], k: int | None) -> Labels:
    """The best of three starts, at the k given or at the lowest BIC of one start for each."""
    if k is None:
        bic: dict[int, float] = {}
        for tried in range(1, MOST_CLUSTERS + 1):
            bic[tried] = scored(tried, 1)[0]
            if tried >= min(bic, key=bic.__getitem__) + PATIENCE:
                break
        k = min(bic, key=bic.__getitem__)
    return scored(k, 3)[1]


def _best_silhouette(labels_at: Callable[[int], Labels], distances: NDArray) -> int:
    def score(k: int) -> float:
        return silhouette_score(distances, labels_at(k), metric="precomputed")

    return max(range(2, MOST_CLUSTERS + 1), key=score)
