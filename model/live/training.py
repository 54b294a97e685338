"""`lanwarden train` on captures: extract, cross-validate, choose thresholds, fit on everything, export."""

import json
import multiprocessing
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from lanwarden.config import Config
from lanwarden.detect.engine import load_model
from lanwarden.errors import UserError
from lanwarden.model.live.calibration import LEVELS, Peaks, choose_thresholds, curve, peaks
from lanwarden.model.live.dataset import Sample, make_sample
from lanwarden.model.live.folds import OWN_PUBLISHERS, assign_folds
from lanwarden.model.live.learning import learn, save
from lanwarden.model.live.manifest import Entry
from lanwarden.model.live.results import summarise
from lanwarden.model.live.scoring import Outcome, score
from lanwarden.model.trainer.networks import Network
from lanwarden.model.trainer.plots import plot_thresholds

Result = TypeVar("Result")
Progress = Callable[[str, float], None]  # a stage's name, and the share of it that is done
SCARCE_VARIANTS = 3  # times as many copies of an attack from outside the lab


@dataclass(frozen=True)
class Plan:
    epochs: int
    variants: int
    folds: int
    seed: int


def train(entries: list[Entry], out: Path, plan: Plan, progress: Progress) -> dict[str, Any]:
    """Writes `out`, its .npz, its results as .json and its threshold curve as .png. Returns the results."""
    if len({entry.is_attack for entry in entries}) < 2:
        raise UserError("Training needs both attack and benign captures; `make record` records some of each.")
    folds = assign_folds(entries, plan.folds)
    samples = _in_parallel(lambda n: _sample(entries[n], entries, plan), len(entries), "Reading captures", progress)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{fold}.onnx") for fold in range(plan.folds)]

        def fit(fold: int) -> Network:
            return learn([s for s, held in zip(samples, folds, strict=True) if held != fold], plan.epochs, plan.seed)

        # One more than there are folds: the last holds nothing out, and is the model.
        *networks, final = _in_parallel(fit, plan.folds + 1, "Training", progress)
        for network, path in zip(networks, paths, strict=True):
            save(network, choose_thresholds([]), path)
        models = [load_model(path.with_suffix(".npz")) for path in paths]

    held_out = _in_parallel(lambda n: peaks(models[folds[n]], samples[n]), len(entries), "Thresholds", progress)
    thresholds = choose_thresholds(held_out)
    # A fold is scored with thresholds that were chosen without it.
    for fold, model in enumerate(models):
        others: list[Peaks] = [found for found, held in zip(held_out, folds, strict=True) if held != fold]
        models[fold] = model._replace(metadata={**model.metadata, "thresholds": choose_thresholds(others)})
    outcomes = _in_parallel(lambda n: score(entries[n], models[folds[n]], Config()), len(entries), "Scoring", progress)

    results = _results(outcomes, plan)
    save(final, thresholds, out)
    out.with_suffix(".json").write_text(json.dumps(results, indent=1) + "\n")
    marks = {f"{name} sensitivity, least": level.least_alert for name, level in LEVELS.items()}
    plot_thresholds(curve(held_out), marks, out.with_suffix(".png"))
    return results


def _sample(entry: Entry, entries: list[Entry], plan: Plan) -> Sample:
    """Overlays come from the capture's own publisher or from the lab, so that no other publisher crosses folds."""
    benign = [other for other in entries if not other.is_attack]
    backgrounds = [other for other in benign if other.publisher == entry.publisher]
    backgrounds = backgrounds or [other for other in benign if other.publisher in OWN_PUBLISHERS]
    scarce = entry.is_attack and entry.publisher not in OWN_PUBLISHERS
    return make_sample(entry, backgrounds, plan.variants * (SCARCE_VARIANTS if scarce else 1), plan.seed)


def _results(outcomes: list[Outcome], plan: Plan) -> dict[str, Any]:
    own = [outcome for outcome in outcomes if outcome.entry.publisher in OWN_PUBLISHERS]
    public = [outcome for outcome in outcomes if outcome.entry.publisher not in OWN_PUBLISHERS]
    method = f"{plan.folds}-fold cross-validation: each {{}} is judged by a model and thresholds made without {{}}."
    of_own = summarise(own, method.format("lab or owner's capture", "that capture"))
    if not public:
        return of_own
    return {**summarise(public, method.format("public capture", "its publisher")), **({"own": of_own} if own else {})}


_work: Callable[[int], Any]


def _do(number: int) -> Any:
    return _work(number)


def _in_parallel(work: Callable[[int], Result], count: int, stage: str, progress: Progress) -> list[Result]:
    """Forked workers inherit `work` and all that it refers to, so the data is neither copied nor pickled."""
    global _work
    _work = work
    workers = min(len(os.sched_getaffinity(0)), count)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        results: list[Result] = []
        done: Iterable[Result] = pool.map(_do, range(count))
        try:
            for result in done:
                results.append(result)
                progress(stage, len(results) / count)
        finally:
            pool.shutdown(cancel_futures=True)
        return results
