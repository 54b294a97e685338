"""Brings the tables in line with what is wanted, and notices when they no longer are."""

import math
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address

from lanwarden.defend import ruleset
from lanwarden.defend.firewall import FirewallState
from lanwarden.defend.firewall_tables import Abilities, FirewallError, Tables
from lanwarden.defend.measure import Kind, Measure
from lanwarden.system.network import NetworkFacts

CHECK_SECONDS = 2.0
ROUTER_SECONDS = 10.0
BRIDGE_RETRY_SECONDS = 60.0
LISTING_SHARE = 0.02  # of the time, at most, goes to reading counters

NO_BRIDGE = (
    "The firewall's kernel has no nftables bridge family, so routed traffic is blocked but traffic between LAN "
    "devices and forged ARP are not; install kmod-nft-bridge."
)
NO_CONNTRACK = "The firewall has no conntrack program, so offloaded connections outlive a block; install conntrack."
PROTECTED = "It would cut off this machine, a router or a resolver."
NO_HOST = "It names no single host."


@dataclass(frozen=True)
class Wishes:
    ends: Mapping[Measure, float] | None = None  # None until the sensor has said
    facts: NetworkFacts = field(default_factory=NetworkFacts)
    context: frozenset[ruleset.Element] = frozenset()


class Synchroniser:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._held: dict[Measure, float] = {}
        self._context: frozenset[ruleset.Element] = frozenset()
        self._present = False
        self._abilities: Abilities | None = None
        self._router: NetworkFacts | None = None
        self._guard = _Guard(frozenset(), frozenset())
        self._dropped: Counter[Measure] = Counter()
        self._dropped_before: Counter[Measure] = Counter()  # by elements that were since replaced
        self._load_due = self._check_due = self._listing_due = self._router_due = 0.0

    def step(self, wishes: Wishes) -> FirewallState:
        error = None
        try:
            self._ask_router()
        except FirewallError as failure:
            error = str(failure)
        wanted, failed = self._sort(wishes)
        if not error and wishes.ends is not None:
            try:
                self._synchronise(wanted, wishes.context)
            except FirewallError as failure:
                error, self._load_due, self._router_due = str(failure), 0.0, 0.0
        if error:
            failed |= {measure: error for measure, end in wanted.items() if self._held.get(measure) != end}
        warnings = warnings_for(self._abilities) if self._abilities else ()
        if NO_BRIDGE in warnings:
            failed |= {measure: NO_BRIDGE for measure in wanted if measure.kind is Kind.ARP}
        self._dropped = Counter({measure: self._dropped[measure] for measure in self._dropped.keys() & wanted})
        self._dropped_before &= self._dropped
        return FirewallState(
            applied=frozenset(wanted.keys() - failed.keys()),
            failed=failed,
            dropped=dict(self._dropped),
            error=error,
            warnings=warnings,
            bridged=bool(self._abilities and self._abilities.bridge),
            router=self._router,
        )

    def _ask_router(self) -> None:
        if time.monotonic() >= self._router_due:
            self._router = self._tables.router()
            self._router_due = time.monotonic() + ROUTER_SECONDS

    def _sort(self, wishes: Wishes) -> tuple[dict[Measure, float], dict[Measure, str]]:
        """Split the running measures into those to hold and those refused."""
        router = self._router or NetworkFacts()
        protected = frozenset(map(str, wishes.facts.protected | router.protected))
        macs = wishes.facts.router_macs | router.router_macs
        if (protected, macs) != (self._guard.addresses, self._guard.macs):
            self._guard = _Guard(protected, macs)
        now = time.monotonic()
        running = {measure: end for measure, end in (wishes.ends or {}).items() if end > now}
        refused = self._guard.refusals(running)
        wanted = [measure for measure in running if measure not in refused]
        if len(wanted) > (capacity := self._tables.capacity):
            wanted.sort(key=lambda measure: measure.action != "block")  # forged sources must not crowd out blocks
            refused |= dict.fromkeys(wanted[capacity:], f"The firewall is full at {capacity:,} measures.")
        return {measure: running[measure] for measure in wanted[:capacity]}, refused

    def _synchronise(self, wanted: dict[Measure, float], context: frozenset[ruleset.Element]) -> None:
        """Rules cost every packet some time, so without measures the tables are only tried, and then removed."""
        if time.monotonic() >= self._load_due or (wanted and not self._maintain(wanted, context)):
            self._abilities = self._tables.load(context, _seconds_left(wanted))
            self._held, self._context, self._present = wanted, context, True
            self._load_due = math.inf if self._abilities.bridge else time.monotonic() + BRIDGE_RETRY_SECONDS
            self._dropped_before = self._dropped.copy()
            self._check_due = time.monotonic() + CHECK_SECONDS
        if self._present and not wanted:
            self._tables.remove()
            self._held, self._present = {}, False

    def _maintain(self, wanted: dict[Measure, float], context: frozenset[ruleset.Element]) -> bool:
        """False if the tables have to be made anew."""
        if self._present:
            try:
                self._update(wanted, context)
                if self._still_there():
                    return True
                self._held = {}
            except FirewallError:
                self._held = self._held if self._tables.intact() else {}
        return False

    def _update(self, wanted: dict[Measure, float], context: frozenset[ruleset.Element]) -> None:
        if context != self._context:
            self._tables.describe(context)
            self._context = context
        added = {measure: end for measure, end in wanted.items() if self._held.get(measure) != end}
        lifted = self._held.keys() - wanted.keys()
        if added or lifted:
            self._tables.change(_seconds_left(added), lifted)
            self._held = wanted
            for measure in added.keys() & self._dropped.keys():
                self._dropped_before[measure] = self._dropped[measure]

    def _still_there(self) -> bool:
        started = time.monotonic()
        if started < self._check_due:
            return True
        self._check_due = started + CHECK_SECONDS
        if not self._tables.intact():
            return False
        if started < self._listing_due:
            return True
        listed = Counter({ruleset.measure_of(each): packets for each, packets in self._tables.counters().items()})
        now = time.monotonic()
        self._listing_due = started + (now - started) / LISTING_SHARE
        self._dropped |= listed + self._dropped_before
        missing = self._held.keys() - listed.keys()
        return listed.keys() <= self._held.keys() and all(self._held[measure] < now + 1 for measure in missing)


