"""Match categories by what they mean: 1 and "1", Red and RED, True and "True"."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from sfumato._columns.convert import answers_of, meanings_of
from sfumato._columns.roles import MEASURED, Role
from sfumato._columns.spelling import GAP_MARKS, Mask, meaning
from sfumato._columns.survey import MAX_LEVELS, Levels
from sfumato._columns.table import Table
from sfumato._engine.arrays import Ints

FEWEST_UNSEEN = 5  # fewer new cells than this can be chance, whatever their share


def merged(levels: Levels, role: Role) -> Levels:
    """The levels with one label for each meaning, and None for every gap."""
    if not levels.weights:
        return levels
    labels, weights = list(levels.weights), list(levels.weights.values())
    totals = Counter[Hashable]()
    for answer, weight in zip(answers_of(labels, weights, role), weights, strict=True):
        totals[answer] += weight
    return Levels(totals, len(totals) - (None in totals), levels.n_cells)


def commonest_first(levels: Levels, name: Hashable, role: Role) -> list[Hashable]:
    """The labels in the order that settles ties between modes, however a number is written."""
    if levels.n_levels > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} has more than {MAX_LEVELS:,} categories, which is the limit. "
            "Drop it, or merge its rare categories."
        )
    labels = list(levels.weights)
    values = meanings_of(labels, role) if role.kind in MEASURED else labels
    spellings = dict(zip(labels, map(str, values), strict=True))
    return sorted(labels, key=lambda label: (-levels.weights[label], spellings[label]))


def recode(
    table: Table, position: int, labels: list[Hashable], role: Role, must_be_familiar: bool
) -> tuple[Ints, Ints]:
    """A column's own codes, and the lookup from them to positions in the fit's `labels`.

    Any other cell gets one past the last. With `must_be_familiar`, a column of mostly such cells
    is refused, since it would be no evidence for any row.
    """
    codes, distinct = table.factorize(position)
    found = [*distinct.tolist(), role.unticked]  # the last is for code −1, a missing cell
    exact = {label: code for code, label in enumerate(labels)}
    exact.setdefault(None, len(labels))
    lookup = [exact.get(label) for label in found]

    if None in lookup:
        respelt = [place for place, code in enumerate(lookup) if code is None]
        answers = answers_of([found[place] for place in respelt], [1] * len(respelt), role)
        by_meaning = _by_meaning(exact, role)
        is_unseen = np.zeros(len(found), bool)
        for place, said in zip(respelt, meanings_of(answers, role), strict=True):
            code = by_meaning.get(said, by_meaning.get(str(said).lower()))
            if code is None and str(said).lower() in GAP_MARKS:
                code = exact[None]
            lookup[place] = len(labels) if code is None else code
            is_unseen[place] = code is None
        if must_be_familiar and is_unseen.any():
            _require_familiar(table, position, labels, is_unseen)
    return codes, np.array(lookup, np.min_scalar_type(MAX_LEVELS))


def _by_meaning(exact: dict[Hashable, int], role: Role) -> dict[Hashable, int]:
    """Codes by meaning. Short labels such as F match in any case, unless case tells two apart."""
    meanings = meanings_of(list(exact), role)
    by_meaning = dict(zip(reversed(meanings), reversed(exact.values()), strict=True))
    for label, code in exact.items():  # as it comes back from a text file
        if label is not None:
            by_meaning.setdefault(meaning(str(label)), code)
    lower = {said.lower(): code for said, code in by_meaning.items() if isinstance(said, str)}
    if len(lower) == sum(isinstance(said, str) for said in by_meaning):
        by_meaning.update(lower.items())
    return by_meaning


def _require_familiar(table: Table, position: int, labels: list[Hashable], is_unseen: Mask) -> None:
    codes, distinct = table.factorize(position)
    is_counted = codes >= 0 if table.weights is None else (codes >= 0) & (table.weights > 0)
    given = codes[is_counted]
    unseen = given[is_unseen[given]]
    most = 0.5 if len(labels) <= 20 else 0.9  # among many labels, new ones are to be expected
    if len(unseen) >= FEWEST_UNSEEN and len(unseen) > most * len(given):
        name, example = table.names[position], distinct.tolist()[unseen[0]]
        raise ValueError(
            f"Column {name!r}: {len(unseen):,} of {len(given):,} cells hold values that the fit "
            f"never saw, such as {example!r}. It saw {labels[:5]}."
        )
