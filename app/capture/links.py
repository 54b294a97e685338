"""Link layers: who sent each frame, and where its IP or ARP header begins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanwarden.capture.gather import Integers, gather, layout
from lanwarden.capture.packets import Buffer

ETHERNET, RAW_IP = 1, 101
TYPE_IPV4, TYPE_ARP, TYPE_IPV6, TYPE_PPPOE = 0x0800, 0x0806, 0x86DD, 0x8864
TYPE_VLAN, TYPE_QINQ, TYPE_OLD_QINQ = 0x8100, 0x88A8, 0x9100
PPP_IPV4, PPP_IPV6 = 0x0021, 0x0057
MAX_TAGS = 4

# A MAC is read as the top six bytes of eight.
ETHERNET_HEADER = layout(target=(0, ">u8"), source=(6, ">u8"), ethertype=(12, ">u2"))
COOKED_HEADER = layout(address_size=(4, ">u2"), source=(6, ">u8"), ethertype=(14, ">u2"))
COOKED2_HEADER = layout(ethertype=(0, ">u2"), address_size=(11, "u1"), source=(12, ">u8"))
TAG = layout(ethertype=(2, ">u2"), ppp_protocol=(6, ">u2"))
VLAN_SIZE, PPPOE_SIZE = 4, 8
FIRST_BYTE = layout(value=(0, "u1"))
NFLOG_ATTRIBUTE = layout(size=(0, "<u2"), kind=(2, "<u2"))
NFLOG_HEADER_SIZE, NFLOG_PAYLOAD, MAX_NFLOG_ATTRIBUTES = 4, 9, 24
RADIOTAP_HEADER = layout(size=(2, "<u2"))
WIFI_HEADER = layout(
    kind=(0, "u1"), flags=(1, "u1"), first=(4, ">u8"), second=(10, ">u8"), third=(16, ">u8"), fourth=(24, ">u8")
)
WIFI_HEADER_SIZE, WIFI_KIND_BITS, WIFI_DATA, WIFI_QOS = 24, 0x4F, 0x08, 0x80
TO_NETWORK, FROM_NETWORK, WIFI_ENCRYPTED, WIFI_HT_CONTROL = 0x01, 0x02, 0x40, 0x80
SNAP_HEADER = layout(mark=(0, ">u2"), ethertype=(6, ">u2"))
SNAP_MARK = 0xAAAA


class Link(NamedTuple):
    source_mac: NDArray[np.uint64]
    target_mac: NDArray[np.uint64]
    ethertype: NDArray[np.uint16]
    network_at: Integers  # may lie past the end of a frame that was cut short


def read_links(data: Buffer, link: Integers, at: Integers, end: Integers) -> Link:
    """Frames of a link type that is not in `READERS` get ethertype 0."""
    if not np.count_nonzero(link != ETHERNET):
        return _skip_tags(data, _ethernet(data, at, end), end)
    merged = _without_macs(np.zeros(len(at), np.uint16), at.copy())
    for link_type in READERS.keys() & set(np.bincount(link).nonzero()[0].tolist()):
        rows = (link == link_type).nonzero()[0]
        part = READERS[link_type](data, at[rows], end[rows])
        merged.source_mac[rows], merged.target_mac[rows], merged.ethertype[rows], merged.network_at[rows] = part
    return _skip_tags(data, merged, end)


def _skip_tags(data: Buffer, link: Link, end: Integers) -> Link:
    """Step over VLAN tags and PPPoE session headers, in place."""
    ethertype, at = link.ethertype, link.network_at
    rows = (ethertype >= TYPE_VLAN).nonzero()[0]
    for _ in range(MAX_TAGS + 1):
        outer = ethertype[rows]
        rows = rows[(outer == TYPE_VLAN) | (outer == TYPE_QINQ) | (outer == TYPE_OLD_QINQ) | (outer == TYPE_PPPOE)]
        if not len(rows):
            break
        tag = _header_within(data, at[rows], end[rows], TAG)
        pppoe = ethertype[rows] == TYPE_PPPOE
        ethertype[rows] = np.where(pppoe, _ip_ethertype(tag["ppp_protocol"], PPP_IPV4, PPP_IPV6), tag["ethertype"])
        at[rows] += np.where(pppoe, PPPOE_SIZE, VLAN_SIZE)
    return link


def _header_within(data: Buffer, at: Integers, end: Integers, header: np.dtype[np.void]) -> NDArray[np.void]:
    return gather(data, np.minimum(at, end), header, end - at)


def _ip_ethertype(code: Integers, ipv4: int, ipv6: int) -> NDArray[np.uint16]:
    return ((code == ipv4) * TYPE_IPV4 + (code == ipv6) * TYPE_IPV6).astype(np.uint16)


def _without_macs(ethertype: NDArray[np.uint16], at: Integers) -> Link:
    return Link(np.zeros(len(at), np.uint64), np.zeros(len(at), np.uint64), ethertype, at)


def _mac(field: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return field.astype(np.uint64) >> np.uint64(16)


def _ethernet(data: Buffer, at: Integers, end: Integers) -> Link:
    header = gather(data, at, ETHERNET_HEADER, end - at)
    ethertype = header["ethertype"].astype(np.uint16)
    return Link(_mac(header["source"]), _mac(header["target"]), ethertype, at + ETHERNET_HEADER.itemsize)


def _cooked(data: Buffer, at: Integers, end: Integers, cooked: np.dtype[np.void] = COOKED_HEADER) -> Link:
    header = gather(data, at, cooked, end - at)
    link = _without_macs(header["ethertype"], at + cooked.itemsize)
    return link._replace(source_mac=_mac(header["source"]) * (header["address_size"] == 6))


def _raw_ip(data: Buffer, at: Integers, end: Integers) -> Link:
    version = _header_within(data, at, end, FIRST_BYTE)["value"] >> 4
    return _without_macs(_ip_ethertype(version, 4, 6), at)


def _loopback(data: Buffer, at: Integers, end: Integers) -> Link:
    """The four bytes of address family differ from system to system; the IP version does not."""
    return _raw_ip(data, at + 4, end)


def _nflog(data: Buffer, at: Integers, end: Integers) -> Link:
    """The packet is the last of a list of attributes, which are in the byte order of the host that logged them."""
    at = at + NFLOG_HEADER_SIZE
    for _ in range(MAX_NFLOG_ATTRIBUTES):
        attribute = _header_within(data, at, end, NFLOG_ATTRIBUTE)
        attribute = np.where(attribute["kind"] > 0xFF, attribute.byteswap(), attribute)
        found = attribute["kind"] == NFLOG_PAYLOAD
        step = ~found * ((attribute["size"].astype(np.int64) + 3) & ~3)
        if not step.any():
            break
        at = at + step
    return _raw_ip(data, np.where(found, at + NFLOG_ATTRIBUTE.itemsize, end), end)


def _wifi(data: Buffer, at: Integers, end: Integers) -> Link:
    header = _header_within(data, at, end, WIFI_HEADER)
    flags = header["flags"]
    inward, outward = flags & TO_NETWORK > 0, flags & FROM_NETWORK > 0
    qos = header["kind"] & WIFI_QOS > 0
    size = WIFI_HEADER_SIZE + 6 * (inward & outward) + 2 * qos + 4 * (qos & (flags & WIFI_HT_CONTROL > 0))
    # Some drivers pad the header to a multiple of four bytes.
    padded = _header_within(data, at + size, end, SNAP_HEADER)["mark"] != SNAP_MARK
    snap_at = at + size + padded * (size % 4)
    snap = _header_within(data, snap_at, end, SNAP_HEADER)
    readable = (header["kind"] & WIFI_KIND_BITS == WIFI_DATA) & (flags & WIFI_ENCRYPTED == 0)
    source = np.where(outward, np.where(inward, header["fourth"], header["third"]), header["second"])
    target = np.where(inward, header["third"], header["first"])
    ethertype = snap["ethertype"] * (readable & (snap["mark"] == SNAP_MARK))
    return Link(_mac(source), _mac(target), ethertype, snap_at + SNAP_HEADER.itemsize)


def _radiotap(data: Buffer, at: Integers, end: Integers) -> Link:
    return _wifi(data, at + gather(data, at, RADIOTAP_HEADER, end - at)["size"], end)


READERS: dict[int, Callable[[Buffer, Integers, Integers], Link]] = {
    ETHERNET: _ethernet,
    **dict.fromkeys((0, 108), _loopback),
    **dict.fromkeys((RAW_IP, 12, 14, 228, 229), _raw_ip),
    105: _wifi,
    113: _cooked,
    127: _radiotap,
    239: _nflog,
    276: lambda data, at, end: _cooked(data, at, end, COOKED2_HEADER),
}
