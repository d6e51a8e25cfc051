"""The file around a saved model: its format number and its checksum."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sfumato import __version__
from sfumato._files import PathName, write_text
from sfumato.saving.values import Fields, Parsed

FORMAT = 1


def write(path: PathName, model: Fields, names: list[str] | None) -> None:
    """The names lie outside the checksum, so that they can be edited."""
    heading = {"format": FORMAT, "sfumato": __version__, "names": names}
    document = heading | {"sha256": _checksum(model), "model": model}
    write_text(path, json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read(path: PathName) -> tuple[Parsed, Parsed]:
    """The model and the names that `write` was given, or an error that says what is wrong."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not a saved model: {error}.") from None
    match document:
        case {"format": int(newer), "sfumato": version} if newer > FORMAT:
            raise ValueError(
                f"{path} has format {newer}, from sfumato {version}. This is sfumato "
                f"{__version__}, which reads up to format {FORMAT}: upgrade it."
            )
        case {"format": 1, "sha256": checksum, "model": model, "names": names}:
            if checksum != _checksum(model):
                raise ValueError(f"{path} is damaged: it has changed since it was saved.")
            return model, names
    raise ValueError(f"{path} is damaged, or is not a saved model: its heading is not sfumato's.")


def checked_names(names: Sequence[str], n_clusters: int) -> list[str]:
    """One name for each cluster, no two alike."""
    texts = [str(name).strip() for name in np.ravel(np.array(names, dtype=object))]
    if len(texts) != n_clusters:
        raise ValueError(f"There are {n_clusters} clusters, but {len(texts)} names: {texts}.")
    if len(set(texts)) < len(texts) or not all(texts):
        raise ValueError(f"Each cluster needs a name of its own, not {texts}.")
    return texts


def _checksum(model: object) -> str:
    """Of the content, whatever the spacing or the order of the keys."""
    text = json.dumps(model, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
