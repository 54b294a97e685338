from datetime import datetime, timedelta

import pytest

from lanwarden.web.charts import Series, ceiling, lines, stacked_counts


def hours(count):
    return [datetime(2030, 3, 4, 5) + timedelta(hours=hour) for hour in range(count)]


@pytest.mark.parametrize(("highest", "top"), [(0, 1), (0.035, 0.04), (3, 3), (10, 10), (11, 20), (870, 1000)])
def test_ceiling(highest, top):
    assert ceiling(highest) == pytest.approx(top)


def test_an_hour_without_data_breaks_the_line():
    chart = lines(hours(4), [Series("CPU", "own", [10, None, 5, 0])], "{:g} %".format)
    assert chart.shapes[1].path == "M0 0.0 0.5 0.0 1 0.0M2 50.0 2.5 50.0 3.5 100.0 4 100.0"
    assert chart.levels == ["0", "5 %", "10 %"]
    assert [tip.splitlines()[1] for tip in chart.tips] == ["CPU: 10 %", "No data", "CPU: 5 %", "CPU: 0 %"]


def test_bars_stack():
    chart = stacked_counts(hours(2), [Series("A", "a", [1, 0]), Series("B", "b", [3, 0])])
    assert [shape.path for shape in chart.shapes] == ["M0.15 100.00v-25.00h0.7v25.00z", "M0.15 75.00v-75.00h0.7v75.00z"]


def test_labels_fall_on_round_times():
    chart = stacked_counts(hours(24), [])
    assert [label for _, label in chart.times] == ["06:00", "12:00", "18:00", "00:00"]
