"""Our recipe beside a random forest: on the test rows, and with every row tested once."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from lanwarden.model.flows.classifier import impute
from lanwarden.model.flows.dataset import Flows, Split, split_at_random, split_in_order
from lanwarden.model.flows.encoding import medians
from lanwarden.model.flows.improved import train_improved
from lanwarden.model.flows.labels import FLOW_CLASSES
from lanwarden.model.flows.study import Study, score_table, section
from lanwarden.model.trainer.arrays import Integers
from lanwarden.model.trainer.report import confusion_matrix, per_class_table

FOLDS = 5
FOREST_ROWS = 300_000


def measure_improved(study: Study) -> str:
    flows, rows = study.flows, study.flows.distinct()

    def measure(name: str, split: Split) -> Integers:
        return np.array(study.once(name, lambda: [_ours(flows, split).tolist(), _forest(flows, split).tolist()]))

    tested = measure("improved-test", split_at_random(rows, flows.labels))
    crossed = np.sum([measure(f"improved-fold-{n}", split) for n, split in enumerate(_folds(flows, rows))], axis=0)
    names = ("improved, test rows", "forest, test rows", f"improved, {FOLDS} folds", f"forest, {FOLDS} folds")
    scores = score_table("Model", list(zip(names, [*tested, *crossed], strict=True)))
    return section("The improved recipe", scores, "Over all folds:", per_class_table(crossed[0], FLOW_CLASSES))


def _folds(flows: Flows, rows: Integers) -> list[Split]:
    """One test split holds too few rows of the rare classes to pin macro-F1 down; folds test them all."""
    rows = np.random.default_rng(1).permutation(rows)
    fold = np.argsort(np.argsort(flows.labels[rows], kind="stable")) % FOLDS
    splits = []
    for number in range(FOLDS):
        first, second, validation = split_in_order(rows[fold != number], flows.labels)
        splits.append(Split(np.concatenate([first, second]), validation, rows[fold == number]))
    return splits


def _ours(flows: Flows, split: Split) -> Integers:
    return train_improved(flows, split)[0].confusion(flows, split.test[:, None])


def _forest(flows: Flows, split: Split) -> Integers:
    rows, fill = split.train[:FOREST_ROWS], medians(flows, split.train)
    forest = RandomForestClassifier(random_state=0).fit(impute(flows.values[rows], fill), flows.labels[rows])
    predicted = forest.predict(impute(flows.values[split.test], fill))
    return confusion_matrix(flows.labels[split.test], predicted, len(FLOW_CLASSES))
