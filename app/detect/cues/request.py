"""What the text of one HTTP request holds, whoever sent it and when."""

import re
from typing import NamedTuple

from lanwarden.detect.cues.injection import injection_cues
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count

LONGEST_REPORT = 512

_HOST_REPORT = re.compile(rb"Win(?:dows)?(?:[ +_-]|%20)?(?:XP|Vista|7|8|10|11|Server)\b|Linux[ -]\d\.\d|Administrator")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_HEADER = re.compile(
    rb"\n(?:content-length:(.*)|content-type:(.*)|user-agent:(.*)|referer:(.*)|host:(.*)|authorization: basic(.*))"
)
_PASSWORD = re.compile(rb"""p(?:ass|sw|wd?)(?:word|wd|code|phrase)?\d?(?:=|" ?: ?")([^&"\s]{1,64})""")
_USER = re.compile(rb"""(?:user|login|name|mail)\w{0,10}(?:=|" ?: ?")([^&"\s]{1,64})""")
_BARE_ADDRESS = re.compile(rb"[\d.:]+$|\[")
_FORM_PART = re.compile(rb'name="[^"\r\n]*"\r\n\r\n(.{0,1024}?)\r\n--', re.DOTALL)


class Request(NamedTuple):
    """It keeps no text, only hashes."""

    size: int | None  # of the whole request; None while its head is unfinished
    marks: tuple[int, int, int, int]  # of the path, the query, the user agent and the referrer
    style: list[Cue]  # of the head
    found: frozenset[Count]  # in the URL and the body
    password: int | None


def describe(text: bytes) -> Request:
    end = _END_OF_HEAD.search(text)
    head, body = (text[: end.start() + 1], text[end.end() :]) if end else (text, b"")
    url = head.partition(b"\n")[0].partition(b" ")[2].rsplit(b" HTTP/", 1)[0]
    path, asks, query = url.partition(b"?")
    head = head.lower()
    length, content_type, agent, referrer, host, password = _headers(head)
    found = injection_cues(url)
    if body:
        found |= _body_cues(body, content_type)
    if (body or asks) and reports_host(url + body[:LONGEST_REPORT]):
        found.add(Count.HOST_REPORTS)
    if not password and (field := _PASSWORD.search(fields := (url + b"&" + body).lower())):
        password = field[1] + b" ".join(_USER.findall(fields))
    return Request(
        end and end.end() + (int(length[:18]) if length.isdigit() else 0),
        (hash(path), hash(query), hash(agent), hash(referrer)),
        _style(head, query, host),
        frozenset(found),
        hash(password) if password else None,
    )


def reports_host(text: bytes) -> bool:
    return _HOST_REPORT.search(text) is not None


def _headers(lowered_head: bytes) -> list[bytes]:
    """The first value of each header that `_HEADER` names."""
    values = [b""] * _HEADER.groups
    for header in reversed([*_HEADER.finditer(lowered_head)]):
        number = header.lastindex or 0
        values[number - 1] = header[number].strip()
    return values


def _style(head: bytes, query: bytes, host: bytes) -> list[Cue]:
    cues: list[Cue] = []
    if query:
        cues.append((Count.PARAMETERS, min(query.count(b"&") + 1, 8)))
    if head.startswith(b"p"):
        cues.append((Count.POSTS, 1))
    if head.find(b"no-cache") >= 0 or head.find(b"max-age=0") >= 0:
        cues.append((Count.UNCACHED, 1))
    if head.find(b": keep-alive") >= 0:
        cues.append((Count.KEPT_ALIVE, 1))
    if _BARE_ADDRESS.match(host):
        cues.append((Count.NAMELESS, 1))
    return cues


def _body_cues(body: bytes, content_type: bytes) -> set[Count]:
    """Only fields are read: an uploaded file or an XML document may hold any text."""
    if content_type.startswith(b"multipart/"):
        return {
            cue for value in _FORM_PART.findall(body) for cue in injection_cues(b"v=" + value.replace(b"&", b"%26"))
        }
    is_fields = b"urlencoded" in content_type or b"json" in content_type or not content_type
    return injection_cues(body) if is_fields and body[:1] != b"<" and body[:16].isascii() else set()
