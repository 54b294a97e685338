import gzip
import re
import subprocess
import sys

import pytest

from lanwarden.cli import main
from lanwarden.model.flows.columns import FEATURES
from tests.flows.tables import write_flows


@pytest.fixture
def classify(tmp_path, capsys):
    def classify(*rows, columns=FEATURES):
        lines = [columns, *([row.get(column, "1") for column in columns] for row in rows)]
        (tmp_path / "t.csv").write_text("".join(",".join(line) + "\n" for line in lines))
        return main(["classify", str(tmp_path / "t.csv")]), *capsys.readouterr()

    return classify


def test_gzip_on_standard_input_without_the_training_libraries(tmp_path):
    write_flows(tmp_path / "t.csv")
    program = (
        "import sys; sys.modules.update(torch=None, sklearn=None, onnx=None); from lanwarden.cli import main; main()"
    )
    table = gzip.compress((tmp_path / "t.csv").read_bytes())
    done = subprocess.run([sys.executable, "-c", program, "classify", "-"], input=table, capture_output=True)
    assert re.fullmatch(rb"class,confidence\n([a-z_]+,[01]\.\d{4}\n){120}", done.stdout), done.stderr


def test_a_missing_column_is_named_and_nothing_is_printed(classify):
    status, out, error = classify({}, columns=FEATURES[1:])
    assert (status, out) == (1, "") and 'lacks the column "Destination Port"' in error


def test_an_empty_column_counts_as_missing(classify):
    status, out, error = classify({"Flow Duration": ""}, {"Flow Duration": ""})
    assert (status, out) == (1, "") and 'no numbers under "Flow Duration"' in error


def test_rows_with_gaps_get_a_verdict_and_the_gaps_are_counted(classify):
    status, out, error = classify({"Flow Bytes/s": "Infinity"}, {"Flow Bytes/s": "NaN", "Flow Duration": ""})
    assert (status, len(out.splitlines())) == (0, 3) and "Flow Duration (1), Flow Bytes/s (2)" in error


def test_a_table_without_rows(classify):
    assert classify() == (0, "class,confidence\n", "")


def test_an_absent_file(tmp_path, capsys):
    assert main(["classify", str(tmp_path / "absent.csv")]) == 1
    assert "No such file" in capsys.readouterr().err
