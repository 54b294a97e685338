"""`lanwarden train`: make a model from captures or from flow tables."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from lanwarden.cli.terminal import Progress
from lanwarden.errors import UserError

TRAINING_LIBRARIES = ("torch", "onnx", "sklearn", "matplotlib")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx", help="where to write the model")
    live = parser.add_argument_group("the live model, from captures")
    live.add_argument("manifests", nargs="*", type=Path, metavar="MANIFEST", help="a table of labelled captures")
    live.add_argument("--benign", nargs="+", type=Path, default=[], metavar="FILE", help="your own harmless captures")
    live.add_argument("--epochs", type=_between(1, 1000), default=32, help="(default: %(default)s)")
    live.add_argument("--variants", type=_between(0, 50), default=5, help="altered copies (default: %(default)s)")
    live.add_argument("--folds", type=_between(2, 20), default=5, help="for validation (default: %(default)s)")
    live.add_argument("--seed", type=_between(0, 2**32), default=0, help="(default: %(default)s)")
    flows = parser.add_argument_group("a model for `lanwarden classify`, from flow tables")
    flows.add_argument("--flows", nargs="+", type=Path, metavar="TABLE", help="labelled CICFlowMeter output")
    flows.add_argument("--architecture", choices=("cnn", "rnn", "lstm", "gru", "hybrid"), help="(default: lstm)")
    parser.epilog = "Example: lanwarden train recordings --benign my-network.pcap --out mine.onnx"


def _between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return int(text)

    return number


def run(args: argparse.Namespace) -> int:
    if bool(args.flows) == bool(args.manifests):
        raise UserError("Name either a manifest of labelled captures, or flow tables with --flows.")
    if args.benign if args.flows else args.architecture:
        raise UserError("--benign goes with captures and --architecture with --flows; leave one out.")
    if missing := [name for name in TRAINING_LIBRARIES if find_spec(name) is None]:
        raise UserError(f"Training needs {', '.join(missing)}; in a checkout, run `pip install '.[train]'`.")
    if args.flows:
        from lanwarden.model.flows.train import train_flow_model

        print(
            train_flow_model(
                args.flows, args.out, args.architecture or "lstm", lambda line: print(line, file=sys.stderr)
            )
        )
    else:
        _train_live(args)
    return 0


def _train_live(args: argparse.Namespace) -> None:
    from lanwarden.model.live.manifest import Entry, read_manifest

    if args.out.suffix != ".onnx" or args.out.is_dir() or not os.access(args.out.parent, os.W_OK):
        raise UserError(f"Cannot write the model to {args.out}; name an .onnx file in a folder that you can write to.")
    entries = [entry for manifest in args.manifests for entry in read_manifest(manifest)]
    entries += [Entry(path, "benign", "owner") for path in args.benign]

    from lanwarden.model.live.results import render
    from lanwarden.model.live.training import Plan, train

    bars: dict[str, Progress] = {}

    def progress(stage: str, share: float) -> None:
        bar = bars.setdefault(stage, Progress(stage, 1))
        bar.update(share)
        if share == 1:
            bar.clear()
            print(f"{stage}: done.", file=sys.stderr)

    results = train(entries, args.out, Plan(args.epochs, args.variants, args.folds, args.seed), progress)
    for part in filter(None, (results.get("own"), results)):
        print(render(part), end="\n\n")
    print(f"Wrote {args.out}, with its .npz, .json and .png. To use it, set `option model` in the config.")
