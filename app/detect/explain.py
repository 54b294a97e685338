"""A step's features as a sentence for the owner."""

from collections.abc import Callable

from lanwarden.detect.arrays import Array
from lanwarden.detect.evidence import EVIDENCE, SCRIPT, SHELL, SQL
from lanwarden.detect.features import FAST, MID, SLOW, Count, column
from lanwarden.plurals import counted

LATELY = {MID: "within 15 s", SLOW: "within 3 min"}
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
        return round(self._vector.item(column(count, span, scope)))

    @property
    def is_sweep(self) -> bool:
        ports = max(self(Count.NEW_PORTS, SLOW), self(Count.CHANGED_PORTS))
        return ports < min(self(Count.NEW_HOSTS, SLOW, "source"), EVIDENCE["portscan"].ripe)

    def flood(self, scope: str) -> int:
        unasked = self(Count.UNANSWERED_PACKETS, MID, scope) + self(Count.UNASKED_REPLIES, MID, scope)
        return max(self(Count.OPENS, MID, scope), self(Count.PINGS, MID, scope), unasked)


def _listing(ending: str, *clauses: tuple[int, str, str]) -> str:
    """A sentence from (number, noun, clause with {} for the two), leaving out those whose number is 0."""
    said = [clause.format(counted(number, noun)) for number, noun, clause in clauses if number] or [
        "showed traces of it"
    ]
    sentence = " and ".join(filter(None, (", ".join(said[:-1]), said[-1])))
    return f"{sentence[0].upper()}{sentence[1:]} {ending}."


def _scan(seen: Seen) -> str:
    if seen.is_sweep:
        asked = seen(Count.ARP_HOSTS, SLOW, "source")
        hosts, answered = (
            max(asked, seen(Count.NEW_HOSTS, SLOW, "source") - asked),
            seen(Count.ANSWERED, SLOW, "source"),
        )
        return f"Probed {hosts:,} addresses {LATELY[SLOW]}; {counted(answered, 'probe')} got an answer."
    span = MID if seen(Count.NEW_PORTS, SLOW) < 2 * seen(Count.NEW_PORTS) else SLOW
    ports = max(seen(Count.NEW_PORTS, span), seen(Count.CHANGED_PORTS))
    refused, answered = seen(Count.REFUSED, span), seen(Count.ANSWERED, span)
    return f"Tried {counted(ports, 'port')} {LATELY[span]}; {refused:,} refused and {answered:,} answered."


def _flood(seen: Seen) -> str:
    packets, opens, replies = seen(Count.PACKETS_SENT), seen(Count.OPENS), seen(Count.PACKETS_RECEIVED)
    return (
        f"Sent {counted(packets, 'packet')} on {counted(opens, 'new connection')} {LATELY[MID]}; {replies:,} came back."
    )


def crowd_flood(seen: Seen) -> str:
    sources = counted(seen(Count.NEW_HOSTS, MID, "target"), "new source")
    return f"{sources} sent {counted(seen.flood('target'), 'unasked packet')} {LATELY[MID]}."


def _request_flood(seen: Seen) -> str:
    requests, opens = counted(seen(Count.REQUESTS), "web request"), counted(seen(Count.OPENS), "new connection")
    return f"Sent {requests} on {opens} {LATELY[MID]}."


def _slow_headers(seen: Seen) -> str:
    return _listing(
        LATELY[SLOW],
        (seen(Count.UNFINISHED_HEADS, SLOW), "web request", "left {} unfinished"),
        (seen(Count.HEADER_DRIPS, SLOW), "stray header line", "sent {}"),
    )


def _slow_transfer(seen: Seen) -> str:
    return _listing(
        LATELY[SLOW],
        (seen(Count.STALLED, SLOW), "connection", "stopped reading on {}"),
        (seen(Count.UNFINISHED_BODIES, SLOW), "upload", "left {} unfinished"),
        (seen(Count.BODY_DRIPS, SLOW), "scrap", "sent {} of upload"),
    )


