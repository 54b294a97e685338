from hypothesis import given, settings
from hypothesis import strategies as st

from lanwarden import uci
from lanwarden.system.leases import MAX_LEASES, announced, parse_leases


def rows(text):
    return [(str(lease.address), lease.mac, lease.name) for lease in parse_leases(text)]


def test_both_servers_files_are_read_and_other_lines_skipped():
    assert rows(
        "1700000000 02:00:00:00:00:0A 192.168.1.10 printer 01:02:00:00:00:00:0a\n"
        "0 02:00:00:00:00:0b 192.168.1.11 * *\n"
        "duid 00:01:00:01:aa:bb:cc:dd:02:00:00:00:00:01\n"
        "0 77 fd00::c tablet 00:03:00:01:02:00:00:00:00:0c\n"
        "# br-lan 0004aabbccddeeff00112233445566778899 1f - -1 d 128 fd00::d/128 fd01::d/128\n"
        "# br-lan 02000000000e ipv4 tv -1 e 32 192.168.1.14/32\n"
        "fd00::d\tphone\n"
        "0 not:a:mac 192.168.1.15 x *\n"
        "17000"
    ) == [
        ("192.168.1.10", "02:00:00:00:00:0a", "printer"),
        ("192.168.1.11", "02:00:00:00:00:0b", None),
        ("192.168.1.14", "02:00:00:00:00:0e", "tv"),
        ("fd00::c", "02:00:00:00:00:0c", "tablet"),
        ("fd00::d", None, None),
        ("fd01::d", None, None),
    ]


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_any_name_comes_out_short_and_printable(name):
    for _, _, shown in rows(f"0 02:00:00:00:00:01 10.0.0.1 {name * 9} *"):
        assert shown is None or (shown.isprintable() and len(shown) < 64)


def test_the_number_of_leases_is_bounded():
    assert len(rows("".join(f"0 1 fd00::{number:x} * *\n" for number in range(1, 9000)))) == MAX_LEASES


def test_servers_that_the_router_names_are_infrastructure():
    gateways, resolvers = announced(
        uci.parse(
            "config dnsmasq\nlist server '/corp/10.0.0.53#5353'\nlist server '/ads/'\n"
            "config dhcp\nlist dhcp_option '6, 10.0.0.2,0.0.0.0'\nlist dhcp_option 'tag:kids,option:router,10.0.0.3'\n"
            "list dhcp_option '42,10.0.0.4'\nlist dns fd00::2\nconfig host\noption dns 1\n"
        )
    )
    assert set(map(str, gateways)) == {"10.0.0.3"}
    assert set(map(str, resolvers)) == {"10.0.0.53", "10.0.0.2", "fd00::2"}
