"""Is it working? These checks only read, so the sensor can run them for every status."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from lanwarden.config import Config
from lanwarden.defend.firewall import FirewallState
from lanwarden.durations import DAY
from lanwarden.system import kernel, openwrt
from lanwarden.system.network import NetworkFacts

OK, WARNING, PROBLEM = "ok", "warning", "problem"
FIREWALL_CONFIG = Path("/etc/config/firewall")
EARLIEST_TIME = 1_767_225_600  # 2026, before any release
ENOUGH_PACKETS = 100  # for a share to mean something; a quiet LAN is mostly switches talking
MOST_UNDECODED, MOST_ONE_WAY = 0.25, 0.5
LEAST_FREE_MB = 2


class Check(NamedTuple):
    name: str
    level: str
    message: str
    fix: str = ""


class Traffic(NamedTuple):
    """What the capture saw lately."""

    seconds: float
    packets: int
    undecoded: int  # neither IP nor ARP
    one_way_share: float | None  # of TCP connections; None without enough of them


def health(facts: NetworkFacts, config: Config, firewall: FirewallState, traffic: Traffic) -> list[Check]:
    return [*capture_checks(facts, traffic), *firewall_checks(firewall), *system_checks(facts, config)]


def capture_checks(facts: NetworkFacts, traffic: Traffic) -> list[Check]:
    if not traffic.packets:
        message = f"No packet arrived on {facts.interface} in {traffic.seconds:.0f} s."
        return [Check("packets", WARNING, message, "Unless the network is idle, check option interface and the cable.")]
    arrived = f"{traffic.packets:,} packets arrived on {facts.interface} in {traffic.seconds:.0f} s."
    return [Check("packets", OK, arrived), _directions(traffic.one_way_share), _decoding(traffic)]


def firewall_checks(state: FirewallState) -> list[Check]:
    if state.error:
        return [from_error("firewall", PROBLEM, state.error)]
    checks = [from_error("firewall", WARNING, warning) for warning in state.warnings]
    if state.failed:
        message = f"{len(state.failed)} of the firewall's measures failed. {next(iter(state.failed.values()))}"
        checks.append(Check("firewall", WARNING, message, "See `lanwarden blocked`, and unblock what cannot apply."))
    return checks or [Check("firewall", OK, "The firewall takes blocks.")]


def system_checks(facts: NetworkFacts, config: Config) -> list[Check]:
    return [_placement(facts, config), _offloading(config), _clock(), _disk(config)]


def from_error(name: str, level: str, error: str) -> Check:
    """Our error messages read "cause; fix"."""
    cause, _, fix = error.rpartition("; ")
    return Check(name, level, f"{cause}.", fix[0].upper() + fix[1:]) if cause and fix else Check(name, level, error)


def _directions(one_way_share: float | None) -> Check:
    if one_way_share is None:
        return Check("directions", OK, "Too few TCP connections yet to tell whether both directions are seen.")
    message = f"{one_way_share:.0%} of TCP connections are seen in one direction only."
    if one_way_share > MOST_ONE_WAY:
        return Check("directions", WARNING, message, "Mirror both ingress and egress of the router's port.")
    return Check("directions", OK, message)


def _decoding(traffic: Traffic) -> Check:
    share = traffic.undecoded / traffic.packets
    message = f"{share:.0%} of the frames are neither IP nor ARP."
    if share > MOST_UNDECODED and traffic.undecoded >= ENOUGH_PACKETS:
        return Check(
            "decoding", WARNING, message, "Capture on the LAN bridge or a plain mirror, not below a switch chip."
        )
    return Check("decoding", OK, message)


def _placement(facts: NetworkFacts, config: Config) -> Check:
    if config.router:
        return Check("placement", OK, "Blocks go to the remote router.")
    if facts.is_router:
        return Check("placement", OK, "This machine routes the LAN and blocks by itself.")
    fix = "Install lanwarden-agent on the router and set option router"
    if len(kernel.bridge_members(facts.interface)) > 1:
        return Check("placement", WARNING, f"Blocks stop only what crosses the bridge {facts.interface}.", f"{fix}.")
    message = f"The LAN's traffic on {facts.interface} does not pass this machine, so blocks protect only this machine."
    return Check("placement", PROBLEM if config.mode == "protect" else WARNING, message, f"{fix}.")


def _offloading(config: Config) -> Check:
    """Since 24.10, software offloading starts at the LAN bridge, where packets are still captured."""
    for section in [] if config.router else openwrt.parse_config(kernel.read_text(FIREWALL_CONFIG)):
        if section.type == "defaults" and all(map(section.is_on, ("flow_offloading", "flow_offloading_hw"))):
            fix = "Run `uci set firewall.@defaults[0].flow_offloading_hw=0; uci commit firewall; fw4 restart`."
            return Check("offloading", WARNING, "Hardware flow offloading hides established connections.", fix)
    return Check("offloading", OK, "No flow offloading is set to hide traffic.")


def _clock() -> Check:
    reads = f"The clock reads {time.strftime('%Y-%m-%d %H:%M')}"
    if not EARLIEST_TIME < time.time() < EARLIEST_TIME + 30 * 365 * DAY:
        return Check("clock", WARNING, f"{reads}, so history gets wrong dates.", "Turn on NTP, or set the date.")
    return Check("clock", OK, f"{reads}.")


def _disk(config: Config) -> Check:
    fix = "Free some space, lower database_mb, or set state_dir to a USB disk."
    try:
        folder = next(each for each in (config.state_dir, *config.state_dir.parents) if each.exists())
        free = shutil.disk_usage(folder).free >> 20
    except OSError as error:
        return Check("disk", PROBLEM, f"Cannot read {config.state_dir}: {error.strerror}.", "Check option state_dir.")
    level = PROBLEM if free < LEAST_FREE_MB else WARNING if free < config.database_mb else OK
    return Check("disk", level, f"{free:,} MB are free for {config.state_dir}.", "" if level == OK else fix)
