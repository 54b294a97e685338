"""What the order of rows is worth, on the corrected CIC-IDS2017 tables, which have addresses and times."""

from pathlib import Path

import numpy as np

from lanwarden.errors import UserError
from lanwarden.model.flows.dataset import Split, load_flows, split_at_random, split_in_order
from lanwarden.model.flows.recipe import WINDOW, first_paper_model
from lanwarden.model.flows.study import Study, score_table, section
from lanwarden.model.flows.table import open_table
from lanwarden.model.trainer.arrays import Integers
from lanwarden.model.trainer.window import sliding_windows

TITLE, DATA_SET = "Real order", "improved CIC-IDS2017"


def compare_orders(study: Study) -> str:
    paths = study.files(DATA_SET)
    if not paths:
        return section(TITLE, study.absent(DATA_SET))
    flows, (sources, times) = load_flows(paths), _sources_and_times(paths)
    rows = flows.complete(flows.distinct())
    rows = rows[np.argsort(times[rows], kind="stable")]
    by_time, random = split_in_order(rows, flows.labels), np.random.default_rng(0)
    at_random = split_at_random(rows, flows.labels)
    in_file_order = np.zeros((len(flows.labels), WINDOW), rows.dtype)
    in_file_order[rows] = sliding_windows(rows, WINDOW)
    arrangements = {
        "random split; shuffled windows": at_random.windowed(WINDOW),
        "windows in time order, then a random split (leaks)": Split(*(in_file_order[part] for part in at_random)),
        "each class split by time; shuffled windows": Split(*map(random.permutation, by_time)).windowed(WINDOW),
        "each class split by time; windows per source": by_time.windowed(WINDOW, sources),
        "the week split by time; windows per source": split_in_order(rows, 0 * flows.labels).windowed(WINDOW, sources),
    }
    matrices = [
        (name, first_paper_model(flows, windows).confusion(flows, windows.test))
        for name, windows in arrangements.items()
    ]
    return section(TITLE, score_table("Rows", matrices))


def _sources_and_times(paths: list[Path]) -> tuple[Integers, Integers]:
    numbers: dict[str, int] = {}
    sources, times = [], []
    for path in paths:
        with open_table(path) as table:
            for chunk in table.chunks(["Flow Duration"], ["Source IP", "Timestamp"]):
                sources += [numbers.setdefault(source, len(numbers)) for source, _ in chunk.texts]
                try:
                    times.append(np.array([time for _, time in chunk.texts], "datetime64[us]"))
                except ValueError:
                    raise UserError(f"{path} has a Timestamp unlike 2017-07-03 11:57:41; use the original.") from None
    return np.array(sources), np.concatenate(times).astype(np.int64)
