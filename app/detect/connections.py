"""Counts from the headers: how connections begin, go on and end."""

from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import ACK, ARP_REPLY, FIN, ICMP, ICMPV6, IPV6, RST, SYN, TCP, UDP
from lanwarden.detect.arrays import Array, Mask, Rows, rows_of, words
from lanwarden.detect.cues.heads import is_text
from lanwarden.detect.events import Events
from lanwarden.detect.features import Count
from lanwarden.detect.traffic import (
    ARP_CLAIM,
    ARP_QUESTION,
    FRAGMENT,
    ICMP_ERROR,
    ICMP_EXPIRED,
    ICMPV6_EXPIRED,
    WELL_KNOWN,
    Traffic,
)

ECHO_REPLY, ECHO_REPLY_V6 = 0, 129
PAUSE, JITTER = 0.5, 0.25
ESTABLISHED_REPRIEVE = 600.0  # a flood of forged packets evicts its own entries before real connections


class Messages(NamedTuple):
    """The packets that bring new payload."""

    rows: Rows
    place: Array  # how many messages the same side sent before on this connection


class Progress(NamedTuple):
    opens: Rows  # each connection's first packet
    probing: Mask  # for every row: it opens a connection, and does not look like a reply
    messages: Messages
    first_words: Rows  # each initiator's first message
    confirmed: Mask  # for every row: it comes from an initiator that has completed a handshake
    one_way: Mask  # for each TCP connection that is getting going: whether only one side has been seen


def count_connections(traffic: Traffic, events: Events) -> Progress:
    sent, received = rows_of(traffic.forward), rows_of(~traffic.forward)
    opens, replies = _count_opens(traffic, events)
    answered = _count_replies(traffic, events)
    proven = _count_handshakes(traffic, events)
    messages, first_words = _count_messages(traffic, events)
    _count_volume(traffic, sent, received, events)
    _count_ends(traffic, answered, proven, first_words, events)
    # A TCP transfer goes on only because it is answered, even where a mirror shows just one direction.
    connections, forward = traffic.connections, traffic.forward
    unheard = rows_of(forward & ~answered & ((traffic.flags & (SYN | ACK | RST) != ACK) | connections.begins))
    replying = connections.state["replying"][connections.run[unheard]]
    events.add(Count.UNANSWERED_PACKETS, unheard[~replying])
    events.add(Count.UNASKED_REPLIES, unheard[replying])
    events.add(Count.BLIND_MESSAGES, messages.rows.compress((forward & ~proven).take(messages.rows)))
    going = messages.rows[messages.place == 2]
    going = going[traffic.protocol[going] == TCP]
    heard = connections.since(sent, "heard")[0]
    probing = np.zeros(len(answered), np.bool_)
    probing[opens[~replies & (traffic.flags[opens] & RST == 0)]] = True
    return Progress(opens, probing, messages, first_words, forward & proven, ~(answered[going] & heard[going]))


def save_connections(traffic: Traffic) -> None:
    traffic.connections.save(traffic.connections.state["proven"] * ESTABLISHED_REPRIEVE)


