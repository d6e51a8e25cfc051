"""Everything else that users call, beside the nearest thing in another library."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import OURS, Measurement, Tables, best_time, mixed_as_text
from sklearn import metrics as theirs
from suite_numbers import M2, fcm

from sfumato import FuzzyKMeans, FuzzyKModes, FuzzyKPrototypes, metrics, read_table, selection


def interfaces(tables: Tables) -> Iterator[Measurement]:
    n = tables.rows(200_000)
    X, groups = tables.blobs(n, 12, 5, gap=8)
    small, table = X[:2000], mixed_as_text(tables.mixed(n // 2, 30, 5)[0])
    text, ms, ks = table.filter(like="c"), np.linspace(1.2, 3, 20), range(2, 9)
    model, peer = FuzzyKMeans(5, random_state=0, **M2).fit(small), fcm(small, 5)
    u, labels, truth = model.predict_proba(X), model.predict(X), groups == 0

    def python(code: str) -> object:
        return partial(subprocess.run, [sys.executable, "-c", code], check=True)

    with TemporaryDirectory() as folder:
        files = {rows: Path(folder, f"{rows}.csv") for rows in (1000, len(table))}
        for rows, file in files.items():
            table.head(rows).to_csv(file, index=False)
        cases = {
            "`import sfumato`": (python("import sfumato"), None, None),
            "Importing an estimator": (
                python("from sfumato import FuzzyKMeans"),
                "scikit-learn",
                python("from sklearn.cluster import KMeans"),
            ),
            **{
                f"`FuzzyKMeans.predict`, {len(rows):,} × 12": (
                    partial(model.predict, rows),
                    "fuzzy-c-means",
                    partial(peer.predict, rows),
                )
                for rows in (X[:100], X)
            },
            **{
                f"`{kind.__name__}.predict`, {len(rows):,} × {rows.shape[1]}": (
                    partial(kind(5, random_state=0).fit(whole).predict, rows),
                    None,
                    None,
                )
                for kind, whole in [(FuzzyKModes, text), (FuzzyKPrototypes, table)]
                for rows in (whole.head(100), whole)
            },
            "Sweep over 20 values of m, 2,000 × 12": (
                partial(selection.sweep_fuzziness, model, small, ms),
                "fuzzy-c-means",
                lambda: [fcm(small, 5, m=m, n_init=10).partition_coefficient for m in ms],
            ),
            "Sweep over k = 2 to 8 with silhouettes, 2,000 × 12": (
                partial(selection.sweep_clusters, model, small, ks, n_resamples=0),
                "fuzzy-c-means",
                lambda: [
                    theirs.silhouette_score(small, fcm(small, k, n_init=10).predict(small))
                    for k in ks
                ],
            ),
            **{
                f"`metrics.{ours.__name__}`, {n:,} rows": (
                    partial(ours, *given),
                    "scikit-learn",
                    partial(other, *given),
                )
                for ours, other, given in [
                    (metrics.ari, theirs.adjusted_rand_score, (groups, labels)),
                    (metrics.nmi, theirs.normalized_mutual_info_score, (groups, labels)),
                    (metrics.auc, theirs.roc_auc_score, (truth, u[:, 0])),
                ]
            },
            **{
                f"`read_table`, {rows:,} × 30 CSV": (
                    partial(read_table, file),
                    "pandas",
                    partial(pd.read_csv, file),
                )
                for rows, file in files.items()
            },
        }
        targets = {f"`read_table`, {len(table):,} × 30 CSV": 1 / 2.5}
        for work, (ours, library, other) in cases.items():
            yield Measurement(work, OURS, best_time(ours, 0.5)[0])
            if library:
                target = targets.get(work, np.nan)
                yield Measurement(work, library, best_time(other, 0.5)[0], target=target)
