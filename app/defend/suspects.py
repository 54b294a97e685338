"""Who really sent the packets behind a verdict, as far as bindings, leases and bridge ports can tell."""

from enum import Enum, auto
from typing import NamedTuple

from lanwarden.config_values import Address
from lanwarden.defend.bindings import Binding, Bindings
from lanwarden.defend.ports import Ports
from lanwarden.defend.roles import Roles
from lanwarden.defend.sightings import ASKED, SENT
from lanwarden.detect.recent import Recent
from lanwarden.detect.verdict import Verdict
from lanwarden.durations import MINUTE

CURRENT_MINUTES = 60
MAX_ADDRESSES = 16
MAX_PINNED = 1024
THIS_MACHINE = "this machine"

SHARED_ADDRESS = "Several MACs have used this address, so its packets may be forged."
MOVED_MAC = "This MAC came in on two bridge ports, so it may be forged."
UNBOUND = "Nothing ties this address to the MAC that its packets came from, so they may be forged."


class Handle(Enum):
    """What a suspect can be held by."""

    DEVICE = auto()  # its MAC
    ADDRESS = auto()  # a home address, without a MAC of its own
    OUTSIDE = auto()
    CROWD = auto()  # nothing: many or forged sources


class Suspect(NamedTuple):
    handle: Handle
    source: Address | None
    mac: str | None = None  # its own, never a router's
    forges: bool = False
    doubt: str | None = None  # why the packets may be another's


