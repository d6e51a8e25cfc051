"""What sets a cluster apart: from all rows, and from the cluster that is most like it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sfumato._engine.arrays import Floats
from sfumato.reporting.partition import Partition
from sfumato.reporting.profiles import Line, Profile

LEAST_CONTRAST = 0.25
SAME_THING = 0.95  # the correlation above which a second line adds nothing
MOST_TRIED = 40


@dataclass(frozen=True)
class Description:
    """One cluster. Clusters are given by their place among those in use."""

    place: int
    traits: list[Line]  # against all rows
    neighbour: int
    differences: list[Line]  # against the neighbour


def describe(profiles: Sequence[Profile], partition: Partition) -> list[Description]:
    """A description of each cluster in use, of which there are at least two, and of any noise."""
    lines = [line for each in profiles for line in each.lines if line.statistic != "others"]
    if mostly_blank := mostly_blank_line(profiles, partition):
        lines.insert(0, mostly_blank)
    contrasts = np.array([line.contrasts for line in lines])
    if_given = np.array([line.if_given for line in lines])
    # Blanks come in runs, which would otherwise outvote every answer.
    votes = np.array([line.statistic != "blank" or line is mostly_blank for line in lines])

    descriptions = []
    for place in range(len(partition.in_use)):
        own = _lesser(contrasts[:, place], if_given[:, place])
        gaps = _lesser(contrasts[:, [place]] - contrasts, if_given[:, [place]] - if_given)
        distances = (gaps[votes] ** 2).sum(axis=0)
        distances[place] = np.inf
        neighbour = int(distances[: len(partition.clusters)].argmin())  # never noise
        traits = _strongest(lines, own, (place, -1), LEAST_CONTRAST, most=4)
        differences = _strongest(lines, gaps[:, neighbour], (place, neighbour), 0, most=2)
        descriptions.append(Description(place, traits, neighbour, differences))
    return descriptions


def mostly_blank_line(profiles: Sequence[Profile], partition: Partition) -> Line | None:
    """The share of rows that leave half or more of the clustered columns blank, if any do."""
    is_mostly_blank = 2 * np.sum([each.is_blank for each in profiles], axis=0) >= len(profiles)
    if len(profiles) < 3 or not is_mostly_blank.any():
        return None
    column = f"Half or more of the {len(profiles):,} clustered columns"
    return Line.of_share(column, "blank", "left blank", is_mostly_blank * 1, 1, partition)


def _lesser(first: Floats, second: Floats) -> Floats:
    """The one nearer to 0, or 0 if they disagree: a contrast must hold with and without blanks."""
    return np.median([first, second, np.zeros_like(first)], axis=0)


def _strongest(
    lines: list[Line], contrasts: Floats, compared: tuple[int, int], least: float, most: int
) -> list[Line]:
    """The lines of largest contrast, each of which says something new."""
    # What a cluster is says more than what it is not.
    is_absence = np.array([line.code is not None for line in lines]) & (contrasts < 0)
    strengths = abs(contrasts) * np.where(is_absence, 0.2, 1)
    order = np.argsort(-strengths, kind="stable")[:MOST_TRIED].tolist()
    if lines[0].statistic == "blank" and contrasts[0] > 2 * LEAST_CONTRAST:
        order.insert(0, 0)  # rows that are mostly blank explain much of the rest

    chosen: list[Line] = []
    first, second = compared
    for at in order:
        line = lines[at]
        is_strong = strengths[at] > max(least, strengths.max() / 4)
        is_visible = line.texts[first] != line.texts[second]
        if is_strong and is_visible and not any(_repeats(line, other) for other in chosen):
            chosen.append(line)
        if len(chosen) == most:
            break
    return chosen


def _repeats(line: Line, other: Line) -> bool:
    if line.column == other.column or line.statistic == other.statistic == "blank":
        return True
    correlation = pd.concat([line.row_values(), other.row_values()], axis=1).corr()
    return bool(abs(correlation.iloc[0, 1]) > SAME_THING)
