"""An incident as the webhook, the API and the CSV export give it."""

from collections.abc import Callable
from typing import Any

FIELDS = (
    *("id", "time", "last_time", "name", "source", "mac", "target"),
    *("class", "confidence", "action", "seconds", "reason", "why"),
)


def incident_record(field: Callable[[str], Any], name: str | None) -> dict[str, Any]:
    """`field` reads from an Incident or from its row in the database."""
    source, target = field("source"), field("target")
    converted = {
        "name": name,
        "source": source and str(source),
        "target": target and str(target),
        "class": field("attack"),
        "confidence": round(field("confidence"), 4),
    }
    return {key: converted[key] if key in converted else field(key) for key in FIELDS}
