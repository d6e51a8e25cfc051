"""How a FuzzyKModes fit begins and ends."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kmodes.util.dissim import matching_dissim
from kmodes.util.init_methods import init_cao
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from sfumato import FuzzyKModes, datasets


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(5))
def test_caos_start_is_that_of_kmodes(seed):
    rng = np.random.default_rng(seed)
    X = np.stack([rng.choice(5, 300, p=rng.dirichlet([2] * 5)) for _ in range(12)], axis=1)
    theirs = init_cao(X, 5, matching_dissim).astype(int)
    cao, given = (FuzzyKModes(5, init=init, max_iter=1, tol=0).fit(X) for init in ("cao", theirs))
    assert_allclose(np.sort(cao.memberships_), np.sort(given.memberships_), atol=1e-12)


def test_a_cycle_stops_the_fit():
    X, _ = datasets.load("balance")
    model = FuzzyKModes.variant("MFWKM-PD", 3, init=X.sample(3, random_state=6))
    with pytest.warns(ConvergenceWarning, match="cycle"):
        model.fit(X)
    assert model.n_iter_ < 10
    assert model.stop_reason_ == "cycle"

    endless = model.set_params(tol=0, max_iter=40).fit(X).objective_history_[-10:]
    assert_allclose(endless[2:], endless[:-2])
    assert abs(np.diff(endless)).min() > 1


def noisy_answers(seed, n, columns, k):
    rng = np.random.default_rng(seed)
    is_true = rng.random((n, columns)) < 0.85
    return np.where(is_true, rng.integers(k, size=(n, 1)), rng.integers(k, size=(n, columns)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("distance", ["probabilistic", "hamming"])
def test_the_default_start_is_as_good_as_thirty_random_ones(distance):
    caos = []
    for seed in range(8):
        k = 3 + seed % 4
        X, model = noisy_answers(seed, 200, 2, k), FuzzyKModes(k, distance=distance)
        default = model.fit(X).objective_
        caos.append(model.set_params(init="cao").fit(X).objective_ / default)
        thirty = model.set_params(init="random", n_init=30, random_state=0).fit(X).objective_
        assert default < 1.01 * thirty
    assert min(caos) > 1 - 1e-3
    assert max(caos) > 1.2 or distance == "hamming"


def test_two_answers_get_three_modes_unless_there_is_one_start():
    X = pd.read_csv(Path(__file__).parent / "cases" / "two_answers.csv")
    model = FuzzyKModes(3).fit(X)
    assert model.objective_ == pytest.approx(3.72, abs=0.005)
    assert not model.modes_.duplicated().any()
    assert FuzzyKModes(3).fit(X).objective_ == model.objective_  # no seed is needed
    assert FuzzyKModes(3, n_init=1).fit(X).objective_ == pytest.approx(12.81, abs=0.005)


def test_one_start_of_the_default_is_caos_fit():
    X = noisy_answers(0, 9000, 30, 10)
    lean, cao = (FuzzyKModes(10, init=init, n_init=1, tol=1e-9).fit(X) for init in ("auto", "cao"))
    assert_allclose(lean.memberships_, cao.memberships_, atol=1e-8)
    assert lean.modes_.equals(cao.modes_)


def test_a_start_that_plunges_late_is_not_cut():
    X, _ = datasets.load("car")
    thirty = FuzzyKModes(4, init="random", n_init=30, random_state=0).fit(X)
    objectives = [FuzzyKModes(4, random_state=seed).fit(X).objective_ for seed in range(9)]
    assert np.median(objectives) < 1.01 * thirty.objective_
