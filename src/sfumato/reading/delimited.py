"""Open a CSV or TSV file as a sheet of text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from sfumato._columns.errors import OptionError
from sfumato._columns.spelling import matches
from sfumato.reading.limits import check_size
from sfumato.reading.sheet import Sheet

# With every encoding to choose from, a lone ± or à is taken for Thai or Russian.
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"]
LATIN = ["cp1252", "cp1250"]
OTHER_SCRIPTS = ["cp1251", "cp932", "cp949", "gb18030"]
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}

SAMPLE_SIZE = 200_000
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][@-\xff]*")


def open_text(path: Path, encoding: str | None, separator: str | None) -> Sheet:
    """A delimited text file, whose encoding and separator are found unless they are given."""
    text, in_words = _decode(path.read_bytes(), encoding)
    separator = {"tab": "\t", r"\t": "\t"}.get(separator or "", separator) or _separator(text)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"separator must be one character or 'tab', not {separator!r}.")
    check_size(rows=text.count(separator) + text.count("\n"), columns=1)

    sheet = _split_evenly(text, separator) or Sheet.of(_records(text, separator))
    sheet.separator = separator
    marks = SEPARATORS.get(separator, repr(separator))
    sheet.notes.append(f"The file is {in_words}, with {marks} between its cells.")
    return sheet


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and words for the notes on how it was encoded."""
    words = _foreign_words(data)
    encoding = encoding or _encoding(data[:SAMPLE_SIZE] if b"\0" in data[:1000] else None, words)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        fixes = [("encoding", other) for other in ("cp1252", "cp1250") if other != encoding]
        raise OptionError(f"The text is not {encoding} ({error}).", *fixes) from None
    if not words or encoding.lower().startswith("utf"):
        return text, f"{encoding.upper()} text"
    telling = next((word for word in words if len(word) > 2), words[0])
    example = telling.decode(encoding, "replace")[:40]
    return text, f"{encoding.upper()} text (if {example!r} is garbled, set the encoding)"


def _foreign_words(data: bytes) -> list[bytes]:
    """Digits and plain letters would drown the few bytes that tell encodings apart."""
    if data.isascii():
        return []
    first = int((np.frombuffer(data, "u1") > 127).argmax())
    start = max(first - 30, 0)
    return list(dict.fromkeys(_FOREIGN_WORD.findall(data, start, start + SAMPLE_SIZE)))


def _encoding(wide_text: bytes | None, words: list[bytes]) -> str:
    is_latin = all(word[:1].isascii() or word[1:2].isascii() for word in words)
    candidates = UNICODE + LATIN + ([] if is_latin else OTHER_SCRIPTS)
    sample = wide_text or b" ".join(words[:-1] if len(words) > 1000 else words)
    guess = chardet.detect(sample, include_encodings=candidates, compat_names=False)
    if guess["encoding"] is None:
        problem = "This is not plain text. Save it as CSV, xlsx or Parquet, unless it is text."
        raise OptionError(problem, ("encoding", "utf-8"))
    if guess["encoding"] == "cp1250" and guess["confidence"] < 0.07:
        return "cp1252"
    return guess["encoding"]


def _separator(text: str) -> str:
    # The sniffer is misled by quoted text, titles and uneven rows, so it is shown only which
    # marks occur on the later lines. A decimal comma is on every line but the header.
    lines = re.sub(r'"[^"]*"', "", text[:SAMPLE_SIZE]).splitlines()[:100]
    marks_by_line = ["".join(mark for mark in SEPARATORS if mark in line) for line in lines]
    marks = list(filter(None, marks_by_line))
    if not marks or 2 * len(marks) <= sum(map(bool, lines)) - 10:
        return " " if re.match(r'"[^"\n]*" "', text) else ","  # R's write.table uses spaces
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(SEPARATORS, key="".join(marks).count, reverse=True)
    try:
        return sniffer.sniff("\n".join(marks[len(marks) // 2 :])).delimiter
    except csv.Error:
        fixes = [("separator", mark) for mark in sniffer.preferred[:2]]
        raise OptionError("It is unclear what separates the cells.", *fixes) from None


def _split_evenly(text: str, separator: str) -> Sheet | None:
    """Arrow is the quicker by far, but needs rows of one length and passes over stray quotes."""
    text = text.rstrip("\r\n")
    if re.search(r"\n[\r\n]", text) or "\r\r" in text:
        return None  # it would give an empty line the cells of a blank row
    ends = rf"\x{{{ord(separator):x}}}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
    if '"' in text and not matches(pa.array([text]), rf"{cell}(?:[{ends}]{cell})*")[0]:
        return None
    width = len(next(_records(text[: 10 * SAMPLE_SIZE], separator), []))
    check_size(columns=width)
    with suppress(ValueError):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types={f"f{j}": pa.string() for j in range(width)}),
        )
        if table.num_columns == width:
            columns = [column.combine_chunks() for column in table.columns]
            return Sheet(columns, np.full(table.num_rows, table.num_columns))
    return None


def _records(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for record in reader:
            done = reader.line_num
            yield record
    except csv.Error as error:
        raise ValueError(f"Check the quotation marks from line {done + 1} on: {error}.") from None
