import numpy as np
import pytest

from lanwarden.capture.packets import ACK, FIN, RST, SYN
from lanwarden.detect.cells import PAIRS_PER_HOST
from lanwarden.detect.features import Count
from tests.detect.wire import CLIENT, SERVER, arp, batch, conversation, extract, mac_of, peak, tcp, udp

pytestmark = pytest.mark.usefixtures("every_step")
GET = b"GET / HTTP/1.1\r\nHost: a.example\r\n\r\n"


def seen(frames, gap=0.001):
    return extract([batch(frames, gap)])


def test_probes_and_refusals_are_counted_for_the_prober():
    frames = []
    for port in range(1, 31):
        frames += [tcp(CLIENT, SERVER, (40000, port), SYN), tcp(SERVER, CLIENT, (port, 40000), RST | ACK)]
    found = seen(frames)
    assert [peak(found, count) for count in (Count.NEW_PORTS, Count.REFUSED, Count.ANSWERED)] == [30, 30, 0]
    assert len({int(pair) for steps in found for pair in steps.pair}) == 1


@pytest.mark.parametrize(
    ("flags", "count"),
    [(FIN, Count.ODD_OPENS), (0, Count.ODD_OPENS), (ACK, Count.ACK_OPENS), (SYN | ACK, Count.REPLY_OPENS)],
)
def test_first_packets_are_told_apart(flags, count):
    assert peak(seen([tcp(CLIENT, SERVER, (40000, 50000), flags)]), count) == 1


@pytest.mark.parametrize(("ack", "handshakes"), [(501, 1), (777, 0)])
def test_only_the_right_acknowledgement_is_a_handshake(ack, handshakes):
    found = seen(conversation((True, GET), ack=ack))
    assert (peak(found, Count.HANDSHAKES), peak(found, Count.BLIND_MESSAGES)) == (handshakes, 1 - handshakes)


def test_a_capture_that_begins_with_a_reply_still_finds_the_client():
    frames = [udp(SERVER, CLIENT, (53, 40000), b"late answer")]
    frames += [udp(CLIENT, SERVER, (40000, 53), b"\0\1\1\0\0\1" + bytes(6) + b"\1a\7example\0\0\1\0\1")]
    assert peak(seen(frames), Count.DNS_QUERIES) == 1


def test_a_retransmission_is_not_a_second_request():
    frames = conversation((True, GET))
    assert peak(seen([*frames, tcp(CLIENT, SERVER, (40000, 80), ACK, 101, 501, GET)]), Count.REQUESTS) == 1


def test_forged_packets_add_nothing_to_the_real_owners_evidence():
    forger = b"\x02\x00\x00\x00\x00\x66"
    frames = [tcp(CLIENT, SERVER, (40000, port), SYN, mac=forger) for port in range(100, 200)] + conversation()
    (steps,) = seen(frames)
    ports = {}
    for step, row in enumerate(steps.row):
        alone = type("Step", (), {"features": steps.features[step : step + 1]})
        ports[int(steps.traffic.mac[row]).to_bytes(6)] = peak([alone], Count.NEW_PORTS)
    assert ports == {forger: 100, mac_of(CLIENT): 1}


def test_a_crowd_is_counted_whole_but_followed_in_part_and_a_real_client_among_them():
    frames = [tcp(f"198.18.{n // 250}.{n % 250 + 1}", SERVER, (1024 + n, 80), SYN) for n in range(2000)]
    found = seen(frames + conversation((True, GET)), gap=0.00001)
    assert sum(len(steps.pair) for steps in found) == PAIRS_PER_HOST
    assert (peak(found, Count.NEW_HOSTS, "target"), peak(found, Count.REQUESTS)) == (2001, 1)


def test_sums_fade():
    early = batch([tcp(CLIENT, SERVER, (40000, port), SYN) for port in range(100)])
    late = batch([tcp(CLIENT, SERVER, (40000, 999), SYN)], start=early.time[0] + 180)
    assert peak(extract([early, late])[-1:], Count.NEW_PORTS) == round(100 / np.e + 1)


def test_arp_claims_to_a_held_address_are_conflicts():
    gateway, spoofer, victim = "192.168.1.1", mac_of(CLIENT), mac_of(SERVER)
    frames = [arp(mac_of(gateway), gateway, SERVER), arp(spoofer, CLIENT, SERVER)]
    found = seen(frames + [arp(spoofer, gateway, SERVER, reply=True, to=victim)] * 3, gap=0.3)
    assert [peak(found, count) for count in (Count.ARP_CONFLICTS, Count.ARP_EXTRAS, Count.ARP_UNASKED)] == [3, 3, 3]


def test_an_ordinary_arp_exchange_is_no_claim():
    frames = [arp(mac_of(CLIENT), CLIENT, SERVER), arp(mac_of(SERVER), SERVER, CLIENT, reply=True, to=mac_of(CLIENT))]
    found = seen(frames)
    assert [peak(found, count) for count in (Count.ARP_OPENS, Count.ANSWERED, Count.ARP_UNASKED)] == [1, 1, 0]


