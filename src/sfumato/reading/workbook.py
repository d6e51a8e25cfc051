"""Open one sheet of an xlsx file as a sheet of text."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa

from sfumato._columns.errors import OptionError
from sfumato.reading.limits import check_size, check_workbook
from sfumato.reading.sheet import Sheet

Corner = tuple[int, int]  # a row and a column, from 0


def open_workbook(path: Path, name: str | None) -> Sheet:
    """The largest visible sheet, unless another is named."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        check_workbook(path)
        with CalamineWorkbook.from_path(path) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            names = [each.name for each in sheets]
            if name is not None and str(name) not in names:
                fixes = [("sheet", other) for other in names[:10]]
                raise OptionError(f"There is no sheet {name!r}.", *fixes)
            visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            candidates = map(book.get_sheet_by_name, visible if name is None else [str(name)])
            chosen = max(candidates, key=lambda each: each.height * each.width)
            values = chosen.to_python(skip_empty_area=False)
            merged = chosen.merged_cell_ranges or []
        n_hidden = _count_hidden_rows(path, chosen.name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"This is not an xlsx file, or is damaged or locked: {error}.") from None

    rows = [list(map(_shown, row)) for row in values]
    n_filled = _fill_merged(rows, merged)
    sheet = Sheet.of(rows)
    numbers = {cell for row in values for cell in row if isinstance(cell, float)}
    sheet.stored = pa.array(list(map(_shown, numbers)), pa.string())
    sheet.others = [other for other in names if other != chosen.name]
    choice = f" The other sheets are {sheet.others}." if sheet.others else ""
    sheet.notes.append(f"Read from sheet {chosen.name!r}.{choice}")
    if n_filled:
        sheet.notes.append(f"Merged cells fill their range: {n_filled:,} more took their value.")
    if n_hidden:
        sheet.notes.append(f"Hidden rows are read like the rest. The sheet has {n_hidden:,}.")
    return sheet


def _shown(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _fill_merged(rows: list[list[str]], merged: list[tuple[Corner, Corner]]) -> int:
    """Copy each merged cell over its range, and count the copies."""
    n_filled = size = 0
    for (top, left), (bottom, right) in merged:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        is_title = right > left and not any(rows[top][:left]) and not any(rows[top][left + 1 :])
        if is_title or not value:
            continue
        size += len(value) * (bottom - top + 1) * (right - left + 1)
        check_size(size=size)
        for row in rows[top : bottom + 1]:
            width = len(row[left : right + 1])
            row[left : right + 1] = [value] * width
            n_filled += width
        n_filled -= 1
    return n_filled


def _count_hidden_rows(path: Path, name: str) -> int:
    """Calamine does not say which rows are hidden, so this looks in the sheet's XML."""
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        sheet = next(each for each in book.findall(".//{*}sheet") if each.get("name") == name)
        link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
        part = next(part for part in archive.namelist() if part.endswith(target.lstrip("/")))
        return len(re.findall(rb'<(?:\w+:)?row [^<>]*hidden="(?:1|true)"', archive.read(part)))
