"""The your_data notebook, run in this process, and the words and plots that it is made of."""

import json
from pathlib import Path

import IPython.display
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from compendium import export
from sfumato import (
    FuzzyKMeans,
    FuzzyKPrototypes,
    datasets,
    plots,
    read_table,
    selection,
)
from sfumato.reporting import describe

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "your_data.ipynb"
GROUP = np.arange(60) % 2


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    pulse = (60 + 30 * GROUP + rng.normal(size=60)).round(1)
    return pd.DataFrame(
        {
            "patient_id": [f"{i // 3:03}" for i in range(60)],
            "seen": "2012-01",
            "pulse_min": pulse,
            "pulse_max": pulse + 10,
            "$a_b$": (rng.normal(size=60) - 8 * GROUP).round(2),
            "<b>": np.where(GROUP, "=1+1", r"$\frac$"),
            "cluster": rng.choice(["u", "v"], 60),
            "diagnosis": np.where(np.arange(60) < 5, "", np.where(GROUP, "ill", "well")),
        }
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the notebook on a frame, and return its variables and its prose."""
    shown = []
    monkeypatch.setattr(IPython.display, "display", shown.append)
    monkeypatch.setattr(export.Results, "__init__", lambda *_: None)
    monkeypatch.setattr(export.Results, "figure", lambda _, figure, name: plt.close(figure))

    def run(frame, **parameters):
        frame.to_csv(tmp_path / "t.csv", index=False)
        scope = {}
        with plt.rc_context():
            for cell in json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]:
                if cell["cell_type"] == "code":
                    exec("".join(cell["source"]), scope)
                if "parameters" in cell["metadata"].get("tags", []):
                    scope |= {"file": tmp_path / "t.csv", "output": tmp_path, **parameters}
        prose = [item.data for item in shown if isinstance(item, IPython.display.Markdown)]
        return scope, " ".join(prose)

    return run


def test_labels_and_classes_stay_out_of_the_fit_and_rows_come_back_as_typed(
    run, patients, tmp_path
):
    scope, prose = run(patients, classes="diagnosis", ignore="cluster, seen", k="2")
    assert list(scope["model"].feature_names_in_) == ["pulse", "$a_b$", "<b>"]
    assert "The 60 rows fall into 2 clusters" in prose
    assert "55 rows that have a value" in prose
    assert scope["diagnosis"].loc["area under the curve", "estimate"] == 1

    saved = pd.read_csv(tmp_path / "t_clusters.csv", dtype=str, keep_default_na=False)
    assert saved[patients.columns].equals(patients.astype(str).replace("=1+1", "'=1+1"))
    memberships = saved[["new_membership_0", "new_membership_1"]].astype(float).to_numpy()
    assert (memberships.argmax(axis=1) == saved["new_cluster"].astype(int)).all()
    assert pd.crosstab(saved["new_cluster"], GROUP).max().tolist() == [30, 30]


@pytest.mark.parametrize("k", ["auto", 3])
def test_noise_is_called_noise(run, k):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
    assert "no real structure" in run(noise, k=k)[1]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"classes": "diagnoses"}, "Did you mean 'diagnosis'"),
        ({"ignore": ["seen,puls"]}, "Did you mean 'pulse'"),
        ({"identifier": "patient"}, "Did you mean 'patient_id'"),
        ({"classes": "diagnosis", "positive": "sick"}, "positive must be one of"),
        ({"classes": "seen"}, "fewer than two classes"),
        ({"ignore": "pulse,$a_b$,<b>,cluster,diagnosis"}, "No column is left"),
    ],
)
def test_bad_parameters_fail_before_the_fit(run, patients, monkeypatch, parameters, message):
    monkeypatch.setattr(FuzzyKPrototypes, "fit", None)
    with pytest.raises(ValueError, match=message):
        run(patients, **parameters)


@pytest.fixture
def fitted(patients, tmp_path):
    patients.to_csv(tmp_path / "t.csv", index=False)
    X = read_table(tmp_path / "t.csv")
    return FuzzyKPrototypes(2, random_state=0).fit(X), X


def test_a_repeated_identifier_does_not_reach_the_estimator(fitted):
    assert set(fitted[0].ignored_columns_) == {"patient_id", "seen"}


def test_contrasts_agree_with_group_means(fitted):
    model, X = fitted
    contrasts = describe.contrasts(model, X)
    z = (X["$a_b$"] - X["$a_b$"].mean()) / X["$a_b$"].std(ddof=0)
    found = contrasts.loc[contrasts["feature"] == "$a_b$", "contrast"]
    np.testing.assert_allclose(found, z.groupby(model.labels_).mean(), atol=1e-3)
    words = describe.highlights(contrasts, most=4)[model.labels_[1]]
    assert "high pulse (90.3 to 100.3)" in words
    assert "<b> = =1+1 (100% of rows)" in words


def test_an_interval_with_one_constant_bound():
    X = pd.DataFrame({"x": pd.arrays.IntervalArray.from_arrays(0 * GROUP, 10 + 30 * GROUP)})
    contrasts = describe.contrasts(FuzzyKPrototypes(2, random_state=0).fit(X), X)
    ends = contrasts["value"].str.split(" to ", expand=True).astype(float)
    np.testing.assert_allclose(ends.sort_values(1), [[0, 10], [0, 40]], atol=0.5)


def test_plots_draw_labels_as_typed(fitted):
    model, X = fitted
    for ax in plots.cluster_profiles(describe.contrasts(model, X)), plots.column_importances(model):
        ax.figure.draw_without_rendering()  # \frac would fail as mathematics
        assert r"\$a_b\$" in [label.get_text() for label in ax.get_yticklabels()]
    assert sum(len(dots.get_offsets()) for dots in plots.membership_map(model, X).collections) == 60
    plt.close("all")


def test_the_sweep_plot_leaves_out_an_undefined_index():
    X = np.repeat([0, 50, 100], 9)[:, None] + np.tile(np.arange(9), 3)[:, None]
    sweep = selection.sweep_clusters(FuzzyKMeans(random_state=0), X, range(2, 5), n_resamples=1)
    silhouette, *others = plots.k_sweep(sweep)
    assert len(others) == 2
    assert silhouette.lines[-1].get_xdata() == [3]
    plt.close("all")


def test_groups_that_bic_passes_over_are_still_reported(run):
    scope, prose = run(datasets.load("promoters")[0])
    assert scope["bic"].idxmin() == 1
    assert "fall into 2 clusters" in prose
