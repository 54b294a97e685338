"""The commands as a user types them."""

import gzip
import json
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import lanwarden
from lanwarden.cli import COMMANDS, main
from lanwarden.durations import spoken
from lanwarden.service.client import ask
from lanwarden.web.credentials import Credentials
from tests.support import wait_until

LANWARDEN = sys.executable, "-m", "lanwarden"
RECORDING = next(Path(lanwarden.__file__).with_name("demo").glob("*.pcap.gz"))
DETECTION = ["type", "file", "time", "source", "mac", "target", "class", "confidence", "action", "seconds", "reason"]


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("LANWARDEN_STATE", str(tmp_path / "state"))
    return tmp_path / "state"


def test_scan_prints_json_changes_nothing_and_stays_light(state):
    command = sys.executable, "-X", "importtime", *LANWARDEN[1:], "scan", "--json", "-"
    done = subprocess.run(command, input=RECORDING.read_bytes(), capture_output=True, check=True)
    *detections, summary = map(json.loads, done.stdout.splitlines())
    assert all(list(each) == DETECTION for each in detections)
    assert {"block", "alert"} <= {each["action"] for each in detections}
    assert list(summary) == ["type", "file", "packets", "ip_packets"]
    assert (summary["file"], summary["packets"] > summary["ip_packets"] > 0) == ("-", True)
    assert not re.search(rb"\| +(flask|sqlite_utils|psutil)$", done.stderr, re.MULTILINE)
    assert not state.exists()


def test_scan_goes_on_past_bad_files_and_judges_each_afresh(tmp_path, capsys):
    (tmp_path / "text").write_text("no capture at all, just words")
    cut = tmp_path / "cut.pcap"
    cut.write_bytes(gzip.decompress(RECORDING.read_bytes())[:600_001])
    assert main(["scan", str(cut), str(tmp_path / "text"), str(tmp_path / "absent"), str(cut)]) == 1
    output, errors = capsys.readouterr()
    assert len(errors.splitlines()) == 4
    assert "portscan" in output
    assert output == output[: len(output) // 2] * 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["scan", "--home", "everywhere", "x"], "home"),
        (["--config", "/absent", "scan", "x"], "/absent"),
        (["status", "--config", "/absent"], "/absent"),
        (["status"], "not running"),
        (["block", "192.0.2.1", "--for", "ever"], "--for"),
        (["demo", "--listen", "here"], "listen"),
    ],
)
def test_a_mistake_gets_one_line(words, cause):
    done = subprocess.run([*LANWARDEN, *words], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


def test_a_busy_port_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        listen = f"127.0.0.1:{busy.getsockname()[1]}"
        done = subprocess.run([*LANWARDEN, "demo", "--listen", listen], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "--listen" in done.stderr


def test_demo_fills_and_takes_orders(state, capsys):
    with subprocess.Popen([*LANWARDEN, "demo", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            _, url, password = (demo.stdout.readline().split()[-1] for _ in range(3))
            assert Credentials(state).is_password(password)
            assert b"Sign in" in urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
            source = wait_until(lambda: ask(state, "blocked"), 60)[-1]["source"]
            assert main(["blocked"]) == main(["status"]) == 0
            assert re.search(rf"{source} .* portscan .*protecting", capsys.readouterr().out, re.DOTALL)
            assert main(["allow", source]) == main(["block", "192.0.2.9", "--for", "2m"]) == 0
            capsys.readouterr()
            assert main(["blocked", "--json"]) == 0
            left = {row["source"]: row["seconds"] for row in map(json.loads, capsys.readouterr().out.splitlines())}
            assert source not in left
            assert 60 < left["192.0.2.9"] <= 120
            assert main(["password"]) == 0
            assert Credentials(state).is_password(capsys.readouterr().out.split()[-1])
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert not list(state.glob("*.db"))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_documented(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--config" in capsys.readouterr().out
    assert f"lanwarden {command}" in (Path(__file__).parents[2] / "docs/cli.md").read_text()


def test_lengths_of_time_in_words():
    assert list(map(spoken, (0, 71, 303, 7200, 90_061))) == ["0 s", "71 s", "5 min 3 s", "2 h", "1 d 1 h"]
