"""FuzzyKMeans: numbers and intervals."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr
from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.sources import Source, open_source
from sfumato._engine import starts
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Rows
from sfumato._engine.loop import Run
from sfumato._engine.search import ROUGH_TOL, Search
from sfumato._engine.threads import threads
from sfumato._estimator import FuzzyClusterer
from sfumato._settings import is_number, is_one_of, require
from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.model import Means
from sfumato.rules import Crisp, Entropy, Power, Rule

_STARTS = {"k-means++": starts.kmeans_plus_plus, "random": starts.random_memberships}


class FuzzyKMeans(FuzzyClusterer):
    """Fuzzy clustering of numbers and intervals: EFC-ID and its relatives.

    With centres c and radii r, d = (1−w)²‖c − c_g‖² + w²‖r − r_g‖², and the default objective is
    Σ u·d + p Σ u·log u. X is a frame of numbers and pandas intervals, an (n, J, 2) array of bounds,
    or an (n, J) array of points, for which d = ‖c − c_g‖². Constant columns are ignored.

    Parameters
    ----------
    n_clusters : int
    membership : "entropy" (EFC-ID and EFC), "power" (FKM) or "crisp" (EC-ID)
    fuzziness : p > 0, m > 1, "auto" or "balanced"
        With D the number of columns that vary, "auto" is p = 2W / (n·D), for W the loss of a crisp
        fit, or m = 1 + min(1, 2/D). "balanced" is the paper's V_PC = V_PE or, if
        the two leap past each other, the last value before they do.
    radius_weight : w in [0, 0.5], or "auto" for Eq. 12
    scale : "range" of each variable, "rms" of each centre and radius column, or None
    init : "k-means++", "random" memberships, or k rows like those of X
    n_init : number of starts
    max_iter, tol : stop when a pass moves no cluster by `tol`; ``tol=0`` makes `max_iter` passes
    random_state : seed or generator

    Attributes
    ----------
    cluster_centers_, cluster_radii_ : (k, J), in the input's units
    radius_weight_, fuzziness_ : the w and the p or m in use (0 for crisp)

    Examples
    --------
    >>> bounds = [[[1, 3]], [[2, 4]], [[10, 16]], [[11, 17]]]
    >>> model = FuzzyKMeans(2, random_state=0).fit(bounds)
    >>> model.labels_, model.cluster_centers_.ravel(), model.cluster_radii_.ravel()
    (array([0, 0, 1, 1]), array([ 2.5, 13.5]), array([1., 3.]))
    """

    _encoder: IntervalEncoder
    _prototypes: Means
    _weights_are_counts = False

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        membership: str = "entropy",
        fuzziness: float | str = "auto",
        radius_weight: float | str = "auto",
        scale: str | None = "range",
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Any = None,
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

    def critical_fuzziness(self, X: Any) -> float:
        """The p above which prototypes at the mean stay there: 2·λ_max(cov[(1−w₀)C, w₀R]).

        Here w₀ is w for a single cluster. It follows `scale` and `radius_weight`, and needs no fit.

        >>> round(FuzzyKMeans(scale=None).critical_fuzziness([[-1.0], [1.0]]), 6)
        2.0
        """
        self._check_settings()
        with threads():
            source = open_source(X)
            encoder = self._learn_encoder(source)
            rows, means = source.rows(encoder.rows), self._means(encoder, Crisp())
            products: Floats = rows.reduce(lambda block: block.sums(block.dense), add)
        factors = means.coordinates(np.ones((1, products.shape[1])), products[None, :1])[0]
        covariance = products[1 : len(factors) + 1, 1:-2] * np.outer(factors, factors) / len(rows)
        return 2 * float(np.linalg.eigvalsh(covariance).max(initial=0))

    def is_label_stable(self, X: Any) -> Any:
        """True where a row keeps its cluster wherever in its intervals its true value lies.

        With radii held, d_b − d_a is linear in the centre, so its least value over the box is its
        value at the centre less Σ |slope|·radius.

        >>> model = FuzzyKMeans(2, random_state=0).fit([[0.0], [1.0], [9.0], [10.0]])
        >>> model.is_label_stable([[[2.0, 4.0]], [[2.0, 6.0]]])
        array([ True, False])
        """
        check_is_fitted(self)
        with threads():
            rows = self._reopen(X).rows(partial(self._encoder.rows, with_reach=True))
            return rows.stack(partial(_keeps_label, self._table[0]), (), bool)

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters)
        settings.require_count("n_init", self.n_init)
        settings.require_option("membership", self.membership, ["entropy", "power", "crisp"])
        settings.require_option("scale", self.scale, ["range", "rms", None])
        if isinstance(self.init, str):
            settings.require_option("init", self.init, _STARTS)
        p: Any = self.fuzziness
        valid = is_one_of(p, ["auto", "balanced"]) or (is_number(p) and p > self._least_fuzziness)
        require(valid, "fuzziness", p, f"'auto', 'balanced' or above {self._least_fuzziness}")
        w: Any = self.radius_weight
        valid = is_one_of(w, ["auto"]) or (is_number(w) and 0 <= w <= 0.5)
        require(valid, "radius_weight", w, "'auto' or a number from 0 to 0.5")

    @property
    def _least_fuzziness(self) -> int:
        return int(self.membership == "power")

    def _learn_encoder(self, source: Source) -> IntervalEncoder:
        return IntervalEncoder.learn(source, self.scale, self.n_clusters)

    def _means(self, encoder: IntervalEncoder, rule: Rule) -> Means:
        weight = None if self.radius_weight == "auto" else float(self.radius_weight)
        if not encoder.has_intervals:
            weight = 0.0
        elif weight is None and (encoder.centers_are_idle or not encoder.n_radii):
            weight = 0.5  # for constant centres, Eq. 12 would give 0 and discard the radii too
        return Means(rule, encoder.n_centers, encoder.n_radii, weight, encoder.gain)

    def _solve(self, rows: Rows) -> tuple[Means, Run]:
        k, rng = self.n_clusters, settings.generator(self.random_state)
        crisp = self._means(self._encoder, Crisp())
        start = (
            _STARTS[self.init] if isinstance(self.init, str) else self._given_seeds(self.init, k)[1]
        )
        search = Search.prepare(rows, crisp, k, start, self.n_init, rng, self.max_iter, self.tol)
        n_columns, solve = max(len(self._encoder.kept), 1), search.run

        def at(fuzziness: float) -> Means:
            return replace(crisp, rule=self.make_rule(fuzziness))

        if self.membership == "crisp":
            fuzziness = 0.0
        elif not isinstance(self.fuzziness, str):
            fuzziness = float(self.fuzziness)
        elif self.membership == "power":
            # Near a boundary this is as soft as the default p, and it stays below the critical m.
            fuzziness = 1 + min(1, 2 / n_columns)
        else:
            hard = replace(search, tol=max(self.tol, ROUGH_TOL)).run(crisp)
            totals = hard.sums[0].sum(axis=0)
            loss, rounding = hard.history[-1], 1e-15 * crisp.gain * (totals[-2:].sum() or 1)
            loss = loss if loss > rounding else 1e-9 * rounding  # a perfect fit stays crisp
            fuzziness = float(2 * loss / (totals[0] * n_columns))
            if self.fuzziness == "auto":
                solve = partial(search.finish, table=crisp.table(hard.sums))
        if self.fuzziness == "balanced" and self.membership != "crisp" and k > 1:
            fuzziness = _balance(search, at, fuzziness, self._least_fuzziness)
        self.fuzziness_ = fuzziness
        return at(fuzziness), solve(at(fuzziness))

    def _describe(self, source: Source) -> None:
        means = self._prototypes.means(self._sums)[0]
        self.cluster_centers_, self.cluster_radii_ = self._encoder.decode(means)
        self.radius_weight_ = float(self._prototypes.radius_weight(self._sums)[0])

    def _doubts(self, run: Run) -> list[str]:
        doubts = super()._doubts(run)
        if self._prototypes.merged(run.sums):
            doubts.insert(
                0, "Some prototypes merged. Lower the fuzziness, or ask for fewer clusters."
            )
        return doubts


def _balance(search: Search, at: Callable[[float], Means], guess: float, least: float) -> float:
    """The fuzziness at which V_PC = V_PE, sought on the log of its excess over the least."""
    gaps: dict[float, float] = {}

    def gap(log_excess: float) -> float:
        if log_excess not in gaps:
            means = at(least + np.exp(log_excess))
            run = search.run(means)
            of_block = partial(_coefficient_less_entropy, means, means.table(run.sums))
            gaps[log_excess] = search.rows.reduce(of_block, add) / run.sums[..., 0].sum()
        return gaps[log_excess]

    here = float(np.log(guess - least))
    step = 1.0 if gap(here) > 0 else -1.0
    while gap(here) * gap(here + step) > 0:
        here += step
        if len(gaps) > 100:
            raise ValueError("fuzziness='balanced' found no value at which V_PC = V_PE.")
    root = brentq(gap, here, here + step, xtol=1e-5)
    # Where the best partition changes, the indices can leap past each other: keep the crisp side.
    return least + float(np.exp(max(x for x in gaps if gaps[x] >= 0 and x < root + 1e-4)))


def _coefficient_less_entropy(means: Means, table: Floats, block: Block) -> float:
    u = means.memberships(block, table)
    return float(block.weigh(u * u - entr(u)).sum())


def _keeps_label(table: Floats, block: Block) -> Any:
    features, reach = np.split(block.dense, [table.shape[1]])
    distances, slopes = table @ features, table[:, 1 : 1 + len(reach)]
    labels, stable = distances.argmin(axis=0), np.empty(len(block), dtype=bool)
    for own in range(len(table)):
        rows = labels == own
        worst = distances[:, rows] - abs(slopes - slopes[own]) @ reach[:, rows]
        stable[rows] = worst.argmin(axis=0) == own
    return stable
