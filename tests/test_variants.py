"""Noise, medoids, Gustafson–Kessel and rules of one's own, against fclust and dense versions."""

from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from test_far_rows import all_around, groups_in_a_ring
from test_kmeans import boxes

from sfumato import FuzzyKMeans, intervals
from sfumato.metrics import ari
from sfumato.rules import Assignment, Crisp, Entropy, Power

POWER = {"membership": "power", "fuzziness": 2.0}
SWITCHES = [
    {"noise": 3.0},
    {"prototype": "medoid"},
    {"metric": "mahalanobis"},
    {"noise": 3.0, "prototype": "medoid"},
    {"noise": 3.0, "metric": "mahalanobis"},
]


def from_fclust(name):
    return pd.read_csv(Path(__file__).parent / "fclust" / f"{name}.csv").to_numpy()


@pytest.mark.parametrize(
    ("name", "settings", "objective"),
    [
        ("noise", POWER | {"noise": 2}, 51.1505069),
        ("med", POWER | {"fuzziness": 1.5, "prototype": "medoid"}, 78.7630106),
        ("gk", POWER | {"metric": "mahalanobis"}, 31.5266810),
    ],
)
def test_the_default_start_reaches_fclusts_result(name, settings, objective):
    X, H = from_fclust("X"), from_fclust(f"FKM.{name}_H")
    model = FuzzyKMeans(3, scale=None, tol=1e-10, random_state=0, **settings).fit(X)
    order = cdist(H, model.cluster_centers_).argmin(axis=1)
    assert_allclose(model.cluster_centers_[order], H, atol=1e-6)
    assert_allclose(model.memberships_[:, order], from_fclust(f"FKM.{name}_U"), atol=1e-6)
    assert model.objective_ == pytest.approx(objective, abs=1e-6)
    if name == "gk":
        assert_allclose(np.vstack(model.covariances_[order]), from_fclust("FKM.gk_F"), atol=1e-6)
    if name == "med":
        assert_allclose(X[model.medoid_indices_[order]], H)


def test_fclusts_entropy_noise_is_a_local_optimum_that_we_reach_and_can_better():
    X, H = from_fclust("X"), from_fclust("FKM.ent.noise_H")
    model = FuzzyKMeans(3, fuzziness=1, noise=2, scale=None, tol=1e-10, init=H.round(1)).fit(X)
    assert_allclose(model.cluster_centers_, H, atol=1e-6)
    assert_allclose(model.memberships_, from_fclust("FKM.ent.noise_U"), atol=1e-6)
    assert (model.labels_[:50] == -1).all()  # it calls one whole species noise
    local = model.objective_
    assert model.set_params(init="k-means++", random_state=0).fit(X).objective_ < local / 3


