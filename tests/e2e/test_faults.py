"""Whatever breaks, protection goes on and no acknowledged order is lost."""

import random
import threading
from itertools import count
from pathlib import Path

import psutil
import pytest

from lanwarden.errors import UserError
from tests.e2e.running import COMMAND, Running, is_cut, reaches
from tests.support import wait_until

pytestmark = pytest.mark.lab


def sources(sensor):
    return {block["source"] for block in sensor.ask("blocked")}


def troubles(sensor):
    return {check["name"]: check["message"] for check in sensor.ask("status")["checks"] if check["level"] != "ok"}


def scan_until_blocked(home):
    home.laptop.spawn("nmap", "-n", "-Pn", "--max-retries", 0, "--max-rate", 500, home.nas.ipv4, seconds=10)
    home.sensor.wait_for_block(source=home.laptop.ipv4)
    assert is_cut(home.laptop, home.nas.ipv4)


def test_kill_and_corruption_lose_no_acknowledged_order(home):
    sensor, dice, numbers = home.sensor.start(), random.Random(1), count(1)
    sensor.ask("block", who="test", subject=home.stranger.ipv4, seconds=600)
    acknowledged = {home.stranger.ipv4: "block"}
    for corrupt in (False, False, True):
        threading.Timer(dice.uniform(0.3, 0.8), sensor.process.kill).start()
        with pytest.raises(UserError, match=r"sensor (does not answer|is not running)"):
            for number in numbers:
                address = f"2001:db8::{number:x}"
                for command in ("block", *dice.choice([[], ["unblock"], ["allow"]])):
                    acknowledged.pop(address, None)  # an order in flight may or may not count
                    sensor.ask(command, who="test", subject=address, **{"seconds": 600} if command == "block" else {})
                    acknowledged[address] = command
        sensor.kill()
        if corrupt:
            (sensor.state / "lanwarden.db").write_bytes(dice.randbytes(50_000))
            (sensor.state / "lanwarden.db-wal").unlink()
        home.router.run("nft", "flush ruleset")
        sensor.start()
        assert sources(sensor) & acknowledged.keys() == {each for each, last in acknowledged.items() if last == "block"}
        allowed = {row["entry"] for row in wait_until(lambda: sensor.rows("marks")) and sensor.rows("allowlist")}
        assert allowed >= {each for each, last in acknowledged.items() if last == "allow"}
    assert "corrupt" in troubles(sensor)["database"]
    assert (sensor.state / "lanwarden.db.corrupt").exists()
    assert 500 < sensor.wait_for_block(source=home.stranger.ipv4)["seconds"] < 600
    assert is_cut(home.stranger, home.nas.ipv4)

    sensor.kill()
    sensor.cli("unblock", home.stranger.ipv4)
    assert reaches(home.stranger, home.nas.ipv4)


def test_full_then_read_only_disk(home):
    sensor, router = home.sensor, home.router
    router.run("sh", "-c", "mkdir /run/disk && mount -t tmpfs -o size=4m disk /run/disk")
    sensor.state = Path("/run/disk/state")
    sensor.start()

    def listed():
        return {block["source"] for block in sensor.blocked()}

    sensor.cli("block", home.stranger.ipv4)
    router.run("sh", "-c", "cat /dev/zero > /run/disk/filler", check=False)
    refusal = sensor.cli("block", home.website.ipv4, check=False)
    assert (refusal.returncode, refusal.stderr.count("\n")) == (1, 1)
    assert "not saved" in refusal.stderr
    assert is_cut(home.website, home.nas.ipv4)
    assert "Cannot write" in sensor.cli("status", check=False).stdout
    router.run("rm", "/run/disk/filler")
    sensor.cli("unblock", home.website.ipv4)
    assert "Saving works again" in sensor.output

    sensor.kill()
    wait_until(lambda: not router.run("mount", "-o", "remount,ro", "/run/disk", check=False).returncode)
    router.run("nft", "flush ruleset")
    sensor.start()
    assert listed() == {home.stranger.ipv4}
    home.laptop.spawn("nmap", "-n", "-Pn", "--max-retries", 0, "--max-rate", 500, home.nas.ipv4, seconds=10)
    wait_until(lambda: is_cut(home.laptop, home.nas.ipv4) and home.laptop.ipv4 in listed(), what="a block")
    assert is_cut(home.stranger, home.nas.ipv4)


