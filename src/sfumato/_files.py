"""Write files that appear whole or not at all, and that never replace a user's own."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

PathName = str | PathLike[str]

# A spreadsheet runs text that starts like a formula. A lone sign or a number is harmless.
_FORMULA = r"\s*[=+\-@]"
_HARMLESS = r"\s*[+-][\d.,]*(?:[eE][+-]?\d+)?%?\s*"


def write_text(path: PathName, text: str) -> None:
    """Write UTF-8 text. If that fails, an earlier file of the same name is left as it was."""
    path = Path(path).expanduser().resolve()
    _require_file_or_nothing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".sfumato-", dir=path.parent) as stage:
        draft = Path(stage, path.name)
        draft.write_text(text, encoding="utf-8", newline="\n")
        _move(draft, path)


def write_csv(frame: pd.DataFrame, path: Path, separator: str = ",", decimal: str = ".") -> None:
    """Write a frame without its index. Text that a spreadsheet would run gets a leading '."""
    guarded = {name: _guarded(column) for name, column in frame.items()}
    pd.DataFrame(guarded).to_csv(
        path,
        header=_guarded(pd.Series(frame.columns, dtype=str)).tolist(),
        index=False,
        sep=separator,
        float_format=lambda value: _number(value).replace(".", decimal),
        encoding="utf-8-sig",  # without the byte-order mark, Excel garbles accents
        lineterminator="\n",
    )


def _number(value: float) -> str:
    """A number with a fourth decimal where it has three, so that 1,234 cannot mean thousands."""
    text = f"{value:.12g}"
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def _guarded(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    text = column.astype("string[pyarrow]")
    is_risky = (text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)).fillna(False)
    return text.mask(is_risky, "'" + text) if is_risky.any() else column


class Results:
    """The files that one job keeps in a folder.

    A hidden receipt holds the SHA-256 of each. A file that does not match it was made or edited
    by the user, and is neither replaced nor removed.

    Parameters
    ----------
    folder : path
    job : str
        Names the receipt, so that jobs can share a folder.
    overwrite : bool
        Whether to replace the user's files all the same.
    inputs : list of Path
        Files that are never replaced.
    """

    def __init__(
        self, folder: PathName, job: str, overwrite: bool = False, inputs: Sequence[Path] = ()
    ) -> None:
        self.folder = Path(folder).expanduser()
        self.overwrite = overwrite
        self.inputs = inputs
        self.written: list[Path] = []
        self._receipt = self.folder / f".{job}.sfumato"

    @contextmanager
    def staged(self, names: Iterable[str] = ()) -> Iterator[Path]:
        """A folder to write in, whose files replace the earlier ones if nothing goes wrong.

        It fails at once if the folder cannot be written, or a file of `names` is the user's.
        """
        if self.folder.is_file():
            raise NotADirectoryError(f"The folder for the results, {self.folder}, is a file.")
        self._require_free(names, self._ours())
        new_folders = [each for each in (self.folder, *self.folder.parents) if not each.exists()]
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".sfumato-", dir=self.folder) as stage:
                yield Path(stage)
                self._publish(Path(stage))
        finally:
            for folder in new_folders:
                with suppress(OSError):  # it holds the results
                    folder.rmdir()

    def _ours(self) -> dict[str, str]:
        """The hash of each file that is still as an earlier run left it."""
        if not self._receipt.is_file():
            return {}
        text = self._receipt.read_text(encoding="utf-8", errors="surrogateescape")
        listed = re.findall(r"^(\w{64})  ((?:figures/)?[^/\\\n]+)$", text, re.MULTILINE)
        return {name: digest for digest, name in listed if _hash(self.folder / name) == digest}

    def _require_free(self, names: Iterable[str], ours: dict[str, str]) -> None:
        for name in names:
            path = self.folder / name
            if path.exists() and any(each.exists() and path.samefile(each) for each in self.inputs):
                raise ValueError(f"The results would overwrite {path}, which is being read.")
            _require_file_or_nothing(path)
            if path.exists() and name not in ours and not self.overwrite:
                raise FileExistsError(f"{path} is in the way, and is not as sfumato left it.")

    def _publish(self, stage: Path) -> None:
        drafts = sorted(path for path in stage.rglob("*") if path.is_file())
        fresh = {draft.relative_to(stage).as_posix(): _hash(draft) for draft in drafts}
        earlier = self._ours()
        self._require_free(fresh, earlier)
        for name in fresh:
            (self.folder / name).parent.mkdir(exist_ok=True)

        # With both sets on the receipt, a run that is killed here leaves no file unclaimed.
        lines = [f"{digest}  {name}\n" for name, digest in [*earlier.items(), *fresh.items()]]
        receipt = stage / self._receipt.name
        receipt.write_text("".join(lines), encoding="utf-8", errors="surrogateescape")
        receipt.replace(self._receipt)
        self.written = [_move(stage / name, self.folder / name) for name in fresh]
        for name in earlier.keys() - fresh.keys():
            (self.folder / name).unlink()


def _require_file_or_nothing(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} cannot be written, as it is not an ordinary file.")


def _move(draft: Path, path: Path) -> Path:
    if path.exists():
        shutil.copymode(path, draft)  # a file that was made private stays so
    return draft.replace(path)


def _hash(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
