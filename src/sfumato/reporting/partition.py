"""Each row's cluster, and the clusters' names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sfumato._engine.arrays import Floats, Ints, Mask
from sfumato._estimator import FuzzyClusterer
from sfumato.saving.document import checked_names

NOISE = -1
CLEAR_MEMBERSHIP = 0.8


@dataclass(frozen=True)
class Partition:
    """What a model says of n rows. Of its k clusters and noise, g hold a row."""

    labels: Ints  # (n,)
    memberships: Floats  # (n, k), rounded as in the CSV, so that the two agree
    is_far: Mask | None  # (n,), or None for a model without numbers, which cannot tell
    given_names: list[str] | None  # (k,)

    @classmethod
    def of(cls, model: FuzzyClusterer, X: pd.DataFrame, names: Sequence[str] | None) -> "Partition":
        memberships = model.predict_proba(X).round(6)
        is_far = model.is_outlier(X) if model._schema.measured else None
        names = model.cluster_names_ if names is None else names
        given_names = None if names is None else checked_names(names, memberships.shape[1])
        return cls(model.predict(X), memberships, is_far, given_names)

    @cached_property
    def in_use(self) -> list[int]:
        """The g labels, with noise last."""
        return sorted(np.unique(self.labels).tolist(), key=lambda label: label == NOISE)

    @cached_property
    def clusters(self) -> list[int]:
        """The labels in use, without noise."""
        return [label for label in self.in_use if label != NOISE]

    @cached_property
    def places(self) -> Ints:
        """Each row's position in `in_use`."""
        return pd.Index(self.in_use).get_indexer(self.labels)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.places)

    @cached_property
    def names(self) -> list[str]:
        return [self.name(label) for label in self.in_use]

    @cached_property
    def is_clear(self) -> Mask:
        return self.memberships.max(axis=1) >= CLEAR_MEMBERSHIP

    def name(self, label: int) -> str:
        if label == NOISE:
            return "Noise"
        return self.given_names[label] if self.given_names else f"Cluster {label}"

    def count(self, rows: Mask) -> Ints:
        """How many of these rows each cluster has, (g,)."""
        return np.bincount(self.places[rows], minlength=len(self.in_use))

    def crosstab(self, codes: Ints, n_codes: int) -> Ints:
        """The rows with each code in each cluster, (n_codes, g). A code of −1 is not counted."""
        g, known = len(self.in_use), codes >= 0
        pairs = codes[known].astype(np.intp) * g + self.places[known]
        return np.bincount(pairs, minlength=n_codes * g).reshape(n_codes, g)

    def beside(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The rows, each with its cluster, its memberships and whether it is far."""
        added: dict[str, object] = {"cluster": self.labels}
        if self.given_names:
            added["cluster_name"] = np.array(self.names, dtype=object)[self.places]
        suffixes: Iterable[object] = self.given_names or range(self.memberships.shape[1])
        for suffix, column in zip(suffixes, self.memberships.T, strict=True):
            added[f"membership_{suffix}"] = column
        if self.is_far is not None:
            added["far"] = np.where(self.is_far, "yes", "no")

        results = pd.DataFrame(added, index=cells.index)
        taken = {str(name).lower() for name in cells}
        while taken & set(results.columns.str.lower()):
            results = results.add_prefix("new_")
        return pd.concat([cells, results], axis=1)
