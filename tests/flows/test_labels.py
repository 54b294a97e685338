import pytest

from lanwarden.model.flows.labels import FLOW_CLASSES, class_of


@pytest.mark.parametrize("dash", ["-", "\x96", "\N{EN DASH}", "\N{REPLACEMENT CHARACTER}", "ï¿½"])
def test_any_dash(dash):
    assert FLOW_CLASSES[class_of(f"Web Attack {dash} Sql Injection")] == "web_sqli"


@pytest.mark.parametrize(
    ("label", "name"),
    [
        *zip(FLOW_CLASSES, FLOW_CLASSES, strict=True),
        ("DoS attacks-SlowHTTPTest", "dos_slowhttptest"),
        ("DDOS attack-HOIC", "ddos"),
        ("DrDoS_NTP", "ddos"),
        ("Infilteration", "infiltration"),
        ("Infiltration - Portscan", "portscan"),
        ("DDoS-LOIC-UDP - Attempted", "benign"),
    ],
)
def test_labels(label, name):
    assert FLOW_CLASSES[class_of(label)] == name


def test_unknown_labels_are_not_guessed():
    assert class_of("") is None and class_of("Ransomware") is None
