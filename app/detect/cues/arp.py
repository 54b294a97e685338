"""Who claims which address in ARP."""

import numpy as np

from lanwarden.capture.packets import ARP, ARP_REPLY, GROUP_BIT, IPV4_MAPPED
from lanwarden.detect.arrays import Rows, rows_of
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent
from lanwarden.detect.ticks import Ticks

ADDRESSES = 4096
CLAIMS_KEPT = 16
HOLD = 600.0  # seconds for which a claim stands unless it is renewed
ANSWER_TIME = 3.0


class ArpClaims:
    def __init__(self) -> None:
        self._holders: Recent[int, tuple[int, float]] = Recent(ADDRESSES)
        self._rivals: Recent[int, tuple[int, float]] = Recent(ADDRESSES)
        self._homes: Recent[int, tuple[int, float, bool]] = Recent(ADDRESSES)
        self._asked: Recent[int, float] = Recent(ADDRESSES)
        self.false_claims: Recent[int, tuple[int, ...]] = Recent(256)  # by MAC: addresses that do not seem its own

    def read(self, ticks: Ticks) -> tuple[Rows, list[list[Cue]]]:
        """The packets that make a doubtful claim, and what is doubtful about each."""
        packets = ticks.packets
        arp = rows_of(packets.kind == ARP)
        if not len(arp):
            return arp, []
        columns = packets.source_mac, packets.source_low, packets.target_low, packets.flags, ticks.clock
        broadcast = packets.target_mac[arp] & GROUP_BIT != 0
        cues = list(map(self._judge, *(column[arp].tolist() for column in columns), broadcast.tolist()))
        return arp[np.array(list(map(bool, cues)))], list(filter(None, cues))

    def _judge(self, mac: int, claimed: int, about: int, kind: int, now: float, to_all: bool) -> list[Cue]:
        reply = kind == ARP_REPLY
        asking = not reply and about != claimed
        if asking:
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

        # A host asks everyone in its own name, while a spoofer whispers in the names of others.
        openly = asking and to_all and not conflict
        home, homed_at, vouched = self._homes.get(mac, (claimed, now, False))
        extra = home != claimed and now - homed_at < HOLD
        if not extra:
            self._homes.put(mac, (claimed, now, openly or (vouched and home == claimed)))
            if not conflict:
                self._holders.put(claimed, (mac, now))
        elif not openly or (not vouched and mac in self.false_claims):
            cues.append((Count.ARP_EXTRAS, 1))

        answer = reply and now - self._asked.get(claimed, -ANSWER_TIME) < ANSWER_TIME
        keeping_alive = vouched and not extra and not conflict  # many devices remind the router of themselves
        if reply and not answer and not to_all and not keeping_alive:
            cues.append((Count.ARP_UNASKED, 1))
        if cues:
            if to_all or answer:
                cues.append((Count.ARP_ANNOUNCEMENTS if to_all else Count.ARP_ANSWERS, 1))
            doubted = (claimed,) * (conflict or (extra and not openly)) + (home,) * (extra and not vouched)
            if (known := self.false_claims.get(mac, ()))[: len(doubted)] != doubted:
                known = tuple(dict.fromkeys(doubted + known))[:CLAIMS_KEPT]
            self.false_claims.put(mac, known)
        return cues
