"""What the owner has excused."""

from dataclasses import dataclass

MAX_EXCEPTIONS = 1000  # of each kind


@dataclass(frozen=True, slots=True)
class Allowed:
    entry: str  # an address, a prefix or a MAC
    mac: str | None  # of the device that held the address when it was allowed
    added: float


@dataclass(frozen=True, slots=True)
class Expected:
    device: str  # a MAC or an address
    attack: str
    added: float
