"""A made-up table with all that a report has to get right."""

import numpy as np
import pandas as pd

QUESTION = (
    "Is it rude, on a long flight, to recline your seat without asking the person behind you?"
)


def customers(n=400, seed=0):
    """Four groups: two that differ only in tenure, a cheap one, and one that seldom answers."""
    rng = np.random.default_rng(seed)
    group = np.arange(n) % 4

    def by_group(*values):
        return np.array(values)[group]

    def answer(*chances):
        said = np.where(rng.random(n) < by_group(*chances), "Yes, rude", "No")
        return np.where(is_silent, "", said)

    is_silent = (group == 3) & (rng.random(n) < 0.7)
    pulse = (by_group(60, 60, 90, 120) + 3 * rng.normal(size=n)).round(1)
    return pd.DataFrame(
        {
            "ssn": [f"{700 + i // 90}-{10 + i % 90}-{4000 + 7 * i}" for i in range(n)],
            "tenure": (by_group(12, 56, 30, 30) + 3 * rng.normal(size=n)).round().astype(int),
            "income": (by_group(80, 80, 20, 50) * rng.lognormal(0, 0.1, n)).round(1),
            "pulse_min": pulse,
            "pulse_max": (pulse + rng.uniform(5, 15, n)).round(1),
            "plan": by_group("<b>fibre</b>", "<b>fibre</b>", "=1+1", r"$\frac$"),
            QUESTION: answer(0.1, 0.1, 0.1, 0.9),
            **{f"q{number}": answer(0.9, 0.9, 0.1, 0.5) for number in range(4)},
            "churn": np.where(rng.random(n) < by_group(0.6, 0.05, 0.2, 0.2), "left", "stayed"),
            "spend": np.where(
                np.arange(n) < 9, np.nan, (by_group(1, 2, 3, 4) * rng.lognormal(4, 0.5, n)).round(2)
            ),
        }
    )
