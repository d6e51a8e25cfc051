"""Find the order of a column's answers: bands, numbered scales, and scales in English words."""

import re
from collections.abc import Collection, Hashable
from functools import lru_cache
from itertools import pairwise

MAX_STEPS = 30

_OFF_SCALE = re.compile(
    r"(i )?(do ?n.t|do not|can.?t|cannot) (know|say|remember).*|(i )?(prefer|rather) not.*"
    r"|not (sure|applicable|stated)|no (opinion|answer)|does not apply|other.*|.*\bn/?a\b.*"
    r"|unsure|unknown|refused|declined|missing|\?"
)

_NUMBER = re.compile(r"(\d+(?:[,. ]\d{3})*(?:[.,]\d+)?)(k\b|m\b)?")
_RANGE = re.compile(r"\d[a-z%€ ]{0,8}(-|–|—|to|and)\W{0,3}\d")
_BELOW = re.compile(r"^[<≤]|\b(under|below|less|fewer|younger|up to)\b")
_ABOVE = re.compile(r"^[>≥]|\+|\b(over|above|more|older|greater|plus|up$)")
_BAND = re.compile(r"((under|below|over|above|up to|between|aged?|\w+ than) )?\W{0,3}\d")
_LIST = re.compile(r"\d\d?([,;|] ?\d\d?)+")  # of the options that were picked
_SIZES = {"k": 1e3, "m": 1e6, "": 1}
_DAYS = {"min": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 360}

# Each word's place on its scale. A word such as "very" multiplies it.
_SCALES: list[dict[str, float]] = [
    {"never": -9, "almost never": -7, "hardly ever": -7, "rarely": -3, "seldom": -2.9}
    | {"once in a while": -1.1, "occasionally": -1, "sometimes": 0, "about half the time": 0.1}
    | {"often": 1, "frequently": 1.1, "usually": 4, "most of the time": 5, "almost always": 7}
    | {"always": 9},
    {"never": 0, "yearly": 1, "annually": 1, "quarterly": 2, "monthly": 3, "weekly": 4, "daily": 5},
    {"terrible": -9, "awful": -8, "bad": -1.1, "poor": -1, "below average": -0.4, "fair": -0.1}
    | {"average": 0, "neutral": 0, "ok": 0.1, "okay": 0.1, "above average": 0.4, "good": 1}
    | {"great": 7, "excellent": 8, "outstanding": 9},
    {"none": -9, "low": -1, "mild": -1, "small": -1, "medium": 0, "moderate": 0, "average": 0}
    | {"normal": 0, "high": 1, "severe": 1, "large": 1},
    {"": 1, "some": 0.5, "a moderate amount": 0.6, "a bit": 1.2, "a lot": 2, "a great deal": 3},
    {"difficult": -1, "hard": -1, "negative": -1, "oppose": -1, "worse": -1, "neutral": 0}
    | {"the same": 0, "about the same": 0, "easy": 1, "positive": 1, "support": 1, "better": 1},
]
_STRENGTHS: dict[str, float] = {
    **{"not at all": -3, "not very": -0.6, "not so": -0.6, "not too": -0.6, "not": -1},
    **{"slightly": 0.3, "a little": 0.3, "somewhat": 0.5, "tend to": 0.5, "moderately": 0.6},
    **{"fairly": 0.7, "quite": 0.8, "mostly": 0.9, "very": 2, "much": 2, "highly": 2},
    **{"strongly": 2.5, "extremely": 3, "completely": 3, "totally": 3, "at all": 3},
}
_STRENGTH = re.compile(rf"\b({'|'.join(_STRENGTHS)})\b")
_MIDDLE = re.compile(r"neither .*|neutral|undecided")

Place = tuple[float, ...]


def is_off_scale(label: Hashable) -> bool:
    """Whether an answer, such as "Don't know", stands outside its scale."""
    return isinstance(label, str) and bool(_OFF_SCALE.fullmatch(label[:100].lower()))


