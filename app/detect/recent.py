"""Dictionaries that cannot grow without bound."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(OrderedDict[Key, Value]):
    """Keeps the `limit` entries that were `put` last."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def put(self, key: Key, value: Value) -> None:
        self[key] = value
        self.move_to_end(key)
        if len(self) > self._limit:
            self.popitem(last=False)


class Remembered(Generic[Value]):
    """A function of text, with its latest results kept. Unlike `lru_cache` it keeps no text, which may be secret."""

    def __init__(self, work: Callable[[bytes], Value], limit: int) -> None:
        self._work, self._limit = work, limit
        self._results: dict[int, Value] = {}

    def __call__(self, text: bytes) -> Value:
        result = self._results.get(key := hash(text))
        if result is None:
            if len(self._results) >= self._limit:
                self._results.clear()
            result = self._results[key] = self._work(text)
        return result
