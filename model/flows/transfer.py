"""Models of CIC-IDS2017 tried on other networks' DoS and DDoS, and what the destination port is worth."""

from pathlib import Path

import numpy as np

from lanwarden.model.flows.columns import PORT
from lanwarden.model.flows.dataset import Flows, load_flows, split_at_random
from lanwarden.model.flows.improved import train_improved
from lanwarden.model.flows.labels import FLOW_CLASSES
from lanwarden.model.flows.learner import Learner
from lanwarden.model.flows.recipe import cleaned_split, first_paper_model
from lanwarden.model.flows.study import Study, score_table, section
from lanwarden.model.flows.table import open_table
from lanwarden.model.trainer.arrays import Floats, Integers
from lanwarden.model.trainer.report import confusion_matrix, markdown_table, per_class, percent, summary
from lanwarden.model.trainer.window import sliding_windows

GROUPS = ("benign", "DoS", "DDoS", "other")
GROUP_OF = np.array([{"benign": 0, "dos": 1, "ddos": 2}.get(name.split("_")[0], 3) for name in FLOW_CLASSES])
HEADER = ("Model", "Tested on", "Attack", "Rows", "Accuracy", "Precision", "Recall", "F1", "Benign flagged")

ARGUS = ("dur", "spkts", "dpkts", "sbytes", "dbytes", "attack")
SHARED = ("duration", "packets out", "packets in", "bytes out", "bytes in", "packets out/s", "packets in/s")
ETHERNET_AND_IP = 34  # bytes a packet, which Argus counts and CICFlowMeter does not

Tested = tuple[Learner, Integers]  # a model and its own test windows


def without_port(study: Study) -> str:
    """The other sets mostly lack the port, so these models serve their transfer test too."""
    flows = study.flows.only([name for name in study.flows.columns if name != PORT])
    models = _both_recipes(flows)
    scores = score_table("Recipe", [(name, model.confusion(flows, test)) for name, (model, test) in models.items()])
    rows, notes = _at_home(flows, models), []
    for data_set in ("CSE-CIC-IDS2018", "CIC-DDoS2019"):
        if not study.files(data_set):
            notes.append(study.absent(data_set))
            continue
        other = load_flows(study.files(data_set))
        order = np.random.default_rng(0).permutation(other.distinct())
        for name, (model, _) in models.items():
            rows += _lines(name, data_set, _grouped(model, other, sliding_windows(order, model.window)))
    transfer = markdown_table(HEADER, rows)
    return section("Without the destination port", scores) + section("Transfer, same exporter", transfer, *notes)


def to_bot_iot(study: Study) -> str:
    if not study.files("BoT-IoT"):
        return section("Transfer to BoT-IoT", study.absent("BoT-IoT"))
    flows, other = _as_argus_sees(study.flows), _read_argus(study.files("BoT-IoT"))
    models = _both_recipes(flows)
    rows, order = _at_home(flows, models), np.random.default_rng(0).permutation(len(other.labels))
    for name, (model, _) in models.items():
        matrix = _grouped(model, other, sliding_windows(order, model.window))
        merge = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]])  # its one label does not tell DoS from DDoS
        rows += _lines(name, "BoT-IoT", merge @ matrix @ merge.T, ("benign", "either", "other"))
    return section("Transfer to BoT-IoT", markdown_table(HEADER, rows))


def _both_recipes(flows: Flows) -> dict[str, Tested]:
    windows, split = cleaned_split(flows), split_at_random(flows.distinct(), flows.labels)
    return {
        "as written": (first_paper_model(flows, windows), windows.test),
        "improved": (train_improved(flows, split)[0], split.test[:, None]),
    }


def _at_home(flows: Flows, models: dict[str, Tested]) -> list[tuple[str, ...]]:
    matrices = {name: _grouped(model, flows, test) for name, (model, test) in models.items()}
    return [line for name, matrix in matrices.items() for line in _lines(name, "CIC-IDS2017", matrix)]


def _grouped(model: Learner, flows: Flows, windows: Integers) -> Integers:
    """The confusion of benign, DoS and DDoS rows over GROUPS."""
    truth = GROUP_OF[flows.labels[windows[:, -1]]]
    predicted, kept = GROUP_OF[model.probabilities(flows, windows).argmax(axis=1)], truth != GROUPS.index("other")
    return confusion_matrix(truth[kept], predicted[kept], len(GROUPS))


def _lines(model: str, data_set: str, matrix: Integers, groups: tuple[str, ...] = GROUPS) -> list[tuple[str, ...]]:
    lines, flagged = [], summary(matrix)["false_positive_rate"]
    for score in per_class(matrix, groups):
        if score.name != "benign":
            accuracy = 1 - (score.false_positives + score.false_negatives) / matrix.sum()
            figures = map(percent, (accuracy, score.precision, score.recall, score.f1, flagged))
            lines.append((model, data_set, score.name, f"{score.rows:,}", *figures))
    return lines


def _as_argus_sees(flows: Flows) -> Flows:
    seconds = flows.only(["Flow Duration"]).values / 1e6
    packets = flows.only(["Total Fwd Packets", "Total Backward Packets"]).values
    payloads = flows.only(["Total Length of Fwd Packets", "Total Length of Bwd Packets"]).values
    headers = flows.only(["Fwd Header Length", "Bwd Header Length"]).values.clip(0)  # some overflowed
    return _shared(np.hstack([seconds, packets, payloads + headers + ETHERNET_AND_IP * packets]), flows.labels)


def _read_argus(paths: list[Path]) -> Flows:
    chunks = []
    for path in paths:
        with open_table(path, ARGUS) as table:
            chunks += [chunk.values for chunk in table.chunks(ARGUS)]
    values = np.concatenate(chunks)
    return _shared(values[:, :-1], np.where(values[:, -1] > 0, FLOW_CLASSES.index("ddos"), 0))


def _shared(counts: Floats, labels: Integers) -> Flows:
    """Adds the rates, by one formula for both exporters, to the first five of SHARED."""
    seconds, packets = counts[:, :1], counts[:, 1:3]
    rates = np.divide(packets, seconds, out=np.zeros_like(packets), where=seconds > 0)
    return Flows(SHARED, np.hstack([counts, rates]), labels)
