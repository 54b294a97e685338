from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanwarden.detect.cues.dns import Questions
from lanwarden.detect.cues.http import Requests
from lanwarden.detect.cues.injection import injection_cues
from lanwarden.detect.cues.passwords import FtpLogins
from lanwarden.detect.cues.ssh import NEW_KEYS, Logins
from lanwarden.detect.cues.terminal import Terminals
from lanwarden.detect.evidence import SCRIPT, SQL
from lanwarden.detect.features import Count

FORMS = {
    "url": lambda text: f"/find?q={quote(text)}&page=2",
    "twice encoded": lambda text: f"/find?q={quote(quote(text))}",
    "form": lambda text: f"a=1&q={quote(text).replace('%20', '+')}",
    "json": lambda text: '{"q": "%s"}' % text.replace('"', '\\"').replace("<", "\\u003c"),  # noqa: UP031
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("1' OR '1'='1", SQL),
        ("admin'-- ", SQL),
        ("-1 UNION/**/ALL SELECT 1,2,3", SQL),
        ("5 AND SLEEP(5)", SQL),
        ("x'; DROP TABLE users;", SQL),
        ("<script>alert(1)</script>", SCRIPT),
        ('"><img src=x onerror=go()>', SCRIPT),
        ("javascript:alert(1)", SCRIPT),
        ("O'Brien and sons", None),
        ('the 27" screen (black)', None),
        ("select a plan from the list", None),
        ("x < 3 and y > 4", None),
        ("rock 'n' roll; jazz", None),
    ],
)
def test_injection_cues(form, text, kind):
    found = injection_cues(form(text).encode())
    assert found & set(kind) if kind else not found


def question(name, kind=1):
    return bytes(12) + b"".join(bytes([len(label)]) + label for label in name.split(b".")) + bytes([0, 0, kind, 0, 1])


def test_dns_names_are_new_once_and_compared_by_domain():
    questions = Questions()

    def read(*asked):
        return {count for count, _ in questions.read(1, 1, question(*asked), 0, True, 0)}

    assert Count.NEW_SUBDOMAINS not in read(b"www.t.example")
    assert not read(b"WWW.t.example", 28)
    tunnel = {Count.NEW_SUBDOMAINS, Count.LONG_LABELS, Count.ENCODED_NAMES, Count.DATA_QUERIES}
    assert tunnel <= read(b"a1" * 20 + b".t.example", 16)
    assert read(b"4.3.2.1.in-addr.arpa", 12) == {Count.REVERSE_QUERIES}


PIECES = [b"GET /", b"POST /?", b" HTTP/1.1\r\n", b"\r\n", b"Content-Length: ", b"Content-Type: multipart/", b"9" * 30]
PIECES += [b"%", b"%u", b"\\u00", b'{"', b'"', b"'", b"=", b"&", b"pass", b"Password: ", b"USER", b"SSH-", NEW_KEYS]
PAYLOADS = st.lists(st.sampled_from(PIECES) | st.binary(max_size=8), max_size=12).map(b"".join)


@pytest.mark.parametrize("reader", [Requests, Questions, Logins, Terminals, FtpLogins])
@settings(max_examples=150, derandomize=True, deadline=None)
@given(messages=st.lists(st.tuples(PAYLOADS, st.booleans()), max_size=5))
def test_readers_take_any_bytes(reader, messages):
    read = reader().read
    for now, (payload, from_client) in enumerate(messages):
        assert all(
            isinstance(count, Count) and amount >= 0
            for count, amount in read(1, 1, payload, len(payload), from_client, now)
        )
