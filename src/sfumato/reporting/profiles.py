"""Each column in each cluster, by counting the rows that have its label.

Nothing is weighted by membership, so every figure can be found again in the CSV. An array of
length g + 1 has an entry for each cluster in use and, last, one for all rows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sfumato._engine.arrays import Floats, Ints, Mask, safe_divide
from sfumato.reporting.partition import NOISE, Partition
from sfumato.reporting.wording import amount, cell, percent

MOST_ANSWERS = 8  # of one column, on the page
BLANK = -1  # pandas' code for a gap


@dataclass(frozen=True, eq=False)
class Line:
    """One statistic of one column: a line of the profile table."""

    column: str
    statistic: str  # "share", "box", "blank", "others", "mean" or "median"
    label: str
    texts: list[str]  # (g + 1,)
    counts: Ints  # (g + 1,): the rows that give the answer, or that have a number
    contrasts: Floats  # (g,): from all rows, in standard deviations or as Cohen's h
    if_given: Floats  # (g,): the same, as far as it is not due to blanks
    of_rows: Floats | Ints  # (n,): the numbers, or the codes of the answers
    code: int | None = None  # the answer's

    @classmethod
    def of_share(
        cls, column: str, statistic: str, label: str, codes: Ints, code: int, partition: Partition
    ) -> "Line":
        """The share of each cluster's rows, answered or not, that have this code."""
        counts, bases = with_total(partition.count(codes == code)), with_total(partition.sizes)
        n_given = with_total(partition.count(codes != BLANK))
        texts = list(map(percent, counts, bases))
        contrasts, if_given = _cohens_h(counts, bases), _cohens_h(counts, n_given)
        return cls(column, statistic, label, texts, counts, contrasts, if_given, codes, code)

    def row_values(self) -> pd.Series:
        """A number for each row, to tell whether two lines say the same thing."""
        values = self.of_rows if self.code is None else self.of_rows == self.code
        return pd.Series(values, dtype=float)


class Profile(ABC):
    """One column."""

    def __init__(self, column: pd.Series, partition: Partition) -> None:
        self.name = str(column.name)
        self.partition = partition
        self.is_blank: Mask = column.isna().to_numpy()

    @cached_property
    def lines(self) -> list[Line]:
        lines = self._lines_of_values()
        if self.is_blank.any():
            codes = self.is_blank.view(np.int8)
            lines.append(Line.of_share(self.name, "blank", "left blank", codes, 1, self.partition))
        return lines

    @abstractmethod
    def cell(self, row: int) -> str:
        """One row's value, or nothing if it is blank."""

    @abstractmethod
    def _lines_of_values(self) -> list[Line]: ...

    @property
    @abstractmethod
    def importance(self) -> float:
        """The part of its variation that the clusters explain, among the rows with a value."""

    @abstractmethod
    def oddness(self) -> Floats:
        """How unusual each row's cell is in its cluster, as minus a log-likelihood, (n,)."""

    @abstractmethod
    def statistics(self) -> pd.DataFrame:
        """Every statistic in full: cluster, statistic, category, value, rows and base."""

    def _statistic(self, name: str, values: Floats, rows: Ints, category: str = "") -> pd.DataFrame:
        fields = {"statistic": name, "category": category, "value": values, "rows": rows}
        partition = self.partition
        return pd.DataFrame({"cluster": partition.in_use, **fields, "base": partition.sizes})

    def _blanks(self) -> list[pd.DataFrame]:
        counts = self.partition.count(self.is_blank)
        return [self._statistic("blank", counts / self.partition.sizes, counts)] * any(counts)


