import json
import os
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some

from lanwarden.errors import UserError
from lanwarden.service import client
from lanwarden.service.control import MAX_REQUEST_BYTES, ControlServer, answer
from lanwarden.service.sensor_commands import SensorCommands

VALUES = some.recursive(
    some.none()
    | some.booleans()
    | some.integers()
    | some.floats()
    | some.text(max_size=8)
    | some.sampled_from(["203.0.113.7", "fe80::1%a", "::/0", "02:00:00:00:00:07", "portscan", "\ud800"]),
    lambda inner: some.lists(inner, max_size=2) | some.dictionaries(some.sampled_from(["mode", "allow", "bot"]), inner),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=400, suppress_health_check=list(HealthCheck))
@given(some.sampled_from(SensorCommands.NAMES), some.data())
def test_no_request_causes_a_fault(bench, command, data):
    code = getattr(SensorCommands, command).__code__
    arguments = {name: data.draw(VALUES) for name in code.co_varnames[1 : code.co_argcount]}
    if "who" in arguments:
        arguments["who"] = "me"
    reply = answer(json.dumps({"command": command, "arguments": arguments}).encode(), bench.commands.dispatch)
    assert b"internal fault" not in reply


@pytest.mark.parametrize(
    "request_bytes", [b"", b"\xff", b"[" * 50_000, b"x" * (MAX_REQUEST_BYTES + 1), b'{"command": 1}']
)
def test_nonsense_is_refused(bench, request_bytes):
    assert "request" in json.loads(answer(request_bytes, bench.commands.dispatch))["error"]


@pytest.mark.parametrize("option", ["eve_file", "model", "state_dir", "router", "listen"])
def test_settings_cannot_choose_files_or_routers(bench, option):
    with pytest.raises(UserError, match="cannot be changed"):
        bench.ask("configure", who="me", changes={option: "/etc/passwd"})


def test_secrets_are_not_given_back_or_recorded(bench):
    bench.ask("configure", who="me", changes={"ntfy_token": "hunter2"})
    assert bench.ask("settings")["ntfy_token"] is True
    assert "hunter2" not in str([bench.ask("settings"), bench.ask("status"), bench.rows("history")])


def test_socket_works_in_a_deep_folder_and_past_a_silent_peer(bench, tmp_path):
    folder = tmp_path / ("deep" * 40)
    folder.mkdir()
    with closing(ControlServer(folder, bench.commands.dispatch, os.geteuid())), socket.socket(socket.AF_UNIX) as silent:
        with client.socket_path(folder) as path:
            silent.connect(path)
        assert client.ask(folder, "status")["mode"] == "protect"
        with pytest.raises(UserError, match="no command"):
            client.ask(folder, "dispatch")
    with pytest.raises(client.NotRunningError):
        client.ask(folder, "status")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to become another user")
def test_other_users_are_refused(bench):
    script = (
        "import os, socket, sys; os.chdir(sys.argv[1]); os.setuid(12345); peer = socket.socket(socket.AF_UNIX); "
        f"peer.connect('{client.SOCKET}'); print(peer.recv(200))"
    )
    bench.folder.chmod(0o755)
    with closing(ControlServer(bench.folder, bench.commands.dispatch, 65534)):
        assert b"Only root" in subprocess.check_output([sys.executable, "-c", script, bench.folder])
