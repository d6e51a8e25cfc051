"""The command line behind run_all.sh."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from nbformat import NotebookNode

from compendium import notebook
from compendium.cluster import cluster
from compendium.notebook import RunError
from compendium.paper import write_paper
from compendium.rebuild import YOUR_DATA, is_chapter, rebuild

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = ["cluster", "lab", "test", "benchmark"]


def main(arguments: list[str], root: Path = ROOT) -> int | str:
    """Run one of the commands that help.txt lists.

    Parameters
    ----------
    arguments : list of str
    root : Path
        The checkout.

    Returns
    -------
    int or str
        What `sys.exit` takes: a status, or the message of a failure.
    """
    try:
        _dispatch(arguments, root)
    except (RunError, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
    return 0


def _dispatch(arguments: list[str], root: Path) -> None:
    if not (root / "notebooks").is_dir():
        raise RunError("The runner needs a checkout of sfumato, installed with `pip install -e`.")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this interpreter's kernel, not the user's own
    os.environ.pop("MPLBACKEND", None)  # any but the inline backend drops the figures
    match arguments:
        case ["benchmark", *rest]:
            _python(Path.cwd(), str(root / "benchmarks" / "run.py"), *rest)
        case ["cluster", *rest]:
            cluster(["--help" if word == "-h" else word for word in rest])
        case ["help"] | ["-h" | "--help", *_] | [*_, "-h" | "--help"]:
            print(Path(__file__).with_name("help.txt").read_text(encoding="utf-8"), end="")
        case ["lab", *rest]:
            from jupyterlab.labapp import LabApp

            first = root / "notebooks" / "00_start_here.ipynb"
            LabApp.launch_instance([str(first), f"--ServerApp.root_dir={root}", *rest])
        case ["test"]:
            _python(root, "-m", "ruff", "check")
            _python(root, "-m", "ruff", "format", "--check")
            _python(root, "-m", "mypy")
            _python(root, "-m", "pytest", "-q")
            _rebuild(["--quick"], root)
        case _:
            _rebuild(arguments, root)


def _rebuild(arguments: list[str], root: Path) -> None:
    parser = argparse.ArgumentParser(prog="./run_all.sh", add_help=False, allow_abbrev=False)
    parser.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    if options.publish and (options.quick or options.p):
        raise RunError("--publish takes the notebooks' own parameters, so no --quick or -p.")
    if {"output", "file", "source"} & {key for key, _ in options.p}:
        raise RunError("The rebuild sets `output`, `file` and `source` itself.")
    sources = _read_notebooks(root, options.names)
    jobs = {
        name: _parameters(source, name, options.quick, options.p)
        for name, source in sources.items()
    }

    variant = "custom" if options.p else "quick" if options.quick else ""
    if not variant and not options.publish and _report_edits(sources):
        variant = "custom"
    destination = root / "build" / variant if variant else root
    start = time.monotonic()
    notebooks = rebuild(root, jobs, destination)
    print(f"Finished in {time.monotonic() - start:.0f} s. Results: {destination / 'figures'}")
    if not options.names:
        page = root / "build" / variant / "paper.html"
        chapters = {name: notebooks[name] for name in sources if is_chapter(name)}
        write_paper(chapters, root / "notebooks", page, variant)
        print(f"The paper: {page}")


def _read_notebooks(root: Path, asked: list[str]) -> dict[str, NotebookNode]:
    """The notebooks asked for, or else all but a reader's own."""
    files = {file.stem: file for file in sorted(root.glob("notebooks/*.ipynb"))}
    names = [Path(name).stem for name in asked]
    for name in names:
        if name in COMMANDS:
            raise RunError(f"{name!r} cannot be combined with the rest. See ./run_all.sh --help.")
        notebook.check_name(name, [*files, *COMMANDS], "notebook or command")
    everything = [name for name in files if is_chapter(name) or name == YOUR_DATA]
    return {name: notebook.read(files[name]) for name in names or everything}


def _parameters(
    source: NotebookNode, name: str, quick: bool, settings: list[list[str]]
) -> dict[str, object]:
    smaller = source.metadata.get("sfumato", {}).get("quick", {}) if quick else {}
    for key in smaller:
        notebook.check_name(key, notebook.defaults(source), f"parameter of {name} called")
    return smaller | notebook.parse_parameters(source, name, settings)


def _report_edits(sources: dict[str, NotebookNode]) -> bool:
    """Say which parameters were edited. JupyterLab saves a reader's experiments unasked."""
    edited = False
    for name, source in sources.items():
        for setting in notebook.edited_settings(source):
            print(f"{name} has {setting}.")
            edited = True
    if edited:
        print("So the results go to build/custom/. To replace the published ones, add --publish.")
    return edited


def _python(folder: Path, *arguments: str) -> None:
    command = " ".join(arguments).removeprefix("-m ")
    print(f"running {command}")
    if subprocess.call([sys.executable, *arguments], cwd=folder):
        raise RunError(f"{command} failed.")
