"""Give a column the dtype of its role, and count every cell that this changes."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sfumato._columns.cells import SET_ASIDE, Array, Cells, Texts, Typed
from sfumato._columns.errors import OptionError
from sfumato._columns.roles import MEASURED, OPEN_END, Role
from sfumato._columns.spelling import GAP_MARKS, UNANSWERED, Bounds, matches, meaning, singular
from sfumato._engine.arrays import Floats, Ints


class Converted(NamedTuple):
    """A column's values, and remarks on what was done to its cells."""

    values: Array
    notes: list[str]


def convert(column: Cells, role: Role) -> Converted:
    """The column as numbers, intervals, a Categorical, or text that is marked as set aside.

    >>> from sfumato._columns.cells import cells_of
    >>> convert(cells_of("x", np.array(["$5", "($2)", "NA"]), range(3)), Role("number"))
    Converted(values=array([ 5., -2., nan]), notes=['in $', "'NA' read as missing (1 cell)"])
    """
    if role.kind in MEASURED:
        return _measurements(column, role)
    if role.kind == "category":
        return _categories(column, role)
    return _set_aside(column, role)


def cells_counted(count: int | np.integer) -> str:
    """A count for a note, such as "(3 cells)"."""
    return f"({count:,} {'cell' if count == 1 else 'cells'})"


def _set_aside(column: Cells, role: Role) -> Converted:
    if isinstance(column, Typed) and column.holds == "date":
        return Converted(column.values, [])
    column = column.as_texts()
    marked = np.array(list(map(SET_ASIDE[role.kind], column.labels)), dtype=object)
    marked[column.blank] = np.nan
    return Converted(marked[column.codes], [])


def _measurements(column: Cells, role: Role) -> Converted:
    if isinstance(column, Typed) and column.holds == "interval":
        return Converted(column.values, [])
    if isinstance(column, Typed) and column.holds == "number":
        lower = upper = np.asarray(column.values)
        notes, is_ranged = [], False
    else:
        column = column.as_texts()
        bounds = _checked_bounds(column, role)
        lower, upper = bounds.lower[column.codes], bounds.upper[column.codes]
        notes, is_ranged = _notes_on_figures(column), bool(bounds.ranged.any())

    for code in role.gaps:
        if not isinstance(code, str) and (is_code := (lower == code) & (upper == code)).any():
            lower, upper = np.where(is_code, np.nan, lower), np.where(is_code, np.nan, upper)
            notes.append(f"{code:.15g} read as missing {cells_counted(is_code.sum())}")
    if role.kind == "interval" or is_ranged:
        return Converted(pd.arrays.IntervalArray.from_arrays(lower, upper, "both"), notes)
    if isinstance(column, Texts) and _is_integer(lower):
        lower = lower.astype(np.int64)
    return Converted(lower, notes)


def _is_integer(numbers: Floats) -> bool:
    return bool((numbers == np.round(numbers)).all() and np.abs(numbers).max() < 2**53)


def _checked_bounds(column: Texts, role: Role) -> Bounds:
    """The bounds of each distinct text, or an error that names the first bad cell."""
    as_category = ("kinds", {column.name: "category"})
    unit = column.figures.unit
    if unit and role.unit and singular(unit) != singular(role.unit):
        raise OptionError(f"Column {column.name!r} is in {unit}, but was in {role.unit} before.")

    lower, upper, ranged = column.bounds_as(role.kind, role.decimal)
    stray = column.given & np.isnan(upper)
    if stray.any():
        open_ended = stray & matches(column.distinct, OPEN_END)
        if open_ended.any():
            column.refuse(open_ended, "has no upper bound. Write it as a range", as_category)
        as_gaps = ("missing", [*column.missing, *column.distinct.filter(stray)[:5].to_pylist()])
        column.refuse(stray, "is not a number", as_gaps, as_category)

    below = ranged & np.isneginf(lower)
    if below.any():
        below &= matches(column.distinct, "[<≤].*")
        if (np.where(below, upper, lower) < 0).any():
            fault = "has no lower bound, as the column holds negative numbers"
            column.refuse(below, fault, as_category)
        lower = np.where(below, 0.0, lower)
    infinite = np.isinf(lower) | np.isinf(upper)
    if infinite.any():
        column.refuse(infinite, "is too large to be a number")
    if (lower > upper).any():
        column.refuse(lower > upper, "has its lower bound above its upper", as_category)
    return Bounds(lower, upper, ranged)


def _notes_on_figures(column: Texts) -> list[str]:
    notes = [f"in {column.figures.unit}"] if column.figures.unit else []
    flagged = np.zeros(len(column.distinct), bool)
    flagged[column.given] = column.figures.flagged
    if flagged.any():
        count = cells_counted(column.counts[flagged].sum())
        notes.append(f"flags (as in {column.first(flagged)[1]!r}) were dropped {count}")
    listed = column.blank & ~column.among([""]) if column.missing else False
    gaps = column.marked | listed
    if gaps.any():
        shown = ", ".join(map(repr, column.distinct.filter(gaps).to_pylist()))
        notes.append(f"{shown} read as missing {cells_counted(column.counts[gaps].sum())}")
    return notes


