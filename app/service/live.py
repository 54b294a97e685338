"""The sensor on a real network: it follows the interface, the network's facts and the config file."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from lanwarden.capture.ring import LATENCY, Ring
from lanwarden.config import Config, load_config, save_config, with_options
from lanwarden.defend.firewall_keeper import open_firewall
from lanwarden.detect.engine import load_model
from lanwarden.errors import UserError
from lanwarden.service.bridge import BridgeWatch
from lanwarden.service.child import Child
from lanwarden.service.control import ControlServer
from lanwarden.service.dashboard import Dashboard, share_state
from lanwarden.service.process import Process, return_freed_memory
from lanwarden.service.sensor import Sensor
from lanwarden.service.sensor_commands import SensorCommands
from lanwarden.service.warden import Warden, claim_firewall
from lanwarden.store.folder import dashboard_user
from lanwarden.store.records import Row
from lanwarden.store.store import Store
from lanwarden.system.checks import PROBLEM, WARNING, Check, Traffic, from_error, health
from lanwarden.system.discovery import discover
from lanwarden.system.network import NetworkFacts

FACTS_SECONDS = 5.0
TRIM_SECONDS = 30.0
RETRY_SECONDS = 0.5
TICK_WAIT, IDLE_WAIT = 0.05, 1.0  # for packets, while the detector holds an unfinished tick and while it does not
STALLED_SECONDS = 15.0
ROUTER_OPTIONS = ("router", "router_user", "router_password", "router_fingerprint")

log = logging.getLogger(__name__)


class Live:
    """`overrides` are options from the command line, which outlast every reload."""

    demo = False

    def __init__(
        self, cleanup: ExitStack, process: Process, child: Child, config_path: str | None, overrides: Mapping[str, str]
    ) -> None:
        self._process, self._config_path, self._overrides = process, config_path, overrides
        self._troubles: dict[str, Check] = {}
        self._changing = threading.RLock()
        self._ring: Ring | None = None
        self._last_turn = time.monotonic()

        config = with_options(load_config(config_path), overrides)
        self._facts = facts = discover(config)
        Ring(facts.interface).close()  # what stops capture is named before anything is created
        store = cleanup.enter_context(closing(Store(config.state_dir)))
        cleanup.enter_context(claim_firewall(config))
        share_state(config.state_dir)
        self._dashboard = dashboard = cleanup.enter_context(closing(Dashboard(config.state_dir, waiting=child)))
        dashboard.listen(facts.dashboard(config.listen), found=not config.listen.address)
        model = load_model(config.model)
        firewall = open_firewall(config)
        firewall.set_network(facts, dashboard.addresses)
        self._warden = warden = Warden(config, facts, store, firewall)
        cleanup.callback(lambda: warden.firewall.close())
        self._sensor = sensor = cleanup.enter_context(closing(Sensor(warden, model)))
        sensor.reporter.dashboard_url = dashboard.urls[0]
        sensor.every(1.0, self._watch)
        sensor.every(FACTS_SECONDS, self._follow_network)
        sensor.every(TRIM_SECONDS, return_freed_memory)
        cleanup.callback(self._close_ring)
        self._open_ring()
        commands = SensorCommands(sensor, self)
        cleanup.enter_context(closing(ControlServer(config.state_dir, commands.dispatch, dashboard_user().uid)))
        sensor.start()
        dashboard.announce_password()
        doing = "Protecting" if config.mode == "protect" else "Observing"
        log.info("%s %s with %s. Dashboard: %s", doing, facts.interface, model.engine, " ".join(dashboard.urls))

    def capture(self) -> None:
        while not self._process.stopped:
            self._last_turn = time.monotonic()
            if self._ring and self._ring.interface != self._facts.interface:
                self._close_ring()
            try:
                ring = self._ring or self._open_ring()
                ring.wait(TICK_WAIT if self._sensor.detector.holds_packets else IDLE_WAIT)
                drops, was_shedding, packets = ring.drops, ring.shedding, ring.read()
            except UserError as error:
                self._report("capture", PROBLEM, str(error))
                self._close_ring()
                self._sensor.flush(None)
                time.sleep(RETRY_SECONDS)
                continue
            self._sensor.meter.drops += ring.drops - drops
            if ring.shedding != was_shedding:
                message = (
                    "The sensor cannot keep up, so it leaves out bulk traffic; if this lasts, use a faster device."
                )
                self._report("load", WARNING, message if ring.shedding else None)
            with self._warden.lock:
                self._bridge.read(self._warden.clock.now())
            if packets is None:
                self._sensor.flush(time.time() - LATENCY)
            else:
                self._sensor.feed(packets)

    def describe(self) -> Row:
        ring = self._ring
        return {
            "interface": self._facts.interface,
            "dashboard": self._dashboard.urls,
            "shedding": bool(ring and ring.shedding),
        }

    def checks(self) -> list[Check]:
        with self._warden.lock:
            lately = self._sensor.meter.lately(self._warden.clock.now())
        traffic = Traffic(lately.steady_time, lately.packets, lately.undecoded, self._sensor.detector.one_way_share)
        checks = health(self._facts, self._warden.defence.config, self._warden.firewall.state(), traffic)
        if lately.drops:
            message = f"{lately.drops:,} packets were dropped unread in the last {lately.steady_time:.0f} s."
            checks.append(Check("drops", WARNING, message, "If this lasts, use a faster device or mirror less."))
        if time.monotonic() - self._last_turn > STALLED_SECONDS:
            checks.append(Check("capture", PROBLEM, "Capture has stalled.", "Restart the lanwarden service."))
        return [*self._troubles.values(), *checks]

    def configure(self, changes: dict[str, Any]) -> None:
        with self._changing:
            self._adopt(save_config(self._config_path, changes))

    def _open_ring(self) -> Ring:
        self._ring = Ring(self._facts.interface)
        self._bridge = BridgeWatch(self._facts.interface, self._warden.defence.suspects)
        self._report("capture", PROBLEM, None)
        return self._ring

    def _close_ring(self) -> None:
        if self._ring:
            self._ring.close()
            self._bridge.close()
        self._ring = None
        self._troubles.pop("load", None)

    def _watch(self) -> None:
        with self._changing:
            self._dashboard.keep_running()
            if self._process.reload_wanted:
                self._process.reload_wanted = False
                try:
                    self._adopt(load_config(self._config_path))
                    log.info("The config was reloaded.")
                except UserError as error:
                    self._report("config", WARNING, f"The earlier settings stay in force. {error}")

    def _adopt(self, config: Config) -> None:
        """Whatever can refuse the new settings comes first, so that a refusal changes nothing."""
        old, warden = self._warden.defence.config, self._warden
        config = with_options(config, self._overrides)
        moved = config.state_dir != old.state_dir
        config = replace(config, state_dir=old.state_dir)
        model = load_model(config.model) if config.model != old.model or config.model else None
        facts = self._facts
        if (config.interface, config.home) != (old.interface, old.home):
            facts = discover(config, warden.firewall.state().router)
        if config.listen != old.listen:
            self._dashboard.listen(facts.dashboard(config.listen), found=not config.listen.address)
        if model:
            self._sensor.use_model(model)
        if any(getattr(config, name) != getattr(old, name) for name in ROUTER_OPTIONS):
            warden.replace_firewall(open_firewall(config))
        self._sensor.adopt(config)
        self._use(facts)
        self._report("config", WARNING, "Option state_dir has changed; restart to use it." if moved else None)

    def _follow_network(self) -> None:
        with self._changing:
            config = self._warden.defence.config
            try:
                facts = discover(config, self._warden.firewall.state().router)
            except UserError:  # capture reports a missing interface; the last facts still guard the infrastructure
                return
            addresses, trouble = self._dashboard.addresses, None
            try:
                self._dashboard.listen(facts.dashboard(config.listen), found=not config.listen.address)
            except UserError as error:
                trouble = str(error)
            self._report("dashboard", WARNING, trouble)
            if facts != self._facts or addresses != self._dashboard.addresses:
                self._use(facts)

    def _use(self, facts: NetworkFacts) -> None:
        self._facts = facts
        self._warden.firewall.set_network(facts, self._dashboard.addresses)
        self._warden.adopt(self._warden.defence.config, facts)
        self._sensor.reporter.dashboard_url = self._dashboard.urls[0]

    def _report(self, name: str, level: str, error: str | None) -> None:
        if error is None:
            if self._troubles.pop(name, None):
                log.info("The trouble with %s is over.", name)
        elif self._troubles.get(name) != (check := from_error(name, level, error)):
            self._troubles[name] = check
            log.warning("%s", error)
