import itertools
import random

import pytest

from lab.bench.frames import pcap
from lanwarden.capture.packets import SLACK
from lanwarden.capture.records import Chain, find_records

CHAIN = Chain("<", length_at=8, uncounted=16, mark_at=2, sizes=range(16, 1 << 20))


@pytest.mark.parametrize("seed", range(40))
def test_guessing_finds_exactly_the_chain(seed):
    """Whatever the clock does, and with payloads that are zeros or captures themselves."""
    draw = random.Random(seed)
    start, step = draw.choice([0, 1_700_000_000]), draw.choice([0.001, 500, 70_000])
    decoy = b"".join(pcap([(start, b"decoy")] * 9))
    payloads = [decoy, bytes(200), draw.randbytes(200)]
    frames = [(start + index * step, draw.choice(payloads)[: draw.randrange(200)]) for index in range(600)]
    _, *records = pcap(frames)
    data = b"".join(records)
    end = draw.choice([len(data), draw.randrange(len(data))])
    *starts, after = [at for at in itertools.accumulate(map(len, records), initial=0) if at <= end]

    found, used = find_records(data[:end] + bytes(SLACK), 0, end, CHAIN)

    assert (found.tolist(), used) == (starts, after)