def order_of(labels: Collection[Hashable]) -> tuple[str, ...]:
    """The answers from lowest to highest, or () if they are not three or more steps of a scale.

    >>> order_of(["65+", "Under 18", "Prefer not to say", "18 to 64"])
    ('Under 18', '18 to 64', '65+')
    >>> order_of(["Agree", "Strongly disagree", "Neutral", "Disagree"])
    ('Strongly disagree', 'Disagree', 'Neutral', 'Agree')
    >>> order_of(["cat", "dog", "fish"])
    ()
    """
    if not 3 <= len(labels) <= MAX_STEPS:
        return ()
    texts = frozenset(label for label in labels if isinstance(label, str) and len(label) <= 100)
    return _order_of(texts) if len(texts) == len(labels) else ()


@lru_cache(maxsize=64)  # the questions of a survey share their answers
def _order_of(labels: frozenset[str]) -> tuple[str, ...]:
    steps = [label for label in labels if not is_off_scale(label)]
    if len(steps) < 3:
        return ()
    texts = [step.lower().replace("_", " ") for step in steps]
    for find in (_by_bands, _by_anchors, _by_words):
        places = find(texts)
        if len(set(places)) == len(steps):
            return tuple(step for _, step in sorted(zip(places, steps, strict=True)))
    return ()


def _by_bands(texts: list[str]) -> list[Place]:
    """Answers that begin with a number, such as "18-29", "Under 5" and "1 - Poor"."""
    if not all(_BAND.match(text) or text == "none" for text in texts):
        return []
    if any(_LIST.fullmatch(text) for text in texts):
        return []
    spans = []
    for text in texts:
        numbers = _numbers(text) or [0.0]
        if _RANGE.search(text):
            spans.append((numbers[0], numbers[1 % len(numbers)], 0, *numbers))
        else:
            side = -1 if _BELOW.search(text) else 1 if _ABOVE.search(text) else 0
            spans.append((numbers[0], numbers[0], side, *numbers))
    overlaps = any(earlier[1] > later[0] for earlier, later in pairwise(sorted(spans)))
    return [] if overlaps else list(spans)


def _numbers(text: str) -> list[float]:
    """The numbers in a band, with times in days so that months and years compare."""
    numbers = []
    for found in _NUMBER.finditer(text):
        digits = re.sub(r"[,. ](?=\d{3}(?!\d))", "", found[1]).replace(",", ".")
        size = found[2] or "".join(re.findall(r"^\W+\d+([km])\b", text[found.end() :]))
        period = re.search("|".join(_DAYS), text[found.end() :])
        number = float(".".join(digits.replace(" ", "").split(".")[:2]))
        numbers.append(number * _SIZES[size] * (_DAYS[period[0]] if period else 1))
    if numbers and text.startswith(("-", "−")):
        numbers[0] *= -1
    return numbers


def _by_anchors(texts: list[str]) -> list[Place]:
    """Answers that end with their number, such as "Poor (1)", beside bare numbers."""
    found = [re.fullmatch(r"(?:.*\()?(\d\d?)\)?|(\d\d?)\W+[a-z].*", text) for text in texts]
    return [(float(number[1] or number[2]),) for number in found if number]


def _by_words(texts: list[str]) -> list[Place]:
    """Answers such as "very poor", or such as "not at all useful" that share one word."""
    strengths, stems = [], []
    for text in texts:
        text = re.sub(r"^(yes|no), ", "", text)
        strength = 0.0 if _MIDDLE.fullmatch(text) else 1.0
        for word in _STRENGTH.findall(text):
            strength *= _STRENGTHS[word]
        strengths.append(strength)
        stems.append(" ".join(_STRENGTH.sub("", text).split()))

    used = {stem for stem, strength in zip(stems, strengths, strict=True) if strength}
    shared = min(sorted(used - {""}), key=len, default="")
    opposites = {prefix + shared: -1.0 for prefix in ("dis", "un", "in", "im")}
    for scale in [*_SCALES, {shared: 1.0, "": 1.0, **opposites}]:
        if used <= set(scale):
            return [(s * scale.get(stem, 0),) for stem, s in zip(stems, strengths, strict=True)]
    return []
