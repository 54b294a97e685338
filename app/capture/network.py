"""The network layer: IPv4, IPv6 with its extension headers, and ARP."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanwarden.capture.gather import Integers, Mask, gather, layout
from lanwarden.capture.links import TYPE_ARP, TYPE_IPV4, TYPE_IPV6
from lanwarden.capture.packets import ARP, IPV4, IPV4_MAPPED, IPV6, Buffer

IPV4_HEADER = layout(
    version_and_words=(0, "u1"),
    size=(2, ">u2"),
    id=(4, ">u2"),
    fragment=(6, ">u2"),
    protocol=(9, "u1"),
    source=(12, ">u4"),
    target=(16, ">u4"),
)
IPV4_FRAGMENT_OFFSET = 0x1FFF
IPV6_HEADER = layout(
    payload_size=(4, ">u2"),
    next=(6, "u1"),
    source_high=(8, ">u8"),
    source_low=(16, ">u8"),
    target_high=(24, ">u8"),
    target_low=(32, ">u8"),
)
EXTENSION = layout(next=(0, "u1"), words=(1, "u1"), fragment=(2, ">u2"), id=(6, ">u2"))
HOP_BY_HOP, ROUTING, FRAGMENT, AUTHENTICATION, DESTINATION = 0, 43, 44, 51, 60
IS_EXTENSION = np.isin(np.arange(256), (HOP_BY_HOP, ROUTING, FRAGMENT, AUTHENTICATION, DESTINATION))
IPV6_FRAGMENT_OFFSET = 0xFFF8
MAX_EXTENSIONS = 16
ARP_HEADER = layout(form=(2, ">u4"), operation=(7, "u1"), source=(14, ">u4"), target=(24, ">u4"))
IPV4_OVER_MAC = 0x0800_06_04  # protocol, then the sizes of the two kinds of address


class Network(NamedTuple):
    """The fields mean what they do in `Packets`."""

    kind: NDArray[np.uint8]
    source_high: NDArray[np.uint64]
    source_low: NDArray[np.uint64]
    target_high: NDArray[np.uint64]
    target_low: NDArray[np.uint64]
    protocol: NDArray[np.uint8]
    ip_id: NDArray[np.uint16]
    later_fragment: Mask
    arp_operation: NDArray[np.uint8]
    header_size: NDArray[np.int32]  # extension headers included
    size: NDArray[np.int32]  # header and body


def read_network(data: Buffer, ethertype: Integers, at: Integers, held: Integers, wire_size: Integers) -> Network:
    """Read every frame as IPv4, the usual case, then fill in the rows that are something else.

    Segmentation offload leaves the length field 0; such a packet fills its frame.
    """
    network = _ipv4(data, ethertype, at, held, wire_size)
    rows = ((ethertype == TYPE_IPV6) & (held >= IPV6_HEADER.itemsize)).nonzero()[0]
    if len(rows):
        _fill_ipv6(network, data, rows, at, wire_size)
        _skip_extensions(network, data, rows, at, held)
    rows = ((ethertype == TYPE_ARP) & (held >= ARP_HEADER.itemsize)).nonzero()[0]
    if len(rows):
        _fill_arp(network, data, rows, at)
    return network


def _mapped(field: NDArray[np.uint32]) -> NDArray[np.uint64]:
    return field.astype(np.uint64) | np.uint64(IPV4_MAPPED)


def _ipv4(data: Buffer, ethertype: Integers, at: Integers, held: Integers, wire_size: Integers) -> Network:
    header = gather(data, at, IPV4_HEADER)
    header_size = (header["version_and_words"].astype(np.int32) - 0x40) * 4  # in range only for version 4
    size = header["size"].astype(np.int32)
    np.copyto(size, wire_size, where=size == 0)
    valid = (ethertype == TYPE_IPV4) & (held >= IPV4_HEADER.itemsize)
    valid &= (header_size >= IPV4_HEADER.itemsize) & (header_size <= np.minimum(size, 60))
    return Network(
        kind=valid * np.uint8(IPV4),
        source_high=np.zeros(len(at), np.uint64),
        source_low=_mapped(header["source"]) * valid,
        target_high=np.zeros(len(at), np.uint64),
        target_low=_mapped(header["target"]) * valid,
        protocol=header["protocol"] * valid,
        ip_id=header["id"] * valid,
        later_fragment=(header["fragment"] & IPV4_FRAGMENT_OFFSET > 0) & valid,
        arp_operation=np.zeros(len(at), np.uint8),
        header_size=header_size * valid,
        size=size * valid,
    )


def _fill_ipv6(network: Network, data: Buffer, rows: Integers, at: Integers, wire_size: Integers) -> None:
    rows = rows[np.frombuffer(data, np.uint8)[at[rows]] >> 4 == 6]
    header = gather(data, at[rows], IPV6_HEADER)
    payload_size = header["payload_size"].astype(np.int32)
    network.kind[rows] = IPV6
    network.source_high[rows] = header["source_high"]
    network.source_low[rows] = header["source_low"]
    network.target_high[rows] = header["target_high"]
    network.target_low[rows] = header["target_low"]
    network.protocol[rows] = header["next"]
    network.header_size[rows] = IPV6_HEADER.itemsize
    network.size[rows] = np.where(payload_size, payload_size + IPV6_HEADER.itemsize, wire_size[rows])


def _skip_extensions(network: Network, data: Buffer, rows: Integers, at: Integers, held: Integers) -> None:
    """A chain that is cut short or too long leaves its last extension header as the protocol."""
    for _ in range(MAX_EXTENSIONS):
        rows = rows[IS_EXTENSION[network.protocol[rows]]]
        if not len(rows):
            return
        left = np.minimum(held[rows], network.size[rows]) - network.header_size[rows]
        rows = rows[(left >= EXTENSION.itemsize) & ~network.later_fragment[rows]]
        extension = gather(data, at[rows] + network.header_size[rows], EXTENSION)
        fragment = network.protocol[rows] == FRAGMENT
        word_size = np.where(network.protocol[rows] == AUTHENTICATION, 4, 8) * ~fragment
        network.header_size[rows] += EXTENSION.itemsize + extension["words"] * word_size
        network.protocol[rows] = extension["next"]
        network.ip_id[rows[fragment]] = extension["id"][fragment]
        network.later_fragment[rows] = fragment & (extension["fragment"] & IPV6_FRAGMENT_OFFSET > 0)


def _fill_arp(network: Network, data: Buffer, rows: Integers, at: Integers) -> None:
    header = gather(data, at[rows], ARP_HEADER)
    valid = header["form"] == IPV4_OVER_MAC
    rows, header = rows[valid], header[valid]
    network.kind[rows] = ARP
    network.source_low[rows] = _mapped(header["source"])
    network.target_low[rows] = _mapped(header["target"])
    network.arp_operation[rows] = header["operation"]
    network.size[rows] = ARP_HEADER.itemsize
