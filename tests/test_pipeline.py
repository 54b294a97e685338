from pathlib import Path

import pytest

import lanwarden
from lanwarden.capture.files import read_capture
from lanwarden.config import Config
from lanwarden.detect.batches import join, take
from lanwarden.detect.engine import load_model
from lanwarden.pipeline import scan_capture


@pytest.mark.parametrize("size", [997, 5000])
def test_incidents_do_not_depend_on_where_batches_end(size):
    packets = join(list(read_capture(next(Path(lanwarden.__file__).with_name("demo").glob("*.pcap.gz")))))
    pieces = (take(packets, slice(start, start + size)) for start in range(0, len(packets), size))

    def told(batches):
        found = scan_capture(batches, load_model(), Config())
        return [(each.last_time, each.source, each.mac, each.attack, each.action, each.seconds) for each in found]

    whole = told([packets])
    assert len(whole) > 5
    assert told(pieces) == whole
