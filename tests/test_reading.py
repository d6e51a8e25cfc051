import csv
import datetime
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from sfumato import intervals, read_table
from sfumato.reading import OptionError, how_read, limits, read_file

CLEAN = [
    ["date", "town", "temp_min", "temp_max", "dose", "rain", "wet"],
    ["2012-01-05", "Köln", "-1.5", "2.5", "2.5±0.5", "1234.5", "True"],
    ["2012-02-15", "Zürich", "3", "4.25", "3±1", "", "False"],
    ["2012-03-25", "Köln", "0.5", "4", "4", "22", "True"],
]


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def with_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def column(save):
    """Read one column of cells, beside another so that no row is blank."""

    def column(cells, name="x", **options):
        rows = [[name, "group"], *([cell, "g"] for cell in cells)]
        return read_table(save(as_csv(rows)), **options)

    return column


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, **cells):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for place, value in cells.items():
            book.active[place] = value
        book.create_sheet("more").append(["a"])
        book["more"].append([1])
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return workbook


def ends(series):
    return intervals.to_bounds(series)[:, 0]


def kind(table, name="x"):
    return how_read(table).loc[name, "kind"]


def test_the_clean_file_and_its_account(save):
    reading = read_file(save(as_csv(CLEAN)))
    table, account = reading.table, how_read(reading.table)
    assert account["kind"].to_dict() == {
        "date": "date",
        "town": "category",
        "temp": "interval",
        "dose": "interval",
        "rain": "number",
        "wet": "category",
    }
    assert account.loc["temp", "source"] == "temp_min to temp_max"
    assert account.loc["rain", "missing"] == 1
    assert_allclose(ends(table["temp"]), [[-1.5, 2.5], [3, 4.25], [0.5, 4]])
    assert_allclose(table["rain"], [1234.5, np.nan, 22])
    assert table["town"].dtype == "category"
    assert [list(reading.cells), *reading.cells.to_numpy().tolist()] == CLEAN
    assert reading.cells.index.tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    "content",
    [
        as_csv(with_commas(CLEAN), ";"),
        as_csv(with_commas(CLEAN), ";").replace("1234,5", "1.234,5").encode("cp1252"),
        as_csv(with_commas(CLEAN), ";").replace("1234,5", "1\u00a0234,5"),
        as_csv(with_commas(CLEAN)),
        as_csv(CLEAN).replace("1234.5", '"1,234.5"').replace("-1.5", "−1.5"),
        as_csv(CLEAN, "\t"),
        as_csv(CLEAN, "\t").encode("utf-16"),
        as_csv(CLEAN).encode("utf-8-sig"),
        as_csv(CLEAN).encode("cp1252"),
        as_csv(CLEAN, lineterminator="\r", quoting=csv.QUOTE_ALL),
        as_csv(CLEAN).replace(",", ", ").replace("ö", "o\u0308", 1).replace("True", "TRUE", 1),
        as_csv([["Weather, daily"], [], *CLEAN], ";"),
        as_csv([["Title", *[""] * 6], ["Exported", "2024-01-01"], *CLEAN]),
        as_csv([["", "", "heat", "", "", "water", ""], *CLEAN]),
        as_csv([*CLEAN[:2], [], [""] * 7, ["  "], *CLEAN[2:], [], [""] * 7]),
        as_csv([*CLEAN, ["Total", "", "2", "10.75", "", "1256.5", ""], [], ["Source: ours"]]),
        as_csv([[*row, ""] for row in CLEAN]),
        as_csv([CLEAN[0], *([*row, ""] for row in CLEAN[1:])]),
        "sep=;\n" + as_csv(CLEAN, ";"),
    ],
    ids=range(19),
)
def test_other_ways_of_saving_give_the_same_table(save, content):
    assert_frame_equal(read_table(save(content)), read_table(save(as_csv(CLEAN))))


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1251", "Москва"), ("cp932", "東京"), ("gbk", "北京")]
)
def test_other_windows_encodings(save, encoding, word):
    assert read_table(save(f"town,x\n{word},1\n{word},2\n".encode(encoding)))["town"][0] == word


def test_a_workbook_gives_the_same_table(save, workbook):
    rows = [
        [datetime.date(2012, 1, 5), "Köln", -1.5, 2.5, "2,5±0,5", 1234.5, True],
        [datetime.date(2012, 2, 15), "Zürich", 3, 4.25, "3±1", None, False],
        [datetime.date(2012, 3, 25), "Köln", 0.5, 4, 4, 22, True],
    ]
    path = workbook([["Title"], [], CLEAN[0], *rows])
    assert_frame_equal(read_table(path), read_table(save(as_csv(CLEAN))))
    assert read_table(path, sheet="more")["a"].tolist() == [1]
    with pytest.raises(ValueError, match=r"no sheet 'less'.*more"):
        read_table(path, sheet="less")
    with pytest.raises(ValueError, match="A2 is a formula"):
        read_table(workbook([["a"], ["=1+1"]]))


