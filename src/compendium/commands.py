"""The command line behind run_all.sh."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from compendium import notebook
from compendium.cluster import cluster
from compendium.notebook import RunError
from compendium.pages import write_paper
from compendium.rebuild import YOUR_DATA, rebuild

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = ["cluster", "lab", "test", "benchmark"]


def main(arguments: list[str], root: Path = ROOT) -> int | str:
    """Run a command in the checkout at `root`. Returns what `sys.exit` takes."""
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
        case ["cluster", *rest]:
            parser = _parser("./run_all.sh cluster")
            parser.add_argument("file", type=Path, metavar="FILE")
            options = parser.parse_args(rest)
            report = cluster(root / "notebooks" / f"{YOUR_DATA}.ipynb", options.file, options.p)
            print(f"Report: {report}\nThe rows with their clusters are in the same folder.")
        case _:
            _rebuild(arguments, root)


def _rebuild(arguments: list[str], root: Path) -> None:
    parser = _parser("./run_all.sh")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    files = {file.stem: file for file in sorted(root.glob("notebooks/*.ipynb"))}
    # The whole rebuild leaves out a reader's own notebooks, such as Untitled.ipynb.
    paper = [name for name in files if name[0].isdigit()]
    everything = [name for name in files if name in (*paper, YOUR_DATA)]

    jobs = {}
    for name in [Path(name).stem for name in options.names] or everything:
        if name in COMMANDS:
            raise RunError(f"{name!r} cannot be combined with the rest. See ./run_all.sh --help.")
        notebook.check_name(name, [*files, *COMMANDS], "notebook or command")
        source = notebook.read(files[name])
        quick = source.metadata.get("sfumato", {}).get("quick", {}) if options.quick else {}
        for key in quick:
            notebook.check_name(key, notebook.defaults(source), f"parameter of {name} called")
        jobs[name] = quick | notebook.parse_parameters(source, name, options.p)
    if {"output", "file"} & {key for key, _ in options.p}:
        raise RunError("`output` and `file` are set by ./run_all.sh cluster FILE, not here.")

    variant = "custom" if options.p else "quick" if options.quick else ""
    destination = root / "build" / variant if variant else root
    start = time.monotonic()
    notebooks = rebuild(root, jobs, destination)
    print(f"Finished in {time.monotonic() - start:.0f} s. Results: {destination / 'figures'}")
    if not options.names:
        page = root / "build" / variant / "paper.html"
        write_paper({name: notebooks[name] for name in paper}, root / "notebooks", page, variant)
        print(f"The paper: {page}")


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=command, add_help=False, allow_abbrev=False)
    parser.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    return parser


def _python(folder: Path, *arguments: str) -> None:
    command = " ".join(arguments).removeprefix("-m ")
    print(f"running {command}")
    if subprocess.call([sys.executable, *arguments], cwd=folder):
        raise RunError(f"{command} failed.")
