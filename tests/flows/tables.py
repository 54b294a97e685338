"""Invented flow tables, shaped like CICFlowMeter's."""

import numpy as np

from lanwarden.model.flows.columns import FEATURES

# Label: the class, its port and its typical duration.
KINDS = {
    "BENIGN": ("benign", 443, 1e3),
    "DDoS": ("ddos", 80, 1e5),
    "DoS Hulk": ("dos_hulk", 80, 1e7),
    "Web Attack \N{REPLACEMENT CHARACTER} XSS": ("web_xss", 8080, 10),
}


def write_flows(path, rows=120, seed=0, columns=FEATURES):
    """Write long runs of one label, as in the public files, and return each row's class."""
    random = np.random.default_rng(seed)
    labels = np.repeat(list(KINDS), rows // len(KINDS))
    lines = [", ".join(["Src IP", "Timestamp", *columns, "Label"])]
    for number, label in enumerate(labels):
        _, port, duration = KINDS[label]
        values = dict.fromkeys(FEATURES, 1) | {"Destination Port": port, "Flow Bytes/s": random.integers(3)}
        values["Flow Duration"] = round(duration * random.uniform(1, 2), 4)
        time = np.datetime64("2017-07-03T09:00:00") + number
        lines.append(",".join(map(str, [f"192.0.2.{number % 3}", time, *map(values.get, columns), label])))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return [KINDS[label][0] for label in labels]