def _count_opens(traffic: Traffic, events: Events) -> tuple[Rows, Mask]:
    real = traffic.protocol[traffic.opens] < ARP_CLAIM
    opens, stray = traffic.opens[real], traffic.stray[real]
    protocol, loaded = traffic.protocol[opens], traffic.size[opens] > 0
    flags, kind = traffic.flags[opens] & (SYN | ACK | RST | FIN), traffic.packets.flags[traffic.packet[opens]]
    tcp, udp, arp = protocol == TCP, protocol == UDP, protocol == ARP_QUESTION
    icmp = (protocol == ICMP) | (protocol == ICMPV6)
    # No server answers a well-known port from a high one, save with the reset that refuses a connection.
    packet = traffic.packet[opens]
    to_server = (traffic.packets.target_port[packet] < WELL_KNOWN) & (traffic.packets.source_port[packet] >= WELL_KNOWN)
    reply = ((stray | (flags == RST)) & ~to_server) | (flags & (RST | ACK) == RST | ACK) | ~traffic.forward[opens]
    reply |= (icmp & ((kind == ECHO_REPLY) | (kind == ECHO_REPLY_V6))) | (arp & (kind == ARP_REPLY))
    traffic.connections.state["replying"][traffic.connections.run[opens[reply]]] = True
    events.add(Count.OPENS, opens)
    events.add(Count.SYN_OPENS, opens[flags == SYN])
    events.add(Count.UDP_OPENS, opens[udp])
    events.add(Count.ICMP_OPENS, opens[icmp])
    events.add(Count.ARP_OPENS, opens[arp])
    events.add(Count.ODD_OPENS, opens[tcp & ~reply & (flags != SYN) & (flags != ACK)])
    events.add(Count.ACK_OPENS, opens[(flags == ACK) & ~loaded])
    events.add(Count.REPLY_OPENS, opens[reply])
    events.add(Count.LOADED_OPENS, opens[loaded & (tcp | udp)])
    attempts = traffic.flags & (SYN | ACK) == SYN
    attempts[opens] = False
    events.add(Count.SYN_RETRIES, rows_of(attempts))
    return opens, reply


def _count_replies(traffic: Traffic, events: Events) -> Mask:
    """Returns, for every row, whether the target has replied by then with anything but a refusal."""
    connections, received = traffic.connections, ~traffic.forward
    is_error, is_reset = traffic.protocol == ICMP_ERROR, traffic.flags & RST > 0
    answered, answers = connections.since(rows_of(received & ~is_error & ~is_reset), "answered")
    events.add(Count.ANSWERED, answers)
    events.add(Count.REFUSED, connections.once(rows_of(received & is_reset & ~answered), "refused"))
    errors = rows_of(received & is_error)
    if len(errors):
        packet = traffic.packet[errors]
        expiry = np.where(traffic.packets.kind[packet] == IPV6, ICMPV6_EXPIRED, ICMP_EXPIRED)
        expired = traffic.packets.flags[packet] == expiry
        events.add(Count.REFUSED, errors[~expired])
        events.add(Count.HOPS_EXPIRED, errors[expired])
    return answered


def _count_handshakes(traffic: Traffic, events: Events) -> Mask:
    """Returns, for every row, whether the initiator has shown by then that it hears the target."""
    connections, packets = traffic.connections, traffic.packets
    offers = rows_of(~traffic.forward & (traffic.flags & (SYN | ACK) == SYN | ACK))
    numbers = packets.sequence[traffic.packet[offers]] + np.uint32(1) + np.int64(1)
    expected = connections.latest(offers, numbers, "expected_ack")
    acks = rows_of(traffic.forward & (traffic.flags & (SYN | ACK | RST) == ACK))
    packet = traffic.packet.take(acks)
    proofs = acks.compress(packets.acknowledged.take(packet) + np.int64(1) == expected.take(acks))
    proven, handshakes = connections.since(proofs, "proven")
    events.add(Count.HANDSHAKES, handshakes)
    stalls = acks[packets.window.take(packet) == 0]
    events.add(Count.ZERO_WINDOWS, stalls)
    events.add(Count.STALLED, connections.once(stalls, "stalled"))
    return proven