class Answers(Profile):
    """A column of categories, or of numbers that take only two values."""

    def __init__(self, column: pd.Series, partition: Partition) -> None:
        super().__init__(column, partition)
        answers = pd.Categorical(column).remove_unused_categories()
        self.codes, self.is_ordered = answers.codes, answers.ordered
        self.answers = [cell(answer) for answer in answers.categories]
        self.counts = partition.crosstab(self.codes, len(self.answers))  # (answers, g)
        self.labels, self.statistic = self.answers, "share"
        # A tick box's only answer repeats the end of its name.
        boxes = [each for each in self.answers if self.name.endswith(": " + " ".join(each.split()))]
        if len(boxes) == 1 and set(self.answers) == {boxes[0], "no"}:
            self.labels = ["not ticked" if each == "no" else "ticked" for each in self.answers]
            self.statistic = "box"

    def cell(self, row: int) -> str:
        return "" if self.is_blank[row] else self.labels[self.codes[row]]

    def _lines_of_values(self) -> list[Line]:
        totals = self.counts.sum(axis=1)
        largest_share = (self.counts / self.partition.sizes).max(axis=1)
        n_shown = len(totals) if len(totals) <= MOST_ANSWERS + 2 else MOST_ANSWERS
        shown = np.sort(np.argsort(-largest_share, kind="stable")[:n_shown])
        if self.statistic == "box":
            shown = np.argsort(self.labels)[::-1]
        elif not self.is_ordered:
            shown = shown[np.argsort(-totals[shown], kind="stable")]
        lines = [
            Line.of_share(self.name, self.statistic, label, self.codes, code, self.partition)
            for code, label in zip(shown, np.take(self.labels, shown).tolist(), strict=True)
        ]
        if n_others := len(totals) - n_shown:
            is_other = (~np.isin(self.codes, [*shown, BLANK])).view(np.int8)
            label = f"{n_others:,} other answers"
            lines.append(Line.of_share(self.name, "others", label, is_other, 1, self.partition))
        return lines

    @cached_property
    def importance(self) -> float:
        """Goodman and Kruskal's τ."""
        n = self.counts.sum()
        alone = safe_divide((self.counts.sum(axis=1) ** 2).sum(), n)
        given_cluster = safe_divide((self.counts**2).sum(axis=0), self.counts.sum(axis=0)).sum()
        return float(safe_divide(given_cluster - alone, n - alone))

    def oddness(self) -> Floats:
        places = self.partition.places
        counts = np.vstack([self.counts, self.partition.count(self.is_blank)])  # BLANK is last
        return np.log(counts.max(axis=0)[places] / counts[self.codes, places])

    def statistics(self) -> pd.DataFrame:
        n_answers, g = self.counts.shape
        shares = {
            "cluster": np.tile(self.partition.in_use, n_answers),
            "statistic": "share",
            "category": np.repeat(np.array(self.answers, dtype=object), g),
            "value": (self.counts / self.partition.sizes).ravel(),
            "rows": self.counts.ravel(),
            "base": np.tile(self.partition.sizes, n_answers),
        }
        return pd.concat([pd.DataFrame(shares), *self._blanks()])


