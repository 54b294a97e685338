import json
import subprocess
import sys
from pathlib import Path

import pytest

from lanwarden.cli import main
from lanwarden.detect.engine import load_model

CAPTURES = Path(__file__).parents[1] / "captures"


@pytest.fixture
def manifest(tmp_path):
    header, *rows = (CAPTURES / "MANIFEST.tsv").read_text().splitlines()
    by_class = {name: [row for row in rows if row.split("\t")[1] == name] for name in ("portscan", "ddos", "benign")}
    chosen = [by_class["portscan"][0], by_class["ddos"][0], *by_class["benign"][:4]]
    path = tmp_path / "few.tsv"
    path.write_text("\n".join([header, *(f"{CAPTURES}/{row}" for row in chosen)]))
    return path


def test_training_is_seeded_and_its_model_loads(manifest, tmp_path):
    own = next(CAPTURES.rglob("*.pcap.gz"))
    for name in "first", "second":
        options = ["--out", tmp_path / f"{name}.onnx", "--epochs", 1, "--variants", 2, "--folds", 2, "--benign", own]
        subprocess.run([sys.executable, "-m", "lanwarden", "train", manifest, *map(str, options)], check=True)
    assert (tmp_path / "first.onnx").read_bytes() == (tmp_path / "second.onnx").read_bytes()
    assert load_model(tmp_path / "first.npz").metadata == load_model(tmp_path / "first.onnx").metadata
    totals = json.loads((tmp_path / "first.json").read_text())["totals"]
    assert (totals["attacks"], totals["benign"]) == (2, 5)


def test_evaluate_counts_what_is_right_and_what_is_not(manifest, capsys):
    header, scan, *rows = manifest.read_text().splitlines()
    file, _, _, *rest = scan.split("\t")
    called_benign = "\t".join([file, "benign"])
    wrong_attacker = "\t".join([file, "portscan", "203.0.113.99", *rest])
    manifest.write_text("\n".join([header, scan, *rows, called_benign, wrong_attacker]))
    assert main(["evaluate", "--json", str(manifest)]) == 0
    totals = json.loads(capsys.readouterr().out)["totals"]
    expected = {
        "attacks": 3,
        "detected": 2,
        "named": 2,
        "bystanders": 1,
        "benign": 5,
        "false_alarms": 1,
        "false_blocks": 1,
    }
    assert {name: totals[name] for name in expected} == expected
    assert main(["evaluate", str(manifest)]) == 0
    assert "false block: portscan" in capsys.readouterr().out
