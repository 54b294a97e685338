"""Counts from the headers: how connections begin, go on and end."""

from dataclasses import dataclass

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
    Kept,
    Traffic,
)

ECHO_REPLY, ECHO_REPLY_V6 = 0, 129
PAUSE, JITTER = 0.5, 0.25
ESTABLISHED_REPRIEVE = 600.0  # a flood of forged packets evicts its own entries before real connections


@dataclass(frozen=True, slots=True)
class Messages:
    """The packets that bring new payload."""

    rows: Rows
    place: Array  # how many messages the same side sent before on this connection


@dataclass(frozen=True, slots=True)
class Progress:
    opens: Rows  # each connection's first packet
    probing: Mask  # for every row: it opens a connection, and does not look like a reply
    messages: Messages
    first_words: Rows  # each initiator's first message
    confirmed: Rows  # packets that show a real initiator: it completed a handshake, or went on talking after one
    one_way: Mask  # for each TCP connection that is getting going: whether only one side has been seen


def count_connections(traffic: Traffic, events: Events) -> Progress:
    sent, received = rows_of(traffic.forward), rows_of(~traffic.forward)
    opens, replies = _count_opens(traffic, events)
    answered = _count_replies(traffic, received, events)
    proven = _count_handshakes(traffic, sent, received, events)
    messages, first_words = _count_messages(traffic, events)
    _count_volume(traffic, sent, received, events)
    _count_ends(traffic, answered, proven, first_words, events)
    # A TCP transfer goes on only because it is answered, even where a mirror shows just one direction.
    unheard = sent[~answered[sent]]
    unheard = unheard[(traffic.flags[unheard] & (SYN | ACK | RST) != ACK) | traffic.connections.begins[unheard]]
    replying = traffic.connections.state[:, Kept.REPLYING][traffic.connections.run[unheard]] > 0
    events.add(Count.UNANSWERED_PACKETS, unheard[~replying])
    events.add(Count.UNASKED_REPLIES, unheard[replying])
    spoken = messages.rows[traffic.forward[messages.rows]]
    events.add(Count.BLIND_MESSAGES, spoken[~proven[spoken]])
    going = messages.rows[(messages.place == 2) & (traffic.protocol[messages.rows] == TCP)]
    heard = traffic.connections.since(sent, Kept.HEARD)[0]
    probing = np.zeros(len(answered), np.bool_)
    probing[opens[~replies & (traffic.flags[opens] & RST == 0)]] = True
    return Progress(opens, probing, messages, first_words, sent[proven[sent]], ~(answered[going] & heard[going]))


def save_connections(traffic: Traffic) -> None:
    traffic.connections.save(traffic.connections.state[:, Kept.PROVEN] * ESTABLISHED_REPRIEVE)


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
    traffic.connections.state[traffic.connections.run[opens[reply]], Kept.REPLYING] = 1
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


def _count_replies(traffic: Traffic, received: Rows, events: Events) -> Array:
    """Returns, for every row, whether the target has replied by then with anything but a refusal."""
    connections = traffic.connections
    is_error, is_reset = traffic.protocol[received] == ICMP_ERROR, traffic.flags[received] & RST > 0
    answered, answers = connections.since(received[~is_error & ~is_reset], Kept.ANSWERED)
    events.add(Count.ANSWERED, answers)
    resets = received[is_reset]
    events.add(Count.REFUSED, connections.once(resets[~answered[resets]], Kept.REFUSED))
    errors = received[is_error]
    if len(errors):
        packet = traffic.packet[errors]
        expiry = np.where(traffic.packets.kind[packet] == IPV6, ICMPV6_EXPIRED, ICMP_EXPIRED)
        expired = traffic.packets.flags[packet] == expiry
        events.add(Count.REFUSED, errors[~expired])
        events.add(Count.HOPS_EXPIRED, errors[expired])
    return answered


def _count_handshakes(traffic: Traffic, sent: Rows, received: Rows, events: Events) -> Array:
    """Returns, for every row, whether the initiator has shown by then that it hears the target."""
    connections, packets = traffic.connections, traffic.packets
    offers = received[traffic.flags[received] & (SYN | ACK) == SYN | ACK]
    # Stored one higher than the number itself, so that 0 can mean none.
    expected = connections.latest(
        offers, packets.sequence[traffic.packet[offers]] + np.uint32(1) + 1.0, Kept.EXPECTED_ACK
    )
    acks = sent[traffic.flags[sent] & (SYN | ACK | RST) == ACK]
    proofs = acks[packets.acknowledged[traffic.packet[acks]] + 1.0 == expected[acks]]
    proven, handshakes = connections.since(proofs, Kept.PROVEN)
    events.add(Count.HANDSHAKES, handshakes)
    stalls = acks[packets.window[traffic.packet[acks]] == 0]
    events.add(Count.ZERO_WINDOWS, stalls)
    events.add(Count.STALLED, connections.once(stalls, Kept.STALLED))
    return proven


