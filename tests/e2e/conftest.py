from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.e2e.running import Echo, Running
from tests.support import need


@pytest.fixture
def home(lab, tmp_path):
    """Three devices, two outside hosts, and a sensor that has not started yet."""
    need("nft", "conntrack", "nmap")
    hosts = {name: lab.lan_host(name) for name in ("laptop", "nas", "phone")}
    hosts |= {name: lab.outside_host(name) for name in ("stranger", "website")}
    with ExitStack() as stack:
        echo = {name: stack.enter_context(closing(Echo(hosts[name]))) for name in ("nas", "website", "stranger")}
        yield SimpleNamespace(lab=lab, router=lab.router, echo=echo, sensor=Running(lab, tmp_path), **hosts)
