"""Incidents as the alert events of Suricata's EVE JSON, which log collectors already read."""

import json
import os
import socket
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from lanwarden.classes import ATTACKS
from lanwarden.report.explain import EXPLANATIONS

if TYPE_CHECKING:
    from lanwarden.defend.incident import Incident

FIRST_SIGNATURE = 1_842_001  # in the range that rule sets leave for local use
MAX_FILE_BYTES = 4_000_000
SYSLOG = "/dev/log"
DAEMON_WARNING = 3 * 8 + 4
PROTOCOLS = {1: "ICMP", 6: "TCP", 17: "UDP", 58: "IPv6-ICMP"}
# Suricata's classifications, with their priorities.
CATEGORIES = {
    "Probing": ("Detection of a Network Scan", 3),
    "Floods": ("Attempted Denial of Service", 2),
    "Password guessing": ("Attempted User Privilege Gain", 1),
    "Exploits": ("Misc Attack", 2),
    "Compromised devices": ("A Network Trojan was detected", 1),
    "Impersonation": ("Misc Attack", 2),
}


def line(incident: "Incident") -> str:
    explanation = EXPLANATIONS[incident.attack]
    category, severity = CATEGORIES[explanation.family]
    event = {
        "timestamp": datetime.fromtimestamp(incident.last_time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f%z"),
        "event_type": "alert",
        "src_ip": incident.source and str(incident.source),
        "dest_ip": incident.target and str(incident.target),
        "dest_port": incident.port,
        "proto": incident.protocol and PROTOCOLS.get(incident.protocol, f"{incident.protocol:03}"),
        "ether": incident.mac and {"src_mac": incident.mac},
        "alert": {
            "action": "allowed" if incident.action == "alert" else "blocked",
            "gid": 1,
            "signature_id": FIRST_SIGNATURE + ATTACKS.index(incident.attack),
            "rev": 1,
            "signature": f"LANWARDEN {explanation.title}",
            "category": category,
            "severity": severity,
        },
        "lanwarden": {
            "id": incident.id,
            "class": incident.attack,
            "confidence": round(incident.confidence, 4),
            "action": incident.action,
            "seconds": incident.seconds,
            "reason": incident.reason,
        },
    }
    return json.dumps({key: value for key, value in event.items() if value is not None}, separators=(",", ":"))


def to_file(path: Path, event: str) -> None:
    """Opened for each event, so that logrotate needs no signal."""
    if path.is_file() and path.stat().st_size >= MAX_FILE_BYTES:
        path.replace(f"{path}.1")
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o640), "w") as file:
        file.write(event + "\n")


def to_syslog(event: str) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.settimeout(5)
        syslog.sendto(f"<{DAEMON_WARNING}>lanwarden-eve: {event}".encode(), SYSLOG)
