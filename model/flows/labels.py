"""The labels of the CIC data sets, as Lanwarden's classes."""

import re

from lanwarden.classes import BENIGN, PAPER_ATTACKS

FLOW_CLASSES = (BENIGN, *PAPER_ATTACKS)

# Matched against a label's letters alone, because every copy of the files spells the dashes differently.
_PATTERNS = {
    BENIGN: "benign|.+attempted",  # an "Attempted" flow of the corrected sets carried no attack
    "portscan": "(infiltration)?portscan",
    "ddos": "ddos.*|drdos.+|webddos|syn|tftp|portmap|udplag|udp|ldap|mssql|netbios",
    "dos_hulk": "dos(attacks)?hulk",
    "dos_goldeneye": "dos(attacks)?goldeneye",
    "dos_slowloris": "dos(attacks)?slowloris",
    "dos_slowhttptest": "dos(attacks)?slowhttptest",
    "ftp_bruteforce": "ftp(patator|bruteforce)",
    "ssh_bruteforce": "ssh(patator|bruteforce)",
    "web_bruteforce": "web(attack)?bruteforce|bruteforceweb",
    "web_xss": "(webattack|web|bruteforce)xss",
    "web_sqli": "(webattack)?sqlinjection|websqli",
    "heartbleed": "heartbleed",
    "bot": "bot(net)?",
    "infiltration": "infilte?ration",
}


def class_of(label: str) -> int | None:
    """The label's place in FLOW_CLASSES."""
    letters = re.sub("[^a-z]", "", label.lower())
    return next((FLOW_CLASSES.index(name) for name, form in _PATTERNS.items() if re.fullmatch(form, letters)), None)
