"""FuzzyKMeans: numbers and intervals."""

from functools import partial

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source, TableLike, open_source
from sfumato._engine import starts
from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.loop import Run
from sfumato._engine.search import Search
from sfumato._engine.threads import threads
from sfumato._estimator import FuzzyClusterer, labels_of
from sfumato._rows.data_rows import DataRows
from sfumato._settings import Seed, is_number, is_one_of, require
from sfumato.kmeans import corners, fuzziness
from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.fitting import Plan
from sfumato.kmeans.gustafson_kessel import Ellipsoids, GustafsonKessel
from sfumato.kmeans.medoids import Medoids
from sfumato.kmeans.method import Means, Prototypes
from sfumato.rules import Crisp, Entropy, OwnRule, Power, Rule, check_rule

_SEEDINGS = {"k-means++": starts.kmeans_plus_plus, "random": starts.random_memberships}
_KINDS = {
    ("mean", "euclidean"): Means,
    ("medoid", "euclidean"): Medoids,
    ("mean", "mahalanobis"): GustafsonKessel,
}
_PLAIN = {"noise": None, "prototype": "mean", "metric": "euclidean"}


class FuzzyKMeans(FuzzyClusterer):
    """Fuzzy clustering of numbers and intervals: EFC-ID and its relatives.

    With centres c and radii r, d = (1−w)²‖c − c_g‖² + w²‖r − r_g‖², and the default objective is
    Σ u·d + p Σ u·log u. X is a frame of numbers and pandas intervals, an (n, J, 2) array of bounds,
    or an (n, J) array of points, for which d = ‖c − c_g‖². Constant columns are ignored.
    So are a frame's identifiers, dates and free text, and its columns `x_min` and `x_max` are one
    interval: the J columns of the results are those that are left.

    By default a few far rows take no part in the fit, though they get labels and memberships like
    any other. Give a fuzziness or a scale for the plain published method.

    Parameters
    ----------
    n_clusters : int
        The number of clusters, k.
    membership : {"entropy", "power", "crisp"} or a rule
        The rule of EFC-ID and EFC, of FKM, or of EC-ID. For one of your own see `sfumato.rules`;
        it holds its own fuzziness.
    fuzziness : float, "auto" or "balanced"
        p > 0 or m > 1. With D the number of columns that vary, "auto" is p = 2W / (n·D), for W the
        loss of a crisp fit, or m = 1 + min(1, 2/D). "balanced" is the paper's V_PC = V_PE or, if
        the two leap past each other, the last value before they do.
    radius_weight : float or "auto"
        w in [0, 0.5], or Eq. 12.
    scale : {"auto", "range", "rms", None}
        Divide by the range of each variable, or by the root mean square of each centre and radius
        column, as the authors do. "auto" is the range without far rows, and counts a two-valued
        column by its correlation with the others. Given a fuzziness and no noise, it is "range".
    noise : float, "auto" or None
        δ, the distance of Davé's noise cluster from every row, in the scaled units of √d.
        Memberships then sum to less than 1, and rows beyond δ of every prototype get the label −1.
        "auto" is the `outlier_distance_` of a crisp fit without the far rows.
    prototype : {"mean", "medoid"}
        Whether a prototype is a weighted mean, or one of the rows.
    metric : {"euclidean", "mahalanobis"}
        The second is Gustafson and Kessel's: each cluster has its own covariance of determinant 1,
        for its centres and for its radii.
    init : "k-means++", "random" or table
        How to begin: from rows far apart, from random memberships, or from k rows like those of X.
    n_init : int
        The number of starts.
    max_iter : int
        The most passes that a start makes.
    tol : float
        Stop when a pass moves no cluster by this much. At 0, every pass is made.
    random_state : int, generator or None
        Seeds the starts.

    Attributes
    ----------
    cluster_centers_, cluster_radii_ : ndarray of shape (k, J)
        The prototypes, in the input's units.
    radius_weight_, fuzziness_ : float
        The w, and the p or m, in use. The fuzziness of a crisp fit is 0.
    outlier_distance_ : float
        The √d beyond which `is_outlier` marks a row. With noise it is the δ in use.
    medoid_indices_ : ndarray of shape (k,) or None
        The positions in X of the rows that are the medoids.
    covariances_, radius_covariances_ : ndarray of shape (k, J, J) or None
        Gustafson and Kessel's shapes, in the input's units, with determinant 1 over the columns
        that vary.
    memberships_, labels_, objective_, objective_history_, n_iter_, converged_, stop_reason_
        See `fit`. The objective leaves out any rows that were set aside.

    References
    ----------
    Fordellone, De Benedictis, Bruzzese and Chiodini (2023), doi:10.3390/app13042191. Its equations
    are in `sfumato.kmeans.equations`.

    Examples
    --------
    >>> bounds = [[[1, 3]], [[2, 4]], [[10, 16]], [[11, 17]]]
    >>> model = FuzzyKMeans(2, random_state=0).fit(bounds)
    >>> model.labels_, model.cluster_centers_.ravel(), model.cluster_radii_.ravel()
    (array([0, 0, 1, 1]), array([ 2.5, 13.5]), array([1., 3.]))
    """

    _encoder: IntervalEncoder
    _method: Means
    _parameters: Prototypes | Ellipsoids
    _weights_are_counts = False
    _takes_gaps = False

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        membership: str | Rule = "entropy",
        fuzziness: float | str = "auto",
        radius_weight: float | str = "auto",
        scale: str | None = "auto",
        noise: float | str | None = None,
        prototype: str = "mean",
        metric: str = "euclidean",
        init: str | TableLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.membership = membership
        self.fuzziness = fuzziness
        self.radius_weight = radius_weight
        self.scale = scale
        self.noise = noise
        self.prototype = prototype
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def make_rule(self, fuzziness: float) -> Rule:
        """The membership rule at a fuzziness."""
        if isinstance(self.membership, Crisp | Entropy | Power):
            return self.membership
        if not isinstance(self.membership, str):
            return OwnRule(self.membership)
        if self.membership == "crisp":
            return Crisp()
        return Entropy(fuzziness) if self.membership == "entropy" else Power(fuzziness)

    def critical_fuzziness(self, X: TableLike) -> float:
        """The p above which prototypes at the mean stay there: 2·λ_max(cov[(1−w₀)C, w₀R]).

        Here w₀ is w for a single cluster. It follows `scale` and `radius_weight`, and needs no fit.

        Parameters
        ----------
        X : table
            Numbers or intervals.

        Returns
        -------
        float

        Examples
        --------
        >>> round(FuzzyKMeans(scale=None).critical_fuzziness([[-1.0], [1.0]]), 6)
        2.0
        """
        self._check_settings()
        self._require_plain("critical_fuzziness", "noise", "prototype", "metric")
        with threads():
            source = open_source(X)
            schema = self._learn_schema(source)
            source = schema.conform(source)
            plan = self._plan(schema)
            encoder = plan.learn_encoder(source)
            return fuzziness.critical_p(source.blocks(encoder.blocks), plan.crisp_means(encoder))

    def is_outlier(self, X: TableLike) -> Mask:
        """Whether each row is farther than `outlier_distance_` from every prototype.

        That is three times the distance that holds three quarters of the widest cluster's rows, or
        δ if there is a noise cluster.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of bool, of shape (n,)

        Examples
        --------
        >>> X = [[x] for x in [*range(10), *range(50, 60), -999]]
        >>> model = FuzzyKMeans(2, random_state=0).fit(X)
        >>> model.cluster_centers_.ravel(), model.is_outlier([[3], [55], [-999], [55_000]])
        (array([ 4.5, 54.5]), array([False, False,  True,  True]))
        """
        check_is_fitted(self)
        return self._per_row(X, partial(_is_beyond, self.outlier_distance_**2), (), bool)

    def is_label_stable(self, X: TableLike) -> Mask:
        """Whether each row keeps its cluster wherever in its intervals its true value lies.

        With radii held, d_b − d_a is linear in the centre, so its least value over the box is its
        value at the centre less Σ |slope|·radius.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of bool, of shape (n,)

        Examples
        --------
        >>> model = FuzzyKMeans(2, random_state=0).fit([[0.0], [1.0], [9.0], [10.0]])
        >>> model.is_label_stable([[[2.0, 4.0]], [[2.0, 6.0]]])
        array([ True, False])
        """
        check_is_fitted(self)
        self._require_plain("is_label_stable", "noise", "metric")
        of_block = partial(corners.keeps_label, self._encoder.layout, self._coefficients[0])
        with threads():
            rows = self._reopen(X)
            boxes = rows.source.blocks(partial(corners.boxes, self._encoder))
            return rows.for_every_row(boxes.stack(of_block, (), bool))

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters)
        settings.require_count("n_init", self.n_init)
        settings.require_option("scale", self.scale, ["auto", "range", "rms", None])
        settings.require_option("prototype", self.prototype, ["mean", "medoid"])
        settings.require_option("metric", self.metric, ["euclidean", "mahalanobis"])
        if isinstance(self.init, str):
            settings.require_option("init", self.init, _SEEDINGS)
        p, least = self.fuzziness, fuzziness.least(self.membership)
        valid = is_one_of(p, ["auto", "balanced"]) or (is_number(p) and p > least)
        require(valid, "fuzziness", p, f"'auto', 'balanced' or above {least}")
        w = self.radius_weight
        valid = is_one_of(w, ["auto"]) or (is_number(w) and 0 <= w <= 0.5)
        require(valid, "radius_weight", w, "'auto' or a number from 0 to 0.5")
        delta = self.noise
        valid = is_one_of(delta, [None, "auto"]) or (is_number(delta) and 0 < delta < 1e150)
        require(valid, "noise", delta, "None, 'auto' or a distance above 0")

        if callable(self.membership):
            check_rule(self.membership)
            require(p == "auto", "fuzziness", p, "left at 'auto', as the rule holds its own")
        else:
            valid = is_one_of(self.membership, ["entropy", "power", "crisp"])
            require(valid, "membership", self.membership, "'entropy', 'power', 'crisp' or a rule")
        if p == "balanced":  # its two indices are for memberships that sum to 1
            self._require_plain("fuzziness='balanced'", "noise")
        if self.prototype == "medoid":  # a covariance is about a mean
            self._require_plain("prototype='medoid'", "metric")

    def _require_plain(self, what: str, *switches: str) -> None:
        for name in switches:
            if (value := getattr(self, name)) != _PLAIN[name]:
                raise ValueError(f"{what} cannot be combined with {name}={value!r}.")

    def _learn_schema(self, source: Source) -> Schema:
        return Schema.of_measurements(source)

    def _plan(self, schema: Schema) -> Plan:
        return Plan(
            n_clusters=self.n_clusters,
            membership=self.membership,
            fuzziness=self.fuzziness,
            radius_weight=self.radius_weight,
            scale=self.scale,
            noise=self.noise,
            kind=_KINDS[self.prototype, self.metric],
            draws_seeds=isinstance(self.init, str),
            make_rule=self.make_rule,
            make_search=self._search,
            schema=schema,
        )

    def _search(self, blocks: Blocks, encoder: IntervalEncoder, means: Means) -> Search:
        k, init, rng = self.n_clusters, self.init, settings.generator(self.random_state)
        self._encoder = encoder  # which encodes the given seeds
        seeding = _SEEDINGS[init] if isinstance(init, str) else self._given_seeds(init, k)[1]
        return Search.prepare(
            blocks,
            means,
            k,
            seeding,
            self.n_init,
            rng,
            self.max_iter,
            self.tol,
            samples_early=seeding is starts.kmeans_plus_plus,
        )

    def _train(self, source: Source) -> tuple[Blocks, Means, Run]:
        fit = self._plan(self._schema).fit(source)
        self._encoder = fit.encoder
        self._has_merged = fit.spreads.have_merged()
        self.fuzziness_ = fit.fuzziness
        self.outlier_distance_ = fit.method.noise or float(np.sqrt(fit.spreads.reach()))
        self.medoid_indices_ = None
        if isinstance(fit.method, Medoids):
            self.medoid_indices_ = fit.method.positions(fit.blocks, fit.run.sums)
        return fit.blocks, fit.method, fit.run

    def _follow_whole_table(self, rows: DataRows) -> None:
        if self.medoid_indices_ is not None:
            self.medoid_indices_ = rows.positions[self.medoid_indices_]

    def _label(self, source: Source, blocks: Blocks) -> Ints:
        if self.noise is None:
            return super()._label(source, blocks)
        return blocks.stack(partial(labels_of, self._method, self._coefficients), (), np.intp)

    def _describe(self, source: Source, run: Run) -> None:
        self._decode()

    def _decode(self) -> None:
        """Set the attributes that give the parameters in the data's units."""
        parameters = self._parameters
        self.cluster_centers_, self.cluster_radii_ = self._encoder.decode(
            parameters.centers[0], parameters.radii[0]
        )
        self.radius_weight_ = parameters.radius_weight.item()
        self.covariances_ = self.radius_covariances_ = None
        if isinstance(parameters, Ellipsoids):
            self.covariances_, self.radius_covariances_ = self._encoder.decode_shapes(
                parameters.center_shapes[0], parameters.radius_shapes[0]
            )

    def _embedded_prototypes(self, points: Floats, memberships: Floats) -> Floats:
        centers, radii, w = self._parameters[:3]
        return self._method.weigh(centers[0], radii[0], w.item())

    def _doubts(self, run: Run) -> list[str]:
        doubts = super()._doubts(run)
        if self._has_merged:
            advice = "Lower the fuzziness, or ask for fewer clusters."
            doubts.insert(0, f"Some prototypes merged. {advice}")
        return doubts


def _is_beyond(reach: float, method: Means, coefficients: Floats, block: Block) -> Mask:
    return ~(method.distances(block, coefficients)[0].min(axis=0) <= reach)
