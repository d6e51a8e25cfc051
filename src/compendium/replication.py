"""Verdicts on a paper's printed numbers, by one rule for both papers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

VERDICTS = (
    "exact",
    "within Monte Carlo error",
    "fitted assumption",
    "differs",
    "contradicts the paper's own cells",
    "not compared",
)
STANDARD_ERRORS = 2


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
    """Set reproduced numbers beside printed ones, in the form that `verdicts` takes.

    `printed` has the columns `printed` and `decimals`, and its index names the items. Series pair
    with it by label. `reproduced` must have every label; the others may leave some out.

    >>> printed = pd.DataFrame({"printed": [0.71], "decimals": [2]}, index=["accuracy"])
    >>> verdicts(ledger("A", "Table 9", printed, pd.Series({"accuracy": 0.73})))["verdict"].item()
    'differs'
    """
    rows = printed[["printed", "decimals"]].assign(
        reproduced=reproduced.loc[printed.index].astype(float),
        standard_error=standard_error,
        fitted=fitted,
        contradiction=contradiction,
    )
    items = [", ".join(map(str, labels)) for labels in rows.index.to_frame().to_numpy()]
    heading = pd.DataFrame({"paper": paper, "source": source, "item": items})
    return heading.join(rows.reset_index(drop=True)).fillna({"fitted": "", "contradiction": ""})


def verdicts(ledger: pd.DataFrame) -> pd.DataFrame:
    """Return the ledger with a `verdict` for each printed number.

    A printed number stands for all that round to it at its `decimals` (−2 for hundreds). The gap
    is the distance from `reproduced` to that range. The first line that applies decides:

    1. "contradicts the paper's own cells": `contradiction` says how.
    2. "not compared": `reproduced` is missing, as it should be for another machine's timing.
    3. "differs": the gap passes two of `standard_error`, which is missing if nothing is random.
       Chance alone puts about one random number in twenty here.
    4. "fitted assumption": `fitted` names an assumption that was chosen to reach the number.
    5. "exact": there is no gap.
    6. "within Monte Carlo error": the rest.

    >>> ledger = pd.DataFrame({"printed": 0.71, "decimals": 2, "reproduced": [0.714, 0.73, 0.75]})
    >>> ledger = ledger.assign(standard_error=0.01, fitted="", contradiction="")
    >>> verdicts(ledger)["verdict"].tolist()
    ['exact', 'within Monte Carlo error', 'differs']
    """
    numbers = ledger[["printed", "decimals", "reproduced", "standard_error"]].astype(float)
    unstated = numbers[["printed", "decimals"]].isna().any(axis=1)
    if unstated.any():
        raise ValueError(f"Row {unstated.idxmax()} of the ledger lacks `printed` or `decimals`.")
    # Empty text comes back from a CSV file as NaN.
    noted = ledger[["fitted", "contradiction"]].astype("string").fillna("").ne("").astype(bool)
    rounding = (0.5 + 1e-9) * 10.0 ** -numbers["decimals"]  # a tie may round either way
    gap = (numbers["reproduced"] - numbers["printed"]).abs() - rounding
    exact, monte_carlo, fitted, differs, contradicts, not_compared = VERDICTS
    rules = {
        contradicts: noted["contradiction"],
        not_compared: numbers["reproduced"].isna(),
        differs: gap > STANDARD_ERRORS * numbers["standard_error"].fillna(0),
        fitted: noted["fitted"],
        exact: gap <= 0,
    }
    return ledger.assign(verdict=np.select(list(rules.values()), list(rules), monte_carlo))


def side_by_side(printed: pd.DataFrame, reproduced: pd.Series) -> pd.DataFrame:
    """Lay out a printed table as text, with our value in brackets wherever it rounds otherwise.

    The arguments are those of `ledger`. The index's first level gives the rows, the rest columns.

    >>> index = pd.MultiIndex.from_product([["area"], ["mean", "SD"]])
    >>> printed = pd.DataFrame({"printed": [460, 0.5], "decimals": [-1, 2]}, index)
    >>> side_by_side(printed, pd.Series([462.8, 0.534], index)).loc["area"].tolist()
    ['460', '0.50 (0.53)']
    """
    cells: dict[tuple, dict] = {}
    for labels, value, decimals in printed[["printed", "decimals"]].itertuples():
        theirs, ours = (
            f"{round(number, decimals):.{max(decimals, 0)}f}"
            for number in (value, reproduced[labels])
        )
        column = cells.setdefault(labels[1:], {})
        column[labels[0]] = theirs if theirs == ours else f"{theirs} ({ours})"
    return pd.DataFrame(cells, index=printed.index.unique(0)).fillna("")


def claims(paper: str, checks: Mapping[str, tuple[ArrayLike, str]]) -> pd.DataFrame:
    """Tabulate {claim: (tests, evidence)}. A claim holds "partly" if only some of its tests pass.

    >>> claims("A", {"It always wins.": ([True, False], "It wins once.")})["holds"].item()
    'partly'
    """
    rows = [
        (paper, claim, "no" if not np.any(tests) else "yes" if np.all(tests) else "partly", why)
        for claim, (tests, why) in checks.items()
    ]
    return pd.DataFrame(rows, columns=["paper", "claim", "holds", "evidence"])