def test_interface_goes_down_and_is_made_anew(home):
    sensor, router = home.sensor.start(), home.router
    sensor.ask("block", who="test", subject=home.stranger.ipv4, seconds=600)
    router.ip("link set br-lan down")
    wait_until(lambda: "capture" in troubles(sensor))
    router.ip(
        "link delete br-lan",
        f"link add br-lan address {router.mac} up type bridge",
        f"address add {router.ipv4}/24 dev br-lan",
        *(f"link set {port} master br-lan" for port in ("laptop", "nas", "phone")),
    )
    wait_until(lambda: "capture" not in troubles(sensor) and reaches(home.phone, home.website.ipv4, 1))
    scan_until_blocked(home)
    assert is_cut(home.stranger, home.nas.ipv4)


def test_failing_nft_is_shown_and_retried(home):
    sensor, router = home.sensor.start(), home.router
    nft = router.run("sh", "-c", "command -v nft").stdout.strip()
    router.run("mount", "--bind", "/bin/false", nft)  # in the lab router's own mount namespace
    refusal = sensor.cli("block", home.stranger.ipv4, check=False)
    assert "will be retried" in refusal.stderr
    assert sensor.wait_for_block(state="failed")["error"]
    assert "firewall" in troubles(sensor)
    router.run("umount", nft)
    sensor.wait_for_block(source=home.stranger.ipv4)
    assert is_cut(home.stranger, home.nas.ipv4)

    router.run("nft", "flush ruleset")
    wait_until(lambda: is_cut(home.stranger, home.nas.ipv4), what="the block to return")


def test_reloads_and_refusals(home, tmp_path):
    sensor = home.sensor.start()
    sensor.ask("block", who="test", subject=home.stranger.ipv4, seconds=600)
    sensor.configure(mode="sometimes")
    sensor.reload()
    assert "mode" in troubles(sensor)["config"]
    scan_until_blocked(home)

    sensor.configure(mode="observe")
    sensor.reload()
    assert "config" not in troubles(sensor)
    assert reaches(home.laptop, home.nas.ipv4)
    assert is_cut(home.stranger, home.nas.ipv4)

    (tmp_path / "other").mkdir()
    other = Running(home.lab, tmp_path / "other")
    attempts = {
        "already using": lambda: sensor.cli("run", "--listen", 8421, check=False),
        "already running": lambda: other.cli("run", "--listen", 8421, check=False),
        "needs root": lambda: home.router.run("setpriv", "--bounding-set=-all", *COMMAND, "run", check=False),
        "no network device 'eth9'": lambda: other.cli("run", "--interface", "eth9", check=False),
    }
    for cause, attempt in attempts.items():
        refusal = attempt()
        assert (refusal.returncode, refusal.stderr.count("\n")) == (1, 1)
        assert cause in refusal.stderr
    assert sources(sensor) == {home.stranger.ipv4, home.laptop.ipv4}


def test_dashboard_has_no_privileges_and_comes_back(home):
    sensor = home.sensor.start()

    def dashboard():
        children = psutil.Process(sensor.process.pid).children()
        return next((each for each in children if each.uids().real and each.status() != "zombie"), None)

    first = wait_until(dashboard)
    wait_until(lambda: "NoNewPrivs:\t1" in Path(f"/proc/{first.pid}/status").read_text())
    assert "CapPrm:\t0000000000000000" in Path(f"/proc/{first.pid}/status").read_text()
    first.kill()
    second = wait_until(lambda: (found := dashboard()) != first and found)
    with home.phone.connect(home.router.ipv4, 8420, 20) as connection:
        connection.sendall(f"GET /sign-in HTTP/1.0\r\nHost: {home.router.ipv4}\r\n\r\n".encode())
        assert b" 200 " in connection.recv(100)
    with pytest.raises(OSError):
        home.stranger.connect("203.0.113.1", 8420)
    sensor.kill()
    wait_until(lambda: not second.is_running() or second.status() == "zombie")
