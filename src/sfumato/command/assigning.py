"""``sfumato assign``: label a new file with a saved model."""

import json
from pathlib import Path

import click
import pandas as pd

from sfumato._files import Results, write_csv
from sfumato.command.options import reader_options
from sfumato.reading import read_file
from sfumato.reporting.grouping import grouped
from sfumato.reporting.partition import Partition
from sfumato.reporting.subject import as_clustered
from sfumato.reporting.wording import counted, percent
from sfumato.saving.drift import find_drift, has_new_answer
from sfumato.saving.loading import load

MOST_LISTED = 20


def assign_file(
    model_file: Path,
    file: Path,
    *,
    output: Path | None,
    allow_drift: bool,
    overwrite: bool,
    **how_to_read: str,
) -> list[Path]:
    """Do the job, and return the files that were written."""
    output = (output or Path()).expanduser()
    if output.is_dir():
        output /= f"{file.stem}_assigned.csv"
    results = Results(output.parent, output.name, overwrite, inputs=[model_file, file])

    with results.staged([output.name]) as stage:
        model = load(model_file)
        origin = {key: json.loads(text) for key, text in model._origin.items()}
        options = reader_options(**how_to_read)
        options["like"] = origin.get("recipe")
        reading = read_file(file, **options)
        if "grouping" in origin:
            reading = grouped(reading, **origin["grouping"])
        for note in reading.notes:
            click.echo(note, err=True)

        clustered = as_clustered(model, reading.table)
        drifts = list(find_drift(model._baseline, model._schema, clustered))
        off_scale = [f"{each.column!r}: {each.change}." for each in drifts if each.off_scale]
        if off_scale and not allow_drift:
            problem = "its values are not on the model's scale. Has a unit changed?"
            advice = "If they are right, add --allow-drift."
            raise ValueError("\n".join([problem, *off_scale, advice]))

        partition = Partition.of(model, reading.table, None)
        rows = partition.beside(reading.cells)
        write_csv(rows, stage / output.name, reading.separator or ",", reading.decimal)

    for name, size in zip(partition.names, partition.sizes, strict=True):
        click.echo(f"{name}: {counted(size, 'row')} ({percent(size, len(rows))})")
    for each in drifts:
        click.echo(f"Drift in {each.column!r}: {each.change}.")
    if not drifts:
        click.echo("No column has drifted.")
    if partition.is_far is not None:
        _list_rows("Rows that fit no cluster", reading.cells.index[partition.is_far])
    doubtful = {
        "Rows with a new answer": has_new_answer(model._schema, clustered),
        "Rows with no value to go by": clustered.isna().all(axis=1).to_numpy(),
    }
    for heading, is_listed in doubtful.items():
        if is_listed.any():
            _list_rows(heading, reading.cells.index[is_listed])
    return results.written


def _list_rows(heading: str, numbers: pd.Index) -> None:
    shown = ", ".join(map(str, numbers[:MOST_LISTED])) or "none"
    if len(numbers) > MOST_LISTED:
        shown += f" and {len(numbers) - MOST_LISTED:,} more"
    click.echo(f"{heading}: {shown}.")
