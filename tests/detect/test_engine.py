import json

import numpy as np
import pytest

from lanwarden.capture.files import read_capture
from lanwarden.detect import features
from lanwarden.detect.detector import Detector
from lanwarden.detect.engine import SHIPPED, load_model
from lanwarden.errors import UserError
from lanwarden.model.trainer import runtime
from tests.detect.test_detector import CAPTURES, judge


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.name)
def test_both_engines_give_the_same_verdicts(path):
    models = load_model(), load_model(SHIPPED.with_suffix(".npz"))
    assert [model.engine for model in models] == ["onnxruntime", "numpy"]
    with_onnx, with_numpy = (judge(read_capture(path), Detector(model)) for model in models)
    assert [(each.time, each.attack, each.source, each.certain) for each in with_onnx] == [
        (each.time, each.attack, each.source, each.certain) for each in with_numpy
    ]
    assert [each.confidence for each in with_onnx] == pytest.approx([each.confidence for each in with_numpy], abs=1e-4)


def test_numpy_runs_where_there_is_no_onnxruntime(monkeypatch):
    monkeypatch.setattr(runtime, "find_spec", lambda name: None)
    assert load_model().engine == "numpy"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": features.NAMES[1:]}, "other features"),
        ({"revision": 0}, "other features"),
        ({"classes": ["benign"]}, "other classes"),
        ({"kind": "flows"}, "lanwarden classify"),
    ],
)
def test_a_model_that_does_not_fit_the_sensor_is_refused(tmp_path, change, message):
    weights = dict(np.load(SHIPPED.with_suffix(".npz")))
    weights["metadata"] = json.dumps(json.loads(str(weights["metadata"])) | change)
    np.savez(tmp_path / "other.npz", **weights)
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "other.npz")


@pytest.mark.parametrize("name", ["junk.onnx", "junk.npz", "absent.onnx"])
def test_a_file_that_is_no_model_is_named(tmp_path, name):
    if name.startswith("junk"):
        (tmp_path / name).write_text("no model")
    with pytest.raises(UserError, match=name):
        load_model(tmp_path / name)
