"""A step's features as a sentence for the owner."""

from collections.abc import Callable

from lanwarden.detect.arrays import Array
from lanwarden.detect.evidence import EVIDENCE, SCRIPT, SHELL, SQL
from lanwarden.detect.features import FAST, MID, SLOW, Count, column

LATELY = {FAST: "within seconds", MID: "in about 15 s", SLOW: "in about 3 min"}
_INJECTED = {
    Count.SQL_BREAKOUTS: "a break out of the quoted value",
    Count.SQL_CONDITIONS: "an added condition",
    Count.SQL_STATEMENTS: "an added statement",
    Count.SQL_FUNCTIONS: "a database function",
    Count.SQL_COMMENTS: "a closing comment",
    Count.SCRIPT_TAGS: "a script tag",
    Count.SCRIPT_HANDLERS: "an event handler",
    Count.SCRIPT_CALLS: "a script call",
    Count.MARKUP_BREAKOUTS: "a break into the page's markup",
}


class Seen:
    """One step's sums, rounded."""

    def __init__(self, vector: Array) -> None:
        self._vector = vector

    def __call__(self, count: Count, span: float = MID, scope: str = "pair") -> int:
        return round(float(self._vector[column(count, span, scope)]))

    @property
    def is_sweep(self) -> bool:
        ports = max(self(Count.NEW_PORTS, SLOW), self(Count.CHANGED_PORTS))
        return ports < min(self(Count.NEW_HOSTS, SLOW, "source"), EVIDENCE["portscan"].ripe)

    def flood(self, scope: str) -> int:
        return max(self(Count.OPENS, MID, scope), self(Count.UNANSWERED_PACKETS, MID, scope))


