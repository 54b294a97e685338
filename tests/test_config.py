import os
import re
from dataclasses import replace
from ipaddress import ip_network
from pathlib import Path

import pytest

from lanwarden import config as module
from lanwarden.classes import ATTACKS
from lanwarden.config import OPTIONS, Config, load_config, save_config, with_options
from lanwarden.config_values import Listen
from lanwarden.errors import UserError

ROOT = Path(__file__).parent.parent
SHIPPED = (ROOT / "openwrt/lanwarden/etc/config/lanwarden").read_text()


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.delenv("LANWARDEN_STATE", raising=False)
    return tmp_path / "lanwarden"


def test_only_scans_floods_and_guessing_block_by_default():
    alerting = {name for name, action in Config().actions.items() if action == "alert"}
    assert alerting == {
        "web_xss",
        "web_sqli",
        "bot",
        "infiltration",
        "mqtt_abuse",
        "arp_spoof",
        "dns_tunnel",
    }


def test_the_shipped_file_shows_every_option_with_its_true_default(path):
    path.write_text(SHIPPED)
    assert load_config(path) == Config()
    path.write_text(re.sub(r"\t#(option|list)", r"\t\1", SHIPPED))
    shown, default = load_config(path), Config()
    examples = {name: getattr(default, name) for name in OPTIONS if not getattr(default, name)}
    assert replace(shown, **examples, state_dir=default.state_dir) == default
    assert set(re.findall(r"^\t#?(?:option|list) (\w+)", SHIPPED, re.MULTILINE)) == {*OPTIONS, *ATTACKS, "version"}


def test_every_option_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in (*OPTIONS, *ATTACKS) if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("mode", " Observe ", "observe"),
        ("block_base", "2 M", 120),
        ("max_watts", "7,5", 7.5),
        ("eve_syslog", "Yes", True),
        ("allow", "10.0.0.5/8, 02-AB-00-00-00-01 10.0.0.0/8", (ip_network("10.0.0.0/8"), "02:ab:00:00:00:01")),
        ("listen", "80", Listen("", 80)),
        ("listen", ":80", Listen("", 80)),
        ("listen", "localhost:80", Listen("127.0.0.1", 80)),
        ("listen", "[FD00::1]:80", Listen("fd00::1", 80)),
        ("listen", "192.168.1.1", Listen("192.168.1.1", 8420)),
        ("router", "192.168.1.1", "https://192.168.1.1"),
        ("router_fingerprint", "sha256 Fingerprint=" + ":".join(["AB"] * 32), "ab" * 32),
    ],
)
def test_values_as_people_type_them(name, text, value):
    assert getattr(with_options(Config(), {name: text}), name) == value


@pytest.mark.parametrize(
    "encode", [lambda text: text.replace("\n", "\r\n").encode(), lambda text: text.encode("utf-8-sig")]
)
def test_files_as_windows_saves_them(path, encode):
    path.write_bytes(encode("config lanwarden\n\toption mode observe\n"))
    assert load_config(path).mode == "observe"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("option mod observe", "no option 'mod'; write 'mode'"),
        ("option mode off", "mode cannot be 'off'; use one of protect, observe"),
        ("list mode protect\nlist mode observe", "takes one value"),
        ("option mode 'obs\nerve'", "one line of printable text"),
        ("option mode 'observe", "line 2: the quote"),
        ("list allow 192.168.1.300", "allow cannot be '192.168.1.300'"),
        ("option block_base 2h\noption block_max 1h", "block_base is above block_max"),
        ("option listen 70000", "PORT or ADDRESS:PORT"),
        ("option interface 'br-lan\" }'", "name of a network device"),
        ("option router http://192.168.1.1", "starts with https://"),
        ("option webhook_url ftp://secret", "webhook_url cannot be that;"),
        ("option portscan alert", "move it under 'config actions'"),
        ("config actions\noption portscan drop", "use one of block, alert"),
        ("option mode observe\nconfig lanwarden\noption mode protect", "in two sections"),
        ("config main", "no section type 'main'"),
        ("option version 2", "newer release"),
        pytest.param("#" * (1 << 20), "over 1 MB", id="huge"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_fix(path, lines, message):
    path.write_text(f"config lanwarden\n{lines}\n")
    with pytest.raises(UserError, match=message) as error:
        load_config(path)
    assert str(error.value).startswith(str(path)) and "\n" not in str(error.value)


def test_only_the_default_file_may_be_missing(path, monkeypatch):
    with pytest.raises(UserError, match="does not exist"):
        load_config(path)
    monkeypatch.setattr(module, "DEFAULT_PATH", path)
    monkeypatch.setenv("LANWARDEN_STATE", "/elsewhere")
    assert load_config() == Config(state_dir=Path("/elsewhere"))


def test_saving_keeps_comments_and_hides_secrets(path):
    path.write_text(SHIPPED)
    changes = {"mode": "observe", "bot": "block", "allow": ["10.0.0.1", "10.0.0.2"], "ntfy_token": "it's#1"}
    saved = save_config(path, changes)
    assert saved == load_config(path) == with_options(Config(), changes)
    assert re.findall("#.*", SHIPPED) == re.findall(r"(?m)^\t?(#.*)", path.read_text())
    assert path.stat().st_mode & 0o777 == 0o600 and "it's" not in repr(saved)
    assert save_config(path, dict.fromkeys(changes, "")) == Config()
    assert os.listdir(path.parent) == [path.name]


def test_a_bad_change_saves_nothing(path):
    path.write_text(SHIPPED)
    with pytest.raises(UserError, match="sensitivity"):
        save_config(path, {"mode": "observe", "sensitivity": "extreme"})
    assert path.read_text() == SHIPPED


def test_a_router_saves_through_uci(path, tmp_path, monkeypatch):
    path.write_text("config lanwarden main\n\tlist allow 10.0.0.1\n")
    program = tmp_path / "uci"
    program.write_text('#!/bin/sh\ncat > "$0.input"; echo "$COMPLAINT" | grep . >&2; exit 0\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(module, "ON_OPENWRT", True)
    monkeypatch.setattr(module, "DEFAULT_PATH", path)
    save_config(None, {"allow": "10.0.0.2", "bot": "block"})
    assert (tmp_path / "uci.input").read_text().splitlines() == [
        "set lanwarden.@lanwarden[0].version='1'",
        "delete lanwarden.@lanwarden[0].allow",
        "add_list lanwarden.@lanwarden[0].allow='10.0.0.2'",
        "add lanwarden actions",
        "set lanwarden.@actions[0].bot='block'",
        "commit lanwarden",
    ]
    monkeypatch.setenv("COMPLAINT", "uci: I/O error")
    with pytest.raises(UserError, match="I/O error"):
        save_config(None, {"mode": "observe"})
