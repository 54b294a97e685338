"""What the first eight bytes of a payload tell, for whole columns at once."""

from enum import IntEnum

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Mask, Rows, rows_of, words
from lanwarden.detect.events import Events
from lanwarden.detect.features import Count
from lanwarden.detect.traffic import Traffic


class Opening(IntEnum):
    """How a message begins. Those up to TELNET name the connection's protocol."""

    OTHER = 0
    REQUEST = 1
    RESPONSE = 2
    SSH = 3
    TLS = 4
    MAIL_OR_FTP = 5
    MQTT = 6
    TELNET = 7
    PASSWORD = 8
    LOGIN_REFUSED = 9
    LOGGED_IN = 10
    HEARTBEAT = 11
    PROGRAM = 12
    USER = 13
    LOADER = 14


_PREFIXES = {
    Opening.REQUEST: [b"GET ", b"POST", b"HEAD", b"PUT ", b"DELE", b"PATC", b"OPTI", b"PROP", b"CONN"],
    Opening.RESPONSE: [b"HTTP"],
    Opening.SSH: [b"SSH-"],
    Opening.TLS: [bytes([0x16, 3, minor, size]) for minor in range(4) for size in range(16)],
    Opening.MAIL_OR_FTP: [b"220 ", b"220-", b"EHLO", b"+OK ", b"* OK"],
    Opening.MQTT: [bytes([0x10, size, 0, name]) for size in range(10, 128) for name in (4, 6)]
    + [bytes([0x10, size, more, 0]) for size in range(128, 256) for more in (1, 2, 3)],
    Opening.TELNET: [bytes([255, verb, option, 255]) for verb in range(251, 255) for option in range(40)]
    + [bytes([255, verb, option, 0]) for verb in range(251, 255) for option in range(40)],
    Opening.USER: [b"USER"],
    Opening.PASSWORD: [b"PASS"],
    Opening.LOGIN_REFUSED: [b"530 "],
    Opening.LOGGED_IN: [b"230 ", b"230-"],
    Opening.HEARTBEAT: [bytes([0x18, 3, minor, size]) for minor in range(4) for size in range(0x41)],
    Opening.PROGRAM: [b"\x7fELF", b"MZ\x90\x00"],
    Opening.LOADER: [b"MZAR", b"MZ\xe8\x00"],  # a program whose header is code too, to be run where it lands
}
_KNOWN = sorted((int.from_bytes(prefix), opening) for opening, prefixes in _PREFIXES.items() for prefix in prefixes)
_KNOWN_PREFIXES = np.array([prefix for prefix, _ in _KNOWN] + [1 << 32], np.uint64)
_KNOWN_OPENINGS = np.array([opening for _, opening in _KNOWN] + [Opening.OTHER])
_KNOWN_STARTS = np.zeros(1 << 16, np.bool_)
_KNOWN_STARTS[_KNOWN_PREFIXES[:-1] >> 16] = True
_TEXT = np.array([byte in b"\0\t\r\n\x1b" or 32 <= byte < 127 for byte in range(256)])
_ALL_TEXT = 0x0101010101010101

RECORD_HEADER, SMALLEST_HEARTBEAT, SMALLEST_TAG, CIPHER_BLOCK = 5, 19, 16, 16
HEARTBEAT_REQUEST, HUGE_HEARTBEAT = 1, 0x3000
HANDSHAKE_MESSAGES = 4
MQTT_CONNACK, MQTT_PUBLISH, MQTT_SUBSCRIBE = 2, 3, 8
# The first bytes that a client may send after connecting.
_MQTT_VALID = np.zeros(256, np.bool_)
_MQTT_VALID[[*range(0x30, 0x36), *range(0x38, 0x3E), 0x40, 0x50, 0x62, 0x70, 0x82, 0xA2, 0xC0, 0xE0, 0xF0]] = True


def byte(heads: Keys, position: int) -> Array:
    return (heads >> 56 - 8 * position).astype(np.uint8)


def short(heads: Keys, position: int) -> Array:
    return (heads >> 48 - 8 * position).astype(np.uint16).astype(np.int32)


