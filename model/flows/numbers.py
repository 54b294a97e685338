"""Numbers as exporters and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

MISSING = {"", "na", "n/a", "#n/a", "null", "none", "#div/0!", "#num!", "#name?", "∞", "-∞"}

# Three digits after a mark could be thousands; any other count, or a leading zero, shows a decimal mark.
_FRACTION = re.compile(r"-?(?:0([.,])\d+|[\d.,' \xa0\u202f]*\d([.,])(?:\d{1,2}|\d{4,}|\d+[eE][-+]?\d+))")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.' \xa0\u202f]\d{3})+(,\d*)?"),
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that shows one beyond doubt."""
    fractions = (_FRACTION.fullmatch(cell.strip()) for cell in cells)
    return next((fraction[1] or fraction[2] for fraction in fractions if fraction), None)


def parse_number(cell: str, mark: str | None) -> float:
    """NaN for a missing value. Raises ValueError for text, and for a comma whose meaning is in doubt."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    if cell.lower() in MISSING:
        return math.nan
    if mark and _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if mark == ",":
        cell = cell.replace(".", "?").replace(",", ".")
    return float(cell)
