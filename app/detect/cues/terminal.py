"""Plain text on telnet and bare connections: login dialogues, shell commands and their output."""

import re

from lanwarden.detect.cues.http import HEADER_LINE, reports_host
from lanwarden.detect.events import Cue
from lanwarden.detect.features import Count
from lanwarden.detect.recent import Recent

DIALOGUES = 2048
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

    def read(self, pair: int, connection: int, payload: bytes, size: int, from_client: bool, now: float) -> list[Cue]:
        text = _COLOURS.sub(b"", payload) if b"\x1b" in payload else payload
        if from_client:
            if HEADER_LINE.fullmatch(text):
                return [(Count.HEADER_DRIPS, 1)]
        elif login := self._read_login(connection, text[-200:]):
            return login
        if _COMMAND.match(text):
            return [(Count.COMMANDS_SENT if from_client else Count.COMMANDS_RECEIVED, 1)]
        if _OUTPUT.match(text) or (
            text.endswith(_PROMPT_ENDS) and _PROMPT.fullmatch(text.rpartition(b"\n")[2].lstrip(b"\r\0"))
        ):
            return [(Count.SHELL_OUTPUT_SENT if from_client else Count.SHELL_OUTPUT_RECEIVED, 1)]
        return [(Count.HOST_REPORTS, 1)] if from_client and reports_host(text) else []

    def _read_login(self, connection: int, text: bytes) -> list[Cue]:
        cues: list[Cue] = []
        prompted = text.endswith((b":", b": ")) and _PASSWORD_PROMPT.search(text)
        if connection in self._awaiting_verdict:
            if prompted or (_REFUSAL.search(text) and not _WELCOME.search(text)):
                cues.append((Count.TERMINAL_REFUSALS, 1))
            elif _WELCOME.search(text):
                cues.append((Count.LOGINS, 1))
            if cues:
                del self._awaiting_verdict[connection]
        if prompted:
            self._awaiting_verdict.put(connection, None)
            cues.append((Count.PASSWORD_PROMPTS, 1))
        return cues
