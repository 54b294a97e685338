import struct

import pytest

from lab.bench.frames import CLIENT, CLIENT6, CLIENT_MAC, SERVER, SERVER6, SERVER_MAC, ethernet, ip, tcp
from lanwarden.capture.packets import OTHER, TCP
from tests.capture.batches import batch, network_fields

SOURCE, TARGET, STATION = CLIENT_MAC.to_bytes(6), SERVER_MAC.to_bytes(6), b"\x02\xaa\xaa\xaa\xaa\xaa"
SNAP = b"\xaa\xaa\x03\x00\x00\x00"
RADIOTAP = b"\x00\x00\x0a\x00" + bytes(6)
BOTH, ONE, NONE = (CLIENT_MAC, SERVER_MAC), (CLIENT_MAC, 0), (0, 0)


def wrappings(version):
    ethertype, ppp = (b"\x08\x00", b"\x00\x21") if version == 4 else (b"\x86\xdd", b"\x00\x57")
    macs, vlan, pppoe = TARGET + SOURCE, b"\x81\x00\x00\x07", b"\x88\x64\x11\x00\x00\x01\x00\x00" + ppp
    snap = SNAP + ethertype
    return {
        "vlan": (1, macs + vlan + ethertype, BOTH),
        "qinq": (1, macs + b"\x88\xa8\x00\x01" + vlan + ethertype, BOTH),
        "pppoe": (1, macs + pppoe, BOTH),
        "pppoe in a vlan": (1, macs + vlan + pppoe, BOTH),
        "loopback": (0, b"\x1e\x00\x00\x00", NONE),
        "raw": (101, b"", NONE),
        "cooked": (113, b"\x00\x00\x00\x01\x00\x06" + SOURCE + bytes(2) + ethertype, ONE),
        "cooked ppp": (113, b"\x00\x00\x02\x00\x00\x00" + b"\xee" * 8 + ethertype, NONE),
        "cooked 2": (276, ethertype + bytes(9) + b"\x06" + SOURCE + bytes(2), ONE),
        **{f"nflog {order}": (239, bytes(4) + struct.pack(f"{order}HH4xHH", 5, 10, 99, 9), NONE) for order in "<>"},
        "wifi to the network": (105, b"\x08\x01\0\0" + STATION + SOURCE + TARGET + bytes(2) + snap, BOTH),
        "radiotap qos": (127, RADIOTAP + b"\x88\x02\0\0" + TARGET + STATION + SOURCE + bytes(4) + snap, BOTH),
        "radiotap padded": (127, RADIOTAP + b"\x88\x00\0\0" + macs + STATION + bytes(6) + snap, BOTH),
        "wifi bridge": (105, b"\x08\x03\0\0" + STATION * 2 + TARGET + bytes(2) + SOURCE + snap, BOTH),
    }


@pytest.mark.parametrize("ends", [(CLIENT, SERVER), (CLIENT6, SERVER6)], ids=["ipv4", "ipv6"])
def test_every_link_gives_the_packet_that_ethernet_does(ends):
    packet = ip(TCP, tcp(40000, 80, payload=b"hello"), *ends)
    cases = wrappings(packet[0] >> 4)
    packets = batch([header + packet for _, header, _ in cases.values()], [link for link, *_ in cases.values()])
    for index, (name, (_, _, macs)) in enumerate(cases.items()):
        assert network_fields(packets, index) == network_fields(batch([ethernet(packet)])), name
        assert (packets.source_mac[index], packets.target_mac[index]) == macs, name


def test_encrypted_wifi_and_unknown_links_are_not_guessed_at():
    packet = ip(TCP, tcp(1, 2))
    encrypted = b"\x08\x41\0\0" + STATION * 3 + bytes(2) + SNAP + b"\x08\x00" + packet
    assert batch([encrypted, ethernet(packet)], [105, 201]).kind.tolist() == [OTHER, OTHER]