def _many(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _scan(seen: Seen) -> str:
    if seen.is_sweep:
        hosts, answered = seen(Count.NEW_HOSTS, SLOW, "source"), seen(Count.ANSWERED, SLOW, "source")
        return f"Probed {hosts:,} addresses {LATELY[SLOW]}; {_many(answered, 'probe')} got an answer."
    span = MID if seen(Count.NEW_PORTS, SLOW) < 2 * seen(Count.NEW_PORTS) else SLOW
    ports = max(seen(Count.NEW_PORTS, span), seen(Count.CHANGED_PORTS))
    refused, answered = seen(Count.REFUSED, span), seen(Count.ANSWERED, span)
    return f"Tried {_many(ports, 'port')} {LATELY[span]}; {refused:,} refused and {answered:,} answered."


def _flood(seen: Seen) -> str:
    packets, opens, replies = seen(Count.PACKETS_SENT), seen(Count.OPENS), seen(Count.PACKETS_RECEIVED)
    return f"Sent {_many(packets, 'packet')} on {_many(opens, 'new connection')} {LATELY[MID]}; {replies:,} came back."


def crowd_flood(seen: Seen) -> str:
    sources = _many(seen(Count.NEW_HOSTS, MID, "target"), "new source")
    return f"{sources} sent {_many(seen.flood('target'), 'unasked packet')} {LATELY[MID]}."


def _request_flood(seen: Seen) -> str:
    requests, opens = _many(seen(Count.REQUESTS), "web request"), _many(seen(Count.OPENS), "new connection")
    return f"Sent {requests} on {opens} {LATELY[MID]}."


def _slow_headers(seen: Seen) -> str:
    left, drips = seen(Count.UNFINISHED_HEADS, SLOW), seen(Count.HEADER_DRIPS, SLOW)
    return f"Left {_many(left, 'web request')} unfinished and sent {_many(drips, 'stray header line')} {LATELY[SLOW]}."


def _slow_transfer(seen: Seen) -> str:
    stalled, left = seen(Count.STALLED, SLOW), seen(Count.UNFINISHED_BODIES, SLOW)
    if stalled > left:
        return f"Stopped reading on {_many(stalled, 'connection')} {LATELY[SLOW]}."
    drips = _many(seen(Count.BODY_DRIPS, SLOW), "scrap")
    return f"Left {_many(left, 'upload')} unfinished and fed them {drips} {LATELY[SLOW]}."


def _guessing(service: str, tries: Count, refusals: Count) -> Callable[[Seen], str]:
    def sentence(seen: Seen) -> str:
        refused = seen(refusals, SLOW)
        tried = _many(max(seen(tries, SLOW), refused), f"{service} login")
        return f"Tried {tried} {LATELY[SLOW]}; {refused:,} refused, {seen(Count.LOGINS, SLOW):,} accepted."

    return sentence


def _ssh_guessing(seen: Seen) -> str:
    sessions = _many(seen(Count.SSH_GREETINGS, SLOW), "SSH session")
    refused = _many(seen(Count.SSH_CHALLENGES, SLOW) + seen(Count.SSH_REFUSALS, SLOW), "login")
    return f"Began {sessions} {LATELY[SLOW]}; {refused} looked refused, {seen(Count.LOGINS, SLOW):,} accepted."


def _web_guessing(seen: Seen) -> str:
    return f"Sent {_many(seen(Count.NEW_CREDENTIALS, SLOW), 'different password')} to a web server {LATELY[SLOW]}."


def _injection(language: str, counts: tuple[Count, ...]) -> Callable[[Seen], str]:
    def sentence(seen: Seen) -> str:
        found = [_INJECTED[count] for count in counts if seen(count, FAST)] or [f"traces of {language}"]
        requests = _many(max(1, *(seen(count, FAST) for count in counts)), "web request")
        return f"Sent {requests} with {language} in a field: {', '.join(found)}."

    return sentence


def _heartbleed(seen: Seen) -> str:
    hollow, leaks = seen(Count.HOLLOW_HEARTBEATS, FAST), seen(Count.HEARTBEAT_EXCESS, FAST)
    beats = _many(max(seen(Count.HEARTBEATS), hollow), "TLS heartbeat")
    return f"Sent {beats}; {hollow:,} asked for more than was sent, and {leaks:,} got more back."


def _beacon(seen: Seen) -> str:
    calls = _many(max(seen(Count.REGULAR_OPENS, SLOW), seen(Count.REGULAR_MESSAGES, SLOW)), "time")
    reports = _many(seen(Count.HOST_REPORTS, SLOW), "message")
    return f"Called one peer at a steady interval {calls} {LATELY[SLOW]}; {reports} told it about the device."


def _shell(seen: Seen) -> str:
    commands, output = (sum(seen(count, SLOW) for count in counts) for counts in (SHELL[:2], SHELL[2:]))
    if not commands + output:
        return f"A bare connection began with {_many(max(seen(Count.PROGRAMS), 1), 'program')} being sent."
    return f"A bare connection carried {_many(commands, 'shell command')} and {_many(output, 'piece')} of shell output."


def _mqtt(seen: Seen) -> str:
    connects, refused = _many(seen(Count.MQTT_CONNECTS), "MQTT connection"), seen(Count.MQTT_REFUSALS)
    published, malformed = _many(seen(Count.MQTT_PUBLISHES), "message"), seen(Count.MQTT_MALFORMED)
    return f"Made {connects} ({refused:,} refused) and published {published} ({malformed:,} malformed) {LATELY[MID]}."


def _spoofing(seen: Seen) -> str:
    conflicts, unasked = _many(seen(Count.ARP_CONFLICTS, SLOW), "ARP claim"), seen(Count.ARP_UNASKED, SLOW)
    others = f"{seen(Count.ARP_EXTRAS, SLOW):,} to further addresses"
    return f"Made {conflicts} to another device's address and {others}; {unasked:,} were replies that nobody asked for."


def _tunnel(seen: Seen) -> str:
    names = _many(seen(Count.NEW_SUBDOMAINS, SLOW), "new name")
    long, data = seen(Count.LONG_LABELS, SLOW), seen(Count.DATA_QUERIES, SLOW)
    return (
        f"Looked up {names} under one domain {LATELY[SLOW]}; {long:,} were very long, {data:,} asked for data records."
    )


SENTENCES: dict[str, Callable[[Seen], str]] = {
    "portscan": _scan,
    "ddos": _flood,
    "dos_hulk": _request_flood,
    "dos_goldeneye": _request_flood,
    "dos_slowloris": _slow_headers,
    "dos_slowhttptest": _slow_transfer,
    "ftp_bruteforce": _guessing("FTP", Count.FTP_PASSWORDS, Count.FTP_REFUSALS),
    "ssh_bruteforce": _ssh_guessing,
    "web_bruteforce": _web_guessing,
    "web_xss": _injection("script", SCRIPT),
    "web_sqli": _injection("SQL", SQL),
    "heartbleed": _heartbleed,
    "bot": _beacon,
    "infiltration": _shell,
    "telnet_bruteforce": _guessing("telnet", Count.PASSWORD_PROMPTS, Count.TERMINAL_REFUSALS),
    "mqtt_abuse": _mqtt,
    "arp_spoof": _spoofing,
    "dns_tunnel": _tunnel,
}
