"""Who claims which address in ARP."""

import numpy as np

from lanwarden.capture.packets import ARP, IPV4_MAPPED
from lanwarden.detect.arrays import Rows, rows_of, words
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent
from lanwarden.detect.ticks import Ticks

ADDRESSES = 4096
CLAIMS_KEPT = 16
HOLD = 600.0  # seconds for which a claim stands unless it is renewed
ANSWER_TIME = 3.0
REPLY = 2
SENDER_MAC_AT = 8
_GROUP_BIT = 1 << 40


class ArpClaims:
    def __init__(self) -> None:
        self._holders: Recent[int, tuple[int, float]] = Recent(ADDRESSES)
        self._rivals: Recent[int, tuple[int, float]] = Recent(ADDRESSES)
        self._homes: Recent[int, tuple[int, float]] = Recent(ADDRESSES)
        self._asked: Recent[int, float] = Recent(ADDRESSES)
        self.false_claims: Recent[int, tuple[int, ...]] = Recent(256)  # by MAC: addresses that do not seem its own

    def read(self, ticks: Ticks) -> tuple[Rows, list[list[Cue]]]:
        """The packets that make a doubtful claim, and what is doubtful about each."""
        packets = ticks.packets
        arp = rows_of(packets.kind == ARP)
        if not len(arp):
            return arp, []
        columns = packets.source_mac, packets.source_low, packets.target_low, packets.flags, ticks.clock
        named = words(packets.data, packets.payload_at[arp] + SENDER_MAC_AT) >> 16
        broadcast = packets.target_mac[arp] & _GROUP_BIT != 0
        cues = list(map(self._judge, *(column[arp].tolist() for column in columns), named.tolist(), broadcast.tolist()))
        return arp[np.array(list(map(bool, cues)))], list(filter(None, cues))

    def _judge(self, mac: int, claimed: int, about: int, kind: int, now: float, named: int, to_all: bool) -> list[Cue]:
        reply = kind == REPLY
        if not reply and about != claimed:
            self._asked.put(about, now)
        if claimed == IPV4_MAPPED or not mac:
            return []
        cues: list[Cue] = []
        holder, held_at = self._holders.get(claimed, (mac, now))
        conflict = holder != mac and now - held_at < HOLD
        if conflict:
            cues.append((Count.ARP_CONFLICTS, 1))
            rival, rivalled_at = self._rivals.get(claimed, (0, now))
            if rival == mac and rivalled_at < held_at:
                cues.append((Count.ARP_DISPUTES, 1))
            self._rivals.put(claimed, (mac, now))

        home, homed_at = self._homes.get(mac, (claimed, now))
        extra = home != claimed and now - homed_at < HOLD
        if not extra:
            self._homes.put(mac, (claimed, now))
            if not conflict:
                self._holders.put(claimed, (mac, now))
        elif reply or conflict or not to_all or mac in self.false_claims:
            cues.append((Count.ARP_EXTRAS, 1))

        answer = reply and now - self._asked.get(claimed, -ANSWER_TIME) < ANSWER_TIME
        if reply and not answer and not to_all:
            cues.append((Count.ARP_UNASKED, 1))
        if named != mac:
            cues.append((Count.ARP_MISMATCHES, 1))
        if not cues:
            return cues
        if to_all or answer:
            cues.append((Count.ARP_ANNOUNCEMENTS if to_all else Count.ARP_ANSWERS, 1))
        known = self.false_claims.get(mac, ())
        if (conflict or (extra and not to_all)) and claimed not in known:
            known = (*known[1 - CLAIMS_KEPT :], claimed)
        self.false_claims.put(mac, known)
        return cues
