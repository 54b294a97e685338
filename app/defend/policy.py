"""Who may be blocked, and by which measure: the narrowest that stops the attack and that no attacker can aim."""

from typing import NamedTuple

from lanwarden.config_values import Address
from lanwarden.defend.measure import Measure
from lanwarden.defend.suspects import Handle, Suspect, Suspects
from lanwarden.detect.verdict import Verdict

INJECTIONS = ("web_xss", "web_sqli")
COMPROMISES = ("bot", "infiltration")
MAX_CLAIMS = 32


class Plan(NamedTuple):
    """Without measures, it is an alert."""

    why: str
    kind: str = ""
    subject: str = ""
    measures: tuple[Measure, ...] = ()
    cuts_off_lan_host: bool = False

    @property
    def id(self) -> str:
        return f"{self.kind} {self.subject}"


def plan(verdict: Verdict, suspect: Suspect, suspects: Suspects) -> Plan:
    source, target, roles = suspect.source, verdict.target, suspects.roles
    if verdict.attack == "dns_tunnel":
        return Plan("A tunnel runs through the resolver, and cutting that off would take the device offline.")
    outward = target is not None and not roles.is_home(target) and source is not None and roles.is_home(source)
    if verdict.attack in INJECTIONS and outward:
        return Plan("Any web page can make a browser send such a request, so the device may be innocent.")
    if suspect.handle is Handle.CROWD:
        return _against_crowd(verdict, suspects)
    if role := protection(suspect, suspects):
        return Plan(f"The source is {role}, so it is never blocked.")
    if suspect.doubt:
        return Plan(suspect.doubt)
    if verdict.attack == "arp_spoof":
        return _against_spoofer(verdict, suspects)
    if verdict.attack in COMPROMISES:
        return _cut_pair(verdict, suspect, suspects)
    if suspect.handle is Handle.DEVICE and suspect.mac:
        why = "The device was blocked by its MAC" + (
            ", and not by the addresses that it forged." if suspect.forges else " and its addresses."
        )
        return Plan(why, "device", suspect.mac, device_measures(suspect.mac, suspects), cuts_off_lan_host=True)
    assert source
    if suspect.handle is Handle.ADDRESS:
        why = "Only the address was blocked, since other devices may share its MAC."
        return Plan(why, "address", str(source), (Measure.address(source),), cuts_off_lan_host=True)
    if verdict.proven:
        why = "The address was blocked: it completed handshakes, so it is not forged."
        return Plan(why, "address", str(source), (Measure.address(source),))
    why = "The address may be forged, so only its new inbound connections were dropped."
    return Plan(why, "inbound", str(source), (Measure.inbound(source),))


def protection(suspect: Suspect, suspects: Suspects) -> str | None:
    role = suspects.roles.protection(suspect.source) if suspect.source else None
    return role or (suspects.protection(suspect.mac) if suspect.mac else None)


def device_measures(mac: str, suspects: Suspects) -> tuple[Measure, ...]:
    own = (address for address in suspects.addresses(mac) if not suspects.roles.protection(address))
    return Measure.mac(mac), *sorted(map(Measure.address, own))


def _against_crowd(verdict: Verdict, suspects: Suspects) -> Plan:
    target, roles = verdict.target, suspects.roles
    if target is None or verdict.protocol is None:
        return Plan("The traffic has no single source, target and protocol to hold it by.")
    if roles.live and not roles.is_home(target):
        return Plan("The flood goes outward from many or forged addresses, so there is no source to block.")
    measure = Measure.flood(target, verdict.protocol, verdict.port)
    why = "The sources are many or forged, so new inbound flows of this kind toward the target were limited."
    return Plan(why, "flood", " ".join(measure.parts), (measure,))


def _against_spoofer(verdict: Verdict, suspects: Suspects) -> Plan:
    mac = verdict.mac
    forged = [each for each in verdict.claimed if each.version == 4 and suspects.owner(each) not in (mac, None)]
    if not mac or not forged:
        return Plan("It is unclear whose the addresses are, and blocking a spoofer outright cuts off its victims.")
    measures = tuple(Measure.arp(mac, address) for address in forged[:MAX_CLAIMS])
    return Plan("The forged ARP was dropped, so that the victims stay online.", "arp", mac, measures)


def _cut_pair(verdict: Verdict, suspect: Suspect, suspects: Suspects) -> Plan:
    source, target = verdict.source, verdict.target
    if source is None or target is None or suspect.forges or (suspect.handle is Handle.OUTSIDE and not verdict.proven):
        return Plan("The connection may be forged, so nothing was cut.")
    device, peer = _victim_and_peer(source, target, suspects)
    warning = f"{device} may be compromised."
    mac = suspects.device_at(target)
    if role := suspects.roles.protection(target) or (mac and suspects.protection(mac)):
        return Plan(f"{warning} {target} is {role}, so nothing was cut.")
    why = f"{warning} Only its traffic with {peer} was cut."
    return Plan(why, "pair", f"{device} {peer}", (Measure.pair(device, peer),))


def _victim_and_peer(source: Address, target: Address, suspects: Suspects) -> tuple[Address, Address]:
    """A shell may be opened from either end; the end at home is the victim."""
    is_home = suspects.roles.is_home
    return (target, source) if is_home(target) and not is_home(source) else (source, target)
