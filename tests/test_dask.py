"""Fits on a real cluster of worker processes equal fits in memory."""

import os
import pickle
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from tables import ESTIMATORS, table_for

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, intervals
from sfumato._columns import distributed

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
KINDS = [FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes]


@pytest.fixture(scope="module", autouse=True)
def client():
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **loopback
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def assert_same_fit(spread, local):
    assert isinstance(spread.memberships_, da.Array)
    assert isinstance(spread.labels_, da.Array)
    assert spread.n_iter_ == local.n_iter_
    assert_allclose(spread.memberships_.compute(), local.memberships_, rtol=0, atol=1e-8)
    assert_allclose(spread.objective_history_, local.objective_history_, rtol=1e-8)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("n", [300, 20_000])
def test_frames(estimator, n):
    X = table_for(estimator, n)
    frame = dd.from_pandas(X, npartitions=3)
    spread, local = clone(estimator).fit(frame), clone(estimator).fit(X)
    assert_same_fit(spread, local)
    assert_array_equal(spread.predict(frame).compute(), local.labels_)
    assert spread.score(frame) == pytest.approx(local.score(X))
    assert_array_equal(pickle.loads(pickle.dumps(spread)).predict(X), local.labels_)


@pytest.mark.parametrize("kind", KINDS)
def test_weighted_arrays_too_large_to_keep(kind, monkeypatch):
    monkeypatch.setattr(distributed, "MEMORY_SHARE", 0)
    X = intervals.to_bounds(table_for(FuzzyKMeans(), 9000))
    X = X[..., 0].round() if kind is FuzzyKModes else X
    weights = np.random.default_rng(0).integers(3, size=9000)
    model = kind(3, max_iter=5, random_state=0)
    array = da.from_array(X, chunks=((5000, 0, 1, 3999), *[1] * (X.ndim - 1)))
    spread = clone(model).fit(array, sample_weight=da.from_array(weights, chunks=700))
    assert_same_fit(spread, clone(model).fit(X, sample_weight=weights))


def test_categories_and_errors_in_a_late_partition():
    X = table_for(FuzzyKModes(), 300)
    X.loc[290:, "a"] = "late"
    model = FuzzyKModes(3).fit(dd.from_pandas(X, npartitions=4))
    assert "late" in model.category_probabilities_.loc["a"].index
    values = np.random.default_rng(0).random((300, 2))
    values[250, 1] = np.inf
    with pytest.raises(ValueError, match="Column 1, row 250 is infinite"):
        FuzzyKMeans().fit(da.from_array(values, chunks=100))


@pytest.mark.parametrize("kind", KINDS)
def test_a_worker_killed_midway(kind, client, monkeypatch):
    X = table_for(kind(), 9000)
    model = kind(3, n_init=1, max_iter=8, tol=0, random_state=0)
    client.wait_for_workers(2)
    passes, killed, original = [], [], distributed.DaskBlocks.reduce

    def reduce_after_a_kill(self, *arguments):
        passes.append(None)
        if len(passes) == 7:
            holder = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))
        return original(self, *arguments)

    monkeypatch.setattr(distributed.DaskBlocks, "reduce", reduce_after_a_kill)
    assert_same_fit(clone(model).fit(dd.from_pandas(X, npartitions=4)), clone(model).fit(X))
    assert len(passes) > 9
    assert killed[0] not in client.run(os.getpid).values()
