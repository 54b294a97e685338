import numpy as np
import onnxruntime
import pytest

from lanwarden.model.trainer import metadata
from lanwarden.model.trainer.export import export_step, export_window, extract_weights
from lanwarden.model.trainer.fit import predict
from lanwarden.model.trainer.networks import LAYERS, Design, Network
from lanwarden.model.trainer.scale import LogScaling, Ramps

ABOUT = {"features": list("abcde"), "classes": ["benign", "x", "y"], "thresholds": {"normal": 0.9}}
STEPS = np.random.default_rng(0).integers(-1, 9, (7, 6, 5)).astype(np.float32)
LOGS = LogScaling(*np.random.default_rng(1).uniform(0.2, 1, (2, STEPS.shape[-1])).astype(np.float32))
RAMPS = Ramps(np.array([0, 0, 3, 4]), np.float32([0, 4, 2, 1]), np.float32([0.25, 0.5, 1, 0.1]), np.arange(4) == 2)


@pytest.mark.parametrize("projection", [0, 4])
def test_stepping_with_carried_state_equals_the_whole_sequence(tmp_path, projection):
    network = Network(LOGS, 3, Design(units=8, projection=projection))
    export_step(network, ABOUT, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    hidden = cell = np.zeros((7, 8), np.float32)
    expected = predict(network, STEPS)
    for step in range(6):
        probabilities, hidden, cell = session.run(None, {"features": STEPS[:, step], "hidden": hidden, "cell": cell})
        np.testing.assert_allclose(probabilities, expected[:, step], atol=1e-5)


@pytest.mark.parametrize("window", [1, 6])
@pytest.mark.parametrize("architecture", LAYERS)
def test_a_window_export_equals_the_network(tmp_path, architecture, window):
    network = Network(RAMPS, 3, Design(architecture, units=8, he_initialisation=window > 1))
    export_window(network, window, ABOUT, tmp_path / "m.onnx")
    (probabilities,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"features": STEPS[:, :window]})
    np.testing.assert_allclose(probabilities, predict(network, STEPS[:, :window])[:, -1], atol=1e-5)


def test_the_extracted_arrays_suffice_to_run_a_step(tmp_path):
    network = Network(LOGS, 3, Design(units=8, projection=4))
    export_step(network, ABOUT, tmp_path / "m.onnx")
    extract_weights(tmp_path / "m.onnx", tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as file:
        w = dict(file)
    assert metadata.decode(str(w["metadata"]), "m.npz") == {**ABOUT, "format": metadata.FORMAT}
    hidden = cell = np.zeros((7, 8))
    for step in range(2):
        rows = (np.log1p(STEPS[:, step].clip(0)) - w["shift"]) * w["scale"]
        rows = (rows @ w["projection_weight"] + w["projection_bias"]).clip(0)
        gates = rows @ w["lstm_input_weight"][0].T + hidden @ w["lstm_hidden_weight"][0].T
        gates += w["lstm_bias"].reshape(2, -1).sum(axis=0)
        admit, emit, keep = np.split(1 / (1 + np.exp(-gates[:, :24])), 3, axis=1)
        cell = keep * cell + admit * np.tanh(gates[:, 24:])
        hidden = emit * np.tanh(cell)
    odds = np.exp(hidden @ w["dense_weight"] + w["dense_bias"])
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), predict(network, STEPS)[:, 1], atol=1e-5)
