"""OpenWrt's configuration syntax, read as the uci program reads it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

Value = str | list[str]

TRUE, FALSE = ("1", "on", "true", "yes", "enabled"), ("0", "off", "false", "no", "disabled")

_BLANK = re.compile(r"[ \t\r\v\f]*")
_PIECE = re.compile(
    r"""'(?P<single>[^']*)' | "(?P<double>(?:[^"\\]|\\.)*)" | (?P<bare>[^ \t\n\r\v\f'"\\#;]+|\\.|\\\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:\n|\Z|(.))", re.DOTALL)
_REST_OF_LINE = re.compile(r"[^\n]*")
_NAME = re.compile(r"\w+", re.ASCII)
_TYPE = re.compile(r"[!-~]+")
_MOST_ARGUMENTS = {"package": 1, "config": 2, "option": 2, "list": 2}
_KEYWORDS = {spelling: keyword for keyword in _MOST_ARGUMENTS for spelling in (keyword, keyword[0])}


class UciError(ValueError):
    """A syntax error; uci rejects the whole file for one."""

    def __init__(self, text: str, position: int, problem: str) -> None:
        line = text.count("\n", 0, position) + 1
        super().__init__(f"line {line}: {problem}")


class _Statement(NamedTuple):
    words: list[str]
    start: int
    end: int


@dataclass
class Section:
    type: str
    name: str  # empty for an anonymous section
    options: dict[str, Value] = field(default_factory=dict)
    statements: list[_Statement] = field(default_factory=list, compare=False, repr=False)

    def values(self, key: str) -> list[str]:
        """The items of a list, or the words of an option, which OpenWrt's programs accept in its place."""
        value = self.options.get(key, [])
        return value.split() if isinstance(value, str) else value

    def is_on(self, key: str) -> bool:
        return self.options.get(key) in TRUE


def parse(text: str) -> list[Section]:
    sections: list[Section] = []
    named: dict[str, Section] = {}
    current = None
    for statement in _statements(text):
        keyword, first, second = _checked(text, statement)
        if keyword == "package":
            continue
        if keyword == "config":
            current = named.get(second)
            if current is None:
                current = Section(first, second)
                sections.append(current)
                if second:
                    named[second] = current
            elif current.type != first:
                raise UciError(text, statement.start, f"section {second!r} already has the type {current.type!r}")
        elif current is None:
            raise UciError(text, statement.start, f"{keyword!r} comes before the first 'config' line")
        elif keyword == "list":
            items = current.options.get(first, [])
            current.options[first] = items = [items] if isinstance(items, str) else items
            items.append(second)
        elif second:
            current.options[first] = second
        current.statements.append(statement)
    return sections


def quote(value: str) -> str:
    return "'" + value.replace("'", r"'\''") + "'"


def edit(text: str, section_type: str, changes: Mapping[str, Value]) -> str:
    """Set options (an empty value removes one) in the sections of a type. Comments stay."""
    sections = [section for section in parse(text) if section.type == section_type]
    lines = "".join(_option_lines(key, value) for key, value in changes.items())
    if not sections:
        return f"{text}\n\nconfig {section_type}{lines}\n".lstrip("\n")
    statements = sorted((each for section in sections for each in section.statements), key=lambda each: each.start)
    end = _skip(_REST_OF_LINE, text, statements[-1].end)
    text = text[:end] + lines + text[end:]
    for words, start, end in reversed(statements):
        if _KEYWORDS[words[0]] != "config" and words[1] in changes:
            before, after = text[:start].rstrip(" \t"), text[end:].lstrip(" \t").removeprefix(";")
            text = (before.removesuffix("\n") if after[:1] in ("\n", "") else text[:start]) + after
    return text


def _option_lines(key: str, value: Value) -> str:
    if isinstance(value, str):
        return f"\n\toption {key} {quote(value)}" if value else ""
    return "".join(f"\n\tlist {key} {quote(item)}" for item in value)


def _checked(text: str, statement: _Statement) -> tuple[str, str, str]:
    word, *arguments = statement.words
    keyword = _KEYWORDS.get(word)
    first, second, *_ = *arguments, "", ""
    name = second if keyword == "config" else first
    if keyword is None:
        problem = f"{word[:40]!r} is none of config, option and list"
    elif len(arguments) > _MOST_ARGUMENTS[keyword]:
        problem = "too many words; put a value with spaces in quotes"
    elif not first:
        problem = f"{keyword!r} needs a name after it"
    elif keyword == "config" and not _TYPE.fullmatch(first):
        problem = f"{first[:40]!r} is no section type"
    elif name and not _NAME.fullmatch(name):
        problem = f"the name {name[:40]!r} may hold only letters, digits and underscores"
    else:
        return keyword, first, second
    raise UciError(text, statement.start, problem)


def _statements(text: str) -> Iterator[_Statement]:
    words: list[str] = []
    start = end = position = 0
    while (position := _skip(_BLANK, text, position)) < len(text):
        if text[position] == "#":
            position = _skip(_REST_OF_LINE, text, position)
        elif text[position] in "\n;":
            if words:
                yield _Statement(words, start, end)
            words = []
            position += 1
        else:
            start = start if words else position
            word, end = _word(text, position)
            words.append(word)
            if text[position : end + 1] == word + ";":
                end = _skip(_REST_OF_LINE, text, end)  # after a bare word and ';', uci drops the rest of the line
            position = end
    if words:
        yield _Statement(words, start, end)


def _word(text: str, position: int) -> tuple[str, int]:
    pieces = []
    while piece := _PIECE.match(text, position):
        literal = piece["single"]
        pieces.append(literal if literal is not None else _ESCAPE.sub(r"\1", piece["double"] or piece["bare"] or ""))
        position = piece.end()
    if text[position : position + 1] in ("'", '"'):
        raise UciError(text, position, f"the quote {text[position]} is never closed")
    return "".join(pieces), position


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
