"""The blocks in force, and the strikes that lengthen the next ones."""

from dataclasses import dataclass

from lanwarden.defend.dac import Strikes
from lanwarden.defend.measure import Kind, Measure
from lanwarden.detect.recent import Recent

MAX_BLOCKS = 12_000
MAX_LIMITS = 1_000  # on outside addresses that may be forged, which an attacker can have without end
MAX_STRIKES = 8_192
BLOCKING_KINDS = ("device", "address", "prefix")


@dataclass(frozen=True, slots=True)
class Block:
    id: str  # its kind and its subject
    kind: str
    source: str | None
    mac: str | None  # of the device; for an address, of whatever held it when it was blocked
    target: str | None
    measures: tuple[Measure, ...]
    attack: str | None  # None for a block by hand
    incident_id: int | None
    reason: str
    strikes: int
    steady_start: float
    steady_end: float

    @property
    def action(self) -> str:
        return "block" if self.kind in BLOCKING_KINDS else "limit"

    @property
    def subject(self) -> str:
        return self.id.partition(" ")[2]

    @property
    def label(self) -> str:
        return self.source or (f"the flood toward {self.target}" if self.kind == "flood" else self.subject)

    @property
    def device(self) -> str | None:
        return None if self.kind == "address" else self.mac

    @property
    def addresses(self) -> list[str]:
        """Those whose traffic it touches."""
        measures = (each for each in self.measures if each.kind not in (Kind.MAC, Kind.ARP))
        return [part for each in measures for part in each.parts[: 2 if each.kind is Kind.PAIR else 1]]


class Blocks:
    def __init__(self) -> None:
        self.active: dict[str, Block] = {}
        self.strikes: Recent[str, Strikes] = Recent(MAX_STRIKES)
        self.revision = 0  # changes whenever `active` does
        self._limits: dict[str, None] = {}
        self._first_end = float("inf")

    def has_room(self, kind: str) -> bool:
        return kind == "inbound" or len(self.active) < MAX_BLOCKS or bool(self._limits)

    def put(self, block: Block) -> None:
        """The oldest limit gives way when there are too many, so forged sources never crowd out a block."""
        self.active[block.id] = block
        if block.kind == "inbound":
            self._limits[block.id] = None
        if self._limits and (len(self._limits) > MAX_LIMITS or len(self.active) > MAX_BLOCKS):
            oldest = next(iter(self._limits))
            self.remove(oldest)
            self.strikes.pop(oldest, None)
        self._first_end = min(self._first_end, block.steady_end)
        self.revision += 1

    def remove(self, block_id: str) -> Block:
        self._limits.pop(block_id, None)
        self.revision += 1
        return self.active.pop(block_id)

    def expire(self, now: float) -> list[Block]:
        if now < self._first_end:
            return []
        ended = [self.remove(block.id) for block in list(self.active.values()) if block.steady_end <= now]
        self._first_end = min((block.steady_end for block in self.active.values()), default=float("inf"))
        return ended
