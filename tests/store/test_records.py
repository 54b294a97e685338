from contextlib import closing
from dataclasses import replace

import pytest

from lanwarden.capture.packets import Frame
from lanwarden.durations import DAY
from lanwarden.store.database import DatabaseFile
from lanwarden.store.records import OWNER_HISTORY, Records, trim, write_records
from lanwarden.store.schema import MAX_HISTORY, MAX_INCIDENTS
from tests.defend.household import Household

INCIDENT = Household().judge()


@pytest.fixture
def file(tmp_path):
    with closing(DatabaseFile(tmp_path / "test.db", shared=False)) as file:
        yield file


def write(file, records, days=90, max_bytes=1 << 30):
    file.use(lambda database: (write_records(database, records), trim(database, days, max_bytes)))


def column(file, sql):
    return file.use(lambda database: [row[0] for row in database.execute(sql)])


def test_retention_counts_days_on_which_the_sensor_ran(file):
    days = [1, 2, 3, 4, 5000]
    incidents = [replace(INCIDENT, id=day, time=day * DAY + 5) for day in days]
    write(file, Records(incidents, resources=[{"hour": day * DAY + hour} for day in days for hour in (0, 3600)]), 2)
    assert column(file, "SELECT id FROM incidents") == [3, 4, 5000]


def test_size_cap_gives_up_old_evidence_before_any_incident(file):
    evidence = (Frame(0, 1, bytes(10_000), 10_000),)
    write(file, Records([replace(INCIDENT, id=n, evidence=evidence) for n in range(1, 501)]), max_bytes=1 << 20)
    assert file.path.stat().st_size <= 1 << 20
    assert column(file, "SELECT count(*) FROM incidents") == [500]
    assert column(file, "SELECT max(incident_id) FROM evidence") == [500]


def test_row_caps_keep_the_newest_and_the_owners_deeds(file):
    def deeds(who, count):
        return [{"time": 0, "who": who, "what": "block", "subject": "", "detail": ""}] * count

    incidents = [replace(INCIDENT, id=number) for number in range(1, MAX_INCIDENTS + 11)]
    write(file, Records(incidents, deeds("cli", 3) + deeds("lanwarden", MAX_HISTORY)))
    assert column(file, "SELECT min(id) FROM incidents") == [11]
    assert column(file, "SELECT count(*) FROM history GROUP BY who") == [3, MAX_HISTORY - OWNER_HISTORY]
