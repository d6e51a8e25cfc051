"""Files as people really save them: those of tests/cases, and other forms of the same kinds."""

import csv
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from sfumato import FuzzyKModes, datasets, intervals, read_table
from sfumato.metrics import ari
from sfumato.reading import OptionError, how_read, read_file

each = pytest.mark.parametrize
CASES = Path(__file__).parent / "cases"
LETTERS = dict(n="number", i="interval", c="category", k="identifier", d="date", t="text")  # noqa: C408


@pytest.fixture
def save(tmp_path):
    def save(rows, separator=",", encoding="utf-8", name="table.csv"):
        with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
        return tmp_path / name

    return save


@pytest.fixture
def column(save):
    """Read a column of cells, beside a measurement with decimal points."""

    def column(cells, name="x", **options):
        rows = [[name, "y"], *([cell, i + 0.25] for i, cell in enumerate(cells))]
        return read_table(save(rows), **options)

    return column


def kinds(table):
    return how_read(table)["kind"].tolist()


def shops(n=30):
    rng = np.random.default_rng(0)
    return [[f"shop {i}", *rng.normal(50, 10, 2).round(1)] for i in range(n)]


def figures(statistic, rows):
    return statistic([row[1:] for row in rows], axis=0).round(1).tolist()


@each(
    ("file", "n_rows", "letters"),
    [
        ("resection.csv", 300, "cnn"),
        ("total_labelled.csv", 300, "tnnn"),
        ("total_unlabelled.csv", 120, "tnn"),
        ("mean_rows.csv", 120, "tnn"),
        ("subtotals.csv", 120, "tnn"),
        ("repeated_header.csv", 18, "ccc"),
        ("qualtrics_words.csv", 30, "kccc"),
        ("qualtrics_numbers.csv", 30, "dnknnc"),
        ("surveymonkey_response_row.csv", 30, "kccc"),
        ("surveymonkey_matrix.csv", 30, "kcnnnnc"),
        ("lab_units_row.csv", 20, "tnnn"),
        ("merged_header.xlsx", 15, "tii"),
        ("r_write_table.tsv", 20, "knnn"),
        ("rsda.csv", 12, "kii"),
        ("tick_boxes.csv", 30, "kccccccn"),
        ("age_bands.csv", 30, "kcc"),
        ("age_bands_plus.csv", 30, "kcc"),
        ("anchored_scale.csv", 120, "cn"),
        ("sentinel.csv", 40, "tnnn"),
        ("sentinel_float.csv", 120, "nn"),
        ("r_na.csv", 300, "cccccn"),
        ("eurostat.tsv", 20, "tnnn"),
        ("identifiers.csv", 40, "kkkkkn"),
        ("not_identifiers.csv", 120, "nnnccnnnnnnnnn"),
        ("multiple_choice.csv", 120, "cn"),
        ("bracketed_losses.csv", 120, "nn"),
        ("igap.csv", 20, "tii"),
        ("text_intervals.csv", 30, "ic"),
        ("czech_cp1250.csv", 20, "nnc"),
    ],
)
def test_each_case_has_its_rows_and_kinds_and_reads_again_by_its_recipe(file, n_rows, letters):
    reading = read_file(CASES / file)
    assert len(reading.table) == n_rows
    assert kinds(reading.table) == [LETTERS[letter] for letter in letters]
    again = read_table(CASES / file, like=json.loads(json.dumps(reading.recipe)))
    assert_frame_equal(again, reading.table)


@each(
    ("file", "names"),
    [
        ("qualtrics_words.csv", ["ResponseId", "Q1", "Q2", "Q3"]),
        ("surveymonkey_matrix.csv", ["Respondent ID", "Do you cycle?", "Rate each: Bus"]),
        ("surveymonkey_response_row.csv", ["Respondent ID", "Do you cycle?", "Which pet?"]),
        ("lab_units_row.csv", ["sample", "glucose", "sodium", "crp"]),
        ("merged_header.xlsx", ["Site", "Temperature", "Rain"]),
        ("rsda.csv", ["column 1", "len", "wid"]),
        ("czech_cp1250.csv", ["věk", "výška", "město"]),
    ],
)
def test_names(file, names):
    assert list(read_table(CASES / file))[: len(names)] == names


