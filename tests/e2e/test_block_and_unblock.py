"""From a real attack to a real block, and back through the dashboard."""

import time
from contextlib import closing

import pytest

from lab import servers
from lab.host import kill
from lab.scene import Scene
from tests.e2e.running import ECHO, SILENCE, Transfer, echoes, is_cut, reaches
from tests.support import need, wait_until

pytestmark = pytest.mark.lab


def scanner(home, version, target):
    command = "nmap", f"-{version}", "-n", "-Pn", "--max-retries", 0, "--max-rate", 500, target.address(version)
    return lambda: home.laptop.spawn(*command, seconds=30)


def guesser(home):
    need("hydra", "vsftpd")
    scene = Scene(home.lab, "guesser", 0)
    servers.add_account(scene, home.nas)
    options = "listen=YES local_enable=YES seccomp_sandbox=NO delay_failed_login=0 secure_chroot_dir=/run/etc-work"
    settings = scene.write(home.nas, "vsftpd.conf", "\n".join([*options.split(), "pam_service_name=vsftpd", ""]))
    home.nas.path("/etc/pam.d/vsftpd").write_text("auth required pam_unix.so nodelay\n")
    scene.daemon(home.nas, 21, "vsftpd", settings)
    words = scene.write(home.stranger, "words", "".join(f"{scene.word()}\n" for _ in range(500)))
    command = "hydra", "-I", "-l", servers.USER, "-P", words, "-t", 4, home.nas.ipv4, "ftp"
    return lambda: home.stranger.spawn("env", "--chdir=/run", *command, seconds=30)


@pytest.mark.parametrize("case", ["scan4", "scan6", "guesser"])
def test_attacker_is_cut_off_until_unblocked_or_expired(home, case):
    need("chromium")
    sensor, version = home.sensor.start(), 6 if case == "scan6" else 4
    if case == "guesser":
        attacker, attack, start_attack, reached = home.stranger, "ftp_bruteforce", guesser(home), ["nas"]
    else:
        start_attack = scanner(home, version, home.nas if version == 4 else home.website)
        attacker, attack, reached = home.laptop, "portscan", ["nas", "website"]  # on the same bridge, and routed
    source = attacker.address(version)
    targets = {name: getattr(home, name).address(version) for name in reached}

    def attack_until_blocked():
        tool = start_attack()
        block = sensor.wait_for_block(source=source, attack=attack)
        kill(tool)
        return block

    def lets_through():
        return all(reaches(attacker, address) for address in targets.values())

    opened = {name: attacker.connect(address, ECHO) for name, address in targets.items()}
    assert all(map(echoes, opened.values()))
    with closing(Transfer(home.phone, targets["nas"])) as transfer:
        first = attack_until_blocked()
        assert [(block["source"], block["action"]) for block in sensor.blocked()] == [(source, "block")]
        for name, connection in opened.items():
            with connection:
                assert not echoes(connection, b"smuggled", SILENCE)
                assert is_cut(attacker, targets[name])
                assert b"smuggled" not in home.echo[name].heard
        assert transfer.goes_on()

        # A blocked device still reaches the dashboard, so its owner can let it back in.
        sensor.unblock_in_browser(home.phone if case == "guesser" else attacker, source)
        assert lets_through()
        second = attack_until_blocked()
        assert second["action"] == "block"
        assert round(second["expires"] - second["started"]) > round(first["expires"] - first["started"])

        sensor.configure(block_base=3, block_max=4)
        sensor.reload()
        sensor.cli("unblock", source)
        time.sleep(0.6)  # the sensor's grace for packets from before the unblock
        attack_until_blocked()
        sensor.kill()
        assert is_cut(attacker, targets["nas"])
        wait_until(lambda: not is_cut(attacker, targets["nas"]), what="the block to expire")
        assert lets_through()
        assert transfer.goes_on()
    assert {incident["source"] for incident in sensor.rows("incidents") if incident["action"] != "alert"} == {source}
