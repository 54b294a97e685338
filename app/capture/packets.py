"""A batch of packets as columns: no Python object per packet."""

from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanwarden.config_values import Address

Buffer = bytes | bytearray | memoryview

OTHER, ARP, IPV4, IPV6 = range(4)
ICMP, TCP, UDP, ICMPV6 = 1, 6, 17, 58
ETHERNET_IN_IP = 97  # the protocol of an ARP packet that was taken out of a tunnel
FIN, SYN, RST, PSH, ACK, URG = (1 << bit for bit in range(6))
ARP_REQUEST, ARP_REPLY = 1, 2

GROUP_BIT = 1 << 40  # set in a multicast or broadcast MAC
IPV4_MAPPED = 0xFFFF << 32  # the low half of ::ffff:0.0.0.0
SLACK = 128  # readable bytes after the last frame, so that a fixed-width gather never runs off the end


@dataclass(frozen=True, slots=True)
class Packets:
    """Every frame read, in capture order. A field that a frame lacks is 0.

    A batch owns its bytes and stays valid after the next one is read.
    """

    data: Buffer
    time: NDArray[np.float64]
    link: NDArray[np.uint16]  # pcap link type of the frame
    frame_at: NDArray[np.int32]
    frame_held: NDArray[np.int32]  # bytes captured
    frame_size: NDArray[np.int32]  # bytes on the wire
    source_mac: NDArray[np.uint64]
    target_mac: NDArray[np.uint64]
    kind: NDArray[np.uint8]
    # The two halves of an IPv6 or IPv4-mapped address; for ARP, the sender's and the target's.
    source_high: NDArray[np.uint64]
    source_low: NDArray[np.uint64]
    target_high: NDArray[np.uint64]
    target_low: NDArray[np.uint64]
    protocol: NDArray[np.uint8]  # after any IPv6 extension headers
    ip_id: NDArray[np.uint16]
    later_fragment: NDArray[np.bool_]  # carries no transport header
    source_port: NDArray[np.uint16]
    target_port: NDArray[np.uint16]
    flags: NDArray[np.uint8]  # TCP flags, ICMP type or ARP operation
    sequence: NDArray[np.uint32]
    acknowledged: NDArray[np.uint32]
    window: NDArray[np.uint16]
    payload_at: NDArray[np.int32]  # after the TCP, UDP or 8-byte ICMP header; for ARP, the ARP header
    payload_held: NDArray[np.int32]
    payload_size: NDArray[np.int32]  # by the IP header: without padding, whatever the snap length

    def __len__(self) -> int:
        return len(self.time)

    @property
    def ip_packets(self) -> int:
        """How many frames were captured as IPv4 or IPv6, whatever a tunnel in them held."""
        return int(np.count_nonzero((self.kind >= IPV4) | (self.protocol == ETHERNET_IN_IP)))


class Frame(NamedTuple):
    """One packet, kept as evidence."""

    time: float
    link: int
    data: bytes
    size: int


@lru_cache(maxsize=1024)
def address(high: int, low: int) -> Address:
    whole = high << 64 | low
    return IPv4Address(whole - IPV4_MAPPED) if whole >> 32 == IPV4_MAPPED >> 32 else IPv6Address(whole)


def halves(ip: Address) -> tuple[int, int]:
    return (0, IPV4_MAPPED | int(ip)) if ip.version == 4 else divmod(int(ip), 1 << 64)


def mac_number(mac: str) -> int:
    return int(mac.replace(":", ""), 16)


def mac_text(mac: int) -> str:
    return mac.to_bytes(6).hex(":")
