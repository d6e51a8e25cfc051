"""FuzzyKMeans against the authors' program, a dense version of the equations and scikit-learn."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax, xlogy
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from sfumato import FuzzyKMeans, datasets, intervals
from sfumato._engine import precision
from sfumato.metrics import ari, partition_coefficient, partition_entropy

RULES = [("entropy", 0.7), ("power", 2.0), ("power", 1.3), ("crisp", "auto")]


def boxes(seed, n=90, columns=3, k=3):
    rng = np.random.default_rng(seed)
    groups = np.arange(n) % k
    centers = rng.normal(size=(n, columns)) + 3 * rng.normal(size=(k, columns))[groups]
    return centers, rng.uniform(0, 6, (n, columns)) + groups[:, None]


def dense_fit(c, r, start, membership, fuzziness, weight, n_passes):
    """Eq. 4 and 11 to 14, with every array in full."""
    c_g, r_g, w = c[start], r[start], 0.5 if weight == "auto" else weight

    def squares(x, prototypes):
        return ((x[:, None] - prototypes) ** 2).sum(axis=2)

    for step in range(n_passes + 1):
        d = (1 - w) ** 2 * squares(c, c_g) + w**2 * squares(r, r_g)
        if membership == "entropy":
            u = pull = softmax(-d / fuzziness, axis=1)
            objective = (u * d).sum() + fuzziness * xlogy(u, u).sum()
        elif membership == "power":
            u = softmax(-np.log(d + 1e-300) / (fuzziness - 1), axis=1)
            pull = u**fuzziness
            objective = (pull * d).sum()
        else:
            u = pull = np.eye(len(start))[d.argmin(axis=1)]
            objective = (u * d).sum()
        if step == n_passes:
            return u, c_g, r_g, w, objective
        c_g, r_g = (pull.T @ x / pull.sum(axis=0)[:, None] for x in (c, r))
        if weight == "auto":
            of_c, of_r = (pull * squares(c, c_g)).sum(), (pull * squares(r, r_g)).sum()
            w = min(of_c / (of_c + of_r), 0.5)


@pytest.mark.parametrize(("membership", "fuzziness"), RULES)
@pytest.mark.parametrize("weight", ["auto", 0.2])
@pytest.mark.parametrize(("n", "n_passes"), [(90, 1), (90, 7), (100_000, 2)])
def test_equals_the_dense_equations(membership, fuzziness, weight, n, n_passes):
    c, r = boxes(0, n)
    X = intervals.from_center_radius(c, r)
    settings = {"membership": membership, "fuzziness": fuzziness, "radius_weight": weight}
    model = FuzzyKMeans(3, **settings, scale=None, init=X[:3], max_iter=n_passes, tol=0).fit(X)
    expected = dense_fit(c, r, [0, 1, 2], membership, fuzziness, weight, n_passes)
    names = "memberships_", "cluster_centers_", "cluster_radii_", "radius_weight_", "objective_"
    for name, value in zip(names, expected, strict=True):
        assert_allclose(getattr(model, name), value, rtol=1e-9, atol=1e-9, err_msg=name)
    assert model.n_iter_ == len(model.objective_history_) == n_passes


def distance_to_reference(model, name):
    reference = pd.read_csv(datasets.DIRECTORY / "reference" / f"{name}_memberships.csv").to_numpy()
    orders = itertools.permutations(range(reference.shape[1]))
    return min(abs(model.memberships_[:, order] - reference).max() for order in orders)


def test_matches_the_authors_program_on_their_toy_data():
    toy = pd.read_csv(datasets.DIRECTORY / "reference" / "toy_input.csv").to_numpy()
    X = intervals.from_center_radius(toy[:, :3], toy[:, 3:])
    model = FuzzyKMeans(3, fuzziness=0.5, scale=None, random_state=0).fit(X)
    assert distance_to_reference(model, "toy") < 1e-4
    assert model.radius_weight_ == pytest.approx(0.2693, abs=1e-4)


def test_matches_the_authors_program_on_breast_cancer():
    centers = datasets.load("breast_cancer")[0].iloc[:, :10]
    X = intervals.from_center_radius(centers, centers.std())
    model = FuzzyKMeans(2, fuzziness=0.5, scale="rms", random_state=0).fit(X)
    assert distance_to_reference(model, "breast_cancer") < 1e-4
    assert model.radius_weight_ == 0.5


def test_crisp_points_are_lloyds_algorithm():
    X, _ = make_blobs(500, centers=4, cluster_std=3, random_state=1)
    ours = FuzzyKMeans(4, membership="crisp", scale=None, init=X[:4]).fit(X)
    theirs = KMeans(4, init=X[:4], n_init=1, tol=0).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.objective_ == pytest.approx(theirs.inertia_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(40))
def test_objective_never_rises(seed):
    rng = np.random.default_rng(seed)
    model = FuzzyKMeans(
        int(rng.integers(2, 7)),
        membership=RULES[seed % 4][0],
        fuzziness=[10 ** rng.uniform(-3, 0.5), 2.0, rng.uniform(1.01, 3), "auto"][seed % 4],
        scale=[None, "range", "rms"][seed % 3],
        init=["random", "k-means++"][rng.integers(2)],
        tol=[0, 1e-9][rng.integers(2)],
        max_iter=60,
        random_state=seed,
    )
    X = intervals.from_center_radius(*boxes(seed, int(rng.integers(20, 200))))
    history = model.fit(X, sample_weight=rng.uniform(0.1, 3, len(X))).objective_history_
    assert np.diff(history).max(initial=0) <= 1e-11 * abs(history).max()


def test_extrapolation_reaches_the_optimum_of_plain_passes():
    X, _ = make_blobs(300, centers=3, cluster_std=4, random_state=2)
    model = FuzzyKMeans(3, fuzziness=0.03, init=X[:3], tol=1e-10)
    quick = model.fit(X).memberships_
    assert_allclose(model.set_params(tol=0, max_iter=3000).fit(X).memberships_, quick, atol=1e-7)


def test_default_fuzziness_is_twice_the_pooled_variance_of_a_crisp_fit():
    X = intervals.from_center_radius(*boxes(3))
    loss = FuzzyKMeans(3, membership="crisp", random_state=0).fit(X).objective_
    model = FuzzyKMeans(3, random_state=0).fit(X)
    assert model.fuzziness_ == pytest.approx(2 * loss / (90 * 6))
    assert model.fuzziness_ < model.critical_fuzziness(X)


@pytest.mark.parametrize("scale", ["range", "rms", None])
def test_prototypes_merge_just_above_the_critical_fuzziness(scale):
    X = intervals.from_center_radius(*boxes(4))
    model = FuzzyKMeans(2, scale=scale, random_state=0)
    critical = model.critical_fuzziness(X)
    assert model.set_params(fuzziness=0.97 * critical).fit(X).memberships_.max() > 0.6
    with pytest.warns(ConvergenceWarning, match="merged"):
        model.set_params(fuzziness=1.1 * critical).fit(X)
    assert_allclose(model.memberships_, 0.5, atol=1e-3)


@pytest.mark.parametrize("membership", ["entropy", "power"])
def test_balanced_fuzziness_equates_the_two_indices(membership):
    model = FuzzyKMeans(2, membership=membership, fuzziness="balanced", random_state=0)
    u = model.fit(boxes(5, k=2)[0]).memberships_
    assert partition_coefficient(u) == pytest.approx(partition_entropy(u), abs=1e-4)


def test_balanced_fuzziness_stays_on_the_crisp_side_of_a_leap():
    X = intervals.from_center_radius(*boxes(5, k=2))
    model = FuzzyKMeans(2, fuzziness="balanced", random_state=0).fit(X)
    assert partition_coefficient(model.memberships_) > partition_entropy(model.memberships_)
    beyond = model.set_params(fuzziness=1.001 * model.fuzziness_).fit(X).memberships_
    assert partition_coefficient(beyond) < partition_entropy(beyond) - 0.05


@pytest.mark.parametrize("membership", ["entropy", "power", "crisp"])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_constant_centres_are_clustered_on_the_radii(membership, noise):
    groups = np.arange(60) % 2
    radii = np.random.default_rng(0).uniform(0, 0.5, (60, 2)) + 2 * groups[:, None]
    X = intervals.from_center_radius(np.random.default_rng(1).normal(0.7, noise, (60, 2)), radii)
    assert ari(groups, FuzzyKMeans(membership=membership, random_state=0).fit_predict(X)) == 1


def test_frames_of_intervals_and_numbers_equal_arrays_of_bounds():
    c, r = boxes(6)
    r[:, 1] = 0
    frame = intervals.from_center_radius(pd.DataFrame(c), pd.DataFrame(r))
    frame[1] = c[:, 1]
    inputs = frame, frame.astype(object), intervals.from_center_radius(c, r)
    first, *others = (FuzzyKMeans(3, random_state=0).fit(X) for X in inputs)
    for other in others:
        assert_allclose(other.memberships_, first.memberships_, atol=1e-9)


@pytest.mark.parametrize("membership", ["entropy", "power", "crisp"])
@pytest.mark.parametrize("constant_radii", [False, True])
def test_stable_labels_are_those_that_every_corner_shares(membership, constant_radii):
    c, r = boxes(7, n=300)
    r = np.ones_like(r) if constant_radii else r / 4
    X = intervals.from_center_radius(c, r)
    model = FuzzyKMeans(3, membership=membership, random_state=0).fit(X)
    corners = [c + r * signs for signs in itertools.product([-1, 1], repeat=3)]
    labels = np.array([model.predict(intervals.from_center_radius(x, r)) for x in corners])
    stable = model.is_label_stable(X)
    assert_array_equal(stable, (labels == model.labels_).all(axis=0))
    assert 0 < stable.mean() < 1


def test_warns_when_passes_run_out():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = FuzzyKMeans(3, max_iter=1, random_state=0).fit(boxes(0)[1])
    assert not model.converged_
    assert model.stop_reason_ == "max_iter"
    assert model.set_params(max_iter=300).fit(boxes(0)[1]).stop_reason_ == "converged"


def test_a_sentinel_value_does_not_blur_the_other_groups():
    groups = np.arange(200) % 2
    X = np.r_[np.random.default_rng(0).normal(groups, 0.1), 999_999_999][:, None]
    assert ari([*groups, 2], FuzzyKMeans(3, scale="range", random_state=0).fit_predict(X)) == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("sentinel", [None, 1e7])
@pytest.mark.parametrize("tol", [0, 1e-8])
def test_single_precision_in_early_passes_does_not_show(sentinel, tol, monkeypatch):
    X, groups = make_blobs(3000, 720, centers=4, cluster_std=12, random_state=0)
    seeds = X[np.unique(groups, return_index=True)[1]]
    X[0] = sentinel or X[0]
    model = FuzzyKMeans(4, membership="power", fuzziness=1.1, scale=None, init=seeds)
    model.set_params(max_iter=100 if tol else 25, tol=tol)
    outcomes, original = [], precision.single_then_double
    monkeypatch.setattr(
        precision, "single_then_double", lambda *a: outcomes.append(original(*a)) or outcomes[-1]
    )
    quick = model.fit(X).memberships_
    assert (outcomes[0] is None) == bool(sentinel)
    assert tol or model.n_iter_ == 25
    monkeypatch.setattr(precision, "FEWEST_CELLS", np.inf)
    assert_allclose(quick, model.fit(X).memberships_, atol=1e-7)
