"""The bundled data sets and the papers' printed values. data/README.md has credit and licences."""

from pathlib import Path

import pandas as pd

# A wheel carries the data inside the package; a checkout keeps it at the top level.
_PACKAGE = Path(__file__).resolve().parent
DIRECTORY = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1] / "data"

_BENCHMARKS = {
    "categorical": [
        "balance",
        "breast_cytology",
        "car",
        "dermatology",
        "lymphography",
        "promoters",
        "soybean",
        "splice",
        "votes",
        "zoo",
    ],
    "mixed": ["credit_approval", "heart_disease", "myeloma", "penguins"],
    "interval": ["oils"],
}
_OTHERS = ["breast_cancer", "myeloma_full", "seattle_weather"]


def names(kind: str | None = None) -> list[str]:
    """The names of the bundled data sets.

    Parameters
    ----------
    kind : {"categorical", "mixed", "interval"} or None
        A kind gives only its benchmarks, which all have known classes and share no rows.

    Returns
    -------
    list of str

    Examples
    --------
    >>> names("mixed")
    ['credit_approval', 'heart_disease', 'myeloma', 'penguins']
    """
    if kind is None:
        return sorted(_OTHERS + [name for group in _BENCHMARKS.values() for name in group])
    _check_choice("kind", kind, list(_BENCHMARKS))
    return list(_BENCHMARKS[kind])


def path(name: str) -> Path:
    """The CSV file behind a data set.

    Parameters
    ----------
    name : str
        One of `names()`. "myeloma" is part of the file of "myeloma_full".

    Returns
    -------
    Path

    Examples
    --------
    >>> path("oils").name
    'oils.csv'
    """
    _check_choice("data set", name, names())
    if name == "breast_cancer":
        raise ValueError("'breast_cancer' comes with scikit-learn and has no file here: use load.")
    stem = "myeloma_full" if name == "myeloma" else name
    kind = next((kind for kind, group in _BENCHMARKS.items() if name in group), "mixed")
    return DIRECTORY / kind / f"{stem}.csv"


def load(name: str) -> tuple[pd.DataFrame, pd.Series | None]:
    """Read a bundled data set.

    Parameters
    ----------
    name : str
        One of `names()`.

    Returns
    -------
    X : DataFrame
        Categories are text, intervals are pandas intervals and empty cells are missing. Dates and
        sample names are in the index, where they cannot reach a fit.
    y : Series or None
        The known classes as text. "seattle_weather" has none.

    Examples
    --------
    >>> X, y = load("oils")
    >>> X.shape, y.nunique(), X["iodine"].iloc[0]
    ((8, 4), 3, Interval(170.0, 204.0, closed='both'))
    """
    if name == "breast_cancer":
        from sklearn.datasets import load_breast_cancer

        cancer = load_breast_cancer(as_frame=True)
        return cancer.data, pd.Series(cancer.target_names[cancer.target], name="class")

    text = str if name in _BENCHMARKS["categorical"] else {"class": str}
    table = _read(path(name), dtype=text)
    if name.startswith("myeloma"):
        table = table.set_index("sample").rename(columns={"molecular_group": "class"})
    if name == "myeloma":
        studied = table["class"].isin(["Hyperdiploid", "MAF", "MMSET"])
        table = table[studied].drop(columns=["event", "time"])
    if name == "seattle_weather":
        table.index = pd.to_datetime(table.pop("date"))
        return _join_bounds(table).rename(columns={"temp": "temperature"}), None
    classes = table.pop("class")
    return _join_bounds(table), classes


def printed(name: str) -> pd.DataFrame:
    """Read a table as one of the two papers printed it.

    Parameters
    ----------
    name : str
        Such as "interval_table3" or "categorical_table7".

    Returns
    -------
    DataFrame
        A cell that is not legible in our copy of the paper is missing.

    Examples
    --------
    >>> printed("categorical_table2").shape
    (3, 4)
    """
    folder = DIRECTORY / "printed"
    _check_choice("printed table", name, sorted(file.stem for file in folder.glob("*.csv")))
    return _read(folder / f"{name}.csv")


def _read(file: Path, dtype: object = None) -> pd.DataFrame:
    # Only an empty cell is missing: "None" and "NA" can be answers.
    return pd.read_csv(file, dtype=dtype, keep_default_na=False, na_values=[""])


def _join_bounds(table: pd.DataFrame) -> pd.DataFrame:
    """Replace each pair of columns x_min and x_max by an interval column x."""
    for stem in [column.removesuffix("_min") for column in table if column.endswith("_min")]:
        lower, upper = table[f"{stem}_min"], table.pop(f"{stem}_max")
        table[f"{stem}_min"] = pd.arrays.IntervalArray.from_arrays(lower, upper, closed="both")
        table = table.rename(columns={f"{stem}_min": stem})
    return table


def _check_choice(what: str, name: str, choices: list[str]) -> None:
    if name not in choices:
        raise ValueError(f"There is no {what} {name!r}. Choose from: {', '.join(choices)}.")
