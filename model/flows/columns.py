"""CICFlowMeter's columns, and the spellings that its versions give them."""

import re

PORT, PROTOCOL, LABEL = "Destination Port", "Protocol", "Label"
CATEGORICAL = (PORT, PROTOCOL)
RATES = ("Flow Bytes/s", "Flow Packets/s")  # Infinity or NaN when a flow has no duration

_SIDES = ("Fwd", "Bwd")
_STATISTICS = ("Mean", "Std", "Max", "Min")
FEATURES = (
    *CATEGORICAL,
    "Flow Duration",
    "Total Fwd Packets",
    "Total Backward Packets",
    *(f"Total Length of {side} Packets" for side in _SIDES),
    *(f"{side} Packet Length {statistic}" for side in _SIDES for statistic in _STATISTICS),
    *RATES,
    *(f"{of} {statistic}" for of in ("Flow IAT", "Fwd IAT", "Bwd IAT", "Active", "Idle") for statistic in _STATISTICS),
    *(
        f"{side} {of}"
        for side in _SIDES
        for of in ("IAT Total", "PSH Flags", "URG Flags", "Header Length", "Packets/s")
    ),
    "Min Packet Length",
    "Max Packet Length",
    *(f"Packet Length {statistic}" for statistic in ("Mean", "Std", "Variance")),
    *(f"{flag} Flag Count" for flag in ("FIN", "SYN", "RST", "PSH", "ACK", "URG", "CWE", "ECE")),
    "Down/Up Ratio",
    "Average Packet Size",
    *(f"Avg {side} Segment Size" for side in _SIDES),
    *(f"{side} Avg {of}" for side in _SIDES for of in ("Bytes/Bulk", "Packets/Bulk", "Bulk Rate")),
    *(f"Subflow {side} {of}" for side in _SIDES for of in ("Packets", "Bytes")),
    "Init_Win_bytes_forward",
    "Init_Win_bytes_backward",
    "act_data_pkt_fwd",
    "min_seg_size_forward",
)

_SPELLINGS = {
    "": "of",
    "average": "avg",
    "bulk": "b blk",
    "bwd": "backward",
    "bytes": "byts",
    "count": "cnt",
    "cwe": "cwr",
    "destination": "dst",
    "fwd": "forward",
    "length": "len",
    "packet": "packets pkt pkts",
    "segment": "seg",
    "source": "src",
    "total": "tot",
    "total length": "totlen",
    "variance": "var",
}
_MEANING = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def column_key(heading: str) -> tuple[str, ...]:
    """What a heading means, whatever its case, padding, abbreviations and word order."""
    words = (word.lower() for word in _WORD.findall(heading))
    return tuple(sorted(" ".join(_MEANING.get(word, word) for word in words).split()))
