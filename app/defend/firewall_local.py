"""Our tables in this machine's kernel, driven by the nft and conntrack programs."""

import re
import shutil
import socket
import subprocess
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from lanwarden.defend import ruleset
from lanwarden.defend.firewall_tables import Abilities, FirewallError
from lanwarden.defend.measure import Kind, Measure
from lanwarden.defend.ruleset import BRIDGE, INET, Element

COMMAND_SECONDS = 30
_FLOW_ENDS = re.compile(r" src=(\S+) .* src=(\S+) ")


class LocalTables:
    capacity = 50_000

    def __init__(self, name: str) -> None:
        self._name = name
        self._families = [INET]

    def load(self, context: Collection[Element], seconds: Mapping[Measure, int]) -> Abilities:
        elements = _elements(seconds)

        def load_family(family: str) -> None:
            _apply(
                ruleset.fresh_table(family, self._name),
                ruleset.new_context(family, self._name, context),
                ruleset.additions(family, self._name, elements),
            )

        load_family(INET)
        self._families = [INET]
        with suppress(FirewallError):
            load_family(BRIDGE)
            self._families.append(BRIDGE)
        _end_connections(seconds)
        return Abilities(bridge=BRIDGE in self._families, conntrack=bool(shutil.which("conntrack")))

    def describe(self, context: Collection[Element]) -> None:
        _apply(*(ruleset.new_context(family, self._name, context) for family in self._families))

    def change(self, seconds: Mapping[Measure, int], lifted: Collection[Measure]) -> None:
        added, deleted = _elements(seconds), [ruleset.element(measure) for measure in lifted]
        _apply(*(ruleset.changes(family, self._name, added, deleted) for family in self._families))
        _end_connections(seconds)

    def intact(self) -> bool:
        try:
            chains = (("list", "chain", family, self._name, "prerouting") for family in self._families)
            return all("jump from_blocked" in _nft("--terse", *chain) for chain in chains)
        except FirewallError:
            return False

    def counters(self) -> dict[Element, int]:
        listings = {
            each: dict(ruleset.counters(_nft("-nn", "list", "table", each, self._name))) for each in self._families
        }
        totals = {}
        for element in set().union(*listings.values()):
            holders = [listed for family, listed in listings.items() if element.set in ruleset.sets(family)]
            if all(element in listed for listed in holders):
                totals[element] = sum(listed[element] for listed in holders)
        return totals

    def router(self) -> None:
        return None

    def remove(self) -> None:
        _apply(*(ruleset.removal(family, self._name) for family in self._families))

    def close(self) -> None:
        pass


def _elements(seconds: Mapping[Measure, int]) -> dict[Element, int]:
    return {ruleset.element(measure): left for measure, left in seconds.items()}


def _apply(*scripts: str) -> None:
    _nft("--file", "-", script="".join(scripts))


def _nft(*arguments: str, script: str = "") -> str:
    try:
        done = _run("nft", *arguments, script=script)
    except FileNotFoundError:
        raise FirewallError("The nft program is missing; install the nftables package.") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FirewallError(f"nft did not run ({error}); check free memory and the nftables package.") from None
    if "not permitted" in done.stderr:
        raise FirewallError("Changing the firewall is not permitted; run Lanwarden as root.")
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0].rpartition("Error: ")[2][:120] or f"status {done.returncode}"
        raise FirewallError(f"nft failed ({cause}); check the nftables package and its kernel modules.")
    return done.stdout


def _end_connections(measures: Iterable[Measure]) -> None:
    """Offloaded flows pass no rule until their conntrack entries are gone.

    A flow's true ends, whatever NAT did, are the source of its first packet and the source of its replies.
    """
    blocked: set[tuple[bytes, ...]] = set()  # an address, a prefix's eight bytes, or a pair
    families = set()
    for kind, parts in measures:
        if kind in (Kind.ADDRESS, Kind.PREFIX, Kind.PAIR):
            ends = tuple(_packed(part)[: 8 if kind is Kind.PREFIX else None] for part in parts)
            blocked |= {ends, ends[::-1]}
            families.add("ipv6" if ":" in parts[0] else "ipv4")
    selectors: set[tuple[str, ...]] = set()
    with suppress(OSError, subprocess.TimeoutExpired):  # the rules alone stop every flow that is not offloaded
        for family in families:
            for caller, answerer in set(_FLOW_ENDS.findall(_run("conntrack", "-L", "-f", family).stdout)):
                first, second = _packed(caller), _packed(answerer)
                if (first, second) in blocked:
                    selectors.add(("--orig-src", caller, "--reply-src", answerer))
                for flag, text, end in (("--orig-src", caller, first), ("--reply-src", answerer, second)):
                    if (end,) in blocked or (end[:8],) in blocked:
                        selectors.add((flag, text))
        for selector in selectors:
            _run("conntrack", "-D", *selector)  # exits 1 when the flows ended meanwhile


def _packed(address: str) -> bytes:
    return socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)


def _run(*command: str, script: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=script, capture_output=True, text=True, timeout=COMMAND_SECONDS)
