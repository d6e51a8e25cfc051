"""paper.html: its structure, and how the committed notebooks look in a real browser."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import sync_playwright

from compendium import notebook
from compendium.commands import ROOT
from compendium.export import Caption, Table
from compendium.paper import write_paper
from compendium.paper.prose import parse

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def showing(table, *tags):
    data, metadata = table._repr_mimebundle_()
    output = new_output("display_data", data, metadata=metadata)
    return new_code_cell("secret()", outputs=[output], metadata={"tags": list(tags)})


def build(tmp_path, **chapters):
    (tmp_path / "notebooks").mkdir()
    notebooks = {name[1:]: new_notebook(cells=cells) for name, cells in chapters.items()}
    write_paper(notebooks, tmp_path / "notebooks", tmp_path / "paper.html")
    return parse((tmp_path / "paper.html").read_text(encoding="utf-8"))


def test_links_lead_to_chapters_and_listings_and_never_to_the_checkout(tmp_path):
    (tmp_path / "sums.py").write_text("def other(): ...\ndef total(x):\n    return x < 1\n")
    links = "[a](02_b.ipynb) [b](02_b.ipynb#What's-k?) [c](#one) [d](../docs/api.md#fit)"
    page = build(
        tmp_path,
        _01_a=[
            new_markdown_cell(f"# One\n{links} [e](../sums.py#total)"),
            new_markdown_cell("Move the slider", metadata={"tags": ["interactive"]}),
        ],
        _02_b=[new_markdown_cell("# Two\n## What's `k`?\n$$a_1 < b_2$$")],
    )
    first = page.find(id="01_a")
    targets = [link["href"] for link in first.select("a")]
    assert targets[:3] == ["#02_b", "#02_b-whats-k", "#01_a-one"]
    assert "d (docs/api.md)" in first.text
    assert page.find(id=targets[3][1:]).next_sibling.text == "def total(x):\n    return x < 1"
    assert "<msub><mi>a</mi><mn>1</mn></msub>" in str(page)
    assert "slider" not in page.text


def test_a_link_to_a_function_that_is_gone_stops_the_build(tmp_path):
    (tmp_path / "sums.py").write_text("def other(): ...")
    with pytest.raises(notebook.RunError, match="total"):
        build(tmp_path, _01_a=[new_markdown_cell("[e](../sums.py#total)")])


def test_tables_are_numbered_and_listed_and_long_ones_fold(tmp_path):
    def table(name, n_rows):
        return Table(pd.DataFrame({"x": range(n_rows)}), Caption(name, "Few. More.", "A, Table 9"))

    cells = [showing(table("a", 2)), showing(table("b", 99), "abstract"), showing(table("c", 99))]
    page = build(tmp_path, _04_d=cells)
    listed = [item.text for item in page.select("#tables li")]
    assert listed == [f"Table {number} Few (A, Table 9)" for number in ("A.1", "4.1", "4.2")]
    assert page.select_one("#abstract figure")["id"] == "04_d-table-b"
    assert [fold.parent["id"] for fold in page.select(".fold")] == ["04_d-table-c"]
    assert "secret" not in page.text


def test_a_table_keeps_text_as_text_and_each_header_over_its_cells():
    columns = pd.MultiIndex.from_product([["V_PC"], ["<b>", "z"]])
    rows = pd.MultiIndex.from_product([["a"], [1, 2]], names=["set", "k"])
    table = parse(Table(pd.DataFrame([[np.nan, -0.5], [1, 2]], rows, columns), Caption("t")).html())
    assert [[cell.text for cell in row] for row in table.select("tr")] == [
        ["", "", "VPC"],
        ["set", "k", "<b>", "z"],
        ["a", "1", "–", "−0.500"],
        ["", "2", "1.000", "2.000"],
    ]
    assert table.select_one("[colspan='2'] sub").text == "PC"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = ROOT / "notebooks"
    chapters = {file.stem: notebook.read(file) for file in sorted(folder.glob("[0-9]*.ipynb"))}
    file = tmp_path_factory.mktemp("alone") / "paper.html"
    write_paper(chapters, folder, file)
    return file


def test_the_published_paper_is_whole(published):
    text = published.read_text(encoding="utf-8")
    page = parse(text)
    anchors = [tag["id"] for tag in page.select("[id]")]
    assert len(anchors) == len(set(anchors))
    inner = {link["href"] for link in page.select("a:not([href^='http'])")}
    assert inner <= {f"#{anchor}" for anchor in anchors}
    assert not re.findall(r"<m[io][^>]*>(\\\w+|&amp;)</m[io]>", text)
    assert not [cell for cell in page.select("th, td") if re.search(r"\bNaN\b|V_P", cell.text)]
    assert not page.select("section figure:not(:has(figcaption))")
    assert "ROC curves" in page.select_one("#figures").text
    assert len(page.select("#abstract table")) == 2
    assert "Fordellone" in page.select("main > *")[-1].text


@pytest.fixture(scope="module")
def tab(published):
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(published.as_uri())
        yield page


@pytest.mark.parametrize("width", [390, 900, 1400])
def test_nothing_runs_off_the_screen_and_the_contents_stay_in_reach(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.evaluate("document.getElementById('references').scrollIntoView()")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    way_back = tab.locator(".bar a[href='#contents']:visible, #contents").first
    assert 0 <= way_back.bounding_box()["y"] < 100


def test_a_figure_enlarges_on_a_phone(tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    picture = tab.locator(".picture").first
    picture.locator("summary").click()
    assert picture.locator("img").bounding_box()["width"] > 900
    picture.locator("summary").click()
    assert picture.locator("img").bounding_box()["width"] < 390


def test_subscripts_are_lowered_and_closing_fences_are_not(tab):
    bottoms = """selector => [...document.querySelectorAll(selector)].map(
        node => [node.textContent, node.getBoundingClientRect().bottom])"""
    equation = "[id='01_interval_model'] .math.block:first-of-type"
    marks = [y for text, y in tab.evaluate(bottoms, f"{equation} mo") if text == "‖"]
    assert len(marks) == 4
    assert max(marks) - min(marks) < 0.5
    base, subscript = (y for _, y in tab.evaluate(bottoms, f"{equation} msub > *")[:2])
    assert subscript > base + 3


def test_print_unfolds_every_table_and_cuts_nothing(tab):
    tab.set_viewport_size({"width": 680, "height": 800})  # A4 within its margins
    tab.emulate_media(media="print")
    try:
        assert tab.locator("table:visible").count() == tab.locator("table").count()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 680
    finally:
        tab.emulate_media(media="screen")
