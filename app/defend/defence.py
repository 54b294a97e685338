"""From verdicts to incidents and blocks. It touches no firewall, disk or clock: `now` is any steady time."""

from collections import deque
from dataclasses import replace
from ipaddress import IPv6Network
from random import Random
from typing import NamedTuple

from lanwarden.config import Config
from lanwarden.defend import dac, policy
from lanwarden.defend.blocks import BLOCKING_KINDS, Block, Blocks
from lanwarden.defend.breaker import DEVICES, OPEN_SECONDS, Breaker
from lanwarden.defend.exceptions import Allowed, Expected
from lanwarden.defend.incident import Incident
from lanwarden.defend.incidents import Incidents
from lanwarden.defend.measure import PREFIX_BITS, Measure
from lanwarden.defend.policy import Plan
from lanwarden.defend.roles import Roles
from lanwarden.defend.suspects import Handle, Suspect, Suspects
from lanwarden.detect.recent import Recent
from lanwarden.detect.verdict import Verdict
from lanwarden.durations import spoken
from lanwarden.system.network import NetworkFacts

AUTOMATIC = "lanwarden"
MAX_UNSAVED_DEEDS = 1000
OFFENDERS_PER_PREFIX = 3
FRESH_ATTACK_SECONDS = 5.0  # of silence; a new strike after it opens a new incident
GRACE_SECONDS = 0.5  # packets from before the end of a block may still be on their way through the detector
REMEMBERED = 1024


class Deed(NamedTuple):
    steady_time: float
    who: str
    what: str
    subject: str
    detail: str


class Judgement(NamedTuple):
    incident: Incident
    is_news: bool  # the incident is new, its action has changed, or its source has become known


