import numpy as np

from lanwarden.model.trainer.arrays import IGNORE
from lanwarden.model.trainer.fit import Batch, Recipe, fit, predict
from lanwarden.model.trainer.networks import Design, Network
from lanwarden.model.trainer.scale import LogScaling


def echoes(random):
    """The label is the previous step's input, so only a network with memory can learn it."""
    for length in (3, 5, 8) * 3:
        bits = random.integers(0, 2, (32, length))
        labels = np.roll(bits, 1, axis=1)
        labels[:, 0] = IGNORE
        yield Batch(bits[..., None] * 1000.0, labels)
    yield Batch(bits[..., None], np.full_like(labels, IGNORE))


def trained(batches, progress=lambda epoch: None, **options):
    network = Network(LogScaling(np.float32([3.5]), np.float32([0.3])), 2, Design(units=8))
    return network, fit(network, batches, Recipe(learning_rate=0.05, **options), progress)


def test_learns_from_sequences_of_differing_length_and_reports_each_epoch():
    seen = []
    _, history = trained(echoes, seen.append, epochs=6)
    assert seen == history and [epoch.number for epoch in history] == [1, 2, 3, 4, 5, 6]
    assert history[-1].accuracy > 0.99


def test_the_seed_decides_the_result():
    first, again, other = (trained(echoes, epochs=2, seed=seed)[1] for seed in (1, 1, 2))
    assert first == again != other


def test_weights_settle_a_contradiction():
    batch = Batch(np.ones((2, 1, 1)), np.array([[0], [1]]), np.array([[1.0], [9.0]]))
    network, _ = trained(lambda random: [batch] * 10)
    assert 0.85 < predict(network, batch.features)[0, 0, 1] < 0.95
