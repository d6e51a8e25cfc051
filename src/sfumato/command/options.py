"""Options as they are typed, turned into those of the library."""

from collections.abc import Collection, Sequence

from sfumato.reading.options import Options

Listed = str | Sequence[str] | None


def reader_options(
    *,
    ignore: Listed = None,
    identifier: Listed = None,
    categories: Listed = None,
    numbers: Listed = None,
    bounds: Listed = None,
    radii: Listed = None,
    missing: Listed = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | str | None = None,
) -> Options:
    """The options of `read_file`, from those of ``sfumato cluster``.

    Each of the lists may also be one text, with commas between its items.

    Returns
    -------
    dict

    Examples
    --------
    >>> options = reader_options(ignore="ward", bounds=["x.1,x.2"], header_row="2")
    >>> options["kinds"], options["bounds"], options["header_row"]
    ({'ward': 'text'}, {'x.1–x.2': ('x.1', 'x.2')}, 2)
    """
    asked = {"number": numbers, "category": categories, "text": ignore, "identifier": identifier}
    return Options(
        kinds={name: kind for kind, names in asked.items() for name in _texts(names)},
        bounds=_pairs(bounds),
        radii=_pairs(radii),
        # -99,9 may be two codes, or one with a decimal comma.
        missing=list(dict.fromkeys([*_texts(missing), *items(missing)])),
        decimal=decimal,
        separator=separator,
        encoding=encoding,
        sheet=sheet,
        header_row=_header_rows(header_row),
    )


def items(listed: Listed, whole: Collection[object] = ()) -> list[str]:
    """The items of a list, split at commas unless a text is one of `whole`.

    >>> items(["a, b", "Rude, or not?"], whole=["Rude, or not?"])
    ['a', 'b', 'Rude, or not?']
    """
    parts = ([text] if text in whole else text.split(",") for text in _texts(listed))
    return [item.strip() for part in parts for item in part if item.strip()]


def _texts(listed: Listed) -> list[str]:
    texts = [listed] if isinstance(listed, str | int | float) else listed or []
    return [str(text) for text in texts if str(text)]


def _pairs(listed: Listed) -> dict[str, tuple[str, str]]:
    pairs = {}
    for text in _texts(listed):
        if len(ends := items(text)) != 2:
            raise ValueError(f"An interval needs two columns with a comma between, not {text!r}.")
        pairs["–".join(ends)] = (ends[0], ends[1])
    return pairs


def _header_rows(given: int | str | None) -> int | list[int] | None:
    if given in (None, "auto"):
        return None
    rows = items(str(given))
    if not rows or not all(row.isdecimal() for row in rows):
        raise ValueError(f"The header's row must be a number such as 3, or 1,2, not {given!r}.")
    return int(rows[0]) if len(rows) == 1 else list(map(int, rows))
