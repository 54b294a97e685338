"""Reading one header from each of many frames at once."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanwarden.capture.packets import Buffer

Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


@cache
def keep_freed_memory() -> None:
    """Spare every batch the page faults of fresh memory.

    glibc gives freed memory back to the kernel until it has seen a block this large freed. The block is never touched.
    """
    bytes(16 << 20)


def layout(**fields: tuple[int, str]) -> np.dtype[np.void]:
    """A header's fields, each as (offset, numpy type). Fields may overlap."""
    offsets, kinds = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": kinds, "offsets": offsets})


def gather(data: Buffer, at: Integers, header: np.dtype[np.void], held: Integers | None = None) -> NDArray[np.void]:
    """The header at each offset. Given how many bytes are `held` there, the rest read as zero."""
    width = header.itemsize
    # Opaque items are copied whole, several times faster than field by field.
    everywhere = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    headers = everywhere[at.astype(np.intp, copy=False)]
    if held is not None and len(short := (held < width).nonzero()[0]):
        octets = headers.view(np.uint8).reshape(-1, width)
        octets[short] *= np.arange(width) < held[short, None]
    return headers.view(header)


class Frames(NamedTuple):
    """Where the frames of a batch lie, before any header is read. The fields mean what they do in `Packets`."""

    data: Buffer
    time: NDArray[np.float64]
    link: Integers
    at: Integers
    held: Integers
    size: Integers
