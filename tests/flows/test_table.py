import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lanwarden.errors import UserError
from lanwarden.model.flows import table as table_module
from lanwarden.model.flows.table import open_table

COLUMNS = ["Flow Duration", "Flow Bytes/s"]
HEAD = "Flow Duration,Flow Bytes/s,Label\n"
CLEAN = HEAD + "1200,0.5,a\n-1,2500.25,b\n"
seeded = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(tmp_path / "t.csv") as table:
            return [row for chunk in table.chunks(columns) for row in chunk.values.tolist()]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode()),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.encode().replace(b",a", b",Web \x96 XSS"),
        "Monday's flows,,\n\n" + CLEAN + ",,\n\n",
        HEAD + "1200,0.5,a\n" + HEAD + "-1,2500.25,b",
        " Flow Byts/s, FLOW DURATION, Flow Duration\n0.5,1200,7\n2500.25,-1,7\n",
        "sep=;\nFlow Duration;Flow Bytes/s\n1,20E+03;0,5\n-1;2500,25\n",
        "Flow Duration;Flow Bytes/s\n1.200;0,5\n-1;2.500,25\n",
        HEAD + '"1,200","0.5","a, b"\n-1,"2,500.25",b\n',
        HEAD + '1200,"0,5",a\n-1,"2500,25",b\n',
        "Flow ID,Flow Duration,Flow Bytes/s\nx,1200,0.5\ny,-1,2500.25\nTotal,1199,2500.75\n",
    ],
)
def test_every_form_gives_the_clean_result(read, content):
    assert read(content) == [[1200, 0.5], [-1, 2500.25]]


@pytest.mark.parametrize("cell", ["Infinity", "-inf", "NaN", "", "#DIV/0!", "1e300"])
def test_values_that_are_no_number_are_missing(read, cell):
    np.testing.assert_equal(read(f"{HEAD}1,{cell},a\n"), [[1, np.nan]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no CICFlowMeter header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("Flow Duration,Idle Max\n1,2\n", 'lacks the column "Flow Bytes/s"'),
        (CLEAN + "1,soon,a\n", "line 4: 'soon' under 'Flow Bytes/s'"),
        (CLEAN + "1\n", "line 4: it has 1 cells"),
        (CLEAN + "1,2,3,a\n", "line 4: it has 4 cells"),
        (CLEAN + "1" * 40_000, "line 4: it is over"),
        ("Flow Duration;Flow Bytes/s\n1,234;5\n", "line 2: '1,234'"),
    ],
    ids=range(9),
)
def test_faults_are_named(read, monkeypatch, content, message):
    monkeypatch.setattr(table_module, "CHUNK_LINES", 2)
    with pytest.raises(UserError, match=message):
        read(content)


@seeded
@given(
    st.lists(st.tuples(*[st.floats(-(2**40), 2**40, width=32)] * 2), max_size=9), st.sampled_from(",;\t"), st.booleans()
)
def test_numbers_survive_both_parsers(read, rows, separator, blank_lines):
    lines = [separator.join(map(str, row)) for row in [COLUMNS, *rows]]
    assert read(("\n\n" if blank_lines else "\n").join(lines)) == list(map(list, rows))


@seeded
@given(st.text('01.,;-e"\n\r\0 nIé', max_size=40))
def test_any_text_gives_rows_or_a_message(read, text):
    with suppress(UserError):
        assert all(len(row) == 2 and not np.isinf(row).any() for row in read(HEAD + text))
