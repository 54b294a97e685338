"""The running sensor. The caller's thread feeds it packets; a clerk's thread does whatever could stall."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from ipaddress import ip_network

from lanwarden.capture.packets import Packets
from lanwarden.config import Config
from lanwarden.defend.defence import AUTOMATIC
from lanwarden.detect.detector import Detector
from lanwarden.detect.engine import Model
from lanwarden.detect.verdict import Verdict
from lanwarden.pipeline import in_step
from lanwarden.report import Reporter
from lanwarden.service.devices import Devices
from lanwarden.service.meter import Meter
from lanwarden.service.warden import Warden
from lanwarden.store.records import Records
from lanwarden.system.resources import ResourceSampler

SAVE_GAP_SECONDS = 0.25  # between urgent writes
STOCK_SECONDS = 10.0
USAGE_SECONDS = 60.0
ROUTINE_SECONDS = 600.0  # between writes that can wait; each costs flash a few pages
FIRST_SECONDS = 3.0  # so that the dashboard is not empty for long
REPORT_OPTIONS = ("webhook_url", "ntfy_url", "ntfy_token", "notify_cooldown", "eve_file", "eve_syslog")

Chore = Callable[[], None]

log = logging.getLogger(__name__)


class Sensor:
    def __init__(self, warden: Warden, model: Model) -> None:
        self.warden = warden
        config, now = warden.defence.config, warden.clock.now()
        self.reporter = Reporter(config)
        self.devices = Devices(warden.query("SELECT * FROM devices"))
        traffic = warden.query("SELECT * FROM traffic ORDER BY time DESC LIMIT 1")
        self.meter = Meter(now, traffic, warden.query("SELECT * FROM resources ORDER BY hour DESC LIMIT 1"))
        self.incidents = 0
        self.use_model(model)
        self._sampler = ResourceSampler(config.idle_watts, config.max_watts)
        self._chores: dict[Chore, tuple[float, float]] = {}
        self.every(STOCK_SECONDS, self._take_stock)
        self.every(USAGE_SECONDS, self._sample_usage)
        self.every(ROUTINE_SECONDS, self.save_all)
        self._closing = threading.Event()
        self._clerk = threading.Thread(target=self._keep_house, name="clerk", daemon=True)

    def start(self) -> None:
        self._clerk.start()

    def close(self) -> None:
        self._closing.set()
        self.warden.needs_saving.set()
        if self._clerk.is_alive():
            self._clerk.join()
        self._take_stock()
        self.save_all()
        self.reporter.close()

    def use_model(self, model: Model) -> None:
        with self.warden.lock:
            self.model = model
            self.detector = Detector(model, self.warden.defence.config.sensitivity, salt=secrets.randbits(64))

    def adopt(self, config: Config) -> None:
        """Apply the settings that need nothing reopened."""
        with self.warden.lock:
            old, reporter = self.warden.defence.config, self.reporter
            self._sampler.idle_watts, self._sampler.max_watts = config.idle_watts, config.max_watts
            if any(getattr(old, name) != getattr(config, name) for name in REPORT_OPTIONS):
                self.reporter = Reporter(config, reporter.dashboard_url)
            self.warden.adopt(config, self.warden.defence.facts)
        if reporter is not self.reporter:
            reporter.close()

    def feed(self, packets: Packets) -> None:
        verdicts = self._ready_detector().feed(packets)
        with self.warden.lock:
            self.meter.count(packets)
            self.devices.count(packets)
            self._judge(in_step(verdicts, packets, self.warden.defence.suspects.bindings))

    def flush(self, packet_time: float | None) -> None:
        verdicts = self._ready_detector().flush(packet_time)
        with self.warden.lock:
            self._judge(verdicts)

    def every(self, seconds: float, chore: Chore) -> None:
        self._chores[chore] = seconds, self.warden.clock.now() + min(seconds, FIRST_SECONDS)

    def do_chores(self) -> None:
        warden = self.warden
        since = warden.clock.wall(warden.started)
        if jump := warden.follow_clock():
            with warden.lock:
                self.meter.shift(jump)
                self.devices.shift(jump, min(since, time.time()))
        warden.enforce()
        if warden.needs_saving.is_set():
            warden.needs_saving.clear()
            warden.save()
        for chore, (seconds, due) in self._chores.items():
            if (now := warden.clock.now()) >= due:
                self._chores[chore] = seconds, now + seconds
                chore()

    def save_all(self) -> None:
        with self.warden.lock:
            traffic, resources = self.meter.take_rows()
            routine = Records(devices=self.devices.take_changes(), traffic=traffic, resources=resources)
        self.warden.save(routine)

    def _ready_detector(self) -> Detector:
        """The detector belongs to the feeding thread, so changes from other threads reach it here."""
        with self.warden.lock:
            defence, detector = self.warden.defence, self.detector
            self.warden.enforce()
            detector.sensitivity = defence.config.sensitivity
            if (own := defence.suspects.roles.facts.own_addresses) != detector.ignored:
                detector.ignored = own
            while defence.released:
                block = defence.released.popleft()
                for address in {*block.addresses, block.source or ""} - {""}:
                    detector.forget(ip_network(address)[0])
            return detector

    def _judge(self, verdicts: Iterable[Verdict]) -> None:
        warden = self.warden
        for verdict in verdicts:
            if judgement := warden.defence.judge(verdict, warden.clock.now()):
                warden.note(judgement)
                if judgement.is_news:
                    incident = judgement.incident
                    self.incidents += incident.count == 1
                    self.reporter.publish(incident, self.devices.name(incident.mac))
        warden.enforce()

    def _keep_house(self) -> None:
        while not self._closing.is_set():
            try:
                self.do_chores()
            except Exception:  # without the clerk, nothing more would be saved
                log.exception("Housekeeping met an internal fault; please report it.")
            self._closing.wait(SAVE_GAP_SECONDS)
            self.warden.needs_saving.wait(1.0)

    def _take_stock(self) -> None:
        warden = self.warden
        with warden.lock:
            period = self.meter.read(warden.clock.now(), time.time())
            self.devices.refresh(warden.defence.suspects, time.time(), max(1.0, period.steady_time))
            warden.orders(AUTOMATIC).follow_addresses()
        if warden.store.error:
            warden.needs_saving.set()

    def _sample_usage(self) -> None:
        usage = self._sampler.sample(self.meter.bytes, self.meter.drops)
        with self.warden.lock:
            self.meter.note_usage(usage, time.time())
