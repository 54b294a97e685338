"""A recorded attack, moved in time to lie inside a generated flood."""

import gzip
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import AddressValueError, IPv4Address
from pathlib import Path
from typing import Self

import dpkt

from lab.bench.frames import Timed
from lab.bench.meter import Cost
from lab.bench.shapes import START, End
from lab.record import read_manifest
from lanwarden.errors import UserError

BEGINS = START + 2  # once the flood has filled every table
IPV4_TARGET = slice(30, 34)


@dataclass(frozen=True)
class Hidden:
    attacker: str
    victim: End
    frames: list[Timed]

    @classmethod
    def find(cls, folder: Path, attack: str) -> Self:
        """The folder's first recording of this class that has one IPv4 victim."""
        for row in read_manifest(folder):
            if row["class"] == attack:
                with suppress(AddressValueError), gzip.open(folder / row["file"]) as file:
                    victim, shift = IPv4Address(row["victims"]).packed, BEGINS - float(row["attack_start"])
                    frames = [(time + shift, frame) for time, frame in dpkt.pcap.Reader(file)]
                    mac = next(frame[:6] for _, frame in frames if frame[IPV4_TARGET] == victim)
                    return cls(row["attackers"], End(int.from_bytes(mac), victim), frames)
        raise UserError(f"{folder} has no IPv4 recording of {attack}; make one with `python -m lab.record`.")

    def outcome(self, cost: Cost) -> str:
        named = [each for each in cost.detections if each["source"] == self.attacker]
        for each in named:
            if each["action"] != "alert":
                return f"{each['action']} after {each['time'] - BEGINS:.1f} s"
        return "alert only" if named else "MISSED"
