from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import chi2_contingency
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, rand_score

from sfumato import metrics


@pytest.mark.parametrize("n", [1, 2, 5, 40, 200_000])
@pytest.mark.parametrize(("n_classes", "n_clusters"), [(1, 1), (1, 3), (2, 2), (4, 3)])
def test_scores_equal_other_libraries(n, n_classes, n_clusters):
    rng = np.random.default_rng(n)
    classes = rng.integers(n_classes, size=n)
    labels = (classes + (rng.random(n) < 0.3)) % n_clusters
    table = pd.crosstab(classes, labels)
    assert metrics.ari(classes, labels) == pytest.approx(adjusted_rand_score(classes, labels))
    assert metrics.nmi(classes, labels) == pytest.approx(
        normalized_mutual_info_score(classes, labels, average_method="geometric")
    )
    assert metrics.chi_squared(classes, labels) == pytest.approx(
        chi2_contingency(table, correction=False).statistic
    )
    assert metrics.purity(classes, labels) == table.max().sum() / n


@pytest.mark.parametrize("seed", range(5))
def test_matching_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    classes, labels = rng.integers(4, size=(2, 50))
    orders = np.array(list(permutations(range(4))))
    best = max((order[labels] == classes).mean() for order in orders)
    assert metrics.matched_accuracy(classes, labels) == best
    assert (
        pd.Series(labels).map(metrics.match_clusters(classes, labels)) == classes
    ).mean() == best
    truth, found = rng.dirichlet(np.ones(4), size=(2, 50))
    nearest = min(np.linalg.norm(truth - found[:, order]) for order in orders)
    assert metrics.frobenius_distance(truth, found) == pytest.approx(nearest)


@pytest.mark.parametrize(
    "classes",
    [
        [1, "1", 1, 2.5],
        np.array(["b", "a", "b", "c"]),
        pd.Series(["b", "a", "b", "c"], index=[3, 2, 1, 0]),
        pd.Categorical(["b", "a", "b", "c"], categories=["unused", "a", "b", "c"]),
    ],
)
def test_labels_of_any_type(classes):
    assert metrics.ari(classes, [7, 8, 7, 9]) == 1
    assert metrics.chi_squared(classes, [7, 8, 7, 9]) == pytest.approx(8)
    assert metrics.match_clusters(classes, [7, 8, 7, 9])[8] == list(classes)[1]


@pytest.mark.parametrize(
    ("classes", "labels", "message"),
    [
        (["a", None], [0, 1], "classes is missing at row 1"),
        (["a", "b"], [0], "2 rows but labels has 1"),
        ([], [], "one value for each row"),
        (["a", "b"], np.eye(2), "labels must hold one value"),
        (np.arange(10_000), np.arange(10_000), "identifier"),
    ],
)
def test_bad_input_is_named(classes, labels, message):
    with pytest.raises(ValueError, match=message):
        metrics.purity(classes, labels)


def test_fuzzy_rand_is_rands_index_when_crisp_and_its_definition_when_not():
    rng = np.random.default_rng(0)
    classes, labels = rng.integers(3, size=150), rng.integers(4, size=150)
    expected = rand_score(classes, labels)
    assert metrics.fuzzy_rand_index(classes, np.eye(4)[labels]) == pytest.approx(expected)
    u, v = rng.dirichlet([1] * 3, 150), rng.dirichlet([1] * 5, 150)
    expected = 1 - abs(pdist(u, "cityblock") - pdist(v, "cityblock")).mean() / 2
    assert metrics.fuzzy_rand_index(u, v) == pytest.approx(expected)
    assert metrics.fuzzy_rand_index(u, v[:, :-1]) == pytest.approx(expected)  # the last is noise
    assert metrics.fuzzy_rand_index(u, u[:, ::-1]) == pytest.approx(1)


@pytest.mark.parametrize(
    "name", ["ari", "purity", "auc", "diagnostic_table", "anova", "fuzzy_rand_index"]
)
def test_series_in_different_orders_are_refused(name):
    first, second = pd.Series([0, 0, 1, 1, 1, 0]), pd.Series([0, 0, 1, 1, 0, 1])
    with pytest.raises(ValueError, match="different orders"):
        getattr(metrics, name)(first, second.sort_values())
    getattr(metrics, name)(first, second.set_axis(list("abcdef")))
