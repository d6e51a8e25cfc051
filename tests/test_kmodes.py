"""How a FuzzyKModes fit begins and ends."""

import numpy as np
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
