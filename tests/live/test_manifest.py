from ipaddress import ip_network

import pytest

from lanwarden.errors import UserError
from lanwarden.model.live.folds import assign_folds
from lanwarden.model.live.manifest import Entry, read_manifest

CLEAN = "file\tclass\tattackers\tvictims\tattack_start\trepo\na.pcap\tportscan\t192.0.2.7\t192.0.2.0/24\t17.5\tme/x\n"


def read(folder, text):
    (folder / "a.pcap").touch()
    (folder / "MANIFEST.tsv").write_bytes(text.encode())
    return read_manifest(folder)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("attack_start", "Attack Start").replace("17.5", "17,5"),
        "\ufeff" + CLEAN.replace("\t", ";").replace("\n", "\r\n"),
        CLEAN.replace("\t", ", "),
        "My captures\n\n" + CLEAN.replace("file\tclass", "File\tCLASS").replace("portscan", "PortScan") + "\t\t\n\n",
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    hosts = (ip_network("192.0.2.7"),), (), (ip_network("192.0.2.0/24"),)
    assert read(tmp_path, text) == [Entry(tmp_path / "a.pcap", "portscan", "me", *hosts, 17.5)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("portscan", "scan", "line 2: the class 'scan' is unknown"),
        ("a.pcap", "b.pcap", "there is no file"),
        ("192.0.2.7", "bob", "'bob' in attackers"),
        ("192.0.2.7", "", "needs its attackers"),
        ("17.5", "noon", "attack_start is 'noon'"),
        ("17.5", "NaN", "attack_start is 'NaN'"),
        ("class", "label", "no header row"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


def test_folds_keep_publishers_whole_and_deal_out_the_lab(tmp_path):
    publishers = [*"aaabbcdde", "lab", "lab", "lab"]
    folds = assign_folds([Entry(tmp_path / str(n), "benign", name) for n, name in enumerate(publishers)], 3)
    spread = {
        name: {fold for fold, other in zip(folds, publishers, strict=True) if other == name} for name in publishers
    }
    assert spread.pop("lab") == {0, 1, 2}
    assert all(len(held) == 1 for held in spread.values())
