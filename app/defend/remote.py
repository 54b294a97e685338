"""Our tables on another machine, an OpenWrt router with the lanwarden-agent package."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from lanwarden.config import Config
from lanwarden.defend import ruleset
from lanwarden.defend.firewall_tables import Abilities, FirewallError
from lanwarden.defend.measure import Measure
from lanwarden.defend.remote_ubus import Ubus
from lanwarden.defend.ruleset import Element
from lanwarden.errors import UserError
from lanwarden.system import kernel, openwrt
from lanwarden.system.discovery import discover
from lanwarden.system.leases import addresses_in, parse_leases
from lanwarden.system.network import NetworkFacts

PROTOCOL = 1
ELEMENTS_PER_CALL = 500  # uhttpd takes 64 KiB


class RemoteTables:
    capacity = 2_000  # rpcd passes on 256 KiB, which a listing has to fit

    def __init__(self, config: Config, suffix: str) -> None:
        self._config = config
        self._suffix = suffix
        self._ubus = Ubus(config)
        self._bridge = False

    @cached_property
    def _sensor(self) -> str:
        """Names this sensor's own tables on the router. A MAC outlasts restarts and differs between cloned cards."""
        try:
            return kernel.devices()[discover(self._config).interface].mac.replace(":", "") + self._suffix
        except UserError as error:
            raise FirewallError(str(error)) from None

    def load(self, context: Collection[Element], seconds: Mapping[Measure, int]) -> Abilities:
        reply = self._ubus.call("load", sensor=self._sensor, elements=_joined(map(" ".join, context)))
        self._bridge = bool(reply["bridge"])
        self.change(seconds, ())
        return Abilities(bridge=self._bridge, conntrack=bool(reply["conntrack"]))

    def describe(self, context: Collection[Element]) -> None:
        self._ubus.call("describe", sensor=self._sensor, elements=_joined(map(" ".join, context)))

    def change(self, seconds: Mapping[Measure, int], lifted: Collection[Measure]) -> None:
        calls = {"unblock": [" ".join(ruleset.element(measure)) for measure in lifted], "block": [], "limit": []}
        for measure, left in seconds.items():
            calls[measure.action].append(" ".join((*ruleset.element(measure), str(left))))
        for method, elements in calls.items():
            for start in range(0, len(elements), ELEMENTS_PER_CALL):
                batch = elements[start : start + ELEMENTS_PER_CALL]
                self._ubus.call(method, sensor=self._sensor, elements=_joined(batch))

    def intact(self) -> bool:
        reply = self._ubus.call("check", sensor=self._sensor)
        return bool(reply["inet"] and (reply["bridge"] or not self._bridge))

    def counters(self) -> dict[Element, int]:
        listed = self._ubus.call("list", sensor=self._sensor)["elements"]
        return {Element(name, value): int(packets) for name, value, packets in listed}

    def router(self) -> NetworkFacts:
        reply = self._ubus.call("network")
        if reply.get("protocol") != PROTOCOL:
            raise FirewallError("The router's lanwarden-agent is of another release; install the matching package.")
        facts = openwrt.router_facts(reply["interfaces"], openwrt.parse_config("\n".join(reply["dhcp"])))
        return replace(
            facts,
            own_addresses=frozenset(addresses_in(reply["addresses"])),
            router_macs=frozenset(reply["macs"]),
            leases=parse_leases("\n".join(reply["leases"])),
        )

    def remove(self) -> None:
        self._ubus.call("remove", sensor=self._sensor)

    def close(self) -> None:
        self._ubus.close()


def _joined(elements: Iterable[str]) -> str:
    return ",".join(elements).replace('"', "")  # the agent takes no quotes, and puts them back around device names