def _count_messages(traffic: Traffic, events: Events) -> tuple[Messages, Rows]:
    connections, packets = traffic.connections, traffic.packets
    loaded = rows_of((traffic.size > 0) & (traffic.protocol < ARP_QUESTION))
    packet, forward, tcp = traffic.packet[loaded], traffic.forward[loaded], traffic.protocol[loaded] == TCP
    # A segment with its predecessor's sequence number is a retransmission. Datagrams are compared by content.
    mark = packets.sequence[packet] + 1.0
    datagrams = packet[~tcp]
    further = words(packets.data, packets.payload_at[datagrams] + 24) * (packets.payload_held[datagrams] >= 32)
    mark[~tcp] = (traffic.head[loaded[~tcp]] ^ further) % np.uint64((1 << 52) - 47) + 1
    repeated = np.empty(len(loaded), np.bool_)
    for side, column in (forward, Kept.SENT_SEQUENCE), (~forward, Kept.RECEIVED_SEQUENCE):
        marks = mark[side]
        repeated[side] = marks == connections.earlier(loaded[side], marks, column)
    events.add(Count.REPEATED_DATAGRAMS, loaded[repeated & forward & (traffic.protocol[loaded] == UDP)])
    events.add(Count.REPEATED_DATAGRAMS, rows_of((traffic.size == 0) & (traffic.protocol == UDP) & traffic.forward))

    fresh = ~(repeated & tcp)
    rows, forward = loaded[fresh], forward[fresh]
    sent, received = rows[forward], rows[~forward]
    place = np.empty(len(rows))
    place[forward] = sent_place = connections.count(sent, Kept.SENT)
    place[~forward] = received_place = connections.count(received, Kept.RECEIVED)
    first_words = sent[sent_place == 0]
    events.add(Count.MESSAGES_SENT, sent)
    events.add(Count.MESSAGES_RECEIVED, received)
    events.add(Count.KILOBYTES_SENT, sent, traffic.size[sent] / 1024)
    events.add(Count.KILOBYTES_RECEIVED, received, traffic.size[received] / 1024)
    events.add(Count.SPOKEN, first_words)
    events.add(Count.SERVED, received[received_place == 0])
    _count_rhythm(traffic, sent[traffic.protocol[sent] == TCP], events)
    speaker = forward + 1.0
    events.add(Count.TURNS, rows[speaker + connections.earlier(rows, speaker, Kept.SPEAKER) == 3])
    return Messages(rows, place), first_words


def _count_rhythm(traffic: Traffic, sent: Rows, events: Events) -> None:
    connections = traffic.connections
    times = connections.times[sent] + 1  # so that 0 can mean never
    spoke_at = connections.earlier(sent, times, Kept.SPOKE_AT)
    paused = rows_of((spoke_at > 0) & (times - spoke_at > PAUSE))
    pause = (times - spoke_at)[paused]
    regular = sent[paused][is_regular(pause, connections.earlier(sent[paused], pause, Kept.PAUSE))]
    # Opaque bytes at a steady pace are what every keep-alive sends.
    events.add(Count.REGULAR_MESSAGES, regular[is_text(traffic.head[regular], traffic.size[regular])])


def is_regular(pause: Array, last_pause: Array) -> Mask:
    return np.abs(pause - last_pause) < JITTER * last_pause


def _count_volume(traffic: Traffic, sent: Rows, received: Rows, events: Events) -> None:
    protocol = traffic.protocol[sent]
    events.add(Count.PACKETS_SENT, sent)
    events.add(Count.PACKETS_RECEIVED, received)
    events.add(Count.FRAGMENTS, sent[protocol == FRAGMENT])
    icmp = sent[(protocol == ICMP) | (protocol == ICMPV6)]
    kind = traffic.packets.flags[traffic.packet[icmp]]
    events.add(Count.PINGS, icmp[(kind != ECHO_REPLY) & (kind != ECHO_REPLY_V6)])


def _count_ends(traffic: Traffic, answered: Array, proven: Array, first_words: Rows, events: Events) -> None:
    connections = traffic.connections
    ends = connections.once(rows_of((traffic.flags & (FIN | RST) > 0) & answered), Kept.CLOSED)
    if not len(ends):
        return
    spoke_at = np.where(connections.state[:, Kept.SENT] > 0, -1, len(answered))
    spoke_at[connections.run[first_words]] = first_words
    silent, by_initiator = spoke_at[connections.run[ends]] > ends, traffic.forward[ends]
    events.add(Count.CLOSED, ends)
    events.add(Count.CLOSED_EMPTY, ends[silent])
    events.add(Count.CLOSED_BY_TARGET, ends[~by_initiator])
    events.add(Count.ABANDONED, ends[silent & by_initiator & ~proven[ends]])
