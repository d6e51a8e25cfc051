"""Run notebooks into a staging folder, and move the results into place once all have passed."""

import copy
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

import joblib
import nbformat
import psutil
from nbformat import NotebookNode
from tqdm import tqdm

from compendium.notebook import RunError, execute, has_tag, settings_of

YOUR_DATA = "your_data"  # not part of the paper; its files go to results/
USES_EVERY_CORE = "03_simulation"
READS_THE_OTHERS = "09_replication_report"
SIDE_BY_SIDE = 2  # more kernels than this would not fit in Binder's 1 GB


def rebuild(
    root: Path, jobs: Mapping[str, Mapping[str, object]], destination: Path
) -> dict[str, NotebookNode]:
    """Run each named notebook of `root` with its parameters, and return them as run.

    Parameters
    ----------
    root : Path
        The checkout.
    jobs : mapping
        From a notebook's name to the parameters that replace its own.
    destination : Path
        It gets notebooks/, figures/ and results/. Only the files of the named notebooks are
        touched, so runs of different notebooks may overlap.

    Returns
    -------
    dict
        The notebooks by name, with their timings.
    """
    files = {name: root / "notebooks" / f"{name}.ipynb" for name in jobs}
    originals = {name: file.read_bytes() for name, file in files.items()}
    (root / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="stage-", dir=root / "build") as temporary:
        stage = Path(temporary)
        borrowed = _borrow_tables(stage, [root, destination], tuple(f"{name}_" for name in jobs))

        def run(name: str) -> NotebookNode:
            folder = "results" if name == YOUR_DATA else "figures"
            output = f"../build/{stage.name}/{folder}"
            paths = {f"build/{stage.name}/": "", f"{root}{os.sep}": "../"}
            tqdm.write(f"running {name}")
            start = time.monotonic()
            parameters = {**jobs[name], "output": output}
            if name == READS_THE_OTHERS:
                parameters["source"] = output
            notebook = execute(files[name], parameters, paths)
            tqdm.write(f"   done {name} in {time.monotonic() - start:.0f} s")
            return notebook

        notebooks: dict[str, NotebookNode] = {}
        for names in _rounds(list(jobs)):
            notebooks |= _run_together(run, names)

        for name, file in files.items():
            if destination == root and file.read_bytes() != originals[name]:
                raise RunError(f"{name} was edited while it ran, so nothing was saved. Run again.")
        for file in borrowed:
            file.unlink()
        (stage / "notebooks").mkdir()
        for name, notebook in notebooks.items():
            if destination == root and is_chapter(name):
                notebook.metadata.setdefault("sfumato", {})["published"] = settings_of(notebook)
            text = nbformat.writes(_without_timings(notebook, name, stage)) + "\n"
            (stage / "notebooks" / files[name].name).write_bytes(text.encode())
        earlier = {file for name in jobs for file in destination.glob(f"figures/**/{name}_*")}
        for file in earlier - move_files(stage, destination):
            file.unlink()  # its notebook no longer writes it
    return notebooks


def is_chapter(name: str) -> bool:
    """Whether a notebook is part of the paper, as a reader's Untitled.ipynb is not."""
    return name[0].isdigit()


def _rounds(names: list[str]) -> list[list[str]]:
    """Groups that run one after another. Later notebooks are longer, so they start first."""
    alone = (USES_EVERY_CORE, READS_THE_OTHERS)
    together = sorted((name for name in names if name not in alone), reverse=True)
    return [group for group in [together, *([name] for name in alone if name in names)] if group]


def _run_together(run: Callable[[str], NotebookNode], names: list[str]) -> dict[str, NotebookNode]:
    """Run notebooks side by side, on an even share of the cores. The first failure stops all."""
    cores = joblib.cpu_count()
    n_kernels = min(SIDE_BY_SIDE, len(names), cores)
    environment, bystanders = os.environ.copy(), set(psutil.Process().children(recursive=True))
    os.environ["TQDM_DISABLE"] = "1"  # the kernels' own bars would be reported as warnings
    if n_kernels > 1:
        for limit in ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS"):
            os.environ[limit] = str(cores // n_kernels)
    pool = ThreadPoolExecutor(n_kernels)
    futures = {pool.submit(run, name): name for name in names}
    try:
        return {futures[future]: future.result() for future in as_completed(futures)}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while any(future.running() for future in futures):
            for kernel in set(psutil.Process().children(recursive=True)) - bystanders:
                with suppress(psutil.NoSuchProcess):
                    kernel.kill()
            time.sleep(0.1)
        os.environ.clear()
        os.environ.update(environment)


def _borrow_tables(stage: Path, sources: list[Path], rebuilt: tuple[str, ...]) -> set[Path]:
    """Copy in the tables of notebooks that do not run now, for the replication report to read."""
    tables = stage / "figures" / "tables"
    tables.mkdir(parents=True)
    return {
        Path(shutil.copy(file, tables))
        for source in sources
        for file in source.glob("figures/tables/*.csv")
        if not file.name.startswith(rebuilt)
    }


def _without_timings(notebook: NotebookNode, name: str, stage: Path) -> NotebookNode:
    """Put a link to the saved tables in place of timings, which would change on every run."""
    notebook = copy.deepcopy(notebook)
    tables = sorted(file.name for file in stage.glob(f"figures/tables/{name}_*timing*.csv"))
    links = "".join(f"[{table}](../figures/tables/{table}) and " for table in tables)
    note = f"*Timings change with every run, so they are kept in {links}the HTML paper.*"
    for cell in notebook.cells:
        if has_tag(cell, "timing") and cell.get("outputs"):
            cell.outputs = [nbformat.v4.new_output("display_data", {"text/markdown": note})]
    return notebook


def move_files(stage: Path, destination: Path) -> set[Path]:
    """Move every file to the same place under `destination`, and return where they are now."""
    files = [file for file in stage.rglob("*") if file.is_file()]
    targets = [destination / file.relative_to(stage) for file in files]
    for file, target in zip(files, targets, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, target)
    return set(targets)
