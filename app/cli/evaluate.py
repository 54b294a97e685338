"""`lanwarden evaluate`: score a model on labelled captures."""

import argparse
import json
from pathlib import Path

from lanwarden.cli.terminal import Progress
from lanwarden.config import load_config
from lanwarden.detect.engine import load_model
from lanwarden.model.live.manifest import read_manifest
from lanwarden.model.live.results import render, summarise
from lanwarden.model.live.scoring import score


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifests", nargs="+", type=Path, metavar="MANIFEST", help="a table of labelled captures")
    parser.add_argument("--model", type=Path, metavar="FILE", help="(default: the config's, or else the shipped one)")
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    parser.epilog = "Example: lanwarden evaluate tests/captures/MANIFEST.tsv"


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    model = load_model(args.model or config.model)
    entries = [entry for manifest in args.manifests for entry in read_manifest(manifest)]
    outcomes = []
    with Progress("Scoring", len(entries)) as progress:
        for entry in entries:
            outcomes.append(score(entry, model, config))
            progress.update(len(outcomes))
    results = summarise(outcomes, f"Each capture judged afresh, at {config.sensitivity} sensitivity.")
    print(json.dumps(results) if args.json else render(results))
    return 0
