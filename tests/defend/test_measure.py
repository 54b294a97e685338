import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanwarden.defend import ruleset
from lanwarden.defend.measure import Measure

four, six, macs = (
    st.ip_addresses(v=4),
    st.ip_addresses(v=6),
    st.binary(min_size=6, max_size=6).map(lambda b: b.hex(":")),
)
measures = st.one_of(
    st.builds(Measure.address, four | six),
    st.builds(Measure.prefix, six),
    st.builds(Measure.mac, macs),
    st.builds(Measure.inbound, four | six),
    st.builds(Measure.flood, four | six, st.sampled_from([1, 6, 17]), st.none() | st.integers(0, 65535)),
    st.builds(Measure.pair, four, four),
    st.builds(Measure.pair, six, six),
    st.builds(Measure.arp, macs, four),
)


@settings(derandomize=True, deadline=None)
@given(measures)
def test_a_measure_survives_the_store_and_the_firewall(measure):
    assert Measure.parse(str(measure)) == measure
    element = ruleset.element(measure)
    assert element.set in ruleset.sets("inet") | ruleset.sets("bridge")
    assert ruleset.measure_of(element) == measure


def test_a_zone_never_reaches_nft():
    assert str(Measure.address("fe80::1%x }; flush ruleset")) == "address fe80::1"


@pytest.mark.parametrize(
    "text",
    ["", "parse x", "address", "address nas", "mac 02:00", "prefix 10.0.0.1", "pair 10.0.0.1 ::1", "flood ::1 6 65536"],
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError):
        Measure.parse(text)
