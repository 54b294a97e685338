from contextlib import closing

import pytest

from lanwarden.defend.ports import MAX_MACS
from lanwarden.service.bridge import BridgeWatch
from tests.defend.household import LAPTOP_MAC, PHONE_MAC, Household, datagram
from tests.e2e.running import send_frames


@pytest.mark.lab
def test_a_forged_mac_is_noticed_even_after_a_flood_of_them(lab):
    laptop, phone = lab.lan_host("laptop", mac=LAPTOP_MAC), lab.lan_host("phone", mac=PHONE_MAC)
    suspects = Household().defence.suspects

    def send(host, *macs):
        send_frames(host, [datagram(laptop.ipv4, lab.router.ipv4, mac, lab.router.mac) for mac in macs]).result(60)

    def read(now):
        for _ in range(40):
            watch.read(now)

    send(phone, PHONE_MAC)
    with closing(lab.router.call(lambda: BridgeWatch("br-lan", suspects))) as watch:
        send(laptop, LAPTOP_MAC)
        read(0)
        assert suspects.ports.are_apart(LAPTOP_MAC, PHONE_MAC)
        for second in (1, 100):
            send(laptop, *(f"06:00:00:{second:02x}:{number.to_bytes(2).hex(':')}" for number in range(15_000)))
            read(second)
        assert not suspects.ports.has_gap(100)
        assert len(suspects.ports) < MAX_MACS
        assert not suspects.ports.has_moved(PHONE_MAC, 100)
        send(laptop, PHONE_MAC)
        send(phone, PHONE_MAC)
        read(101)
    assert suspects.ports.has_moved(PHONE_MAC, 101)
    assert not suspects.ports.has_moved(LAPTOP_MAC, 101)
