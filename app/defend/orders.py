"""What the owner can order. Each returns a sentence of confirmation, or raises a UserError that says why not."""

from collections.abc import Iterator
from dataclasses import replace
from ipaddress import ip_address, ip_network

from lanwarden import config_values
from lanwarden.config_values import Address, Network
from lanwarden.defend import policy
from lanwarden.defend.blocks import Block
from lanwarden.defend.defence import AUTOMATIC, Deed, Defence
from lanwarden.defend.exceptions import MAX_EXCEPTIONS, Allowed, Expected
from lanwarden.defend.measure import Measure
from lanwarden.durations import DAY, YEAR, spoken
from lanwarden.errors import UserError

LONGEST_BLOCK = YEAR
LONGEST_PAUSE = 7 * DAY


class Orders:
    def __init__(self, defence: Defence, now: float, who: str) -> None:
        self._defence, self._now, self._who = defence, now, who
        self._suspects, self._blocks = defence.suspects, defence.blocks

    def block(self, subject: str, seconds: int) -> str:
        if not 1 <= seconds <= LONGEST_BLOCK:
            raise UserError(f"A block lasts from 1 s to {spoken(LONGEST_BLOCK)}; choose a time in that range.")
        source, mac = self._host(subject)
        role = (source and self._suspects.roles.protection(source)) or (mac and self._suspects.protection(mac))
        if role:
            raise UserError(f"{source or mac} is {role} and cannot be blocked; see `lanwarden allow`.")
        if mac:
            kind, name, measures = "device", mac, policy.device_measures(mac, self._suspects)
        else:
            assert source
            kind, name, measures = "address", str(source), (Measure.address(source),)
        if not self._blocks.has_room(kind):
            raise UserError("The list of blocks is full; lift some first.")
        shown, now = str(source) if source else None, self._now
        reason = "Blocked by hand."
        self._defence.impose(
            Block(f"{kind} {name}", kind, shown, mac, None, measures, None, None, reason, 0, now, now + seconds)
        )
        self._note("block", shown or name, f"for {spoken(seconds)}")
        paused = " once the pause ends" if now < self._defence.paused_until else ""
        return f"Blocked {shown or name} for {spoken(seconds)}{paused}."

    def unblock(self, subject: str) -> str:
        chosen = self._blocks.active.get(subject)
        if chosen is None and " " in subject.strip():
            raise UserError("That block has already ended.")
        blocks = [chosen] if chosen else list(self._blocks_on(_entry(subject)))
        if not blocks:
            raise UserError(f"{_text(_entry(subject))} is not blocked; `lanwarden blocked` lists what is.")
        for block in blocks:
            self._defence.lift(block, self._now, self._who)
        return f"Unblocked {chosen.label if chosen else _text(_entry(subject))}."

    def allow(self, subject: str, wall: float) -> str:
        entry = _entry(subject)
        text, mac = _text(entry), None
        if not isinstance(entry, str) and entry.num_addresses == 1:
            blocked = (each.mac for each in self._blocks_on(entry) if each.kind == "device" and each.source == text)
            mac = next(blocked, None) or self._suspects.device_at(entry[0])
        if text not in self._defence.allowlist and len(self._defence.allowlist) >= MAX_EXCEPTIONS:
            raise UserError(f"The allowlist is full at {MAX_EXCEPTIONS:,} entries; remove some or use a prefix.")
        self._defence.allowlist[text] = Allowed(text, mac, wall)
        self._defence.update_roles()
        self._note("allow", text)
        self.review()
        return f"{text} will never be blocked."

    def disallow(self, subject: str) -> str:
        entry = _entry(subject)
        if not self._defence.allowlist.pop(text := _text(entry), None):
            where = "the config's allow option; remove it there" if entry in self._defence.config.allow else ""
            raise UserError(f"{text} is in {where}." if where else f"{text} is not allowed; see `lanwarden allow`.")
        self._defence.update_roles()
        self._note("disallow", text)
        return f"{text} is no longer on the allowlist."

    def expect(self, device: str, attack: str, was_blocked: bool, wall: float) -> str:
        """`was_blocked` is for an incident that a block of another class may have covered."""
        if len(self._defence.expected) >= MAX_EXCEPTIONS:
            raise UserError(f"There are already {MAX_EXCEPTIONS:,} expected cases; remove some first.")
        self._defence.expected[device, attack] = Expected(device, attack, wall)
        self._note("expect", device, attack)
        for block in list(self._blocks.active.values()):
            names = (block.target,) if block.kind == "flood" else (block.device, block.source)
            if (
                device in names
                and block.attack
                and (block.attack == attack or (was_blocked and block.action == "block"))
            ):
                self._defence.lift(block, self._now, self._who, "expected")
        return f"{attack} is now expected of {device}."

    def unexpect(self, device: str, attack: str) -> str:
        if not self._defence.expected.pop((device, attack), None):
            raise UserError("That was not marked as expected.")
        self._note("unexpect", device, attack)
        return f"{attack} from {device} is reported again."

    def pause(self, seconds: int) -> str:
        if not 0 <= seconds <= LONGEST_PAUSE:
            raise UserError(f"A pause lasts at most {spoken(LONGEST_PAUSE)}; for longer, set mode to observe.")
        self._defence.paused_until = self._now + seconds
        if not seconds:
            self._defence.breaker.reset()
            self._note("resume", "protection")
            return "Protection has resumed."
        self._note("pause", "protection", f"for {spoken(seconds)}")
        return f"Protection is paused for {spoken(seconds)}."

    def review(self) -> None:
        """Lift what may no longer be blocked."""
        for block in list(self._blocks.active.values()):
            if role := self._protection(block):
                self._defence.lift(block, self._now, self._who, f"it is {role}")

    def follow_addresses(self) -> None:
        """A block goes with a device to its new addresses, and never stays on one that another device has taken."""
        for block in [each for each in self._blocks.active.values() if each.mac]:
            assert block.mac
            if block.kind == "device":
                kept = (each for each in block.measures[1:] if not self._is_anothers(each.parts[0], block.mac))
                own = policy.device_measures(block.mac, self._suspects)
                measures = tuple(dict.fromkeys((*own, *kept)))[: 2 * policy.MAX_CLAIMS]
                if set(measures) != set(block.measures):
                    self._blocks.put(replace(block, measures=measures))
            elif block.kind in ("address", "pair") and block.attack and self._is_anothers(block.source, block.mac):
                self._defence.lift(block, self._now, AUTOMATIC, "another device has the address now")

    def _is_anothers(self, address: str | None, mac: str) -> bool:
        return address is not None and self._suspects.is_disputed(ip_address(address), mac)

    def _protection(self, block: Block) -> str | None:
        roles = self._suspects.roles
        if block.kind == "flood":
            return None
        if block.kind == "prefix":
            return "partly protected" if roles.guards_part_of(ip_network(block.subject)) else None
        addresses = map(ip_address, block.addresses)
        role = next(filter(None, map(roles.protection, addresses)), None)
        return role or (self._suspects.protection(block.device) if block.device else None)

    def _host(self, subject: str) -> tuple[Address | None, str | None]:
        entry = _entry(subject)
        if isinstance(entry, str):
            if int(entry[:2], 16) & 1:
                raise UserError(f"{entry} is a group of devices; give one device's MAC.")
            return self._suspects.main_address(entry), entry
        if entry.num_addresses > 1:
            raise UserError(f"{entry} is a whole network; give one address or MAC.")
        if entry[0].is_loopback:
            raise UserError(f"{entry[0]} is this machine and cannot be blocked; give another address.")
        return entry[0], self._suspects.device_at(entry[0])

    def _blocks_on(self, entry: Network | str) -> Iterator[Block]:
        for block in list(self._blocks.active.values()):
            if isinstance(entry, str):
                if block.device == entry:
                    yield block
                continue
            names = (block.source, *block.addresses)
            if any(name and ip_network(name).overlaps(entry) for name in names):
                yield block

    def _note(self, what: str, subject: str, detail: str = "") -> None:
        self._defence.deeds.append(Deed(self._now, self._who, what, subject, detail))


def _entry(subject: str) -> Network | str:
    try:
        entry = config_values.network_or_mac(subject.strip().strip("[]"))
    except ValueError as expected:
        raise UserError(f"Cannot use {subject[:60]!r}; give {expected}.") from None
    if isinstance(entry, str) or entry.version == 4 or entry.num_addresses > 1:
        return entry
    return ip_network(entry[0].ipv4_mapped or entry[0])


def _text(entry: Network | str) -> str:
    return str(entry if isinstance(entry, str) or entry.num_addresses > 1 else entry[0])
