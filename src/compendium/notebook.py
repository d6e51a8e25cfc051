"""One notebook: find it, check its parameters, run it and tidy what it leaves."""

import ast
import difflib
import logging
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

WIDGET = "application/vnd.jupyter.widget-view+json"


class RunError(Exception):
    """A failure whose message tells the user all that they need."""


class CellError(RunError):
    """A cell raised an exception, of type `kind` and with the text `reason`."""

    def __init__(self, file: Path, error: papermill.PapermillExecutionError) -> None:
        self.kind, self.reason = error.ename, error.evalue
        # The injected cell shifts the count by one, once it has run.
        code = [cell.source for cell in read(file).cells if cell.cell_type == "code"]
        found = [n for n, source in enumerate(code, 1) if source == error.source]
        number = min(found, key=lambda n: abs(n + 1 - (error.exec_count or 0)), default=1)
        traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
        super().__init__(
            f"{traceback}\n\n{file.stem} failed in code cell {number}: {self.kind}: {self.reason}"
        )


def read(file: Path) -> NotebookNode:
    try:
        return nbformat.read(file, as_version=4)
    except ValueError as error:
        raise RunError(f"{file} is not a valid notebook: {error}") from None


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def check_name(name: str, known: Collection[str], what: str) -> None:
    """Refuse an unknown name, and offer the nearest known one."""
    if name not in known:
        near = [choice for choice in known if name and name in choice]
        near = difflib.get_close_matches(name.lower(), known, n=1) or near
        hint = f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."
        raise RunError(f"There is no {what} {name!r}. {hint}")


def _parameter_statements(notebook: NotebookNode) -> list[ast.stmt]:
    source = "\n".join(cell.source for cell in notebook.cells if has_tag(cell, "parameters"))
    return ast.parse(source).body


def defaults(notebook: NotebookNode) -> dict[str, object]:
    """What the `parameters` cell assigns; `...` for a value that is not a literal."""
    values: dict[str, object] = {}
    for node in _parameter_statements(notebook):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                try:
                    values[name] = ast.literal_eval(value or "None")
                except ValueError:
                    values[name] = ...
    return values


def settings_of(notebook: NotebookNode) -> dict[str, str]:
    """The code that the `parameters` cell assigns to each name but `output`."""
    assignments = [node for node in _parameter_statements(notebook) if isinstance(node, ast.Assign)]
    settings = {ast.unparse(node.targets[0]): ast.unparse(node.value) for node in assignments}
    return {name: value for name, value in settings.items() if name != "output"}


def edited_settings(notebook: NotebookNode) -> list[str]:
    """The parameters that differ from those with which the notebook was last published."""
    published = notebook.metadata.get("sfumato", {}).get("published", {})
    return [
        f"{name} = {value} (published: {published[name]})"
        for name, value in settings_of(notebook).items()
        if published.get(name, value) != value
    ]


def parse_parameters(
    notebook: NotebookNode, name: str, settings: Sequence[Sequence[str]]
) -> dict[str, object]:
    """Values for the command line's (name, text) pairs, of the kind that each default has.

    The look of the text never decides, since a column may be called 2020 or None.

    Parameters
    ----------
    notebook : NotebookNode
    name : str
        The notebook's, for messages.
    settings : sequence of (name, text)

    Returns
    -------
    dict
    """
    known = defaults(notebook)
    values: dict[str, object] = {}
    for key, text in settings:
        check_name(key, known, f"parameter of {name} called")
        default = known[key]
        if default == "auto":
            values[key] = int(text) if text.isdecimal() else text
        elif default is None or isinstance(default, str):
            values[key] = text
        elif isinstance(default, list | tuple) and all(isinstance(x, str) for x in default):
            values[key] = [given for other, given in settings if other == key]
        else:
            try:
                values[key] = ast.literal_eval(text)
            except (ValueError, SyntaxError):
                raise RunError(f"{key} takes a value such as {default!r}, not {text!r}.") from None
    return values


def execute(file: Path, parameters: Mapping[str, object], paths: Mapping[str, str]) -> NotebookNode:
    """Run a copy of a notebook in its folder, with this interpreter, and return it tidied.

    Parameters
    ----------
    file : Path
    parameters : mapping
        Values that replace those of its `parameters` cell.
    paths : mapping
        From temporary or local paths to what the outputs should show in their place.

    Returns
    -------
    NotebookNode
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        notebook = papermill.execute_notebook(
            read(file),
            None,
            dict(parameters),
            kernel_name="python3",
            progress_bar={"desc": file.stem, "leave": False, "disable": None},
            # papermill's own `cwd` moves the whole process, and other threads with it.
            resources={"metadata": {"path": str(file.parent)}},
            extra_arguments=["--log-level=ERROR", "--HistoryManager.enabled=False"],
            shutdown_kernel="immediate",
        )
    except papermill.PapermillExecutionError as error:
        raise CellError(file, error) from None
    except DeadKernelError:
        raise RunError(f"{file.stem} failed: its kernel died. Is memory short?") from None
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            texts = output.get("data", output)
            for kind in [kind for kind in texts if kind.startswith("text")]:
                for actual, shown in paths.items():
                    texts[kind] = texts[kind].replace(actual, shown)
    return _tidy(notebook, file.stem)


def _tidy(notebook: NotebookNode, name: str) -> NotebookNode:
    """Remove all that differs between two runs with the same results."""
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "injected-parameters")]
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for key in ("papermill", "execution"):
            cell.metadata.pop(key, None)
        if not cell.metadata.get("tags"):
            cell.metadata.pop("tags", None)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, start=1):
        cell.execution_count = number
        kept: list[NotebookNode] = []
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = number
            if output.get("name") == "stderr":
                print(f"{name}, code cell {number}: {output.text.strip()}", file=sys.stderr)
            elif "text" in output and kept and "text" in kept[-1]:
                kept[-1].text += output.text
            elif WIDGET not in output.get("data", {}):
                kept.append(output)
        cell.outputs = kept
    return notebook
