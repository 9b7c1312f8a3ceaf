"""Tables as spreadsheets save them, and as they can safely open them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit
lazy import openpyxl  # slow, and seldom needed
lazy from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from mlcourse.errors import CourseError

FORMULA = re.compile(r"'*\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?")
MOST_BYTES = 100 * 2**20
csv.field_size_limit(MOST_BYTES)  # a Moodle worksheet holds whole essays


@dataclass
class Table:
    path: Path
    rows: list[list[str]]  # all of the file's, numbered as a spreadsheet would, less 1
    header_row: int
    delimiter: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8-sig"

    @property
    def header(self) -> list[str]:
        return self.rows[self.header_row]

    @property
    def titles(self) -> list[str]:
        return [fold(title) for title in self.header]

    def fields(self) -> list[tuple[int, dict[str, str]]]:
        """As `records`, with each cell under its title, or the first of that title."""
        titles = self.titles[::-1]
        return [
            (number, dict(zip(titles, cells[::-1], strict=True)))
            for number, cells in self.records()
        ]

    def records(self) -> list[tuple[int, list[str]]]:
        """Each filled row below the header, with its number, padded to full width."""
        width, found = len(self.header), []
        for number, row in enumerate(self.rows, 1):
            cells = [cell.strip() for cell in row] + [""] * (width - len(row))
            if number <= self.header_row + 1 or not any(cells) or row == self.header:
                continue
            if any(cells[width:]):
                raise CourseError(
                    f"{self.path}, row {number}, has more cells than the header. A "
                    f"value that holds {self.delimiter!r} needs double quotes round it."
                )
            found.append((number, cells[:width]))
        return found

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(
            text, delimiter=self.delimiter, lineterminator=self.newline
        ).writerows(self.rows)
        return text.getvalue().encode(self.encoding, errors="replace")

    def saved_as(self, path: Path) -> bytes:
        """The table in the form that this name promises."""
        suffix = path.suffix.lower()
        if suffix == ".xlsx":
            return _workbook(self.rows)
        if suffix == ".xls":  # Blackboard's name for this form
            return replace(self, delimiter="\t", encoding="utf-16").to_bytes()
        if suffix == ".csv" and self.encoding == "utf-16":
            return replace(self, delimiter=",", encoding="utf-8-sig").to_bytes()
        return self.to_bytes()


def read(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    """Read a table. Its header is the widest row near the top that `is_header`.

    `is_header` gets the row's cells after `fold`, and `expected` describes a header.
    """
    if path.stat().st_size > MOST_BYTES:
        raise CourseError(f"{path} is over {MOST_BYTES // 2**20} MB, so is no class.")
    content, text = path.read_bytes(), ""
    if content.startswith(b"PK\3\4"):
        readings = [Table(path, rows, 0) for rows in _worksheets(path, content)]
    else:
        decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text = decoded.unicode_markup or ""
        newline = "\r\n" if "\r\n" in text else "\n"
        # What is written back must hold any name, which Windows-1252 cannot.
        encoding = "utf-16" if "16" in str(decoded.original_encoding) else "utf-8-sig"
        if content == text.encode(errors="replace"):
            encoding = "utf-8"
        readings = [
            Table(path, _parse(path, text, d, strict=False), 0, d, newline, encoding)
            for d in ",;\t"
        ]
    options = [
        replace(table, header_row=index)
        for table in readings
        for index, row in enumerate(table.rows[:20])
        if is_header([fold(cell) for cell in row])
    ]
    if not options:
        raise CourseError(
            f"{path} has no header row with {expected}. It must be CSV or .xlsx."
        )
    if not text and len({id(table.rows) for table in options}) > 1:
        raise CourseError(f"{path} has several worksheets with {expected}. Keep one.")
    # A single column fits every delimiter, so take one that splits none of its names.
    table = max(
        options, key=lambda t: (sum(map(bool, t.header)), -max(map(len, t.rows)))
    )
    _parse(path, text, table.delimiter, strict=True)  # a stray quote swallows rows
    return table


def _worksheets(path: Path, content: bytes) -> list[list[list[str]]]:
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # it lets through whatever its parsers raise
        raise CourseError(
            f"{path} is not a workbook that can be read. Save it as .xlsx or CSV."
        ) from error

    def text(cell: Any) -> str:
        value = cell.value
        if isinstance(value, int | float) and "%" in cell.number_format:
            return f"{value:.0%}"
        if isinstance(value, int) and set(cell.number_format) == {"0"}:
            return str(value).zfill(len(cell.number_format))  # an id, as it is shown
        return "" if value is None else re.sub(r"_x000D_", "", str(value))

    return [[list(map(text, row)) for row in sheet.rows] for sheet in book.worksheets]


def _workbook(rows: list[list[str]]) -> bytes:
    book, content = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = book.active.cell(number, column, ILLEGAL_CHARACTERS_RE.sub("", text))
            cell.data_type = "s"  # never a formula, and an id keeps its zeros
    book.save(content)
    return content.getvalue()


def _parse(path: Path, text: str, delimiter: str, *, strict: bool) -> list[list[str]]:
    rows: list[list[str]] = []
    stream = io.StringIO(text, newline="")
    try:
        rows.extend(csv.reader(stream, delimiter=delimiter, strict=strict))
    except csv.Error as error:
        raise CourseError(
            f"{path}, row {len(rows) + 1}, has a stray double quote ({error})."
        ) from error
    return rows


@cache
def fold(text: str) -> str:
    """Keep only letters and digits, in lower case and without their accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def parse_number(text: str) -> float | None:
    """Read 2.5 or 2,5. Marks are too small for a separator of thousands."""
    text = text.strip()
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def as_text(cell: str) -> str:
    """Stop a spreadsheet from running a name or an answer as a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def safe_rows(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    return [[as_text(cell) for cell in row] for row in rows]
