"""Verdicts on a paper's printed numbers and on its claims, by one rule for both papers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

VERDICTS = (
    "exact",
    "within Monte Carlo error",
    "fitted assumption",
    "inconclusive",
    "differs",
    "contradicts the paper's own cells",
    "not compared",
)
LEVEL = 0.05
STANDARD_ERRORS = 2  # for a single number, which is that level to one digit


class Cause(NamedTuple):
    """A group of numbers that differ from print.

    Parameters
    ----------
    group : str
        Which numbers they are, in words.
    covers : array of bool
        For each row of the ledger, whether it can belong.
    evidence : str
        The experiment that accounts for them, or else the readings of the paper that were tried.
    shown : bool
        Whether it is the first: a cause that is shown, and not unknown.
    """

    group: str
    covers: ArrayLike
    evidence: str
    shown: bool


def ledger(
    paper: str,
    source: str,
    printed: pd.DataFrame,
    reproduced: pd.Series,
    *,
    standard_error: pd.Series | float = np.nan,
    fitted: pd.Series | str = "",
    contradiction: pd.Series | str = "",
) -> pd.DataFrame:
    """Set reproduced numbers beside printed ones, and give each a verdict.

    Parameters
    ----------
    paper, source : str
        Such as "EFC-ID" and "Table 9".
    printed : DataFrame
        Has the columns `printed` and `decimals`. Its index names the items, and every Series
        pairs with it by label.
    reproduced : Series
        Must have every label. The Series below may leave some out.
    standard_error : Series or float
        Of the difference from print, where either number is random.
    fitted : Series or str
        An assumption that was chosen in order to reach the number.
    contradiction : Series or str
        How the printed number conflicts with others in the paper.

    Returns
    -------
    DataFrame
        A row for each item, in the order of `printed`, with the `verdict` of `verdicts`.

    >>> printed = pd.DataFrame({"printed": [0.71], "decimals": [2]}, index=["accuracy"])
    >>> ledger("A", "Table 9", printed, pd.Series({"accuracy": 0.73}))["verdict"].item()
    'differs'
    """
    numbers = printed[["printed", "decimals"]].assign(
        reproduced=reproduced.loc[printed.index].astype(float),
        standard_error=standard_error,
        fitted=fitted,
        contradiction=contradiction,
    )
    items = [", ".join(map(str, labels)) for labels in numbers.index.to_frame().to_numpy()]
    heading = pd.DataFrame({"paper": paper, "source": source, "item": items})
    rows = heading.join(numbers.reset_index(drop=True))
    return verdicts(rows.fillna({"fitted": "", "contradiction": ""}))


def verdicts(ledger: pd.DataFrame) -> pd.DataFrame:
    """Judge each printed number.

    A printed number stands for all that round to it at its `decimals` (−2 for hundreds). The gap
    is the distance from `reproduced` to that range, and the margin is two of `standard_error`, or
    zero if nothing is random. The first line that applies decides:

    1. "contradicts the paper's own cells": `contradiction` says how.
    2. "not compared": `reproduced` is missing, as it should be for another machine's timing.
    3. "differs": the gap passes the margin. Chance puts about one random number in twenty here.
    4. "inconclusive": the margin is over half the printed number, and shows in its decimals.
    5. "fitted assumption": `fitted` names an assumption that was chosen to reach the number.
    6. "exact": there is no gap.
    7. "within Monte Carlo error": the rest.

    Parameters
    ----------
    ledger : DataFrame
        With the columns named above.

    Returns
    -------
    DataFrame
        A copy, with a `verdict` column.

    >>> ledger = pd.DataFrame({"printed": 0.71, "decimals": 2, "reproduced": [0.714, 0.73, 0.75]})
    >>> ledger = ledger.assign(standard_error=0.01, fitted="", contradiction="")
    >>> verdicts(ledger)["verdict"].tolist()
    ['exact', 'within Monte Carlo error', 'differs']
    """
    gap = _gap(ledger)
    margin = STANDARD_ERRORS * _error(ledger)
    # Empty text comes back from a CSV file as NaN.
    noted = ledger[["fitted", "contradiction"]].astype("string").fillna("").ne("").astype(bool)
    exact, monte_carlo, fitted, inconclusive, differs, contradicts, not_compared = VERDICTS
    rules = {
        contradicts: noted["contradiction"],
        not_compared: gap.isna(),
        differs: gap > margin,
        inconclusive: margin > np.maximum(ledger["printed"].abs() / 2, _rounding(ledger)),
        fitted: noted["fitted"],
        exact: gap <= 0,
    }
    return ledger.assign(verdict=np.select(list(rules.values()), list(rules), monte_carlo))


def agree(ledger: pd.DataFrame) -> pd.Series:
    """Which numbers agree with print, when they are the cases of one claim.

    Parameters
    ----------
    ledger : DataFrame
        As `ledger` returns it.

    Returns
    -------
    Series of bool
        False where the gap is significant at the 5% level for all the rows together.
    """
    return _gap(ledger) <= _critical_z(len(ledger)) * _error(ledger)


def signs(gains: ArrayLike, standard_errors: ArrayLike) -> NDArray[np.int_]:
    """Test the cases of one claim, at the 5% level for all together (Bonferroni's rule).

    Parameters
    ----------
    gains, standard_errors : array of shape (cases,)
        By how much a method beats its rival, and the standard error of that.

    Returns
    -------
    array of shape (cases,)
        1 where it is significantly better, −1 where significantly worse, and otherwise 0.

    >>> signs([2.1], [1.0]).tolist(), signs([2.1, -3.0], [1.0, 1.0]).tolist()
    ([1], [0, -1])
    """
    differences = np.asarray(gains, dtype=float)
    margins = _critical_z(differences.size) * np.asarray(standard_errors, dtype=float)
    return np.sign(differences).astype(int) * (abs(differences) > margins)


def paired_signs(gains: pd.DataFrame) -> pd.Series:
    """`signs` for the means of paired differences.

    Parameters
    ----------
    gains : DataFrame
        A column for each case, and a row for each start or data set that the methods shared.

    Returns
    -------
    Series
        Indexed by case.

    >>> paired_signs(pd.DataFrame({"a": [1, 2, 1, 2], "b": [1, -1, 1, 0], "c": 0})).to_dict()
    {'a': 1, 'b': 0, 'c': 0}
    """
    gains = gains.round(10)  # rounding noise is no gain, however steady
    return pd.Series(signs(gains.mean(), gains.sem()), gains.columns)


def tally(outcomes: ArrayLike) -> str:
    """The result of `signs` in words.

    >>> tally([1, 1, 0, -1])
    'better in 2 of 4, worse in 1 and level in 1'
    """
    values = np.asarray(outcomes)
    better, worse, level = ((values == sign).sum() for sign in (1, -1, 0))
    return f"better in {better} of {values.size}, worse in {worse} and level in {level}"


def claims(checks: Mapping[str, tuple[ArrayLike, str]]) -> pd.DataFrame:
    """Judge claims: "yes" if every case passes, "partly" if half or more do, or else "not found".

    Parameters
    ----------
    checks : mapping
        From each claim to whether each of its cases passes, and the evidence in words.

    Returns
    -------
    DataFrame
        Indexed by claim, with the columns `holds`, `cases` and `evidence`.

    >>> claims({"It always wins": ([True, False], "It wins once.")})["holds"].item()
    'partly'
    """
    rows = []
    for claim, (cases, evidence) in checks.items():
        passed, total = np.count_nonzero(cases), np.size(cases)
        if not passed or passed < total / 2:
            holds = "not found"
        else:
            holds = "yes" if passed == total else "partly"
        rows.append((claim, holds, f"{passed} of {total}", evidence))
    table = pd.DataFrame(rows, columns=["claim", "holds", "cases", "evidence"])
    return table.set_index("claim")


def explain(ledger: pd.DataFrame, causes: Sequence[Cause]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Put each number that differs in the first group that covers it.

    Parameters
    ----------
    ledger : DataFrame
        With verdicts.
    causes : sequence of Cause
        Numbers that none covers form a last group, "The rest".

    Returns
    -------
    ledger : DataFrame
        A copy, with a `group` column that is empty unless the number differs.
    groups : DataFrame
        Those that have any numbers, with the columns `numbers`, `cause` and `evidence`.
    """
    waiting = ledger["verdict"].eq("differs").to_numpy(copy=True)
    names = np.full(len(ledger), "", dtype=object)
    rows = []
    for cause in [*causes, Cause("The rest", True, "Nothing was tried.", shown=False)]:
        members = waiting & np.asarray(cause.covers, dtype=bool)
        waiting &= ~members
        names[members] = cause.group
        if members.any():
            status = "shown" if cause.shown else "unknown"
            rows.append((cause.group, members.sum(), status, cause.evidence))
    groups = pd.DataFrame(rows, columns=["group", "numbers", "cause", "evidence"])
    return ledger.assign(group=names), groups.set_index("group")


def side_by_side(printed: pd.DataFrame, reproduced: pd.Series) -> pd.DataFrame:
    """Lay out a printed table as text, with our value in brackets wherever it rounds otherwise.

    Parameters
    ----------
    printed, reproduced
        As for `ledger`. The index's first level gives the rows, and the rest the columns.

    Returns
    -------
    DataFrame

    >>> index = pd.MultiIndex.from_product([["area"], ["mean", "SD"]])
    >>> printed = pd.DataFrame({"printed": [460, 0.5], "decimals": [-1, 2]}, index)
    >>> side_by_side(printed, pd.Series([462.8, 0.534], index)).loc["area"].tolist()
    ['460', '0.50 (0.53)']
    """
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for labels, value, decimals in printed[["printed", "decimals"]].itertuples():
        theirs = as_printed(value, decimals)
        ours = as_printed(reproduced[labels], decimals)
        column = cells.setdefault(labels[1:], {})
        column[labels[0]] = theirs if theirs == ours else f"{theirs} ({ours})"
    return pd.DataFrame(cells, index=printed.index.unique(0)).fillna("")


def as_printed(number: float, decimals: int) -> str:
    """A number at a paper's precision, which may be hundreds.

    >>> as_printed(14461.3, -2), as_printed(0.5, 2)
    ('14500', '0.50')
    """
    return f"{round(number, decimals):z.{max(decimals, 0)}f}"


def _rounding(ledger: pd.DataFrame) -> pd.Series:
    return (0.5 + 1e-9) * 10.0 ** -ledger["decimals"].astype(float)  # a tie may round either way


def _gap(ledger: pd.DataFrame) -> pd.Series:
    unstated = ledger[["printed", "decimals"]].isna().any(axis=1)
    if unstated.any():
        raise ValueError(f"Row {unstated.idxmax()} of the ledger lacks `printed` or `decimals`.")
    return (ledger["reproduced"].astype(float) - ledger["printed"]).abs() - _rounding(ledger)


def _error(ledger: pd.DataFrame) -> pd.Series:
    return ledger["standard_error"].astype(float).fillna(0)


def _critical_z(n_cases: int) -> float:
    return float(stats.norm.isf(LEVEL / 2 / max(n_cases, 1)))