class Defence:
    def __init__(self, config: Config, facts: NetworkFacts | None, dice: Random) -> None:
        self.config, self.facts = config, facts
        self.blocks, self.incidents, self.breaker = Blocks(), Incidents(), Breaker()
        self.suspects = Suspects(Roles(config, facts))
        self.allowlist: dict[str, Allowed] = {}
        self.expected: dict[tuple[str, str], Expected] = {}
        self.paused_until = float("-inf")
        self.deeds: deque[Deed] = deque(maxlen=MAX_UNSAVED_DEEDS)
        self.released: deque[Block] = deque(maxlen=REMEMBERED)  # whose evidence the detector should forget
        self.answered: Recent[str, float] = Recent(REMEMBERED)  # when a blocked source last got a reply
        self._released_at: Recent[str, float] = Recent(REMEMBERED)
        self._offenders: Recent[IPv6Network, dict[str, None]] = Recent(REMEMBERED)
        self._dice = dice

    def judge(self, verdict: Verdict, now: float) -> Judgement | None:
        """None for a verdict that the owner expects or has turned off, or that a block itself brought about."""
        self.expire(now)
        if self.config.actions[verdict.attack] == "off":
            return None
        suspect = self.suspects.identify(verdict, now)
        names = [str(name) for name in (suspect.mac, suspect.source) if name] or [str(verdict.target)]
        if any((name, verdict.attack) in self.expected or self._just_released(name, now) for name in names):
            return None
        key = names[0] if suspect.handle is not Handle.CROWD else f"toward {verdict.target}", verdict.attack
        earlier = self.incidents.find(key, now)
        forgeable = suspect.doubt or (suspect.handle is Handle.OUTSIDE and not verdict.proven)
        if pooled := earlier is None and forgeable and not self.incidents.admits_forgeable(now):
            key = "many", verdict.attack
            earlier = self.incidents.find(key, now)
        block = self._covering(verdict, suspect)
        if block and self.suspects.roles.live and self.is_enforced(block, now):
            if verdict.answered and now - block.steady_start > FRESH_ATTACK_SECONDS:
                self.answered.put(block.id, now)
            if earlier is None and not verdict.answered:
                return None

        plan = self._plan(verdict, suspect, now, covered=block is not None)
        if not plan.measures:
            block = None
            for kind in BLOCKING_KINDS:
                self._restart_quiet(f"{kind} {names[0]}", now)
        elif block := self.blocks.active.get(plan.id) or (block if plan.kind != "arp" else None):
            self._widen(block, plan)
        else:
            if earlier and earlier.action != "alert" and not pooled:
                earlier = self.incidents.find(key, now, FRESH_ATTACK_SECONDS)
            block = self._strike(plan, verdict, suspect, earlier.id if earlier else self.incidents.next_id, now)
        why = plan.why if block is None or block.id == plan.id else "The source was already blocked."
        if earlier and block and block.id != plan.id and earlier.action == block.action:
            why = earlier.why
        told = Suspect(Handle.CROWD, None) if pooled else suspect
        incident = self.incidents.record(key, earlier, _incident(verdict, told, block, why), now)
        return Judgement(
            incident, not earlier or (earlier.action, earlier.source) != (incident.action, incident.source)
        )

    def impose(self, block: Block) -> None:
        self.blocks.put(block)
        if block.kind == "device":
            self.suspects.pin(block.subject, block.steady_end - block.steady_start)

    def expire(self, now: float) -> None:
        for block in self.blocks.expire(now):
            self._release(block, block.steady_end)
            self.deeds.append(Deed(block.steady_end, AUTOMATIC, "expire", block.label, ""))

    def lift(self, block: Block, now: float, who: str, detail: str = "") -> None:
        """End a block early, and forgive its strike."""
        self._release(self.blocks.remove(block.id), now)
        if block.attack and (strikes := self.blocks.strikes.get(block.id)):
            self.blocks.strikes.put(block.id, dac.forgive(strikes, now))
        for name in (block.mac, block.source, f"toward {block.target}"):
            self.incidents.close(name or "")
        self.deeds.append(Deed(now, who, "unblock", block.label, detail))

    def is_enforced(self, block: Block, now: float) -> bool:
        return now >= self.paused_until and (self.config.mode == "protect" or block.attack is None)

    def update_roles(self) -> None:
        self.suspects.set_roles(Roles(self.config, self.facts, self.allowlist.values()))

    def _plan(self, verdict: Verdict, suspect: Suspect, now: float, covered: bool) -> Plan:
        if self.config.mode != "protect":
            return Plan("Lanwarden is in observe mode, so it only alerts.")
        if now < self.paused_until:
            return Plan("Protection was paused.")
        if self.config.actions[verdict.attack] != "block":
            compromise = "The device may be compromised. " if verdict.attack in policy.COMPROMISES else ""
            return Plan(f"{compromise}This class is set to alert only.")
        if not verdict.certain:
            return Plan("The model was not sure enough to block.")
        plan = policy.plan(verdict, suspect, self.suspects)
        if covered or not plan.measures or plan.id in self.blocks.active:
            return plan
        if plan.cuts_off_lan_host and not verdict.proven and self.breaker.seconds_left(now):
            return Plan("Many devices were blocked at once, so blocks on evidence that can be forged are suspended.")
        if not self.blocks.has_room(plan.kind):
            return Plan("The list of blocks is full.")
        return self._widened_to_prefix(plan, suspect)

    def _covering(self, verdict: Verdict, suspect: Suspect) -> Block | None:
        """The block that already stops everything from this source."""
        ids = [f"device {verdict.mac}", f"address {suspect.source}"]
        if suspect.source and suspect.source.version == 6:
            ids.append(f"prefix {IPv6Network((suspect.source, PREFIX_BITS), strict=False)}")
        return next(filter(None, map(self.blocks.active.get, ids)), None)

    def _widened_to_prefix(self, plan: Plan, suspect: Suspect) -> Plan:
        source = suspect.source
        if not (suspect.handle is Handle.OUTSIDE and plan.kind == "address" and source and source.version == 6):
            return plan
        prefix = IPv6Network((source, PREFIX_BITS), strict=False)
        # Only those whose strike stands: one that the owner forgave says nothing against its neighbours.
        earlier = self._offenders.get(prefix, {})
        offenders = {each: None for each in earlier if each in self.blocks.strikes and self.blocks.strikes[each].count}
        offenders = dict.fromkeys([*offenders, plan.id][-OFFENDERS_PER_PREFIX - 1 :])
        self._offenders.put(prefix, offenders)
        if len(offenders) < OFFENDERS_PER_PREFIX or self.suspects.roles.guards_part_of(prefix):
            return plan
        why = f"Several addresses in {prefix} attacked, so all of it was blocked."
        return Plan(why, "prefix", str(prefix), (Measure.prefix(source),))

    def _strike(self, plan: Plan, verdict: Verdict, suspect: Suspect, incident_id: int, now: float) -> Block:
        base, cap = self.config.block_base, self.config.block_max
        earlier = self.blocks.strikes.get(plan.id)
        if earlier is None and plan.kind == "inbound":  # never the other way: forged strikes must not lengthen a block
            earlier = self.blocks.strikes.get(f"address {plan.subject}")
        strikes = dac.strike(earlier, now, self._dice, base, cap)
        self.blocks.strikes.put(plan.id, strikes)
        source = plan.subject if plan.kind == "prefix" else _text(suspect.source)
        mac = (
            self.suspects.owner(suspect.source) if suspect.handle is Handle.ADDRESS and suspect.source else suspect.mac
        )
        block = Block(
            id=plan.id,
            kind=plan.kind,
            source=source,
            mac=mac,
            target=_text(verdict.target),
            measures=plan.measures,
            attack=verdict.attack,
            incident_id=incident_id,
            reason=verdict.reason,
            strikes=strikes.count,
            steady_start=now,
            steady_end=now + strikes.delay,
        )
        self.impose(block)
        detail = f"{verdict.attack}, for {spoken(strikes.delay)}"
        self.deeds.append(Deed(now, AUTOMATIC, block.action, block.label, detail))
        if plan.cuts_off_lan_host and self.breaker.count(plan.subject, now):
            detail = f"{DEVICES} devices were blocked within a minute; suspended for {spoken(OPEN_SECONDS)}"
            self.deeds.append(Deed(now, AUTOMATIC, "breaker", "LAN blocks on forgeable evidence", detail))
        return block

    def _widen(self, block: Block, plan: Plan) -> None:
        """A spoofer may turn to further victims."""
        if block.kind == "arp" and not set(plan.measures) <= set(block.measures):
            measures = tuple(dict.fromkeys((*block.measures, *plan.measures)))
            self.blocks.put(replace(block, measures=measures[: 8 * policy.MAX_CLAIMS]))

    def _restart_quiet(self, block_id: str, now: float) -> None:
        strikes = self.blocks.strikes.get(block_id)
        if strikes and now - strikes.steady_quiet > FRESH_ATTACK_SECONDS:
            self.blocks.strikes.put(block_id, dac.fade(strikes, now))

    def _release(self, block: Block, now: float) -> None:
        if self.suspects.roles.live:
            self.released.append(block)
            for name in (block.mac, block.source):
                self._released_at.put(name or "", now)

    def _just_released(self, name: str, now: float) -> bool:
        return name in self._released_at and now - self._released_at[name] < GRACE_SECONDS


def _incident(verdict: Verdict, suspect: Suspect, block: Block | None, why: str) -> Incident:
    return Incident(
        id=0,
        time=verdict.time,
        last_time=verdict.time,
        source=suspect.source,
        mac=suspect.mac,
        target=verdict.target,
        attack=verdict.attack,
        confidence=verdict.confidence,
        action=block.action if block else "alert",
        seconds=round(block.steady_end - block.steady_start) if block else None,
        reason=verdict.reason,
        why=why,
        protocol=verdict.protocol,
        port=verdict.port,
        evidence=verdict.sample,
    )


def _text(value: object) -> str | None:
    return None if value is None else str(value)
