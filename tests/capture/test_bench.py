import itertools

import pytest

from lab.bench import frames, meter, shapes
from lab.bench.offline import PYTHON
from lanwarden.capture.files import read_capture
from tests.capture.batches import saved
from tests.support import need


@pytest.mark.parametrize("name", shapes.SHAPES)
def test_each_shape_is_ip_traffic_in_time_order(tmp_path, name):
    (packets,) = read_capture(saved(tmp_path, frames.pcap(itertools.islice(shapes.SHAPES[name](), 500))))
    assert packets.ip_packets == 500
    assert packets.time.tolist() == sorted(packets.time)


def test_a_scan_is_measured_with_its_findings(tmp_path):
    need("time", root=False)
    cost = meter.scan(PYTHON, saved(tmp_path, frames.pcap(itertools.islice(shapes.port_scan(), 2000))))
    assert (cost.packets, cost.detections[0]["source"]) == (2000, "10.0.0.2")
    assert cost.seconds > 0 and cost.megabytes > 0
