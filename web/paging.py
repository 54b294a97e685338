"""Long lists, a page at a time."""

from math import ceil
from urllib.parse import urlencode

from flask import request


class Page:
    """The page that the request asks for, or the nearest that exists."""

    def __init__(self, total: int, size: int, parameter: str = "page") -> None:
        self.total = total
        self.size = size
        self.last = max(1, ceil(total / size))
        self.number = min(self.last, max(1, request.args.get(parameter, 1, type=int)))
        self.offset = (self.number - 1) * size
        self.window = slice(self.offset, self.offset + size)
        self._parameter = parameter

    def link(self, number: int) -> str:
        return f"?{urlencode({**request.args.to_dict(), self._parameter: number})}"
