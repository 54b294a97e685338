"""What the values in a request look like: SQL, script or prose. Every pattern takes linear time."""

import re
from functools import lru_cache
from urllib.parse import unquote_plus

from lanwarden.detect.features import Count

LONGEST_VALUE = 1024
_SUSPECT = re.compile(rb"""['"<>(; +]|/\*|%(?:2[0-9bB]|3[bceBCE]|0[9aA])|\\u00|javascript""")
_PLAIN_FIELD = re.compile(r"[-\w=.,]*")
_MARKS = re.compile(r"""['"<>(;\s]|/\*|javascript""")
_JSON_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"(\s*:)?|\\?$)')
_JSON_ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\(.)")
_SQL_SPACE = re.compile(r"/\*!?\d*|\*/|\s+")

_LEAD = r"""^[-\w@.%+=? ]{0,40}?"""
_OPERAND = r"""(?:['"][^'"]{0,20}['"]?|-?\d+|\w{1,20}\()"""
_SQL = {
    Count.SQL_BREAKOUTS: (
        _LEAD + r"""(?:['"][) ]*(?:(?:or|and|union|order by|group by|having|waitfor|procedure|rlike)\b"""
        r"|\|\||&&|; ?[a-z-]|--|#)"
        r"""|\d\)* ?(?:(?:or|and) [(\d'"]|union |order by \d|; ?[a-z]+ ))"""
    ),
    Count.SQL_CONDITIONS: (
        rf"""(?:\b(?:or|and|xor|having|where|when)\b|\|\||&&) ?(?:not )?[( ]*{_OPERAND} ?"""
        r"(?:=|<>|!=|>|<|like\b|in ?\()"
        r"""|['")] ?(?:or|and) ?(?:true|false|\d+|['"]\w*) ?(?:--|#|;|$)|['")] ?(?:or|and) (\w{1,8}) ?= ?\1"""
    ),
    Count.SQL_STATEMENTS: (
        r"\bunion[ (]+(?:all |distinct )?[ (]*select\b|\b(?:or|and) ?\( ?select\b|\border by \d+ ?(?:--|#|$)"
        r"|; ?(?:drop (?:table|database)|insert into|delete from|update \w+ set"
        r"|exec |select |waitfor |shutdown|declare )"
    ),
    Count.SQL_FUNCTIONS: (
        r"\b(?:pg_sleep|sleep|benchmark|extractvalue|updatexml|group_concat|concat|load_file|version|database|user"
        r"|ascii|substring|chr|char|cast|convert|randomblob)\(|information_schema|@@version|sqlite_master|xp_cmdshell"
        r"|waitfor delay|into outfile"
    ),
    Count.SQL_COMMENTS: r"""['")\d\s;](?:--[ -]{0,3}\w{0,4}|# ?)$|[a-z]--\s?$""",
}
_SCRIPT = {
    Count.SCRIPT_TAGS: r"<\s?script[\s>/]|(?:^|=\s?['\"]?)(?:java|vb)script:\s?\w|<(?:iframe|object|embed)\s",
    Count.SCRIPT_HANDLERS: r"""(?:<[a-z][^<>]{0,200}?[\s/"']|['"]\s*)on[a-z]{3,20}\s?=""",
    Count.SCRIPT_CALLS: (
        r"\b(?:alert|prompt|confirm|eval)[(`]|document\.(?:cookie|domain|location|write)"
        r"|fromcharcode|window\.location"
    ),
    Count.MARKUP_BREAKOUTS: (
        r"""^[\w ]{0,20}(?:['"]\s?/?>\s?<|<(?:/?script|img|svg|body|iframe|input|video|details|/title|/textarea)\b"""
        r"""|['"]\s?[;+-]\s?\w+\(|['"]\s+(?:on\w+|autofocus)\b)"""
    ),
}
_SQL_PATTERNS = [(count, re.compile(pattern)) for count, pattern in _SQL.items()]
_SCRIPT_PATTERNS = [(count, re.compile(pattern)) for count, pattern in _SCRIPT.items()]
_PROSE = re.compile(r"(?:[a-z']{1,20}[,:.?!]? ){3}")


def _json_character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " " if escape[2] in "nrt" else escape[2]


def _values(text: str) -> list[str]:
    """The values of a URL, a form or a JSON document, decoded."""
    if text.lstrip()[:1] in ("{", "["):
        return [
            _JSON_ESCAPE.sub(_json_character, value)
            for value, is_key in _JSON_STRING.findall(text.lower())
            if not is_key
        ]
    path, _, query = text.partition("?") if text.startswith("/") else ("", "", text)
    values = [field.partition("=")[2] or field for field in query.split("&") if not _PLAIN_FIELD.fullmatch(field)]
    if "%" in path or "'" in path or "<" in path:
        values.append(re.sub(r"^(?:/[-\w.]*)*/", "", path))
    # Twice, as a server behind a proxy may decode twice.
    return [unquote_plus(unquote_plus(value).replace("+", "%2b")).lower() for value in values if value]


@lru_cache(maxsize=256)
def _value_cues(value: str) -> set[Count]:
    sql = _SQL_SPACE.sub(" ", value).replace("  ", " ").replace("  ", " ")
    cues = {count for count, pattern in _SQL_PATTERNS if pattern.search(sql)}
    cues.update(count for count, pattern in _SCRIPT_PATTERNS if pattern.search(value))
    if cues and _PROSE.match(value) and Count.SQL_BREAKOUTS not in cues:
        cues.add(Count.PROSE)
    return cues


def injection_cues(raw: bytes) -> set[Count]:
    if not _SUSPECT.search(raw):
        return set()
    marked = filter(_MARKS.search, _values(raw.decode("latin-1")))
    return {cue for value in marked for cue in _value_cues(value[:LONGEST_VALUE])}
