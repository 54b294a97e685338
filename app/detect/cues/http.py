"""HTTP requests: whether they are finished, how they differ from the one before, and what they hold."""

import re
from typing import NamedTuple

from lanwarden.detect.cues.injection import injection_cues
from lanwarden.detect.cues.passwords import Passwords
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent

LONGEST_REQUEST = 4096  # bytes read of each request
OPEN_REQUESTS, PAIRS = 1024, 2048
FULL_SEGMENT = 500  # a part this long was cut by the network, not held back by its sender
DRIP, DRIP_PAUSE = 100, 0.3  # bytes and seconds: a client that merely writes line by line does not pause
LONGEST_REPORT = 512

HEADER_LINE = re.compile(rb"[\w-]{1,40}: ?[^\r\n]{0,60}\r\n")
_HOST_REPORT = re.compile(rb"Win(?:dows)?(?:[ +_-]|%20)?(?:XP|Vista|7|8|10|11|Server)\b|Linux[ -]\d\.\d|Administrator")
_REQUEST_LINE = re.compile(rb"[A-Z]{3,9} (?:[/*]|http|$)")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_PASSWORD = re.compile(rb"""p(?:ass|sw|wd?)(?:word|wd|code|phrase)?\d?(?:=|" ?: ?")([^&"\s]{1,64})""")
_USER = re.compile(rb"""(?:user|login|name|mail)\w{0,10}(?:=|" ?: ?")([^&"\s]{1,64})""")
_BARE_ADDRESS = re.compile(rb"[\d.:]+$|\[")
_FORM_PART = re.compile(rb'name="[^"\r\n]*"\r\n\r\n(.{0,1024}?)\r\n--', re.DOTALL)


class _Open(NamedTuple):
    text: bytes
    received: int
    reported: set[Count]
    time: float


class _Previous(NamedTuple):
    path: int
    query: int
    agent: int
    referrer: int


def _header(lowered_head: bytes, name: bytes) -> bytes:
    """`name` begins with a line feed and ends with a colon."""
    start = lowered_head.find(name)
    return b"" if start < 0 else lowered_head[start + len(name) : lowered_head.find(b"\n", start + 1)].strip()


def reports_host(text: bytes) -> bool:
    return (b"Win" in text or b"Linux" in text or b"Admin" in text) and _HOST_REPORT.search(text) is not None


class Requests:
    def __init__(self) -> None:
        self._open: Recent[int, _Open] = Recent(OPEN_REQUESTS)
        self._previous: Recent[int, _Previous] = Recent(PAIRS)
        self._passwords = Passwords()

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        request = self._open.pop(connection, None)
        if _REQUEST_LINE.match(payload):
            return self._begin(pair, connection, payload, size, now)
        if request is not None:
            return self._go_on(pair, connection, request, payload, size, now)
        return [(Count.HEADER_DRIPS, 1)] if HEADER_LINE.fullmatch(payload) else []

    def _begin(self, pair: int, connection: int, payload: bytes, size: int, now: float) -> list[Cue]:
        cues: list[Cue] = [(Count.REQUESTS_READ, 1)]
        wanting = self._read(pair, connection, _Open(payload, size, set(), now), cues)
        if wanting and size < FULL_SEGMENT and len(payload) == size:
            cues.append((wanting, 1))
        return cues

    def _go_on(self, pair: int, connection: int, request: _Open, payload: bytes, size: int, now: float) -> list[Cue]:
        cues: list[Cue] = []
        text = (request.text + payload)[:LONGEST_REQUEST]
        wanting = self._read(pair, connection, _Open(text, request.received + size, request.reported, now), cues)
        if not wanting:
            cues.append((Count.FINISHED_LATER, 1))
        elif size < DRIP and now - request.time > DRIP_PAUSE:
            cues.append((Count.HEADER_DRIPS if wanting is Count.UNFINISHED_HEADS else Count.BODY_DRIPS, 1))
        return cues

    def _read(self, pair: int, connection: int, request: _Open, cues: list[Cue]) -> Count | None:
        """Add the cues that the request has not given yet. Returns what it still lacks."""
        text, received, reported, _ = request
        end = _END_OF_HEAD.search(text)
        head, body = (text[: end.start() + 1], text[end.end() :]) if end else (text, b"")
        url = head.partition(b"\n")[0].partition(b" ")[2].rsplit(b" HTTP/", 1)[0]
        lowered = head.lower()
        wanting = None if end else Count.UNFINISHED_HEADS
        found = injection_cues(url)
        if end:
            length = _header(lowered, b"\ncontent-length:")
            if length.isdigit() and int(length[:18]) > received - end.end():
                wanting = Count.UNFINISHED_BODIES
            if Count.REQUESTS_READ not in reported:
                reported.add(Count.REQUESTS_READ)
                self._compare(pair, url, lowered, cues)
        if body:
            found |= _body_cues(body, _header(lowered, b"\ncontent-type:"))
        if (body or b"?" in url) and reports_host(url + body[:LONGEST_REPORT]):
            found.add(Count.HOST_REPORTS)
        if found:
            cues += [(count, 1) for count in found - reported]
            reported |= found
        if not wanting:
            self._read_password(pair, url + b"&" + body, lowered, cues)
        elif len(text) < LONGEST_REQUEST:
            self._open.put(connection, request)
        return wanting

    def _compare(self, pair: int, url: bytes, head: bytes, cues: list[Cue]) -> None:
        path, _, query = url.partition(b"?")
        agent, referrer = _header(head, b"\nuser-agent:"), _header(head, b"\nreferer:")
        now = _Previous(hash(path), hash(query), hash(agent), hash(referrer))
        if before := self._previous.get(pair):
            if before.path == now.path:
                cues.append((Count.SAME_URLS if before.query == now.query else Count.NEW_QUERIES, 1))
            if before.agent != now.agent:
                cues.append((Count.NEW_AGENTS, 1))
            if before.referrer != now.referrer:
                cues.append((Count.NEW_REFERRERS, 1))
        self._previous.put(pair, now)
        if query:
            cues.append((Count.PARAMETERS, min(query.count(b"&") + 1, 8)))
        if head.startswith(b"p"):
            cues.append((Count.POSTS, 1))
        if b"no-cache" in head or b"max-age=0" in head:
            cues.append((Count.UNCACHED, 1))
        if b": keep-alive" in head:
            cues.append((Count.KEPT_ALIVE, 1))
        if _BARE_ADDRESS.match(_header(head, b"\nhost:")):
            cues.append((Count.NAMELESS, 1))

    def _read_password(self, pair: int, fields: bytes, head: bytes, cues: list[Cue]) -> None:
        password = _header(head, b"\nauthorization: basic")
        if not password and (field := _PASSWORD.search(fields.lower())):
            password = field[1] + b" ".join(_USER.findall(fields.lower()))
        if password:
            cues.append((Count.CREDENTIALS, 1))
            if self._passwords.is_new(pair, password):
                cues.append((Count.NEW_CREDENTIALS, 1))


def _body_cues(body: bytes, content_type: bytes) -> set[Count]:
    """Only fields are read: an uploaded file or an XML document may hold any text."""
    if content_type.startswith(b"multipart/"):
        return {
            cue for value in _FORM_PART.findall(body) for cue in injection_cues(b"v=" + value.replace(b"&", b"%26"))
        }
    is_fields = b"urlencoded" in content_type or b"json" in content_type or not content_type
    return injection_cues(body) if is_fields and body[:1] != b"<" and body[:16].isascii() else set()