def meanings_of(labels: Sequence[Hashable], role: Role) -> list[Hashable]:
    """What each label says. Measurements that are taken as categories say their value.

    >>> meanings_of(["$1,200.00", 1200, "?", "Plenty"], Role("number"))
    [1200.0, 1200, None, 'plenty']
    """
    meanings = [meaning(label) for label in labels]
    worded = [at for at, said in enumerate(meanings) if isinstance(said, str)]
    if role.kind not in MEASURED or not worded:
        return meanings
    texts = Texts("", *Texts.encode(pa.array([str(labels[at]) for at in worded])), ())
    if role.unit and singular(texts.figures.unit) not in ("", singular(role.unit)):
        return meanings
    lower, upper, ranged = texts.bounds_as(role.kind, role.decimal)
    lower = np.where(np.isneginf(lower), 0, lower)
    for at, code in zip(worded, texts.codes, strict=True):
        if texts.marked[code]:
            meanings[at] = None
        elif lower[code] <= upper[code]:
            ends = float(lower[code]), float(upper[code])
            is_interval = ranged[code] or role.kind == "interval"
            meanings[at] = pd.Interval(*ends, "both") if is_interval else ends[0]
    return meanings


def answers_of(labels: Sequence[Hashable], weights: Sequence[float], role: Role) -> list[Hashable]:
    """The answer that each label stands for: its commonest spelling, or None for a gap.

    >>> answers_of(["Male", "MALE", "NA", None], [5, 1, 1, 1], Role("category", gaps=("NA",)))
    ['Male', 'Male', None, None]
    """
    meanings = meanings_of(labels, role)
    if role.unticked:  # X and x are one tick
        meanings = [said.lower() if isinstance(said, str) else said for said in meanings]
    rarest_first = sorted(range(len(labels)), key=weights.__getitem__)
    usual = {meanings[at]: labels[at] for at in rarest_first}
    gaps = {meaning(gap) for gap in role.gaps}
    answers: list[Hashable] = []
    for label, said in zip(labels, meanings, strict=True):
        is_gap = meaning(label) in gaps
        is_mark = is_gap and (str(said).lower() in GAP_MARKS or label in UNANSWERED)  # for a blank
        if said is None or said == "" or is_mark:
            answers.append(role.unticked)
        elif is_gap:
            answers.append(None)
        else:
            answers.append(label if role.is_declared else usual[said])
    return answers


def in_order(levels: Iterable[Hashable], role: Role) -> list[Hashable]:
    """The levels of a scale from lowest to highest, and then any others as they come."""
    if not role.order:
        return list(levels)
    ranks = {meaning(label): rank for rank, label in enumerate(role.order)}
    return sorted(levels, key=lambda level: ranks.get(meaning(level), len(ranks)))


def _labels_and_codes(column: Cells) -> tuple[list[Hashable], Ints]:
    """The distinct labels, with "" for a blank, and each row's place among them."""
    if isinstance(column, Texts):
        return list(column.labels), column.codes
    categorical = pd.Categorical(column.values)
    labels = [*categorical.categories.tolist(), ""]
    if column.holds == "number" or categorical.categories.inferred_type == "boolean":
        labels = [str(label).removesuffix(".0") for label in labels]  # as a text file gives them
    return labels, categorical.codes.astype(np.intp) % len(labels)


def _categories(column: Cells, role: Role) -> Converted:
    labels, codes = _labels_and_codes(column)
    counts = np.bincount(codes, minlength=len(labels)).tolist()
    answers = answers_of(labels, counts, role)
    levels = list(dict.fromkeys(answer for answer in answers if answer is not None))
    if isinstance(column, Texts):
        levels.sort(key=_numbers_first)
    levels = in_order(levels, role)
    places = {level: place for place, level in enumerate(levels)}
    recoded = np.array([places.get(answer, -1) for answer in answers])[codes]
    values = pd.Categorical.from_codes(recoded, levels, ordered=bool(role.order))

    fates: dict[str, list[int]] = {}
    for at, (label, answer) in enumerate(zip(labels, answers, strict=True)):
        if counts[at] and (fate := _fate(label, answer, role)):
            fates.setdefault(fate, []).append(at)
    notes = []
    for fate, found in fates.items():
        shown = ", ".join(repr(labels[at]) if labels[at] != "" else "blank" for at in found[:5])
        notes.append(f"{shown} {fate} {cells_counted(sum(counts[at] for at in found))}")
    return Converted(values, notes)


def _fate(label: Hashable, answer: Hashable, role: Role) -> str:
    """What became of a label, if that is worth a note."""
    if answer is None:
        return "" if label == "" else "read as missing"
    if answer == label:
        return "kept as an answer, not as missing" if str(label).lower() in GAP_MARKS else ""
    return f"read as {answer!r}" if answer == role.unticked else "merged with another spelling"


def _numbers_first(label: Hashable) -> tuple[float, str]:
    said = meaning(label)
    return (said if isinstance(said, int | float) else np.inf, str(label))