def test_a_cover_sheet_is_passed_over_and_text_numbers_are_read_as_typed(workbook):
    assert list(read_table(workbook([["Exported today"]]))) == ["a"]
    table = read_table(workbook([["a", "b", "c"], ["4.700", "1,5", 4.125]]))
    assert table.iloc[0].tolist() == [4700, 1.5, 4.125]


def test_words_that_differ_in_case_are_one_answer_but_short_codes_are_not(column):
    assert column(["rain", "Rain", "rain", "Aa", "aa"])["x"].tolist() == [*["rain"] * 3, "Aa", "aa"]
    assert column(["rain", "Rain"], kinds={"x": "category"})["x"].tolist() == ["rain", "Rain"]


def test_parquet_keeps_intervals_categories_and_its_index(save, tmp_path):
    table = read_table(save(as_csv(CLEAN))).assign(code=pd.Categorical(["1", "2", "1"]))
    table.set_axis(pd.Index([7, 3, 5], name="bed")).to_parquet(tmp_path / "t.parquet")
    again = read_table(tmp_path / "t.parquet")
    assert kind(again, "bed") == "identifier"
    assert_frame_equal(again.drop(columns="bed"), table)


@pytest.mark.parametrize(
    "names",
    [
        "x_min,x_max",
        "x.min,x.max",
        "xMin,xMax",
        "x_l,x_u",
        "x_lower,x_upper",
        "x_low,x_high",
        "LB_x,UB_x",
        "x_MIN,X_Max",
        "xmin,xmax",
        "x (min),x (max)",
        "Minimum x,Maximum x",
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_named_bounds_in_either_order(save, names, step):
    rows = [names.split(","), ["1", "2"], ["3", "5"]]
    table = read_table(save(as_csv(row[::step] for row in rows)))
    assert list(table) == ["x"]
    assert_allclose(ends(table["x"]), [[1, 2], [3, 5]])


@pytest.mark.parametrize(
    "names", ["{0}_mean,{0}_se", "{0}_mean,{0}_sd", "mean {0},{0} error", "{0}_center,{0}_radius"]
)
@pytest.mark.parametrize("feature", ["x", "radius"])
def test_named_centres_and_radii(save, names, feature):
    table = read_table(save(names.format(feature) + "\n10,1\n20,2\n"))
    assert list(table) == [feature]
    assert_allclose(ends(table[feature]), [[9, 11], [18, 22]])


def test_ambiguous_names_pair_only_when_the_user_says(save):
    path = save("x.1,x.2,yC,yR\n1,2,10,1\n3,4,20,2\n")
    assert set(how_read(read_table(path))["kind"]) == {"number"}
    table = read_table(path, bounds={"x": ("x.1", "x.2")}, radii={"y": ("yC", "yR")})
    assert_allclose(intervals.to_bounds(table), [[[1, 2], [9, 11]], [[3, 4], [18, 22]]])


def test_pairs_can_be_kept_apart_and_never_replace_a_column(save):
    path = save("x,x_min,x_max\n5,1,2\n6,4,3\n")
    with pytest.raises(
        ValueError, match=r"x_min to x_max', row 3 has its lower.*'x_min': 'number'"
    ):
        read_table(path)
    assert list(read_table(path, kinds={"x_min": "number"})) == ["x", "x_min", "x_max"]
    assert list(read_table(save("x,x_min,x_max\n5,1,2\n"))) == ["x", "x interval"]
    assert list(read_table(save("x_l,x_u\n1,2\n"), kinds={"x": "number"})) == ["x_l", "x_u"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("[1.2, 3.4]", [1.2, 3.4]),
        ("(1.2, 3.4]", [1.2, 3.4]),
        ("[1.20 : 3.40]", [1.2, 3.4]),
        ("[1,200]", [1, 200]),
        ("[1,5; 2,5]", [1.5, 2.5]),
        ("2.5±0.2", [2.3, 2.7]),
        ("2.5 +/- 0.2", [2.3, 2.7]),
        ("75-80", [75, 80]),
        ("1990-1995", [1990, 1995]),
        ("-5 – -2", [-5, -2]),
        ("'-5--2", [-5, -2]),
        ("1e-3-2e-3", [0.001, 0.002]),
        ("1 to 2", [1, 2]),
        ("<0.5", [0, 0.5]),
    ],
)
def test_interval_cells_among_numbers_and_gaps(column, cell, expected):
    values = column([cell, "7", "", cell])["x"]
    assert isinstance(values.dtype, pd.IntervalDtype)
    assert_allclose(ends(values), [expected, [7, 7], [np.nan] * 2, expected])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (">200", "has no upper bound"),
        ("<0.5", "has no lower bound"),
        ("high", "is not a number"),
        ("inf", "is not a number"),
        ("12 kg", "is not a number"),
        ("1e999", "is too large"),
        ("9-3", "has its lower bound above"),
        ("5±-1", "has its lower bound above"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 100])
