"""Memory for a file's batches. One mapping serves batch after batch, which spares both page faults and the heap."""

import mmap

from lanwarden.capture.packets import Buffer

SPARE = 8 << 20  # bytes after a batch, for `append`; they cost nothing until they are written
KEPT_SPARE = 1 << 19


class Room:
    def __init__(self) -> None:
        self._memory = _mapping(SPARE)

    def take(self, size: int) -> memoryview:
        """So many bytes, of any content. Those of an earlier call stay as they are while anything refers to them."""
        try:
            self._memory.resize(size + KEPT_SPARE)  # gives back what a larger batch has used
            self._memory.resize(size + SPARE)
        except BufferError:
            self._memory = _mapping(size + SPARE)
        self._memory.seek(size)
        return memoryview(self._memory)[:size]


def append(data: Buffer, more: list[Buffer]) -> tuple[memoryview, int]:
    """`data` followed by `more`, and where that begins. Bytes from a `Room` are not copied, if the rest fits."""
    memory = memoryview(data).obj
    if isinstance(memory, mmap.mmap) and (start := memory.tell()) + sum(map(len, more)) <= len(memory):
        for part in more:
            memory.write(part)
        return memoryview(memory)[: memory.tell()], start
    return memoryview(b"".join((data, *more))), len(data)


def _mapping(size: int) -> mmap.mmap:
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE)