def dense_fit(c, r, n_passes, membership, fuzziness, noise=None, prototype="mean", metric=None):
    """From the first three rows, with every array in full and medoids by trying every row."""
    parts, at, w = (c, r), [c[:3], r[:3]], 0.5
    norms = [[np.eye(3)] * 3] * 2

    def squares(part):
        gaps = parts[part][:, None] - at[part]
        return np.einsum("igj,gjl,igl->ig", gaps, norms[part], gaps)

    for step in range(n_passes + 1):
        d = (1 - w) ** 2 * squares(0) + w**2 * squares(1)
        d = np.c_[d, np.full(len(d), noise**2)] if noise else d
        logits = -d / fuzziness if membership == "entropy" else -np.log(d + 1e-300)
        u = softmax(logits, axis=1)[:, :3]
        if step == n_passes:
            return u, *at, w
        pull = u if membership == "entropy" else u**2
        at = [pull.T @ x / pull.sum(axis=0)[:, None] for x in parts]
        if prototype == "medoid":
            pairs = (1 - w) ** 2 * cdist(c, c, "sqeuclidean") + w**2 * cdist(r, r, "sqeuclidean")
            at = [x[(pairs @ pull).argmin(axis=0)] for x in parts]
        if metric:
            covariances = [[np.cov(x.T, aweights=own) for own in pull.T] for x in parts]
            volumes = np.cbrt(np.linalg.det(covariances))[..., None, None]
            norms = volumes * np.linalg.inv(covariances)
        of_c, of_r = ((pull * squares(part)).sum() for part in (0, 1))
        w = min(of_c / (of_c + of_r), 0.5)


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("rule", [POWER, {"membership": "entropy", "fuzziness": 0.7}], ids=str)
@pytest.mark.parametrize("n_passes", [1, 6])
def test_intervals_equal_the_dense_equations(switches, rule, n_passes):
    c, r = boxes(0)
    X = intervals.from_center_radius(c, r)
    model = FuzzyKMeans(3, scale=None, init=X[:3], max_iter=n_passes, tol=0, **rule, **switches)
    model.fit(X)
    found = model.memberships_, model.cluster_centers_, model.cluster_radii_, model.radius_weight_
    for ours, dense in zip(found, dense_fit(c, r, n_passes, **rule, **switches), strict=True):
        assert_allclose(ours, dense, atol=1e-8)
    assert np.diff(model.objective_history_).max(initial=0) < 1e-9


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_dask_equals_memory(switches):
    X = intervals.from_center_radius(*boxes(1, n=9000))
    model = FuzzyKMeans(3, scale=None, n_init=2, max_iter=4, tol=0, random_state=0, **switches)
    local = vars(model.fit(X)).copy()
    model.fit(da.from_array(X, chunks=(4000, 3, 2)))
    assert_allclose(model.memberships_.compute(), local["memberships_"], atol=1e-8)
    assert_array_equal(model.labels_.compute(), local["labels_"])
    assert_array_equal(model.medoid_indices_, local["medoid_indices_"])


