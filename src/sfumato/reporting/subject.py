"""The table that a report is about, from a file's `Reading`, a frame or an array."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sfumato._columns.cells import SET_ASIDE
from sfumato._columns.convert import convert
from sfumato._columns.roles import Known, decide
from sfumato._columns.sources import TableLike, open_source
from sfumato._columns.table import Table, did_you_mean
from sfumato._engine.arrays import Ints
from sfumato._estimator import FuzzyClusterer
from sfumato._rows.data_rows import DataRows, in_words
from sfumato.intervals import from_bounds
from sfumato.reading import OptionError, Reading, how_read
from sfumato.reporting.grouping import GroupedReading, Grouping
from sfumato.reporting.outcomes import MOST_CLASSES


@dataclass(frozen=True)
class Subject:
    """A table in the forms that a report needs."""

    X: TableLike  # as the model takes it
    table: pd.DataFrame  # every column
    clustered: pd.DataFrame  # the model's columns, as it sees them
    reading: Reading | None
    rows: DataRows

    @classmethod
    def of(cls, model: FuzzyClusterer, given: TableLike | Reading) -> "Subject":
        if hasattr(given, "__dask_graph__"):
            raise ValueError(
                "A report needs a table in memory, such as X.sample(frac=0.1).compute()."
            )
        reading = given if isinstance(given, Reading) else None
        rows = DataRows(open_source(reading.table if reading else given))
        rows = rows if reading else DataRows.of(rows.source, model._schema, model._takes_gaps)
        data, schema = rows.source.head.data, model._schema
        table, clustered = _frame(data), as_clustered(model, data)
        if clustered.columns.empty:
            raise ValueError(f"No column varies. Ignored: {model.ignored_columns_}.")
        X = data
        if schema.from_frame and isinstance(data, pd.DataFrame):  # refits must not see the rest
            X = data[schema.inputs] if set(schema.inputs) <= set(data) else clustered
        return cls(X, table, clustered, reading, rows)

    @property
    def grouping(self) -> Grouping | None:
        return self.reading.grouping if isinstance(self.reading, GroupedReading) else None

    @property
    def cells(self) -> pd.DataFrame:
        """The rows as they were typed."""
        return self.reading.cells if self.reading else self.table

    @property
    def row_numbers(self) -> Ints:
        """As in the file, or else counted from 0. A frame's index may well hold identifiers."""
        return self.reading.cells.index.to_numpy() if self.reading else self.rows.positions

    @property
    def numbering(self) -> str:
        """How `row_numbers` count."""
        if self.grouping:
            return "as in the CSV of results"
        return "as in the file" if self.reading else "by their position, from 0"

    @property
    def notes(self) -> list[str]:
        """The reader's notes without their brackets, which quote cells and so might name people."""
        notes = self.reading.notes if self.reading else []
        if self.rows.ignored:
            notes = [f"Left out {in_words(self.rows.ignored)}."]
        return [re.sub(r" \([^(]*['\"].*\)", "", note, flags=re.DOTALL) for note in notes]

    def outcomes(self, names: Sequence[Hashable]) -> pd.DataFrame:
        """Held-out columns, as numbers, intervals and categories."""
        for name in names:
            if name in self.clustered:
                raise ValueError(f"{name!r} was clustered, so it is no outcome. Fit without it.")
        return outcome_columns(self.table, names)

    def account(self, unused: dict[Hashable, str]) -> pd.DataFrame:
        """For every column: its kind, whether it was clustered, its gaps and a note."""
        account = how_read(self.table)
        if not self.clustered.columns.isin(account.index).all():  # the model kept a pair apart
            account = pd.concat(how_read(column.to_frame()) for _, column in self.table.items())
        categories = self.clustered.select_dtypes("category").columns
        account.loc[account.index.isin(categories), "kind"] = "category"  # the model may say so
        uses, notes = [], []
        for name, kind, source, _, note in account.itertuples():
            if (name in self._inputs or name in self.clustered) and name not in unused:
                uses.append("yes")
            elif kind in SET_ASIDE and unused.get(name) != "outcome":
                uses.append("no: as asked" if (kind, note) == ("text", "") else "no")
            else:
                uses.append(f"no: {unused[name]}" if name in unused else "no")
            notes.append("; ".join(filter(None, [f"from {source}" * (source != name), note])))
        return account.assign(clustered=uses, note=notes)[["kind", "clustered", "missing", "note"]]

    @property
    def _inputs(self) -> Collection[Hashable]:
        return self.X.columns if isinstance(self.X, pd.DataFrame) else self.table.columns


def as_clustered(model: FuzzyClusterer, data: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    """The columns that the model uses, as it sees them, but with new answers apart from gaps."""
    frame = model._schema.frame(data).reset_index(drop=True)
    frame = frame.drop(columns=list(model.ignored_columns_), errors="ignore")
    table = data if isinstance(data, pd.DataFrame) else pd.DataFrame()
    for name in frame.select_dtypes("category").columns.intersection(table.columns):
        role = model._schema.roles.get(name)
        if role and role.kind == "category" and frame[name].hasnans:
            answers = pd.Series(convert(Table(table[[name]]).cells(0), role).values, dtype=object)
            new = answers[frame[name].isna()].dropna()
            frame[name] = frame[name].cat.add_categories(new.unique()).fillna(new)
    return frame


def column_of(table: pd.DataFrame, name: Hashable, setting: str) -> pd.Series:
    """A column that a setting names, with its rows counted from 0."""
    if name not in table:
        hint = did_you_mean(name, table)
        raise ValueError(f"The {setting} {name!r} is not a column of the table.{hint}")
    return table[name].reset_index(drop=True)


def outcome_columns(table: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    """Columns converted to what their cells show. Identifiers and free text are refused."""
    converted = {}
    for name in names:
        column = column_of(table, name, "outcome")
        cells = Table(column.to_frame()).cells(0)
        [role] = decide([cells], Known())
        if role.kind not in SET_ASIDE:
            converted[name] = convert(cells, role).values
        elif column.nunique() <= MOST_CLASSES:
            converted[name] = pd.Categorical(column)
        else:
            problem = f"The outcome {name!r} is read as {role.kind}, not as numbers or categories."
            raise OptionError(problem, ("kinds", {name: "category"}), ("kinds", {name: "number"}))
    return pd.DataFrame(converted)


def _frame(data: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if data.ndim == 3:
        return from_bounds(pd.DataFrame(data[..., 0]), pd.DataFrame(data[..., 1]))
    return pd.DataFrame(data).infer_objects()
