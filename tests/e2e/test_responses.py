"""The narrower measures leave the victim online, and forgeries hit nobody but the forger."""

import socket
import time
from contextlib import closing
from ipaddress import ip_address

import pytest

from lab.bench import frames
from lab.host import kill
from lab.scenarios.implants import shell
from lab.scene import Scene, drop
from lanwarden.capture.packets import SYN, TCP, mac_number
from tests.e2e.running import Transfer, is_cut, reaches, send_frames
from tests.support import need, wait_until

pytestmark = pytest.mark.lab
CROWD = "198.18.0.0/20"


def syn(source, target, port, source_mac, target_mac, number):
    segment = frames.tcp(1024 + number % 60_000, port, SYN, sequence=number * 7919)
    packet = frames.ip(TCP, segment, ip_address(source).packed, ip_address(target).packed, id=number % 65536)
    return frames.ethernet(packet, mac_number(source_mac), mac_number(target_mac))


def forged_scan(home, address, mac, first_port=1):
    scan = [syn(address, home.nas.ipv4, port, mac, home.nas.mac, port) for port in range(first_port, first_port + 600)]
    send_frames(home.laptop, scan, 0.001).result(60)


def introduce(home):
    assert all(reaches(host, home.website.ipv4) for host in (home.laptop, home.nas, home.phone))


def test_victim_of_a_spoofer_stays_online(home):
    need("arpspoof")
    home.sensor.configure({"arp_spoof": "block"})
    sensor = home.sensor.start()
    introduce(home)
    home.laptop.sysctl("ipv4/ip_forward", 1)
    spoofer = home.laptop.spawn("arpspoof", "-i", "eth0", "-t", home.phone.ipv4, home.router.ipv4, seconds=60)
    block = sensor.wait_for_block(kind="arp", mac=home.laptop.mac)
    assert (block["source"], block["action"]) == (home.laptop.ipv4, "limit")
    assert reaches(home.phone, home.website.ipv4)

    home.phone.ip("neighbour flush dev eth0")
    assert reaches(home.phone, home.website.ipv4)
    wait_until(lambda: sensor.wait_for_block(kind="arp")["dropped"], what="a forged claim to be dropped")
    assert home.router.mac in home.phone.run("ip", "neighbour", "show", home.router.ipv4).stdout
    kill(spoofer)
    assert len(sensor.ask("blocked")) == 1


def test_victim_of_a_flood_stays_online(home):
    home.lab.add_addresses(home.stranger, CROWD)
    drop(home.stranger, f"ip daddr {CROWD}")
    sensor = home.sensor.start()
    introduce(home)
    uplink = home.router.path("/sys/class/net/br-wan/address").read_text().strip()
    first = int(ip_address(CROWD.partition("/")[0]))

    def flood():
        with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW) as raw:
            for number in range(6000):
                frame = syn(first + number * 37 % 4096, home.nas.ipv4, 80, home.stranger.mac, uplink, number)
                raw.sendto(frame[14:], (home.nas.ipv4, 0))
                time.sleep(0.0005)

    with closing(Transfer(home.nas, home.website.ipv4)) as transfer:
        flooding = home.stranger.start(flood)
        block = sensor.wait_for_block(kind="flood", target=home.nas.ipv4)
        assert (block["source"], block["action"]) == (None, "limit")
        assert transfer.goes_on()
        assert reaches(home.nas, home.website.ipv4)
        assert reaches(home.website, home.nas.ipv4)
        assert reaches(home.phone, home.nas.ipv4)
        flooding.result(60)
    wait_until(lambda: sensor.wait_for_block(kind="flood")["dropped"] > 100, what="the flood to be dropped")
    assert {block["action"] for block in sensor.ask("blocked")} == {"limit"}


def test_a_shell_cuts_only_its_pair(home):
    home.sensor.configure({"infiltration": "block", "bot": "block"})
    sensor = home.sensor.start()
    scene = Scene(home.lab, "reverse_shell", 0)
    home.phone.start(lambda: scene.play(lambda _: shell(scene, home.stranger, home.phone, reverse=True)))
    block = sensor.wait_for_block(kind="pair")
    scene.over.set()
    assert (block["source"], block["target"]) == (home.phone.ipv4, home.stranger.ipv4)
    assert is_cut(home.phone, home.stranger.ipv4)
    assert reaches(home.phone, home.website.ipv4)
    assert reaches(home.laptop, home.stranger.ipv4)
    assert "compromised" in wait_until(lambda: sensor.rows("incidents"))[-1]["why"]


def test_forgeries_hit_only_the_forger(home):
    resolver = home.website.ipv4
    home.router.path("/etc/resolv.conf").write_text(f"nameserver {resolver}\n")
    sensor = home.sensor.start()
    introduce(home)

    for address in (home.phone.ipv4, home.router.ipv4, resolver):
        forged_scan(home, address, home.laptop.mac)
        if address != home.router.ipv4:  # what claims to be our own traffic is not judged at all
            sensor.wait_for_block(kind="device", mac=home.laptop.mac, source=home.laptop.ipv4)
            assert len(sensor.ask("blocked")) == 1
            assert reaches(home.phone, resolver)
            sensor.ask("unblock", who="test", subject=home.laptop.mac)
            time.sleep(0.6)  # the sensor's grace for packets from before the unblock

    forged_scan(home, home.phone.ipv4, home.phone.mac, first_port=1000)
    assert reaches(home.phone, resolver)
    sensor.wait_until(lambda: any("two bridge ports" in each["why"] for each in sensor.rows("incidents")), "the alert")
    assert {block["mac"] for block in sensor.ask("blocked")} <= {home.laptop.mac}
    assert reaches(home.phone, home.nas.ipv4)


def test_a_scan_is_blocked_amid_forged_macs(home):
    home.lab.add_addresses(home.website, CROWD)
    sensor = home.sensor.start()
    introduce(home)
    first = int(ip_address(CROWD.partition("/")[0]))
    macs = (f"06:00:00:00:{number >> 8:02x}:{number & 255:02x}" for number in range(10_000))
    flood = [syn(first + n % 4096, home.nas.ipv4, 80, mac, home.nas.mac, n) for n, mac in enumerate(macs)]
    flooding = send_frames(home.phone, flood, 0.00001)
    home.laptop.spawn("nmap", "-n", "-Pn", "-p-", "--max-rate", 500, home.nas.ipv4, seconds=30)
    sensor.wait_for_block(kind="device", mac=home.laptop.mac)
    flooding.result(60)
    assert reaches(home.nas, home.website.ipv4)
    assert len(sensor.ask("devices")) <= 3
