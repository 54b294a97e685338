"""Streams a flow table, as CICFlowMeter or a spreadsheet wrote it, in chunks of numbers."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.flows.columns import FEATURES, column_key
from lanwarden.model.flows.numbers import decimal_mark, parse_number
from lanwarden.model.trainer.arrays import Floats

CHUNK_LINES = 2048
LONGEST_LINE = 32_768
HEADER_WITHIN = 50  # lines, leaving room for titles and notes
SEPARATORS = ",;\t|"
GZIP_MAGIC = b"\x1f\x8b"
TOTALS = re.compile(r'"?(grand )?totals?\b(?! \w)', re.IGNORECASE)  # how the row of sums in a spreadsheet begins


class Chunk(NamedTuple):
    values: Floats  # [rows, numeric columns]; NaN where a value is missing or infinite
    texts: list[list[str]]  # [rows][text columns]


@contextmanager
def open_table(path: str | Path, known: Sequence[str] = FEATURES) -> Iterator["Table"]:
    """Open a plain or gzipped table; "-" is standard input. Its header is the first line that names `known` columns."""
    with _reading(path):
        file = open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
    with file:
        with _reading(path):
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
            table = Table(io.TextIOWrapper(stream, "utf-8-sig", errors="replace"), str(path), known)
        yield table


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, csv.Error) as error:
        raise UserError(f"{path} is damaged or cut short ({error}); copy or export it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None


class Table:
    def __init__(self, stream: TextIO, name: str, known: Sequence[str]) -> None:
        self.name = name
        self._lines = iter(partial(stream.readline, LONGEST_LINE), "")
        self._lines_read, self._separator, self._header = self._find_header(known)
        self._keys = [column_key(heading) for heading in self._header]
        self._width = max(index for index, key in enumerate(self._keys) if key) + 1
        self._mark: str | None = None

    def has(self, column: str) -> bool:
        return column_key(column) in self._keys

    def chunks(self, numeric: Sequence[str], text: Sequence[str] = ()) -> Iterator[Chunk]:
        """The named columns of every row. Blank rows, totals and repeats of the header are no rows."""
        if missing := [column for column in (*numeric, *text) if not self.has(column)]:
            raise self.lacks(missing)
        return self._chunks(self._places(numeric), self._places(text))

    def lacks(self, columns: Sequence[str]) -> UserError:
        names = ", ".join(f'"{column}"' for column in columns)
        return UserError(
            f"{self.name} lacks the column{'s' * (len(columns) > 1)} {names}; "
            "export the flows again with every column, or train a model on the ones you have."
        )

    def _places(self, columns: Sequence[str]) -> list[int]:
        return [self._keys.index(column_key(column)) for column in columns]

    def _find_header(self, known: Sequence[str]) -> tuple[int, str, list[str]]:
        keys = {column_key(column) for column in known}
        for number, line in enumerate(islice(self._lines, HEADER_WITHIN), start=1):
            for separator in SEPARATORS:
                cells = next(csv.reader([line], delimiter=separator))
                if len(keys.intersection(map(column_key, cells))) > 1:
                    return number, separator, cells
        raise UserError(f"{self.name} has no CICFlowMeter header; give a flow table as UTF-8 CSV, plain or gzipped.")

    def _chunks(self, numeric: list[int], text: list[int]) -> Iterator[Chunk]:
        with _reading(self.name):
            while lines := list(islice(self._lines, CHUNK_LINES)):
                if len(longest := max(lines, key=len)) == LONGEST_LINE:
                    raise self._fault(lines.index(longest) + 1, f"it is over {LONGEST_LINE:,} characters long")
                if self._mark is None:
                    rows = (row for _, row in self._rows(lines))
                    self._mark = decimal_mark(row[place] for row in rows for place in numeric if place < len(row))
                values, texts = self._parse_regular(lines, numeric, text) or self._parse_any(lines, numeric, text)
                self._lines_read += len(lines)
                values[~(np.abs(values) <= np.finfo(np.float32).max)] = np.nan
                if len(values):
                    yield Chunk(values.astype(np.float32), texts)

    def _parse_regular(self, lines: list[str], numeric: list[int], text: list[int]) -> Chunk | None:
        """The fast way, for lines that all have the header's shape and hold plain numbers."""
        separator, separators = self._separator, len(self._header) - 1
        empty, blank = separator * 2, f"{separator} \n"
        missing = f"{separator}nan{separator}"  # replaced twice, as neighbouring empty cells share a separator
        lines = [line.replace(empty, missing).replace(empty, missing) for line in lines if line.lstrip(blank)]
        if not lines or any(line.count(separator) != separators or TOTALS.match(line) for line in lines):
            return None
        if self._mark == ",":
            if text or separator == ",":
                return None
            lines = [line.replace(".", "?").replace(",", ".") for line in lines]
        layout = np.dtype([("values", float, (len(numeric),)), ("texts", object, (len(text),))])
        with suppress(ValueError):
            rows = np.loadtxt(lines, layout, None, separator, usecols=numeric + text, ndmin=1, quotechar='"')
            return Chunk(rows["values"].copy(), rows["texts"].tolist())
        return None

    def _parse_any(self, lines: list[str], numeric: list[int], text: list[int]) -> Chunk:
        values, texts, needed = [], [], max(numeric + text) + 1
        for line, row in self._rows(lines):
            if len(row) < needed or "".join(row[len(self._header) :]).strip():
                raise self._fault(line, f"it has {len(row)} cells where the header has {self._width}")
            values.append(self._numbers(line, row, numeric))
            texts.append([row[place] for place in text])
        return Chunk(np.array(values, float), texts)

    def _rows(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=self._separator)
        last = self._width - 1
        for row in reader:
            # The last heading alone rules out nearly every row, and cheaply.
            is_header = len(row) > last and column_key(row[last]) == self._keys[last]
            is_header = is_header and list(map(column_key, row[:last])) == self._keys[:last]
            if "".join(row).strip() and not is_header and not TOTALS.match(row[0]):
                yield reader.line_num, row

    def _numbers(self, line: int, row: list[str], places: list[int]) -> list[float]:
        if self._mark != ",":
            with suppress(ValueError):
                return [float(row[place] or "nan") for place in places]
        numbers = []
        for place in places:
            try:
                numbers.append(parse_number(row[place], self._mark))
            except ValueError:
                heading = self._header[place].strip()
                raise self._fault(line, f"{row[place][:40]!r} under {heading!r} is not a plain number") from None
        return numbers

    def _fault(self, line: int, cause: str) -> UserError:
        return UserError(f"{self.name}, line {self._lines_read + line}: {cause}; mend or remove that line.")
