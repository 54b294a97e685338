"""A network together with what it needs to read flows, whichever recipe trains it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lanwarden.model.flows.classifier import KIND, impute
from lanwarden.model.flows.dataset import Flows
from lanwarden.model.flows.encoding import medians
from lanwarden.model.flows.labels import FLOW_CLASSES
from lanwarden.model.trainer.arrays import IGNORE, Floats, Integers
from lanwarden.model.trainer.export import export_window
from lanwarden.model.trainer.fit import Batch, predict
from lanwarden.model.trainer.networks import Design, Network
from lanwarden.model.trainer.report import confusion_matrix
from lanwarden.model.trainer.scale import Ramps

PREDICTION_BATCH = 1024


@dataclass(frozen=True)
class Learner:
    network: Network
    columns: tuple[str, ...]  # only those that the network reads, so `classify` asks for no others
    fill: Floats  # for missing values
    window: int

    @classmethod
    def untrained(cls, flows: Flows, windows: Integers, ramps: Ramps, design: Design) -> "Learner":
        used, places = np.unique(ramps.column, return_inverse=True)
        network = Network(replace(ramps, column=places), len(FLOW_CLASSES), design)
        columns = tuple(flows.columns[index] for index in used)
        return cls(network, columns, medians(flows, windows[:, -1])[used], windows.shape[1])

    def batches(
        self, flows: Flows, windows: Integers, size: int, class_weights: Floats | None = None
    ) -> Iterator[Batch]:
        """The windows in the order given, each labelled at its last row."""
        places = [flows.columns.index(name) for name in self.columns]
        for start in range(0, len(windows), size):
            rows = windows[start : start + size]
            labels = flows.labels[rows].astype(np.int64)
            weights = None if class_weights is None else class_weights[labels]
            labels[:, :-1] = IGNORE
            yield Batch(impute(flows.values[rows].take(places, axis=-1), self.fill), labels, weights)

    def probabilities(self, flows: Flows, windows: Integers) -> Floats:
        batches = self.batches(flows, windows, PREDICTION_BATCH)
        return np.concatenate([predict(self.network, batch.features)[:, -1].copy() for batch in batches])

    def confusion(self, flows: Flows, windows: Integers) -> Integers:
        predicted = self.probabilities(flows, windows).argmax(axis=1)
        return confusion_matrix(flows.labels[windows[:, -1]], predicted, len(FLOW_CLASSES))

    def export(self, path: Path, measured: Mapping[str, Any], half: bool = False) -> None:
        metadata = {
            "kind": KIND,
            "architecture": self.network.design.architecture,
            "features": self.columns,
            "fill": self.fill.tolist(),
            "classes": FLOW_CLASSES,
            "measured": measured,
        }
        export_window(self.network, self.window, metadata, path, half)
