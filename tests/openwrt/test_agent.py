"""The agent runs as root on whatever a sensor sends, so it must check everything."""

import json
import ssl

import pytest

from lab.network import Lab
from lanwarden.config import load_config
from tests.defend.rpcd_stand_in import Agent, script
from tests.support import need

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    need()
    with Lab() as lab:
        agent = Agent(lab.router, tmp_path_factory.mktemp("agent"))
        assert agent.call("load", sensor="one", elements="") == {"bridge": True, "conntrack": True}
        yield agent


def refuses(agent, method, request):
    before = agent.router.run("nft", "list", "ruleset").stdout
    error = agent.plugin("call", method, input=request if isinstance(request, str) else json.dumps(request))["error"]
    assert agent.router.run("nft", "list", "ruleset").stdout == before
    assert not error.startswith("nft")
    return error


def test_the_login_may_call_exactly_the_listed_methods(agent):
    assert agent.plugin("list").keys() == agent.allowed


@pytest.mark.parametrize(
    "request_",
    [
        "",
        "[]",
        '{"sensor":"one" "elements":""}',
        '{"sensor":"one","sensor":"two"}',
        {},
        {"sensor": 5},
        {"sensor": "one two"},
        {"sensor": "x" * 33},
        {"sensor": "one", "extra": ""},
        {"sensor": "one", "elements": ["address4 192.0.2.1 5"]},
        {"sensor": "one", "elements": "address4 192.0.2.1 5\nflush ruleset"},
        {"sensor": "one", "elements": "address4 192.0.2.1 }; flush ruleset"},
        {"sensor": "$(true)"},
    ],
)
def test_a_malformed_request_changes_nothing(agent, request_):
    assert refuses(agent, "block", request_)


@pytest.mark.parametrize(
    ("method", "element"),
    [
        ("block", "address4 192.0.2.1"),
        ("block", "address4 192.0.2.1 0"),
        ("block", "address4 192.0.2.1 -5"),
        ("block", "address4 192.0.2.1 99999999999"),
        ("block", "address4 192.0.2.256 5"),
        ("block", "address4 0300.168.77.1 5"),
        ("block", "address4 localhost 5"),
        ("block", "address4 192.0.2.1-192.0.2.9 5"),
        ("block", "address6 fd77::1 5"),
        ("block", "mac 2:0:0:0:0:1 5"),
        ("block", "mac 02:00:00:00:00:-- 5"),
        ("block", "server4 192.0.2.1 5"),
        ("block", "inbound4 192.0.2.1 5"),
        ("block", "nothing 192.0.2.1 5"),
        ("limit", "port4 192.0.2.1 . 6 . 65536 5"),
        ("limit", "pair4 192.0.2.1 : 192.0.2.2 5"),
        ("unblock", "server4 192.0.2.1"),
        ("describe", "address4 192.0.2.1"),
        ("load", "lan a-name-that-is-too-long"),
        ("load", "taken6 0x1"),
    ],
)
def test_a_bad_element_fails_the_whole_call(agent, method, element):
    good = "address4 192.0.2.9 5," if method == "block" else ""
    assert element.split()[0] in refuses(agent, method, {"sensor": "one", "elements": good + element})


@pytest.mark.parametrize(
    ("method", "element"),
    [
        ("block", "address4 192.168.77.1"),
        ("block", "address4 203.0.113.1"),
        ("block", "address4 127.0.0.1"),
        ("block", "address6 fd77:0000:0000:0000:0000:0000:0000:0001"),
        ("block", "prefix6 2001:0db8:ffff:0000:0000:0000:0000:0000"),
        ("block", "mac {mac}"),
        ("limit", "claim {mac} . 192.168.77.1"),
        ("limit", "pair4 192.168.77.9 . 192.168.77.1"),
        ("limit", "inbound4 192.168.77.1"),
    ],
)
def test_the_router_cannot_be_blocked(agent, method, element):
    request = {"sensor": "one", "elements": f"{element.format(mac=agent.router.mac)} 60"}
    assert "this router's own" in refuses(agent, method, request)


def test_calls_can_be_repeated(agent):
    for seconds in (500, 60):
        assert agent.call("block", sensor="one", elements=f"address4 192.0.2.1 {seconds}") == {"done": True}
    assert agent.call("list", sensor="one") == {"elements": [["address4", "192.0.2.1", "0"]]}
    assert "timeout 1m " in agent.router.run("nft", "list", "table", "inet", "lanwarden_at_one").stdout
    for _ in range(2):
        assert agent.call("unblock", sensor="one", elements="address4 192.0.2.1") == {"done": True}
    assert agent.call("list", sensor="one") == {"elements": []}


def test_only_idle_sensors_make_room_for_a_new_one(agent):
    table = "table inet lanwarden_at_s{} {{ set a {{ type ipv4_addr; timeout 1h; elements = {{ 192.0.2.1 }}; }}; }}\n"
    agent.router.run("nft", "-f", "-", input="".join(map(table.format, range(15))))
    assert agent.call("load", sensor="two", elements="")["bridge"]
    assert agent.call("check", sensor="one") == {"inet": False, "bridge": False}
    agent.call("block", sensor="two", elements="address4 192.0.2.1 60")
    assert "16 sensors" in agent.call("load", sensor="one", elements="")["error"]
    agent.run("usr/sbin/lanwarden-agent", "clear")
    assert agent.router.run("nft", "list", "ruleset").stdout == ""
    agent.call("load", sensor="one", elements="")


@pytest.mark.parametrize("as_der", [False, True])
def test_login_prints_options_that_a_sensor_reads(agent, tmp_path, as_der):
    pem, certificate, saved = agent.certificate.read_text(), tmp_path / "certificate", tmp_path / "rpcd"
    certificate.write_bytes(ssl.PEM_cert_to_DER_cert(pem) if as_der else pem.encode())
    answers = f"*.cert) echo {certificate};; *.ipaddr) echo 192.168.77.1/24;; *https) echo '0.0.0.0:443 [::]:443';;"
    script(agent.programs / "uci", f'case "$*" in {answers} batch) cat > {saved};; esac')
    script(agent.programs / "uhttpd", 'echo "hash of $2"')
    options = agent.run("usr/sbin/lanwarden-agent", "login", "attic").partition("\n")[2]
    (tmp_path / "config").write_text("config lanwarden\n" + options)
    config = load_config(tmp_path / "config")
    assert (config.router, config.router_user) == ("https://192.168.77.1:443", "lanwarden_attic")
    assert config.router_fingerprint == agent.fingerprint and len(config.router_password) == 32
    assert f"password='hash of {config.router_password}'" in saved.read_text()