@each(
    ("file", "name", "first"),
    [
        ("rsda.csv", "wid", [pd.Interval(1.8, 2.54, "both")]),
        ("igap.csv", "len", [pd.Interval(1.09, 1.8, "both")]),
        ("r_write_table.tsv", "t0", [-0.13, 2.97]),
        ("bracketed_losses.csv", "profit", [16.6, -3.3]),
        ("eurostat.tsv", "2022", [70.4, 46.9]),
        ("multiple_choice.csv", "picked", ["1", "2,4"]),
    ],
)
def test_values(file, name, first):
    assert read_table(CASES / file)[name].tolist()[: len(first)] == first


@each(
    ("file", "note"),
    [
        ("subtotals.csv", "summary of other rows, 3 rows: row 62"),
        ("repeated_header.csv", "repeat of the header, 1 row: row 11"),
        ("lab_units_row.csv", "part of the header: row 2 ('mmol/L"),
        ("sentinel.csv", "-200 read as missing (5 cells)"),
        ("sentinel_float.csv", "-999 read as missing (6 cells)"),
        ("r_na.csv", "'NA' read as missing (44 cells)"),
        ("eurostat.tsv", "'70.4 p') were dropped (6 cells)"),
        ("tick_boxes.csv", "blank read as 'no' (15 cells)"),
        ("czech_cp1250.csv", "CP1250 text (if 'věk' is garbled"),
    ],
)
def test_every_change_is_counted_in_the_notes(file, note):
    reading = read_file(CASES / file)
    assert note in " ".join([*reading.notes, *how_read(reading.table)["note"]])


# Rows


@each("label", ["Total", "TOTAL:", "Summe", "All shops", "Chain", ""])
@each("place", ["first", "last"])
def test_a_total_is_known_by_its_sum(save, label, place):
    rows, total = shops(), [[label, *figures(np.sum, shops())]]
    body = total + rows if place == "first" else rows + total
    assert len(read_table(save([["name", "a", "b"], *body]))) == 30


def test_a_block_of_statistics_and_summaries_of_groups(save):
    rows = shops()
    named = {"Mean": np.mean, "Median": np.median, "SD": np.std, "Min": np.min, "Max": np.max}
    block = [[label, *figures(statistic, rows)] for label, statistic in named.items()]
    assert len(read_table(save([["name", "a", "b"], *rows, [], *block, ["n", 30, 30]]))) == 30
    body = []
    for region, group in {"North": rows[:4], "South": rows[4:]}.items():
        body += [*group, [f"{region} total", *figures(np.sum, group)]]
        body += [["Average", *figures(np.mean, group)]]
    body.append(["Grand Total", *figures(np.sum, rows)])
    assert read_table(save([["name", "a", "b"], *body]))["name"].tolist() == [r[0] for r in rows]


@each("labels", [["North", "South", "World"], ["", "", ""]])
def test_subtotals_under_any_name(save, labels):
    rows = shops()
    parts = [rows[:12], rows[12:], rows]
    north, south, world = ([a, *figures(np.sum, b)] for a, b in zip(labels, parts, strict=True))
    body = [*parts[0], north, *parts[1], south, world]
    assert len(read_table(save([["name", "a", "b"], *body]))) == 30


def test_a_mean_with_no_label(save):
    assert (
        len(read_table(save([["name", "a", "b"], *shops(), ["", *figures(np.mean, shops())]])))
        == 30
    )


def test_a_giant_near_the_sum_of_the_rest_stays(save):
    giant = ["Giant", *(1.02 * total for total in figures(np.sum, shops()))]
    assert len(read_table(save([["name", "a", "b"], giant, *shops()]))) == 31


def test_a_total_under_a_column_of_numbers_with_decimal_commas(save):
    rows = [["year", "x"], [2020, "1.000,5"], [2021, "2,5"], [2023, "3"], ["Gesamt", "1.006"]]
    assert read_table(save(rows, ";"))["x"].tolist() == [1000.5, 2.5, 3]


