"""Lengths of time, in seconds and in words."""

MINUTE, HOUR, DAY = 60, 3600, 86_400
YEAR = 365 * DAY
UNITS = (("d", DAY), ("h", HOUR), ("min", MINUTE), ("s", 1))


def spoken(seconds: float) -> str:
    """The two largest units: "71 s", "5 min 3 s", "2 h"."""
    left = round(seconds)
    if left < 120:
        return f"{left} s"
    parts: list[str] = []
    for unit, length in UNITS:
        count, left = divmod(left, length)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip()
