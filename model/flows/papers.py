"""Regenerate every table and plot of docs/papers.md. A run that was stopped resumes where it was."""

import argparse
import sys
from functools import partial
from pathlib import Path

import torch

from lanwarden.errors import UserError
from lanwarden.model.flows.benchmark import measure_improved
from lanwarden.model.flows.order import compare_orders
from lanwarden.model.flows.paper_hybrid import compare_architectures
from lanwarden.model.flows.paper_lstm import reproduce, sweep_units
from lanwarden.model.flows.study import Study
from lanwarden.model.flows.transfer import to_bot_iot, without_port

EXPERIMENTS = (
    reproduce,
    sweep_units,
    to_bot_iot,
    without_port,
    compare_architectures,
    compare_orders,
    measure_improved,
)


def regenerate(folder: Path, out: Path) -> Path:
    study = Study(folder, out)
    # Keyed by the folder's listing too, so that a table added later gets its experiments.
    listing = sum(path.stat().st_size for path in folder.glob("*.csv*"))
    sections = [study.once(f"{run.__name__}-{listing}", partial(run, study)) for run in EXPERIMENTS]
    (out / "results.md").write_text("# Results\n\n" + "".join(sections), encoding="utf-8")
    return out / "results.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lanwarden.model.flows.papers", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the flow tables")
    parser.add_argument("out", type=Path, help="receives results.md, the plots and the five ONNX models")
    args = parser.parse_args()
    torch.set_num_threads(1)  # the batches are too small to gain from more, and the figures then repeat
    try:
        print(regenerate(args.folder, args.out))
    except UserError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped; the same command resumes.")


if __name__ == "__main__":
    main()
