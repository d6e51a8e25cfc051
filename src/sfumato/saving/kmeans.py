"""The `parameters` of a saved FuzzyKMeans."""

import numpy as np
from sklearn.base import BaseEstimator

from sfumato.kmeans.features import IntervalEncoder
from sfumato.kmeans.gustafson_kessel import Ellipsoids, GustafsonKessel
from sfumato.kmeans.medoids import Medoids
from sfumato.kmeans.method import Means, Prototypes
from sfumato.rules import Crisp, Entropy, Power, Rule
from sfumato.saving.values import Fields, Parsed, from_numbers, to_numbers


def saved(model: BaseEstimator) -> Fields:
    """Prototypes are in scaled units, from which `scaling` leads back to those of the data."""
    if not isinstance(model.membership, str):
        raise TypeError("A model with a membership rule of your own cannot be saved as data.")
    encoder, method, fitted = model._encoder, model._method, model._parameters
    parameters: Fields = {
        "scaling": {
            "has_intervals": encoder.has_intervals,
            "origin": from_numbers(encoder.mean),
            "varying": encoder.kept.tolist(),
            "divisors": from_numbers(encoder.divisor),
            "gain": float(encoder.gain),
        },
        "membership": type(method.rule).__name__.lower(),
        "fuzziness": float(model.fuzziness_),
        "radius_weight": fitted.radius_weight.item(),
        "noise_distance": None if method.noise is None else float(method.noise),
        "outlier_distance": from_numbers(model.outlier_distance_),
        "centers": from_numbers(fitted.centers[0]),
        "radii": from_numbers(fitted.radii[0]),
    }
    if isinstance(fitted, Ellipsoids):
        parameters["center_shapes"] = from_numbers(fitted.center_shapes[0])
        parameters["radius_shapes"] = from_numbers(fitted.radius_shapes[0])
    return parameters


def restore(model: BaseEstimator, parameters: Parsed) -> None:
    """The inverse of `saved`."""
    scaling, k = parameters["scaling"], len(parameters["centers"])
    model._encoder = encoder = IntervalEncoder(
        positions=model._schema.measured,
        has_intervals=scaling["has_intervals"],
        mean=to_numbers(scaling["origin"]),
        kept=np.array(scaling["varying"], np.intp),
        divisor=to_numbers(scaling["divisors"]),
        gain=scaling["gain"],
        centers_are_idle=False,  # this matters only to a fit
        n_clusters=k,
    )
    layout, w = encoder.layout, parameters["radius_weight"]
    fitted = Prototypes(
        to_numbers([parameters["centers"]]), to_numbers([parameters["radii"]]), to_numbers([[[w]]])
    )
    model._parameters, kind = fitted, Medoids if model.prototype == "medoid" else Means
    if "center_shapes" in parameters:
        sizes = {"center_shapes": layout.n_centers, "radius_shapes": layout.n_radii}
        shapes = (to_numbers(parameters[name]).reshape(1, k, n, n) for name, n in sizes.items())
        model._parameters, kind = Ellipsoids(*fitted, *shapes), GustafsonKessel

    model.fuzziness_ = p = parameters["fuzziness"]
    rules: dict[str, Rule] = {"entropy": Entropy(p), "power": Power(p), "crisp": Crisp()}
    rule = rules[parameters["membership"]]
    model._method = kind(rule, layout, w, encoder.gain, parameters["noise_distance"])
    model.outlier_distance_ = float(parameters["outlier_distance"])
    model.medoid_indices_ = None  # they are places in a table that is not saved
    model._decode()
