"""Chart geometry. The SVG is stretched to fit: a unit wide for each period, and HEIGHT units high."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

from lanwarden.durations import DAY, HOUR

HEIGHT = 100
BAR_WIDTH = 0.7
MOST_TIME_LABELS = 5
LABEL_STEPS = (300, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY)


class Series(NamedTuple):
    name: str
    colour: str  # a CSS class
    values: Sequence[float | None]  # None is a gap


class Shape(NamedTuple):
    colour: str
    kind: str
    path: str


@dataclass(frozen=True)
class Chart:
    series: Sequence[Series]
    shapes: list[Shape]
    levels: list[str]  # labels of the bottom, the middle and the top
    times: list[tuple[float, str]]  # percent of the width, and label
    tips: list[str]  # one a period

    @property
    def blank(self) -> bool:
        return not any(any(one.values) for one in self.series)


def lines(starts: Sequence[datetime], series: Sequence[Series], text: Callable[[float], str]) -> Chart:
    top = ceiling(max((value or 0 for one in series for value in one.values), default=0))
    shapes = []
    for one in series:
        runs = _runs(one.values, top)
        area = "".join(f"M{run[0][0]:g} {HEIGHT}L{_points(run)}V{HEIGHT}z" for run in runs)
        line = "".join(f"M{_points(run)}" for run in runs)
        shapes += [Shape(one.colour, "area", area), Shape(one.colour, "line", line)]
    tips = [
        _tip(
            start, [f"{one.name}: {text(value)}" for one in series if (value := one.values[at]) is not None], "No data"
        )
        for at, start in enumerate(starts)
    ]
    return Chart(series, shapes, ["0", text(top / 2), text(top)], _times(starts), tips)


def stacked_counts(starts: Sequence[datetime], series: Sequence[Series]) -> Chart:
    totals = [sum(one.values[at] or 0 for one in series) for at in range(len(starts))]
    top = 2 * ceiling(ceil(max(totals) / 2))  # so that the middle is a whole number too
    bases = [float(HEIGHT)] * len(starts)
    shapes = []
    for one in series:
        bars = []
        for at, count in enumerate(one.values):
            if count:
                height = HEIGHT * count / top
                bars.append(f"M{at + (1 - BAR_WIDTH) / 2:g} {bases[at]:.2f}v{-height:.2f}h{BAR_WIDTH}v{height:.2f}z")
                bases[at] -= height
        shapes.append(Shape(one.colour, "bar", "".join(bars)))
    tips = [
        _tip(start, [f"{one.name}: {one.values[at]:,}" for one in series if one.values[at]], "None")
        for at, start in enumerate(starts)
    ]
    return Chart(series, shapes, ["0", f"{top / 2:,.0f}", f"{top:,.0f}"], _times(starts), tips)


def ceiling(highest: float) -> float:
    """A round top for the axis."""
    if highest <= 0:
        return 1
    magnitude = 10.0 ** floor(log10(highest))
    return next(step * magnitude for step in (1, 2, 3, 4, 6, 8, 10) if step * magnitude >= highest)


def _runs(values: Sequence[float | None], top: float) -> list[list[tuple[float, float]]]:
    """The stretches between gaps. Each covers its periods from edge to edge, so that a lone value shows."""
    runs = []
    for known, periods in groupby(enumerate(values), key=lambda period: period[1] is not None):
        if known:
            run = [(at + 0.5, HEIGHT * (1 - (value or 0) / top)) for at, value in periods]
            runs.append([(run[0][0] - 0.5, run[0][1]), *run, (run[-1][0] + 0.5, run[-1][1])])
    return runs


def _points(run: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:g} {y:.1f}" for x, y in run)


def _tip(start: datetime, values: list[str], otherwise: str) -> str:
    return "\n".join([f"{start:%a} {start.day} {start:%b, %H:%M}", *(values or [otherwise])])


def _times(starts: Sequence[datetime]) -> list[tuple[float, str]]:
    span = (starts[1] - starts[0]).total_seconds() * len(starts)
    step = next(step for step in LABEL_STEPS if span / step <= MOST_TIME_LABELS)
    steps = [(start.toordinal() * DAY + start.hour * HOUR + start.minute * 60) // step for start in starts]
    return [
        (round(100 * (at + 0.5) / len(starts), 1), f"{start.day} {start:%b}" if step >= DAY else f"{start:%H:%M}")
        for at, start in enumerate(starts)
        if 0 < at < 0.97 * len(starts) and steps[at] != steps[at - 1]
    ]
