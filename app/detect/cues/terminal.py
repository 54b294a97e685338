"""Plain text on telnet and bare connections: login dialogues, shell commands and their output."""

import re

from lanwarden.detect.cues.http import HEADER_LINE
from lanwarden.detect.cues.request import reports_host
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent, Remembered

DIALOGUES, LINES = 2048, 512
LOGIN_TAIL = 200  # bytes at the end of a message in which a login is read
ESCAPE = 0x1B
_COLOURS = re.compile(rb"\x1b\[[\d;?]{0,12}[a-zA-Z]|\x1b\][^\x07]{0,80}\x07")
_PASSWORD_PROMPT = re.compile(rb"password[^\n:]{0,30}: ?$", re.IGNORECASE)
_REFUSAL = re.compile(rb"incorrect|failed|failure|denied|invalid|bad pass|(?:login|username): ?$", re.IGNORECASE)
_WELCOME = re.compile(rb"last login|welcome|[\w\])~/ ][$#>] ?$", re.IGNORECASE)
_COMMAND = re.compile(
    rb"(?:sudo |/(?:usr/)?s?bin/)?(?:whoami|id|uname|pwd|ls|dir|cd|cat|type|echo|hostname|ifconfig|ipconfig|ip a\w*"
    rb"|netstat|ps|tasklist|systeminfo|net (?:user|view|localgroup)|wget|curl|chmod|mkdir|rm|cp|find|grep|which"
    rb"|python\d?|perl|bash|sh|busybox|su|nc|crontab|export|env|df|tar|powershell|reg|useradd|passwd|history)"
    rb"(?:[ ;][^\r\n]{0,400})?\r?\n"
)
_OUTPUT = re.compile(
    rb"\s*(?:uid=\d+\(|root:[x*$]|Linux \S+ \d+\.\d+|Microsoft Windows (?:XP )?\[|(?:/bin/)?(?:ba)?sh: |nt authority\\"
    rb"|Volume in drive|Windows (?:IP Configuration|PowerShell)|www-data\n\Z)"
)
_PROMPT_ENDS = b"$ ", b"# ", b">", b"> "
_PROMPT = re.compile(rb"(?:PS )?[A-Z]:\\.*> ?|(?:\[?[-\w]+@[-\w.]+[: ].*|(?:ba)?sh-[\d.]+|[~/]\S* )?[$#] ")


class Terminals:
    def __init__(self) -> None:
        self._awaiting_verdict: Recent[int, None] = Recent(DIALOGUES)
        self._from_client, self._from_server = Remembered(_client_cues, LINES), Remembered(_server_line, LINES)

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        if from_client:
            return self._from_client(payload)
        prompts, shell_cues = self._from_server(payload)
        if not prompts and connection not in self._awaiting_verdict:
            return shell_cues
        return self._read_login(connection, _plain(payload)[-LOGIN_TAIL:], prompts) or shell_cues

    def _read_login(self, connection: int, text: bytes, prompts: bool) -> list[Cue]:
        cues: list[Cue] = []
        if connection in self._awaiting_verdict:
            if prompts or (_REFUSAL.search(text) and not _WELCOME.search(text)):
                cues.append((Count.TERMINAL_REFUSALS, 1))
            elif _WELCOME.search(text):
                cues.append((Count.LOGINS, 1))
            if cues:
                del self._awaiting_verdict[connection]
        if prompts:
            self._awaiting_verdict.put(connection, None)
            cues.append((Count.PASSWORD_PROMPTS, 1))
        return cues


def _plain(payload: bytes) -> bytes:
    return _COLOURS.sub(b"", payload) if ESCAPE in payload else payload


def _client_cues(payload: bytes) -> list[Cue]:
    text = _plain(payload)
    if HEADER_LINE.fullmatch(text):
        return [(Count.HEADER_DRIPS, 1)]
    cues = _shell_cues(text, Count.COMMANDS_SENT, Count.SHELL_OUTPUT_SENT)
    return cues or ([(Count.HOST_REPORTS, 1)] if reports_host(text) else [])


def _server_line(payload: bytes) -> tuple[bool, list[Cue]]:
    """Whether it asks for a password, and its cues if it is no part of a login."""
    text = _plain(payload)
    prompts = text.endswith((b":", b": ")) and _PASSWORD_PROMPT.search(text[-LOGIN_TAIL:]) is not None
    return prompts, _shell_cues(text, Count.COMMANDS_RECEIVED, Count.SHELL_OUTPUT_RECEIVED)


def _shell_cues(text: bytes, command: Count, output: Count) -> list[Cue]:
    if _COMMAND.match(text):
        return [(command, 1)]
    prompt = text.endswith(_PROMPT_ENDS) and _PROMPT.fullmatch(text.rpartition(b"\n")[2].lstrip(b"\r\0"))
    return [(output, 1)] if prompt or _OUTPUT.match(text) else []
