"""The packets worth judging, sorted into connections, with their initiators worked out."""

from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import (
    ACK,
    ARP,
    GROUP_BIT,
    ICMP,
    ICMPV6,
    IPV4,
    IPV4_MAPPED,
    OTHER,
    RST,
    SYN,
    TCP,
    UDP,
    Packets,
)
from lanwarden.detect.arrays import Array, Keys, Mask, Rows, changes, mix, ranks, rows_of, sort_keys, words
from lanwarden.detect.histories import Histories
from lanwarden.detect.table import Table
from lanwarden.detect.ticks import Ticks

CONNECTIONS = 65_536
TCP_IDLE, OTHER_IDLE = 1800.0, 90.0
MIRROR_ECHO = 0.005  # seconds within which an identical packet is the mirror's second copy

# Kinds of exchange that have no IP protocol number of their own.
ARP_QUESTION, ARP_CLAIM, ICMP_ERROR, FRAGMENT = 256, 257, 258, 259
ICMP_UNREACHABLE, ICMP_EXPIRED, ICMPV6_EXPIRED, ICMPV6_FIRST_CONTROL = 3, 11, 3, 130
WELL_KNOWN, EPHEMERAL = 1024, 32_768
_STATUS_LINE = int.from_bytes(b"HTTP/1.")


# What the table keeps for a connection. A number marked + 1 is stored one higher, so that 0 can mean none.
CONNECTION = np.dtype(
    [
        ("last_syn", np.int64),  # sequence number + 1, if the latest packet was a connection attempt
        ("expected_ack", np.int64),  # + 1
        ("sent_mark", np.int64),  # + 1; what tells the initiator's latest message from a repeat of it
        ("received_mark", np.int64),
        ("mac", np.uint64),  # the initiator's
        ("spoke_at", np.float64),  # + 1
        ("pause", np.float64),  # the latest between the initiator's messages
        ("sent", np.uint32),  # messages
        ("received", np.uint32),
        ("heartbeat", np.int32),  # length of the latest request
        ("speaker", np.uint8),  # 1 for the target, 2 for the initiator
        ("application", np.uint8),  # the first Opening that named a protocol
        ("recognised", np.bool_),  # there has been one
        ("side", np.bool_),  # which end is the initiator
        ("stray", np.bool_),  # it began with what looks like a server's reply
        ("turned", np.bool_),  # and the other end has since shown that it had asked
        ("replying", np.bool_),  # it began with any kind of reply
        *((step, np.bool_) for step in ("heard", "answered", "refused", "proven", "stalled", "closed")),
    ],
    align=True,
)


class Traffic(NamedTuple):
    """Columns in connection order. `packet` leads back to the batch."""

    packets: Packets
    connections: Histories
    packet: Rows
    row_of_packet: Rows  # -1 for a packet that is not judged
    key: Keys
    tick: Rows
    protocol: Array
    flags: Array  # TCP flags; 0 for other protocols
    size: Array
    head: Keys  # the payload's first eight bytes, zero-padded
    opens: Rows
    forward: Mask  # from the initiator
    stray: Mask  # for each of `opens`: it looks like a server's reply
    initiator: Keys
    target: Keys
    mac: Keys  # the initiator's

    def oriented(self, rows: Rows, sent: Array, received: Array) -> Array:
        """Of two columns of the batch, the first for the initiator's packets and the second for the target's."""
        packet = self.packet[rows]
        return np.where(self.forward[rows], sent[packet], received[packet])

    def initiators(self, rows: Rows) -> tuple[Keys, Keys]:
        packets = self.packets
        high = self.oriented(rows, packets.source_high, packets.target_high)
        return high, self.oriented(rows, packets.source_low, packets.target_low)

    def targets(self, rows: Rows) -> tuple[Keys, Keys]:
        packets = self.packets
        high = self.oriented(rows, packets.target_high, packets.source_high)
        return high, self.oriented(rows, packets.target_low, packets.source_low)

    def in_time_order(self, rows: Rows) -> Rows:
        return rows[self.packet[rows].argsort()]