def _count_messages(traffic: Traffic, events: Events) -> tuple[Messages, Rows]:
    connections, forward, udp = traffic.connections, traffic.forward, traffic.protocol == UDP
    loaded = (traffic.size > 0) & (traffic.protocol < ARP_QUESTION)
    repeated = _repeats(traffic, loaded)
    events.add(Count.REPEATED_DATAGRAMS, rows_of((repeated | ~loaded) & forward & udp))

    fresh = loaded & ~(repeated & (traffic.protocol == TCP))
    rows, sent, received = rows_of(fresh), rows_of(fresh & forward), rows_of(fresh & ~forward)
    place = np.empty(len(fresh), np.int64)
    place[sent] = sent_place = connections.count(sent, "sent")
    place[received] = received_place = connections.count(received, "received")
    first_words = sent[sent_place == 0]
    events.add(Count.MESSAGES_SENT, sent)
    events.add(Count.MESSAGES_RECEIVED, received)
    events.add(Count.KILOBYTES_SENT, sent, traffic.size.take(sent) / 1024)
    events.add(Count.KILOBYTES_RECEIVED, received, traffic.size.take(received) / 1024)
    events.add(Count.SPOKEN, first_words)
    events.add(Count.SERVED, received[received_place == 0])
    _count_rhythm(traffic, sent.compress(traffic.protocol.take(sent) == TCP), events)
    speaker = forward.take(rows) + np.uint8(1)
    events.add(Count.TURNS, rows.compress(speaker + connections.earlier(rows, speaker, "speaker") == 3))
    return Messages(rows, place.take(rows)), first_words


def _repeats(traffic: Traffic, loaded: Mask) -> Mask:
    """A segment with its predecessor's sequence number is a retransmission. Datagrams are compared by content."""
    packets, repeated = traffic.packets, np.zeros(len(loaded), np.bool_)
    mark = packets.sequence.take(traffic.packet).astype(np.int64)
    datagrams = rows_of(loaded & (traffic.protocol != TCP))
    packet = traffic.packet.take(datagrams)
    further = words(packets.data, packets.payload_at.take(packet) + 24) * (packets.payload_held.take(packet) >= 32)
    mark[datagrams] = (traffic.head.take(datagrams) ^ further) % np.uint64((1 << 61) - 1)
    for side, column in (traffic.forward, "sent_mark"), (~traffic.forward, "received_mark"):
        rows = rows_of(loaded & side)
        marks = mark.take(rows) + 1
        repeated[rows[marks == traffic.connections.earlier(rows, marks, column)]] = True
    return repeated


def _count_rhythm(traffic: Traffic, sent: Rows, events: Events) -> None:
    connections = traffic.connections
    times = connections.times.take(sent) + 1
    spoke_at = connections.earlier(sent, times, "spoke_at")
    paused = rows_of((spoke_at > 0) & (times - spoke_at > PAUSE))
    pause = (times - spoke_at)[paused]
    regular = sent[paused][is_regular(pause, connections.earlier(sent[paused], pause, "pause"))]
    # Opaque bytes at a steady pace are what every keep-alive sends.
    events.add(Count.REGULAR_MESSAGES, regular[is_text(traffic.head[regular], traffic.size[regular])])


def is_regular(pause: Array, last_pause: Array) -> Mask:
    return np.abs(pause - last_pause) < JITTER * last_pause


def _count_volume(traffic: Traffic, sent: Rows, received: Rows, events: Events) -> None:
    protocol = traffic.protocol.take(sent)
    events.add(Count.PACKETS_SENT, sent)
    events.add(Count.PACKETS_RECEIVED, received)
    events.add(Count.FRAGMENTS, sent[protocol == FRAGMENT])
    icmp = sent[(protocol == ICMP) | (protocol == ICMPV6)]
    kind = traffic.packets.flags[traffic.packet[icmp]]
    events.add(Count.PINGS, icmp[(kind != ECHO_REPLY) & (kind != ECHO_REPLY_V6)])


def _count_ends(traffic: Traffic, answered: Mask, proven: Mask, first_words: Rows, events: Events) -> None:
    connections = traffic.connections
    ends = connections.once(rows_of((traffic.flags & (FIN | RST) > 0) & answered), "closed")
    if not len(ends):
        return
    spoke_at = np.where(connections.state["sent"] > 0, -1, len(answered))
    spoke_at[connections.run[first_words]] = first_words
    silent, by_initiator = spoke_at[connections.run[ends]] > ends, traffic.forward[ends]
    events.add(Count.CLOSED, ends)
    events.add(Count.CLOSED_EMPTY, ends[silent])
    events.add(Count.CLOSED_BY_TARGET, ends[~by_initiator])
    events.add(Count.ABANDONED, ends[silent & by_initiator & ~proven[ends]])
