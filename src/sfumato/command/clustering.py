"""``sfumato cluster``: from a file to a folder of results."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from sfumato._files import Results
from sfumato.command.options import items, reader_options
from sfumato.kprototypes.estimator import FuzzyKPrototypes
from sfumato.reading import read_file
from sfumato.reporting.grouping import grouped
from sfumato.reporting.outcomes import check_positive
from sfumato.reporting.report import Report, file_names
from sfumato.reporting.subject import outcome_columns
from sfumato.reporting.wording import counted
from sfumato.saving.document import checked_names

_USUAL_OUTCOMES = "class|label|target|outcome|diagnosis|cluster|churn|status"


def cluster_file(
    file: Path,
    *,
    k: int | str,
    outcome: Sequence[str],
    positive: str | None,
    names: Sequence[str],
    identifier: str | None,
    group_by: str | None,
    spread: str,
    title: str | None,
    output: Path | None,
    seed: int,
    overwrite: bool,
    **how_to_read: str,
) -> list[Path]:
    """Do the job, and return the files that were written. Mistakes are found before the fit."""
    # One --names is a list. Several are a name each, which may then hold commas.
    cluster_names = (items(names) if len(names) == 1 else list(names)) or None
    if cluster_names and isinstance(k, int):
        checked_names(cluster_names, k)
    results = Results(output or f"{file.stem}_clusters", file.stem, overwrite, inputs=[file])

    with results.staged(file_names(file.stem)) as stage:
        say(f"Reading {click.format_filename(file)}")
        identifiers = [name for name in (identifier, group_by) if name]
        reading = read_file(file, **reader_options(identifier=identifiers, **how_to_read))
        if group_by:
            reading = grouped(reading, group_by, spread)
        say(*reading.notes)
        outcomes = items(outcome, whole=reading.table)
        check_positive(positive, outcome_columns(reading.table, outcomes))
        X = reading.table.drop(columns=outcomes)
        if len(X) < 2:
            raise ValueError("The table has only one row.")

        say(f"Clustering {counted(len(X), 'row')}")
        model = FuzzyKPrototypes(k, max_iter=500, random_state=seed).fit(X)

        say("Testing the clusters, and writing the report")
        report = Report(
            model,
            reading,
            outcomes=outcomes,
            names=cluster_names,
            identifier=identifier,
            positive=positive,
            title=title or f"Clusters in {click.format_filename(file.name)}",
            seed=seed,
        )
        report.write_files(stage, file.stem)

    say(report.headline)
    if k == "auto" and model.n_clusters_ == 1:
        say("To divide them anyway, give --k.")
    for name in report.columns.query("clustered == 'yes'").index:
        if re.fullmatch(_USUAL_OUTCOMES, name, re.IGNORECASE):
            say(f"{name!r} was clustered. If it is what you want to explain, make it an --outcome.")
    return results.written


def say(*lines: str) -> None:
    """Tell of progress, apart from the paths that go to standard output."""
    for line in lines:
        click.echo(line, err=True)
