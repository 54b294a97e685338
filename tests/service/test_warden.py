import sqlite3
import time
from contextlib import closing

import pytest

from lanwarden.errors import UserError
from lanwarden.store import clock, database, schema
from lanwarden.store.standing import stored_blocks
from lanwarden.store.store import Store
from tests.defend.household import LAPTOP, LAPTOP_MAC, PHONE, ROUTER_MAC, STRANGER

YEAR = 365 * 86400


def left(bench):
    return {block["source"]: block["seconds"] for block in bench.ask("blocked")}


def test_everything_survives_a_crash_with_the_time_it_had_left(clocks, bench):
    bench.sees()
    bench.ask("block", who="me", subject=STRANGER, seconds=500)
    bench.ask("allow", who="me", subject=PHONE)
    before = left(bench)
    clocks.steady += 20
    assert {each["source"]: each["seconds"] + 20 for each in stored_blocks(bench.folder)} == before
    bench.crash()
    assert left(bench) == {source: seconds - 20 for source, seconds in before.items()}
    assert len(bench.warden.firewall.state().applied) == 2
    with pytest.raises(UserError, match="allowlist"):
        bench.ask("block", who="me", subject=PHONE, seconds=5)

    clocks.steady += 200
    bench.sensor.do_chores()
    clocks.steady += 1
    bench.sees()
    assert left(bench)[LAPTOP] > before[LAPTOP]
    assert [row["id"] for row in bench.rows("incidents")] == [1, 2]
    assert [row["what"] for row in bench.rows("history")] == ["block", "block", "allow", "expire", "block"]


@pytest.mark.parametrize(("wall_step", "expected"), [(100, 400), (-5 * YEAR, 500)])
def test_across_a_reboot_the_wall_clock_counts_unless_it_went_back(
    clocks, bench, monkeypatch, tmp_path, wall_step, expected
):
    bench.ask("block", who="me", subject=STRANGER, seconds=500)
    (tmp_path / "boot").write_text("another")
    monkeypatch.setattr(clock, "BOOT_ID", tmp_path / "boot")
    clocks.skew, clocks.steady = time.time() + wall_step - 5, 5
    bench.crash()
    assert left(bench) == {STRANGER: expected}


@pytest.mark.parametrize("jump", [7 * YEAR, -7 * YEAR])
def test_a_jump_of_the_clock_keeps_blocks_and_moves_history(clocks, bench, jump):
    bench.sees()
    clocks.steady += 5
    bench.sensor.do_chores()
    before = left(bench)
    clocks.skew += jump
    bench.sensor.do_chores()
    bench.sees()
    bench.sensor.save_all()
    assert left(bench) == before
    bench.crash()
    assert left(bench) == before
    for table, column in (("incidents", "time"), ("history", "time"), ("traffic", "time"), ("resources", "hour")):
        assert [abs(row[column] - time.time()) < 3600 for row in bench.rows(table)] == [True], table


@pytest.mark.parametrize("name", [schema.DATABASE, schema.SPARE])
@pytest.mark.parametrize("offset", [0, 8192])
def test_a_corrupt_file_is_set_aside_and_loses_no_block(bench, name, offset):
    bench.ask("block", who="me", subject=STRANGER, seconds=500)
    bench.store.close()
    with (bench.folder / name).open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 20_000)
    bench.start()
    assert list(left(bench)) == [STRANGER]
    assert (bench.folder / f"{name}.corrupt").exists()
    assert [check["name"] for check in bench.ask("status")["checks"]] == ["database"]
    bench.sees()
    assert len(bench.rows("incidents")) == 1
    assert len(stored_blocks(bench.folder)) == len(bench.rows("blocks")) == 2


def test_a_database_deleted_under_the_sensor_is_written_anew(bench):
    bench.ask("block", who="me", subject=STRANGER, seconds=500)
    for path in bench.folder.glob("*.db*"):
        path.unlink()
    bench.ask("allow", who="me", subject=PHONE)
    bench.crash()
    assert list(left(bench)) == [STRANGER]


def test_an_older_database_is_migrated_and_a_newer_one_refused(bench, monkeypatch):
    bench.sees()
    monkeypatch.setattr(database, "MIGRATIONS", (*schema.MIGRATIONS, "ALTER TABLE incidents ADD COLUMN note TEXT;"))
    bench.crash()
    assert [(row["source"], row["note"]) for row in bench.rows("incidents")] == [(LAPTOP, None)]
    monkeypatch.undo()
    with pytest.raises(UserError, match="newer release"):
        bench.crash()
    with closing(sqlite3.connect(bench.folder / schema.DATABASE)) as untouched:
        assert untouched.execute("SELECT count(*) FROM incidents").fetchone() == (1,)


def test_one_process_at_a_time(bench):
    with pytest.raises(UserError, match="already using"):
        Store(bench.folder)


def test_pause_and_observe_take_measures_out_of_the_firewall(clocks, bench):
    def applied():
        bench.sensor.do_chores()
        return set(map(str, bench.warden.firewall.state().applied))

    bench.sees()
    bench.ask("block", who="me", subject=STRANGER, seconds=500)
    bench.ask("pause", who="me", seconds=10)
    bench.crash()
    assert applied() == set()
    clocks.steady += 11
    assert applied() == {f"mac {LAPTOP_MAC}", f"address {STRANGER}"}
    bench.ask("configure", who="me", changes={"mode": "observe"})
    assert applied() == {f"address {STRANGER}"}
    assert bench.rows("history")[-1]["detail"] == "mode observe"


def test_expecting_an_incident_lifts_its_block(bench):
    bench.sees(STRANGER, ROUTER_MAC)
    bench.ask("expect", who="me", incident_id=1)
    assert not left(bench)
    assert [(row["device"], row["attack"]) for row in bench.rows("expected")] == [(STRANGER, "portscan")]
