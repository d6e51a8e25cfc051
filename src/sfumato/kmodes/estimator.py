"""FuzzyKModes: categories."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sfumato import _settings as settings
from sfumato._columns.coding import CategoryEncoder
from sfumato._columns.sources import Source
from sfumato._columns.survey import add_each, survey_levels
from sfumato._engine import starts
from sfumato._engine.arrays import Floats
from sfumato._engine.blocks import Block, Rows
from sfumato._engine.loop import Run
from sfumato._engine.search import Search
from sfumato._estimator import FuzzyClusterer
from sfumato._settings import is_number, require
from sfumato.kmodes.model import HARD, Modes, MultivariateModes
from sfumato.rules import Power

_STARTS = {"cao": starts.cao, "k-means++": starts.kmeans_plus_plus, "random": starts.random_rows}


class FuzzyKModes(FuzzyClusterer):
    """Fuzzy clustering of categories: the eight variants of the MFWKM-PD paper, as three switches.

    The objective is Σ u^α·w_l·d(x_l, cluster). X holds text, numbers, booleans or pandas
    categories. A missing cell is a category of its own, and an unseen one favours no cluster.
    Constant columns and identifiers are ignored. The default is FWKM-PD from Cao's start.

    Parameters
    ----------
    n_clusters : int
    distance : "probabilistic" (to smoothed frequencies, Eq. 23) or "hamming" (to modes)
    weighted : whether attributes get Gini weights (Eq. 10)
    multivariate : whether a row has a membership for each attribute (Eq. 26)
    fuzziness : α > 1
    within_share : a in [0, 1], the part of a weight that comes from within clusters
    init : "cao", "k-means++", "random" rows, or k rows in the data's own labels
    n_init : number of starts; "auto" is 10. Cao's start and given rows are one start
    max_iter, tol : stop when a pass moves no cluster by `tol`; ``tol=0`` makes `max_iter` passes
    random_state : seed or generator

    Attributes
    ----------
    modes_, category_probabilities_, attribute_weights_ : in the data's own labels
    ignored_columns_ : the reason for each column that was left out

    Examples
    --------
    >>> pets = [["fur", "barks"]] * 3 + [["fur", "purrs"]] + [["feathers", "sings"]] * 3
    >>> FuzzyKModes(2).fit(pets).modes_.to_numpy().tolist()
    [['fur', 'barks'], ['feathers', 'sings']]
    """

    VARIANTS = ("FKM", "FWKM", "FKM-PD", "FWKM-PD", "MFKM", "MFWKM", "MFKM-PD", "MFWKM-PD")
    _encoder: CategoryEncoder
    _prototypes: Modes

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        distance: str = "probabilistic",
        weighted: bool = True,
        multivariate: bool = False,
        fuzziness: float = 1.1,
        within_share: float = 0.1,
        init: Any = "cao",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: Any = None,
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
    def variant(cls, name: str, n_clusters: int = 2, **parameters: Any) -> Self:
        """One of the paper's variants, by its name.

        >>> FuzzyKModes.variant("MFKM", n_clusters=3)
        FuzzyKModes(distance='hamming', multivariate=True, n_clusters=3, weighted=False)
        """
        settings.require_option("The variant", name, cls.VARIANTS)
        distance = "probabilistic" if name.endswith("-PD") else "hamming"
        switches = {"distance": distance, "weighted": "W" in name, "multivariate": name[0] == "M"}
        return cls(n_clusters, **switches, **parameters)  # type: ignore[arg-type]

    @property
    def modes_(self) -> pd.DataFrame:
        """Each cluster's mode (Eq. 25), k × m. An identifier has none."""
        check_is_fitted(self)
        codes = self._prototypes.modes(self._sums)[0] - self._encoder.slots.starts
        modes = np.full((len(codes), len(self._names)), None)
        for at, label in self._constants.items():
            modes[:, at] = label
        for (at, labels), column in zip(self._encoder.labels.items(), codes.T, strict=True):
            for cluster, code in enumerate(column):
                modes[cluster, at] = labels[code]
        return pd.DataFrame(modes, columns=self._names).infer_objects().rename_axis("cluster")

    @property
    def category_probabilities_(self) -> pd.DataFrame:
        """Smoothed frequencies (Eq. 19): a row for each category, a column for each cluster."""
        check_is_fitted(self)
        encoder = self._encoder
        p = self._prototypes.probabilities(self._sums[:, HARD])[0][:, encoder.slots.known]
        pairs = [
            (self._names[at], label) for at, labels in encoder.labels.items() for label in labels
        ]
        index = pd.MultiIndex.from_tuples(pairs, names=["attribute", "category"])
        return pd.DataFrame(p.T, index=index).rename_axis(columns="cluster")

    @property
    def attribute_weights_(self) -> pd.Series:
        """Gini weights (Eq. 10), or equal ones if not `weighted`. They sum to 1."""
        check_is_fitted(self)
        weights, used, modes = (
            np.zeros(len(self._names)),
            list(self._encoder.labels),
            self._prototypes,
        )
        weights[used] = modes.attribute_weights(self._sums)[0] if modes.weighted else 1 / len(used)
        return pd.Series(weights, index=self._names, name="weight").rename_axis("attribute")

    def attribute_memberships(self, X: Any) -> Any:
        """u[i, j, l], of shape (n, k, m), which sums over attributes to `predict_proba`.

        A variant that is not multivariate spreads a membership evenly over the attributes.
        """
        check_is_fitted(self)
        of_block = partial(_attribute_memberships, list(self._encoder.labels), len(self._names))
        return self._per_row(X, of_block, self._table.shape[1], len(self._names))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def _check_settings(self) -> None:
        settings.require_count("n_clusters", self.n_clusters)
        settings.require_count("n_init", self.n_init, or_auto=True)
        settings.require_option("distance", self.distance, ["probabilistic", "hamming"])
        if isinstance(self.init, str):
            settings.require_option("init", self.init, _STARTS)
        for name in ("weighted", "multivariate"):
            switch = getattr(self, name)
            require(isinstance(switch, bool | np.bool_), name, switch, "True or False")
        alpha, a = self.fuzziness, self.within_share
        require(is_number(alpha) and alpha > 1, "fuzziness", alpha, "a number above 1")
        require(is_number(a) and 0 <= a <= 1, "within_share", a, "a number from 0 to 1")

    def _learn_encoder(self, source: Source) -> CategoryEncoder:
        surveyed = source.reduce(partial(survey_levels, range(len(self._names))), add_each)
        columns = dict(enumerate(surveyed))
        constant = {at for at, levels in columns.items() if len(levels.weights) == 1}
        identifiers = {at for at, levels in columns.items() if levels.is_identifier}
        identifiers |= source.head.set_aside()
        # A table of nothing but such columns is taken as it is.
        ignored = next(
            s for s in (constant | identifiers, constant, set()) if len(s) < len(columns)
        )
        self._constants = {at: next(iter(columns[at].weights)) for at in constant}
        self.ignored_columns_: dict[Hashable, str] = {
            self._names[at]: "constant" if at in constant else "identifier"
            for at in sorted(ignored)
        }
        labels = {at: columns[at].labels(self._names[at]) for at in columns if at not in ignored}
        return CategoryEncoder(labels, self.n_clusters, 0 if self.multivariate else source.n_rows)

    def _solve(self, rows: Rows) -> tuple[Modes, Run]:
        kind = MultivariateModes if self.multivariate else Modes
        switches = self.distance == "probabilistic", self.weighted, self.within_share
        modes = kind(Power(self.fuzziness), self._encoder.slots, *switches)
        start = _STARTS[self.init] if isinstance(self.init, str) else self._given_modes()
        rng = settings.generator(self.random_state)
        if start is starts.cao:  # it is not random, so neither is its sample of a large table
            rng = settings.generator(0)
        n_init = 10 if self.n_init == "auto" else int(self.n_init)
        search = Search.prepare(
            rows, modes, self.n_clusters, start, n_init, rng, self.max_iter, self.tol
        )
        return modes, search.run(modes)

    def _given_modes(self) -> Floats:
        table, seeds = self._given_seeds(self.init, self.n_clusters)
        for row, attribute in np.argwhere(seeds[:, 1:][:, ~self._encoder.slots.known])[:1]:
            at = list(self._encoder.labels)[attribute]
            table.refuse(at, row, f"of init holds {table.columns[at][row]!r}, which X does not")
        return seeds


def _attribute_memberships(
    positions: list[int], n_columns: int, modes: Modes, table: Floats, block: Block
) -> Floats:
    u = np.zeros((len(block), table.shape[1], n_columns))
    u[..., positions] = modes.attribute_memberships(block, table)[0].transpose(2, 0, 1)
    return u
