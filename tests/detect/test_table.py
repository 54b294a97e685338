import numpy as np
import pytest

from lanwarden.detect.arrays import mix
from lanwarden.detect.histories import recall
from lanwarden.detect.table import Table


def keys_for(numbers):
    return mix(np.asarray(numbers, np.uint64), np.zeros(1, np.uint64))


@pytest.mark.parametrize("seed", range(5))
def test_recall_agrees_with_a_dictionary_wherever_batches_end(seed):
    random = np.random.default_rng(seed)
    names, values = random.integers(1, 200, 3000), random.random(3000)
    times = np.arange(3000.0)
    table, remembered = Table(4096), {}
    for rows in np.split(np.arange(3000), np.sort(random.integers(0, 3000, 20))):
        gaps, before = recall(table, keys_for(names[rows]), times[rows], values[rows])
        for row, gap, value in zip(rows, gaps, before, strict=True):
            then, expected = remembered.get(names[row], (-np.inf, 0))
            assert (gap, value) == (times[row] - then, expected)
            remembered[names[row]] = times[row], values[row]


def test_a_full_table_forgets_the_stale_and_never_mixes_up_keys():
    table, steady = Table(256), keys_for([1])
    for now in range(1, 200):
        numbers = np.arange(20) + 20 * now
        recall(table, keys_for(numbers), np.full(20, float(now)), numbers)
        gap, value = recall(table, steady, np.array([float(now)]), np.array([7]))
        assert now == 1 or (gap[0], value[0]) == (1, 7)
    numbers = np.arange(20, 100_000)
    gaps, values = recall(table, keys_for(numbers), np.full(len(numbers), 200.0), numbers)
    known = np.isfinite(gaps)
    assert 0 < known.sum() <= 256
    assert (values[known] == numbers[known]).all()
