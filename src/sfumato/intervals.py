"""Build interval data, and take it apart again.

Intervals are pandas columns of ``IntervalDtype``, or an array of shape (n, J, 2) that holds lower
and upper bounds. A number is an interval of zero width, and a missing interval is NaN at both ends.
"""

from collections.abc import Callable, Hashable
from typing import TypeAlias

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from sfumato._columns.sources import TableLike
from sfumato._columns.table import all_bounds
from sfumato._engine.arrays import Floats, Mask

__all__ = ["from_bounds", "from_center_radius", "from_groups", "to_bounds", "to_center_radius"]

Intervals: TypeAlias = pd.DataFrame | pd.Series | Floats
GroupKey: TypeAlias = Hashable | pd.Grouper | pd.Series | pd.Index | Callable[[Hashable], Hashable]
Spread: TypeAlias = str | tuple[float, float]

_PERCENTILES = {"iqr": (25, 75), "range": (0, 100)}


def from_bounds(lower: TableLike, upper: TableLike) -> Intervals:
    """Closed intervals [lower, upper].

    Parameters
    ----------
    lower, upper : DataFrames, Series or arrays of shape (n, J)
        Rows and columns pair by label when both have the same labels, and otherwise by position.

    Returns
    -------
    DataFrame or Series of intervals, or array of shape (n, J, 2)
        In the form of `lower`, and with its labels. An interval is missing if either bound is.

    Examples
    --------
    >>> from_bounds(pd.DataFrame({"pulse": [60, 70]}), pd.DataFrame({"pulse": [72, 95]}))
              pulse
    0  [60.0, 72.0]
    1  [70.0, 95.0]
    """
    low = _numbers(lower)
    high = _numbers(_paired(upper, lower))
    if low.shape != high.shape:
        raise ValueError(f"The lower bounds have shape {low.shape} but the upper {high.shape}.")
    bounds = np.stack([low, high], axis=-1)
    return _labelled(_checked(bounds, lower), lower)


def from_center_radius(centers: TableLike, radii: TableLike) -> Intervals:
    """Closed intervals [c − r, c + r].

    Parameters
    ----------
    centers : DataFrame, Series or array of shape (n, J)
    radii : table of shape (n, J), a number for each column, or one number for all

    Returns
    -------
    DataFrame or Series of intervals, or array of shape (n, J, 2)
        In the form of `centers`, and with its labels.

    Examples
    --------
    >>> from_center_radius([[1.0, 10.0]], [0.5, 2.0]).tolist()
    [[[0.5, 1.5], [8.0, 12.0]]]
    """
    middle = _numbers(centers)
    radii = _paired(radii, centers)
    radius = _numbers(radii if np.ndim(radii) == 2 else np.atleast_2d(radii))
    if radius.shape not in (middle.shape, (1, middle.shape[1]), (1, 1)):
        raise ValueError(
            f"The centres have shape {middle.shape} but the radii {np.shape(radii)}. "
            "Give one radius for each cell, one for each column, or one for all."
        )
    radius = np.broadcast_to(radius, middle.shape)
    _refuse(radius < 0, centers, "has a negative radius")
    bounds = np.stack([middle - radius, middle + radius], axis=-1)
    return _labelled(_checked(bounds, centers), centers)


def from_groups(
    frame: pd.DataFrame, by: GroupKey | list[GroupKey], spread: Spread = "sd"
) -> pd.DataFrame:
    """One row of intervals for each group of repeated measurements.

    Gaps are skipped, and a single measurement gives an interval of zero width.

    Parameters
    ----------
    frame : DataFrame
    by : whatever ``DataFrame.groupby`` takes
        Such as a column's name. It becomes the index.
    spread : {"sd", "se", "iqr", "range"} or two percentiles, such as (10, 90)
        "sd" and "se" are the mean ± one standard deviation or standard error.

    Returns
    -------
    DataFrame
        A column that is not numeric is kept if it has one value in each group (a patient's sex),
        and left out if it varies within them (the date of a visit).

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": ["a", "a", "a", "b"], "pulse": [60, 70, 80, 90]})
    >>> from_groups(visits, "patient")["pulse"].astype(str).to_dict()
    {'a': '[60.0, 80.0]', 'b': '[90.0, 90.0]'}
    """
    ungrouped = frame.groupby(by, observed=True).ngroup().isna().to_numpy()
    if ungrouped.any():
        raise ValueError(
            f"Row {frame.index[ungrouped][0]} belongs to no group: its key is missing."
        )
    keys = by if isinstance(by, list) else [by]
    key_names = [key for key in keys if pd.api.types.is_hashable(key)]
    rest = frame.drop(columns=key_names, errors="ignore")
    measured = rest.select_dtypes("number", exclude="timedelta").columns
    if measured.empty:
        raise ValueError("There is no numeric column to make intervals from.")
    to_bounds(frame[measured])  # to name a bad cell while its row is still known

    groups = frame.astype(dict.fromkeys(measured, float)).groupby(by, observed=True)
    result = _summarise(groups[list(measured)], spread)
    for name in rest.columns.drop(measured):
        if groups[name].nunique().max() <= 1:
            result[name] = groups[name].first()
    return result[[name for name in rest if name in result]]


