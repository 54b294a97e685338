import json
import socket
import threading
from dataclasses import replace
from datetime import datetime
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

import pytest

from lanwarden.classes import ATTACKS
from lanwarden.config import Config
from lanwarden.defend.incident import Incident
from lanwarden.errors import UserError
from lanwarden.report import Reporter, eve, outlet
from lanwarden.report.cooldown import BURST
from tests.report.receiver import Receiver
from tests.support import wait_until

SCAN = Incident(
    id=7,
    time=1700000000.25,
    last_time=1700000001.5,
    source=ip_address("192.168.1.23"),
    mac="02:00:00:00:00:07",
    target=ip_address("192.168.1.10"),
    attack="portscan",
    confidence=0.99,
    action="block",
    seconds=71,
    reason="Tried 412 ports in 0.3 s.",
    why="Blocked for 71 s.",
    protocol=6,
    port=22,
)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def reporter():
    made = []

    def make(**options):
        made.append(Reporter(Config(**options), "http://192.168.1.1:8420/"))
        return made[-1]

    yield make
    for one in made:
        one.close()


def settled(reporter, name, state):
    wait_until(lambda: reporter.deliveries()[name]["state"] == state)
    return reporter.deliveries()[name]


def test_by_default_nothing_is_sent_and_no_thread_runs(reporter):
    before = set(threading.enumerate())
    silent = reporter()
    silent.publish(SCAN)
    assert silent.deliveries() == {}
    assert set(threading.enumerate()) <= before
    with pytest.raises(UserError, match="nowhere to send"):
        silent.test()


def test_webhook(reporter, receiver):
    reporter(webhook_url=receiver.url.replace("//", "//me:p%40ss@") + "/hook?key=1").publish(SCAN, "Camera")
    sent = receiver.next()
    body = json.loads(sent.body)
    assert (sent.path, sent.headers["Authorization"]) == ("/hook?key=1", "Basic bWU6cEBzcw==")
    assert body["title"] == "Port scan blocked: Camera"
    assert body["message"] == "From Camera (192.168.1.23) to 192.168.1.10. Tried 412 ports in 0.3 s. Blocked for 71 s."
    assert (body["class"], body["source"], body["seconds"]) == ("portscan", "192.168.1.23", 71)
    assert body["link"] == "http://192.168.1.1:8420/detections/7"


def test_ntfy_keeps_a_hostile_name_out_of_headers_links_and_mentions(reporter, receiver):
    reporter(ntfy_url=receiver.url + "/topic", ntfy_token="tk_1").publish(SCAN, "Küche\r\nX: @everyone <http://a.b>")
    sent = receiver.next()
    assert parse_qs(urlsplit(sent.path).query)["title"] == ["Port scan blocked: Küche X everyone http a b"]
    assert sent.headers["Authorization"] == "Bearer tk_1"
    assert "X" not in sent.headers


def test_repeats_cool_down_but_an_escalation_is_news(reporter, receiver):
    hook = reporter(webhook_url=receiver.url)
    for action in ("alert", "alert", "alert", "block"):
        hook.publish(replace(SCAN, action=action))
    bodies = [json.loads(receiver.next().body) for _ in range(2)]
    assert [(body["action"], body["held_back"]) for body in bodies] == [("alert", 0), ("block", 2)]


def test_noise_from_outside_does_not_drown_a_device_at_home(reporter, receiver):
    hook = reporter(webhook_url=receiver.url)
    for host in range(100):
        hook.publish(replace(SCAN, source=ip_address("198.51.100.0") + host, mac=None))
    hook.publish(SCAN)
    assert [json.loads(receiver.next().body)["mac"] for _ in range(BURST + 1)] == [None] * BURST + [SCAN.mac]


def test_a_hung_receiver_holds_up_neither_the_caller_nor_the_others(reporter, receiver, tmp_path):
    receiver.answering.clear()
    both = reporter(webhook_url=receiver.url, eve_file=tmp_path / "eve.json")
    both.publish(SCAN)
    receiver.next()
    for _ in range(outlet.MAX_WAITING + 5):
        both.test()
    settled(both, "eve_file", "delivered")
    assert settled(both, "webhook", "sending")["dropped"] == 5


def test_a_passing_failure_is_retried(reporter, receiver, monkeypatch):
    monkeypatch.setattr(outlet, "RETRY_AFTER", (0, 0))
    receiver.statuses = [503, 429]
    hook = reporter(webhook_url=receiver.url)
    hook.publish(SCAN)
    settled(hook, "webhook", "delivered")
    assert receiver.requests.qsize() == 3


@pytest.mark.parametrize("status", [307, 403])
def test_a_refusal_or_redirect_is_final_and_gives_no_secret_away(reporter, receiver, caplog, monkeypatch, status):
    monkeypatch.setattr(outlet, "RETRY_AFTER", (0, 0))
    receiver.statuses = [status]
    hook = reporter(webhook_url=receiver.url + "/s3cret")
    hook.publish(SCAN)
    wait_until(lambda: str(status) in caplog.text)
    assert "s3cret" not in caplog.text + json.dumps(settled(hook, "webhook", "failed"))
    assert receiver.requests.qsize() == 1


def test_the_test_button_names_a_dead_receiver(reporter):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hook = reporter(webhook_url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        hook.test()
        assert settled(hook, "webhook", "failed")["detail"] == "Connection refused"


def test_eve_goes_to_file_and_syslog_without_cool_down(reporter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(eve, "SYSLOG", "log")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("log")
        syslog.settimeout(20)
        both = reporter(eve_file=tmp_path / "eve.json", eve_syslog=True)
        both.publish(SCAN)
        both.publish(SCAN)
        logged = [syslog.recv(2048).decode() for _ in range(2)]
    settled(both, "eve_file", "delivered")
    wait_until(lambda: (tmp_path / "eve.json").read_text().count("\n") == 2)
    lines = (tmp_path / "eve.json").read_text().splitlines()
    assert logged == [f"<28>lanwarden-eve: {line}" for line in lines]
    event = json.loads(lines[0])
    assert datetime.strptime(event["timestamp"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp() == SCAN.last_time
    assert [event[key] for key in ("event_type", "src_ip", "dest_port", "proto")] == [
        "alert",
        "192.168.1.23",
        22,
        "TCP",
    ]
    assert (event["alert"]["action"], event["alert"]["signature"]) == ("blocked", "LANWARDEN Port scan")


def test_every_class_has_its_own_signature_and_unknown_fields_are_left_out():
    events = [json.loads(eve.line(replace(SCAN, attack=attack, source=None, mac=None))) for attack in ATTACKS]
    assert len({event["alert"]["signature_id"] for event in events}) == len(ATTACKS)
    assert not {"src_ip", "ether"} & set(events[0])


def test_the_eve_file_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(eve, "MAX_FILE_BYTES", 10)
    for number in range(5):
        eve.to_file(tmp_path / "eve.json", f"event {number}")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "eve.json.1": "event 2\nevent 3\n",
        "eve.json": "event 4\n",
    }
