from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lanwarden import uci

quick = settings(derandomize=True, deadline=None, max_examples=150)
syntax = st.lists(st.sampled_from(["config t s\n", "option k ", "list k ", "option j ", *"ab'\"\\#; \t\n"])).map(
    "".join
)


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("option k plain", "plain"),
        ("o k 'short form'", "short form"),
        ("option 'k' x", "x"),
        (r"option k 'back\slash\'", "back\\slash\\"),
        (r'option k "a\tb \"c\" $d"', 'atb "c" $d'),
        (r"option k o\'clock\ now", "o'clock now"),
        ("option k 1'2'\"3\"", "123"),
        ("option k up#down", "up"),
        ("option k 'up#down' # remark", "up#down"),
        ("option k 'first\nsecond'", "first\nsecond"),
        ('option k "con\\\ntinued"', "continued"),
        ("option k crlf\r", "crlf"),
        ("option k Wohnzimmer-€", "Wohnzimmer-€"),
        ("option k ''", None),
        ("option k", None),
        ("option k old\noption k new", "new"),
        ("option k old\noption k ''", "old"),
        ("option j '1'; option k 2", "2"),
        ("option j 1; option k 2", None),
        ("list k x\nlist k ''\nlist k x", ["x", "", "x"]),
        ("option k x\nlist k y", ["x", "y"]),
        ("list k x\noption k y", "y"),
    ],
)
def test_values(lines, value):
    assert uci.parse(f"config t s\n{lines}\n")[0].options.get("k") == value


def test_named_sections_merge_and_anonymous_ones_do_not():
    text = "package p\nconfig a-b s\noption k 1\nconfig c\nconfig c\nconfig a-b s\noption j 2"
    assert uci.parse(text) == [
        uci.Section("a-b", "s", {"k": "1", "j": "2"}),
        uci.Section("c", ""),
        uci.Section("c", ""),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("list k v", "line 1: 'list' comes before"),
        ("config t\n\noption k two words", "line 3: too many words"),
        ('config t\noption k "open\n\n', 'line 2: the quote " is never closed'),
        ("config t\noption k.j v", "line 2: the name 'k.j'"),
        ("config t 'a b'", "line 1: the name 'a b'"),
        ("config t s\nconfig u s", "line 2: section 's' already has the type 't'"),
        ("config t\nOption k v", "line 2: 'Option' is none of"),
        ("config t\noption k 'v';\n", "line 2: a line cannot end"),
        ("config", "line 1: 'config' needs a name"),
    ],
)
def test_errors_name_their_line(text, message):
    with pytest.raises(uci.UciError, match=message):
        uci.parse(text)


def test_editing_keeps_comments_and_other_sections():
    text = (
        "# top\nconfig t s\n\t# why\n\toption k old\n\tlist j 1\n\toption i 0 # stays\n\nconfig u\n\toption k other\n"
    )
    assert uci.edit(text, "t", {"k": "new", "j": ""}) == (
        "# top\nconfig t s\n\t# why\n\toption i 0 # stays\n\toption k 'new'\n\nconfig u\n\toption k other\n"
    )


@quick
@given(st.text(min_size=1), st.lists(st.text(), min_size=1))
def test_any_value_is_read_back(value, items):
    options = {"k": value, "j": items}
    assert uci.parse(uci.edit("", "t", options))[0].options == options


@quick
@given(syntax)
@example('option j "b";config u\n')
def test_any_text_is_refused_or_can_be_edited(text):
    text = f"config t s\n{text}"
    before = None
    with suppress(uci.UciError):
        before = uci.parse(text)[0].options
    if before is not None:
        assert uci.parse(uci.edit(text, "t", {"k": "new"}))[0].options == before | {"k": "new"}
