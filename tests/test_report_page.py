"""The page as a client sees it, in Chromium, with every statement checked against the CSV."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from customers import QUESTION, customers
from playwright.sync_api import sync_playwright
from scipy import stats
from sklearn.metrics import roc_auc_score

from sfumato.command import main

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NAMES = ["<i>North</i>", "$a_b$", "東京", "=West"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    customers().to_csv(folder / "t.csv", index=False)
    options = ["--k=4", "--outcome=churn,spend", f"--names={','.join(NAMES)}", f"--output={folder}"]
    result = CliRunner().invoke(main, ["cluster", str(folder / "t.csv"), *options])
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture(scope="module")
def rows(folder):
    rows = pd.read_csv(folder / "t_clusters.csv").replace(r"^'=", "=", regex=True)
    return rows.set_axis(rows.index + 2)  # as a spreadsheet numbers them


@pytest.fixture(scope="module")
def page(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page()
        page.goto((folder / "t_report.html").as_uri())
        yield page
        browser.close()


def cells(table):
    return table.evaluate("t => [...t.rows].map(r => [...r.cells].map(c => c.innerText.trim()))")


def numbers(text):
    found = re.findall(r"−?\d[\d,]*\.?\d*", text)
    return [float(number.replace(",", "").replace("−", "-")) for number in found]


def members(rows, name):
    return rows if name.lower() == "all rows" else rows[rows["cluster_name"] == name]


def assert_rounds_to(text, values):
    """Each number in the text is its value, to as many digits as it shows."""
    shown = re.findall(r"\d[\d,]*\.?(\d*)", text)
    for number, decimals, value in zip(numbers(text), shown, np.ravel(values), strict=True):
        slack = 1 if re.search("[<>]", text) else 0.5001
        assert abs(number - value) <= slack * 10 ** -len(decimals), (text, values)


def expected(rows, column, label):
    """What a line says of some rows: a value, and for a share its count and base."""
    if label == "mean interval":
        return [rows[f"{column}_min"].mean(), rows[f"{column}_max"].mean()]
    if label in ("mean", "median"):
        return [rows[column].agg(label)]
    if column.startswith("Half or more"):
        count = (rows[[QUESTION, "q0", "q1", "q2", "q3"]].isna().sum(axis=1) >= 9 / 2).sum()
    else:
        count = (rows[column].isna() if label == "left blank" else rows[column] == label).sum()
    return [100 * count / len(rows), count, len(rows)]


def test_the_overview_counts_the_csvs_rows(page, rows):
    _, *body = cells(page.locator("table.overview"))
    assert [line[0] for line in body] == NAMES
    for name, size, share, _, churn, spend in body:
        own = members(rows, name)
        assert_rounds_to(f"{size} {share}", [len(own), 100 * len(own) / len(rows)])
        assert_rounds_to(churn, 100 * (own["churn"] == "left").mean())
        assert_rounds_to(spend, own["spend"].median())


def test_the_findings_are_true(page, rows):
    text = page.locator(".findings").inner_text()
    rates = 100 * (rows["churn"] == "left").groupby(rows["cluster_name"]).mean()
    low, high = f"{rates.min():.0f}% in {rates.idxmin()}", f"{rates.max():.0f}% in {rates.idxmax()}"
    assert f"runs from {low} to {high}" in text
    n_clear = (rows.filter(like="membership_").max(axis=1) >= 0.8).sum()
    assert re.search(rf"\n{n_clear} rows \(\S+\) clearly belong", text)
    assert re.search(rf"\n{rows['q0'].isna().sum()} rows \(\S+\) left half or more", text)


def test_every_description_is_true_and_no_two_are_alike(page, rows):
    n_checked, descriptions = 0, set()
    for name, card in zip(NAMES, page.locator(".card").all(), strict=True):
        said = []
        for heading, items in zip(card.locator("h4").all(), card.locator("ul").all(), strict=True):
            other = heading.inner_text().removeprefix("Against ").split(", which")[0]
            for item in items.locator("li").all():
                column = item.locator("b").inner_text()
                rest = item.inner_text().removeprefix(column).lstrip(": ")
                label, own, others = re.fullmatch(
                    r"(mean interval|mean|median|.*(?= in [\d<>]))(?: in)? (.*), against (.*)", rest
                ).groups()
                label = label.strip("“”")
                assert_rounds_to(own, expected(members(rows, name), column, label))
                assert_rounds_to(others, expected(members(rows, other), column, label))
                said.append((column, label, own))
                n_checked += 1
        descriptions.add(tuple(said))
    assert n_checked >= 12
    assert len(descriptions) == 4


def test_twins_are_told_apart_and_silence_is_a_finding(page, rows):
    def card(row):
        return page.locator(".card").nth(rows["cluster"].iloc[row])

    for row, twin in [(0, 1), (1, 0)]:
        assert rows["cluster_name"].iloc[twin] in card(row).locator("h4").last.inner_text()
        assert card(row).locator("ul").last.inner_text().startswith("tenure: median")
    assert "left blank in" in card(3).locator("li").first.inner_text()


def test_every_cell_of_the_profile_table_is_true(page, rows):
    head, *body = cells(page.locator("table.profile"))
    names, columns = [heading.split("\n")[0] for heading in head[1:]], []
    for label, *values in body:
        if not values:
            columns.append(re.sub(r" \S+ explained$", "", label))
        for name, value in zip(names, values, strict=False):
            truth = expected(members(rows, name), columns[-1], label)
            assert_rounds_to(value, truth[: len(numbers(value))])
    assert set(columns) == {"tenure", "income", "pulse", "plan", QUESTION, "q0", "q1", "q2", "q3"}


def test_typical_rows_are_those_rows_of_the_file(page, rows):
    for name, table in zip(NAMES, page.locator("table.typical").all(), strict=True):
        head, *body = cells(table)
        for at, heading in enumerate(head[1:], start=1):
            row = rows.loc[int(heading.removeprefix("Row "))].fillna("blank")
            row["pulse"] = f"{row['pulse_min']:g} to {row['pulse_max']:g}"
            assert row["cluster_name"] == name
            for line in body:
                assert line[at] == str(row[line[0]]).removesuffix(".0")


def test_outcomes_have_exact_intervals(page, rows):
    churn, spend = (cells(table)[1:] for table in page.locator("table.estimates").all())
    for name, counts, _, interval, _ in churn:
        left = members(rows, name)["churn"] == "left"
        assert numbers(counts) == [left.sum(), len(left)]
        exact = stats.binomtest(int(left.sum()), len(left)).proportion_ci()
        assert_rounds_to(interval, 100 * np.array(exact))
    for name, count, _, interval, _ in spend:
        values = np.sort(members(rows, name)["spend"].dropna())
        rank = int(stats.binom.ppf(0.025, len(values), 0.5))
        assert numbers(count) == [len(values)]
        assert_rounds_to(interval, [values[rank - 1], values[-rank]])


def test_the_area_under_the_curve_follows_from_the_csv(page, rows):
    left = rows["churn"] == "left"
    scores = rows.filter(like="membership_").to_numpy() @ left.groupby(rows["cluster"]).mean()
    assert_rounds_to(cells(page.locator("table.measures"))[-1][1], roc_auc_score(left, scores))


def test_text_stays_text_and_no_identifier_is_anywhere(page, folder, rows):
    assert "<b>fibre</b>" in page.inner_text("main")
    assert page.locator("script, a, link, i:text('North')").count() == 0
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    for file in folder.glob("t_*"):
        has_one = any(ssn in file.read_text(encoding="utf-8") for ssn in rows["ssn"])
        assert has_one == (file.name == "t_clusters.csv")


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 360), ("print", 688)])
def test_nothing_runs_off_the_page(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    heading = page.locator(".profile th span", has_text=QUESTION).bounding_box()
    assert heading["x"] + heading["width"] <= width
