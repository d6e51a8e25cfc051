"""Rows worth a look: typical ones, ones that are torn between clusters, and far ones."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sfumato._engine.arrays import Floats
from sfumato.reporting.partition import CLEAR_MEMBERSHIP, NOISE, Partition
from sfumato.reporting.profiles import Profile

N_TYPICAL = 3
MOST_LISTED = 10


class Torn(NamedTuple):
    """A row's position, and its two likeliest clusters with its membership of each."""

    row: int
    choices: list[tuple[str, float]]


class Far(NamedTuple):
    """A row's position, and the profile of the column in which it is most unusual."""

    row: int
    profile: Profile


class Examples:
    """The rows of a table, ranked by how unusual their cells are in their own cluster."""

    def __init__(self, profiles: Sequence[Profile], partition: Partition) -> None:
        self.profiles, self.partition = profiles, partition
        n_rows = len(partition.labels)
        self._oddness: Floats = np.zeros(n_rows)
        self._oddest_column = np.zeros(n_rows, np.intp)
        largest = np.zeros(n_rows)
        for at, each in enumerate(profiles):
            oddness = each.oddness()
            self._oddness += oddness
            self._oddest_column[oddness > largest] = at
            largest = np.maximum(largest, oddness)

    def typical(self, place: int) -> list[int]:
        """The least unusual rows of a cluster, among those that clearly belong if any do."""
        rows = np.flatnonzero(self.partition.places == place)
        order = np.lexsort([self._oddness[rows], ~self.partition.is_clear[rows]])
        return rows[order[:N_TYPICAL]].tolist()

    def far(self) -> list[Far]:
        """The most unusual of the rows that the model calls outliers."""
        if self.partition.is_far is None:
            return []
        rows = np.flatnonzero(self.partition.is_far)
        rows = rows[np.argsort(-self._oddness[rows], kind="stable")[:MOST_LISTED]]
        return [Far(row, self.profiles[self._oddest_column[row]]) for row in rows.tolist()]

    def torn(self) -> list[Torn]:
        """The rows whose largest membership is least."""
        partition, torn = self.partition, []
        largest = partition.memberships.max(axis=1)
        rows = np.flatnonzero((largest < CLEAR_MEMBERSHIP) & (partition.labels != NOISE))
        for row in rows[np.argsort(largest[rows], kind="stable")[: MOST_LISTED // 2]].tolist():
            u, own = partition.memberships[row], partition.labels[row]
            runner_up = int(np.where(np.arange(len(u)) == own, -1, u).argmax())
            torn.append(
                Torn(row, [(partition.name(label), u[label]) for label in (own, runner_up)])
            )
        return torn

    def columns_for(self, names: Collection[str], most: int = 6) -> list[Profile]:
        """The columns to show of typical rows: those named, and then the most important."""
        return sorted(self.profiles, key=lambda each: each.name not in names)[:most]
