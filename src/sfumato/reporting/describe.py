"""Put the clusters of a fitted FuzzyKPrototypes into words and rounded figures."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from sfumato.intervals import to_bounds

Feature = tuple[str, pd.Series, pd.Series, str]  # its name, contrasts, values and overall value


def contrasts(model: Any, X: pd.DataFrame, top: int = 15, levels: int = 4) -> pd.DataFrame:
    """Each cluster in use beside the whole table, on the `top` columns that matter most.

    A `feature` is a numeric column, or one of the `levels` most telling answers in a column of
    categories. `value` and `overall` are text in the data's units, and `contrast` is their
    difference in standard deviations of the feature.

    >>> from sfumato import FuzzyKPrototypes
    >>> X = pd.DataFrame({"age": [*range(20, 30), *range(60, 70)]})
    >>> sorted(contrasts(FuzzyKPrototypes(2, random_state=0).fit(X), X)["value"])
    ['24.5', '64.5']
    """
    profiles = model.profiles_
    profiles = profiles[profiles["cluster"].isin(np.unique(model.labels_))]
    frames = []
    for name in model.column_importances_.drop(list(model.ignored_columns_)).nlargest(top).index:
        own = profiles[profiles["column"] == name]
        is_category = (own["statistic"] == "share").all()
        features = _shares(own, X[name], levels) if is_category else _means(own, X[name])
        for feature, contrast, value, overall in features:
            fields = {"feature": feature, "value": value, "overall": overall, "contrast": contrast}
            frames.append(pd.DataFrame({"column": name, "is_category": is_category, **fields}))
    return pd.concat(frames).reset_index()


def highlights(contrasts: pd.DataFrame, most: int = 3) -> pd.Series:
    """For each cluster, a phrase on the columns where it differs most from the whole table."""

    def phrase(rows: pd.DataFrame) -> str:
        # What a cluster is says more than what it is not.
        absent = rows["is_category"] & (rows["contrast"] < 0)
        rows = rows.assign(strength=rows["contrast"].abs() * np.where(absent, 0.5, 1))
        rows = rows[rows["strength"] >= 0.25].sort_values("strength", ascending=False)
        parts = [
            f"{row.feature} ({row.value} of rows)"
            if row.is_category
            else f"{'high' if row.contrast > 0 else 'low'} {row.feature} ({row.value})"
            for row in rows.drop_duplicates("column").head(most).itertuples()
        ]
        return "; ".join(parts) or "close to the average"

    return pd.Series({cluster: phrase(rows) for cluster, rows in contrasts.groupby("cluster")})


def quoted(*names: object) -> str:
    """Names from the table as Markdown code, in which nothing is markup.

    >>> quoted("<b>", "$a_b$")
    '`<b>` and `$a_b$`'
    """
    *others, last = (f"`{' '.join(str(name).replace('`', 'ˋ').split())}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def as_typed(text: str) -> str:
    r"""Text that may quote the table, escaped for Markdown.

    >>> print(as_typed("*<b>"))
    \*\<b\>
    """
    return re.sub(r"[][\\`*_<>&$~#|]", r"\\\g<0>", " ".join(text.split()))


def cell(value: Any) -> str:
    """A cell of the table, short enough to show.

    >>> cell(pd.Interval(0.1 + 0.2, 2.0)), cell(np.nan)
    ('0.3 to 2', '')
    """
    if isinstance(value, pd.Interval):
        return f"{cell(value.left)} to {cell(value.right)}"
    if pd.isna(value):
        return ""
    return f"{value:.7g}" if isinstance(value, float) else str(value)[:40]


def some_of(names: Collection[str], most: int = 6) -> str:
    """The first few names, and a count of the rest.

    >>> some_of("abcd", most=2)
    'a, b and 2 more'
    """
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + rest


def _means(profile: pd.DataFrame, column: pd.Series) -> Iterator[Feature]:
    wide = profile.pivot(index="cluster", columns="statistic", values="value")
    names = ["mean"] if "mean" in wide else ["lower", "upper"]
    bounds = to_bounds(column)[:, 0, : len(names)]
    overall, sd = np.nanmean(bounds, axis=0), np.nanstd(bounds, axis=0).mean()
    # A bound that never varies has no profile of its own.
    ends = pd.DataFrame(dict(zip(names, overall, strict=True)) | dict(wide))[names]
    decimals = max(0, 1 - int(np.floor(np.log10(sd / 4))))  # enough to tell clusters apart

    def shown(values: Any) -> str:
        if np.isnan(values).any():
            return "no data"
        form = f"z,.{decimals}f" if 1e-4 < sd < 1e7 else ".3g"
        return " to ".join(format(value, form).replace("-", "−") for value in values)

    contrast = (ends - overall).mean(axis=1) / sd
    yield str(column.name), contrast, ends.apply(shown, axis=1), shown(overall)


def _shares(profile: pd.DataFrame, column: pd.Series, levels: int) -> Iterator[Feature]:
    wide = profile.pivot(index="cluster", columns="category", values="value")
    overall = column.value_counts(normalize=True)
    telling = (wide.max() - wide.min()).nlargest(levels).index
    for level in telling:
        shares, whole = wide[level], overall.loc[level]
        value = shares.map(lambda share: "no data" if np.isnan(share) else f"{share:.0%}")
        contrast = (shares - whole) / np.sqrt(whole * (1 - whole))
        yield f"{column.name} = {cell(level)}", contrast, value, f"{whole:.0%}"
