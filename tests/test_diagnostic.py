import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import roc_auc_score

from sfumato import metrics


def tied_scores(n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.4
    return truth, rng.normal(truth).round(1)


@pytest.mark.parametrize("seed", range(3))
def test_delong_equals_its_definition_over_all_pairs(seed):
    truth, scores = tied_scores(90, seed)
    wins = (np.sign(scores[truth][:, None] - scores[~truth]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    expected = (wins.mean(), *stats.norm.interval(0.9, wins.mean(), error))
    assert metrics.auc(truth, scores, confidence=0.9) == pytest.approx(expected)
    curve = metrics.roc_curve(truth, scores)
    area = np.trapezoid(curve["sensitivity"], 1 - curve["specificity"])
    assert area == pytest.approx(wins.mean())


def test_bootstrap_agrees_with_scipy_and_is_seeded():
    truth, scores = tied_scores(120)

    def area(high, low, axis):
        return (np.sign(high[..., None] - low[..., None, :]).mean(axis=(-1, -2)) + 1) / 2

    samples = scores[truth], scores[~truth]
    expected = stats.bootstrap(
        samples, area, n_resamples=2000, batch=200, method="percentile", random_state=0
    )
    found = metrics.auc(truth, scores, method="bootstrap", random_state=0)
    assert found[1:] == pytest.approx(tuple(expected.confidence_interval), abs=0.01)
    assert found == metrics.auc(truth, scores, method="bootstrap", random_state=0)


def test_intervals_at_150000_rows():
    truth = np.arange(150_000) % 2 == 0
    scores = np.random.default_rng(0).random(150_000)
    margin = 1.96 * np.sqrt(150_001 / (12 * 75_000**2))  # the Mann–Whitney null variance
    for method, tolerance in [("delong", 0.01), ("bootstrap", 0.25)]:
        area, lower, upper = metrics.auc(
            truth, scores, method=method, n_resamples=150, random_state=0
        )
        assert area == pytest.approx(roc_auc_score(truth, scores))
        assert (upper - lower) / 2 == pytest.approx(margin, rel=tolerance)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_direction_is_never_guessed(method):
    assert metrics.auc([1, 1, 0, 0], [1, 2, 3, 4], method=method) == (0, 0, 0)
    assert metrics.auc([1, 1, 0, 0], [1, 1, 1, 1], method=method) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_one_positive_has_no_interval(method):
    with pytest.warns(UndefinedMetricWarning, match="undefined"):
        found = metrics.auc([0, 0, 1], [1, 3, 2], method=method)
    np.testing.assert_equal(tuple(found), (0.5, np.nan, np.nan))


def test_table_equals_exact_binomial_intervals_and_newcombes_example():
    counts = [56, 14, 48, 32]  # Newcombe (1998), 56/70 − 48/80
    table = metrics.diagnostic_table(
        np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    )
    assert table.loc["Youden index"].tolist() == pytest.approx([0.2, 0.0524, 0.3339], abs=5e-5)
    shares = [(56, 70), (32, 80), (56, 104), (32, 46), (88, 150), (62, 150)]
    expected = [(k / n, *stats.binomtest(k, n).proportion_ci()) for k, n in shares]
    np.testing.assert_allclose(table.drop("Youden index"), expected)


@pytest.mark.filterwarnings("error")
def test_no_positive_call_leaves_only_that_predictive_value_undefined():
    table = metrics.diagnostic_table([1, 1, 0, 0], [0, 0, 0, 0])
    assert table.index[table.isna().any(axis=1)].tolist() == ["positive predictive value"]


@pytest.mark.parametrize(
    ("truth", "scores", "options", "message"),
    [
        (["benign", "malignant"], [0, 1], {}, "which class is positive"),
        ([1, 2], [0, 1], {}, "row 1 is 2"),
        (pd.array([True, None]), [0, 1], {}, "row 1"),
        ([1, 1], [0, 1], {}, "both positives and negatives"),
        ([0, 1], [0, np.nan], {}, "row 1 is missing"),
        ([0, 1], np.eye(2), {}, "one value for each"),
        ([0, 1], [0, 1], {"method": "exact"}, "method"),
        ([0, 1], [0, 1], {"confidence": 95}, "confidence"),
    ],
)
def test_bad_input_is_named(truth, scores, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.auc(truth, scores, **options)


@pytest.mark.parametrize("seed", range(3))
def test_paired_delong_equals_its_definition_over_all_pairs(seed):
    truth, first = tied_scores(90, seed)
    second = (first + np.random.default_rng(seed + 9).normal(size=90)).round(1)
    wins = np.array([(np.sign(s[truth][:, None] - s[~truth]) + 1) / 2 for s in (first, second)])
    covariance = np.cov(wins.mean(axis=2)) / truth.sum()
    covariance += np.cov(wins.mean(axis=1)) / (~truth).sum()
    contrast = np.array([1, -1])
    difference = contrast @ wins.mean(axis=(1, 2))
    error = np.sqrt(contrast @ covariance @ contrast)
    z = difference / error
    ends = stats.norm.interval(0.9, difference, error)
    found = metrics.compare_aucs(truth, first, second, confidence=0.9)
    assert found == pytest.approx((difference, *ends, z, stats.chi2.sf(z * z, 1)))


@pytest.mark.filterwarnings("error")
def test_scores_that_rank_alike_do_not_differ():
    truth, scores = tied_scores(50)
    assert metrics.compare_aucs(truth, scores, np.exp(scores)) == (0, 0, 0, 0, 1)
