"""Fuzzy clustering of interval, categorical and mixed data."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sfumato import datasets, intervals, metrics, plots, selection
    from sfumato.kmeans.estimator import FuzzyKMeans
    from sfumato.kmodes.estimator import FuzzyKModes
    from sfumato.kprototypes.estimator import FuzzyKPrototypes
    from sfumato.reading import read_table
    from sfumato.reporting.report import Report
    from sfumato.saving.loading import load

__version__ = "0.1.0"

__all__ = [
    "FuzzyKMeans",
    "FuzzyKModes",
    "FuzzyKPrototypes",
    "Report",
    "datasets",
    "intervals",
    "load",
    "metrics",
    "plots",
    "read_table",
    "selection",
]

# Where each name is defined. The rest of __all__ are modules.
_HOMES = {
    "FuzzyKMeans": "kmeans.estimator",
    "FuzzyKModes": "kmodes.estimator",
    "FuzzyKPrototypes": "kprototypes.estimator",
    "Report": "reporting.report",
    "load": "saving.loading",
    "read_table": "reading",
}


def __getattr__(name: str) -> object:
    # Loading on first use spares `import sfumato` the cost of pandas and matplotlib.
    if name in _HOMES:
        return getattr(import_module(f"sfumato.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"sfumato.{name}")
    raise AttributeError(f"module 'sfumato' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
