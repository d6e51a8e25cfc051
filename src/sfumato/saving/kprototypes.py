"""The `parameters` of a saved FuzzyKPrototypes."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sfumato._columns.schema import Schema
from sfumato.kprototypes.categories import Frequencies
from sfumato.kprototypes.correlated import JointNormal
from sfumato.kprototypes.features import MixedEncoder
from sfumato.kprototypes.independent import Normals
from sfumato.kprototypes.method import Clusters, Mixture
from sfumato.kprototypes.profiles import Summary
from sfumato.kprototypes.scales import Scale
from sfumato.saving.values import Fields, Parsed, from_numbers, to_numbers

_BOUNDS = ["lower", "upper"]


def saved(model: BaseEstimator) -> Fields:
    """Means and covariances are of z-scores, which `numbers` define."""
    encoder, mixture = model._encoder, model._method
    parameters: Fields = {
        "structure": getattr(model, "structure_", None),
        "bic": {str(k): from_numbers(bic) for k, bic in model.bic_.items()},
        "covariance": mixture.covariance,
        "numbers": [_saved_scale(at, end, scale) for (at, end), scale in encoder.scales.items()],
        "flags": [{"column": at, "values": list(two)} for at, two in encoder.flags.items()],
        "reaches": [{"column": at, "ends": list(ends)} for at, ends in encoder.reaches.items()],
        "used_numbers": mixture.used_numbers.tolist(),
        "used_categories": mixture.used_categories.tolist(),
        "proportions": from_numbers(model._parameters.proportions.ravel()),
    }
    for part in model._parameters.parts:
        if isinstance(part, Frequencies):
            known = encoder.layout.slots.known
            parameters["category_probabilities"] = from_numbers(part.probabilities[0][:, known])
        elif isinstance(part, Normals):
            parameters["means"] = from_numbers(part.means[0])
            parameters["variances"] = from_numbers(part.variances[0])
        else:
            parameters["means"] = from_numbers(part.means[0])
            parameters["covariances"] = from_numbers(part.covariances[0])
    parameters["profile_sums"] = _saved_summary(model._summary)
    parameters["packed_levels"] = encoder.packed_levels
    parameters["most_clusters"] = encoder.n_clusters
    return parameters


def restore(model: BaseEstimator, parameters: Parsed) -> None:
    """The inverse of `saved`."""
    schema = model._schema
    model._encoder = encoder = _restored_encoder(schema, parameters)
    model._method = Mixture(
        layout=encoder.layout,
        covariance=parameters["covariance"],
        rounding=encoder.rounding,
        used_numbers=np.array(parameters["used_numbers"], bool),
        used_categories=np.array(parameters["used_categories"], bool),
    )
    model._parameters = _restored_clusters(encoder, parameters)
    model._summary = _restored_summary(encoder, parameters["profile_sums"])

    model.n_clusters_ = len(parameters["proportions"])
    model.covariance_ = parameters["covariance"]
    if parameters["structure"]:
        model.structure_ = parameters["structure"]
    bic = {int(k): float(value) for k, value in parameters["bic"].items()}
    model.bic_ = pd.Series(bic, name="bic").rename_axis("n_clusters")
    model.ignored_columns_ = encoder.ignored_columns


def _saved_scale(at: int, bound: int, scale: Scale) -> Fields:
    return {
        "column": at,
        "bound": _BOUNDS[bound],
        "shift": None if scale.shift is None else float(scale.shift),
        "knee": from_numbers(scale.knee),
        "mean": float(scale.mean),
        "sd": float(scale.sd),
        "rounding": float(scale.rounding),
    }


def _restored_encoder(schema: Schema, parameters: Parsed) -> MixedEncoder:
    scales = {}
    for number in parameters["numbers"]:
        scales[number["column"], _BOUNDS.index(number["bound"])] = Scale(
            mean=number["mean"],
            sd=number["sd"],
            shift=number["shift"],
            knee=float(number["knee"]),
            rounding=number["rounding"],
        )
    flags = {flag["column"]: tuple(flag["values"]) for flag in parameters["flags"]}
    reaches = {each["column"]: tuple(each["ends"]) for each in parameters.get("reaches", [])}
    packed_levels, most_clusters = parameters["packed_levels"], parameters["most_clusters"]
    return MixedEncoder(schema, scales, flags, reaches, packed_levels, most_clusters)


def _restored_clusters(encoder: MixedEncoder, parameters: Parsed) -> Clusters:
    def of_one_start(name: str) -> np.ndarray:
        return to_numbers([parameters[name]])

    proportions = of_one_start("proportions")[..., None]
    parts: list[Normals | JointNormal | Frequencies] = []
    if "variances" in parameters:
        parts.append(Normals(of_one_start("means"), of_one_start("variances")))
    if "covariances" in parameters:
        parts.append(JointNormal(of_one_start("means"), of_one_start("covariances")))
    if "category_probabilities" in parameters:
        slots = encoder.layout.slots
        probabilities = np.ones((*proportions.shape[:2], len(slots)))  # a gap adds no loss
        probabilities[..., slots.known] = of_one_start("category_probabilities")
        parts.append(Frequencies(probabilities))
    return Clusters(proportions, parts)


def _saved_summary(summary: Summary) -> Fields:
    layout = summary.encoder.layout
    totals, squares, gaps, counts = layout.split(summary.sums.T)
    return {
        "sizes": from_numbers(summary.sums[:, 0]),
        "totals": from_numbers(totals.T),
        "squares": from_numbers(squares.T),
        "gaps": from_numbers(gaps.T),
        "counts": from_numbers(counts[layout.slots.known].T),
    }


def _restored_summary(encoder: MixedEncoder, sums: Parsed) -> Summary:
    sizes, slots = to_numbers(sums["sizes"]), encoder.layout.slots
    counts = np.zeros((len(sizes), len(slots)))
    counts[:, slots.known] = to_numbers(sums["counts"])
    of_numbers = [to_numbers(sums[name]) for name in ("totals", "squares", "gaps")]
    return Summary(encoder, np.column_stack([sizes, *of_numbers, counts]))
