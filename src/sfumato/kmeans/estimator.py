"""FuzzyKMeans: numbers and intervals."""

from dataclasses import replace
from functools import partial

from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source, TableLike, open_source
from sfumato._engine import starts
from sfumato._engine.arrays import Mask
from sfumato._engine.blocks import Blocks
from sfumato._engine.loop import Run
from sfumato._engine.search import ROUGH_TOL, Search
from sfumato._engine.threads import threads
from sfumato._estimator import FuzzyClusterer
from sfumato._settings import Seed, is_number, is_one_of, require
from sfumato.kmeans import corners, fuzziness
from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.method import Means, Prototypes
from sfumato.rules import Crisp, Entropy, Power, Rule

_SEEDINGS = {"k-means++": starts.kmeans_plus_plus, "random": starts.random_memberships}


class FuzzyKMeans(FuzzyClusterer):
    """Fuzzy clustering of numbers and intervals: EFC-ID and its relatives.

    With centres c and radii r, d = (1−w)²‖c − c_g‖² + w²‖r − r_g‖², and the default objective is
    Σ u·d + p Σ u·log u. X is a frame of numbers and pandas intervals, an (n, J, 2) array of bounds,
    or an (n, J) array of points, for which d = ‖c − c_g‖². Constant columns are ignored.

    Parameters
    ----------
    n_clusters : int
        The number of clusters, k.
    membership : {"entropy", "power", "crisp"}
        The rule of EFC-ID and EFC, of FKM, or of EC-ID.
    fuzziness : float, "auto" or "balanced"
        p > 0 or m > 1. With D the number of columns that vary, "auto" is p = 2W / (n·D), for W the
        loss of a crisp fit, or m = 1 + min(1, 2/D). "balanced" is the paper's V_PC = V_PE or, if
        the two leap past each other, the last value before they do.
    radius_weight : float or "auto"
        w in [0, 0.5], or Eq. 12.
    scale : {"range", "rms", None}
        Divide by the range of each variable, or by the root mean square of each centre and radius
        column, as the authors do.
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
    memberships_, labels_, objective_, objective_history_, n_iter_, converged_, stop_reason_
        See `fit`.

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
    _parameters: Prototypes
    _weights_are_counts = False

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        membership: str = "entropy",
        fuzziness: float | str = "auto",
        radius_weight: float | str = "auto",
        scale: str | None = "range",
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
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def make_rule(self, fuzziness: float) -> Rule:
        """The membership rule at a fuzziness. Override it to try a rule of your own."""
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
        with threads():
            source = open_source(X)
            schema = self._learn_schema(source)
            source = schema.conform(source)
            encoder = self._learn_encoder(source, schema)
            return fuzziness.critical_p(source.blocks(encoder.blocks), self._crisp_means(encoder))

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
        of_block = partial(corners.keeps_label, self._encoder.layout, self._coefficients[0])
        with threads():
            boxes = self._reopen(X).blocks(partial(corners.boxes, self._encoder))
            return boxes.stack(of_block, (), bool)

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters)
        settings.require_count("n_init", self.n_init)
        settings.require_option("membership", self.membership, ["entropy", "power", "crisp"])
        settings.require_option("scale", self.scale, ["range", "rms", None])
        if isinstance(self.init, str):
            settings.require_option("init", self.init, _SEEDINGS)
        p, least = self.fuzziness, self._least_fuzziness
        valid = is_one_of(p, ["auto", "balanced"]) or (is_number(p) and p > least)
        require(valid, "fuzziness", p, f"'auto', 'balanced' or above {least}")
        w = self.radius_weight
        valid = is_one_of(w, ["auto"]) or (is_number(w) and 0 <= w <= 0.5)
        require(valid, "radius_weight", w, "'auto' or a number from 0 to 0.5")

    @property
    def _least_fuzziness(self) -> int:
        return 1 if self.membership == "power" else 0

    def _learn_schema(self, source: Source) -> Schema:
        return Schema.of_measurements(source)

    def _learn_encoder(self, source: Source, schema: Schema) -> IntervalEncoder:
        return IntervalEncoder.learn(source, schema, self.scale, self.n_clusters)

    def _crisp_means(self, encoder: IntervalEncoder) -> Means:
        w: float | None
        if not encoder.has_intervals:
            w = 0.0
        elif self.radius_weight != "auto":
            w = float(self.radius_weight)
        elif encoder.centers_are_idle or not encoder.layout.n_radii:
            w = 0.5  # for constant centres, Eq. 12 would give 0 and discard the radii too
        else:
            w = None
        return Means(Crisp(), encoder.layout, w, encoder.gain)

    def _solve(self, blocks: Blocks) -> tuple[Means, Run]:
        crisp = self._crisp_means(self._encoder)
        search = self._search(blocks, crisp)

        def means_at(value: float) -> Means:
            return replace(crisp, rule=self.make_rule(value))

        crisp_run = None
        if self.membership == "crisp":
            self.fuzziness_ = 0.0
        elif is_number(self.fuzziness):
            self.fuzziness_ = float(self.fuzziness)
        elif self.membership == "power":
            self.fuzziness_ = fuzziness.default_m(crisp)
        else:
            crisp_run = replace(search, tol=max(self.tol, ROUGH_TOL)).run(crisp)
            self.fuzziness_ = fuzziness.default_p(crisp, crisp_run)
        if self.fuzziness == "balanced" and self.membership != "crisp" and self.n_clusters > 1:
            least = self._least_fuzziness
            self.fuzziness_ = fuzziness.balanced(search, means_at, self.fuzziness_, least)

        means = means_at(self.fuzziness_)
        if crisp_run and self.fuzziness == "auto":
            return means, search.finish(means, crisp.coefficients(crisp_run.sums))
        return means, search.run(means)

    def _search(self, blocks: Blocks, means: Means) -> Search:
        k, rng = self.n_clusters, settings.generator(self.random_state)
        init = self.init
        seeding = _SEEDINGS[init] if isinstance(init, str) else self._given_seeds(init, k)[1]
        return Search.prepare(blocks, means, k, seeding, self.n_init, rng, self.max_iter, self.tol)

    def _describe(self, source: Source, run: Run) -> None:
        self.cluster_centers_, self.cluster_radii_ = self._encoder.decode(self._parameters)
        self.radius_weight_ = self._parameters.radius_weight.item()

    def _doubts(self, run: Run) -> list[str]:
        doubts = super()._doubts(run)
        if self._method.has_merged(run.sums, self._coefficients):
            advice = "Lower the fuzziness, or ask for fewer clusters."
            doubts.insert(0, f"Some prototypes merged. {advice}")
        return doubts
