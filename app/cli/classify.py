"""`lanwarden classify`: a verdict for every row of a flow table."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from lanwarden.cli import complain
from lanwarden.errors import UserError
from lanwarden.model.flows.classifier import SHIPPED, load_classifier
from lanwarden.model.flows.columns import RATES
from lanwarden.model.flows.table import Chunk, open_table
from lanwarden.model.trainer.arrays import Floats


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="FLOWS.csv", help="CICFlowMeter's output, plain or gzipped; - reads stdin")
    parser.add_argument("--model", metavar="FILE", type=Path, default=SHIPPED, help="from `lanwarden train --flows`")
    parser.epilog = "Example: lanwarden classify monday.csv.gz > verdicts.csv"


def run(args: argparse.Namespace) -> int:
    classifier = load_classifier(args.model)
    columns, classes = classifier.metadata["features"], classifier.metadata["classes"]
    with open_table(args.table) as table:
        rows = _noting_gaps(table.chunks(columns), columns, table.name)
        header = "class,confidence\n"  # held back, so that a table refused at once leaves no output
        for probabilities in classifier.probabilities(rows):
            verdicts = zip(probabilities.argmax(axis=1).tolist(), probabilities.max(axis=1).tolist(), strict=True)
            sys.stdout.write(header + "".join(f"{classes[best]},{share:.4f}\n" for best, share in verdicts))
            header = ""
        sys.stdout.write(header)
    return 0


def _noting_gaps(chunks: Iterable[Chunk], columns: Sequence[str], name: str) -> Iterator[Floats]:
    """Pass the rows on, but let no value be filled in unsaid, and no empty column be filled in at all."""
    gaps, rows = Counter[str](), 0
    for values, _ in chunks:
        gaps += Counter(dict(zip(columns, np.isnan(values).sum(axis=0).tolist(), strict=True)))
        rows += len(values)
        if empty := [f'"{column}"' for column, count in gaps.items() if count == rows and column not in RATES]:
            raise UserError(
                f"{name} has no numbers under {', '.join(empty)}; export the flows again with every column."
            )
        yield values
    if gaps:
        counts = ", ".join(f"{column} ({count:,})" for column, count in gaps.items())
        complain(f"{name}: the training median stood in for missing or infinite values of {counts}.")
