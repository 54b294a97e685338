"""Resource use by the hour: the measures of the LSTM-DAC paper's Table 9, with temperature and capture drops."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from flask import Blueprint, render_template

from lanwarden.durations import DAY, HOUR
from lanwarden.web import charts, sensor, spans, text
from lanwarden.web.paging import Page
from lanwarden.web.queries import rows
from lanwarden.web.spans import Span

SPANS = {"24h": Span("Day", DAY, HOUR), "7d": Span("Week", 7 * DAY, HOUR)}
HOURS_A_PAGE = 24
NAMES = {"own": "Lanwarden", "system": "Whole system"}


class Measure(NamedTuple):
    title: str
    columns: dict[str, str]  # for whom, and the column
    show: Callable[[float], str]


def _both(name: str) -> dict[str, str]:
    return {whom: f"{whom}_{name}" for whom in NAMES}


def _in(unit: str) -> Callable[[float], str]:
    return lambda amount: text.number(amount) + unit


MEASURES = {
    "cpu": Measure("CPU", _both("cpu"), _in("%")),
    "memory": Measure("Memory", _both("memory"), text.size),
    "disk": Measure("Disk operations", _both("iops"), _in("/s")),
    "network": Measure("Network", _both("mbps"), lambda mbps: text.bit_rate(mbps * 1e6)),
    "power": Measure("Power", _both("watts"), _in(" W")),
    "temperature": Measure("Temperature", {"system": "temperature"}, _in(" °C")),
    "drops": Measure("Capture drops", {"own": "drops"}, text.number),
}

pages = Blueprint("resources", __name__)


@pages.get("/resources")
def page() -> str:
    span = spans.chosen(SPANS, "24h")
    periods = span.periods()
    status = sensor.status()
    latest = status["usage"] if status else None
    stored = {row["hour"]: dict(row) for row in rows("SELECT * FROM resources WHERE hour >= ?", [periods.start])}
    if latest:
        stored.setdefault(periods[-1], latest)  # the sensor writes seldom, to spare flash
    hours = [stored.get(hour, {}) for hour in periods]
    starts = spans.starts(periods)
    shown = Page(len(hours), HOURS_A_PAGE)
    return render_template(
        "resources.html",
        spans=SPANS,
        span=span,
        measures=MEASURES,
        latest=latest,
        recorded=any(hours),
        measured=all(hour["watts_measured"] for hour in hours if hour),
        charts={key: _chart(measure, starts, hours) for key, measure in MEASURES.items()},
        page=shown,
        table=list(zip(starts, hours, strict=True))[::-1][shown.window],
    )


def _chart(measure: Measure, starts: list[datetime], hours: list[dict[str, Any]]) -> charts.Chart | None:
    series = [
        charts.Series(NAMES[whom], whom, [hour.get(column) for hour in hours])
        for whom, column in measure.columns.items()
        if any(hour.get(column) is not None for hour in hours)
    ]
    return charts.lines(starts, series, measure.show) if series else None
