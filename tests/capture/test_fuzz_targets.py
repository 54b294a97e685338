"""A quick, seeded run of every fuzz target. `python -m lab.fuzz` is the long one, guided by coverage."""

import random

import pytest

from lab.fuzz.seeds import seeds
from lab.fuzz.targets import TARGETS

ROUNDS = {"capture_file": 40, "frame": 30, "payloads": 30, "config": 200}


def mutated(data, draw):
    data = bytearray(data)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(data))
        data[at : at + draw.randint(0, 2)] = draw.choice([draw.randbytes(1), b"\0", b"\xff\xff", data[at - 4 : at]])
    return bytes(data)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_refusal(name):
    draw = random.Random(name)
    for start in seeds()[name]:
        for data in (start, *(mutated(start, draw) for _ in range(ROUNDS.get(name, 3)))):
            TARGETS[name](data)
