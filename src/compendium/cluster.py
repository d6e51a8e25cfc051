"""Run the your_data notebook on a user's table."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from compendium import notebook
from compendium.notebook import CellError, RunError
from compendium.pages import write_report
from compendium.rebuild import move_files


def cluster(template: Path, table: Path, settings: Sequence[Sequence[str]]) -> Path:
    """Cluster `table` with a copy of the notebook `template`, and return the report's path."""
    parameters = notebook.parse_parameters(notebook.read(template), template.stem, settings)
    if "file" in parameters:
        raise RunError("Give the file after `cluster`, not with -p.")
    if not table.is_file():
        raise RunError(f"There is no file {table}.")
    output = Path(str(parameters.get("output", f"{table.stem}_clusters"))).expanduser().resolve()
    if output.exists() and not output.is_dir():
        raise RunError(f"The output folder {output} is a file.")
    report = f"{table.stem}_report.html"

    # Staged, so that a failed run leaves an earlier report and its CSV together and whole.
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary).resolve() / "output"
        stage.mkdir()
        parameters |= {"file": str(table.absolute()), "output": str(stage)}
        print(f"Clustering {table}")
        try:
            executed = notebook.execute(template, parameters, {str(stage): output.name})
        except CellError as error:
            if error.kind == "ValueError":
                raise RunError(f"Cannot cluster {table}: {error.reason}") from None
            raise
        write_report(executed, stage / report)
        for file in stage.rglob("*"):
            target = output / file.relative_to(stage)
            if target.exists() and target.samefile(table):
                raise RunError(f"The results would overwrite {table}. Use -p output FOLDER.")
        move_files(stage, output)
    return output / report
