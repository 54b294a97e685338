import sys

import numpy as np
import pytest

from lanwarden.errors import UserError
from lanwarden.model.flows.classifier import SHIPPED, load_classifier
from lanwarden.model.flows.dataset import load_flows
from lanwarden.model.flows.encoding import min_max
from lanwarden.model.flows.learner import Learner
from lanwarden.model.trainer.export import extract_weights
from lanwarden.model.trainer.networks import Design
from lanwarden.model.trainer.window import sliding_windows
from tests.flows.tables import write_flows


def judged(classifier, *chunks):
    return np.concatenate(list(classifier.probabilities(chunks)))


@pytest.fixture
def rows():
    width = len(load_classifier().metadata["features"])
    rows = np.random.default_rng(0).lognormal(4, 4, (300, width)).astype(np.float32)
    rows[0], rows[1] = np.nan, 3e38
    return rows


def test_without_onnxruntime_the_shipped_model_gives_the_same_answers(rows, monkeypatch):
    expected = judged(load_classifier(), rows)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(judged(load_classifier(), rows), expected, atol=1e-4)


def test_row_order_changes_no_verdict_of_the_shipped_model(rows):
    classifier = load_classifier()
    np.testing.assert_allclose(judged(classifier, rows[::-1])[::-1], judged(classifier, rows), atol=1e-5)


def test_the_shipped_model_fits_a_router():
    assert SHIPPED.stat().st_size + SHIPPED.with_suffix(".npz").stat().st_size < 700_000


def test_windows_reach_across_chunks_and_need_onnxruntime(tmp_path):
    write_flows(tmp_path / "t.csv")
    flows, windows = load_flows([tmp_path / "t.csv"]), sliding_windows(np.arange(120), 4)
    learner = Learner.untrained(flows, windows, min_max(flows, windows[:, -1]), Design("gru", 8))
    learner.export(tmp_path / "m.onnx", {})
    chunks = np.split(flows.only(learner.columns).values, [1, 3, 50])
    probabilities = judged(load_classifier(tmp_path / "m.onnx"), *chunks)
    np.testing.assert_allclose(probabilities, learner.probabilities(flows, windows), atol=1e-5)
    extract_weights(tmp_path / "m.onnx", tmp_path / "m.npz")
    with pytest.raises(UserError, match="with onnxruntime"):
        load_classifier(tmp_path / "m.npz")


@pytest.mark.parametrize("suffix", [".onnx", ".npz"])
def test_other_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"m{suffix}"
    with pytest.raises(UserError, match="no model file"):
        load_classifier(path)
    path.write_text("hello")
    with pytest.raises(UserError, match="lanwarden train"):
        load_classifier(path)
    with pytest.raises(UserError, match="for packets"):
        load_classifier(SHIPPED.with_name(f"live{suffix}"))
