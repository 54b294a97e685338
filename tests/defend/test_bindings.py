from ipaddress import ip_address
from itertools import pairwise
from random import Random

import pytest

from lanwarden.defend.bindings import MAX_BINDINGS, NEW_PER_MINUTE, Bindings
from lanwarden.defend.roles import PRIVATE
from lanwarden.detect.batches import take
from tests.defend.household import (
    LAPTOP,
    LAPTOP_MAC,
    NAS,
    PHONE,
    ROUTER_MAC,
    STRANGER,
    announcement,
    datagram,
    mac_of,
    teach,
)
from tests.detect.wire import START, batch


def at_home():
    bindings = Bindings()
    bindings.set_home(PRIVATE)
    return bindings


def test_a_binding_is_confirmed_by_an_announcement_or_by_traffic_both_ways():
    bindings = at_home()
    teach(bindings, batch([announcement(LAPTOP), datagram(PHONE, NAS)]))
    assert bindings.macs() == [LAPTOP_MAC]
    assert not bindings.users(ip_address(NAS))
    teach(bindings, batch([datagram(NAS, PHONE)]))
    assert set(bindings.macs()) == set(map(mac_of, (LAPTOP, PHONE, NAS)))


def test_only_what_is_handed_outside_traffic_forwards():
    bindings = at_home()
    teach(bindings, batch([datagram(LAPTOP, STRANGER, None, ROUTER_MAC), datagram(STRANGER, NAS, LAPTOP_MAC)]))
    teach(bindings, batch([datagram(NAS, group, None, LAPTOP_MAC) for group in ("224.0.0.251", "255.255.255.255")]))
    assert bindings.forwards(ROUTER_MAC)
    assert not bindings.forwards(LAPTOP_MAC)


@pytest.mark.parametrize("seed", range(4))
def test_result_does_not_depend_on_where_batches_end(seed):
    dice = Random(seed)
    addresses = [*(f"192.168.1.{number}" for number in range(1, 40)), STRANGER]
    macs = list(map(mac_of, addresses))

    def frame():
        if dice.random() < 0.1:
            return announcement(dice.choice(addresses), dice.choice(macs))
        return datagram(*dice.sample(addresses, 2), *dice.sample(macs, 2))

    packets = batch([frame() for _ in range(3000)], gap=0.2)
    whole, pieces = at_home(), at_home()
    teach(whole, packets)
    cuts = [0, *sorted(dice.sample(range(3000), 200)), 3000]
    for start, end in pairwise(cuts):
        teach(pieces, take(packets, slice(start, end)))
    for address in map(ip_address, addresses):
        assert list(whole.users(address).items()) == list(pieces.users(address).items())
    assert [(whole.forwards(mac), whole.scatters(mac)) for mac in macs] == [
        (pieces.forwards(mac), pieces.scatters(mac)) for mac in macs
    ]


def test_a_flood_of_forgeries_is_bounded_and_pushes_out_no_standing_binding():
    bindings = at_home()
    teach(bindings, batch([announcement(LAPTOP)]))
    for minute in range(1, 6):
        numbers = range(minute << 16, (minute << 16) + 3000)
        forged = [(ip_address((10 << 24) + n), f"06:00:{n.to_bytes(4).hex(':')}") for n in numbers]
        flood = [each for pair in forged for each in (announcement(*pair), datagram(pair[0], NAS, LAPTOP_MAC))]
        teach(bindings, batch(flood, start=START + 60 * minute))
        assert len(bindings) <= MAX_BINDINGS + 2 * NEW_PER_MINUTE
    assert list(bindings.users(ip_address(LAPTOP))) == [LAPTOP_MAC]


@pytest.mark.parametrize("years", [-20, 20])
def test_bindings_outlive_a_jump_of_the_clock(years):
    bindings = at_home()
    teach(bindings, batch([announcement(LAPTOP)]))
    teach(bindings, batch([announcement(PHONE)], start=START + years * 365 * 86400))
    assert len(bindings.macs()) == 2