def host_keys(high: Keys, low: Keys, salt: int) -> Keys:
    return mix(high ^ np.uint64(salt), low)


def is_private(high: Keys, low: Keys) -> Mask:
    ipv4 = low - np.uint64(IPV4_MAPPED)
    private4 = (ipv4 >> 24 == 10) | (ipv4 >> 20 == 0xAC1) | (ipv4 >> 16 == 0xC0A8) | (ipv4 >> 16 == 0xA9FE)
    return np.where(high == 0, private4, high >> 58 == 0x3F)


def _exchanges(packets: Packets, claims: Rows) -> tuple[Array, Mask]:
    """Each packet's protocol, ours included, and whether it passes between two single hosts."""
    protocol = packets.protocol.astype(np.uint16)
    to_group = (packets.target_mac & GROUP_BIT != 0) | (packets.target_high >> 56 == 0xFF)
    to_group |= (packets.kind == IPV4) & (packets.target_low >= IPV4_MAPPED + (224 << 24))
    wanted = (packets.kind != OTHER) & ~to_group

    icmp = rows_of((protocol == ICMP) | (protocol == ICMPV6))
    if len(icmp):
        kind, six = packets.flags[icmp], protocol[icmp] == ICMPV6
        wanted[icmp[six & (kind >= ICMPV6_FIRST_CONTROL)]] = False
        error = np.where(six, kind <= ICMPV6_EXPIRED, (kind == ICMP_UNREACHABLE) | (kind == ICMP_EXPIRED))
        quoted_source = words(packets.data, packets.payload_at[icmp] + np.where(six, 16, 8)).astype(np.uint32)
        about_receiver = quoted_source == packets.target_low[icmp].astype(np.uint32)
        protocol[icmp[error & about_receiver]] = ICMP_ERROR
    protocol[packets.later_fragment] = FRAGMENT

    arp = rows_of(packets.kind == ARP)
    sender = packets.source_low[arp]
    protocol[arp], wanted[arp] = ARP_QUESTION, (sender != packets.target_low[arp]) & (sender != IPV4_MAPPED)
    protocol[claims], wanted[claims] = ARP_CLAIM, True
    return protocol, wanted


def _heads(packets: Packets, packet: Rows) -> Keys:
    head, held = np.zeros(len(packet), np.uint64), packets.payload_held.take(packet)
    loaded = rows_of(held > 0)
    missing_bits = (8 * np.maximum(8 - held.take(loaded), 0)).astype(np.uint64)
    head[loaded] = words(packets.data, packets.payload_at.take(packet.take(loaded))) >> missing_bits << missing_bits
    return head


def _without_echoes(ticks: Ticks, source: Keys, keys: Keys, order: Rows) -> tuple[Keys, Rows]:
    """Drop every second packet of a run of identical ones: a mirror of both directions shows each twice."""
    packets = ticks.packets
    again = rows_of(~(changes(keys) | changes((packets.sequence + packets.acknowledged + packets.ip_id).take(order))))
    copy, original = order.take(again), order.take(again - 1)
    same = (ticks.clock[copy] - ticks.clock[original] < MIRROR_ECHO) & (ticks.tick[copy] == ticks.tick[original])
    again, copy, original = again[same], copy[same], original[same]
    same = _heads(packets, copy) == _heads(packets, original)
    numbers = packets.sequence, packets.acknowledged, packets.flags, packets.window
    for column in source, packets.source_low, packets.target_low, *numbers:
        same &= column[copy] == column[original]
    if not len(again := again[same]):
        return keys, order
    kept = np.ones(len(order), np.bool_)
    kept[again[ranks(changes(again - np.arange(len(again)))) % 2 == 0]] = False
    return keys[kept], order[kept]


