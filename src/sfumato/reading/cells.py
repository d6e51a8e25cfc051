"""Turn the text of cells into numbers and intervals.

The patterns run in Arrow, on whole columns, with an engine whose time is linear in the text.
"""

import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sfumato._engine.arrays import Floats

Mask = NDArray[np.bool_]

FEW = 12  # as many levels as a scale of answers has

# Gaps among numbers. Among categories they can be answers, and are kept.
NO_NUMBER = r"(?i)na|n/a|n\.a\.|<na>|nan|nat|null|none|missing|\?|-+|–|—|\.|#n/a|#[a-z/0]+[!?]"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?"
_DAYS = [
    *(rf"\d{{4}}[{mark}]\d\d?[{mark}]\d\d?" for mark in "-/."),
    *(rf"\d\d?[{mark}]\d\d?[{mark}]\d\d(\d\d)?" for mark in "-/."),
    r"(1[89]|20)\d\d[-/](0[1-9]|1[0-2]|[1-9])",
    r"(0?[1-9]|1[0-2])[-/](19|20)\d\d",
    r"(19|20)\d\d(-\d\d|[- ]?q[1-4]|-?w\d\d)",
    r"\d{4}年\d\d?月(\d\d?日)?",
    rf"(\w+,? )?(\d\d?(st|nd|rd|th|\.)?[- /]?)?{_MONTH}[- /]?(\d\d?(st|nd|rd|th)?,? )?\d\d(\d\d)?",
    rf"\d\d?[- ]{_MONTH}",
]
DATE = rf"(?i)({'|'.join(_DAYS)})(,?[ t]{_TIME})?|{_TIME}"

_PLAIN = str.maketrans(
    "０１２３４５６７８９．，＋－−–—‒‐‑～’\u00a0\u202f\u2009", "0123456789.,+-------~'   "
)


class Bounds(NamedTuple):
    """Each cell's ends, which are NaN if it is no number, and whether it was typed as a range."""

    lower: Floats
    upper: Floats
    ranged: Mask


def tidy(texts: pa.Array) -> pa.Array:
    """Drop what cannot be seen: outer spaces, and differences in how accents are stored."""
    texts = pc.utf8_trim(texts, " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff")
    if _is_ascii(texts):
        return texts
    return pa.array([text and unicodedata.normalize("NFC", text) for text in texts.to_pylist()])


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Which texts fit the pattern as a whole."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def parse(texts: pa.Array, decimal: str) -> Bounds:
    """Read numbers and intervals. The lower end of ``<x`` is −∞, for the column to settle.

    >>> parse(pa.array(["1,234.5", "(1, 3]", "2±0.5", "-5 – -2", "word"]), ".").upper.tolist()
    [1234.5, 3.0, 2.5, -2.0, nan]
    """
    if not _is_ascii(texts):
        texts = pa.array([text.translate(_PLAIN) for text in texts.to_pylist()])
    point, group = (r"\.", "[, ']") if decimal == "." else (",", "[. ']")
    plain = rf"[-+]?(?:\d+(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    number = rf"(?:{plain}|[-+]?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:{point}\d*)?)"
    comma = "," if decimal == "." else ", "
    forms = {
        "brackets": rf"[\[(\]] *(?P<a>{plain}) *(?:{comma}|;|:|-|\.\.|to) *(?P<b>{plain}) *[\])\[]",
        "radius": rf"'?(?P<a>{number}) *(?:±|\+/?-) *(?P<b>{number})",
        "dash": rf"'?(?P<a>{number}) *(?:-|to|~|\.\.) *(?P<b>{number})",
        "below": rf"(?:<=?|≤) *(?P<a>)(?P<b>{number})",
    }

    single = matches(texts, number)
    lower = np.full(len(texts), np.nan)
    lower[single] = _floats(texts.filter(single), decimal)
    upper = lower.copy()
    rest = np.flatnonzero(~single)
    rest = rest[matches(texts.take(rest), r".*\d.*")] if len(rest) else rest
    for form, pattern in forms.items():
        if not len(rest):
            break
        found = pc.extract_regex(texts.take(rest), f"^{pattern}$")
        fits = found.is_valid().to_numpy(zero_copy_only=False)
        first, second = found.filter(fits).flatten()
        b = _floats(second, decimal)
        a = np.full(len(b), -np.inf) if form == "below" else _floats(first, decimal)
        with np.errstate(all="ignore"):
            lower[rest[fits]], upper[rest[fits]] = (a - b, a + b) if form == "radius" else (a, b)
        rest = rest[~fits]
    return Bounds(lower, upper, ~single & ~np.isnan(upper))


def strip_unit(texts: pa.Array) -> tuple[pa.Array, str]:
    """Take off a currency sign or unit, if the texts share one. An odd one out is left whole.

    >>> numbers, unit = strip_unit(pa.array(["1.5 kg", "2-3 kg"]))
    >>> numbers.to_pylist(), unit
    (['1.5', '2-3'], 'kg')
    """
    if len(texts) < 2 or not matches(texts[:3], r".*\d.*[^\d.\])]|.?[$€£¥].*").any():
        return texts, ""
    found = pc.extract_regex(
        texts,
        r"^(?P<sign>[-−]?)(?P<before>[$€£¥]?) ?(?P<figures>[^\pL]*[\d\])])"
        r"(?P<after>[ \x{a0}]?[%‰°℃$€£¥]\pL?|[ \x{a0}]?[\pL/²³]{1,10}|)$",
    )
    sign, before, figures, after = found.flatten()
    units = pc.binary_join_element_wise(before, tidy(after), "").to_pylist()
    unit, count = Counter(units).most_common(1)[0]
    if not unit or count < len(texts) * (0.8 if len(texts) > FEW else 1):
        return texts, ""
    shared = [own == unit for own in units]
    return pc.if_else(shared, pc.binary_join_element_wise(sign, figures, ""), texts), unit


def _floats(numbers: pa.Array, decimal: str) -> Floats:
    if decimal == ",":
        numbers = pc.replace_substring(pc.replace_substring(numbers, ".", ""), ",", ".")
    try:
        return numbers.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:  # thousands marks are rare, and slow to look for
        return pc.replace_substring_regex(numbers, "[, '+]", "").cast(pa.float64()).to_numpy()


def _is_ascii(texts: pa.Array) -> bool:
    return pc.all(pc.string_is_ascii(texts)).as_py() is not False
