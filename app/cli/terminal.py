"""Tables and progress bars."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import Self

from lanwarden.cli import printable

BAR_WIDTH = 30
REDRAW_SECONDS = 0.2


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns. None shows as a dash."""
    lines = [list(headings), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(table_line(line, widths) for line in lines)


def table_line(row: Sequence[object], widths: Sequence[int]) -> str:
    return "  ".join(cell(value).ljust(width) for value, width in zip(row, widths, strict=True)).rstrip()


def cell(value: object) -> str:
    return "-" if value is None else printable(str(value))


class Progress:
    """A bar on stderr, if that is a terminal and the work takes long enough to need one."""

    def __init__(self, label: str, total: float) -> None:
        self._label = printable(label)[-40:]
        self._total = total
        self._wanted = sys.stderr.isatty() and total > 0
        self._drawn_at = time.monotonic()
        self._visible = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, done: float) -> None:
        if self._wanted and time.monotonic() - self._drawn_at >= REDRAW_SECONDS:
            share = min(1.0, done / self._total)
            bar = ("#" * round(share * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
            print(f"\r{self._label} [{bar}] {share:4.0%}", end="", file=sys.stderr, flush=True)
            self._drawn_at, self._visible = time.monotonic(), True

    def clear(self) -> None:
        """Make room for a line of output."""
        if self._visible:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._visible = False
