import time
from dataclasses import replace

import pytest

from lanwarden.system import resources
from lanwarden.system.resources import ResourceSampler, merge


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "SYSFS", tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)

    return write


def test_work_and_traffic_show_up(sysfs):
    sampler = ResourceSampler(2, 6)
    until = time.process_time() + 0.1
    while time.process_time() < until:
        pass
    usage = sampler.sample(captured_bytes=1_000_000, drops=7)
    assert 0 < usage.own_cpu <= 100
    assert usage.own_memory > 5e6
    assert 0 < usage.own_mbps <= 80
    assert usage.drops == 7
    assert sampler.sample(captured_bytes=1_000_000, drops=9).drops == 2


def test_power_is_estimated_without_a_sensor(sysfs):
    usage = ResourceSampler(2, 6).sample(0, 0)
    assert not usage.watts_measured
    assert usage.system_watts == pytest.approx(2 + 4 * usage.system_cpu / 100)
    assert usage.temperature is None


def test_sensors_are_read(sysfs):
    sysfs("hwmon/hwmon0/power1_input", "4250000\n")
    sysfs("thermal/thermal_zone0/temp", "51500\n")
    sysfs("thermal/thermal_zone1/temp", "")
    usage = ResourceSampler(2, 6).sample(0, 0)
    assert (usage.watts_measured, usage.system_watts, usage.temperature) == (True, 4.25, 51.5)


def test_counters_that_start_again_give_no_negative_figures():
    sampler = ResourceSampler(2, 6)
    sampler.sample(5000, 5)
    usage = sampler.sample(0, 0)
    assert (usage.own_mbps, usage.drops) == (0, 0)


def test_merging_weighs_means_and_sums_drops():
    usage = ResourceSampler(2, 6).sample(0, 0)
    earlier = replace(usage, samples=3, own_cpu=10, drops=2, temperature=40)
    merged = merge(earlier, replace(usage, own_cpu=50, drops=5, temperature=None))
    assert (merged.samples, merged.own_cpu, merged.drops, merged.temperature) == (4, 20, 7, 40)
    assert merge(None, usage) == usage
