"""Reports printed in pages, surveys of tick boxes, and short files that follow a long one."""

import io

import numpy as np
import pandas as pd
import pytest

from sfumato import FuzzyKPrototypes
from sfumato.reading import how_read, read_file

each = pytest.mark.parametrize
pytestmark = pytest.mark.filterwarnings("ignore:Left out")
PETS = "Cat,Dog,Fish\n" + "Cat,,\n,Dog,Fish\nCat,Dog,\n,,\n" * 25


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8", newline="")
        return read_file(tmp_path / "table.csv", **options)

    return read


def frame(text):
    return pd.read_csv(io.StringIO(text))


def fit(X):
    return FuzzyKPrototypes(2, random_state=0).fit(X)


def page(n=20):
    rng = np.random.default_rng(n)
    return "".join(f"{'NSE'[i % 3]},{rng.normal(9):.1f},{rng.normal(40):.1f}\n" for i in range(n))


@each("text", [PETS, PETS + "\n\n", PETS.replace("\n", "\r\n\r\n")])
def test_someone_who_ticks_no_box_is_a_row_and_an_empty_line_is_not(read, text):
    reading = read(text)
    assert reading.table.equals(read(PETS).table)
    assert len(reading.table) == 100
    assert any(note.startswith("Read as ticking no box") for note in reading.notes)
    assert (fit(reading.table).labels_ == fit(frame(PETS)).labels_).all()


def test_a_blank_row_above_a_footnote_is_a_spacer(read):
    reading = read(PETS + "Source: a poll,,\n")
    assert len(reading.table) == 99
    assert "Left out as blank, 1 row: row 101." in reading.notes


def test_a_long_run_of_blank_rows_at_the_foot_is_padding(read):
    assert len(read(PETS + "Cat,,\n" + ",,\n" * 9).table) == 101


def test_ticking_every_box_is_no_header_though_one_tick_is_misspelt(read):
    text = PETS + "Cat,Dog,Fish\nCta,,Fish\n"
    assert len(read(text).table) == 102
    assert not fit(frame(text)).ignored_rows_


def test_a_blank_row_beside_a_full_column_is_left_out_and_counted(read):
    reading = read("age,Cat\n" + "31,Cat\n45,\n" * 9 + ",\n,\n")
    assert len(reading.table) == 18
    assert "Left out as blank, 2 rows: row 20, row 21." in reading.notes


def test_no_short_run_of_ticks_loses_a_row(read):
    rng = np.random.default_rng(0)
    odds = rng.choice([0.2, 0.9], 80)
    X = pd.DataFrame(
        {pet: np.where(rng.random(80) < odds, pet, None) for pet in ["Cat", "Dog", "Fish"]}
    )
    model, recipe = fit(X), read(X.to_csv(index=False)).recipe
    for first in range(75):
        some = X[first : first + 5]
        assert (model.predict(some) == model.labels_[first : first + 5]).all()
        assert len(read(some.to_csv(index=False), like=recipe).table) == 5


def test_an_answer_of_the_earlier_file_is_no_summary(read):
    rows = "op,n,s\nPartial,2,1\nPartial,3,1\nSubtotal,0,2\n"
    earlier = read(rows + "Total,1,0\nSubtotal,3,0\nPartial,1,1\n" * 20)
    assert len(read(rows, like=earlier.recipe).table) == 3


def test_one_row_follows_a_short_header(read):
    earlier = read("x,y\n" + "".join(f"{i + 1},{i % 7}.5,{i % 5}\n" for i in range(30)))
    assert read("x,y\n1,2.5,3\n", like=earlier.recipe).table.loc[0, ["x", "y"]].tolist() == [2.5, 3]


@each("loss", ["($1,231.00)", "$(1,231.00)", "(1,231.00)"])
def test_a_lone_loss_in_a_column_of_numbers_is_no_interval(read, loss):
    earlier = read("x,cost\n" + "".join(f'{i % 7}.5,"${i * 300:,}.20"\n' for i in range(30)))
    later = f'x,cost\n1.5,"{loss}"\n'
    assert read(later, like=earlier.recipe).table["cost"].tolist() == [-1231]
    model = fit(earlier.table)
    assert (model.embed(frame(later)) == model.embed(frame("x,cost\n1.5,-1231\n"))).all()


def test_predict_takes_a_range_in_a_column_of_numbers():
    model = fit(frame("g,x,y\n" + page()))
    labels = model.predict(frame("g,x,y\nN,8-10,40\nN,9,40\n"))
    assert labels[0] == labels[1]


@each("title", ["", "Lab report,,\n", "Lab report\n"])
def test_the_top_and_foot_of_each_page_are_left_out(read, title):
    text = "".join(f"{title}g,x,y\n{page(20 + n)}Page {n} of 3,,\n" for n in (1, 2, 3))
    clean = "g,x,y\n" + page(21) + page(22) + page(23)
    assert read(text).table.equals(read(clean).table)
    if not title:
        assert list(fit(frame(text)).ignored_rows_) == [21, 22, 45, 46, 70]


def test_a_pasted_header_may_keep_its_byte_order_mark():
    text = "g,x,y\n" + page(20) + "\ufeffg,x,y\n" + page(21)
    assert fit(frame(text)).ignored_rows_ == {20: "header"}


def test_a_block_of_statistics_may_use_an_answers_label(read):
    text = "g,x,y\n" + page(40)
    numbers = frame(text)[["x", "y"]]
    block = {
        "Mean": numbers.mean(),
        "CV%": 100 * numbers.std() / numbers.mean(),
        "N": numbers.count(),
    }
    foot = pd.DataFrame(block).T.round(2).to_csv(header=False)
    assert read(text + foot).table.equals(read(text).table)


def test_flags_plurals_and_serial_dates(read):
    values = np.random.default_rng(0).integers(110, 170, 60)
    rows = [
        f"{v}{' H' * int(v > 160)}{' L' * int(v < 120)},{n} year{'s' * (n > 1)},{44000 + v}\n"
        for v, n in zip(values, [*range(1, 21)] * 3, strict=True)
    ]
    table = read("hb,served,VISITDT\n" + "".join(rows)).table
    assert how_read(table)["kind"].tolist() == ["number", "number", "date"]
    assert table["hb"].tolist() == values.tolist()
    assert table["served"].sum() == 630
    assert "flags" in how_read(table)["note"]["hb"]


def test_a_surveys_code_among_words_is_a_blank(read):
    text = "q,box\n" + "Agree,Cat\nNeutral,Cat\nDisagree,-99\n-99,Cat\n" * 9
    table = read(text).table
    assert list(table["q"].cat.categories) == ["Disagree", "Neutral", "Agree"]
    assert table["q"].isna().sum() == 9
    assert table["box"].value_counts().to_dict() == {"Cat": 27, "no": 9}
    assert "-99" in how_read(table)["note"]["q"]
    assert (fit(frame(text)).memberships_ == fit(table).memberships_).all()
