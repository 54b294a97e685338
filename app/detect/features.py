"""Every input of the model, declared once: its name, its meaning and how it is summed.

A count is summed with exponential decay, so its value is about "how many in the last N seconds". It can be summed
over a pair of hosts, over all that the initiator does, and over all that reaches the target.
"""

from enum import IntEnum
from typing import NamedTuple, Self

# Raise this when a feature is computed differently under the same name: older models are then refused.
REVISION = 1

FAST, MID, SLOW = 1.5, 15.0, 180.0
Spans = tuple[float, ...]
NOW: Spans = (FAST,)
RECENT: Spans = (MID,)
BURST: Spans = (FAST, MID)
LASTING: Spans = (MID, SLOW)
WIDE: Spans = (FAST, SLOW)
ALWAYS: Spans = (FAST, MID, SLOW)


class Sum(NamedTuple):
    meaning: str
    pair: Spans = ()
    source: Spans = ()
    target: Spans = ()
    urgent: bool = False  # makes the pair step in this tick; other counts wait for the next step


class Count(IntEnum):
    """The value is the count's column."""

    sum: Sum

    def __new__(cls, *declared: object) -> Self:
        member = int.__new__(cls, len(cls.__members__))
        member._value_ = len(cls.__members__)
        member.sum = Sum(*declared)  # type: ignore[arg-type]
        return member

    # Volume
    PACKETS_SENT = Sum("packets from the initiator", BURST, target=NOW)
    PACKETS_RECEIVED = Sum("packets from the target", BURST)
    KILOBYTES_SENT = Sum("payload from the initiator", BURST)
    KILOBYTES_RECEIVED = Sum("payload from the target", BURST)
    MESSAGES_SENT = Sum("packets with new payload from the initiator", BURST)
    MESSAGES_RECEIVED = Sum("packets with new payload from the target", BURST)
    TURNS = Sum("changes of speaker within a connection", RECENT)
    UNANSWERED_PACKETS = Sum("packets sent on connections that have had no reply", BURST, target=BURST)
    UNASKED_REPLIES = Sum("such packets that look like replies, counted apart", RECENT, target=BURST)
    REPEATED_DATAGRAMS = Sum("datagrams that are empty or read like the one before", BURST)
    FRAGMENTS = Sum("later IP fragments", NOW, target=NOW)
    PINGS = Sum("ICMP packets from the initiator, other than echo replies", BURST, target=BURST)

    # How connections begin
    OPENS = Sum("new connections of any kind", ALWAYS, ALWAYS, BURST, urgent=True)
    SYN_OPENS = Sum("TCP connection attempts", BURST, RECENT, NOW)
    UDP_OPENS = Sum("new UDP flows", BURST, RECENT, NOW)
    ICMP_OPENS = Sum("new ICMP exchanges", RECENT, RECENT)
    ARP_OPENS = Sum("new ARP questions", RECENT, BURST)
    ODD_OPENS = Sum("first packets with flags that begin no connection", BURST, RECENT)
    ACK_OPENS = Sum("first packets that are bare acknowledgements", BURST, RECENT)
    REPLY_OPENS = Sum("first packets that look like replies", BURST, RECENT, NOW)
    LOADED_OPENS = Sum("first packets that carry a payload", RECENT, RECENT)
    SYN_RETRIES = Sum("repeated connection attempts", RECENT)

    # Where they go
    NEW_PORTS = Sum("ports of the target not tried lately", ALWAYS)
    NEW_LOW_PORTS = Sum("such ports in the well-known range", ALWAYS)
    CHANGED_PORTS = Sum("connections to another port than the one before", BURST)
    NEXT_PORTS = Sum("connections to the port next to the one before", RECENT)
    EVERYDAY_OPENS = Sum("connections to a web, DNS or time port", RECENT)
    NEW_SERVICES = Sum("ports not tried lately on any host", source=LASTING)
    NEW_HOSTS = Sum("pairs of hosts that have not talked lately", (), ALWAYS, ALWAYS)
    NEAR_HOSTS = Sum("new hosts in the subnet of the new host before", source=ALWAYS)
    NEXT_HOSTS = Sum("new hosts next to the new host before", source=BURST)
    PRIVATE_HOSTS = Sum("new hosts with private addresses", source=RECENT)
    WEB_HOSTS = Sum("new hosts first reached on a web, DNS or time port", source=LASTING)
    ADMIN_HOSTS = Sum("new hosts first reached on a port for logins, files or management", source=LASTING)
    PINGED_HOSTS = Sum("new hosts first reached without a port, as by ping", source=LASTING)
    ARP_HOSTS = Sum("addresses asked for by ARP for the first time lately", source=ALWAYS)
    HIGH_PORT_HOSTS = Sum("new hosts first reached on any other port", source=LASTING)
    PAUSED_OPENS = Sum("connections after a pause", LASTING)
    REGULAR_OPENS = Sum("connections after a pause as long as the one before", LASTING)
    REGULAR_MESSAGES = Sum("text messages after a pause as long as their connection's last", LASTING)
    SAME_OPENINGS = Sum("connections whose first message is as long as the last one's", LASTING)

    # How they go on
    ANSWERED = Sum("connections that got a reply", ALWAYS, LASTING, BURST)
    REFUSED = Sum("connections reset at once, and unreachable notices", ALWAYS, RECENT)
    HOPS_EXPIRED = Sum("time-exceeded notices, as in a traceroute", source=RECENT)
    HANDSHAKES = Sum("connections whose initiator acknowledged the target's sequence number", BURST)
    SPOKEN = Sum("connections on which the initiator sent a payload", ALWAYS, RECENT, RECENT)
    SERVED = Sum("connections on which the target sent a payload", BURST, RECENT, RECENT)
    BLIND_MESSAGES = Sum("payloads sent on connections without a handshake", NOW)
    ABANDONED = Sum("half-open connections reset by the initiator", RECENT)
    CLOSED = Sum("answered connections that ended", ALWAYS)
    CLOSED_EMPTY = Sum("connections that ended with no word from the initiator", RECENT)
    CLOSED_BY_TARGET = Sum("connections that the target ended", RECENT)
    ZERO_WINDOWS = Sum("packets in which the initiator takes no more data", RECENT)
    STALLED = Sum("connections whose initiator stopped reading", ALWAYS, urgent=True)

    # HTTP
    REQUESTS = Sum("HTTP requests", ALWAYS, urgent=True)
    REQUESTS_READ = Sum("HTTP requests whose text was read", RECENT)
    POSTS = Sum("requests with a body", RECENT)
    SAME_URLS = Sum("requests for the same URL as the one before", LASTING)
    NEW_QUERIES = Sum("requests for the same path with another query", RECENT)
    PARAMETERS = Sum("query parameters", RECENT)
    NEW_AGENTS = Sum("requests whose user agent changed", RECENT)
    NEW_REFERRERS = Sum("requests whose referrer changed", RECENT)
    UNCACHED = Sum("requests that forbid caching", RECENT)
    KEPT_ALIVE = Sum("requests that ask to keep the connection", RECENT)
    NAMELESS = Sum("requests for a bare address, not a name", RECENT)
    SUCCESSES = Sum("replies 2xx and 3xx", RECENT)
    DENIALS = Sum("replies 401 and 403", LASTING)
    FAILURES = Sum("other replies 4xx and 5xx", RECENT)
    UNFINISHED_HEADS = Sum("requests whose headers were left open", ALWAYS)
    UNFINISHED_BODIES = Sum("requests whose body was left open", ALWAYS)
    FINISHED_LATER = Sum("open requests that were then completed", ALWAYS)
    HEADER_DRIPS = Sum("header lines sent on their own", LASTING, urgent=True)
    BODY_DRIPS = Sum("scraps of a body sent on their own", LASTING, urgent=True)
    CREDENTIALS = Sum("requests that carry a password", LASTING)
    NEW_CREDENTIALS = Sum("requests with a password not tried lately", ALWAYS, urgent=True)

    # What a request's values look like
    SQL_BREAKOUTS = Sum("values that close a quote or number and go on in SQL", NOW, urgent=True)
    SQL_CONDITIONS = Sum("values with an added SQL condition", NOW, urgent=True)
    SQL_STATEMENTS = Sum("values with a joined or stacked SQL statement", NOW, urgent=True)
    SQL_FUNCTIONS = Sum("values that call SQL functions or name system tables", NOW, urgent=True)
    SQL_COMMENTS = Sum("values that end in an SQL comment", NOW, urgent=True)
    SCRIPT_TAGS = Sum("values with a script tag or script URL", NOW, urgent=True)
    SCRIPT_HANDLERS = Sum("values with an HTML event handler", NOW, urgent=True)
    SCRIPT_CALLS = Sum("values that open dialogs or read cookies", NOW, urgent=True)
    MARKUP_BREAKOUTS = Sum("values that begin with a tag or close an attribute", NOW, urgent=True)
    PROSE = Sum("such values that begin as a sentence does", NOW)

    # Logins
    FTP_PASSWORDS = Sum("FTP passwords sent", LASTING, urgent=True)
    NEW_FTP_PASSWORDS = Sum("FTP passwords not tried lately", ALWAYS)
    FTP_REFUSALS = Sum("FTP logins refused", ALWAYS, urgent=True)
    SSH_GREETINGS = Sum("SSH sessions begun", ALWAYS, urgent=True)
    SSH_CHALLENGES = Sum("SSH sessions that reached the login", ALWAYS, urgent=True)
    SSH_REFUSALS = Sum("further SSH login replies of a refusal's size", ALWAYS, urgent=True)
    SSH_PENALTY = Sum("seconds that the server took over those replies", LASTING)
    PASSWORD_PROMPTS = Sum("terminal password prompts", ALWAYS, urgent=True)
    TERMINAL_REFUSALS = Sum("terminal logins refused", ALWAYS, urgent=True)
    LOGINS = Sum("FTP, SSH and terminal logins that succeeded", ALWAYS)

    # Shells
    TELNET_MESSAGES = Sum("payloads on connections that negotiated telnet", (SLOW,))
    TEXT_MESSAGES = Sum("plain text on connections of no known protocol", RECENT)
    COMMANDS_SENT = Sum("shell commands from the initiator", WIDE, urgent=True)
    COMMANDS_RECEIVED = Sum("shell commands from the target", WIDE, urgent=True)
    SHELL_OUTPUT_SENT = Sum("shell prompts and output from the initiator", WIDE, urgent=True)
    SHELL_OUTPUT_RECEIVED = Sum("shell prompts and output from the target", WIDE, urgent=True)
    HOST_REPORTS = Sum("plain messages that tell the sender's operating system or account", LASTING, urgent=True)
    PROGRAMS = Sum("programs sent as the start of a bare connection", RECENT, urgent=True)

    # TLS
    TLS_GREETINGS = Sum("TLS sessions begun", BURST)
    HEARTBEATS = Sum("TLS heartbeat requests", RECENT, urgent=True)
    HOLLOW_HEARTBEATS = Sum("heartbeats that hold less than they must or claim", NOW)
    HEARTBEAT_EXCESS = Sum("heartbeat replies longer than their request", NOW, urgent=True)

    # MQTT
    MQTT_CONNECTS = Sum("MQTT connection requests", ALWAYS, urgent=True)
    MQTT_REFUSALS = Sum("MQTT logins refused", ALWAYS, urgent=True)
    MQTT_PUBLISHES = Sum("MQTT publish packets", BURST)
    MQTT_SUBSCRIBES = Sum("MQTT subscriptions", RECENT)
    MQTT_MALFORMED = Sum("MQTT packets that break the protocol", BURST, urgent=True)

    # DNS
    DNS_QUERIES = Sum("DNS queries", BURST, urgent=True)
    NEW_NAMES = Sum("names not asked for lately", BURST)
    NEW_SUBDOMAINS = Sum("new names under a domain just asked about", ALWAYS)
    LONG_LABELS = Sum("new names with a label of 32 characters or more", ALWAYS)
    ENCODED_NAMES = Sum("new names that mix digits, cases or raw bytes like encoded data", ALWAYS)
    NAME_LENGTH = Sum("length of new names, in tens of characters", RECENT)
    DATA_QUERIES = Sum("new names asked for with a record type that can carry data", ALWAYS)
    REVERSE_QUERIES = Sum("names that spell an address", RECENT)
    MISSING_NAMES = Sum("DNS replies that report an error", RECENT)

    # ARP claims, summed for each MAC
    ARP_CONFLICTS = Sum("claims to an address that another MAC holds", ALWAYS, urgent=True)
    ARP_EXTRAS = Sum("claims to a further address", LASTING, urgent=True)
    ARP_UNASKED = Sum(
        "ARP replies that nobody asked for, about an address not known to be the sender's", ALWAYS, urgent=True
    )
    ARP_ANNOUNCEMENTS = Sum("such claims that were broadcast", LASTING)
    ARP_ANSWERS = Sum("such claims that answered a question", LASTING)
    ARP_DISPUTES = Sum("conflicts in which the other MAC spoke up again", LASTING)


