"""Measurements as a table, a plot and the generated part of docs/speed.md."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import pandas as pd
from measure import OURS
from threadpoolctl import threadpool_info

from sfumato import plots

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = (
    "numpy scipy pandas scikit-learn fuzzy-c-means scikit-fuzzy kmodes FasterKModes stepmix dask"
)


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Ours beside the fastest rival under each target."""
    ours = results[results["library"] == OURS].drop(columns=["library", "target"])
    rivals = results[results["library"] != OURS].drop(columns=["unit", "suite"])
    rivals = rivals.sort_values("value", kind="stable").drop_duplicates(["work", "target"])
    rivals = rivals.sort_values("target", ascending=False, kind="stable")
    summary = ours.merge(rivals, "left", on="work", suffixes=("", "_rival"))
    return summary.assign(ratio=summary["value_rival"] / summary["value"])


def _amount(value: float, unit: str, quality: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{float(f'{value:.3g}'):g} {unit}".replace(" ×", "×") + (
        f" ({quality})" if quality else ""
    )


def describe(summary: pd.DataFrame, with_targets: bool = True) -> str:
    """A Markdown table. The manual's leave the targets out."""
    n_columns = 5 if with_targets else 4
    lines = [["Work", "sfumato", "Beside", "Ratio", "Target"], ["---"] * 5]
    for row in summary.itertuples():
        cells = [row.work, _amount(row.value, row.unit, row.quality), "", "", ""]
        if pd.notna(row.library):
            cells[2] = f"{row.library} {_amount(row.value_rival, row.unit, row.quality_rival)}"
            cells[3] = f"{row.ratio:.2f}" if row.ratio < 10 else f"{row.ratio:.0f}"
        if pd.notna(row.target):
            cells[4] = f"{row.target:g}" + (
                "" if round(row.ratio, 2) >= row.target else " **missed**"
            )
        lines.append(cells)
    return "\n".join(f"| {' | '.join(cells[:n_columns])} |" for cells in lines)


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    return (
        f"Measured on {joblib.cpu_count()} cores of {named[1] if named else platform.machine()}, "
        f"{platform.system()}, BLAS kernels for {', '.join(sorted(kernels)) or 'this processor'}, "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in LIBRARIES.split())
        + "."
    )


def _plot(summary: pd.DataFrame, file: Path) -> None:
    raced = summary[(summary["target"] > 1) & (summary["unit"] == "s")].iloc[::-1]
    raced = raced.assign(work=raced["work"].str.replace("`", ""))
    plots.use_style()
    figure, ax = plt.subplots(figsize=(9, 1 + 0.24 * len(raced)), layout="constrained")
    ax.hlines(raced["work"], 1, raced["ratio"], color="0.8", zorder=1)
    ax.scatter(raced["ratio"], raced["work"], color=plots.PALETTE[0], zorder=3)
    ticks = [1, 2, 5, 10, 20, 50, 100, 200, 500]
    ax.set(xscale="log", xlabel="Times as fast as the fastest peer")
    ax.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    ax.margins(y=0.02)
    figure.savefig(file, dpi=120)


def publish(results: pd.DataFrame) -> None:
    """Write every measurement to results.csv, and each suite's table between its markers."""
    results.to_csv(ROOT / "benchmarks" / "results.csv", index=False, float_format="%.4g")
    summary = summarise(results[results["library"] != "limit"])
    page = ROOT / "docs" / "speed.md"
    _plot(summary, page.with_suffix(".png"))
    text = page.read_text(encoding="utf-8")
    parts = {name: describe(part, with_targets=False) for name, part in summary.groupby("suite")}
    for name, part in (parts | {"hardware": _hardware()}).items():
        before, marker, rest = text.partition(f"<!-- {name} -->\n")
        text = f"{before}{marker}\n{part}\n\n{rest[rest.index('<!-- end -->') :]}"
    page.write_text(text, encoding="utf-8")
