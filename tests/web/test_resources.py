import re
import time

import pytest

from lanwarden.store.records import Records


@pytest.fixture
def past():
    hour = int(time.time()) // 3600 * 3600
    usage = {"own_cpu": 1.5, "system_cpu": 38, "own_memory": 9e7, "system_memory": 2.5e9, "system_iops": 43}
    usage |= {"own_mbps": 0.8, "own_watts": 0.1, "system_watts": 3, "drops": 4}
    return Records(
        resources=[{**usage, "hour": hour - ago * 3600, "watts_measured": ago == 2} for ago in (2, 4)],
        traffic=[{"time": hour - 7200, "packets": 1, "bytes": 300_000_000}],
    )


def test_the_table_has_gaps_and_marks_estimates(owner):
    body = owner.read("/resources").partition("<tbody>")[2].partition("</tbody>")[0]
    hours = [" ".join(re.sub("<.*?>", " ", row).split()[2:]) for row in body.split("<tr>")[1:]]
    assert len(hours) == 24
    first = next(at for at, hour in enumerate(hours) if hour != "No data")
    assert hours[first : first + 3] == [
        "1.5% 38% 90 MB 2.5 GB 43/s 800 kbit/s ≈ 0.1 W 3 W 4",
        "No data",
        "1.5% 38% 90 MB 2.5 GB 43/s 800 kbit/s ≈ 0.1 W ≈ 3 W 4",
    ]


def test_what_the_system_cannot_tell_is_said(owner):
    assert "Temperature: this system does not report it." in owner.read("/resources?span=7d")


def test_times_follow_the_browsers_zone(owner):
    owner.client.set_cookie("utc_offset", "345")
    assert re.search(r'scope="row">\w+ \d\d:45<', owner.read("/resources"))


def test_the_overview_charts_traffic_as_a_rate(owner):
    assert owner.read("/").count("Traffic: 8 Mbit/s") == 1
