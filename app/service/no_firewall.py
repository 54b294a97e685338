"""For the demo, and for orders that cannot touch a block."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lanwarden.config_values import Listen
from lanwarden.defend.firewall import FirewallState
from lanwarden.defend.measure import Measure
from lanwarden.system.network import NetworkFacts


class NoFirewall:
    """Takes every measure and drops nothing."""

    def __init__(self) -> None:
        self._state = FirewallState(bridged=True)

    def set_network(self, facts: NetworkFacts, dashboard: Sequence[Listen]) -> None:
        pass

    def enforce(self, wanted: Mapping[Measure, float]) -> None:
        self._state = replace(self._state, applied=frozenset(wanted))

    def state(self) -> FirewallState:
        return self._state

    def settle(self, timeout: float) -> bool:
        return True

    def close(self) -> None:
        pass