def to_bounds(X: TableLike) -> Floats:
    """The lower and upper bounds of intervals.

    Parameters
    ----------
    X : DataFrame, Series or array, of intervals or numbers

    Returns
    -------
    array of shape (n, J, 2)

    Examples
    --------
    >>> to_bounds(pd.DataFrame({"a": [pd.Interval(1, 3)], "b": [5]})).tolist()
    [[[1.0, 3.0], [5.0, 5.0]]]
    """
    table = X.to_frame() if isinstance(X, pd.Series) else X
    return _checked(all_bounds(table, gaps_allowed=True), X)


def to_center_radius(X: TableLike) -> tuple[Floats, Floats]:
    """The centres (l + u)/2 and radii (u − l)/2 of intervals.

    Parameters
    ----------
    X : DataFrame, Series or array, of intervals or numbers

    Returns
    -------
    centers, radii : arrays of shape (n, J)

    References
    ----------
    Fordellone, De Benedictis, Bruzzese and Chiodini (2023). Applied Sciences 13(4), 2191: Eq. 1.

    Examples
    --------
    >>> to_center_radius([[[1.0, 4.0]]])
    (array([[2.5]]), array([[1.5]]))
    """
    bounds = to_bounds(X)
    lower, upper = bounds[..., 0], bounds[..., 1]
    return (lower + upper) / 2, (upper - lower) / 2


def _summarise(groups: DataFrameGroupBy, spread: Spread) -> pd.DataFrame:
    if isinstance(spread, str) and spread in ("sd", "se"):
        radii = groups.std() if spread == "sd" else groups.sem()
        return from_center_radius(groups.mean(), radii.fillna(0.0))
    ends = _PERCENTILES.get(spread, ()) if isinstance(spread, str) else spread
    if np.shape(ends) != (2,) or not 0 <= ends[0] <= ends[-1] <= 100:  # type: ignore[misc]
        raise ValueError(
            "spread must be 'sd', 'se', 'iqr', 'range' or two rising percentiles "
            f"such as (10, 90), not {spread!r}."
        )
    return from_bounds(*(groups.quantile(percentile / 100) for percentile in ends))


def _numbers(table: TableLike) -> Floats:
    lower, upper = np.moveaxis(to_bounds(table), -1, 0)
    _refuse(lower < upper, table, "is an interval already")
    return lower


def _paired(other: TableLike, like: TableLike) -> TableLike:
    """`other` as a frame in the order of `like`, where their labels say what that order is."""
    if isinstance(other, pd.Series) and isinstance(like, pd.DataFrame):
        by_row = like.shape[1] == 1 and len(other) == len(like)
        other = other.to_frame() if by_row else other.to_frame().T
    if isinstance(other, pd.Series):
        other = other.to_frame()
    if isinstance(other, pd.DataFrame) and isinstance(like, pd.DataFrame | pd.Series):
        for axis, labels in enumerate(like.axes):
            own = other.axes[axis]
            if not own.equals(labels) and own.is_unique and set(own) == set(labels):
                other = other.reindex(labels, axis=axis)
    return other


def _checked(bounds: Floats, like: TableLike) -> Floats:
    lower, upper = bounds[..., 0], bounds[..., 1]
    _refuse(lower > upper, like, "has its lower bound above its upper bound")
    bounds[np.isnan(lower) | np.isnan(upper)] = np.nan
    return bounds


def _refuse(faulty: Mask, like: TableLike, fault: str) -> None:
    if not faulty.any():
        return
    row, column = np.argwhere(faulty)[0].tolist()
    if isinstance(like, pd.DataFrame | pd.Series):
        row = like.index[row]
        column = pd.DataFrame(like).columns.tolist()[column]
    raise ValueError(f"Column {column!r}, row {row} {fault}.")


def _labelled(bounds: Floats, like: TableLike) -> Intervals:
    if not isinstance(like, pd.DataFrame | pd.Series):
        return bounds
    columns = [
        pd.arrays.IntervalArray.from_arrays(lower, upper, closed="both")
        for lower, upper in bounds.transpose(1, 2, 0)
    ]
    if isinstance(like, pd.Series):
        return pd.Series(columns[0], index=like.index, name=like.name)
    frame = pd.DataFrame(dict(enumerate(columns)), index=like.index)  # names may repeat
    return frame.set_axis(like.columns, axis=1)
