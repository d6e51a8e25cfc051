"""The `columns` of a saved model: what each is, how it is read, and what it held in the fit."""

import numpy as np

from sfumato._columns.pairs import Pair
from sfumato._columns.roles import Role
from sfumato._columns.schema import Schema
from sfumato.saving.baseline import Baseline
from sfumato.saving.values import Fields, Parsed, from_label, from_numbers, to_label, to_numbers


def saved(schema: Schema, baseline: Baseline) -> Fields:
    """The table's own columns, the pairs among them, and the columns that the model sees."""
    return {
        "has_names": schema.from_frame,
        "inputs": [
            {"name": from_label(name), "role": _saved_role(schema.roles.get(name))}
            for name in schema.inputs
        ],
        "pairs": [pair._asdict() for pair in schema.pairs],
        "baseline_rows": baseline.n_rows,
        "columns": [_saved_column(at, schema, baseline) for at in range(len(schema.names))],
    }


def restored(table: Parsed) -> tuple[Schema, Baseline]:
    """The inverse of `saved`."""

    def by_position(field: str) -> dict[int, Parsed]:
        columns = enumerate(table["columns"])
        return {at: to_label(column[field]) for at, column in columns if field in column}

    inputs = [to_label(each["name"]) for each in table["inputs"]]
    roles = zip(inputs, (each["role"] for each in table["inputs"]), strict=True)
    schema = Schema(
        inputs=inputs,
        names=list(by_position("name").values()),
        from_frame=table["has_names"],
        roles={name: _restored_role(role) for name, role in roles if role},
        pairs=[Pair(**pair) for pair in table["pairs"]],
        kinds=by_position("kind"),
        labels=by_position("categories"),
        orders=by_position("order"),
        ignored=by_position("ignored"),
        constants=by_position("constant"),
    )
    baseline = Baseline(
        n_rows=table["baseline_rows"],
        percentiles={at: to_numbers(each) for at, each in by_position("percentiles").items()},
        n_given=by_position("rows_with_a_value"),
        counts={at: np.array(each, np.intp) for at, each in by_position("counts").items()},
    )
    return schema, baseline


def _saved_column(at: int, schema: Schema, baseline: Baseline) -> Fields:
    by_position: dict[str, dict[int, Parsed]] = {
        "kind": schema.kinds,
        "ignored": schema.ignored,
        "constant": schema.constants,
        "categories": schema.labels,
        "order": schema.orders,
        "counts": baseline.counts,
        "rows_with_a_value": baseline.n_given,
    }
    column = {"name": from_label(schema.names[at])}
    column |= {field: from_label(own[at]) for field, own in by_position.items() if at in own}
    if at in baseline.percentiles:
        column["percentiles"] = from_numbers(baseline.percentiles[at])
    return column


def _saved_role(role: Role | None) -> Fields | None:
    if role is None:
        return None
    return {
        "kind": role.kind,
        "reason": role.reason,
        "decimal": role.decimal,
        "unit": role.unit,
        "gaps": from_label(list(role.gaps)),
        "unticked": role.unticked,
        "order": from_label(list(role.order)),
        "is_declared": role.is_declared,
    }


def _restored_role(role: Parsed) -> Role:
    return Role.of({field: to_label(value) for field, value in role.items()})
