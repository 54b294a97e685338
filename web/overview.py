"""The front page."""

import time

from flask import Blueprint, render_template

from lanwarden.durations import DAY, HOUR
from lanwarden.report.explain import EXPLANATIONS, title
from lanwarden.store.schema import TRAFFIC_SECONDS
from lanwarden.web import charts, sensor, spans, text
from lanwarden.web.directory import directory
from lanwarden.web.incidents import Selection, counts_by_class, last_day_by_class
from lanwarden.web.queries import marks, rows, value
from lanwarden.web.spans import Span

SPANS = {
    "1h": Span("Hour", HOUR, 180),
    "24h": Span("Day", DAY, HOUR),
    "7d": Span("Week", 7 * DAY, 6 * HOUR),
}
SHOWN = 5
COMPROMISES = [name for name, words in EXPLANATIONS.items() if words.family == "Compromised devices"]

pages = Blueprint("overview", __name__)


@pages.get("/")
def page() -> str:
    status = sensor.status()
    span = spans.chosen(SPANS, "1h" if status and status["demo"] else "24h")
    periods = span.periods(shift=text.utc_offset() // HOUR * HOUR)
    return render_template(
        "overview.html",
        status=status,
        spans=SPANS,
        span=span,
        last_day=last_day_by_class(),
        online=sum(device["active"] for device in directory().devices),
        quiet=not value("SELECT 1 FROM incidents WHERE last_time >= ? ORDER BY id DESC LIMIT 1", [time.time() - DAY]),
        compromises=_compromises(),
        detections=_detections(periods),
        traffic=_traffic(periods, status),
        blocks=sensor.blocks(SHOWN),
        latest=Selection({}).take(SHOWN),
    )


def _compromises() -> list[tuple[str, int]]:
    """Devices that may be compromised, which no block settles, each with its latest such incident."""
    query = f"""
        SELECT id, coalesce(mac, target, source) AS device FROM incidents WHERE id IN (
            SELECT id FROM incidents WHERE attack IN {marks(COMPROMISES)} ORDER BY id DESC LIMIT 100
        ) AND last_time >= ?
        AND NOT EXISTS (SELECT 1 FROM expected WHERE device = coalesce(mac, source) AND attack = incidents.attack)
        ORDER BY id"""
    latest = {row["device"]: row["id"] for row in rows(query, [*COMPROMISES, time.time() - DAY])}
    return sorted(latest.items(), key=lambda pair: -pair[1])[:3]


def _detections(periods: range) -> charts.Chart:
    series = [charts.Series(title(attack), attack, counts) for attack, counts in counts_by_class(periods).items()]
    return charts.stacked_counts(spans.starts(periods), series)


def _traffic(coarse: range, status: sensor.Record | None) -> charts.Chart:
    now = time.time()
    first = coarse.start // TRAFFIC_SECONDS * TRAFFIC_SECONDS
    periods = range(first, int(now) + 1, max(TRAFFIC_SECONDS, coarse.step // 4))
    stored = {row[0]: row[1] for row in rows("SELECT time, bytes FROM traffic WHERE time >= ?", [periods.start])}
    fresh = {start: count for start, _, count in status["traffic"]} if status else {}
    uptime, run_bytes = (status["uptime"], status["bytes"]) if status else (0, 0)
    rates: list[list[float]] = [[] for _ in periods]
    for start, count in (stored | fresh).items():
        if periods.start <= start < periods.stop:
            only_this_run = start in fresh and count <= run_bytes
            since = max(start, now - uptime) if only_this_run else start
            watched = min(start + TRAFFIC_SECONDS, now) - since
            rates[(start - periods.start) // periods.step].append(8 * count / max(1, watched))
    means = [sum(period) / len(period) if period else None for period in rates]
    return charts.lines(spans.starts(periods), [charts.Series("Traffic", "own", means)], text.bit_rate)