def warnings_for(abilities: Abilities) -> tuple[str, ...]:
    return tuple(
        text for text, able in ((NO_BRIDGE, abilities.bridge), (NO_CONNTRACK, abilities.conntrack)) if not able
    )


def _seconds_left(ends: Mapping[Measure, float]) -> dict[Measure, int]:
    now = time.monotonic()
    return {measure: max(1, math.ceil(end - now)) for measure, end in ends.items()}  # 0 would mean for ever


class _Guard:
    """The last check before the kernel: an address that was an attacker's may since have become the router's."""

    def __init__(self, addresses: frozenset[str], macs: frozenset[str]) -> None:
        self.addresses, self.macs = addresses, macs
        self._prefixes = {Measure.prefix(address) for address in addresses if ":" in address}
        self._reasons: dict[Measure, str] = {}

    def refusals(self, measures: Mapping[Measure, float]) -> dict[Measure, str]:
        known = self._reasons
        self._reasons = {measure: known[measure] if measure in known else self._reason(measure) for measure in measures}
        return {measure: reason for measure, reason in self._reasons.items() if reason}

    def _reason(self, measure: Measure) -> str:
        if measure.kind is Kind.FLOOD:
            return ""
        if measure.kind in (Kind.MAC, Kind.ARP):
            mac = measure.parts[0]
            return PROTECTED if mac in self.macs else NO_HOST if int(mac[:2], 16) & 1 else ""
        if measure in self._prefixes or not self.addresses.isdisjoint(measure.parts):
            return PROTECTED
        for address in map(ip_address, measure.parts):
            if address.is_multicast or address.is_loopback or str(address) in ("0.0.0.0", "::", "255.255.255.255"):
                return NO_HOST
        return ""
