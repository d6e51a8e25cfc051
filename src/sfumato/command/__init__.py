"""The `sfumato` command. Its jobs are imported when they run, so that --help is quick."""

import atexit
import gc
import io
import shlex
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import click

from sfumato import __version__

Spell = Callable[[str, object], str]  # an option's name and value, as the user would type them
Job = Callable[..., None]

_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS_OF_KINDS = {"category": "categories", "number": "numbers", "text": "ignore"}


def _count_or_auto(text: str) -> int | str:
    if text != "auto" and not (text.isdecimal() and int(text) > 0):
        raise ValueError(f"{text!r} is neither auto nor a whole number above 0.")
    return text if text == "auto" else int(text)


def _listing(name: str, metavar: str, text: str) -> Callable[[Job], Job]:
    return click.option(name, multiple=True, metavar=metavar, help=text)


def _shared_options(job: Job) -> Job:
    options = [
        _listing("--missing", "TEXTS", "What else stands for a gap, such as -999,NA."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--separator", metavar="MARK", help="What is between cells, or tab."),
        click.option("--encoding", metavar="NAME", help="Of a text file, such as cp1250."),
        click.option("--sheet", metavar="NAME", help="Of a workbook."),
        click.option("--header-row", metavar="ROWS", help="Where the names are; 0 for nowhere."),
        click.option("--overwrite", is_flag=True, help="Replace files that are not sfumato's."),
    ]
    for option in reversed(options):
        job = option(job)
    return job


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="sfumato", message="%(prog)s %(version)s")
def main() -> None:
    """Fuzzy clustering of a table of numbers, intervals, categories and gaps."""


@main.command()
@click.argument("file", type=_FILE)
@click.option(
    "--k", type=_count_or_auto, default="auto", metavar="N", help="How many clusters. [auto]"
)
@_listing("--ignore", "COLUMNS", "Leave these out.")
@_listing("--outcome", "COLUMNS", "Leave these out, and compare them across the clusters.")
@click.option("--positive", metavar="CLASS", help="The outcome's class to lead with.")
@_listing("--names", "NAMES", "A name for each cluster, from cluster 0 on.")
@click.option("--identifier", metavar="COLUMN", help="Show this beside the row numbers.")
@click.option("--group-by", metavar="COLUMN", help="Sum up repeated rows as intervals.")
@click.option(
    "--spread",
    type=click.Choice(["iqr", "range", "sd", "se"]),
    default="iqr",
    show_default=True,
    help="What those intervals cover.",
)
@click.option("--title", help="Of the report.")
@click.option("--output", type=Path, metavar="FOLDER", help="Where to write. [STEM_clusters]")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Of the starts."
)
@_listing("--categories", "COLUMNS", "Their numbers are codes.")
@_listing("--numbers", "COLUMNS", "They are numbers, whatever they look like.")
@_listing("--bounds", "LOWER,UPPER", "Make an interval of two columns.")
@_listing("--radii", "CENTRE,RADIUS", "Make one of a centre and a radius.")
@_shared_options
def cluster(file: Path, **options: object) -> None:
    """Cluster FILE, and write a report, the labelled rows and the model.

    FILE is CSV, TSV, xlsx, Parquet, SPSS or Stata. How to read it is found from the file, unless
    an option says. For a list, use commas or repeat the option.
    """
    from sfumato.command.clustering import cluster_file

    with _explained(f"Cannot cluster {click.format_filename(file)}"):
        _announce(cluster_file(file, **options))  # type: ignore[arg-type]


@main.command()
@click.argument("model", type=_FILE)
@click.argument("file", type=_FILE)
@click.option("--output", type=Path, metavar="PATH", help="Where to write. [STEM_assigned.csv]")
@click.option("--allow-drift", is_flag=True, help="Go on even if a column is off its scale.")
@_shared_options
def assign(model: Path, file: Path, **options: object) -> None:
    """Label the rows of FILE with a saved MODEL.

    FILE is read as the model's own file was. The command says which columns have drifted, and which
    rows fit no cluster.
    """
    from sfumato.command.assigning import assign_file

    with _explained(f"Cannot assign {click.format_filename(file)}"):
        _announce(assign_file(model, file, **options))  # type: ignore[arg-type]


def run() -> None:
    """Run the command as a process of its own."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    # Searching the libraries' objects for garbage, as they load and at exit, takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main(prog_name="sfumato", windows_expand_args=False)  # a column's name is not a pattern


def _announce(paths: list[Path]) -> None:
    click.echo("Wrote:", err=True)
    for path in paths:
        click.echo(click.format_filename(path))


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    """Turn warnings and mistakes into single lines, in the terms of the command line."""
    from sfumato.reading import OptionError

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console may lack a name's script
    context = click.get_current_context()
    spell: Spell = context.obj or _spelled
    try:
        with warnings.catch_warnings():
            say_once = cache(partial(click.echo, err=True))
            warnings.showwarning = lambda message, *_: say_once(f"Caution: {message}")
            yield
    except OptionError as error:
        fixes = [_as_option(*fix) for fix in error.fixes]
        offered = [(option, value) for option, value in fixes if option in context.params]
        message = OptionError(error.problem, *offered).worded(spell)
        raise click.ClickException(f"{failure}: {message}") from None
    except FileExistsError as error:
        advice = "Move it, choose another --output, or add --overwrite."
        raise click.ClickException(f"{failure}: {error} {advice}") from None
    except (ValueError, OSError) as error:
        raise click.ClickException(f"{failure}: {error}") from None


def _as_option(option: str, value: object) -> tuple[str, str]:
    """One of `read_file`'s options as the command has it."""
    if isinstance(value, Mapping):
        [(column, kind)] = value.items()
        return _OPTIONS_OF_KINDS[kind], str(column)
    if isinstance(value, list | tuple):
        return option, ",".join(map(str, value))
    return option, str(value)


def _spelled(option: str, value: object) -> str:
    return f"--{option.replace('_', '-')} {shlex.quote(str(value))}"
