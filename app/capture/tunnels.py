"""Mirrors that arrive in a tunnel. Only files are unwrapped: on a live network anyone could forge the wrapping."""

import numpy as np

from lanwarden.capture.decode import decode
from lanwarden.capture.gather import Integers, gather, layout
from lanwarden.capture.links import ETHERNET
from lanwarden.capture.packets import ARP, ETHERNET_IN_IP, OTHER, UDP, Packets

GRE = 47
GRE_HEADER = layout(flags=(0, "u1"), carries=(2, ">u2"))
GRE_CHECKSUM, GRE_KEY, GRE_SEQUENCE = 0x80, 0x20, 0x10
BRIDGED_ETHERNET, ERSPAN_1_OR_2, ERSPAN_3 = 0x6558, 0x88BE, 0x22EB
ERSPAN_2_SIZE, ERSPAN_3_SIZE, ERSPAN_3_EXTRA_SIZE = 8, 12, 8
ERSPAN_3_HEADER = layout(has_extra=(11, "u1"))
VXLAN_PORT, LINUX_VXLAN_PORT, VXLAN_SIZE, VXLAN_VALID = 4789, 8472, 8, 0x08
UDP_PAYLOAD = layout(vxlan_flags=(0, "u1"), tzsp_form=(0, ">u4"))
TZSP_ETHERNET = 0x01_00_0001  # version 1, a received packet, Ethernet; senders choose the port freely
TZSP_TAG = layout(kind=(0, "u1"), size=(1, "u1"))
TZSP_HEADER_SIZE, TZSP_PADDING, TZSP_END, MAX_TZSP_TAGS = 4, 0, 1, 16
MIN_INNER_FRAME = 34  # an Ethernet and an IPv4 header


def unwrap(packets: Packets) -> Packets:
    """Put the inner frame in place of each tunnel packet that holds IP or ARP."""
    roomy = (packets.payload_held > MIN_INNER_FRAME) & ~packets.later_fragment
    udp, gre = ((roomy & (packets.protocol == protocol)).nonzero()[0] for protocol in (UDP, GRE))
    rows = np.concatenate((udp, gre))
    wrapping = np.concatenate((_udp_wrapping(packets, udp), _gre_wrapping(packets, gre)))
    wrapped = (wrapping > 0) & (wrapping < packets.payload_held[rows])
    if not wrapped.any():
        return packets
    rows, wrapping = rows[wrapped], wrapping[wrapped]
    inner = decode(
        packets.data,
        packets.time[rows],
        np.full(len(rows), ETHERNET),
        packets.payload_at[rows] + wrapping,
        packets.payload_held[rows] - wrapping,
        packets.payload_size[rows] - wrapping,
    )
    inner.protocol[inner.kind == ARP] = ETHERNET_IN_IP
    readable = inner.kind != OTHER
    for column in set(Packets.__slots__) - {"data"}:
        getattr(packets, column)[rows[readable]] = getattr(inner, column)[readable]
    return packets


def _udp_wrapping(packets: Packets, rows: Integers) -> Integers:
    """Bytes of VXLAN or TZSP header at the start of each payload, or 0."""
    header = gather(packets.data, packets.payload_at[rows], UDP_PAYLOAD)
    port = packets.target_port[rows]
    size = VXLAN_SIZE * (
        ((port == VXLAN_PORT) | (port == LINUX_VXLAN_PORT)) & (header["vxlan_flags"] & VXLAN_VALID > 0)
    )
    tzsp = (header["tzsp_form"] == TZSP_ETHERNET).nonzero()[0]
    if len(tzsp):
        size[tzsp] = _tzsp_wrapping(packets, rows[tzsp])
    return size


def _tzsp_wrapping(packets: Packets, rows: Integers) -> Integers:
    at, held = packets.payload_at[rows], packets.payload_held[rows]
    size = np.full(len(rows), TZSP_HEADER_SIZE)
    for _ in range(MAX_TZSP_TAGS):
        tag = gather(packets.data, at + np.minimum(size, held), TZSP_TAG)
        ended = tag["kind"] == TZSP_END
        if ended.all():
            break
        size += ~ended * np.where(tag["kind"] == TZSP_PADDING, 1, tag["size"].astype(np.int64) + TZSP_TAG.itemsize)
    return (size + 1) * ended


def _gre_wrapping(packets: Packets, rows: Integers) -> Integers:
    """Bytes of GRE and ERSPAN header before an Ethernet frame, or 0."""
    at = packets.payload_at[rows]
    header = gather(packets.data, at, GRE_HEADER)
    flags, carries = header["flags"], header["carries"]
    size = 4 + 4 * np.bitwise_count(flags & (GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE)).astype(np.int64)
    has_extra = gather(packets.data, at + size, ERSPAN_3_HEADER)["has_extra"] & 1
    return np.select(
        [carries == BRIDGED_ETHERNET, carries == ERSPAN_1_OR_2, carries == ERSPAN_3],
        [
            size,
            size + ERSPAN_2_SIZE * (flags & GRE_SEQUENCE > 0),
            size + ERSPAN_3_SIZE + ERSPAN_3_EXTRA_SIZE * has_extra,
        ],
    )
