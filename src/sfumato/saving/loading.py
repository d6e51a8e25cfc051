"""From a file to a fitted estimator."""

import json

from sfumato._estimator import FuzzyClusterer
from sfumato._files import PathName
from sfumato.kmeans.estimator import FuzzyKMeans
from sfumato.kmodes.estimator import FuzzyKModes
from sfumato.kprototypes.estimator import FuzzyKPrototypes
from sfumato.saving import columns, document
from sfumato.saving.values import Parsed, to_label, to_numbers
from sfumato.saving.writing import PARAMETERS

_ESTIMATORS = {each.__name__: each for each in (FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes)}


def load(path: PathName) -> FuzzyClusterer:
    """Read a model that `save` wrote. The file is only data: nothing in it is run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    FuzzyKPrototypes, FuzzyKMeans or FuzzyKModes
        It predicts exactly as the original. It has no `labels_` or `memberships_`, since the file
        holds no rows.

    Raises
    ------
    ValueError
        If the file is damaged, or its format is newer than this version reads.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "model.json"
    >>> FuzzyKMeans(2, random_state=0).fit([[0], [1], [9], [10]]).save(path, names=["low", "high"])
    >>> model = load(path)
    >>> model.predict([[2], [8]]), model.cluster_names_
    (array([0, 1]), ['low', 'high'])
    """
    saved, names = document.read(path)
    try:
        model = _restored(saved)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{path} is damaged, or from a newer sfumato: {error!r}.") from None
    if names is not None:
        model.cluster_names_ = document.checked_names(names, model._coefficients.shape[1])
    return model


def _restored(saved: Parsed) -> FuzzyClusterer:
    settings = {name: to_label(value) for name, value in saved["settings"].items()}
    model: FuzzyClusterer = _ESTIMATORS[saved["estimator"]](**settings)
    model._check_settings()

    model._schema, model._baseline = columns.restored(saved["table"])
    origin = {"recipe": saved["reading"], "grouping": saved["grouping"]}
    model._origin = {key: json.dumps(value) for key, value in origin.items() if value}
    model._describe_columns()
    model.cluster_names_ = None

    fit = saved["fit"]
    model.objective_ = float(fit["objective"])
    model.objective_history_ = to_numbers(fit["objective_history"])
    model.n_iter_ = len(model.objective_history_)
    model.stop_reason_ = fit["stop_reason"]
    model.converged_ = model.stop_reason_ == "converged"

    PARAMETERS[saved["estimator"]].restore(model, saved["parameters"])
    model._coefficients = model._method.expand(model._parameters)
    return model