def test_a_cell_that_cannot_be_read_is_named(column, cell, message, repeats):
    with pytest.raises(ValueError, match=f"Column 'x', row 3: '{cell}' {message}"):
        column(["-1", cell, *["2"] * repeats])


def test_decimal_ranges_are_not_dates(column):
    assert_allclose(ends(column(["1.5-10", "1-2.50"])["x"]), [[1.5, 10], [1, 2.5]])


def test_a_recurring_open_end_and_an_odd_unit_are_named(column):
    with pytest.raises(ValueError, match="row 3: '>200' has no upper bound"):
        column(["150.5", ">200", *map(str, range(20))] * 4)
    with pytest.raises(ValueError, match="row 2: '300 g' is not a number"):
        column(["300 g", *(f"{i}.5 kg" for i in range(20))])


def test_a_blank_row_does_not_restart_the_table(save):
    assert len(read_table(save("name,x\na,1\n\nb,NA\nc,3\n"))) == 3


def test_overrides_settle_a_stray_word(column):
    cells = ["1", "refused", "2", "-999"]
    assert_allclose(column(cells, missing=["refused", "-999"])["x"], [1, np.nan, 2, np.nan])
    assert column(cells, kinds={"x": "category"})["x"].tolist() == cells
    assert set(how_read(column(cells, kinds={"x, group": "text"}))["kind"]) == {"text"}
    with pytest.raises(ValueError, match=r"no column 'Gruop'\. Did you mean 'group'"):
        column(cells, kinds={"Gruop": "text"})


def test_a_scale_of_numbers_and_words_is_a_category_and_says_so(column):
    table = column(["2", "4", "more"] * 3)
    assert how_read(table).loc["x", ["kind", "note"]].tolist() == [
        "category",
        "mixes numbers and words",
    ]


def test_none_and_na_are_answers_among_words_and_gaps_among_numbers(column):
    table = column(["None", "NA", "mild", "mild", ""])
    assert table["x"].tolist()[:4] == ["None", "NA", "mild", "mild"]
    assert table["x"].isna().tolist() == [False] * 4 + [True]
    assert "kept as an answer" in how_read(table).loc["x", "note"]
    assert_allclose(column(["1", "NA", "?", "#DIV/0!"])["x"], [1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("cells", [["$5", "$1,200.50"], ["5%", "1200.5%"], ["5 kg", "1200.5 kg"]])
def test_a_unit_shared_by_every_cell(column, cells):
    assert column(cells)["x"].tolist() == [5, 1200.5]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", ["2012-01", "2012-02", "2012-02"], "date"),
        ("x", ["1/31/2024", "2/1/2024 10:30", "unknown"], "date"),
        ("x", ["31 Jan 2024", "Feb 1, 2024"], "date"),
        ("x", ["20240131", "20240201"], "date"),
        ("visit date", ["45322", "45323"], "date"),
        ("x", ["007", "012", "113"], "identifier"),
        ("x", ["01-05", "02-07"], "identifier"),
        ("x", list("12345678"), "identifier"),
        ("x", [str(i * 7 % 40 + 500) for i in range(30)], "identifier"),
        ("patient_id", ["17", "17", "4"], "identifier"),
        ("PatientID", ["17", "9", "4"], "identifier"),
        ("subject", ["17", "17", "4"], "identifier"),
        ("Unnamed: 0", ["17", "9", "4"], "identifier"),
        ("x", ["Ann", "Bob", "Cy", "Di"], "text"),
    ],
)
def test_dates_and_identifiers_stay_as_typed(column, name, cells, expected):
    table = column(cells, name)
    assert kind(table, name) == expected
    assert table[name].tolist() == cells
    assert kind(table.rename(columns={name: "other"}), "other") == expected


@pytest.mark.parametrize("name", ["lipid", "uric acid", "no_nodes", "mass index", "date", "year"])
def test_measurements_are_not_taken_for_identifiers(column, name):
    assert column(["3", "1", "2"], name)[name].tolist() == [3, 1, 2]


def test_labels_that_look_like_code_stay_text(column):
    labels = ["=1+1", "<b>", "$a_b$", "東京"] * 2
    assert column(labels)["x"].tolist() == labels