class Suspects:
    def __init__(self, roles: Roles) -> None:
        self.bindings, self.ports = Bindings(), Ports()
        self.roles = roles
        self.bindings.set_home(roles.home)
        self._pinned: Recent[str, float] = Recent(MAX_PINNED)  # until which minute of the bindings

    def pin(self, mac: str, seconds: float) -> None:
        """A blocked device that takes a further address does not thereby pass for an extender; only leases count."""
        self._pinned.put(mac, self.bindings.minute + seconds / MINUTE + CURRENT_MINUTES)

    def set_roles(self, roles: Roles) -> None:
        if roles.home != self.roles.home:
            self.bindings.set_home(roles.home)
        self.roles = roles

    def identify(self, verdict: Verdict, now: float) -> Suspect:
        if verdict.attack == "arp_spoof" and verdict.mac:
            return Suspect(Handle.DEVICE, self._spoofers_address(verdict.mac, verdict.claimed), verdict.mac)
        if verdict.source and self.roles.is_home(verdict.source):
            suspect = self._at_home(verdict.source, verdict.mac, verdict.proven)
        else:
            suspect = self._from_elsewhere(verdict)
        at_home = suspect.handle in (Handle.DEVICE, Handle.ADDRESS)
        if at_home and verdict.mac and not suspect.doubt:
            unwatched = self.ports.has_gap(now) and not verdict.proven
            if unwatched or self.ports.has_moved(verdict.mac, now):
                return suspect._replace(doubt=MOVED_MAC)
        return suspect

    def owner(self, address: Address) -> str | None:
        """The MAC with the standing claim: by lease, or else by having come first."""
        users = self.bindings.users(address)
        if address in self.roles.facts.own_addresses:
            return next(filter(self.roles.is_router, users), THIS_MACHINE)
        leased = self.roles.leases.get(address)
        # An extender may replace its clients' MACs, so that the one in the lease never appears.
        if leased and (self.bindings.of(leased) or not any(each.confirmed for each in users.values())):
            return leased
        return next(iter(users), None)

    def is_disputed(self, address: Address, mac: str) -> bool:
        """Whether blocking the address, to get at this MAC, could hit another device."""
        if self.owner(address) not in (None, mac):
            return True
        users = self.bindings.users(address)
        own = users.pop(mac, None)
        rivals = any(each.confirmed and self.bindings.is_recent(each.last) for each in users.values())
        if not rivals or self.roles.leases.get(address) == mac:
            return False
        return not (own and self.bindings.is_recent(own.last) and address == self.main_address(mac))

    def addresses(self, mac: str) -> list[Address]:
        """A device's own addresses, the latest first."""
        bound = [each.address for each in sorted(self._confirmed(mac), key=lambda each: -each.last)]
        own = (address for address in (*self.roles.leased.get(mac, ()), *bound) if not self.is_disputed(address, mac))
        return list(dict.fromkeys(filter(self.roles.is_home, own)))[:MAX_ADDRESSES]

    def main_address(self, mac: str) -> Address | None:
        """The address by which an owner would know a device."""
        leased = self.roles.leased.get(mac, [])
        bound = [each.address for each in sorted(self._confirmed(mac), key=lambda each: not each.announced)]
        own = [address for address in (*leased, *bound) if self.owner(address) == mac]
        return min(own, key=self._awkwardness, default=None)

    def device_at(self, address: Address) -> str | None:
        """The MAC that stands for this address and no other host."""
        mac = self.owner(address) if self.roles.is_home(address) else None
        return mac if mac and mac != THIS_MACHINE and not self.is_shared(mac) else None

    def is_shared(self, mac: str) -> bool:
        """Whether blocking the MAC would cut off others: those behind a router or an extender."""
        if self.roles.is_router(mac) or self.bindings.forwards(mac):
            return True
        fronted = set(self.roles.leased.get(mac, ()))
        if self.bindings.minute > self._pinned.get(mac, -1):
            fronted |= {each.address for each in self._confirmed(mac, CURRENT_MINUTES)}
        fronted |= {each.address for each in self._confirmed(mac) if each.address in self.roles.leases}
        hosts = (each for each in fronted if each.version == 4 and not each.is_link_local and self.roles.is_home(each))
        return sum(self.owner(each) == mac for each in hosts) > 1

    def protection(self, mac: str) -> str | None:
        """Why a device may not be blocked: its MAC or one of its own addresses has a role."""
        used = (*self.roles.leased.get(mac, ()), *(each.address for each in self._confirmed(mac)))
        subjects: list[Address | str] = [mac]
        subjects += (address for address in used if self.roles.is_home(address) and self.owner(address) == mac)
        return next(filter(None, map(self.roles.protection, subjects)), None)

    def _spoofers_address(self, mac: str, claimed: tuple[Address, ...]) -> Address | None:
        """A spoofer's claims say nothing. Its own address is leased, or one that it asks from, or sends from alone."""
        if leased := self.roles.leased.get(mac):
            return min(leased, key=self._awkwardness)
        bound = self.bindings.of(mac)
        asked = [each.address for each in bound if each.how & ASKED and self.owner(each.address) == mac]
        sent = (each.address for each in bound if each.how & SENT and each.address not in claimed)
        own = asked or [each for each in sent if len(self.bindings.users(each)) == 1 and self.owner(each) == mac]
        return min(own, key=lambda address: (address in claimed, self._awkwardness(address)), default=None)

    def _at_home(self, address: Address, mac: str | None, proven: bool) -> Suspect:
        if mac is None:
            return Suspect(Handle.ADDRESS, address)
        binding, owner, live = self.bindings.users(address).get(mac), self.owner(address), self.roles.live
        tied = proven or bool(binding and binding.confirmed)
        if self.is_shared(mac):
            doubt = SHARED_ADDRESS if self.is_disputed(address, mac) else None if tied else UNBOUND
            # A file may show the same packet on both sides of a router.
            return Suspect(Handle.ADDRESS, address, doubt=doubt if live else None)
        if owner not in (None, mac):
            return self._on_anothers_address(address, mac, announced=bool(binding and binding.announced))
        if not live:
            # Without an announcement, the MAC may be that of a router with one host behind it.
            return Suspect(Handle.DEVICE if binding and binding.announced else Handle.ADDRESS, address, mac)
        if tied or self.roles.leases.get(address) == mac:
            return Suspect(Handle.DEVICE, address, mac)
        if address.version == 4 and (own := self.main_address(mac)) and own.version == 4:
            return Suspect(Handle.DEVICE, own, mac, forges=True)
        return Suspect(Handle.DEVICE, address, mac)

    def _on_anothers_address(self, address: Address, mac: str, announced: bool) -> Suspect:
        own, owner = self.main_address(mac), self.owner(address) or ""
        if own and (own.version == 4 or address.version == 6):
            # The frames fit two stories: this device forges the owner's address, or the owner forges this MAC.
            if self.roles.protection(address) or self.ports.are_apart(mac, owner):
                return Suspect(Handle.DEVICE, own, mac, forges=True)
        elif announced or self.roles.live:
            owners = self.bindings.users(address).get(owner)
            moved = owners and not self.bindings.is_recent(owners.last) and not self.roles.protection(address)
            return Suspect(Handle.DEVICE, address if moved and announced else None, mac, forges=True)
        elif self.is_shared(owner):
            return Suspect(Handle.ADDRESS, address, mac)
        return Suspect(Handle.DEVICE, address, mac, doubt=SHARED_ADDRESS)

    def _from_elsewhere(self, verdict: Verdict) -> Suspect:
        source, mac = verdict.source, verdict.mac
        if mac and not verdict.proven and not self.is_shared(mac) and (own := self.main_address(mac)):
            if source is None:
                # A file must show a real router too, or this MAC may be the router of a one-way mirror.
                if self.bindings.scatters(mac) and (self.roles.live or self.bindings.knows_a_forwarder()):
                    return Suspect(Handle.DEVICE, own if self.roles.live else None, mac, forges=True)
            elif self.roles.live and self.roles.is_home(own):
                return Suspect(Handle.DEVICE, own, mac, forges=True)
        if source is None:
            return Suspect(Handle.CROWD, None)
        return Suspect(Handle.OUTSIDE, source, mac if mac in self.bindings.users(source) else None)

    def _confirmed(self, mac: str, minutes: float = float("inf")) -> list[Binding]:
        now = self.bindings.minute
        return [each for each in self.bindings.of(mac) if each.confirmed and now - each.last <= minutes]

    def _awkwardness(self, address: Address) -> tuple[bool, int, int]:
        return address.is_link_local, address.version, len(self.bindings.users(address))
