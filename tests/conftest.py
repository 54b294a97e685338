import pytest

from lab.network import Lab
from tests.support import need


@pytest.fixture
def lab():
    need()
    with Lab() as network:
        yield network
