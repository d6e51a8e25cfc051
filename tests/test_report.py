"""Report in Python: for each estimator and each kind of table, and what its headline claims."""

import base64
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from customers import QUESTION, customers
from scipy import stats

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, Report, plots, read_table, selection
from sfumato.reporting.outcomes import compare
from sfumato.reporting.partition import Partition
from sfumato.reporting.verdict import verdict
from sfumato.selection.structure import Structure

ANSWERS = ["plan", QUESTION, "q0", "q1"]


@pytest.fixture(scope="module")
def table():
    return customers(160).replace("", np.nan).set_index("ssn", drop=False)


@pytest.fixture(scope="module")
def model(table):
    return FuzzyKPrototypes(4, n_init=3, random_state=0).fit(table.drop(columns=["churn", "spend"]))


def words(report):
    body = re.sub(r"<style>.*</style>", "", report._repr_html_(), flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", " ", body).split())


@pytest.mark.parametrize(
    ("estimator", "columns"),
    [
        (FuzzyKMeans(4, n_init=2, random_state=0), ["tenure", "income", "pulse_min", "pulse_max"]),
        (FuzzyKMeans(4, n_init=2, random_state=0), ["tenure", "pulse_min"]),
        (FuzzyKModes(3), ANSWERS),
    ],
)
def test_any_estimator_has_a_report_that_shows_no_index(estimator, columns, table, tmp_path):
    report = Report(estimator.fit(table[columns]), table, outcomes=["churn"])
    assert (report.rows["cluster"] == estimator.labels_).all()
    assert list(report.columns.query("clustered == 'yes'").index) == estimator._schema.names
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Outcome: churn" in page
    assert not any(ssn in page for ssn in table["ssn"])
    assert plt.get_fignums() == []  # or Jupyter would show them twice


def test_an_array_of_intervals_from_given_starts():
    centers = np.repeat([0, 20], 30)[:, None] + np.random.default_rng(0).normal(size=(60, 2))
    X = np.stack([centers - 1, centers + 1], axis=-1)
    report = Report(FuzzyKMeans(2, init=X[[0, -1]]).fit(X), X)
    assert report.headline == "The 60 rows fall into 2 distinct groups."
    assert "mean interval" in words(report)


def test_an_identifier_appears_when_asked_for_and_names_appear_in_the_figures(model, table):
    report = Report(model, table, identifier="ssn", names=list("wxyz"))
    page = report._repr_html_()
    position, ssn = re.search(r"Row (\d+) <small>(.*?)</small>", page).groups()
    assert table["ssn"].iloc[int(position)] == ssn
    assert not re.search(r"Cluster \d", page)
    pictures = [base64.b64decode(data).decode() for data in re.findall('base64,(.*?)"', page)]
    assert [">w</text>" in svg for svg in pictures] == [True, True]
    assert set(report.profiles["cluster_name"]) == set("wxyz")


def test_profiles_count_rows_by_their_labels(model, table):
    profiles = Report(model, table).profiles.set_index(["column", "statistic", "category"])
    profiles = profiles.sort_index(kind="stable")
    groups = table.groupby(model.labels_)
    np.testing.assert_allclose(profiles.loc[("income", "sd", ""), "value"], groups["income"].std())
    rude = (table[QUESTION] == "Yes, rude").groupby(model.labels_)
    found = profiles.loc[(QUESTION, "share", "Yes, rude"), ["rows", "base"]]
    assert found.to_numpy().tolist() == rude.agg(["sum", "size"]).to_numpy().tolist()


def test_a_new_answer_is_not_called_blank(model, table):
    later = table.assign(plan=["satellite", *table["plan"][1:]])
    plan = Report(model, later).profiles.query("column == 'plan'")
    assert plan.query("category == 'satellite'")["rows"].sum() == 1
    assert "blank" not in set(plan["statistic"])


def test_ordered_answers_keep_their_order():
    steps = ["never", "seldom", "often", "always"]
    answers = pd.Categorical(np.repeat(steps, [5, 25, 10, 20]), steps, ordered=True)
    X = pd.DataFrame({"how": answers, "x": answers.codes // 2 * 20 + np.arange(60) % 7 / 3})
    side_by_side = words(Report(FuzzyKPrototypes(2, random_state=0).fit(X), X)).split("by side")[1]
    assert sorted(steps, key=side_by_side.index) == steps


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcomes": ["churm"]}, "Did you mean 'churn'"),
        ({"outcomes": ["tenure"]}, "'tenure' was clustered"),
        ({"outcomes": ["ssn"]}, "'ssn' is read as identifier"),
        ({"outcomes": ["churn"], "positive": "gone"}, r"Choose from \['"),
        ({"names": ["a", "b"]}, "4 clusters, but 2 names"),
        ({"names": list("aabc")}, "a name of its own"),
        ({"identifier": "sn"}, "Did you mean 'ssn'"),
    ],
)
def test_mistakes_are_named(model, table, settings, message):
    with pytest.raises(ValueError, match=message):
        Report(model, table, **settings)


@pytest.mark.parametrize("k", ["auto", 3])
def test_noise_is_called_noise(k):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
    report = Report(FuzzyKPrototypes(k, random_state=0).fit(noise), noise)
    assert "The 80 rows show no real structure." in words(report)


@pytest.mark.parametrize("kind", ["groups", "slices", "none"])
@pytest.mark.parametrize("weakest", [0.75, 0.74, 0.2])
def test_only_distinct_and_stable_clusters_are_announced_as_groups(kind, weakest):
    structure = Structure(found=kind != "none", separated=kind == "groups", reason="")
    headline = verdict(structure, 100, pd.Series([0.9, 0.9, weakest])).headline
    assert ("group" in headline) == (kind == "groups" and weakest == 0.75)


def partition_of(labels):
    return Partition(labels, np.eye(labels.max() + 1)[labels], None, None)


def test_a_small_table_of_counts_gets_the_exact_p():
    labels, ill = np.repeat([0, 1], 8), np.array([1] * 5 + [0] * 10 + [1])
    outcome = compare(pd.Series(ill), partition_of(labels))
    exact = stats.fisher_exact(pd.crosstab(labels, ill)).pvalue  # equal sizes, so the tests agree
    assert outcome.test.p == pytest.approx(exact, abs=0.01)


def test_a_number_is_not_classes_but_a_few_codes_are():
    labels, rng = np.arange(400) % 3, np.random.default_rng(0)
    days = pd.Series(rng.integers(5000, size=400))
    outcome = compare(days, partition_of(labels))
    assert [each.value for each in outcome.estimates["median"][:3]] == list(
        days.groupby(labels).median()
    )
    assert outcome.test.p == stats.kruskal(*(days[labels == label] for label in range(3))).pvalue
    assert list(compare(days % 3, partition_of(labels)).estimates) == ["0", "1", "2"]


def test_plots_draw_labels_as_typed(model, table):
    profiles = plots.cluster_profiles(Report(model, table).contrasts)
    profiles.figure.draw_without_rendering()  # \frac would fail as mathematics
    assert r"plan: \$\frac\$" in [label.get_text() for label in profiles.get_yticklabels()]
    assert len(plots.column_importances(model, top=3).patches) == 3
    dots = plots.membership_map(model, table).collections
    assert [len(each.get_offsets()) for each in dots] == np.bincount(model.labels_).tolist()
    plt.close("all")


def test_the_bands_of_a_split_are_as_wide_as_their_rows():
    ax = plots.cluster_splits({2: [0, 0, 0, 1], 3: [2, 0, 0, 1]}, chosen=2)
    edges = [band.vertices[[0, -2], 1] for band in ax.collections[0].get_paths()]
    np.testing.assert_allclose(sorted(np.diff(edges).ravel()), [0.25, 0.25, 0.5])
    plt.close("all")


def test_the_sweep_plot_leaves_out_an_undefined_index():
    X = np.repeat([0, 50, 100], 9)[:, None] + np.tile(np.arange(9), 3)[:, None]
    sweep = selection.sweep_clusters(FuzzyKMeans(random_state=0), X, range(2, 5), n_resamples=1)
    silhouette, *others = plots.k_sweep(sweep)
    assert len(others) == 2
    assert silhouette.lines[-1].get_xdata() == [3]
    plt.close("all")


def test_an_answer_that_everyone_gives_is_no_trait_of_those_who_answer():
    group = np.arange(200) % 2
    X = pd.DataFrame({"x": 10.0 * group + np.arange(200) % 7 / 3})
    X["smoked"] = np.where(np.arange(200) % 50 < 2, "Yes", "No")
    X.loc[(group == 1) & (X.index > 60), "smoked"] = None
    said = words(Report(FuzzyKPrototypes(2, random_state=0).fit(X), X))
    assert "smoked : left blank in 70% (70 of 100)" in said
    assert "“No” in" not in said


def test_noise_has_a_line_of_its_own(table):
    X = table[["tenure", "income"]].reset_index(drop=True)
    X.loc[:2, "income"] = [900, 2000, 5000]
    model = FuzzyKMeans(4, noise="auto", n_init=2, random_state=0).fit(X)
    report = Report(model, X.assign(churn=table["churn"].to_numpy()), outcomes=["churn"])
    n_noise = (model.labels_ == -1).sum()
    assert n_noise >= 3
    assert f"Noise {n_noise} rows" in words(report)
    assert re.search(r"2 Noise income 5000 1 Noise income 2000 0 Noise income 900", words(report))


def test_a_surveys_long_question_is_given_once_and_its_boxes_are_ticked(tmp_path):
    question, odd = "Which of these films have you seen so far?", np.arange(60) % 2
    boxes = {f"{question}: {film}": np.where(odd, film, "") for film in ("Alien", "Brazil")}
    pd.DataFrame(boxes).assign(age=20 + 30 * odd + np.arange(60) % 7).to_csv(tmp_path / "t.csv")
    X = read_table(tmp_path / "t.csv")
    said = words(Report(FuzzyKPrototypes(2, random_state=0).fit(X), X))
    assert f"{question} Alien : ticked in 100% (30 of 30)" in said
    assert said.split("How the table was read")[1].count(question) == 1


def test_clusters_that_rest_on_one_column_say_so():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4)), columns=list("abcd"))
    X["a"] += 30 * (np.arange(100) % 2)
    report = Report(FuzzyKMeans(2, scale=None, n_init=2, random_state=0).fit(X), X)
    assert "the clusters differ in little but “a”." in words(report)


def test_a_refit_leaves_an_earlier_report_as_it_was(table):
    model = FuzzyKModes(3, random_state=0).fit(table[ANSWERS])
    expected, report = words(Report(model, table)), Report(model, table)
    model.set_params(n_clusters=2).fit(table[ANSWERS])
    assert words(report) == expected