def openings(heads: Keys) -> Array:
    result = np.zeros(len(heads), np.intp)
    likely = rows_of(_KNOWN_STARTS.take((heads >> 48).view(np.intp)))
    prefixes = heads[likely] >> 32
    at = _KNOWN_PREFIXES.searchsorted(prefixes)
    result[likely] = _KNOWN_OPENINGS[at] * (_KNOWN_PREFIXES[at] == prefixes)
    return result


def is_text(heads: Keys, sizes: Array) -> Mask:
    """Zero bytes pass only as the padding of a short payload."""
    printable = _TEXT.take(heads.view(np.uint8)).view(np.uint64) == _ALL_TEXT
    zeros = (heads.view(np.uint8) == 0).view(np.uint64)
    return printable & (np.bitwise_count(zeros) == np.maximum(8 - sizes, 0))


def count_statuses(traffic: Traffic, responses: Rows, events: Events) -> None:
    if not len(responses):
        return
    packets = traffic.packets
    status = words(packets.data, packets.payload_at[traffic.packet[responses]] + len("HTTP/1.1 ")) >> 40
    denied = (status == int.from_bytes(b"401")) | (status == int.from_bytes(b"403"))
    failed = status >= int.from_bytes(b"400")
    events.add(Count.SUCCESSES, responses[~failed])
    events.add(Count.DENIALS, responses[denied])
    events.add(Count.FAILURES, responses[failed & ~denied])


def count_heartbeats(traffic: Traffic, rows: Rows, place: Array, in_tls: Mask, events: Events) -> None:
    """`rows` begin as a heartbeat record does. Encrypted data can by chance, so the length or the place must fit."""
    if not len(rows):
        return
    heads, forward = traffic.head[rows], traffic.forward[rows]
    length = short(heads, 3)
    asking = forward & ((traffic.size[rows] % (length + RECORD_HEADER) == 0) | (in_tls & (place <= HANDSHAKE_MESSAGES)))
    plain = (byte(heads, 5) == HEARTBEAT_REQUEST) & ((place <= 1) | (length % CIPHER_BLOCK != 0))
    needed = np.where(plain, short(heads, 6) + SMALLEST_HEARTBEAT, SMALLEST_HEARTBEAT + SMALLEST_TAG)
    events.add(Count.HEARTBEATS, rows[asking])
    events.add(Count.HOLLOW_HEARTBEATS, rows[asking & (length < needed)])
    asked = traffic.connections.latest(rows[asking], length[asking], "heartbeat")[rows]
    # The request may have lain unseen behind another record; a huge reply this early gives it away.
    unasked = in_tls & (place <= 2 * HANDSHAKE_MESSAGES) & (length >= HUGE_HEARTBEAT)
    events.add(Count.HEARTBEAT_EXCESS, rows[~forward & (length > asked) & ((asked > 0) | unasked)])


def count_mqtt(traffic: Traffic, rows: Rows, opening: Array, place: Array, events: Events) -> None:
    if not len(rows):
        return
    heads, forward, size = traffic.head[rows], traffic.forward[rows], traffic.size[rows]
    first, length = byte(heads, 0), byte(heads, 1).astype(np.int32)
    kind, connecting = first >> 4, forward & (opening == Opening.MQTT)
    events.add(Count.MQTT_CONNECTS, rows[connecting])
    events.add(Count.MQTT_REFUSALS, rows[~forward & (place == 0) & (kind == MQTT_CONNACK) & (byte(heads, 3) != 0)])
    # A segment can hold many short packets; taking them as equally long is near enough.
    publishing = forward & (kind == MQTT_PUBLISH)
    events.add(Count.MQTT_PUBLISHES, rows[publishing], np.where(length < 128, size // (length + 2), 1)[publishing])
    events.add(Count.MQTT_SUBSCRIBES, rows[forward & (kind == MQTT_SUBSCRIBE)])
    # Only a connection's first messages surely begin at a packet's start.
    topic_overruns = (kind == MQTT_PUBLISH) & (length < 128) & (short(heads, 2) > length)
    broken = ~_MQTT_VALID[first] | topic_overruns | ((length < 128) & (length + 2 > size) & (size > 2))
    events.add(Count.MQTT_MALFORMED, rows[forward & (place == 1) & broken])
