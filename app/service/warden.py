"""Ties the defence to the firewall and the store."""

import logging
import socket
import threading
from collections import deque
from dataclasses import replace
from functools import partial
from random import SystemRandom

from sqlite_utils import Database

from lanwarden.cli import printable
from lanwarden.config import Config
from lanwarden.defend.defence import AUTOMATIC, Defence, Judgement
from lanwarden.defend.firewall import Firewall
from lanwarden.defend.incident import Incident
from lanwarden.defend.incidents import shifted
from lanwarden.defend.measure import Measure
from lanwarden.defend.orders import Orders
from lanwarden.detect.recent import Recent
from lanwarden.errors import UserError
from lanwarden.store.clock import Clock
from lanwarden.store.records import Records, Row, shift_times, trim, write_records
from lanwarden.store.standing import Standing
from lanwarden.store.store import Store
from lanwarden.system.network import NetworkFacts

MAX_UNSAVED = 1000  # incidents, and as many deeds, wait for a disk that does not take them
NEVER = -1e18

log = logging.getLogger(__name__)


class Warden:
    """`lock` guards the defence, and is never held across a write to disk."""

    def __init__(self, config: Config, facts: NetworkFacts | None, store: Store, firewall: Firewall) -> None:
        self.lock = threading.RLock()
        self.store, self.firewall = store, firewall
        self.defence = Defence(config, facts, SystemRandom())
        self.needs_saving = threading.Event()
        self._saving = threading.RLock()
        self._saved = store.load()
        self.clock = Clock(self._saved.anchor)
        self.started = self.clock.now()
        self._incidents: Recent[int, Incident] = Recent(MAX_UNSAVED)
        self._urgent: set[int] = set()
        self._history: deque[Row] = deque(maxlen=MAX_UNSAVED)
        self._unlogged: deque[Incident] = deque(maxlen=MAX_UNSAVED)
        self._enforced: object = None
        self._restore(self._saved)

    def note(self, judgement: Judgement) -> None:
        """An incident that goes on is written each time its count doubles, which spares the flash."""
        incident = judgement.incident
        self._incidents.put(incident.id, incident)
        if judgement.is_news:
            self._unlogged.append(incident)
        if (judgement.is_news or incident.count.bit_count() == 1) and len(self._urgent) < MAX_UNSAVED:
            self._urgent.add(incident.id)
            self.needs_saving.set()

    def enforce(self) -> None:
        """Tell the firewall what should be in force now. It never waits."""
        with self.lock:
            defence, now = self.defence, self.clock.now()
            defence.expire(now)
            situation = defence.blocks.revision, defence.config.mode, now < defence.paused_until, id(self.firewall)
            if situation == self._enforced:
                return
            self._enforced = situation
            ends: dict[Measure, float] = {}
            for block in defence.blocks.active.values():
                if defence.is_enforced(block, now):
                    end = self.clock.monotonic(block.steady_end)
                    for measure in block.measures:
                        ends[measure] = max(end, ends.get(measure, end))
            self.firewall.enforce(ends)
            self.needs_saving.set()

    def replace_firewall(self, firewall: Firewall) -> None:
        old, self.firewall = self.firewall, firewall
        old.enforce({})
        old.close()

    def orders(self, who: str) -> Orders:
        return Orders(self.defence, self.clock.now(), who)

    def adopt(self, config: Config, facts: NetworkFacts | None) -> None:
        with self.lock:
            self.defence.config, self.defence.facts = config, facts
            self.defence.update_roles()
            self.orders(AUTOMATIC).review()
            self.enforce()

    def save(self, routine: Records | None = None) -> bool:
        """Write what is urgent, or with `routine` everything. Whether blocks and exceptions are now safe on disk."""
        with self._saving:
            with self.lock:
                standing = self._standing()
                due = [each for each in self._incidents.values() if routine is not None or each.id in self._urgent]
                self._urgent = set()
            self._tell()
            records = replace(routine or Records(), incidents=due, history=list(self._history))
            last_error = self.store.error
            safe, recorded = self.store.save(standing, partial(self._record, records) if records else None)
            if self.store.error != last_error:
                log.log(logging.ERROR if self.store.error else logging.INFO, self.store.error or "Saving works again.")
            with self.lock:
                if not recorded:
                    self._urgent.update(each.id for each in due)
                    return safe
                self._history.clear()
                for incident in due:
                    if self._incidents.get(incident.id) is incident:
                        del self._incidents[incident.id]
            return safe

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self._saving:
            return self.store.query(sql, *parameters)

    def follow_clock(self) -> float:
        """If the wall clock has jumped, move this run's history with it. Returns the jump."""
        with self._saving:
            with self.lock:
                start, end = self.clock.wall(self.started), self.clock.wall(self.clock.now())
                if not (jump := self.clock.follow_wall()):
                    return 0.0
                self.defence.incidents.shift(jump, end)
                self._incidents.update({key: shifted(each, jump, end) for key, each in self._incidents.items()})
                for row in self._history:
                    row["time"] += jump
                standing = self._standing()
            log.warning("The clock jumped by %+.0f s. Blocks keep their time left, and history moves with it.", jump)
            # After a jump back, whatever now lies in the future moves too.
            self.store.save(standing, partial(shift_times, start=min(start, end + jump), end=end, seconds=jump))
            return jump

    def _record(self, records: Records, database: Database) -> None:
        write_records(database, records)
        trim(database, self.defence.config.retention_days, self.defence.config.database_mb << 20)

    def _tell(self) -> None:
        """Logging waits until here, because a stderr that nobody reads would stall capture."""
        while self._unlogged:
            each = self._unlogged.popleft()
            source, target = each.source or each.mac or "many sources", each.target or "many targets"
            log.warning("%s from %s to %s: %s. %s", each.attack, source, target, each.action, each.reason)
        while self.defence.deeds:
            when, who, what, subject, detail = self.defence.deeds.popleft()
            self._history.append(
                {"time": self.clock.wall(when), "who": who, "what": what, "subject": subject, "detail": detail}
            )
            log.info("%s", printable(f"{who}: {what} {subject}{f' ({detail})' if detail else ''}"))

    def _standing(self) -> Standing:
        defence = self.defence
        marks = {
            "paused_until": max(NEVER, defence.paused_until),
            "breaker_until": max(NEVER, defence.breaker.open_until),
            "revision": self._saved.marks.get("revision", 0),
        }
        standing = Standing(
            blocks=dict(defence.blocks.active),
            strikes=dict(defence.blocks.strikes),
            allowlist=dict(defence.allowlist),
            expected=dict(defence.expected),
            marks=marks,
            anchor=self.clock.anchor(),
        )
        if standing != self._saved:
            marks["revision"] += 1
        self._saved = standing
        return standing

    def _restore(self, saved: Standing) -> None:
        defence = self.defence
        for block in saved.blocks.values():
            defence.impose(block)
        defence.blocks.strikes.update(saved.strikes)
        defence.allowlist.update(saved.allowlist)
        defence.expected.update(saved.expected)
        defence.paused_until = saved.marks.get("paused_until", NEVER)
        defence.breaker.open_until = saved.marks.get("breaker_until", NEVER)
        used = [row["id"] for row in self.store.query("SELECT max(id) AS id FROM incidents")]
        used += (block.incident_id for block in saved.blocks.values())
        defence.incidents.next_id = 1 + max(filter(None, used), default=0)
        self.adopt(defence.config, defence.facts)


def claim_firewall(config: Config) -> socket.socket:
    """Two state folders would undo each other's blocks. An abstract name is per network namespace, as nftables is."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind("" if config.router else "\0lanwarden-firewall")
    except OSError:
        claim.close()
        fix = "stop it, or give the --config and LANWARDEN_STATE that it has"
        raise UserError(f"Another Lanwarden is already running on this machine; {fix}.") from None
    return claim
