"""The sensor on recorded traffic, with no firewall behind it."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import lanwarden
from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import Packets
from lanwarden.config import Config, load_config, save_config
from lanwarden.config_values import DEFAULT_PORT, Listen
from lanwarden.detect.batches import take
from lanwarden.detect.engine import load_model
from lanwarden.errors import UserError
from lanwarden.service.control import ControlServer
from lanwarden.service.dashboard import Dashboard, share_state
from lanwarden.service.no_firewall import NoFirewall
from lanwarden.service.process import Process
from lanwarden.service.sensor import Sensor
from lanwarden.service.sensor_commands import SensorCommands
from lanwarden.service.warden import Warden
from lanwarden.store.folder import dashboard_user, lock_folder
from lanwarden.store.records import Row
from lanwarden.store.store import Store
from lanwarden.system.checks import OK, Check

RECORDINGS = Path(lanwarden.__file__).parent / "demo"
SLICE_SECONDS = 0.1
NAMES = (
    "Laptop",
    "Phone",
    "Camera",
    "File server",
    "Printer",
    "Television",
    "Tablet",
    "Thermostat",
    "Speaker",
    "Doorbell",
)
LOOPBACK = "127.0.0.1"


class Demo:
    """Its database and settings are in a temporary folder, so that no real sensor can ever inherit its blocks."""

    demo = True

    def __init__(self, cleanup: ExitStack, config_path: str | None, listen: Listen | None) -> None:
        self._recordings = sorted(RECORDINGS.glob("*.pcap.gz"))
        if not self._recordings:
            raise UserError(f"There are no recordings in {RECORDINGS}; install Lanwarden again.")
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lanwarden-demo-")))
        self._config_path = folder / "config"
        config = load_config(config_path) if config_path else Config()
        if config_path and os.path.exists(config_path):
            shutil.copyfile(config_path, self._config_path)
            self._config_path.chmod(0o600)
        folders = [folder]
        if named := os.environ.get("LANWARDEN_STATE"):  # where the other commands will look for us
            cleanup.callback(os.close, lock_folder(named_dir := Path(named).absolute()))
            share_state(named_dir)
            (folder / "web").symlink_to(named_dir / "web")
            folders.append(named_dir)
        share_state(folder)

        store = cleanup.enter_context(closing(Store(folder)))
        self.dashboard = cleanup.enter_context(closing(Dashboard(folder, demo=True)))
        if listen is None:
            with suppress(UserError):
                self.dashboard.listen([Listen(LOOPBACK, DEFAULT_PORT)], found=False)
        if not self.dashboard.addresses:
            address, port = listen or Listen("", 0)
            self.dashboard.listen([Listen(address or LOOPBACK, port)], found=False)
        warden = Warden(config, None, store, NoFirewall())
        self._sensor = cleanup.enter_context(closing(Sensor(warden, load_model(config.model))))
        self._sensor.reporter.dashboard_url = self.dashboard.urls[0]
        self._sensor.every(1.0, self.dashboard.keep_running)
        self._sensor.every(1.0, self._name_devices)
        commands = SensorCommands(self._sensor, self)
        for each in folders:
            cleanup.enter_context(closing(ControlServer(each, commands.dispatch, dashboard_user().uid)))
        self._sensor.start()

    def play(self, process: Process) -> None:
        """Again and again, at the recorded pace and with today's times."""
        while not process.stopped:
            for recording in self._recordings:
                shift = None
                for packets in _slices(recording):
                    shift = time.time() - float(packets.time[0]) if shift is None else shift
                    while not process.stopped and 0 < (early := packets.time[-1] + shift - time.time()) < 60:
                        self._sensor.flush(min(time.time(), packets.time[0] + shift))
                        time.sleep(min(early, SLICE_SECONDS))
                    if process.stopped:
                        return
                    self._sensor.feed(replace(packets, time=packets.time + shift))

    def describe(self) -> Row:
        return {"interface": "recorded traffic", "dashboard": self.dashboard.urls, "shedding": False}

    def checks(self) -> list[Check]:
        return [Check("demo", OK, "This demo plays recorded traffic, and no firewall is touched.")]

    def configure(self, changes: dict[str, Any]) -> None:
        self._sensor.adopt(save_config(self._config_path, changes))

    def _name_devices(self) -> None:
        """The recording has no leases to take names from."""
        with self._sensor.warden.lock:
            for index, device in enumerate(self._sensor.devices.listing()):
                if not device["owner_name"]:
                    turn, name = divmod(index, len(NAMES))
                    self._sensor.devices.rename(device["mac"], f"{NAMES[name]} {turn + 1}" if turn else NAMES[name])


def _slices(recording: Path) -> Iterator[Packets]:
    for packets in read_capture(recording):
        numbers = np.maximum.accumulate(packets.time // SLICE_SECONDS)
        starts = np.unique(numbers, return_index=True)[1].tolist()
        for start, end in zip(starts, [*starts[1:], len(packets)], strict=True):
            yield take(packets, slice(start, end))
