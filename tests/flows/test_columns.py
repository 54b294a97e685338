import pytest

from lanwarden.model.flows.columns import FEATURES, column_key


def test_no_two_features_share_a_key():
    assert len(set(map(column_key, FEATURES))) == 78


@pytest.mark.parametrize(
    ("feature", "spellings"),
    [
        ("Destination Port", [" Destination Port", "Dst Port", "dst_port", "DST PORT", "DstPort"]),
        ("Total Length of Fwd Packets", ["TotLen Fwd Pkts", "totlen_fwd_pkts", "Fwd Packets Length Total"]),
        ("Total Backward Packets", ["Tot Bwd Pkts", "Total Bwd packets"]),
        ("Fwd Avg Bytes/Bulk", ["Fwd Byts/b Avg", "Fwd Bytes/Bulk Avg"]),
        ("Init_Win_bytes_forward", ["Init Fwd Win Byts", "FWD Init Win Bytes"]),
        ("CWE Flag Count", ["CWR Flag Count"]),
        ("Packet Length Variance", ["Pkt Len Var"]),
    ],
)
def test_spellings(feature, spellings):
    assert feature in FEATURES and set(map(column_key, spellings)) == {column_key(feature)}
