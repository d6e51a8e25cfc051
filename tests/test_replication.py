import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from compendium.replication import Cause, agree, claims, explain, ledger, paired_signs, verdicts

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
        ((0.988, 3, 0.164, 0.42, "", ""), "inconclusive"),
        ((0.0, 3, 1e-60, 1e-50, "", ""), "exact"),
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


def test_a_claim_holds_if_all_cases_pass_and_partly_if_half_do():
    cases = {"a": [True, True], "b": [True, False], "c": [True, False, False], "d": False, "e": []}
    found = claims({claim: (passed, "") for claim, passed in cases.items()})
    assert found["holds"].tolist() == ["yes", "partly", *["not found"] * 3]
    assert found["cases"]["c"] == "1 of 3"


def test_paired_signs_follow_scipys_paired_test_with_bonferroni():
    gains = pd.DataFrame(np.random.default_rng(0).normal(np.linspace(-0.3, 0.3, 40), 1, (500, 40)))
    test = stats.ttest_1samp(gains, 0)
    expected = np.sign(test.statistic) * (test.pvalue < 0.05 / 40)
    assert set(expected) == {-1, 0, 1}
    assert paired_signs(gains).tolist() == expected.tolist()


def test_the_cases_of_a_claim_share_its_level():
    row = pd.DataFrame([(10.0, 9, 12.5, 1.0, "", "")], columns=COLUMNS)
    assert not agree(row).any()
    assert agree(pd.concat([row] * 36)).all()


def test_each_number_that_differs_joins_one_group():
    rows = pd.DataFrame({"verdict": ["differs", "exact", "differs", "differs"]})
    causes = [
        Cause("first", [True, True, False, False], "", shown=True),
        Cause("empty", [False, True, False, False], "", shown=True),
        Cause("second", [True, True, True, False], "", shown=False),
    ]
    grouped, groups = explain(rows, causes)
    assert grouped["group"].tolist() == ["first", "", "second", "The rest"]
    assert groups["cause"].to_dict() == {
        "first": "shown",
        "second": "unknown",
        "The rest": "unknown",
    }


def test_the_published_ledger_follows_the_rule_and_leaves_no_difference_unexamined():
    file = Path(__file__).parents[1] / "figures/tables/09_replication_report_ledger.csv"
    published = pd.read_csv(file)
    assert published["verdict"].equals(verdicts(published)["verdict"])
    assert published["group"].notna().equals(published["verdict"] == "differs")
    assert "The rest" not in set(published["group"])