def _guessing(service: str, tries: Count, refusals: Count) -> Callable[[Seen], str]:
    def sentence(seen: Seen) -> str:
        refused = seen(refusals, SLOW)
        tried = counted(max(seen(tries, SLOW), refused), f"{service} login")
        return f"Tried {tried} {LATELY[SLOW]}; {refused:,} refused, {seen(Count.LOGINS, SLOW):,} accepted."

    return sentence


def _ssh_guessing(seen: Seen) -> str:
    sessions = counted(seen(Count.SSH_GREETINGS, SLOW), "SSH session")
    refused = counted(seen(Count.SSH_CHALLENGES, SLOW) + seen(Count.SSH_REFUSALS, SLOW), "login")
    return f"Began {sessions} {LATELY[SLOW]}; {refused} looked refused, {seen(Count.LOGINS, SLOW):,} accepted."


def _web_guessing(seen: Seen) -> str:
    return f"Sent {counted(seen(Count.NEW_CREDENTIALS, SLOW), 'different password')} to a web server {LATELY[SLOW]}."


def _injection(language: str, counts: tuple[Count, ...]) -> Callable[[Seen], str]:
    def sentence(seen: Seen) -> str:
        found = [_INJECTED[count] for count in counts if seen(count, FAST)] or [f"traces of {language}"]
        requests = counted(max(1, *(seen(count, FAST) for count in counts)), "web request")
        return f"Sent {requests} with {language} in a field: {', '.join(found)}."

    return sentence


def _heartbleed(seen: Seen) -> str:
    hollow, leaks = seen(Count.HOLLOW_HEARTBEATS, FAST), seen(Count.HEARTBEAT_EXCESS, FAST)
    beats = counted(max(seen(Count.HEARTBEATS), hollow), "TLS heartbeat")
    return f"Sent {beats}; {hollow:,} asked for more than was sent, and {leaks:,} got more back."


def _beacon(seen: Seen) -> str:
    return _listing(
        LATELY[SLOW],
        (seen(Count.HOST_REPORTS, SLOW), "time", "told one peer its system or account {}"),
        (
            max(seen(Count.REGULAR_OPENS, SLOW), seen(Count.REGULAR_MESSAGES, SLOW)),
            "call",
            "made {} at a steady interval",
        ),
    )


def _shell(seen: Seen) -> str:
    commands, output = (sum(seen(count, SLOW) for count in counts) for counts in (SHELL[:2], SHELL[2:]))
    return _listing(
        "on a bare connection",
        (seen(Count.PROGRAMS), "program", "loaded {}"),
        (commands, "shell command", "ran {}"),
        (output, "piece", "showed {} of shell output"),
    )


def _mqtt(seen: Seen) -> str:
    return _listing(
        LATELY[MID],
        (seen(Count.MQTT_CONNECTS), "MQTT connection", "made {}"),
        (seen(Count.MQTT_REFUSALS), "login", "had {} refused"),
        (seen(Count.MQTT_PUBLISHES), "MQTT message", "published {}"),
        (seen(Count.MQTT_MALFORMED), "malformed MQTT packet", "sent {}"),
    )


def _spoofing(seen: Seen) -> str:
    return _listing(
        LATELY[SLOW],
        (seen(Count.ARP_CONFLICTS, SLOW), "time", "claimed another device's address {}"),
        (seen(Count.ARP_EXTRAS, SLOW), "claim", "made {} to more addresses than its own"),
        (seen(Count.ARP_UNASKED, SLOW), "ARP answer", "sent {} that nobody asked for"),
    )


def _tunnel(seen: Seen) -> str:
    return _listing(
        LATELY[SLOW],
        (seen(Count.NEW_SUBDOMAINS, SLOW), "new name", "looked up {} under one domain"),
        (seen(Count.LONG_LABELS, SLOW), "very long name", "sent {}"),
        (seen(Count.DATA_QUERIES, SLOW), "data record", "asked for {}"),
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
