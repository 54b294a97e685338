import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from lanwarden.config import Config, save_config
from lanwarden.detect.engine import load_model
from lanwarden.service.no_firewall import NoFirewall
from lanwarden.service.sensor import Sensor
from lanwarden.service.sensor_commands import SensorCommands
from lanwarden.service.warden import Warden
from lanwarden.store.store import Store
from tests.defend.household import facts, verdict


class Bench:
    """A sensor on a real store, without capture, firewall or threads."""

    demo = False

    def __init__(self, folder, config):
        self.folder, self.config = folder, config
        self.start()

    def start(self):
        self.store = Store(self.folder)
        self.warden = Warden(self.config, facts(), self.store, NoFirewall())
        self.sensor = Sensor(self.warden, load_model())
        self.commands = SensorCommands(self.sensor, self)

    def crash(self):
        self.store.close()
        self.start()

    def close(self):
        self.store.close()

    def ask(self, command, **arguments):
        return self.commands.dispatch(command, arguments)

    def sees(self, *arguments, **more):
        self.warden.note(
            self.warden.defence.judge(verdict(*arguments, time=time.time(), **more), self.warden.clock.now())
        )
        self.sensor.do_chores()

    def rows(self, table):
        return self.warden.query(f"SELECT * FROM {table}")

    def describe(self):
        return {}

    def checks(self):
        return []

    def configure(self, changes):
        (self.folder / "config").touch()
        self.sensor.adopt(save_config(self.folder / "config", changes))


@pytest.fixture
def make_bench(tmp_path):
    with ExitStack() as stack:
        yield lambda config: stack.enter_context(closing(Bench(tmp_path, config)))


@pytest.fixture
def bench(make_bench):
    return make_bench(Config())


@pytest.fixture
def clocks(monkeypatch):
    """The wall clock reads `steady` plus `skew`."""
    clocks = SimpleNamespace(steady=1000.0, skew=1_800_000_000.0)
    monkeypatch.setattr(time, "monotonic", lambda: clocks.steady)
    monkeypatch.setattr(time, "time", lambda: clocks.steady + clocks.skew)
    return clocks
