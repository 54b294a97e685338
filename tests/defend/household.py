"""A made-up home for the defence's tests: packets teach the bindings, and verdicts are written by hand."""

from ipaddress import ip_address, ip_network
from random import Random

from lab.bench import frames
from lanwarden.capture.packets import ICMPV6, UDP, mac_number
from lanwarden.config import Config, with_options
from lanwarden.defend.defence import Defence
from lanwarden.defend.orders import Orders
from lanwarden.detect.verdict import Verdict
from lanwarden.system.network import Lease, NetworkFacts
from tests.detect.wire import START, batch

GATEWAY, RESOLVER, LAPTOP, PHONE, NAS = (f"192.168.1.{number}" for number in (1, 2, 10, 11, 20))
LAPTOP6, STRANGER, PUBLIC_RESOLVER = "fd00::10", "203.0.113.7", "198.51.100.53"


def teach(bindings, packets):
    for sighting in bindings.sift(packets):
        bindings.learn(sighting)


def mac_of(address):
    return f"02:00:00:00:00:{ip_address(address).packed[-1]:02x}"


ROUTER_MAC, LAPTOP_MAC, PHONE_MAC = map(mac_of, (GATEWAY, LAPTOP, PHONE))


def facts(leases=None):
    return NetworkFacts(
        home=(ip_network("192.168.1.0/24"), ip_network("fd00::/64")),
        own_addresses=frozenset([ip_address(GATEWAY)]),
        resolvers=frozenset(map(ip_address, (RESOLVER, PUBLIC_RESOLVER))),
        router_macs=frozenset([ROUTER_MAC]),
        leases=tuple(Lease(ip_address(address), mac, "named") for address, mac in (leases or {}).items()),
    )


def announcement(address, mac=None):
    packed, mac = ip_address(address).packed, mac_number(mac or mac_of(address))
    if len(packed) == 4:
        return frames.arp(1, packed, ip_address(GATEWAY).packed, mac)
    solicitation = frames.ip(ICMPV6, b"\x87" + bytes(23), packed, ip_address("ff02::1").packed)
    return frames.ethernet(solicitation, mac, 0x3333_0000_0001)


def datagram(source, target, source_mac=None, target_mac=None):
    packet = frames.ip(UDP, frames.udp(4000, 4000), ip_address(source).packed, ip_address(target).packed)
    return frames.ethernet(packet, mac_number(source_mac or mac_of(source)), mac_number(target_mac or mac_of(target)))


def verdict(source=LAPTOP, mac="its own", attack="portscan", target=NAS, time=START, certain=True, **more):
    mac = mac_of(source) if mac == "its own" else mac
    source, target = (end and ip_address(end) for end in (source, target))
    more["claimed"] = tuple(map(ip_address, more.get("claimed", ())))
    return Verdict(time, attack, 0.99, certain, source, mac, target, "Seen.", **more)


class Household:
    def __init__(self, live=True, leases=None, residents=(GATEWAY, RESOLVER, LAPTOP, PHONE, NAS), **options):
        self.defence = Defence(with_options(Config(), options), facts(leases) if live else None, Random(1))
        self.now = 0.0
        self.hears(*map(announcement, residents))

    def hears(self, *heard):
        if heard:
            teach(self.defence.suspects.bindings, batch(heard, gap=0, start=START + self.now))

    def wait(self, seconds):
        self.now += seconds
        self.defence.expire(self.now)

    def judge(self, *arguments, **more):
        judgement = self.defence.judge(verdict(*arguments, time=START + self.now, **more), self.now)
        return judgement and judgement.incident

    def plug(self, **ports):
        for name, port in ports.items():
            self.defence.suspects.ports.note(mac_of(globals()[name.upper()]), port, self.now)

    @property
    def orders(self):
        return Orders(self.defence, self.now, "owner")

    @property
    def measures(self):
        return {str(measure) for block in self.defence.blocks.active.values() for measure in block.measures}