class Measurements(Profile):
    """A column of numbers or of intervals."""

    def __init__(self, column: pd.Series, partition: Partition) -> None:
        super().__init__(column, partition)
        self.ends = ends_of(column)
        self.values = self.ends.mean(axis=1)
        self.spread = spread_of(self.values) or spread_of(self.ends.iloc[:, 0]) or 1.0
        self.counts = partition.count(~self.is_blank)

    def cell(self, row: int) -> str:
        return " to ".join(dict.fromkeys(cell(end, digits=6) for end in self.ends.iloc[row]))

    def _lines_of_values(self) -> list[Line]:
        is_interval = self.ends.shape[1] == 2
        statistic = "mean" if is_interval or has_many_ties(self.values) else "median"
        in_clusters = self.ends.groupby(self.partition.places).agg(statistic).to_numpy()
        overall = self.ends.agg(statistic).to_numpy()
        texts = [self._text(ends) for ends in [*in_clusters, overall]]
        if statistic == "median":
            shifts = self._normal_scores(in_clusters) - self._normal_scores(overall)
        else:
            shifts = (in_clusters - overall) / self.spread
        shifts = np.nan_to_num(shifts)
        contrasts = shifts[np.arange(len(shifts)), abs(shifts).argmax(axis=1)]
        # An average of the few rows that have a value says little about their cluster.
        if_given = contrasts * self.counts / self.partition.sizes
        label = "mean interval" if is_interval else statistic
        counts, values = with_total(self.counts), self.values.to_numpy()
        return [Line(self.name, statistic, label, texts, counts, contrasts, if_given, values)]

    def _normal_scores(self, points: Floats) -> Floats:
        """Standard deviations by way of ranks, so that a long tail does not hide the short one."""
        ordered = np.sort(self.values.dropna())
        ranks = np.searchsorted(ordered, points) + np.searchsorted(ordered, points, "right")
        return np.where(np.isnan(points), np.nan, ndtri(ranks / (2 * len(ordered))))

    def _text(self, ends: Floats) -> str:
        return " to ".join(amount(end, self.spread) for end in ends if not np.isnan(end)) or "–"

    @cached_property
    def importance(self) -> float:
        """η², with an interval's two bounds taken together."""
        fitted = self.ends.groupby(self.partition.places).transform("mean")
        between = ((fitted[~self.is_blank] - self.ends.mean()) ** 2).sum().sum()
        return float(safe_divide(between, ((self.ends - self.ends.mean()) ** 2).sum().sum()))

    def oddness(self) -> Floats:
        places = self.partition.places
        centers = self.ends.groupby(places).transform("median")
        centers[self.partition.labels == NOISE] = self.ends.median().to_numpy()  # it has no centre
        squares = (((self.ends - centers) / self.spread) ** 2).mean(axis=1).fillna(0).to_numpy()
        alike = np.array([self.counts, self.partition.sizes - self.counts])
        return squares + np.log(alike.max(axis=0)[places] / alike[self.is_blank * 1, places])

    def statistics(self) -> pd.DataFrame:
        if self.ends.shape[1] == 2:
            found = self.ends.groupby(self.partition.places).mean()
        else:
            found = self.values.groupby(self.partition.places).agg(["mean", "std", "median"])
        found = found.rename(columns={"std": "sd"})
        frames = [self._statistic(name, found[name].to_numpy(), self.counts) for name in found]
        return pd.concat([*frames, *self._blanks()])


def profile(column: pd.Series, partition: Partition) -> Profile:
    """The profile that suits the column."""
    is_measured = isinstance(column.dtype, pd.IntervalDtype) or (
        column.dtype.kind in "fiu" and column.nunique() > 2
    )
    return (Measurements if is_measured else Answers)(column, partition)


def ends_of(column: pd.Series) -> pd.DataFrame:
    """An interval as its lower and upper bounds, or a number as one column."""
    if isinstance(column.dtype, pd.IntervalDtype):
        return pd.DataFrame({"lower": column.array.left, "upper": column.array.right}, dtype=float)
    return pd.DataFrame({"value": column.to_numpy(float, na_value=np.nan)})


def spread_of(values: pd.Series) -> float:
    """A standard deviation that a few far values do not swell."""
    trimmed = values.clip(*values.quantile([0.025, 0.975]))
    return float(np.nan_to_num(trimmed.std(ddof=0) or values.std(ddof=0)))


def has_many_ties(values: pd.Series) -> bool:
    """Whether medians would hide differences, as on a short scale or among many zeros."""
    shares = values.value_counts(normalize=True)
    return len(shares) <= 10 or shares.iloc[0] >= 0.25


def _cohens_h(counts: Ints, bases: Ints) -> Floats:
    """Between each cluster's share and that of all rows; 0 where there is no base."""
    angles = 2 * np.arcsin(np.sqrt(safe_divide(counts, bases)))
    return np.where(bases[:-1], angles[:-1] - angles[-1], 0)


def with_total(counts: Ints) -> Ints:
    """Counts by cluster, (..., g), followed by their sum."""
    return np.concatenate([counts, counts.sum(axis=-1, keepdims=True)], axis=-1)
