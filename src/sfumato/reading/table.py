"""From a file to a typed table, with an account of how each column was read."""

import json
import os
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from sfumato._columns.cells import Cells, RowNames, Texts, Typed
from sfumato._columns.convert import cells_counted, convert
from sfumato._columns.errors import OptionError
from sfumato._columns.frames import decide_with_pairs
from sfumato._columns.pairs import Pair, are_bounds
from sfumato._columns.roles import Known, Role, carry_over, decide, listed_gaps
from sfumato._columns.sources import LocalSource
from sfumato._columns.table import Table, did_you_mean
from sfumato._rows.data_rows import DataRows
from sfumato._rows.summaries import summary_like
from sfumato.reading.delimited import open_text
from sfumato.reading.layout import Grid, find_table
from sfumato.reading.limits import check_size
from sfumato.reading.options import (
    Ends,
    FileOptions,
    Options,
    Plan,
    Recipe,
    checked_header_row,
    make_plan,
)
from sfumato.reading.typed import open_labelled, open_parquet
from sfumato.reading.workbook import open_workbook

_UNREAD = (".xls", ".xlsb", ".ods", ".json", ".rds", ".gz", ".zip")


@dataclass(frozen=True)
class Reading:
    """A file as it was read.

    Attributes
    ----------
    table : DataFrame
        What `read_table` gives.
    cells : DataFrame
        The same rows as typed, indexed by their row in the file.
    notes : list of str
        The encoding or sheet, and every row that was left out.
    separator : str or None
        What is between the cells of a text file.
    decimal : str
        "," if numbers were read with a decimal comma, and otherwise ".".
    recipe : dict
        Pass it as `like`, to read another file as this one was read.
    """

    table: pd.DataFrame
    cells: pd.DataFrame
    notes: list[str]
    separator: str | None
    decimal: str
    recipe: Recipe


@dataclass(frozen=True)
class _Column:
    """A column of the result."""

    name: Hashable
    kind: str
    source: Hashable
    values: np.ndarray | pd.api.extensions.ExtensionArray
    notes: list[str]

    @classmethod
    def of(cls, cells: Cells, role: Role) -> "_Column":
        values, notes = convert(cells, role)
        kind = "interval" if isinstance(values, pd.arrays.IntervalArray) else role.kind
        return cls(cells.name, kind, cells.name, values, [role.reason, *notes])

    def account(self) -> list[object]:
        """Its row of `how_read`."""
        n_missing = int(pd.isna(self.values).sum())
        return [self.name, self.kind, self.source, n_missing, "; ".join(filter(None, self.notes))]


