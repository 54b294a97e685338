"""OpenWrt's configuration syntax, read as the uci program reads it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

Value = str | list[str]

TRUE, FALSE = ("1", "on", "true", "yes", "enabled"), ("0", "off", "false", "no", "disabled")

_BLANK = re.compile(r"[ \t\r\v\f]*")
_PIECE = re.compile(
    r"""'(?P<single>[^']*)' | "(?P<double>(?:[^"\\]|\\.)*)" | (?P<bare>[^ \t\n\r\v\f'"\\#;]+|\\\r\n|\\.|\\\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:\r?\n|\Z|(.))", re.DOTALL)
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
    """Set options (an empty value removes one) in the sections of a type.

    Comments stay, unless statements share or continue lines in a way that only rewriting the file untangles.
    """
    sections = parse(text)
    if not any(section.type == section_type for section in sections):
        sections.append(Section(section_type, ""))
    chosen = [section for section in sections if section.type == section_type]
    for section in chosen:
        section.options = {key: value for key, value in section.options.items() if key not in changes}
    chosen[-1].options |= {key: value for key, value in changes.items() if value}
    with suppress(UciError):
        edited = _edit_lines(text, chosen, changes)
        if parse(edited) == sections:
            return edited
    return "\n".join(map(_section_text, sections))


def _edit_lines(text: str, sections: list[Section], changes: Mapping[str, Value]) -> str:
    if not sections[-1].statements:
        return f"{text}\n{_section_text(sections[-1])}".lstrip("\n")
    end = _skip(_REST_OF_LINE, text, sections[-1].statements[-1].end)
    text = text[:end] + _option_lines(changes) + text[end:]
    statements = (statement for section in sections for statement in section.statements)
    for words, start, end in sorted(statements, key=lambda statement: -statement.start):
        if _KEYWORDS[words[0]] != "config" and words[1] in changes:
            before, after = text[:start], text[end:].lstrip(" \t")
            text = (before if after.startswith("#") else before.rstrip(" \t").removesuffix("\n")) + after
    return text


def _section_text(section: Section) -> str:
    words = [section.type if _NAME.fullmatch(section.type) else quote(section.type), section.name]
    return f"config {' '.join(words).rstrip()}{_option_lines(section.options)}\n"


def _option_lines(options: Mapping[str, Value]) -> str:
    lines = []
    for key, value in options.items():
        keyword, items = ("list", value) if isinstance(value, list) else ("option", [value] if value else [])
        lines += [f"\n\t{keyword} {key} {quote(item)}" for item in items]
    return "".join(lines)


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
    """uci's semicolon stands for a missing argument, and separates statements only once none is missing."""
    words: list[str] = []
    start = end = position = 0
    while (position := _skip(_BLANK, text, position)) < len(text):
        if text[position] == "#":
            position = _skip(_REST_OF_LINE, text, position)
            continue
        if text[position] == "\n":
            if words:
                yield _Statement(words, start, end)
            words, position = [], position + 1
            continue
        start = start if words else position
        word, end = ("", position + 1) if text[position] == ";" else _word(text, position)
        if text[position : end + 1] == word + ";":
            end = _skip(_REST_OF_LINE, text, end)  # after a bare word and ';', uci drops the rest of the line
        position = end
        if word or not words or len(words) <= _MOST_ARGUMENTS.get(_KEYWORDS.get(words[0], ""), 0):
            words.append(word)
            continue
        if text[end - 1] == ";" and text.startswith("\n", _skip(_BLANK, text, end)):
            raise UciError(text, end, "a line cannot end with ';'")
        yield _Statement(words, start, end)
        words = []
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
