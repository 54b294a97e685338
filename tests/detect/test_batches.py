from dataclasses import replace

import pytest

from lab.bench.frames import tcp_frame
from lanwarden.capture.room import Room
from lanwarden.detect.batches import detach_tail, join
from tests.capture.batches import batch, row


def rows(*batches):
    return [row(packets, index) for packets in batches for index in range(len(packets))]


def in_a_room(data):
    memory = Room().take(len(data))
    memory[:] = data
    return memory


@pytest.mark.parametrize("kind", [bytes, bytearray, in_a_room])
@pytest.mark.parametrize("counts", [(2, 9), (9, 2), (3, 1, 3)])
def test_joining_keeps_the_order_and_leaves_each_batch_valid(kind, counts):
    made = [batch([tcp_frame(bytes([side, n])) for n in range(count)]) for side, count in enumerate(counts)]
    parts = [replace(each, data=kind(each.data)) for each in made]
    joined, again = join(parts), join(parts)
    assert rows(joined) == rows(again) == rows(*parts) == rows(*made)
    assert rows(detach_tail(joined, 1)) == rows(joined)[1:]


def test_a_room_is_used_again_only_when_nothing_refers_to_it():
    room = Room()
    first = room.take(4)
    first[:] = b"kept"
    second = room.take(4)
    second[:] = b"next"
    assert first == b"kept"
    del second
    assert room.take(4) == b"next"
