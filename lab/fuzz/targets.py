"""What is fuzzed. A target takes any bytes and fails on anything but a result or a clear refusal."""

import json
import os
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from lab.bench import frames
from lanwarden import uci
from lanwarden.capture.files import read_capture
from lanwarden.capture.links import READERS
from lanwarden.capture.packets import ICMP, SLACK, TCP, UDP, Packets
from lanwarden.config import Config, load_config, save_config
from lanwarden.detect.cues.dns import Questions
from lanwarden.detect.cues.http import Requests
from lanwarden.detect.cues.passwords import FtpLogins
from lanwarden.detect.cues.ssh import Logins
from lanwarden.detect.cues.terminal import Terminals
from lanwarden.detect.engine import load_model
from lanwarden.errors import UserError
from lanwarden.pipeline import scan_capture
from lanwarden.service.control import answer
from lanwarden.service.no_firewall import NoFirewall
from lanwarden.service.sensor import Sensor
from lanwarden.service.sensor_commands import SensorCommands
from lanwarden.service.warden import Warden
from lanwarden.store.records import Row
from lanwarden.store.store import Store
from lanwarden.system.checks import Check

SEPARATOR = b"\xfe\xed"  # between the frames or messages of one input
LINKS = sorted(READERS)
PORTS = (80, 22, 21, 23, 53, 443, 1883, 4789)
GAPS = (0, 0.001, 0.15, 1, 70, 4000, -1, -1e6)
# A message's header: protocol and direction, port, TCP flags, gap, repeats, and bytes that the snap length cut off.
MESSAGE = struct.Struct("6B")

_model = cache(load_model)


def check_bounds(packets: Packets) -> None:
    """What the detector relies on when it slices a batch."""
    frame_end = packets.frame_at + packets.frame_held
    assert ((packets.frame_at >= 0) & (packets.frame_held >= 0) & (frame_end <= len(packets.data) - SLACK)).all()
    assert ((packets.payload_held >= 0) & (packets.payload_held <= packets.payload_size)).all()
    assert ((packets.payload_at >= 0) & (packets.payload_at + packets.payload_held <= frame_end)).all()


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    with open(os.memfd_create("fuzz"), "wb", buffering=0) as file:
        file.write(content)
        yield f"/proc/self/fd/{file.fileno()}"


def _batches(content: bytes) -> Iterator[Packets]:
    with _as_file(content) as path:
        for packets in read_capture(path):
            check_bounds(packets)
            yield packets


def capture_file(data: bytes) -> None:
    with suppress(UserError):
        list(_batches(data))


def frame(data: bytes) -> None:
    """The first byte picks the link type."""
    link = LINKS[int.from_bytes(data[:1]) % len(LINKS)]
    list(_batches(b"".join(frames.pcap(((0, part) for part in data[1:].split(SEPARATOR)), link))))


def scan(data: bytes) -> None:
    """A capture file, through the detector and the defence."""
    with suppress(UserError):
        for incident in scan_capture(_batches(data), _model(), Config()):
            assert incident.reason.isprintable()


def conversation(data: bytes) -> None:
    """Sound packets between two hosts, so that mutations reach the connection tracking and the cues."""
    scan(b"".join(frames.pcap(_conversation(data))))


def _conversation(data: bytes) -> Iterator[frames.Timed]:
    time = 1.7e9
    for message in data.split(SEPARATOR)[:64]:
        kind, port, flags, gap, repeats, cut = MESSAGE.unpack_from(message.ljust(MESSAGE.size, b"\0"))
        protocol, payload, way = (TCP, TCP, UDP, ICMP)[kind >> 1 & 3], message[MESSAGE.size :], -1 if kind & 1 else 1
        ends = (frames.CLIENT6, frames.SERVER6) if kind & 8 else (frames.CLIENT, frames.SERVER)
        for repeat in range(1 + repeats % 64):
            time += GAPS[gap % len(GAPS)]
            ports = (40_000 + repeat * (kind >> 4 & 1), PORTS[port % len(PORTS)] + repeat * (kind >> 5 & 1))[::way]
            numbers = (int(time * 1000) * (kind >> 6 & 1) + (flags & 2 == 0), 1)
            segment = frames.udp(ports[0], ports[1], payload) if protocol == UDP else payload
            if protocol == TCP:
                segment = frames.tcp(ports[0], ports[1], flags, payload, *numbers)
            source, target = ends[::way]
            source_mac, target_mac = (frames.CLIENT_MAC, frames.SERVER_MAC)[::way]
            whole = frames.ethernet(frames.ip(protocol, segment, source, target), source_mac, target_mac)
            yield max(time, 0), whole[: max(1, len(whole) - cut)]


def payloads(data: bytes) -> None:
    """The payload readers alone, which is hundreds of times faster than through the detector."""
    for reader in (Requests(), Questions(), Logins(), Terminals(), FtpLogins()):
        for index, message in enumerate(data.split(SEPARATOR)):
            kind, *_, cut = message[: MESSAGE.size].ljust(MESSAGE.size, b"\0")
            payload = message[MESSAGE.size :]
            for _count, amount in reader.read(1, 1, payload, max(1, len(payload) + cut), not kind & 1, index / 2):
                assert 0 <= amount < 1e6


def config(data: bytes) -> None:
    with _as_file(data) as path, suppress(UserError):
        load_config(path)
    text = data.decode(errors="replace")
    try:
        edited = uci.edit(text, "lanwarden", {"mode": "it's"})
    except uci.UciError:
        return
    modes = [section.options.get("mode") for section in uci.parse(edited) if section.type == "lanwarden"]
    assert [mode for mode in modes if mode] == ["it's"]


def control(data: bytes) -> None:
    """Requests, one a line, to a fresh sensor with a real store and no firewall."""
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
        warden = Warden(Config(), None, store, NoFirewall())
        with closing(Sensor(warden, _model())) as sensor:
            commands = SensorCommands(sensor, _Site(Path(folder, "config")))
            for request in data.split(b"\n")[:16]:
                reply = json.loads(answer(request, commands.dispatch))
                assert "internal fault" not in reply.get("error", "") or b"internal fault" in request


class _Site:
    """Settings are checked and saved, but never adopted, so no fuzzed URL is ever called."""

    demo = False

    def __init__(self, config_path: Path) -> None:
        self._config_path = config_path

    def describe(self) -> Row:
        return {}

    def checks(self) -> list[Check]:
        return []

    def configure(self, changes: dict[str, Any]) -> None:
        save_config(self._config_path, changes)


TARGETS: dict[str, Callable[[bytes], None]] = {
    target.__name__: target for target in (capture_file, frame, scan, conversation, payloads, config, control)
}
