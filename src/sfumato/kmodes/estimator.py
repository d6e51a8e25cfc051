"""FuzzyKModes: categories."""

from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.schema import Schema
from sfumato._columns.sources import Source, TableLike
from sfumato._engine import starts
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Blocks
from sfumato._engine.loop import Run
from sfumato._engine.onehot import worth_packing
from sfumato._engine.search import Search
from sfumato._estimator import FuzzyClusterer
from sfumato._settings import Seed, is_number, is_one_of, require
from sfumato.kmodes import equations
from sfumato.kmodes.features import CategoryEncoder
from sfumato.kmodes.method import Clusters, Counts, Modes, MultivariateModes, WithoutVotes
from sfumato.kmodes.racing import race
from sfumato.rules import Power

_SEEDINGS = {
    "auto": starts.cao,
    "cao": starts.cao,
    "k-means++": starts.kmeans_plus_plus,
    "random": starts.random_rows,
}


class FuzzyKModes(FuzzyClusterer):
    """Fuzzy clustering of categories: the eight variants of the MFWKM-PD paper, as three switches.

    The objective is Σ u^α·w_l·d(x_l, cluster). X holds text, numbers, booleans or pandas
    categories. A missing cell is a category of its own, and an unseen one favours no cluster.
    Constant columns and identifiers are ignored. The default is FWKM-PD.

    Parameters
    ----------
    n_clusters : int
        The number of clusters, k.
    distance : {"probabilistic", "hamming"}
        To smoothed frequencies (Eq. 23), or to modes (Eq. 5).
    weighted : bool
        Whether attributes get Gini weights (Eq. 10).
    multivariate : bool
        Whether a row has a membership for each attribute (Eq. 26).
    fuzziness : float
        α > 1.
    within_share : float
        a in [0, 1], the part of a weight that comes from within clusters.
    init : "auto", "cao", "k-means++", "random" or table
        How to pick the k rows to begin from, or those rows in the data's own labels. "auto" is
        Cao's start, unless a random one ends clearly lower.
    n_init : int or "auto"
        The number of starts. "auto" is 10 or, if `init` is "auto" too, up to 33, of which most stop
        early (but 1 for MFKM-PD and MFWKM-PD). Cao's start alone, and given rows are one start.
    max_iter : int
        The most passes that a start makes.
    tol : float
        Stop when a pass moves no cluster by this much. At 0, every pass is made.
    random_state : int, generator or None
        Seeds the starts. Under init="auto", None is a fixed seed.

    Attributes
    ----------
    modes_, category_probabilities_, attribute_weights_
        The clusters, in the data's own labels.
    ignored_columns_ : dict
        The reason for each column that was left out.
    memberships_, labels_, objective_, objective_history_, n_iter_, converged_, stop_reason_
        See `fit`.

    References
    ----------
    Kuo, Cendana, Nguyen and Zulvia (2024), doi:10.5614/itbj.ict.res.appl.2023.18.2.2. Its equations
    are in `sfumato.kmodes.equations`.

    Examples
    --------
    >>> pets = [["fur", "barks"]] * 3 + [["fur", "purrs"]] + [["feathers", "sings"]] * 3
    >>> FuzzyKModes(2).fit(pets).modes_.to_numpy().tolist()
    [['fur', 'barks'], ['feathers', 'sings']]
    """

    VARIANTS = ("FKM", "FWKM", "FKM-PD", "FWKM-PD", "MFKM", "MFWKM", "MFKM-PD", "MFWKM-PD")
    _encoder: CategoryEncoder
    _method: Modes
    _parameters: Clusters

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        distance: str = "probabilistic",
        weighted: bool = True,
        multivariate: bool = False,
        fuzziness: float = 1.1,
        within_share: float = 0.1,
        init: str | TableLike = "auto",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.weighted = weighted
        self.multivariate = multivariate
        self.fuzziness = fuzziness
        self.within_share = within_share
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @classmethod
    def variant(cls, name: str, n_clusters: int = 2, **parameters: object) -> Self:
        """One of the paper's variants, by its name.

        Parameters
        ----------
        name : str
            One of `VARIANTS`.
        n_clusters : int
            The number of clusters.
        **parameters
            Any other settings.

        Returns
        -------
        FuzzyKModes

        Examples
        --------
        >>> FuzzyKModes.variant("MFKM", n_clusters=3)
        FuzzyKModes(distance='hamming', multivariate=True, n_clusters=3, weighted=False)
        """
        settings.require_option("The variant", name, cls.VARIANTS)
        return cls(
            n_clusters,
            distance="probabilistic" if name.endswith("-PD") else "hamming",
            weighted="W" in name,
            multivariate=name.startswith("M"),
            **parameters,  # type: ignore[arg-type]
        )

    @property
    def modes_(self) -> pd.DataFrame:
        """Each cluster's mode (Eq. 25), k × m. An identifier has none."""
        check_is_fitted(self)
        schema = self._schema
        codes = self._modes - self._encoder.slots.firsts
        modes = np.full((len(codes), len(schema.names)), None)
        for at, label in schema.constants.items():
            modes[:, at] = label
        for (at, labels), column in zip(schema.labels.items(), codes.T, strict=True):
            for cluster, code in enumerate(column):
                modes[cluster, at] = labels[code]
        return pd.DataFrame(modes, columns=schema.names).infer_objects().rename_axis("cluster")

    @property
    def category_probabilities_(self) -> pd.DataFrame:
        """Smoothed frequencies (Eq. 19): a row for each category, a column for each cluster."""
        check_is_fitted(self)
        schema = self._schema
        pairs = [(schema.names[at], label) for at in schema.labels for label in schema.labels[at]]
        index = pd.MultiIndex.from_tuples(pairs, names=["attribute", "category"])
        p = self._probabilities[:, self._encoder.slots.known]
        return pd.DataFrame(p.T, index=index).rename_axis(columns="cluster")

    @property
    def attribute_weights_(self) -> pd.Series:
        """Gini weights (Eq. 10), or equal ones if not `weighted`. They sum to 1."""
        check_is_fitted(self)
        names, used = self._schema.names, list(self._schema.labels)
        fitted = self._parameters.attribute_weights
        w = np.zeros(len(names))
        w[used] = 1 / len(used) if fitted is None else fitted[0]
        return pd.Series(w, index=names, name="weight").rename_axis("attribute")

    def attribute_memberships(self, X: TableLike) -> Floats:
        """Each row's membership u[i, j, l] of each cluster, for each attribute (Eq. 26).

        A variant that is not multivariate spreads a membership evenly over the attributes.

        Parameters
        ----------
        X : table
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n, k, m)
            It sums over attributes to `predict_proba`.
        """
        check_is_fitted(self)
        n_columns = len(self._schema.names)
        of_block = partial(_attribute_memberships, list(self._schema.labels), n_columns)
        return self._per_row(X, of_block, (self._coefficients.shape[1], n_columns))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters)
        settings.require_count("n_init", self.n_init, or_auto=True)
        settings.require_option("distance", self.distance, ["probabilistic", "hamming"])
        if isinstance(self.init, str):
            settings.require_option("init", self.init, _SEEDINGS)
        for name in ("weighted", "multivariate"):
            switch = getattr(self, name)
            require(isinstance(switch, bool | np.bool_), name, switch, "True or False")
        alpha, a = self.fuzziness, self.within_share
        require(is_number(alpha) and alpha > 1, "fuzziness", alpha, "a number above 1")
        require(is_number(a) and 0 <= a <= 1, "within_share", a, "a number from 0 to 1")

    def _learn_schema(self, source: Source) -> Schema:
        return Schema.of_categories(source)

    def _learn_encoder(self, source: Source, schema: Schema) -> CategoryEncoder:
        packed_levels = 1 if self.multivariate else worth_packing(source.n_rows)
        return CategoryEncoder(schema, packed_levels, self.n_clusters)

    def _solve(self, blocks: Blocks) -> tuple[Modes, Run]:
        method = (MultivariateModes if self.multivariate else Modes)(
            rule=Power(self.fuzziness),
            slots=self._encoder.slots,
            probabilistic=self.distance == "probabilistic",
            weighted=self.weighted,
            within_share=self.within_share,
        )
        seeding = _SEEDINGS[self.init] if isinstance(self.init, str) else self._given_modes()
        # Cao's start is not random, so neither is its sample of a large table.
        rng = settings.generator(0 if seeding is starts.cao else self.random_state)
        n_starts = None if self.n_init == "auto" else int(self.n_init)
        needs_votes = self.multivariate or not method.probabilistic
        lean = method if needs_votes else WithoutVotes(**vars(method))
        search = Search.prepare(
            blocks, lean, self.n_clusters, seeding, n_starts or 10, rng, self.max_iter, self.tol
        )
        if not is_one_of(self.init, ["auto"]):
            return method, search.run(method)

        rng = settings.generator(0 if self.random_state is None else self.random_state)
        if self.multivariate and method.probabilistic:
            n_starts = n_starts or 1  # these drift, so that their objective does not rank starts
        run = race(search, lean, n_starts, rng)
        if isinstance(lean, WithoutVotes):
            run = replace(run, sums=lean.with_votes(search.blocks, run.sums))
        return method, run

    def _given_modes(self) -> Floats:
        table, seeds = self._given_seeds(self.init, self.n_clusters)
        is_unseen = seeds[:, 1:][:, ~self._encoder.slots.known]
        if is_unseen.any():
            row, attribute = np.argwhere(is_unseen)[0]
            at = list(self._schema.labels)[attribute]
            table.refuse(at, row, f"of init holds {table.columns[at][row]!r}, which X does not")
        return seeds

    def _embedded_prototypes(self, points: Floats, memberships: Floats) -> Floats:
        slots = self._encoder.slots
        if self._method.probabilistic:
            categories = self._probabilities
        else:
            categories = 1 - equations.hamming_distance(self._modes, slots)
        features = np.column_stack([np.ones(len(categories)), categories])
        return self._method.coordinates(features, self._parameters)

    def _describe(self, source: Source, run: Run) -> None:
        counts = Counts.of(run.sums)
        self._modes = self._method.modes(counts)[0]
        self._probabilities = self._method.probabilities(counts.hard, counts.sizes)[0]


def _attribute_memberships(
    positions: list[int], n_columns: int, method: Modes, coefficients: Floats, block: Block
) -> Floats:
    u = np.zeros((len(block), coefficients.shape[1], n_columns))
    u[..., positions] = method.attribute_memberships(block, coefficients)[0].transpose(2, 0, 1)
    return u
