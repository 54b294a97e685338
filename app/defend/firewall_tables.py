"""Our nftables tables, wherever they are. Every call waits, and raises FirewallError when it fails."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from lanwarden.config import Config
from lanwarden.defend.measure import Measure
from lanwarden.defend.ruleset import Element
from lanwarden.errors import UserError
from lanwarden.system.network import NetworkFacts


class FirewallError(UserError):
    pass


class Abilities(NamedTuple):
    bridge: bool
    conntrack: bool


class Tables(Protocol):
    capacity: int  # measures

    def load(self, context: Collection[Element], seconds: Mapping[Measure, int]) -> Abilities:
        """Replace the tables, and end the connections of what is blocked."""

    def describe(self, context: Collection[Element]) -> None: ...

    def change(self, seconds: Mapping[Measure, int], lifted: Collection[Measure]) -> None: ...

    def intact(self) -> bool:
        """Whether the rules are still there; cheap at any size."""

    def counters(self) -> Mapping[Element, int]:
        """The packets dropped by each element that is in every table where it belongs."""

    def router(self) -> NetworkFacts | None:
        """What a remote router says of itself."""

    def remove(self) -> None: ...

    def close(self) -> None: ...


def open_tables(config: Config, suffix: str = "") -> Tables:
    """Tables with another suffix are independent of the sensor's."""
    if config.router:
        from lanwarden.defend.remote import RemoteTables

        return RemoteTables(config, suffix)
    from lanwarden.defend.firewall_local import LocalTables

    return LocalTables(f"lanwarden{suffix}")
