"""The `parameters` of a saved FuzzyKModes."""

import numpy as np
from sklearn.base import BaseEstimator

from sfumato.kmodes.features import CategoryEncoder
from sfumato.kmodes.method import Clusters, Modes, MultivariateModes
from sfumato.rules import Power
from sfumato.saving.values import Fields, Parsed, from_numbers, to_numbers


def saved(model: BaseEstimator) -> Fields:
    """A mode is a place in its column's `categories`, and those of all columns lie end to end."""
    slots, method = model._encoder.slots, model._method
    weights = model._parameters.attribute_weights
    return {
        "fuzziness": float(method.rule.m),
        "distance": "probabilistic" if method.probabilistic else "hamming",
        "multivariate": isinstance(method, MultivariateModes),
        "modes": (model._modes - slots.firsts).tolist(),
        "category_probabilities": from_numbers(model._probabilities[:, slots.known]),
        "attribute_weights": None if weights is None else from_numbers(weights[0]),
        "packed_levels": model._encoder.packed_levels,
    }


def restore(model: BaseEstimator, parameters: Parsed) -> None:
    """The inverse of `saved`."""
    k = len(parameters["modes"])
    model._encoder = CategoryEncoder(model._schema, parameters["packed_levels"], k)
    slots = model._encoder.slots
    model._modes = np.array(parameters["modes"], np.intp) + slots.firsts
    model._probabilities = np.zeros((k, len(slots)))
    model._probabilities[:, slots.known] = to_numbers(parameters["category_probabilities"])

    is_probabilistic = parameters["distance"] == "probabilistic"
    weights = parameters["attribute_weights"]
    model._method = (MultivariateModes if parameters["multivariate"] else Modes)(
        rule=Power(parameters["fuzziness"]),
        slots=slots,
        probabilistic=is_probabilistic,
        weighted=weights is not None,
        within_share=model.within_share,
    )
    model._parameters = Clusters(
        modes=None if is_probabilistic else model._modes[None],
        probabilities=model._probabilities[None] if is_probabilistic else None,
        attribute_weights=None if weights is None else to_numbers([weights]),
    )
