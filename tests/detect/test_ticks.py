from itertools import pairwise
from random import Random

import numpy as np
import pytest

from lanwarden.detect import ticks
from lanwarden.detect.batches import take
from tests.detect.wire import CLIENT, SERVER, batch, udp

FULL = 50_000


def tick_sizes(packets, cuts):
    """The packets and bytes in each tick."""
    ticker = ticks.Ticker()
    released = [ticker.feed(take(packets, slice(*ends))) for ends in pairwise([0, *cuts, len(packets)])]
    return [
        (np.count_nonzero(each.tick == number), each.packets.frame_held[each.tick == number].sum())
        for each in filter(None, [*released, ticker.flush()])
        for number in range(len(each.clock_ends))
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_heavy_tick_is_cut_at_the_same_packets_wherever_batches_end(monkeypatch, seed):
    monkeypatch.setattr(ticks, "TICK_BYTES", FULL)
    dice = Random(seed)
    packets = batch([udp(CLIENT, SERVER, (5000, 5001), bytes(dice.choice((0, 1400)))) for _ in range(900)], gap=0.001)
    whole = tick_sizes(packets, [])
    assert tick_sizes(packets, sorted(dice.sample(range(900), dice.choice((3, 300))))) == whole
    counts, sizes = zip(*whole, strict=True)
    assert sum(counts) == 900 and len(whole) > 15 and max(sizes) < FULL + 1500
