"""Report: what a fitted model says of a table, for someone who will never see the code."""

import copy
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

import sfumato
from sfumato import plots, selection
from sfumato._columns.sources import TableLike
from sfumato._engine.arrays import Ints
from sfumato._engine.search import TooFewRowsError
from sfumato._estimator import FuzzyClusterer
from sfumato._files import PathName, Results, write_csv, write_text
from sfumato.plots.report import cluster_colours
from sfumato.reading import Reading
from sfumato.reporting import figures, traits, verdict, wording
from sfumato.reporting.examples import Examples
from sfumato.reporting.outcomes import Outcome, check_positive, compare
from sfumato.reporting.partition import Partition
from sfumato.reporting.profiles import Profile, profile
from sfumato.reporting.subject import Subject, column_of
from sfumato.selection.resampling import some_rows

N_RESAMPLES = 20

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sfumato.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "amount": wording.amount,
    "cell": wording.cell,
    "counted": wording.counted,
    "listed": wording.listed,
    "p_value": wording.p_value,
    "percent": wording.percent,
    "stability_word": verdict.stability_word,
    "whole": "{:,}".format,
}


class Report:
    """A fitted model's clusters, in words, tables and figures. It shows itself in Jupyter.

    Every count is of rows by their label, so it can be checked against `rows`. Rows are shown by
    number, and no identifier appears unless it is asked for.

    Parameters
    ----------
    model : FuzzyKPrototypes, FuzzyKMeans or FuzzyKModes
        Fitted, or loaded from a file.
    table : DataFrame, array or Reading
        The model's columns and any others. With the result of `read_file`, rows are numbered as
        in the file and written back as they were typed.
    outcomes : list of column names
        Columns that were left out of the fit, to compare across the clusters.
    names : list of str, optional
        A name for each cluster, in the order of their labels.
    identifier : column name, optional
        A column to show beside the row numbers.
    positive : optional
        The class of an outcome to lead with. Of two, the default is the rarer.
    title : str
    seed : int
        Seeds the resampling.

    Examples
    --------
    >>> from sfumato import FuzzyKPrototypes
    >>> table = pd.DataFrame({"age": [20, 21, 23, 24] * 10 + [60, 62, 63, 66] * 10})
    >>> report = Report(FuzzyKPrototypes(2, random_state=0).fit(table), table)
    >>> report.rows["cluster"].value_counts().tolist()
    [40, 40]
    """

    def __init__(
        self,
        model: FuzzyClusterer,
        table: TableLike | Reading,
        *,
        outcomes: Sequence[Hashable] = (),
        names: Sequence[str] | None = None,
        identifier: Hashable | None = None,
        positive: object = None,
        title: str = "Clusters",
        seed: int = 0,
    ) -> None:
        check_is_fitted(model)
        self.model = copy.copy(model)  # the parts are found on demand, perhaps after a refit
        self.title, self.seed = title, seed
        self._subject = subject = Subject.of(model, table)
        self._held_out = subject.outcomes([outcomes] if isinstance(outcomes, str) else outcomes)
        check_positive(positive, self._held_out)
        self._positive = positive
        self._identifiers = None
        if identifier is not None:
            self._identifiers = column_of(subject.table, identifier, "identifier")
        self._partition = Partition.of(model, subject.X, names)

    @property
    def headline(self) -> str:
        """Whether the rows fall into groups, in one sentence."""
        return self._verdict.headline

    @property
    def rows(self) -> pd.DataFrame:
        """The table's rows, each with its cluster, its memberships and whether it is far."""
        return self._partition.beside(self._subject.cells)

    @property
    def profiles(self) -> pd.DataFrame:
        """Every clustered column in every cluster, as a tidy frame.

        A `statistic` is a number's "mean", "sd" or "median", an interval's mean "lower" or "upper"
        bound, the "share" of a `category`, or the share left "blank". It rests on `rows` of the
        cluster's `base` rows.
        """
        frames = [each.statistics().assign(column=each.name) for each in self._profiles]
        tidy = pd.concat(frames).sort_values("cluster", kind="stable", ignore_index=True)
        tidy.insert(1, "column", tidy.pop("column"))
        if self._partition.given_names:
            tidy.insert(1, "cluster_name", tidy["cluster"].map(self._partition.name))
        return tidy

    @property
    def contrasts(self) -> pd.DataFrame:
        """The lines of the profile table that differ most, for `plots.cluster_profiles`."""
        lines = [line for each in self._profiles[:15] for line in each.lines]
        telling = sorted(lines, key=lambda line: np.ptp(line.contrasts), reverse=True)[:24]
        records = [
            (name, f"{line.column}: {line.label}", text, line.texts[-1], contrast)
            for line in lines
            if line in telling
            for name, text, contrast in zip(
                self._partition.names, line.texts[:-1], line.contrasts, strict=True
            )
        ]
        return pd.DataFrame(records, columns=["cluster", "feature", "value", "overall", "contrast"])

    @cached_property
    def columns(self) -> pd.DataFrame:
        """How each column was read, and whether it was clustered."""
        outcomes = dict.fromkeys(self._held_out, "outcome")
        return self._subject.account(self.model.ignored_columns_ | outcomes)

    def save(self, path: PathName) -> None:
        """Write the report as one HTML page, which needs no other file and runs no script.

        Parameters
        ----------
        path : str or path
        """
        write_text(path, self._render("page.html"))

    def export(self, folder: PathName, stem: str, overwrite: bool = False) -> list[Path]:
        """Write all that ``sfumato cluster`` does: the page, the CSVs, the figures and the model.

        The files of an earlier export are replaced together, or not at all.

        Parameters
        ----------
        folder : str or path
        stem : str
            How each file's name begins.
        overwrite : bool
            Whether to replace files that sfumato did not write, or that were edited since.

        Returns
        -------
        list of Path
        """
        results = Results(folder, stem, overwrite)
        with results.staged(file_names(stem)) as stage:
            self.write_files(stage, stem)
        return results.written

    def __repr__(self) -> str:
        return f"<Report: {self.headline}>"

    def _repr_html_(self) -> str:
        return self._render("report.html")

    def write_files(self, folder: Path, stem: str) -> None:
        """Write the files of `export` straight into a folder, with no care for what is there."""
        page, rows, profiles, columns, model = (folder / name for name in file_names(stem))
        self.save(page)
        self.model.save(model, self._partition.given_names)
        reading = self._subject.reading
        form = (reading.separator or ",", reading.decimal) if reading else (",", ".")
        write_csv(self.rows, rows, *form)
        write_csv(self.profiles, profiles, *form)
        write_csv(self.columns.reset_index(), columns, *form)
        with figures.report_style(self._labels):
            for name, figure in self._figures.items():
                figures.save(figure, folder / "figures", f"{stem}_{name}")

    def _render(self, template: str) -> str:
        with figures.report_style(self._labels):
            pictures = {name: figures.as_address(figure) for name, figure in self._figures.items()}
        partition = self._partition
        return _TEMPLATES.get_template(template).render(
            title=self.title,
            verdict=self._verdict,
            model=self.model,
            subject=self._subject,
            identifiers=self._identifiers,
            partition=partition,
            colours=cluster_colours(partition.in_use),
            stability=self._stability,
            profiles=self._profiles,
            mostly_blank=traits.mostly_blank_line(self._profiles, partition),
            descriptions=traits.describe(self._profiles, partition) if self._is_divided else [],
            examples=Examples(self._profiles, partition),
            outcomes=self._outcomes,
            account=self.columns,
            headings=wording.Headings(self.columns.index),
            pictures=pictures,
            n_resamples=N_RESAMPLES,
            version=sfumato.__version__,
        )

    @property
    def _is_divided(self) -> bool:
        return len(self._partition.clusters) > 1

    @property
    def _labels(self) -> list[str]:
        return [*self._partition.names, *(each.leading for each in self._outcomes)]

    @cached_property
    def _profiles(self) -> list[Profile]:
        """The most important first."""
        clustered = self._subject.clustered
        found = [profile(column, self._partition) for _, column in clustered.items()]
        return sorted(found, key=lambda each: -round(each.importance, 9))

    @cached_property
    def _outcomes(self) -> list[Outcome]:
        held_out = self._held_out.items()
        return [compare(column, self._partition, self._positive) for _, column in held_out]

    @cached_property
    def _stability(self) -> pd.Series:
        if not self._is_divided:
            return pd.Series(1.0, self._partition.clusters)
        found = selection.cluster_stability(self.model, self._subject.X, N_RESAMPLES, self.seed)
        return found.reindex(self._partition.clusters).fillna(0).round(2)  # as it is shown

    @cached_property
    def _verdict(self) -> verdict.Verdict:
        structure = None
        if self.model.n_clusters != 1:
            structure = selection.structure(self.model, self._subject.X, self.seed)
        return verdict.verdict(structure, len(self._partition.labels), self._stability)

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        if not self._is_divided:
            return {}
        partition = self._partition
        k = partition.memberships.shape[1]
        names = [partition.name(label) for label in range(k)]
        width = 4.4 + 0.075 * min(36, max(map(len, names)))  # with room for the legend
        height = max(3.2, 0.22 * min(k, 24))
        drawn = {
            "splits": plots.cluster_splits(
                self._neighbours(k), k, names, ax=figures.new_axes(width, height)
            ),
            "map": plots.membership_map(
                self.model, self._subject.X, names, ax=figures.new_axes(width, height)
            ),
        }
        for number, outcome in enumerate(self._outcomes, start=1):
            if test := outcome.screening:
                scores = {"Memberships": test.scores}
                ax = figures.new_axes(3.6, 3.5)
                drawn[f"roc_{number}"] = plots.roc_curves(test.truth, scores, ax=ax)
        return {name: ax.figure for name, ax in drawn.items()}  # type: ignore[misc]

    def _neighbours(self, k: int) -> dict[int, Ints]:
        """The rows' labels at k, and at the two numbers of clusters on either side of it."""
        model, labels = clone(self.model), {k: self._partition.labels}
        if not isinstance(getattr(model, "init", ""), str):
            model.set_params(init="k-means++")  # given starting rows suit only their own k
        if hasattr(self.model, "covariance_"):
            model.set_params(covariance=self.model.covariance_)
        X = self._subject.X
        sample = some_rows(self.model, X, np.random.default_rng(self.seed))
        for other in {*range(max(2, k - 2), k + 3)} - {k}:
            with suppress(TooFewRowsError):
                fit = selection.refit(model, sample, n_clusters=other, random_state=self.seed)
                labels[other] = fit.predict(X)
        return dict(sorted(labels.items()))


def file_names(stem: str) -> list[str]:
    """What `Report.export` writes, beside the figures."""
    ends = ["report.html", "clusters.csv", "profiles.csv", "columns.csv", "model.json"]
    return [f"{stem}_{end}" for end in ends]
