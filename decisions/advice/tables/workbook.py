"""xlsx, with each cell as the text that the same table would hold as CSV."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from decisions.advice.errors import UnreadableFile
from decisions.advice.tables.grid import HEAD_LINES, filled_lines, named_rows
from decisions.advice.tables.rows import MAX_BYTES, Row, SkippedRows

MAX_UNPACKED_BYTES = 5 * MAX_BYTES
# Real sheets pack about ten to one, and repetitive ones thirty.
MAX_PACKING_RATIO = 100
SHEET_ROWS = 1_048_576

_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, TypeError, ValueError, OSError, EOFError)

_DIGITS = re.compile(r"[#0]+(?:,[#0]+)*(?:\.[#0]+)?")
_FORMAT_TOKEN = re.compile(rf'"[^"]*"|[\\_*].|\[[^\]]*\]|{_DIGITS.pattern}|.')
# Exponents, fractions, scaling by thousands, and conditions.
_UNSUPPORTED = re.compile(r"[Ee/?,.]|\[[<>=]")

# These are about styles and extensions, which are not read.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def workbook_rows(file: IO[bytes], sheet: str, left_out: SkippedRows) -> Iterator[Row]:
    try:
        _refuse_bomb(file)
        title = _choose(file, sheet)
        yield from named_rows(_grid(file, title), left_out)
    except UnreadableFile:
        raise
    except _DAMAGE as error:
        raise UnreadableFile(f"This is not an xlsx workbook, or it is damaged: {error}") from error


def _refuse_bomb(file: IO[bytes]) -> None:
    # zipfile never returns more than a member's declared size, so the declarations can be trusted.
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(MAX_UNPACKED_BYTES, max(10**7, file.seek(0, 2) * MAX_PACKING_RATIO))
    if unpacked > limit:
        raise UnreadableFile(
            f"The workbook unpacks to {unpacked // 10**6} MB, past the limit of {limit // 10**6} MB for a "
            "file of its size. Save it as CSV."
        )


def _choose(file: IO[bytes], wanted: str) -> str:
    sheets = load_workbook(file, read_only=True, data_only=True).worksheets
    if wanted:
        found = [sheet.title for sheet in sheets if sheet.title.casefold() == wanted.strip().casefold()]
        if not found:
            raise UnreadableFile(f'There is no sheet "{wanted}", only {_titles(sheets)}.')
        return found[0]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    widths = [(sheet, _table_width(sheet)) for sheet in visible]
    # A cover or a sheet of notes is one column wide.
    tables = [sheet for sheet, width in widths if width > 1] or [sheet for sheet, width in widths if width]
    if len(tables) > 1:
        raise UnreadableFile(f"Several sheets hold a table: {_titles(tables)}. Name one with --sheet.")
    return (tables or visible)[0].title


def _titles(sheets: list[Any]) -> str:
    return ", ".join(f'"{sheet.title}"' for sheet in sheets)


def _table_width(sheet: Any) -> int:
    """How many cells the second fullest of the first rows has: a table needs a header and a row."""
    texts = ([_text(cell.value) for cell in row] for row in _cells(sheet))
    counts = sorted(line.filled for line in islice(filled_lines(texts), HEAD_LINES))
    return counts[-2] if len(counts) > 1 else 0


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs declare a smaller range than they fill.
    return islice(sheet.iter_rows(), SHEET_ROWS)


def _grid(file: IO[bytes], title: str) -> Iterator[list[str]]:
    formulas = _formulas(file, title)
    size = 0
    for number, row in enumerate(_cells(load_workbook(file, read_only=True, data_only=True)[title]), 1):
        if any(cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n" for cell in row):
            _refuse_uncalculated(row, next(cells for at, cells in formulas if at == number))
        texts = [_shown(cell) for cell in row]
        # One long string may be shared by every cell.
        size += sum(map(len, texts)) + len(texts)
        if size > MAX_BYTES:
            raise UnreadableFile(f"The sheet holds more text than the limit of {MAX_BYTES // 10**6} MB.")
        yield texts


def _formulas(file: IO[bytes], title: str) -> Iterator[tuple[int, Any]]:
    """A second pass, started only if a cell has no value: openpyxl gives values or formulas, not both."""
    yield from enumerate(_cells(load_workbook(file, read_only=True)[title]), 1)


def _refuse_uncalculated(values: Any, formulas: Any) -> None:
    for value, formula in zip(values, formulas, strict=True):
        if value.value is None and value.data_type == "n" and formula.data_type == "f":
            raise UnreadableFile(
                f"Cell {formula.coordinate} holds a formula that was never calculated. "
                "Open the workbook in a spreadsheet and save it again."
            )


def _shown(cell: Any) -> str:
    if type(cell.value) in (int, float) and (text := _formatted(cell.value, cell.number_format or "General")):
        return text
    return _text(cell.value)


def _formatted(number: float, number_format: str) -> str | None:
    """A number under a plain format, such as `0.0%`, `00000` or `"$"#,##0.00`. Otherwise None."""
    positive, *others = number_format.split(";")
    tokens = _FORMAT_TOKEN.findall(others[0] if number < 0 and others else positive)
    places = [index for index, token in enumerate(tokens) if _DIGITS.fullmatch(token)]
    if not places or abs(number) >= 1e15 or any(map(_UNSUPPORTED.match, tokens)):
        return None
    pattern = "".join(tokens[index] for index in places)
    whole, _, fraction = pattern.partition(".")
    if (fraction and len(places) > 1) or len(fraction) > 10:
        return None
    value = abs(Decimal(f"{number:.15g}")) * 100 ** ("%" in tokens)
    value = value.quantize(Decimal(1).scaleb(-len(fraction)), ROUND_HALF_UP)
    digits, _, decimals = f"{value:{',' if ',' in whole else ''}f}".partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    digits = digits.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
    shown = [_literal(token) for token in tokens]
    # In a format such as `000-0000`, the digits fill each run of places from the right.
    for index in reversed(places[1:]):
        digits, shown[index] = digits[: -len(tokens[index])], digits[-len(tokens[index]) :]
    shown[places[0]] = digits
    return ("-" if number < 0 and value and not others else "") + "".join(shown).strip()


def _literal(token: str) -> str:
    """What a format's token shows. Padding and colours show nothing, and `[$€-407]` shows its sign."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.removeprefix("\\").strip('"')


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"  # The digits that a spreadsheet keeps.
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case _:
            return unescape(str(value)).replace("\r\n", "\n")
