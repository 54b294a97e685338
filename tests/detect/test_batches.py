from dataclasses import replace

import pytest

from lab.bench.frames import tcp_frame
from lanwarden.detect.batches import absorb, detach_tail
from tests.capture.batches import batch, row


def rows(packets):
    return [row(packets, index) for index in range(len(packets))]


@pytest.mark.parametrize("kind", [bytes, bytearray])
@pytest.mark.parametrize("counts", [(2, 9), (9, 2), (3, 3)])
def test_absorbing_keeps_the_order_and_leaves_both_batches_valid(kind, counts):
    made = [batch([tcp_frame(bytes([side, n])) for n in range(count)]) for side, count in enumerate(counts)]
    first, second = (replace(each, data=kind(each.data)) for each in made)
    joined = absorb(first, second)
    assert rows(joined) == rows(first) + rows(second) == rows(made[0]) + rows(made[1])
    assert rows(detach_tail(joined, 1)) == rows(joined)[1:]
