"""What the papers' experiments share: their tables, their output folder, and results kept between runs."""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lanwarden.errors import UserError
from lanwarden.model.flows.dataset import load_flows
from lanwarden.model.trainer.arrays import Integers
from lanwarden.model.trainer.report import markdown_table, percent, summary

FILES = {
    "CIC-IDS2017": ("cicids2017.csv*", "*ISCX.csv*"),
    "improved CIC-IDS2017": ("cicids2017_improved*.csv*",),
    "CSE-CIC-IDS2018": ("cse_cic_ids2018*.csv*",),
    "CIC-DDoS2019": ("cicddos2019*.csv*",),
    "BoT-IoT": ("botiot*.csv*",),
}


class Study:
    def __init__(self, folder: Path, out: Path) -> None:
        self.folder, self.out = folder, out
        if not self.files("CIC-IDS2017"):
            raise UserError(self.absent("CIC-IDS2017"))
        self.flows = load_flows(self.files("CIC-IDS2017"))
        digest = hashlib.sha256(self.flows.values.data)
        digest.update(self.flows.labels.data)
        self._kept = out / "resume" / digest.hexdigest()[:16]  # other rows never meet these results
        try:
            self._kept.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot write to {out}: {error.strerror}. Name another folder.") from None

    def files(self, data_set: str) -> list[Path]:
        return sorted(path for pattern in FILES[data_set] for path in self.folder.glob(pattern))

    def absent(self, data_set: str) -> str:
        return f"{self.folder} has no {data_set} table; add one named {' or '.join(FILES[data_set])}."

    def once(self, name: str, work: Callable[[], Any]) -> Any:
        """The JSON result of `work`, from an earlier run where there was one."""
        path = self._kept / f"{name}.json"
        if not path.exists():
            print(name, file=sys.stderr)
            path.with_suffix(".part").write_text(json.dumps(work()))
            path.with_suffix(".part").replace(path)
        return json.loads(path.read_text())


def section(title: str, *parts: str) -> str:
    return "".join(f"{part.rstrip()}\n\n" for part in (f"## {title}", *parts))


def score_table(heading: str, matrices: Sequence[tuple[str, Integers]]) -> str:
    """The four figures that compare models, a line for each named confusion matrix."""
    rows = []
    for name, matrix in matrices:
        figures = summary(matrix)
        rates = (percent(figures[key]) for key in ("accuracy", "detection_rate", "false_positive_rate"))
        rows.append((name, f"{matrix.sum():,}", *rates, f"{figures['macro_f1']:.3f}"))
    return markdown_table((heading, "Test rows", "Accuracy", "Detection rate", "False positives", "Macro-F1"), rows)
