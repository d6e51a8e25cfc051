import io

import numpy as np
import pandas as pd
import pytest

from compendium.replication import claims, ledger, verdicts

COLUMNS = ["printed", "decimals", "reproduced", "standard_error", "fitted", "contradiction"]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ((0.710, 3, 0.7104, np.nan, "", ""), "exact"),
        ((0.13, 2, 0.125, np.nan, "", ""), "exact"),
        ((14500, -2, 14461, np.nan, "", ""), "exact"),
        ((0.710, 3, 0.7106, np.nan, "", ""), "differs"),
        ((0.71, 2, 0.734, 0.01, "", ""), "within Monte Carlo error"),
        ((0.71, 2, 0.736, 0.01, "", ""), "differs"),
        ((0.71, 2, 0.71, np.nan, "an offset", ""), "fitted assumption"),
        ((0.71, 2, 0.9, 0.01, "an offset", ""), "differs"),
        ((0.71, 2, np.nan, np.nan, "", ""), "not compared"),
        ((0.71, 2, np.nan, np.nan, "", "sum is not 1"), "contradicts the paper's own cells"),
    ],
)
def test_each_verdict_in_memory_and_from_csv(row, expected):
    rows = pd.DataFrame([row], columns=COLUMNS)
    reloaded = pd.read_csv(io.StringIO(rows.to_csv(index=False)))
    assert verdicts(rows)["verdict"].item() == verdicts(reloaded)["verdict"].item() == expected
    assert "verdict" not in rows


def test_a_row_without_decimals_cannot_pass():
    with pytest.raises(ValueError, match="Row 0"):
        verdicts(pd.DataFrame([(1, np.nan, 9, np.nan, "", "")], columns=COLUMNS))


def test_ledger_pairs_by_label_and_refuses_a_gap():
    index = pd.MultiIndex.from_tuples([("FKM", 5), ("EFC", 1)])
    printed = pd.DataFrame({"printed": [1.0, 2.0], "decimals": 1}, index=index)
    reproduced = pd.Series({("EFC", 1): 2.0, ("FKM", 5): 1.0})
    rows = ledger("A", "Table 3", printed, reproduced, fitted=pd.Series({("EFC", 1): "offset"}))
    assert verdicts(rows).set_index("item")["verdict"].to_dict() == {
        "FKM, 5": "exact",
        "EFC, 1": "fitted assumption",
    }
    with pytest.raises(KeyError):
        ledger("A", "Table 3", printed, reproduced[:1])


def test_a_claim_holds_only_if_it_has_tests_and_all_pass():
    tests = {"a": [True, True], "b": [True, False], "c": False, "d": []}
    found = claims("A", {claim: (passed, "") for claim, passed in tests.items()})
    assert found["holds"].tolist() == ["yes", "partly", "no", "no"]
