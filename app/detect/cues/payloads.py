"""Chooses the few payloads worth reading and hands each to its reader."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import TCP, UDP
from lanwarden.detect.arrays import Array, Keys, Mask, Rows, ranks_within, rows_of
from lanwarden.detect.cells import Cells
from lanwarden.detect.connections import Messages
from lanwarden.detect.cues import heads
from lanwarden.detect.cues.dns import Questions
from lanwarden.detect.cues.heads import Opening
from lanwarden.detect.cues.http import LONGEST_REQUEST, Requests
from lanwarden.detect.cues.passwords import FtpLogins
from lanwarden.detect.cues.ssh import Logins
from lanwarden.detect.cues.terminal import Terminals
from lanwarden.detect.events import Cue, Events
from lanwarden.detect.features import Count
from lanwarden.detect.traffic import Traffic

READS_PER_CELL = 64  # for each reader, so that a flood of payloads costs no more than a trickle
SSH_READS_PER_CELL = 256
SSH_LOGIN_MESSAGES = 32
TERMINAL_MESSAGES = 400
LONGEST_LINE, LONGEST_CREDENTIAL = 512, 64
DNS_PORT = 53

Reader = Callable[[int, int, bytes, int, bool, float], list[Cue]]


class _Batch(NamedTuple):
    traffic: Traffic
    cells: Cells
    pair: Keys
    followed: Mask
    events: Events

    def read(self, rows: Rows, reader: Reader, longest: int, limit: int = READS_PER_CELL) -> None:
        """Give the reader each row's pair, connection, payload, size, direction and time, in time order."""
        if not len(rows) or not len(rows := rows[self.followed[self.cells.of_row[rows]]]):
            return
        traffic, packets = self.traffic, self.traffic.packets
        rows = traffic.in_time_order(rows)
        if len(rows) > limit:
            rows = rows[ranks_within(self.cells.of_row[rows]) < limit]
        packet, data = traffic.packet[rows], memoryview(packets.data)
        starts = packets.payload_at[packet]
        ends = starts + np.minimum(packets.payload_held[packet], longest)
        payloads = [data[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        pairs, connections = self.pair[self.cells.of_row[rows]].tolist(), traffic.key[rows].tolist()
        details = traffic.size[rows].tolist(), traffic.forward[rows].tolist(), traffic.connections.times[rows].tolist()
        self.events.add_cues(rows, list(map(reader, pairs, connections, payloads, *details)))


class Payloads:
    def __init__(self) -> None:
        self._requests, self._questions = Requests(), Questions()
        self._logins, self._terminals = Logins(), Terminals()
        self._ftp_logins = FtpLogins()

    def count(self, traffic: Traffic, said: Messages, cells: Cells, pair: Keys, followed: Mask, events: Events) -> None:
        batch = _Batch(traffic, cells, pair, followed, events)
        protocol = traffic.protocol[said.rows]
        if len(udp := rows_of(protocol == UDP)):
            self._count_dns(batch, said.rows[udp])
        if len(tcp := rows_of(protocol == TCP)):
            self._count_streams(batch, said.rows[tcp], said.place[tcp])

    def _count_dns(self, batch: _Batch, rows: Rows) -> None:
        traffic = batch.traffic
        rows = rows[traffic.oriented(rows, traffic.packets.target_port, traffic.packets.source_port) == DNS_PORT]
        flags = heads.short(traffic.head[rows], 2)
        one_question = heads.short(traffic.head[rows], 4) == 1
        queries = rows[one_question & (flags & 0xF800 == 0) & traffic.forward[rows]]
        batch.events.add(Count.DNS_QUERIES, queries)
        batch.events.add(Count.MISSING_NAMES, rows[one_question & (flags & 0x8000 > 0) & (flags & 0xF > 0)])
        batch.read(queries, self._questions.read, LONGEST_LINE)

    def _count_streams(self, batch: _Batch, rows: Rows, place: Array) -> None:
        traffic, events = batch.traffic, batch.events
        head, forward = traffic.head[rows], traffic.forward[rows]
        opening = heads.openings(head)
        application = _applications(traffic, rows, opening)
        known = rows_of(opening > 0)
        for count, wanted, from_initiator in _OPENING_COUNTS:
            events.add(count, rows[known[(opening[known] == wanted) & (forward[known] == from_initiator)]])
        # A file transfer begins with the program; a staged one follows its length or a stub.
        staged = (opening == Opening.LOADER) | ((opening == Opening.PROGRAM) & (place > 0))
        events.add(Count.PROGRAMS, rows[staged & (application == Opening.OTHER) & (place < 3)])
        heads.count_statuses(traffic, rows[opening == Opening.RESPONSE], events)
        beats = rows_of(opening == Opening.HEARTBEAT)
        heads.count_heartbeats(traffic, rows[beats], place[beats], application[beats] == Opening.TLS, events)
        mqtt = rows_of(application == Opening.MQTT)
        heads.count_mqtt(traffic, rows[mqtt], opening[mqtt], place[mqtt], events)

        size = traffic.size[rows]
        text = heads.is_text(head, size)
        asking = forward & ((application == Opening.REQUEST) | (application == Opening.RESPONSE))
        events.add(Count.REQUESTS, rows[asking & (opening == Opening.REQUEST)])
        batch.read(rows[asking & text], self._requests.read, LONGEST_REQUEST)
        credentials = forward & ((opening == Opening.USER) | (opening == Opening.PASSWORD))
        batch.read(rows[credentials], self._ftp_logins.read, LONGEST_CREDENTIAL)
        logging_in = (application == Opening.SSH) & (place < SSH_LOGIN_MESSAGES)
        batch.read(rows[logging_in], self._logins.read, LONGEST_REQUEST, SSH_READS_PER_CELL)
        telnet, bare = application == Opening.TELNET, (application == Opening.OTHER) & text
        events.add(Count.TELNET_MESSAGES, rows[telnet])
        events.add(Count.TEXT_MESSAGES, rows[bare])
        lines = (telnet | bare) & (place < TERMINAL_MESSAGES) & (size > 1)
        batch.read(rows[lines], self._terminals.read, LONGEST_LINE)


_OPENING_COUNTS = (
    (Count.SSH_GREETINGS, Opening.SSH, True),
    (Count.TLS_GREETINGS, Opening.TLS, True),
    (Count.FTP_PASSWORDS, Opening.PASSWORD, True),
    (Count.FTP_REFUSALS, Opening.LOGIN_REFUSED, False),
    (Count.LOGINS, Opening.LOGGED_IN, False),
)


def _applications(traffic: Traffic, rows: Rows, opening: Array) -> Array:
    """For each message, the protocol that its connection first showed, up to and including that message."""
    connections = traffic.connections
    telling = rows_of((opening > Opening.OTHER) & (opening <= Opening.TELNET))
    telling = connections.once(rows[telling], "recognised")
    return connections.latest(telling, opening[rows.searchsorted(telling)], "application")[rows].astype(np.intp)
