"""Open the formats that keep their own types: Parquet, SPSS and Stata."""

import base64
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sfumato._columns.cells import array_of, cells_of
from sfumato._columns.convert import cells_counted
from sfumato._columns.sources import open_source
from sfumato._rows.data_rows import DataRows, first_few
from sfumato._rows.header import unique_names
from sfumato.reading.layout import Grid
from sfumato.reading.limits import check_size


def open_parquet(path: Path, missing: list[str]) -> Grid:
    """A Parquet file, whose categories, intervals and index keep their meaning."""
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(path)
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        check_size(size=size, rows=about.num_rows, columns=about.num_columns)
        schema = about.schema.to_arrow_schema()
        for field in schema:
            if pa.types.is_nested(field.type) and not _is_interval(field.type):
                raise ValueError(f"Column {field.name!r} holds lists. Save the table without it.")
        # Repeated texts stay packed until their full size is known.
        leaves = [about.schema.column(j).path for j in range(about.num_columns)]
        table = pq.ParquetFile(path, read_dictionary=leaves).read()
        check_size(size=sum(_unpacked(chunk) for column in table for chunk in column.chunks))
        columns = [_series(table[j], field.type) for j, field in enumerate(schema)]
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"This is not a flat Parquet table, or is damaged: {error}") from None

    # Parquet gives back only text as categories. The schema that Arrow saved knows the rest.
    saved = (about.metadata or {}).get(b"ARROW:schema")
    fields = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(saved))) if saved else []
    for j, field in enumerate(fields):
        if pa.types.is_dictionary(field.type) and columns[j].dtype != "category":
            coded = pd.Categorical(columns[j].convert_dtypes(), ordered=field.type.ordered)
            columns[j] = pd.Series(coded)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    grid = _grid(schema.names, columns, missing, ["Read as Parquet."])
    for name, stored_name in zip(grid.names, schema.names, strict=True):
        if stored_name in index:
            grid.kinds[name] = "identifier"
    return grid


def open_labelled(path: Path, missing: list[str]) -> Grid:
    """An SPSS or Stata file, with its value labels and the codes that it declares missing."""
    import pyreadstat

    is_spss = path.suffix.lower() != ".dta"
    read = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    try:
        _, about = read(path, metadataonly=True)
        check_size(rows=about.number_rows or 0, columns=about.number_columns or 0)
        frame, about = read(path)
        with_codes, _ = read(path, user_missing=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(f"This is not an SPSS or Stata file, or is damaged: {error}.") from None

    notes = [f"Read as {'SPSS' if is_spss else 'Stata'}."]
    columns = []
    for name, column in frame.items():
        if n_declared := int(column.isna().sum() - with_codes[name].isna().sum()):
            notes.append(
                f"Column {name!r}: declared codes read as missing {cells_counted(n_declared)}."
            )
        labels = about.variable_value_labels.get(name, {})
        columns.append(_labelled(column, labels, about.variable_measure.get(name)))
    return _grid(list(frame), columns, missing, notes)


def _labelled(column: pd.Series, labels: dict[float, str], measure: str | None) -> pd.Series:
    """Labels in place of codes. A measurement with a few labelled values stays a number."""
    codes = sorted(column.dropna().unique())
    if not codes or not labels or (measure != "nominal" and not set(codes) <= set(labels)):
        return column
    if 2 * len(set(codes) & set(labels)) <= len(codes):
        return column
    answers = {code: labels.get(code, str(code).removesuffix(".0")) for code in codes}
    levels = list(dict.fromkeys(answers.values()))
    return pd.Series(pd.Categorical(column.map(answers), levels, ordered=measure == "ordinal"))


def _grid(names: list[str], columns: list[pd.Series], missing: list[str], notes: list[str]) -> Grid:
    if not columns or not len(columns[0]):
        raise ValueError("The table has no rows.")
    whole = pd.DataFrame(dict(zip(unique_names(names), columns, strict=True)))
    data_rows = DataRows.of(open_source(whole), keeps_blanks=True)
    rows, ignored = data_rows.positions + 1, data_rows.ignored
    if ignored:
        shown = first_few(f"row {at + 1}" for at in ignored)
        notes = [*notes, f"Left out as no data, {len(ignored):,} in all: {shown}."]
    grid = Grid({}, {}, rows, notes)
    for name, column in pd.DataFrame(data_rows.source.head.data).items():
        grid.by_name[name] = cells_of(name, array_of(column), rows, missing)
        grid.as_typed[name] = column.array
    return grid


def _series(column: pa.ChunkedArray, declared: pa.DataType) -> pd.Series:
    if _is_interval(declared):
        ends = column.cast(getattr(declared, "storage_type", declared)).flatten()
        lower, upper = (end.to_numpy() for end in ends)
        return pd.Series(pd.arrays.IntervalArray.from_arrays(lower, upper, "both"))
    return pd.Series(column.cast(declared).to_pandas())


def _is_interval(declared: pa.DataType) -> bool:
    fields = getattr(declared, "storage_type", declared)
    return pa.types.is_struct(fields) and [field.name for field in fields] == ["left", "right"]


def _unpacked(chunk: pa.Array) -> int:
    if pa.types.is_dictionary(chunk.type) and not pa.types.is_primitive(chunk.type.value_type):
        return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    return chunk.nbytes