def read_table(path: str | os.PathLike[str], **options: Unpack[Options]) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, Parquet, SPSS or Stata file as numbers, intervals and categories.

    Parameters
    ----------
    path : str or path
    **options
        Those of `read_file`.

    Returns
    -------
    DataFrame
        Identifiers, dates and free text are kept as typed, and the estimators leave them out.
        `how_read` says what became of each column.

    Raises
    ------
    OptionError
        If a cell or the file can be read in two ways. It says what to set.

    Examples
    --------
    >>> from sfumato import datasets
    >>> str(read_table(datasets.path("seattle_weather"))["temp"][0])
    '[5.0, 12.8]'
    """
    return read_file(path, **options).table


def how_read(table: pd.DataFrame) -> pd.DataFrame:
    """What each column of a table is taken for.

    Parameters
    ----------
    table : DataFrame
        From `read_table`, or any other pandas, Polars or Arrow table.

    Returns
    -------
    DataFrame
        For each column its kind, its source columns, its number of gaps, and a note that counts
        every cell that was changed.

    Examples
    --------
    >>> how_read(pd.DataFrame({"id": [7, 3], "price": ["$5", "$7"]}))["kind"].to_dict()
    {'id': 'identifier', 'price': 'number'}
    """
    opened = Table(table)
    account = json.loads(getattr(opened.data, "attrs", {}).get("reading", "[]"))
    if [entry[0] for entry in account] != opened.names:
        data_rows = DataRows.of(LocalSource(opened)).source.head
        account = [column.account() for column in _columns_of_frame(data_rows)]
    fields = ["column", "kind", "source", "missing", "note"]
    return pd.DataFrame(account, columns=fields).set_index("column")


def read_file(
    path: str | os.PathLike[str],
    *,
    kinds: Mapping[str, str] | None = None,
    bounds: Ends | None = None,
    radii: Ends | None = None,
    missing: Collection[str | float] = (),
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | Sequence[int] | None = None,
    like: Recipe | None = None,
) -> Reading:
    """The table of `read_table`, together with the cells as typed and notes on the file.

    Parameters
    ----------
    path : str or path
    kinds : dict
        By column: "number", "interval", "category", "identifier", "date" or "text". A kind for a
        pair, or for one of its columns, keeps the two apart. A key may list columns: ``"a,b"``.
    bounds, radii : dict
        Pairs to make: ``{"x": (lower, upper)}`` and ``{"x": (centre, radius)}``.
    missing : list
        Texts and numbers that stand for a gap in any column. "-999" also matches -999.0.
    decimal, separator, encoding, sheet : str
        Found from the file unless given.
    header_row : int or list of int
        The row of column names, counted from 1, or 0 if there is none. Rows of units or questions
        under it are still found; a list says exactly which rows the header has.
    like : dict
        The `recipe` of an earlier `Reading`. Its options hold unless they are given here, and its
        columns are read as they were then, however few rows this file has.

    Returns
    -------
    Reading
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    header_row = checked_header_row(header_row)
    like = like or Recipe(options={}, header=[], roles={}, pairs=[])
    listed = [missing] if isinstance(missing, str | int | float) else missing
    earlier = like["options"]
    options = FileOptions(
        missing=[*map(str, listed)] or earlier.get("missing", []),
        decimal=decimal or earlier.get("decimal"),
        separator=separator or earlier.get("separator"),
        encoding=encoding or earlier.get("encoding"),
        sheet=earlier.get("sheet") if sheet is None else sheet,
        header_row=earlier.get("header_row") if header_row is None else header_row,
    )
    grid = _open(Path(path).expanduser(), options, like)

    plan = make_plan(grid.names, kinds or {}, bounds or {}, radii or {}, like)
    roles = _roles(grid, plan, options)
    columns = {cells.name: _Column.of(cells, roles[name]) for name, cells in grid.by_name.items()}
    joined = [pair for pair in plan.certain if _join(pair, columns, True, grid.rows)]
    joined += [pair for pair in plan.proposed if _join(pair, columns, False, grid.rows)]

    has_commas = any(
        roles[name].decimal == "," and isinstance(cells, Texts) and cells.has_comma
        for name, cells in grid.by_name.items()
    )
    plain_roles = {name: asdict(role) for name, role in roles.items()}
    recipe = Recipe(
        options=options,
        header=grid.header,
        roles=plain_roles,
        pairs=list(map(list, joined)),
        answers=sorted({*like.get("answers", []), *_misleading_answers(grid, roles)}),
    )
    table = _frame(list(columns.values()))
    table.attrs["recipe"] = json.dumps(recipe)
    return Reading(
        table=table,
        cells=pd.DataFrame(grid.as_typed, index=pd.Index(grid.rows, name="row")),
        notes=grid.notes + ["The decimal mark is a comma."] * has_commas,
        separator=grid.separator,
        decimal="," if has_commas else ".",
        recipe=recipe,
    )


def _misleading_answers(grid: Grid, roles: dict[str, Role]) -> list[str]:
    """A tick alone in its row looks like a footnote, and an answer such as Total like a sum."""
    answers: list[str] = []
    for name, role in roles.items():
        cells = grid.by_name[name]
        if role.kind == "category" and isinstance(cells, Texts):
            answers += cells.answers.to_pylist() if role.unticked else summary_like(cells.answers)
    return answers


def _columns_of_frame(table: Table) -> list[_Column]:
    """The columns of a table in memory, as the estimators take them."""
    cells = [table.cells(at) for at in range(len(table.names))]
    roles, pairs = decide_with_pairs(cells, {})
    columns = {each.name: _Column.of(each, role) for each, role in zip(cells, roles, strict=True)}
    for pair in pairs:
        _join(pair, columns, is_certain=True, rows=table.row_names)
    return list(columns.values())


