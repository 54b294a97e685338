"""`lanwarden scan`: judge capture files."""

import argparse
import json
import os
from datetime import UTC, datetime, timedelta

from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import Packets
from lanwarden.cli import FAILED, complain, printable
from lanwarden.cli.terminal import Progress, table_line
from lanwarden.config import Config, load_config, with_options
from lanwarden.defend.incident import Incident
from lanwarden.detect.engine import Model, load_model
from lanwarden.durations import spoken
from lanwarden.errors import UserError
from lanwarden.pipeline import scan_capture
from lanwarden.plurals import counted

HEADINGS = {"Time (UTC)": 19, "Source": 15, "Target": 15, "Class": 17, "Action": 17, "Evidence": 0}
EPOCH = datetime.fromtimestamp(0, UTC)
LAST_SECOND = 253_402_300_799  # of the year 9999; a damaged capture may claim a later one


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="pcap or pcapng, gzipped or not; - for stdin")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument(
        "--home",
        action="append",
        metavar="CIDR",
        help="a home network; may be repeated (default: the config's, or else the private ranges)",
    )
    parser.epilog = "Example: tcpdump -i br-lan -w - | lanwarden scan --json --home 192.168.1.0/24 -"


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    if args.home:
        config = with_options(config, {"home": args.home})
    model = load_model(config.model)
    status = 0
    for name in args.files:
        try:
            _scan(JsonReport(name) if args.json else TableReport(name), model, config)
        except UserError as error:
            complain(str(error))
            status = FAILED
    return status


class JsonReport:
    def __init__(self, name: str) -> None:
        self.name = name
        self.packets = self.ip_packets = 0

    def counted(self, packets: Packets) -> Packets:
        self.packets += len(packets)
        self.ip_packets += packets.ip_packets
        return packets

    def detection(self, incident: Incident) -> str:
        fields = {
            "type": "detection",
            "file": self.name,
            "time": round(incident.last_time, 6),
            "source": incident.source,
            "mac": incident.mac,
            "target": incident.target,
            "class": incident.attack,
            "confidence": round(incident.confidence, 4),
            "action": incident.action,
            "seconds": incident.seconds or 0,
            "reason": incident.reason,
        }
        return json.dumps(fields, default=str, separators=(",", ":"))

    def summary(self) -> str:
        fields = {"type": "summary", "file": self.name, "packets": self.packets, "ip_packets": self.ip_packets}
        return json.dumps(fields, separators=(",", ":"))


class TableReport(JsonReport):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._incidents = 0

    def detection(self, incident: Incident) -> str:
        when = EPOCH + timedelta(seconds=min(max(0, incident.last_time), LAST_SECOND))
        action = f"{incident.action} {spoken(incident.seconds)}" if incident.seconds else incident.action
        source = incident.source or incident.mac or "many"
        rows = [[f"{when:%Y-%m-%d %H:%M:%S}", source, incident.target, incident.attack, action, incident.reason]]
        if not self._incidents:
            rows.insert(0, [*HEADINGS])
        self._incidents = max(self._incidents, incident.id)
        return "\n".join(table_line(row, [*HEADINGS.values()]) for row in rows)

    def summary(self) -> str:
        found = counted(self._incidents, "incident") if self._incidents else "nothing found"
        return f"{printable(self.name)}: {self.packets:,} packets ({self.ip_packets:,} IP), {found}."


def _scan(report: JsonReport, model: Model, config: Config) -> None:
    size = os.path.getsize(report.name) if os.path.isfile(report.name) else 0
    with Progress(report.name, size) as progress:

        def warn(message: str) -> None:
            progress.clear()
            complain(message)

        batches = map(report.counted, read_capture(report.name, warn, progress.update))
        for incident in scan_capture(batches, model, config):
            progress.clear()
            print(report.detection(incident), flush=True)
    print(report.summary(), flush=True)
