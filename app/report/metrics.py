"""The sensor's figures in Prometheus's text format. No label holds text from the network."""

from collections.abc import Mapping
from typing import Any

from lanwarden.classes import ATTACKS

STATES = ("protecting", "observing", "paused", "broken")
# The metric, its key in the sensor's status, and its meaning.
FROM_STATUS = (
    ("uptime_seconds", "uptime", "Time since the sensor started."),
    ("packets_total", "packets", "Packets inspected."),
    ("bytes_total", "bytes", "Bytes inspected."),
    ("capture_drops_total", "drops", "Packets lost before they were inspected."),
    ("incidents_total", "incidents", "Incidents since the sensor started."),
    ("blocks", "blocks", "Blocks and limits in place."),
)
FROM_USAGE = (
    ("cpu_percent", "own_cpu", "Lanwarden's share of all cores."),
    ("memory_bytes", "own_memory", "Memory of the sensor and the dashboard."),
    ("system_power_watts", "system_watts", "Power of the whole system; an estimate unless it has a sensor."),
    ("temperature_celsius", "temperature", "The hottest thermal zone."),
)


def exposition(state: str, status: Mapping[str, Any] | None, last_day: Mapping[str, int]) -> str:
    """Without a status, the sensor is down and its own figures are left out."""
    families = [
        _family("up", "Whether the sensor answers.", {"": int(status is not None)}),
        _family("state", "The state on the overview.", {f'{{state="{one}"}}': int(one == state) for one in STATES}),
        _family(
            "incidents_last_day",
            "Incidents that began in the last 24 hours.",
            {f'{{class="{attack}"}}': last_day.get(attack, 0) for attack in ATTACKS},
        ),
    ]
    if status:
        for values, metrics in ((status, FROM_STATUS), (status["usage"] or {}, FROM_USAGE)):
            families += [
                _family(name, meaning, {"": values[key]})
                for name, key, meaning in metrics
                if values.get(key) is not None
            ]
    return "".join(families)


def _family(name: str, meaning: str, samples: Mapping[str, float]) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP lanwarden_{name} {meaning}", f"# TYPE lanwarden_{name} {kind}"]
    return "\n".join([*lines, *(f"lanwarden_{name}{labels} {value}" for labels, value in samples.items()), ""])