def _open(path: Path, options: FileOptions, like: Recipe) -> Grid:
    if not path.is_file():
        nearby = (other.name for other in path.parent.glob("*") if other.is_file())
        raise FileNotFoundError(f"There is no file {str(path)!r}.{did_you_mean(path.name, nearby)}")
    check_size(size=path.stat().st_size)
    suffix = path.suffix.lower()
    missing = list(map(str, options["missing"]))
    if suffix in _UNREAD:
        raise ValueError(f"{suffix} files are not read. Save the table as CSV, xlsx or Parquet.")
    if suffix in (".parquet", ".pq"):
        return open_parquet(path, missing)
    if suffix in (".sav", ".zsav", ".dta"):
        return open_labelled(path, missing)
    if suffix in (".xlsx", ".xlsm"):
        sheet = open_workbook(path, options["sheet"])
    else:
        sheet = open_text(path, options["encoding"], options["separator"])
    try:
        return find_table(sheet, options, like)
    except OptionError as error:
        other_sheets = [("sheet", name) for name in sheet.others[:5]]
        raise OptionError(error.problem, *error.fixes, *other_sheets) from None


def _roles(grid: Grid, plan: Plan, options: FileOptions) -> dict[str, Role]:
    """Roles that are carried over from an earlier file, and roles that are decided now."""
    gaps = listed_gaps(options["missing"])
    roles = {name: carry_over(role, grid.by_name[name], gaps) for name, role in plan.roles.items()}
    new = [name for name in grid.names if name not in roles]
    kinds = grid.kinds | plan.kinds
    paired = {name for pair in plan.proposed for name in pair.columns}
    known = Known(
        kinds={at: kinds[name] for at, name in enumerate(new) if name in kinds},
        paired={at for at, name in enumerate(new) if name in paired},
        missing=gaps,
        decimal=options["decimal"],
        is_european=grid.separator == ";",
    )
    return roles | dict(zip(new, decide([grid.by_name[name] for name in new], known), strict=True))


def _join(pair: Pair, columns: dict[Hashable, _Column], is_certain: bool, rows: RowNames) -> bool:
    """Put an interval in the place of the pair's two columns, if their values agree."""
    first, second = columns[pair.first], columns[pair.second]
    if not first.kind == second.kind == "number":
        return False
    numbers = np.array([first.values, second.values], float)
    lower, upper = pair.ends(*numbers)
    backwards = np.flatnonzero(lower > upper)
    if not is_certain and not are_bounds(lower, upper):
        first.notes.append(f"no interval with {pair.second}: {len(backwards):,} rows run backwards")
        return False
    if len(backwards):
        fault = "its lower bound above its upper" if pair.form == "bounds" else "a negative radius"
        problem = f"Column {pair.source!r}, row {rows[backwards[0]]} has {fault}. Correct it."
        raise OptionError(problem, ("kinds", {pair.first: "number"}))

    notes = list(dict.fromkeys(first.notes + second.notes))
    if n_halves := np.count_nonzero(np.isnan(numbers).sum(axis=0) == 1):
        notes.append(f"missing where one of the two is {cells_counted(n_halves)}")
    del columns[pair.second]
    name = pair.name
    while any(name == other.name for other in columns.values() if other is not first):
        name += " interval"
    values = pd.arrays.IntervalArray.from_arrays(lower, upper, "both")
    columns[pair.first] = _Column(name, "interval", pair.source, values, notes)
    return True


def _frame(columns: list[_Column]) -> pd.DataFrame:
    # Given a dtype, pandas leaves marked text as it is.
    series = {each.name: pd.Series(each.values, dtype=each.values.dtype) for each in columns}

    # The estimators will judge the numbers afresh. Float64 tells them to take one as it is.
    numbers = [
        Typed(each.name, "number", each.values, ()) for each in columns if each.kind == "number"
    ]
    roles, pairs = decide_with_pairs(numbers, {})
    in_pairs = {name for pair in pairs for name in pair.columns}
    for cells, role in zip(numbers, roles, strict=True):
        if role != Role("number") or cells.name in in_pairs:
            series[cells.name] = series[cells.name].astype("Float64")

    table = pd.DataFrame(series)
    # Text, because pandas copies attrs deeply at every step and saves them as JSON.
    table.attrs["reading"] = json.dumps([column.account() for column in columns])
    return table
