"""Lengths of time in words."""

UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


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
