"""FuzzyKPrototypes against a plain version of its model, row by row, and against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm
from sklearn.mixture import GaussianMixture
from tables import table_for

from sfumato import FuzzyKPrototypes


def hidden_by_ties(z):
    return np.array([(pd.Series(column).value_counts(normalize=True) ** 3).sum() for column in z.T])


def independent_log_density(z, u):
    density = np.zeros_like(u)
    for column, hidden in zip(z.T, hidden_by_ties(z), strict=True):
        seen = ~np.isnan(column)
        x, weights = column[seen, None], u[seen]
        n = weights.sum(axis=0)
        means = (weights * x).sum(axis=0) / n
        scatter = (weights * (x - means) ** 2).sum(axis=0)
        pooled = (scatter.sum() + 1) / (n.sum() + 1)
        variances = 0.25 * pooled + 0.75 * (scatter + 20 * pooled) / (n + 20) + hidden
        density[seen] += norm.logpdf(x, means, np.sqrt(variances)) - hidden / variances / 2
    return density


def expected_moments(row, mean, covariance):
    """E[z] and E[z zᵀ] of a row with gaps, by the textbook formulas for a conditional normal."""
    gap = np.isnan(row)
    slopes = covariance[gap][:, ~gap] @ np.linalg.inv(covariance[~gap][:, ~gap])
    filled, unsure = row.copy(), np.zeros_like(covariance)
    filled[gap] = mean[gap] + slopes @ (row - mean)[~gap]
    unsure[np.ix_(gap, gap)] = covariance[gap][:, gap] - slopes @ covariance[~gap][:, gap]
    return filled, np.outer(filled, filled) + unsure


def correlated_log_density(z, u, is_shared):
    (n, d), k, sizes = z.shape, u.shape[1], u.sum(axis=0)
    hidden = hidden_by_ties(z)
    means, covariances = np.zeros((k, d)), np.array([np.eye(d)] * k)
    for _ in range(30):  # EM for the gaps, with the memberships held
        scatters = []
        for j in range(k):
            moments = [expected_moments(row, means[j], covariances[j]) for row in z]
            first, second = (np.tensordot(u[:, j], each, 1) for each in zip(*moments, strict=True))
            means[j] = first / sizes[j]
            scatters.append(second - sizes[j] * np.outer(means[j], means[j]))
        pooled = sum(scatters) / n
        pooled = (n * pooled + d / 10 * np.diag(pooled.diagonal())) / (n + d / 10)
        for j in range(k):
            own = (scatters[j] + (20 + 2 * d) * pooled) / (sizes[j] + 20 + 2 * d)
            covariances[j] = pooled if is_shared else 0.25 * pooled + 0.75 * own
            covariances[j] += np.diag(hidden + 1e-3)

    density = np.zeros_like(u)
    for i, j in np.ndindex(n, k):
        if (seen := ~np.isnan(z[i])).any():
            normal = multivariate_normal(means[j, seen], covariances[j][seen][:, seen])
            blur = hidden * np.linalg.inv(covariances[j]).diagonal()
            density[i, j] = normal.logpdf(z[i, seen]) - blur[seen].sum() / 2
    return density


def category_log_density(X, u):
    onehots = [pd.get_dummies(column).to_numpy(float) for _, column in X.items()]
    counts, sizes = [u.T @ onehot for onehot in onehots], u.sum(axis=0)
    shares = [count / count.sum(axis=1, keepdims=True) for count in counts]
    gini = np.array([1 - (f**2).sum(axis=1) for f in shares])
    h = np.array([f.shape[1] for f in shares])[:, None]
    beta = np.clip(gini.sum(axis=0) / ((sizes - 1) * ((h - 1) / h - gini).sum(axis=0)), 0, 1)
    within = (1 - gini) @ sizes
    between = np.array([((c / c.sum(axis=0)) ** 2).sum(axis=0).mean() for c in counts])
    weights = 0.1 * within / within.sum() + 0.9 * between / between.sum()
    density = 0
    for onehot, count, f, s2, w in zip(onehots, counts, shares, gini, weights, strict=True):
        levels = f.shape[1]
        b = np.maximum(beta, s2 * levels / (levels + 2 * count.sum(axis=1)) + 1e-6)[:, None]
        overall = count.sum(axis=0) + 1e-3
        p = overall * ((b / levels + (1 - b) * f) / overall) ** (0.75 + 0.25 * len(h) * w)
        density += onehot @ np.log(p / p.sum(axis=1, keepdims=True)).T
    return density


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    ("covariance", "n_spreads"), [("independent", 9), ("shared", 6), ("own", 18)]
)
def test_a_fit_is_a_fixed_point_of_the_dense_model(covariance, n_spreads, gaps):
    n, rng = 120, np.random.default_rng(0)
    values = rng.uniform(0, 3, (n, 3)) + rng.random((n, 1)) + (np.arange(n) % 3)[:, None] - 9
    numbers = pd.DataFrame(values, columns=list("xyz")).round({"z": 0})
    numbers = numbers.mask(rng.random((n, 3)) < gaps)
    answers = table_for(None, n).iloc[:, :3]
    X = numbers.join(answers)
    model = FuzzyKPrototypes(3, covariance=covariance, tol=1e-11, max_iter=1000, random_state=0)
    u = model.fit(X).memberships_

    z = ((numbers - numbers.mean()) / numbers.std(ddof=0)).to_numpy()
    log_joint = np.log((u.sum(axis=0) + 1) / (n + 3)) + category_log_density(answers, u)
    if covariance == "independent":
        log_joint += independent_log_density(z, u)
    else:
        log_joint += correlated_log_density(z, u, covariance == "shared")
    assert_allclose(softmax(log_joint, axis=1), u, atol=1e-6)
    log_likelihood = logsumexp(log_joint, axis=1).sum()
    assert model.objective_ == pytest.approx(-log_likelihood)
    n_parameters = 2 + 3 * 3 + n_spreads + 3 * 3 * 3
    assert model.bic(X) == pytest.approx(-2 * log_likelihood + n_parameters * np.log(n))
    assert model.bic_[3] == pytest.approx(model.bic(X))


def test_a_shared_covariance_is_close_to_scikit_learns():
    rng, groups = np.random.default_rng(0), np.arange(3000) % 2
    X = (rng.normal(size=(3000, 2)) + np.outer(groups, [3, 0])) @ [[1, 0.3], [0.6, 1]]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    ours = FuzzyKPrototypes(2, covariance="shared", random_state=0).fit(X)
    theirs = GaussianMixture(2, covariance_type="tied", tol=1e-7, n_init=3, random_state=0).fit(X)
    assert abs(np.sort(ours.memberships_) - np.sort(theirs.predict_proba(X))).mean() < 0.005
    assert ours.bic(X) == pytest.approx(theirs.bic(X), abs=2)


def test_more_clusters_cannot_beat_the_likelihood_of_the_observed_frequencies():
    X = pd.DataFrame(np.random.default_rng(0).choice(list("abcd"), (2000, 2)))
    counts = X.value_counts().to_numpy()
    saturated = -counts @ np.log(counts / 2000)
    for k in (1, 2, 4):
        assert FuzzyKPrototypes(k, max_iter=3, tol=0, random_state=0).fit(X).objective_ >= saturated


def test_bic_counts_small_weights_as_the_fit_does():
    X = table_for(FuzzyKPrototypes(), 200)
    weights = np.random.default_rng(0).random(200) / 5
    model = FuzzyKPrototypes(3, random_state=0).fit(X, sample_weight=weights)
    assert model.bic(X, weights) == pytest.approx(model.bic_[3])
