"""The real Firewall: a thread keeps the tables, so that no nft run or router can stall capture."""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lanwarden.config import Config
from lanwarden.config_values import Listen
from lanwarden.defend import ruleset
from lanwarden.defend.firewall import Firewall, FirewallState
from lanwarden.defend.firewall_sync import CHECK_SECONDS, Synchroniser, Wishes
from lanwarden.defend.firewall_tables import Tables, open_tables
from lanwarden.defend.measure import Measure
from lanwarden.system.network import NetworkFacts

CLOSE_SECONDS = 2.0

log = logging.getLogger(__name__)


def open_firewall(config: Config) -> Firewall:
    return Keeper(open_tables(config))


class Keeper:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._wishes = Wishes()
        self._tried: Wishes | None = None
        self._state = FirewallState()
        self._closing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._keep, name="firewall", daemon=True)
        self._thread.start()

    def set_network(self, facts: NetworkFacts, dashboard: Sequence[Listen]) -> None:
        context = ruleset.context(facts, dashboard)
        with self._changed:
            self._wishes = replace(self._wishes, facts=facts, context=context)
            self._changed.notify_all()

    def enforce(self, wanted: Mapping[Measure, float]) -> None:
        with self._changed:
            self._wishes = replace(self._wishes, ends=dict(wanted))
            self._changed.notify_all()

    def state(self) -> FirewallState:
        return self._state

    def settle(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(self._settled, timeout)

    def close(self) -> None:
        self.settle(CLOSE_SECONDS)
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(CLOSE_SECONDS)

    def _settled(self) -> bool:
        return self._tried is self._wishes

    def _keep(self) -> None:
        synchroniser = Synchroniser(self._tables)
        while not self._closing:
            wishes = self._wishes
            try:
                state = synchroniser.step(wishes)
            except Exception as fault:  # a dead thread would leave blocks looking applied
                error = f"The firewall met an internal fault ({fault!r}); please report it."
                state = FirewallState(failed=dict.fromkeys(wishes.ends or (), error), error=error)
                synchroniser = Synchroniser(self._tables)
            self._log(state)
            with self._changed:
                self._state, self._tried = state, wishes
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._closing or not self._settled(), CHECK_SECONDS)
        self._tables.close()

    def _log(self, state: FirewallState) -> None:
        if state.error != self._state.error:
            log.log(logging.ERROR if state.error else logging.INFO, "%s", state.error or "The firewall works again.")
        for warning in set(state.warnings) - set(self._state.warnings):
            log.warning("%s", warning)