@each("label", ["Total", "Max", "SD", "N", "Total Wine", ""])
def test_a_label_alone_drops_no_row(save, label):
    assert len(read_table(save([["name", "a", "b"], *shops(), [label, 41.3, 62.0]]))) == 31


def test_south_dakota_is_no_standard_deviation(save):
    rows = [[f"S{i}", i % 2, i // 2 % 2, 0] for i in range(30)]
    assert len(read_table(save([["state", "a", "b", "c"], *rows, ["SD", 1, 0, 0]]))) == 31


def test_rows_that_add_up_by_chance_stay(save):
    rows = [["Partial", 1], ["Partial", 2], ["Total", 3], ["Total", 9], ["Partial", 4]]
    assert len(read_table(save([["resection", "days"], *rows]))) == 5
    doubling = [[f"tube {i}", 2**i] for i in range(25)]
    assert len(read_table(save([["name", "dilution"], *doubling]))) == 25


# Headers


@each(
    "units",
    [
        ["", "kg", ""],
        ["unit", "kg", "cm"],
        ["unit", "g/l", "g/l"],
        ["[-]", "[kg]", "[kg]"],
        ["", "%", "1/s"],
    ],
)
def test_a_row_of_units(save, units):
    table = read_table(save([["Title"], [], ["name", "a", "b"], units, *shops()]))
    assert (list(table), len(table)) == (["name", "a", "b"], 30)


def test_normal_ranges_under_the_units(save):
    header = [["name", "a", "b"], ["Units", "mmol/L", "mmol/L"], ["Normal", "35-65", "3.5-70"]]
    assert kinds(read_table(save([*header, *shops()]))) == ["text", "number", "number"]


def test_questions_under_their_codes_with_no_numbers_to_go_by(save):
    rng = np.random.default_rng(0)
    answers = rng.choice(["Yes", "No"], (20, 3)).tolist()
    path = save([["Q1", "Q2", "Q3"], ["Do you walk?", "Do you ride?", "Do you fly?"], *answers])
    assert read_table(path).to_numpy().tolist() == answers
    assert len(read_table(path, header_row=[1])) == 21


def test_a_first_row_of_stray_words_is_no_header(save):
    with pytest.raises(OptionError, match="row 2: 'absent'"):
        read_table(save([["name", "a", "b"], ["Ann", "absent", "absent"], *shops()]))


def test_groups_over_repeated_names_and_over_years(save):
    body = [[name, a, a + 1, b, b + 2] for name, a, b in shops()]
    header = [["", "Heat", "", "Rain", ""], ["site", "min", "max", "min", "max"]]
    assert list(read_table(save([*header, *body]))) == ["site", "Heat", "Rain"]
    header = [["site", "Sales", "", "Costs", ""], ["", 2023, 2024, 2023, 2024]]
    table = read_table(save([*header, *body]))
    assert (list(table)[1:3], len(table)) == (["Sales: 2023", "Sales: 2024"], 30)


def test_guards_against_formulas_come_off_names_and_cells(save):
    table = read_table(save([["'-q", "x"], ["'=1+1", 1], ["'=1+1", 2], ["'tis", 4]]))
    assert table["-q"].tolist() == ["=1+1", "=1+1", "'tis"]


def test_row_names_as_r_writes_them_by_default(tmp_path):
    (tmp_path / "t.txt").write_text('"a" "b"\n"x 1" 1.5 "u"\n"x 2" NA "v"\n')
    assert read_table(tmp_path / "t.txt")["b"].tolist() == ["u", "v"]


def test_merged_cells_fill_their_range_and_hidden_rows_are_noted(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Title"], ["Place", None, "Count"], ["region", "town", "x"]]:
        sheet.append(row)
    for row in [["N", "a", 1.5], [None, "b", 7], [None, "a", 3], ["S", "b", 4], [None, "a", 2]]:
        sheet.append(row)
    for cells in ("A1:C1", "A2:B2", "A4:A6", "A7:A8"):
        sheet.merge_cells(cells)
    sheet.row_dimensions[5].hidden = True
    book.save(tmp_path / "t.xlsx")
    reading = read_file(tmp_path / "t.xlsx")
    assert reading.table["region"].tolist() == list("NNNSS")
    assert "Hidden rows are read like the rest. The sheet has 1." in reading.notes


# Columns


def test_a_blank_tick_box_means_no():
    ticks = read_table(CASES / "tick_boxes.csv").drop(columns="age")
    assert ari(np.arange(30) % 2, FuzzyKModes(2).fit_predict(ticks)) == 1


@each("tick", ["Bus", "x", "1", "3", "✓"])
def test_other_ticks(column, tick):
    assert column([tick, "", "", tick])["x"].tolist() == [tick, "no", "no", tick]


def test_tick_boxes_alone_even_if_all_are_ticked(save):
    rows = [["Bus", "Car"], ["Bus", ""], ["Bus", "Car"], ["", "Car"], ["Bus", ""]]
    assert read_table(save(rows))["Car"].tolist() == ["no", "Car", "Car", "no"]


@each(
    "scale",
    [
        ["18-29", "30-44", "45-60", "> 60"],
        ["Under 18", "18 to 24", "25 to 64", "65 or older", "Prefer not to say"],
        ["<18", "18–39", "40–64", "≥65"],
        ["18-24", "25-34", "35-44", "45-54"],
        ["$0 - $24,999", "$25,000 - $49,999", "$50,000 - $99,999", "$100,000+"],
        ["Less than £20k", "£20k-£50k", "£50k-£100k", "More than £100k"],
        ["Less than 6 months", "6-12 months", "1-2 years", "3+ years"],
        ["0", "1", "2", "3+"],
        ["None", "1-2", "3-5", "6 or more"],
        ["1 - Poor", "2", "3", "4", "5 - Great"],
        ["0 (not likely)", *map(str, range(1, 10)), "10 (very likely)"],
        ["Poor (1)", "2", "Great (3)"],
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Don't know"],
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Satisfied", "Very satisfied"],
        ["Not at all useful", "Slightly useful", "Moderately useful", "Extremely useful"],
        ["Never", "Rarely", "Sometimes", "Often", "Very often", "Always"],
        ["Very poor", "Poor", "Fair", "Good", "Very good", "Excellent"],
        ["None", "Mild", "Moderate", "Severe"],
    ],
    ids=lambda scale: scale[0],
)
def test_bands_and_scales_keep_their_order(column, scale):
    values = column(np.random.default_rng(0).permutation(scale * 5))["x"]
    assert values.cat.ordered
    assert values.cat.categories.tolist() == scale


@each("labels", [["cat", "dog", "very fish"], ["c1", "c2", "c3"], ["4WD", "Front", "Rear"]])
def test_other_categories_have_no_order(column, labels):
    assert not column(labels * 4)["x"].cat.ordered


@each(
    ("usual", "codes"),
    [
        (range(20, 80), [-999, -999]),
        (range(20, 80), [999, 999]),
        (range(20, 80), [-99.9, -99.9, 9999, 9999]),
        ([1, 2, 3, 4, 5] * 4, [98, 99, 99]),
        ([0, 1] * 9, [-9, -9]),
        (range(0, 200_000, 7000), [-99, -99]),
    ],
)
def test_codes_for_a_gap(column, usual, codes):
    cells = [*usual, *usual, *codes]
    assert column(cells)["x"].isna().sum() == len(codes)
    assert column(cells, kinds={"x": "number"})["x"].tolist() == cells


@each(
    "cells",
    [
        [*range(20, 80), 99, 99],
        [*range(20, 80), 999],
        [*range(20, 80), 500, 500],
        [-1, 0, 1] * 9,
        [0] * 9 + [500, 510, 520] * 3,
        [99, 199, 299, 499, 999] * 4,
    ],
)
def test_values_that_are_no_codes(column, cells):
    assert column(cells + cells[:5])["x"].notna().all()


def test_missing_matches_by_value(column):
    table = column(["1.5", "-7.0", "-7", "2"], missing=["-7"])
    assert_allclose(table["x"], [1.5, np.nan, np.nan, 2])


def test_na_for_north_america_stays_an_answer(save):
    rows = [["NA", "NA", "NA"], ["EU", "yes", 1], ["AS", "no", 2], ["NA", "no", 4]] * 3
    table = read_table(save([["region", "smokes", "x"], *rows]))
    assert table.isna().sum().tolist() == [0, 3, 3]


@each(
    ("cells", "expected"),
    [
        (["USD 37.1", "USD 2"], [37.1, 2]),
        (["₹57.8", "₹1,20,000"], [57.8, 120_000]),
        (["37.1 EUR", "-2 EUR"], [37.1, -2]),
        (["R$ 5", "-R$ 7.5"], [5, -7.5]),
        (["$1,200", "$(950)", "80"], [1200, -950, 80]),
        (["(1,200)", "3,400.5"], [-1200, 3400.5]),
        (["(5.5%)", "2%"], [-5.5, 2]),
        (["$ 5.50", "$ -"], [5.5, 0]),
        (["12.5-", "3"], [-12.5, 3]),
        (["1.5*", "2 e", "3 [p]", "4"], [1.5, 2, 3, 4]),
        (["'-2.1 kg", "3 kg"], [-2.1, 3]),
    ],
)
def test_money_losses_and_flags(column, cells, expected):
    assert column(cells)["x"].tolist() == expected


@each("cells", [["1", "2,4", "3"], ["1,2,4", "2"], ["1;3", "2"], ["4,2", "1", "2"]])
def test_picked_options_are_never_a_number(column, cells):
    assert column(cells * 3)["x"].tolist() == cells * 3


def test_short_decimals_with_commas_are_no_options(save):
    rows = [[f"1,{digit}", age] for digit, age in zip("56789", [30, 41, 30, 52, 47], strict=True)]
    assert read_table(save([["height", "age"], *rows], ";"))["height"][0] == 1.5


@each(
    ("name", "low", "high", "expected"),
    [
        ("OrderDate", 44_000, 46_000, "date"),
        ("dob", 15_000, 38_000, "date"),
        ("created_at", 1_600_000_000, 1_700_000_000, "date"),
        ("salary", 44_000, 46_000, "number"),
        ("sales to date", 44_000, 46_000, "number"),
        ("ZIP", 10_000, 99_999, "identifier"),
        ("Invoice No", 100, 90_000, "identifier"),
        ("contact", 2_000_000_000, 9_000_000_000, "identifier"),
        ("phone", 0, 300, "number"),
        ("amount paid", 100, 90_000, "number"),
        ("platelet number", 90_000, 400_000, "number"),
        ("store_id", 1, 4, "category"),
    ],
)
def test_values_decide_and_names_support(column, name, low, high, expected):
    cells = np.random.default_rng(0).integers(low, high, 60)
    assert kinds(column(cells, name))[0] == expected


def test_a_measurement_may_rise_by_one(column):
    assert kinds(column(range(58, 73), "height"))[0] == "number"


def test_pairs_that_often_run_backwards_are_two_numbers(save):
    years = np.random.default_rng(0).integers(1900, 2000, (40, 2)).tolist()
    assert kinds(read_table(save([["min_temp_year", "max_temp_year"], *years]))) == ["number"] * 2


def test_a_word_among_a_few_counts_makes_a_category(column):
    assert kinds(column([4, 6, 8, 4] * 9 + ["rotary"]))[0] == "category"


def test_places_are_no_intervals(column):
    assert kinds(column([f"40.{i},-74.{i}" for i in range(20)]))[0] == "text"


@each("name", datasets.names("categorical") + datasets.names("mixed"))
def test_no_bundled_measurement_is_set_aside_or_changed(name):
    path = datasets.path(name)
    plain = pd.read_csv(path).select_dtypes("number")
    assert_allclose(read_table(path)[list(plain)].astype(float), plain)


@each(
    ("encoding", "words"),
    [
        *(("cp1252", [word]) for word in ("Größe", "µg/m³", "città", "°C", "5 €", "ação", "Ø")),
        ("cp1252", ["città", "Zürich", "élève"]),
        ("cp1250", ["płeć", "Łódź", "Kraków", "mężczyzna"]),
        ("gbk", ["男", "女"]),
        ("cp949", ["남", "여"]),
    ],
)
def test_encodings(save, encoding, words):
    rows = [["word", "x"], *([word, 1] for word in words * 9)]
    reading = read_file(save(rows, encoding=encoding))
    assert set(reading.cells["word"]) == set(words)
    assert reading.notes[0].split("'")[1] in " ".join(words)


# Typed formats


def test_parquet_keeps_its_types(save, tmp_path):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical([3, 1, None, 1], [1, 2, 3], ordered=True),
            "dose": [Decimal("1.250"), Decimal("2.500"), None, Decimal("0.125")],
            "flag": [True, False, None, True],
            "code": ["1", "2", "1", "2"],
            "seen": pd.to_datetime(["2024-01-31"] * 4),
        }
    )
    frame.to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", decimal=",")
    assert kinds(table) == ["category", "number", "category", "category", "date"]
    assert table["grade"].cat.ordered
    assert table["grade"].dropna().tolist() == [3, 1, 1]
    assert_allclose(table["dose"], [1.25, 2.5, np.nan, 0.125])
    assert table["seen"].dtype.kind == "M"
    text = read_table(save([["flag", "x"], ["True", 1], ["False", 1], ["", 1], ["True", 1]]))
    assert table["flag"].equals(text["flag"])


def test_parquet_from_arrow(tmp_path):
    ward = pa.array([1, 2, 1, 3, 2]).dictionary_encode()
    pq.write_table(pa.table({"x": [1.5, -999, 2.5, -999, 3], "ward": ward}), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert (table["x"].isna().sum(), kinds(table)) == (2, ["number", "category"])


def test_spss_value_labels_and_declared_gaps(tmp_path):
    frame = pd.DataFrame({"rank": [3, 1, 2, 8, 1], "age": [30, 77, 41, 52, 30.0]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_value_labels={"rank": {1: "cadet", 2: "mate", 3: "captain", 8: "refused"}},
        missing_ranges={"rank": [8], "age": [77]},
        variable_measure={"rank": "ordinal", "age": "scale"},
    )
    reading = read_file(tmp_path / "t.sav")
    assert reading.table["rank"].cat.categories.tolist() == ["cadet", "mate", "captain"]
    assert reading.table["rank"].cat.ordered
    assert_allclose(reading.table["age"], [30, np.nan, 41, 52, 30])
    assert "Column 'age': declared codes read as missing (1 cell)." in reading.notes


def test_stata_value_labels(tmp_path):
    frame = pd.DataFrame({"sex": pd.Categorical(["m", "f", None, "f"]), "x": [1.5, None, 2, 3]})
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    assert_frame_equal(read_table(tmp_path / "t.dta"), frame, check_categorical=False)


@each("name", ["t.sav", "t.dta"])
def test_a_damaged_labelled_file(save, name):
    with pytest.raises(ValueError, match="not an SPSS or Stata file"):
        read_table(save([["a"], [1]], name=name))


# Next month's file, and the option to type


def test_a_later_file_is_read_as_the_first_however_short(save):
    header = [["visit", "Bus", "t_min", "t_max", "cost", "age"], ["", "", "°C", "°C", "€", "years"]]
    rows = [[i, "Bus" * (i % 2), i % 7, 9 + i % 5, f"{i},5", "65+"] for i in range(1, 30)]
    rows[3][2] = rows[4][2] = -999
    first = read_file(save([*header, *rows], ";"), kinds={"age": "category"})
    assert (first.separator, first.decimal) == (";", ",")
    later = read_table(save([*header, [30, "", -999, 9, "1.250", "65+"]], ";"), like=first.recipe)
    assert kinds(later) == kinds(first.table)
    assert (later["Bus"][0], later["cost"][0], pd.isna(later["t"][0])) == ("no", 1250, True)


def test_a_later_file_in_another_unit_is_refused(save):
    recipe = read_file(save([["w"], ["5 kg"], ["7 kg"]])).recipe
    with pytest.raises(ValueError, match="'w' is in lb, but was in kg"):
        read_table(save([["w"], ["11 lb"]]), like=recipe)


@each(
    "rows",
    [
        [["x"], ["1.5"], ["refused"], ["2.5"], ["3"]],
        [["x"], ["1,234"], ["2,500"]],
        [["x_min", "x_max"], [1, 2], [4, 3]],
        [[1.5, 2], [3, 4]],
    ],
)
def test_every_option_that_an_error_offers_settles_it(save, rows):
    with pytest.raises(OptionError) as caught:
        read_table(save(rows))
    assert caught.value.fixes
    for option, value in caught.value.fixes:
        assert f"{option}={value!r}" in str(caught.value)
        assert len(read_table(save(rows), **{option: value}))


# A random table in several forms


def random_table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(30, 80))
    lower = rng.normal(size=n).round(2)
    scale = ["Never", "Sometimes", "Often", "Always"]
    table = pd.DataFrame(
        {
            "size": (rng.normal(size=n) * 10 ** rng.integers(0, 5)).round(2),
            "dose": rng.uniform(1, 9, n).round(2),
            "count": rng.integers(0, 9, n),
            "span": pd.arrays.IntervalArray.from_arrays(lower, (lower + 1.5).round(2), "both"),
            "pet": pd.Categorical(rng.choice(["Cat", "Dog", "Küken"], n)),
            "walks": pd.Categorical(rng.choice(scale, n), scale, ordered=True),
            "Bus": pd.Categorical(rng.choice(["Bus", "no"], n)),
        }
    )
    for name in ("dose", "pet", "walks"):
        table.loc[rng.choice(n, 3, replace=False), name] = np.nan
    return table, rng


@each("seed", range(24))
def test_a_random_table_comes_back_from_any_form(save, tmp_path, seed):
    table, rng = random_table(seed)
    separator = str(rng.choice([",", ";", "\t"]))
    mark = "," if separator == ";" else "."
    money = str(rng.choice(["{}", "${}", "USD {}", "{} €"]))
    gap, code = str(rng.choice(["", "NA", "NULL"])), str(rng.choice(["", "-999", "9999.0", "n/a"]))
    span = str(rng.choice(["[{}; {}]", "{} to {}", "({} : {}]"]))

    def figure(number):
        return f"{number:,.2f}".replace(",", " ").replace(".", mark)

    def price(number):
        return money.format(figure(number)) if number >= 0 else f"({money.format(figure(-number))})"

    rows = [
        [
            price(row.size),
            code.replace(".", mark) if np.isnan(row.dose) else figure(row.dose),
            row.count,
            span.format(figure(row.span.left), figure(row.span.right)),
            *(gap if pd.isna(answer) else answer for answer in (row.pet, row.walks)),
            "" if row.Bus == "no" else row.Bus,
        ]
        for row in table.itertuples()
    ]
    header = [list(table)]
    if rng.random() < 0.5:
        header.append(["How big?", "How much?", "How many?", "From, to?", "Pet?", "Walks?", "Bus"])
    if rng.random() < 0.5:
        rows.insert(20, header[0])
    if rng.random() < 0.5:
        rows.append([price(table["size"].sum()), "", table["count"].sum(), "", "Total", "", ""])
    rows = [["Survey of 2024"], []] * int(rng.integers(2)) + header + rows

    path = save(rows, separator, str(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table.to_parquet(tmp_path / "t.parquet")
    for form in (path, tmp_path / "t.xlsx", tmp_path / "t.parquet"):
        assert_frame_equal(read_table(form), table)
    assert_allclose(
        intervals.to_bounds(read_table(path)["span"])[:, 0, 0], table["span"].array.left
    )
