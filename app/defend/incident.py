"""What the owner is told: all verdicts on one source and class, merged."""

from dataclasses import dataclass

from lanwarden.capture.packets import Frame
from lanwarden.config_values import Address


@dataclass(frozen=True, slots=True)
class Incident:
    id: int
    time: float
    last_time: float
    source: Address | None
    mac: str | None  # of the LAN device that is the source, never a router's
    target: Address | None
    attack: str
    confidence: float
    action: str  # block, limit or alert
    seconds: int | None  # the length of the block or limit
    reason: str  # what was seen
    why: str  # what was done, and why no more
    count: int = 1  # verdicts merged
    protocol: int | None = None
    port: int | None = None
    evidence: tuple[Frame, ...] = ()
