"""How numbers, intervals, dates and gaps are written.

The patterns run in Arrow, on whole columns, with an engine whose time is linear in the text.
"""

import unicodedata
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sfumato._engine.arrays import Floats

Mask = NDArray[np.bool_]

# What programs write for a gap, and what people do. The second kind can be an answer too.
NULL_MARKS = frozenset(["na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "#n/a", r"\n", "?", "."])
GAP_MARKS = NULL_MARKS | {
    *("none", "missing", "-", "--", "---", "–", "—", "..", "...", "…", ":"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    *(f": {flag}" for flag in "bcdemnuz"),  # Eurostat says why a value is absent
    *(f"[{flag}]" for flag in "cuwxz"),  # and so does Britain's ONS
}
UNANSWERED = frozenset(["-99", "-999", "-9999"])  # what a survey's export has among words

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ORDINAL = r"\d\d?(st|nd|rd|th|\.)?"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?"
_DAYS = [
    *(rf"\d{{4}}[{mark}]\d\d?[{mark}]\d\d?" for mark in "-/."),
    *(rf"\d\d?[{mark}]\d\d?[{mark}]\d\d(\d\d)?" for mark in "-/."),
    r"(1[89]|20)\d\d[-/](0[1-9]|1[0-2]|[1-9])",
    r"(0?[1-9]|1[0-2])[-/](19|20)\d\d",
    r"(19|20)\d\d(-\d\d|[- ]?q[1-4]|-?w\d\d)",
    r"\d{4}年\d\d?月(\d\d?日)?",
    rf"(\w+,? )?({_ORDINAL}[- /]?)?{_MONTH}[- /]?({_ORDINAL},? )?\d\d(\d\d)?",
    rf"\d\d?[- ]{_MONTH}",
]
DATE = rf"(?i)({'|'.join(_DAYS)})(,?[ t]{_TIME})?|{_TIME}"

_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|(?:kr|Rs|Fr)\.?|Rp|RM"
    r"|USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|BRL|MXN|ZAR"
    r"|KRW|SGD|HKD|AED|SAR|ILS|IDR|MYR|PHP|THB|VND|NGN|KES|EGP|PKR|ARS|CLP|COP"
)
_WITH_UNIT = (
    rf"^[-+(<]? ?(?P<before>{_CURRENCY}|)[^\pL]*?[\d\])]"
    r" ?(?P<after>[%‰°℃\p{Sc}]\pL?|[\pL/²³]{1,10}|)\)?$"
)
# Statistical offices flag a value as provisional or estimated, and laboratories as high or low.
_FLAG = r"(\d)(?: [bcdefnprsuzHL]| HH| LL| [bdepu]{2,3}| ?[(\[][a-z][)\]]| ?[*†‡]{1,3})$"

UNSEEN = " \t\r\n\0\x1a\u00a0\u200b\u202f\u3000\ufeff"
_TO_ASCII = str.maketrans(
    "０１２３４５６７８９．，＋－−–—‒‐‑～’\u00a0\u202f\u2009", "0123456789.,+-------~'   "
)


class Bounds(NamedTuple):
    """Each cell's ends, which are NaN if it is no number, and whether it was typed as a range."""

    lower: Floats
    upper: Floats
    ranged: Mask


class Figures(NamedTuple):
    """Texts without the unit that they share, and which of them lost a flag such as ``p``."""

    texts: pa.Array
    unit: str
    flagged: Mask


def tidy(texts: pa.Array) -> pa.Array:
    """Drop what a spreadsheet does not show: outer spaces, a guarding ', how accents are stored."""
    if len(texts) > 100:  # Arrow passes quickly over many texts, but is slow to start
        trimmed = pc.utf8_trim(texts, UNSEEN)
        if _is_ascii(trimmed) and not pc.any(pc.starts_with(trimmed, "'")).as_py():
            return trimmed
    return pa.array([_tidied(text) for text in texts.to_pylist()], pa.string())


def _tidied(text: str) -> str:
    text = unicodedata.normalize("NFC", text.strip(UNSEEN))
    return text[1:] if text[:2] in ("'-", "'+", "'=", "'@") else text


def meaning(label: Hashable) -> Hashable:
    """What a category says, however it is written.

    Short codes keep their case, as in the genotypes Aa and aa.

    >>> meaning("1.0") == meaning(1), meaning(" RED") == meaning("Red"), meaning("TRUE") == True
    (True, True, True)
    """
    return _meaning(label) if isinstance(label, str) else label


@lru_cache(maxsize=1024)
def _meaning(label: str) -> Hashable:
    text = _tidied(label)
    lower = text.lower()
    if lower in ("true", "false"):
        return lower == "true"
    if text[-1:].isdigit() and "_" not in text and not (text[0] == "0" and text[1:2].isdigit()):
        try:
            return int(text) if text.isdigit() else float(text)
        except ValueError:
            pass
    return lower if len(text) > 2 or lower == "no" else text


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Which texts fit the pattern as a whole."""
    return as_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def as_mask(booleans: pa.Array) -> Mask:
    """Arrow's booleans as NumPy's."""
    return booleans.to_numpy(zero_copy_only=False)


def plain_numbers(texts: pa.Array) -> Floats | None:
    """The numbers, if all are written as a program writes them. This spares every pattern."""
    try:
        if len(texts) > 100:
            texts[:20].cast(pa.float64())  # a cast is slow to fail on many words
        numbers = texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).all() else None


def figures_of(texts: pa.Array) -> Figures:
    """Take off flags, and a currency or unit that the texts share. An odd one out is left whole.

    >>> figures = figures_of(pa.array(["USD 1.5", "(USD 3)", "7 p", "EUR 2"]))
    >>> figures.texts.to_pylist(), figures.unit
    (['1.5', '(3)', '7', 'EUR 2'], 'USD')
    """
    if not _is_ascii(texts):
        texts = pa.array([text.translate(_TO_ASCII) for text in texts.to_pylist()])
    if pc.any(pc.ends_with(texts, "-")).as_py():
        texts = pc.replace_substring_regex(texts, rf"^({_CURRENCY}) *-$", r"\1 0")  # as accounts do
    # A currency may stand on some cells only, as in accounts. A lone "12 kg" is a stray.
    sample = texts.take(np.arange(0, len(texts), 1 + len(texts) // 1000))
    before, after = pc.extract_regex(sample, _WITH_UNIT).flatten()
    currency, _ = _commonest(before)
    suffix, _ = _commonest(after)
    count = sum(singular(unit or "") == singular(suffix) for unit in after.to_pylist())
    if count < len(sample) * (0.8 if len(sample) > 12 else 1):
        suffix = ""
    if currency:
        texts = pc.replace_substring_regex(texts, rf"\Q{currency}\E *", "")
    if suffix:
        stem = singular(suffix)
        unit = rf"\Q{stem}\E" + "s?" * (len(stem) > 1)
        texts = pc.replace_substring_regex(texts, rf"([\d\])]) ?{unit}( ?[-)]|$)", r"\1\2")
    # Beside a unit, "30 s" is another unit and no flag.
    flagged = as_mask(pc.match_substring_regex(texts, _FLAG)) & (not suffix)
    if flagged.any():
        texts = pc.replace_substring_regex(texts, _FLAG, r"\1")
    return Figures(texts, currency + suffix, flagged)


def singular(unit: str) -> str:
    """So that 1 year and 2 years share a unit.

    >>> singular("years"), singular("ms")
    ('year', 'ms')
    """
    return unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit


def parse(texts: pa.Array, decimal: str, are_numbers: bool = False) -> Bounds:
    """Read numbers and intervals. The lower end of ``<x`` is −∞, for the column to settle.

    Where the texts `are_numbers`, (1,200) is always a loss.

    >>> parse(pa.array(["1,234.5", "(1, 3]", "2±0.5", "-5 - -2", "(4)", "a"]), ".").upper.tolist()
    [1234.5, 3.0, 2.5, -2.0, -4.0, nan]
    """
    point, thousands = (r"\.", "[, ']") if decimal == "." else (",", "[. ']")
    plain = rf"[-+]?(?:\d+(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    grouped = rf"[-+]?[1-9]\d{{0,2}}(?:,\d\d)*(?:{thousands}\d{{3}})+(?:{point}\d*)?"
    number = f"(?:{plain}|{grouped})"

    lower = np.full(len(texts), np.nan)
    is_number = matches(texts, number)
    lower[is_number] = _floats(texts.filter(is_number), decimal)
    upper = lower.copy()
    ranged = np.zeros(len(texts), bool)
    unread = np.flatnonzero(~is_number)
    unread = unread[matches(texts.take(unread), r".*\d.*")]
    if not len(unread):
        return Bounds(lower, upper, ranged)

    for form, pattern in _forms(texts, plain, number, decimal).items():
        if form == "loss" and not are_numbers and matches(texts, r"[\[(\]].*,.*").all():
            continue  # (1,200) is an interval among intervals
        found = pc.extract_regex(texts.take(unread), f"^(?:{pattern})$")
        fits = as_mask(found.is_valid())
        parts = [_floats(part, decimal) for part in found.filter(fits).flatten()]
        a, b = parts[0], parts[-1]
        if form == "bare pair" and (a > b).any():
            continue  # a latitude and a longitude, perhaps
        read, unread = unread[fits], unread[~fits]
        lower[read], upper[read] = _ends(form, a, b)
        ranged[read] = form not in ("loss", "trailing minus")
        if not len(unread):
            break
    return Bounds(lower, upper, ranged)


def _forms(texts: pa.Array, plain: str, number: str, decimal: str) -> dict[str, str]:
    """The other ways to write a cell. Some hold only where the rest of the column agrees."""
    between = "," if decimal == "." else ", "
    forms = {
        "loss": rf"\( ?(?P<a>{number}) ?\)",
        "trailing minus": rf"(?P<a>{number})-",
        "brackets": (
            rf"[\[(\]] *(?P<a>{plain}) *(?:{between}|;|:|-|\.\.|to) *(?P<b>{plain}) *[\])\[]"
        ),
        "radius": rf"(?P<a>{number}) *(?:±|\+/?-) *(?P<b>{number})",
        "dash": rf"(?P<a>{number}) *(?:-|to|~|\.\.) *(?P<b>{number})",
        "below": rf"(?:<=?|≤) *(?P<a>{number})",
    }
    if decimal == "." and matches(texts, r"-?\d+\.\d+, ?-?\d+\.\d+").any():
        forms["bare pair"] = rf"(?P<a>{plain}), ?(?P<b>{plain})"
    return forms


def _ends(form: str, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    if form in ("loss", "trailing minus"):
        return -a, -a
    if form == "below":
        return np.full(len(a), -np.inf), a
    if form == "radius":
        with np.errstate(all="ignore"):  # an overflow is refused later, with its cell
            return a - b, a + b
    return a, b


def _floats(numbers: pa.Array, decimal: str) -> Floats:
    if decimal == ",":
        numbers = pc.replace_substring(numbers, ".", "")
        numbers = pc.replace_substring(numbers, ",", ".")
    floats = plain_numbers(numbers)
    if floats is None:  # thousands marks are rare, and slow to look for
        floats = pc.replace_substring_regex(numbers, "[, '+]", "").cast(pa.float64()).to_numpy()
    return floats


def _commonest(texts: pa.Array) -> tuple[str, int]:
    """The commonest text that is not empty, and its count."""
    tally = Counter(filter(None, texts.to_pylist()))
    return tally.most_common(1)[0] if tally else ("", 0)


def _is_ascii(texts: pa.Array) -> bool:
    return pc.all(pc.string_is_ascii(texts)).as_py() is not False
