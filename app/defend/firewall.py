"""What the sensor asks of a firewall. `firewall_keeper.open_firewall(config)` gives the real one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from lanwarden.config_values import Listen
from lanwarden.defend.measure import Measure
from lanwarden.system.network import NetworkFacts


@dataclass(frozen=True)
class FirewallState:
    """A wanted measure that is neither applied nor failed is on its way."""

    applied: frozenset[Measure] = frozenset()
    failed: Mapping[Measure, str] = field(default_factory=dict)  # why, in one line; each is retried
    dropped: Mapping[Measure, int] = field(default_factory=dict)  # packets, a few seconds behind
    error: str | None = None  # why nothing can be blocked now, with the fix
    warnings: tuple[str, ...] = ()  # what this firewall cannot do, with the fix
    bridged: bool = False  # it can stop traffic between LAN devices, and forged ARP
    router: NetworkFacts | None = None  # what a remote router says of itself; pass it to `discover`


class Firewall(Protocol):
    """No call but `settle` and `close` waits, and none raises: a thread applies, checks, restores and retries."""

    def set_network(self, facts: NetworkFacts, dashboard: Sequence[Listen]) -> None:
        """Say what must never be blocked, and what blocked devices may still reach. Call again on a change."""

    def enforce(self, wanted: Mapping[Measure, float]) -> None:
        """Replace everything wanted. Values are ends on `time.monotonic()`; pass the same value to leave one alone.

        Until the first call, the blocks of an earlier run stay as they are.
        """

    def state(self) -> FirewallState: ...

    def settle(self, timeout: float) -> bool:
        """Wait until all earlier calls have been tried."""

    def close(self) -> None:
        """Stop. Blocks stay in the kernel and expire by themselves."""
