"""HTTP requests over time: whether they are finished, and how they differ from the one before."""

import re

from lanwarden.detect.cues.passwords import Passwords
from lanwarden.detect.cues.request import Request, describe
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent, Remembered

LONGEST_REQUEST = 4096  # bytes read of each request
OPEN_REQUESTS, PAIRS, TEXTS = 1024, 2048, 512
FULL_SEGMENT = 500  # a part this long was cut by the network, not held back by its sender
DRIP, DRIP_PAUSE = 100, 0.3  # bytes and seconds: a client that merely writes line by line does not pause

HEADER_LINE = re.compile(rb"[\w-]{1,40}: ?[^\r\n]{0,60}\r\n")
_REQUEST_LINE = re.compile(rb"[A-Z]{3,9} (?:[/*]|http|$)")

Open = tuple[bytes, int, frozenset[Count], float]  # its text, the bytes received, the cues given, and when


class Requests:
    def __init__(self) -> None:
        self._describe = Remembered(describe, TEXTS)  # devices that poll send one text again and again
        self._open: Recent[int, Open] = Recent(OPEN_REQUESTS)
        self._previous: Recent[int, tuple[int, int, int, int]] = Recent(PAIRS)
        self._passwords = Passwords()

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        earlier = self._open.pop(connection, None)
        if _REQUEST_LINE.match(payload):
            cues: list[Cue] = [(Count.REQUESTS_READ, 1)]
            wanting = self._read(pair, connection, (payload, size, frozenset(), now), cues)
            if wanting and size < FULL_SEGMENT and len(payload) == size:
                cues.append((wanting, 1))
            return cues
        if earlier is None:
            return [(Count.HEADER_DRIPS, 1)] if HEADER_LINE.fullmatch(payload) else []
        cues = []
        text, received, given, then = earlier
        wanting = self._read(pair, connection, ((text + payload)[:LONGEST_REQUEST], received + size, given, now), cues)
        if not wanting:
            cues.append((Count.FINISHED_LATER, 1))
        elif size < DRIP and now - then > DRIP_PAUSE:
            cues.append((Count.HEADER_DRIPS if wanting is Count.UNFINISHED_HEADS else Count.BODY_DRIPS, 1))
        return cues

    def _read(self, pair: int, connection: int, so_far: Open, cues: list[Cue]) -> Count | None:
        """Add the cues that the request has not given yet. Returns what it still lacks."""
        text, received, given, now = so_far
        request = self._describe(text)
        if request.found:
            cues += [(count, 1) for count in request.found - given]
        if request.size is not None and Count.REQUESTS_READ not in given:
            cues += request.style
            self._compare(pair, request, cues)
        if request.size is not None and received >= request.size:
            if request.password is not None:
                cues.append((Count.CREDENTIALS, 1))
                if self._passwords.is_new(pair, request.password):
                    cues.append((Count.NEW_CREDENTIALS, 1))
            return None
        if len(text) < LONGEST_REQUEST:
            given = given.union(request.found, () if request.size is None else [Count.REQUESTS_READ])
            self._open.put(connection, (text, received, given, now))
        return Count.UNFINISHED_HEADS if request.size is None else Count.UNFINISHED_BODIES

    def _compare(self, pair: int, request: Request, cues: list[Cue]) -> None:
        if before := self._previous.get(pair):
            path, query, agent, referrer = request.marks
            last_path, last_query, last_agent, last_referrer = before
            if path == last_path:
                cues.append((Count.SAME_URLS if query == last_query else Count.NEW_QUERIES, 1))
            if agent != last_agent:
                cues.append((Count.NEW_AGENTS, 1))
            if referrer != last_referrer:
                cues.append((Count.NEW_REFERRERS, 1))
        self._previous.put(pair, request.marks)