class Feature(NamedTuple):
    scope: str
    counted: Count
    span: float

    @property
    def name(self) -> str:
        return f"{self.scope}.{self.counted.name.lower()}.{self.span:g}s"


def _summed(scope: str) -> list[Feature]:
    spans = [(count, getattr(count.sum, scope)) for count in Count]
    return [Feature(scope, count, span) for span in ALWAYS for count, wanted in spans if span in wanted]


PAIR, SOURCE, TARGET = _summed("pair"), _summed("source"), _summed("target")
FIRST_CUE = Count.REQUESTS  # the counts before it come from headers, and the others from payloads and ARP claims
CIRCUMSTANCES = {
    "idle": "seconds since the pair's last packet, up to a minute",
    "private_target": "whether the target's address is private",
}
NAMES = [feature.name for feature in PAIR + SOURCE + TARGET] + list(CIRCUMSTANCES)
IDLE, PRIVATE_TARGET = map(NAMES.index, CIRCUMSTANCES)
TARGET_COLUMNS = slice(len(PAIR + SOURCE), IDLE)
COLUMNS: dict[tuple[str, Count, float], int] = {feature: at for at, feature in enumerate(PAIR + SOURCE + TARGET)}


def column(count: Count, span: float = MID, scope: str = "pair") -> int:
    return COLUMNS[scope, count, span]
