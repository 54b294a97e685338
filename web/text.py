"""Numbers and times as people read them."""

import time
from datetime import datetime, timedelta, timezone

from flask import request

from lanwarden.durations import DAY, HOUR, UNITS
from lanwarden.plurals import counted
from lanwarden.web.site import once_a_request

MAX_OFFSET_MINUTES = 15 * 60


@once_a_request
def utc_offset() -> int:
    """The browser's, in seconds, which its script puts in a cookie."""
    minutes = request.cookies.get("utc_offset", type=int)
    return time.localtime().tm_gmtoff if minutes is None or abs(minutes) > MAX_OFFSET_MINUTES else minutes * 60


def local(moment: float) -> datetime:
    """In the browser's zone. Where this machine's agrees, that is used, since it knows about summer time."""
    if utc_offset() == time.localtime().tm_gmtoff:
        return datetime.fromtimestamp(moment).astimezone()
    return datetime.fromtimestamp(moment, timezone(timedelta(seconds=utc_offset())))


def date_time(moment: float) -> str:
    when = local(moment)
    return f"{when.day} {when:%b %Y, %H:%M:%S}"


def ago(moment: float) -> str:
    passed = time.time() - moment
    if abs(passed) < 60:
        return "just now"
    if 0 < passed < DAY:
        return f"{passed // 60:.0f} min ago" if passed < HOUR else f"{passed // HOUR:.0f} h ago"
    when = local(moment)
    return f"{when.day} {when:%b, %H:%M}" if 0 < passed < 300 * DAY else f"{when.day} {when:%b %Y}"


def typed_duration(seconds: int) -> str:
    """Exactly, in the form that the config reads."""
    unit, length = next((unit, length) for unit, length in UNITS if seconds % length == 0)
    return f"{seconds // length}{unit[0]}" if seconds else "0"


def number(value: float) -> str:
    """About three significant digits."""
    if value >= 99.95:
        return f"{value:,.0f}"
    return f"{round(value, 2 if value < 1 else 1):g}"


def scaled(value: float, units: tuple[str, ...]) -> str:
    power = 0
    while value >= 999.5 and power < len(units) - 1:
        value, power = value / 1000, power + 1
    return f"{number(value)} {units[power]}"


def size(count: float) -> str:
    return scaled(count, ("B", "kB", "MB", "GB", "TB"))


def bit_rate(bits_per_second: float) -> str:
    return scaled(bits_per_second, ("bit/s", "kbit/s", "Mbit/s", "Gbit/s"))


FILTERS = (ago, bit_rate, counted, date_time, number, size, typed_duration)
