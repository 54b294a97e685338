from ipaddress import ip_address

from lab.bench_month import simulate
from lanwarden.store.schema import MAX_DEVICES
from tests.defend.household import LAPTOP, LAPTOP_MAC, NAS, announcement, datagram, facts
from tests.detect.wire import batch


def test_days_of_quiet_keep_memory_flat_history_bounded_and_writes_few(tmp_path):
    *_, earlier, last = days = list(simulate(tmp_path, days=3, retention_days=1))
    assert days[0].incidents == 1
    assert (last.incidents, last.hours) == (earlier.incidents, earlier.hours)
    assert last.hours <= 48
    assert last.memory_mb - earlier.memory_mb < 2
    assert max(day.written_mb for day in days) < 10


def test_devices_have_names_and_throughput_and_keep_them(clocks, bench):
    def laptop():
        return next(device for device in bench.ask("devices") if device["mac"] == LAPTOP_MAC)

    bench.warden.adopt(bench.config, facts({LAPTOP: LAPTOP_MAC}))
    talk = datagram(LAPTOP, NAS)
    for heard in ([announcement(LAPTOP)], [talk] * 100):
        bench.sensor.feed(batch(heard))
        clocks.steady += 10
        bench.sensor.do_chores()
    assert laptop().items() >= {"dhcp_name": "named", "addresses": LAPTOP, "bytes_per_second": len(talk) * 10}.items()
    bench.ask("rename", who="me", mac=LAPTOP_MAC, name="Study")
    bench.crash()
    assert laptop()["owner_name"] == "Study"
    assert [row["packets"] for row in bench.rows("traffic")] == [101]


def test_forged_macs_fill_the_device_list_no_further_than_its_bound(clocks, bench):
    bench.sensor.feed(batch([announcement(LAPTOP)]))
    forged = (announcement(ip_address("fd00::") + n, f"06:00:{n.to_bytes(4).hex(':')}") for n in range(1, 2000))
    bench.sensor.feed(batch(list(forged)))
    clocks.steady += 10
    bench.sensor.do_chores()
    macs = [row["mac"] for row in bench.rows("devices")]
    assert len(macs) == MAX_DEVICES
    assert LAPTOP_MAC in macs
