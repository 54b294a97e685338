"""Frames to columns: the link, network and transport headers of a whole batch at once."""

import numpy as np
from numpy.typing import NDArray

from lanwarden.capture.gather import Integers, gather, layout
from lanwarden.capture.links import read_links
from lanwarden.capture.network import read_network
from lanwarden.capture.packets import ICMP, ICMPV6, TCP, UDP, Buffer, Packets

TRANSPORT_HEADER = layout(
    icmp_type=(0, "u1"),
    source_port=(0, ">u2"),
    target_port=(2, ">u2"),
    sequence=(4, ">u4"),
    acknowledged=(8, ">u4"),
    words=(12, "u1"),
    flags=(13, "u1"),
    window=(14, ">u2"),
)
MIN_TCP_HEADER_SIZE = 20
DATAGRAM_HEADER_SIZE = 8  # UDP and ICMP alike


def decode(
    data: Buffer,
    time: NDArray[np.float64],
    link: Integers,
    frame_at: Integers,
    frame_held: Integers,
    frame_size: Integers,
) -> Packets:
    """Decode frames of any content. `data` must go on for `SLACK` bytes after the last one."""
    frame_at, frame_held = frame_at.astype(np.int32, copy=False), frame_held.astype(np.int32, copy=False)
    wire_size = np.maximum(frame_size.astype(np.int32, copy=False), frame_held)
    end = frame_at + frame_held

    source_mac, target_mac, ethertype, network_at = read_links(data, link, frame_at, end)
    network_at = np.minimum(network_at, end)
    network = read_network(data, ethertype, network_at, end - network_at, wire_size - (network_at - frame_at))

    body_at = np.minimum(network_at + network.header_size, end)
    body_size = np.maximum(network.size - network.header_size, 0)
    body_held = np.minimum(end - body_at, body_size)
    transport = network.protocol * ~network.later_fragment
    tcp, udp, icmp = transport == TCP, transport == UDP, (transport == ICMP) | (transport == ICMPV6)
    has_ports, datagram = tcp | udp, udp | icmp
    # Only rows with a transport header need their missing bytes zeroed; the others are masked below.
    header = gather(data, body_at, TRANSPORT_HEADER, np.where(tcp | datagram, body_held, TRANSPORT_HEADER.itemsize))
    tcp_header_size = np.maximum((header["words"] >> 4) * 4, MIN_TCP_HEADER_SIZE)
    header_size = tcp_header_size * tcp + datagram * np.uint8(DATAGRAM_HEADER_SIZE)
    header_held = np.minimum(header_size, body_held)

    return Packets(
        data=data,
        time=time,
        link=link.astype(np.uint16, copy=False),
        frame_at=frame_at,
        frame_held=frame_held,
        frame_size=wire_size,
        source_mac=source_mac,
        target_mac=target_mac,
        kind=network.kind,
        source_high=network.source_high,
        source_low=network.source_low,
        target_high=network.target_high,
        target_low=network.target_low,
        protocol=network.protocol,
        ip_id=network.ip_id,
        later_fragment=network.later_fragment,
        source_port=header["source_port"] * has_ports,
        target_port=header["target_port"] * has_ports,
        flags=header["flags"] * tcp | header["icmp_type"] * icmp | network.arp_operation,
        sequence=header["sequence"] * tcp,
        acknowledged=header["acknowledged"] * tcp,
        window=header["window"] * tcp,
        payload_at=(body_at + header_held) * (network.kind > 0),
        payload_held=body_held - header_held,
        payload_size=np.maximum(body_size - header_size, 0),
    )
