"""Turns ruleset.nft, measures and network facts into nft's language, and its listings back. It runs nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from ipaddress import IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

from lanwarden.config_values import Listen
from lanwarden.defend.measure import Kind, Measure
from lanwarden.system.network import NetworkFacts

DEFINITION = Path(__file__).with_name("ruleset.nft")
INET, BRIDGE = "inet", "bridge"
DHCP_PORTS = (67, 547)
MAX_GUARDED_LEASES = 512  # they have to fit one request to a remote router

_UNVERSIONED_SETS = {Kind.MAC: "mac", Kind.ARP: "claim"}
_KINDS = {kind.value: kind for kind in Kind} | {"claim": Kind.ARP, "port": Kind.FLOOD}
_LISTED_SET = re.compile(r"^\tset (\w+) \{\n[^}]*?elements = \{([^}]*)\}", re.MULTILINE)
_LISTED_ELEMENT = re.compile(r"([0-9a-f:.]+(?: \. [0-9a-f:.]+)*) [^,]*?counter packets (\d+)")


class Element(NamedTuple):
    set: str
    value: str


def element(measure: Measure) -> Element:
    if measure.kind in _UNVERSIONED_SETS:
        return Element(_UNVERSIONED_SETS[measure.kind], " . ".join(measure.parts))
    stem = "port" if len(measure.parts) == 3 else measure.kind
    version = 6 if ":" in measure.parts[0] else 4
    return Element(f"{stem}{version}", " . ".join(map(_in_full, measure.parts)))


def measure_of(listed: Element) -> Measure:
    return Measure.parse(" ".join([_KINDS[listed.set.rstrip("46")], *listed.value.split(" . ")]))


def context(facts: NetworkFacts, dashboard: Sequence[Listen]) -> frozenset[Element]:
    """The elements without a timeout, which say what a blocked device may still do."""
    elements = {Element("lan", f'"{facts.lan_device}"')} if facts.lan_device else set()
    elements |= {Element("service", str(port)) for port in (*DHCP_PORTS, *(listen.port for listen in dashboard))}
    for listen in dashboard:
        bound = ip_address(listen.address)
        for address in facts.lan_addresses if bound.is_unspecified else [bound]:
            elements.add(Element(f"dashboard{address.version}", f"{_in_full(str(address))} . {listen.port}"))
    for address in facts.protected:
        if address.version == 4:
            elements |= {Element("server4", str(address)), Element("taken4", str(address))}
        else:
            elements.add(Element("taken6", f"0x{int(address):032x}"))
    for lease in [each for each in facts.leases if each.mac and each.address.version == 4][:MAX_GUARDED_LEASES]:
        elements |= {Element("lease", f"{lease.mac} . {lease.address}"), Element("taken4", str(lease.address))}
    return frozenset(elements)


def removal(family: str, table: str) -> str:
    """Deleting what is absent fails, so this and `changes` add it first."""
    return f"table {family} {table}\ndelete table {family} {table}\n"


def fresh_table(family: str, table: str) -> str:
    return f"{removal(family, table)}table {family} {table} {{\n{_body(family)}}}\n"


def new_context(family: str, table: str, elements: Iterable[Element]) -> str:
    flushes = "".join(f"flush set {family} {table} {name}\n" for name, timed in sets(family).items() if not timed)
    return flushes + _commands("add", family, table, elements)


def additions(family: str, table: str, seconds: Mapping[Element, int]) -> str:
    timed = (Element(name, f"{value} timeout {left}s") for (name, value), left in seconds.items())
    return _commands("add", family, table, timed)


def changes(family: str, table: str, seconds: Mapping[Element, int], lifted: Iterable[Element]) -> str:
    """Older kernels keep the old timeout when an element is added again, so it is deleted first."""
    stale = [*seconds, *lifted]
    clearing = _commands("add", family, table, stale) + _commands("delete", family, table, stale)
    return clearing + additions(family, table, seconds)


def counters(listing: str) -> Iterator[tuple[Element, int]]:
    """Read `nft -nn list table`. Its JSON form is slower, and leaves out the counter that follows a limit."""
    for name, elements in _LISTED_SET.findall(listing):
        for value, packets in _LISTED_ELEMENT.findall(elements):
            yield Element(name, value), int(packets)


def _commands(verb: str, family: str, table: str, elements: Iterable[Element]) -> str:
    values = defaultdict(list)
    for name, value in elements:
        values[name].append(value)
    return "".join(
        f"{verb} element {family} {table} {name} {{ {', '.join(values[name])} }}\n"
        for name in sets(family)
        if name in values
    )


def _in_full(part: str) -> str:
    """One spelling per IPv6 address, which the router's agent can check and compare."""
    return IPv6Address(part).packed.hex(":", 2) if ":" in part else part


@cache
def _body(family: str) -> str:
    _, *parts = re.split(r"^#: (.*)\n", DEFINITION.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return "".join(text for families, text in zip(parts[::2], parts[1::2], strict=True) if family in families.split())


@cache
def sets(family: str) -> dict[str, bool]:
    """Whether each set of a family's table has timeouts."""
    return {name: "timeout" in rest for name, rest in re.findall(r"^set (\w+) (.*)", _body(family), re.MULTILINE)}