def _orient(connections: Histories, side: Mask, flags: Array) -> Mask:
    """A stray reply is its sender's doing, as in a reflected flood, until its receiver shows that it had asked."""
    forward = side == connections.state["side"].take(connections.run)
    stray = connections.state["stray"]
    if stray.any():
        asking = rows_of(stray.take(connections.run) & ~forward & (flags & RST == 0))
        forward ^= connections.since(asking, "turned")[0]
    return forward


def sort_traffic(ticks: Ticks, claims: Rows, table: Table, salt: int) -> Traffic | None:
    """`claims` are the doubtful ARP packets. Each MAC's form one exchange, whatever addresses they name."""
    packets = ticks.packets
    protocol, wanted = _exchanges(packets, claims)
    source = host_keys(packets.source_high, packets.source_low, salt)
    target = host_keys(packets.target_high, packets.target_low, salt)
    source[claims], target[claims] = packets.source_mac[claims] + np.uint64(1), 0
    source_end, target_end = mix(source, packets.source_port), mix(target, packets.target_port)

    chosen = rows_of(wanted)
    if not len(chosen):
        return None
    keys, order = sort_keys(mix(source_end + target_end, protocol).take(chosen))
    keys, packet = _without_echoes(ticks, source_end, keys, chosen.take(order))

    protocol, head, side = protocol.take(packet), _heads(packets, packet), (source_end > target_end).take(packet)
    tcp = protocol == TCP
    flags = packets.flags.take(packet) * tcp
    connections = Histories(table, keys, ticks.clock.take(packet))
    reborn = (connections.gaps > TCP_IDLE) | ((connections.gaps > OTHER_IDLE) & ~tcp)
    attempts, attempt = rows_of(flags & (SYN | ACK | RST) == SYN), np.zeros(len(packet), np.int64)
    attempt[attempts] = packets.sequence[packet[attempts]] + np.int64(1)
    before = np.where(
        connections.begins[attempts], connections.state["last_syn"][connections.run[attempts]], attempt[attempts - 1]
    )
    reborn[attempts[attempt[attempts] != before]] = True
    connections.restart(reborn)
    connections.state["last_syn"] = attempt.take(connections.last)

    opens = rows_of(reborn)
    first = packet[opens]
    sending, receiving = packets.source_port[first], packets.target_port[first]
    from_service = (sending < receiving) & ((sending < WELL_KNOWN) | ((sending < EPHEMERAL) & (receiving >= EPHEMERAL)))
    midstream = flags[opens] & (SYN | ACK | RST) == ACK
    from_server = (midstream & (head[opens] >> 8 == _STATUS_LINE)) | (protocol[opens] == ICMP_ERROR)
    opened = connections.run[opens]
    connections.state["side"][opened] = side[opens] ^ from_server
    stray = (flags[opens] & (SYN | ACK) == SYN | ACK) | (from_service & (midstream | (protocol[opens] == UDP)))
    stray &= ~from_server
    connections.state["stray"][opened] = stray
    connections.state["mac"][opened] = packets.target_mac[first]
    forward = _orient(connections, side, flags)

    # Evidence is kept apart by MAC, so that nobody can add to a neighbour's by forging its address.
    sent = rows_of(forward)
    mac = connections.latest(sent, packets.source_mac.take(packet.take(sent)), "mac")
    ends = source.take(packet), target.take(packet)
    initiator, row_of_packet = np.where(forward, *ends), np.full(len(packets), -1)
    row_of_packet[packet] = np.arange(len(packet))
    return Traffic(
        packets=packets,
        connections=connections,
        packet=packet,
        row_of_packet=row_of_packet,
        key=keys,
        tick=ticks.tick.take(packet),
        protocol=protocol,
        flags=flags,
        size=packets.payload_size.take(packet),
        head=head,
        opens=opens,
        forward=forward,
        stray=stray,
        initiator=initiator,
        target=ends[0] + ends[1] - initiator,
        mac=mac,
    )