def test_the_decimal_mark_is_never_guessed(save):
    for text in ('a,b\n"1,234",1\n"2,500",2\n', "a;b\n1.234;1\n2.500;2\n"):
        with pytest.raises(ValueError, match=r"'a', row 2.*Set decimal"):
            read_table(save(text))
    assert read_table(save("a;b\n1.234;1\n"), decimal=",")["a"][0] == 1234
    assert read_table(save("a;b\n1.234;1,5\n"))["a"][0] == 1234
    assert read_table(save("a;b\n1,234;1,5\n"))["a"][0] == 1.234
    assert read_table(save("a,b\n1.234,1\n"))["a"][0] == 1.234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("1.5,2,x\n3,4,y\n", "header_row"),
        ("y,n\ny,y\nn,n\n", "header_row"),
        ("a,b\n1,2\n3,4,5\n", "header has 2 cells but row 3"),
        ("a,b,c\n1,2,3\n4,5\n", "header has 3 cells but row 3"),
        ('a,b\n1,"x\n2,y\n', "quotation marks from line 2"),
        (bytes(range(256)), "not plain text"),
    ],
)
def test_broken_files_say_why(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(content))


def test_headers_that_are_absent_repeated_blank_or_years(save):
    assert read_table(save("1.5,2\n3,4\n"), header_row=0)["column 1"].tolist() == [1.5, 3]
    assert list(read_table(save("a,a,,b\n1,2,3,4\n"))) == ["a", "a (2)", "column 3", "b"]
    assert kind(read_table(save(",a\n9,2\n4,3\n")), "column 1") == "identifier"
    assert list(read_table(save("land,2019,2020\nA,1,2\nB,3,4\n"))) == ["land", "2019", "2020"]


def test_a_category_called_total_is_not_a_footer(save):
    assert len(read_table(save("cover,x\nTotal,1\nPartial,2\nTotal,4\n"))) == 3
    rows = [[label, size] for label in ("Partial", "Subtotal", "Total") for size in range(5)]
    assert len(read_table(save(as_csv([["resection", "blood"], *rows])))) == 15


def test_limits_are_checked_before_a_file_unpacks(save, workbook, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="10,001 columns"):
        read_table(save("a," * 10_000 + "a\n"))
    with pytest.raises(ValueError, match="cells and the limit"):
        read_table(workbook([["a"], [1]], ZZ1000000="stray"))
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    with pytest.raises(ValueError, match="bytes and the limit"):
        read_table(workbook([["a"], *[["x" * 10_000]] * 200]))
    pq.write_table(pa.table({"a": ["x" * 10_000] * 200}), tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="bytes and the limit"):
        read_table(tmp_path / "t.parquet")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.xls"])
def test_a_wrong_extension(save, name):
    with pytest.raises(ValueError, match=r"xlsx|Parquet"):
        read_table(save("a,b\n1,2\n", name))


def test_random_intervals_come_back_in_every_spelling(column):
    rng = np.random.default_rng(0)
    bounds = np.sort(rng.normal(size=(300, 2)) * 10.0 ** rng.integers(-6, 18, (300, 1)))
    forms = rng.choice(["[{}, {}]", "({},{}]", "[{} : {}]", "{}-{}", "{} – {}", "{} to {}"], 300)
    cells = [form.format(*pair) for form, pair in zip(forms, bounds.tolist(), strict=True)]
    assert (ends(column(cells)["x"]) == bounds).all()


def test_fuzzed_cells_and_headers_give_a_table_or_a_clear_error(save):
    rng = random.Random(0)
    marks = [*"0159--..,,e+±<>[]():; '%$−１٣\"\n\0", "+/-", "to", "NA", "1e999", "000", "1" * 400]
    words = [*"x_. ()/İ", "min", "Max", "mean", "sd", "l", "u", "id", "date", "radius", "A" * 300]

    def text(pieces):
        return "".join(rng.choices(pieces, k=rng.randrange(5)))

    tables = 0
    for _ in range(250):
        rows = [[text(words) for _ in range(3)]]
        rows += [[rng.choice([text(marks), "1", "2.5"]) for _ in range(3)] for _ in range(3)]
        try:
            table = read_table(save(as_csv(rows, rng.choice(",;\t"))))
        except ValueError as error:
            assert type(error) in (ValueError, OptionError)
            assert any(word in str(error) for word in ("row ", "Set ", "rows", "line ")), rows
        else:
            tables += 1
            measured = table.loc[:, how_read(table)["kind"].isin(["number", "interval"])]
            assert measured.empty or not np.isinf(intervals.to_bounds(measured)).any()
    assert 25 < tables < 225


@pytest.mark.parametrize("piece", ["1", "1-", "1,1", "( ", "aA", "_min"])
def test_long_repetitive_text_does_not_hang(column, piece):
    text = piece * 30_000 + "!"
    assert column([text, text], name="a" + text).iloc[0, 0] == text


def test_a_column_named_as_a_category_keeps_na_among_its_words(save):
    path = save("a,b\nNA,low\nsome,NA\nsome,low\nmany,high\n")
    table = read_table(path, kinds={"a": "category"})
    assert table.isna().sum().to_dict() == {"a": 0, "b": 1}
