"""Every metric pairs its inputs by position. This is the guard against doing so by mistake."""

import pandas as pd


def require_same_order(**inputs: object) -> None:
    """Refuse two Series or frames that hold the same rows in different orders.

    To align them would be a guess: ``pd.Series(model.labels_)`` of a shuffled table has the same
    index values as the table, and yet belongs to it by position.
    """
    indexes = {
        name: values.index
        for name, values in inputs.items()
        if isinstance(values, pd.Series | pd.DataFrame)
    }
    if not indexes:
        return
    first_name, first = next(iter(indexes.items()))
    for name, index in indexes.items():
        if len(index) == len(first) and not index.equals(first) and index.isin(first).all():
            raise ValueError(
                f"{first_name} and {name} have the same index in different orders. Pass "
                f"{name}.loc[{first_name}.index] to pair them by index, or {name}.to_numpy() to "
                "pair them by position."
            )
