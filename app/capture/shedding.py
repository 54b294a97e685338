"""The two kernel filters of a capture socket: one for normal times, one for when the sensor is behind."""

import ctypes
import socket
import struct

from lanwarden.capture.links import TYPE_IPV4, TYPE_IPV6
from lanwarden.capture.packets import SYN, TCP

SNAP_LENGTH = 2048  # a whole ordinary frame, or the start of an offload-sized one
BULK_SIZE = 1000
BULK_KEPT = 16  # one in so many, so that a flood of large packets still shows

SO_ATTACH_FILTER = 26
# Classic BPF, from linux/filter.h.
LOAD_WORD, LOAD_BYTE, LOAD_INDEXED_BYTE, LOAD_LENGTH, INDEX_PAST_IPV4_HEADER = 0x20, 0x30, 0x50, 0x80, 0xB1
IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, KEEP = 0x15, 0x35, 0x45, 0x06
ETHERTYPE, RANDOM, NETWORK_HEADER = -0x1000, -0x1000 + 56, -0x100000

# Each line: label, operation, operand, and the labels to go to if true and if false ("" is the next line).
Program = list[tuple[str, int, int, str, str]]
EVERYTHING: Program = [("", KEEP, SNAP_LENGTH, "", "")]
WITHOUT_BULK: Program = [
    ("", LOAD_LENGTH, 0, "", ""),
    ("", IF_AT_LEAST, BULK_SIZE, "", "keep"),
    ("", LOAD_WORD, ETHERTYPE, "", ""),
    ("", IF_EQUAL, TYPE_IPV4, "", "not ipv4"),
    ("", LOAD_BYTE, NETWORK_HEADER + 9, "", ""),
    ("", IF_EQUAL, TCP, "", "sample"),
    ("", INDEX_PAST_IPV4_HEADER, NETWORK_HEADER, "", ""),
    ("", LOAD_INDEXED_BYTE, NETWORK_HEADER + 13, "", ""),
    ("", IF_ANY_BIT, SYN, "keep", "sample"),  # padding a scan must not hide it
    ("not ipv4", IF_EQUAL, TYPE_IPV6, "", "sample"),
    ("", LOAD_BYTE, NETWORK_HEADER + 6, "", ""),
    ("", IF_EQUAL, TCP, "", "sample"),
    ("", LOAD_BYTE, NETWORK_HEADER + 40 + 13, "", ""),
    ("", IF_ANY_BIT, SYN, "keep", "sample"),
    ("sample", LOAD_WORD, RANDOM, "", ""),
    ("", IF_ANY_BIT, BULK_KEPT - 1, "", "keep"),
    ("", KEEP, 0, "", ""),
    ("keep", KEEP, SNAP_LENGTH, "", ""),
]


def attach(capture: socket.socket, program: Program) -> None:
    labels = [label for label, *_ in program]
    code = b""
    for line, (_, operation, operand, *targets) in enumerate(program):
        jumps = (labels.index(target) - line - 1 if target else 0 for target in targets)
        code += struct.pack("HBBi", operation, *jumps, operand)
    buffer = ctypes.create_string_buffer(code)
    capture.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(program), ctypes.addressof(buffer)))
