"""The front page."""

import sqlite3
import time

from flask import Blueprint, render_template

from lanwarden.classes import ATTACKS
from lanwarden.report.explain import EXPLANATIONS
from lanwarden.store.schema import TRAFFIC_SECONDS
from lanwarden.web import charts, sensor, spans, text
from lanwarden.web.directory import directory
from lanwarden.web.incidents import Selection, last_day_by_class
from lanwarden.web.queries import marks, rows
from lanwarden.web.spans import DAY, HOUR, Span

SPANS = {
    "1h": Span("Hour", HOUR, TRAFFIC_SECONDS),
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
        compromises=_compromises(),
        detections=_detections(periods),
        traffic=_traffic(periods, status),
        blocks=sensor.blocks(SHOWN),
        latest=Selection({}).take(SHOWN),
    )


def _compromises() -> list[sqlite3.Row]:
    """The findings that a block does not settle."""
    query = f"""
        SELECT max(id) AS id, attack, mac, source, target FROM incidents
        WHERE attack IN {marks(COMPROMISES)} AND time >= ?
        AND (coalesce(mac, source), attack) NOT IN (SELECT device, attack FROM expected)
        GROUP BY coalesce(mac, target) ORDER BY id DESC LIMIT 3"""
    return rows(query, [*COMPROMISES, time.time() - DAY])


def _detections(periods: range) -> charts.Chart:
    query = f"""
        SELECT attack, CAST((time - ?) / ? AS INTEGER) AS period, count(*) FROM incidents
        WHERE attack IN {marks(ATTACKS)} AND time >= ? AND time < ? GROUP BY attack, period"""
    counts: dict[str, list[int]] = {}
    for attack, period, count in rows(query, [periods.start, periods.step, *ATTACKS, periods.start, periods.stop]):
        counts.setdefault(attack, [0] * len(periods))[period] = count
    series = [charts.Series(words.title, name, counts[name]) for name, words in EXPLANATIONS.items() if name in counts]
    return charts.stacked_counts(spans.starts(periods), series)


def _traffic(coarse: range, status: sensor.Record | None) -> charts.Chart:
    now = time.time()
    periods = range(coarse.start, int(now) + 1, max(TRAFFIC_SECONDS, coarse.step // 4))
    stored = {row[0]: row[1] for row in rows("SELECT time, bytes FROM traffic WHERE time >= ?", [periods.start])}
    fresh = {start: count for start, _, count in status["traffic"]} if status else {}
    rates: list[list[float]] = [[] for _ in periods]
    for start, count in (stored | fresh).items():
        if periods.start <= start < periods.stop:
            watched = min(TRAFFIC_SECONDS, now - start, status["uptime"] if status and start in fresh else now)
            rates[(start - periods.start) // periods.step].append(8 * count / max(1, watched))
    means = [sum(period) / len(period) if period else None for period in rates]
    return charts.lines(spans.starts(periods), [charts.Series("Traffic", "own", means)], text.bit_rate)
