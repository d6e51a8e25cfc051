"""From a fitted estimator to its file."""

import json
from collections.abc import Sequence

import pandas as pd
from sklearn.base import BaseEstimator

from sfumato._files import PathName
from sfumato.saving import columns, document, kmeans, kmodes, kprototypes
from sfumato.saving.values import Fields, from_label, from_numbers

PARAMETERS = {"FuzzyKMeans": kmeans, "FuzzyKModes": kmodes, "FuzzyKPrototypes": kprototypes}


def save(model: BaseEstimator, path: PathName, names: Sequence[str] | None) -> None:
    """See `FuzzyClusterer.save`."""
    estimator = type(model).__name__
    if estimator not in PARAMETERS or not type(model).__module__.startswith("sfumato."):
        raise TypeError(f"Only sfumato's own estimators can be saved, and {estimator} is not one.")
    names = model.cluster_names_ if names is None else names
    n_clusters = model._coefficients.shape[1]
    parameters = PARAMETERS[estimator].saved(model)
    saved: Fields = {
        "estimator": estimator,
        "settings": _settings(model),
        # Strict JSON has no infinity, which a user may list as a gap.
        "reading": json.loads(model._origin.get("recipe", "null"), parse_constant=str),
        "grouping": json.loads(model._origin.get("grouping", "null")),
        "table": columns.saved(model._schema, model._baseline),
        "fit": {
            "objective": from_numbers(model.objective_),
            "objective_history": from_numbers(model.objective_history_),
            "stop_reason": model.stop_reason_,
        },
        "parameters": parameters,
    }
    document.write(
        path, saved, None if names is None else document.checked_names(names, n_clusters)
    )


def _settings(model: BaseEstimator) -> Fields:
    """Without starting rows, which are data, or a generator, which the fit has used up."""
    settings = model.get_params()
    if not isinstance(settings.get("init", ""), str):
        del settings["init"]
    if not pd.api.types.is_integer(settings["random_state"]):
        settings["random_state"] = None
    return {name: from_label(value) for name, value in settings.items()}
