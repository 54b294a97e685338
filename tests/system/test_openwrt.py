from lanwarden.system.openwrt import router_facts


def interface(name, device, address, **more):
    return {
        "interface": name,
        "proto": "static",
        "l3_device": device,
        "ipv4-address": [{"address": address, "mask": 24}],
        **more,
    }


DUMP = {
    "interface": [
        interface("guest", "br-guest", "10.9.0.1"),
        interface("lan", "br-lan.1", "10.0.0.1", **{"ipv6-prefix-assignment": [{"address": "fd00:1::", "mask": 60}]}),
        interface("loopback", "lo", "127.0.0.1"),
        interface("fibre", "eth1", "192.168.0.2", route=[{"mask": 0, "nexthop": "192.168.0.1"}]),
        {
            "interface": "wan6",
            "proto": "dhcpv6",
            "route": [{"mask": 0, "nexthop": "::"}],
            "dns-server": ["2001:db8::53"],
        },
        {"interface": "down", "proto": "static", "device": "eth2"},
    ]
}


def test_home_is_what_the_router_serves():
    facts = router_facts(DUMP, [])
    assert facts.lan_device == "br-lan.1"
    assert list(map(str, facts.home)) == ["10.9.0.0/24", "10.0.0.0/24", "fd00:1::/60"]
    assert set(map(str, facts.protected)) == {"192.168.0.1", "2001:db8::53"}


def test_an_inner_device_can_be_chosen_but_never_the_uplink():
    assert router_facts(DUMP, [], "br-guest").lan_device == "br-guest"
    assert router_facts(DUMP, [], "eth1").lan_device == "br-lan.1"
