"""What must hold for every estimator on any table, tried on seeded random ones."""

import pickle
from threading import get_ident

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import ESTIMATORS, table_for
from threadpoolctl import threadpool_info, threadpool_limits

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes
from sfumato._engine import progress, threads
from sfumato._engine.products import product
from sfumato.metrics import ari
from sfumato.rules import Power

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
each_seed = pytest.mark.parametrize("seed", range(4))


@parametrize_with_checks(
    [FuzzyKMeans(), FuzzyKMeans(membership="power"), FuzzyKModes(), FuzzyKPrototypes()],
    expected_failed_checks=lambda estimator: (
        {"check_clustering": "It needs continuous data."} if type(estimator) is FuzzyKModes else {}
    ),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_estimator
@pytest.mark.parametrize(("seed", "n"), [(0, 12), (1, 70), (2, 400), (3, 40_000)])
def test_a_fit_agrees_with_itself(estimator, seed, n):
    X = table_for(estimator, n, seed)
    before, global_state = X.copy(deep=True), pickle.dumps(np.random.get_state())  # noqa: NPY002
    model = clone(estimator).set_params(random_state=None).fit(X)
    assert model.memberships_.min() >= 0
    assert_allclose(model.memberships_.sum(axis=1), 1)
    reloaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(reloaded.predict(X), model.labels_)
    assert_allclose(reloaded.predict_proba(X), model.memberships_, atol=1e-10)
    assert model.score(X) == pytest.approx(-model.objective_)
    assert model.embed(X).shape[0] == n
    pd.testing.assert_frame_equal(X, before)
    assert pickle.dumps(np.random.get_state()) == global_state  # noqa: NPY002


def disguised(X, rng):
    """The same table with its columns reordered, in other units and under other names."""
    columns = {}
    for name in rng.permutation(X.columns):
        column, factor, shift = X[name], 10 ** rng.uniform(-6, 6), rng.uniform(-100, 100)
        if isinstance(column.dtype, pd.IntervalDtype):
            ends = ((end + shift) * factor for end in (column.array.left, column.array.right))
            columns[name] = pd.arrays.IntervalArray.from_arrays(*ends)
        elif column.dtype == float:
            columns[name] = (column + shift) * factor
        else:
            columns[name] = column.map(
                dict(zip("pqrs", rng.permutation(list("wxyz")), strict=True))
            )
    return pd.DataFrame(columns)


@each_estimator
@each_seed
def test_order_units_and_names_do_not_change_the_partition(estimator, seed):
    rng = np.random.default_rng(seed)
    X, order = table_for(estimator, 301, seed), rng.permutation(301)
    other = disguised(X, rng)

    def fit(table, start):
        given = {"init": start.iloc[:3]} if "init" in estimator.get_params() else {}
        return clone(estimator).set_params(**given).fit(table).labels_

    assert ari(fit(X, X)[order], fit(other.iloc[order], other)) == 1


@each_estimator
@each_seed
def test_a_weight_is_a_number_of_copies(estimator, seed):
    X = table_for(estimator, 150, seed)
    weights = np.random.default_rng(seed).integers(4, size=150)
    if isinstance(estimator, FuzzyKPrototypes):  # its starts fill gaps at random
        estimator = clone(estimator).set_params(tol=1e-9)
    weighted = clone(estimator).fit(X, sample_weight=weights)
    repeated = clone(estimator).fit(X.loc[X.index.repeat(weights)])
    assert_allclose(weighted.memberships_, repeated.predict_proba(X), atol=1e-7)
    assert weighted.objective_ == pytest.approx(repeated.objective_)


@each_estimator
def test_weights_that_sum_to_one_are_not_one_row(estimator):
    X = table_for(estimator, 200)
    weighted = clone(estimator).fit(X, sample_weight=np.full(200, 1 / 200))
    assert_allclose(weighted.memberships_, clone(estimator).fit(X).memberships_, atol=1e-6)


@pytest.mark.parametrize("kind", [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes])
def test_cluster_order_does_not_depend_on_the_winning_start(kind):
    X = table_for(kind(), 300)
    first, *others = (kind(3, random_state=seed) for seed in range(5))
    for other in others:
        other.set_params(**{"init": "k-means++"} if kind is FuzzyKModes else {})
        assert (other.fit_predict(X) == first.fit_predict(X)).mean() > 0.98


@each_estimator
def test_zero_tolerance_makes_every_pass(estimator):
    model = clone(estimator).set_params(tol=0, max_iter=17).fit(table_for(estimator, 60))
    assert model.n_iter_ == len(model.objective_history_) == 17


@each_estimator
def test_pipelines_and_grid_searches(estimator):
    X = table_for(estimator, 240)
    pipeline = make_pipeline(FunctionTransformer(), estimator)
    name = f"{pipeline.steps[-1][0]}__n_clusters"
    search = GridSearchCV(pipeline, {name: [1, 3]}, cv=2, error_score="raise").fit(X)
    assert search.best_params_ == {name: 3}
    assert_array_equal(search.predict(X), clone(estimator).fit_predict(X))


@each_estimator
def test_any_number_of_threads_gives_the_same_bits(estimator):
    X, before = table_for(estimator, 100_000), threadpool_info()
    free = clone(estimator).fit(X)
    with threadpool_limits(1):
        assert_array_equal(clone(estimator).fit(X).memberships_, free.memberships_)
    assert threadpool_info() == before


def threads_used():
    def work(_):
        np.sort(np.random.default_rng(0).random(100_000))
        return get_ident()

    with threads.threads():
        return len(set(threads.thread_map(work, range(200))))


def test_thread_limits_are_obeyed():
    allowed = min(joblib.cpu_count(), *(library["num_threads"] for library in threadpool_info()))
    assert min(allowed, 2) <= threads_used() <= allowed
    with threadpool_limits(1):
        assert threads_used() == 1
    with joblib.parallel_config(n_jobs=1):
        assert threads_used() == 1


@pytest.mark.parametrize("limit", [1, 3])
def test_a_limit_that_ends_during_a_fit_is_not_put_back(limit):
    with threadpool_limits(2):
        before = threadpool_info()
        users = threadpool_limits(limit)

        def rule(d):
            users.restore_original_limits()
            return Power(2.0)(d)

        FuzzyKMeans(membership=rule).fit(np.eye(4))
        assert threadpool_info() == before


@pytest.mark.parametrize("limit", [1, 3])
def test_a_limit_that_begins_during_a_fit_holds_until_it_ends(limit):
    entered = []

    def rule(d):
        if d.shape[-1] == 9 and not entered:  # the table's own rows, and so within the fit
            entered.append(threadpool_limits(limit))
        return Power(2.0)(d)

    with threadpool_limits(2):
        before = threadpool_info()
        FuzzyKMeans(membership=rule).fit(np.eye(9))
        assert {library["num_threads"] for library in threadpool_info()} == {limit}
        entered[0].restore_original_limits()
        assert threadpool_info() == before


@pytest.mark.parametrize("estimator", [FuzzyKMeans, FuzzyKPrototypes])
@pytest.mark.parametrize("shape", [(30_000, 1), (3_000, 60), (600, 700)])
def test_threads_change_no_bit_of_a_weighted_fit_in_any_shape(estimator, shape):
    rng = np.random.default_rng(0)
    X, weights = (
        rng.normal(size=shape) + 2 * rng.integers(3, size=(shape[0], 1)),
        rng.random(shape[0]),
    )
    model = estimator(3, random_state=0)
    free = model.fit(X, sample_weight=weights).memberships_
    with threadpool_limits(1):
        assert_array_equal(model.fit(X, sample_weight=weights).memberships_, free)


@pytest.mark.parametrize("seed", range(40))
def test_a_product_in_tiles_is_the_product(seed):
    rng = np.random.default_rng(seed)
    m, k, n = rng.permutation(np.exp(rng.dirichlet([1, 1, 1]) * 16).clip(1, 30_000).astype(int))
    stack = [(), (2,), (2, 1)][seed % 3]
    a, b = rng.integers(9, size=(*stack, m, k)) * 1.0, rng.integers(9, size=(n, k)).T * 1.0
    assert_array_equal(product(a, b), a @ b)
    assert_array_equal(product(b.T, a.mT), b.T @ a.mT)
    assert_array_equal(product(a, b[:, 0]), a @ b[:, 0])


def test_a_long_fit_shows_progress(monkeypatch, capsys):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    X = table_for(FuzzyKMeans(), 60)
    FuzzyKMeans(3, tol=0, max_iter=5).fit(X)
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    assert FuzzyKMeans(3, tol=0, max_iter=5).fit(X).n_iter_ == 5
    assert "Passes" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes])
@pytest.mark.parametrize("seed", range(3))
def test_one_start_finds_many_groups_in_a_large_table(kind, seed):
    rng, groups = np.random.default_rng(seed), np.arange(20_000) % 15
    modes = rng.integers(2, size=(15, 60))
    X = np.where(rng.random((20_000, 60)) < 0.15, 1 - modes[groups], modes[groups])
    assert ari(groups, kind(15, n_init=1, random_state=seed).fit_predict(X)) > 0.99


def test_the_sample_of_a_large_table_keeps_a_tiny_distant_group():
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    X[1000:1004] += 1000
    assert np.bincount(FuzzyKMeans(2, random_state=0).fit_predict(X)).tolist() == [199_996, 4]