def test_claims_to_two_addresses_at_once_are_not_a_mirrors_echo():
    claims = [
        arp(mac_of(CLIENT), claimed, SERVER, reply=True, to=mac_of(SERVER)) for claimed in ("10.0.0.1", "10.0.0.2")
    ]
    assert peak(seen(claims, gap=0.00001), Count.ARP_EXTRAS) == 1


def test_a_device_may_remind_the_router_of_its_own_address():
    reminder = arp(mac_of(CLIENT), CLIENT, SERVER, reply=True, to=mac_of(SERVER))
    assert peak(seen([arp(mac_of(CLIENT), CLIENT, SERVER), *[reminder] * 9], gap=5), Count.ARP_UNASKED) == 0


HELLO = b"\x16\x03\x01\x00\x20" + bytes(32)
CONNECT = b"\x10\x10\x00\x04MQTT\x04\x02\x00\x3c\x00\x04name"
NEW_KEYS = b"\x00\x00\x00\x0c\x0a\x15" + bytes(10)
SSH = [(True, b"SSH-2.0-a\r\n"), (False, b"SSH-2.0-b\r\n"), (True, NEW_KEYS + b"\xaa" * 44), (False, b"\xbb" * 44)]
SSH_TRY = [(True, b"\xaa" * 84), (False, b"\xbb" * 52)]
TELNET = [(False, b"\xff\xfd\x18\xff\xfd\x20"), (False, b"Password: "), (True, b"secret\r\n")]


def ftp(*passwords):
    return [message for word in passwords for message in [(True, b"PASS %s\r\n" % word), (False, b"530 No.\r\n")]]


def post(body, kind=b"application/x-www-form-urlencoded"):
    return b"POST /a HTTP/1.1\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s" % (kind, len(body), body)


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (ftp(b"a", b"b", b"c"), {Count.FTP_PASSWORDS: 3, Count.NEW_FTP_PASSWORDS: 3, Count.FTP_REFUSALS: 3}),
        (ftp(b"old", b"old", b"old"), {Count.FTP_PASSWORDS: 3, Count.NEW_FTP_PASSWORDS: 1}),
        (SSH + SSH_TRY * 3, {Count.SSH_CHALLENGES: 1, Count.SSH_REFUSALS: 2, Count.LOGINS: 0}),
        ([*SSH, SSH_TRY[0], (False, b"\xbb" * 28), *SSH_TRY * 3], {Count.SSH_REFUSALS: 0, Count.LOGINS: 1}),
        ([*TELNET, (False, b"Login incorrect\r\n")], {Count.TERMINAL_REFUSALS: 1, Count.LOGINS: 0}),
        ([*TELNET, (False, b"pi@box:~$ ")], {Count.TERMINAL_REFUSALS: 0, Count.LOGINS: 1}),
        ([(False, b"id\n"), (True, b"uid=0(root)\n")], {Count.COMMANDS_RECEIVED: 1, Count.SHELL_OUTPUT_SENT: 1}),
        ([(True, HELLO), (True, b"\x18\x03\x02\x00\x03\x01\x40\x00")], {Count.HOLLOW_HEARTBEATS: 1}),
        ([(True, HELLO), (True, b"\x18\x03\x02\x00\x15\x01\x00\x02" + bytes(18))], {Count.HOLLOW_HEARTBEATS: 0}),
        ([(True, CONNECT), (False, b"\x20\x02\x00\x05")], {Count.MQTT_CONNECTS: 1, Count.MQTT_REFUSALS: 1}),
        ([(True, GET[:-2])], {Count.UNFINISHED_HEADS: 1, Count.FINISHED_LATER: 0}),
        ([(True, GET[:-2]), (True, b"\r\n")], {Count.UNFINISHED_HEADS: 1, Count.FINISHED_LATER: 1}),
        ([(True, post(b"a=12345")[:-3])], {Count.UNFINISHED_BODIES: 1}),
        ([(True, post(b"id=1' or '1'='1")[:-7]), (True, b"'1'='1 ")], {Count.SQL_CONDITIONS: 1}),
        ([(True, post(b"<script>alert(1)</script>", b"text/html"))], {Count.SCRIPT_TAGS: 0}),
        (
            [(True, post(b"user=a&password=%d" % n)) for n in (1, 2, 2)],
            {Count.CREDENTIALS: 3, Count.NEW_CREDENTIALS: 2},
        ),
        ([(True, GET), (False, b"HTTP/1.1 401 No\r\n\r\n")], {Count.DENIALS: 1, Count.SUCCESSES: 0}),
    ],
)
def test_cues_on_any_port(messages, expected):
    found = seen(conversation(*messages, port=7777))
    assert {count: peak(found, count) for count in expected} == expected
