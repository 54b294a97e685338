"""DNS questions: whether their names carry data."""

import re

from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent, Remembered

HEADER = 12
PAIRS, QUESTIONS, NAMES_KEPT, DOMAINS_KEPT = 2048, 2048, 8, 3
LONG_LABEL = 32
ENCODED_RUNS = 6  # of one kind of character each, in one label
EVERYDAY_TYPES = frozenset({1, 2, 6, 12, 28, 33, 35, 43, 48, 64, 65})  # addresses, service records and DNSSEC keys
_SPELLED_ADDRESS = re.compile(rb"(?:[\x01-\x03]\d{1,3}){4}[^\d]|(?:\x01[0-9a-f]){16}")
_KINDS = bytes(
    1 if 48 <= byte <= 57 else 2 if 65 <= byte <= 90 else 0 if 97 <= byte <= 122 or byte in b"-_" else 3
    for byte in range(256)
)
_ENCODED = re.compile(b"(?:\x00++|\x01++|\x02++|\x03){%d}" % ENCODED_RUNS)
_NEW_NAME, _NAME_LENGTH = (Count.NEW_NAMES, 1), Count.NAME_LENGTH  # enum members are slow to look up


def _describe(question: bytes) -> tuple[int, int, list[Cue]]:
    """The hashes of a question's name and of its domain, and its cues for when the name is new."""
    longest = parent = label = b""
    at, end = 0, len(question)
    while at < end and 0 < (length := question[at]) < 64:
        parent, label = label, question[at + 1 : at + 1 + length]
        at += 1 + length
        if len(label) > len(longest):
            longest = label
    name = question[:at].lower()
    if _SPELLED_ADDRESS.match(name):
        return hash(name), 0, [(Count.REVERSE_QUERIES, 1)]
    cues: list[Cue] = [_NEW_NAME, (_NAME_LENGTH, at / 10)]
    if int.from_bytes(question[at + 1 : at + 3]) not in EVERYDAY_TYPES:
        cues.append((Count.DATA_QUERIES, 1))
    if len(longest) >= LONG_LABEL:
        cues.append((Count.LONG_LABELS, 1))
    if _ENCODED.match(longest.translate(_KINDS)):
        cues.append((Count.ENCODED_NAMES, 1))
    domain = parent + b"." + label if parent else label
    return hash(name), hash(domain.lower()), cues


class Questions:
    def __init__(self) -> None:
        self._describe = Remembered(_describe, QUESTIONS)
        self._asked: Recent[int, tuple[tuple[int, ...], tuple[int, ...]]] = Recent(PAIRS)

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        name, domain, cues = self._describe(payload[HEADER:])
        names, domains = self._asked.get(pair, ((), ()))
        if name in names:
            return []
        self._asked.put(pair, ((name, *names[: NAMES_KEPT - 1]), (domain, *domains[: DOMAINS_KEPT - 1])))
        return [*cues, (Count.NEW_SUBDOMAINS, 1)] if domain and domain in domains else cues