@pytest.mark.parametrize(
    "settings",
    [
        {"noise": "auto"},
        {"noise": "auto", **POWER},
        {"noise": "auto", "scale": None, "prototype": "medoid"},
        {"noise": "auto", "metric": "mahalanobis"},
        {"noise": 4.0, "scale": None, "fuzziness": 0.5},
        {"noise": 4.0, "scale": None, **POWER},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_noise_takes_twelve_far_intervals(settings, seed):
    rng = np.random.default_rng(seed)
    near, groups = groups_in_a_ring(rng)
    centers = np.vstack([near, all_around(rng, near[:12])])
    X = intervals.from_center_radius(centers, rng.uniform(0.2, 1, centers.shape))
    model = FuzzyKMeans(3, random_state=seed, **settings).fit(X)
    assert ari(groups, model.labels_[:120]) > 0.9
    assert (model.labels_[120:] == -1).all()
    assert (model.memberships_[120:].sum(axis=1) < 0.5).all()
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.is_outlier(X), model.labels_ == -1)


@pytest.mark.parametrize("settings", [{"noise": "auto"}, {"noise": 4.0, "scale": None}], ids=str)
@pytest.mark.parametrize("far", ["one clump", "two clumps", "one column"])
@pytest.mark.parametrize("seed", range(3))
def test_far_rows_that_lie_together_are_noise_too(far, settings, seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(132) % 3
    centers = rng.normal(size=(132, 5))
    centers[:, :2] += np.array([[0, 0], [8, 8], [16, 0]])[groups]
    centers[120:] += {
        "one clump": 60,
        "two clumps": np.repeat([60, -60], 6)[:, None],
        "one column": np.outer(rng.uniform(50, 200, 12), np.eye(5)[0]),
    }[far]
    X = intervals.from_center_radius(centers, rng.uniform(0.5, 1.5, centers.shape))
    labels = FuzzyKMeans(3, random_state=seed, **settings).fit_predict(X)
    assert ari(groups[:120], labels[:120]) > 0.9
    assert (labels[120:] == -1).all()


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("membership", ["entropy", "power", "crisp"])
def test_every_default_goes_on_after_a_far_row_is_set_aside(switches, membership):
    groups = np.arange(120) % 2
    near = np.random.default_rng(0).normal(8 * groups[:, None], size=(120, 2))
    switches = switches | ({"noise": "auto"} if "noise" in switches else {})
    model = FuzzyKMeans(2, membership=membership, random_state=0, **switches)
    assert ari(groups, model.fit_predict(np.vstack([near, [25, -10]]))[:120]) == 1


def test_medoids_are_different_rows_that_have_weight():
    X = np.random.default_rng(0).normal(size=(40, 2))
    weights = np.arange(40) % 2
    model = FuzzyKMeans(4, prototype="medoid", membership="power", fuzziness=5, init="random")
    model.set_params(random_state=0).fit(X, sample_weight=weights)
    assert len(set(model.medoid_indices_)) == 4
    assert weights[model.medoid_indices_].all()
    assert_allclose(model.cluster_centers_, X[model.medoid_indices_])


@pytest.mark.parametrize("membership", ["entropy", "power", "crisp"])
@pytest.mark.parametrize("singular", ["no", "a column twice", "flat clusters"])
def test_gustafson_kessel_finds_long_groups(membership, singular):
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    along = rng.normal(0, 10, 200)
    across = 3 * groups + rng.normal(0, 0.3, 200) * (singular != "flat clusters")
    X = np.c_[along + across, along - across]
    X = np.c_[X, 2 * X[:, 0]] if singular == "a column twice" else X
    model = FuzzyKMeans(2, membership=membership, metric="mahalanobis", random_state=0).fit(X)
    assert ari(groups, model.labels_) == 1
    assert_allclose(np.linalg.det(model.covariances_), 1, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("shape", [(3, 1), (4, 9), (5, 6, 2)])
def test_fewer_rows_than_columns(switches, shape):
    X = np.sort(np.random.default_rng(0).normal(size=shape))
    assert np.isfinite(FuzzyKMeans(3, random_state=0, **switches).fit(X).memberships_).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prototype": "medoid", "metric": "mahalanobis"}, "'medoid' cannot .*='mahalanobis'"),
        ({"noise": 1, "fuzziness": "balanced"}, "'balanced' cannot be combined with noise=1"),
        ({"noise": 0}, "noise must be"),
        ({"noise": True}, "noise must be"),
        ({"metric": "cosine"}, "metric must be"),
        ({"membership": Power(2), "fuzziness": 3}, "holds its own"),
        ({"membership": Power}, "not its class"),
        ({"membership": lambda d: d}, "must return Assignment"),
        ({"membership": lambda d: (d, d, d)}, "loss must have shape"),
        ({"membership": lambda d: (d, d, d[:, 0])}, "sum to over 1"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        FuzzyKMeans(**settings).fit(boxes(0)[0])


def test_a_rule_as_an_object_equals_the_rule_by_name():
    X = intervals.from_center_radius(*boxes(2))
    by_name = FuzzyKMeans(3, fuzziness=0.01, random_state=0).fit(X)
    as_object = FuzzyKMeans(3, membership=Entropy(0.01), random_state=0).fit(X)
    assert_array_equal(as_object.memberships_, by_name.memberships_)


def test_a_rule_of_ones_own_sets_the_pull():
    def absolute(d):  # Weiszfeld's weights, under which a prototype is the median
        root = np.sqrt(d) + 1e-6
        u, _, loss = Crisp()(root.copy())
        return Assignment(u, u / root, loss)

    X = np.random.default_rng(0).exponential(size=(51, 1))
    model = FuzzyKMeans(1, membership=absolute, init="random", random_state=0).fit(X)
    assert model.cluster_centers_.item() == pytest.approx(np.median(X), abs=1e-3)


def test_a_rule_of_ones_own_gets_no_negative_distance():
    least = []

    def watched(d):
        least.append(d.min())
        return Power(2.0)(d)

    FuzzyKMeans(3, membership=watched, random_state=0).fit(boxes(2)[0])
    assert min(least) == 0


def test_a_rule_that_gives_nan_stops_the_fit():
    def careless(d):
        u, pull, loss = Power(2.0)(d.copy())
        return Assignment(u, np.where(d < 1e-9, np.nan, pull), loss)

    with pytest.raises(ValueError, match="membership rule gave NaN or infinity in its pull"):
        FuzzyKMeans(3, membership=careless, random_state=0).fit(boxes(2)[0])
