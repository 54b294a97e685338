import pytest

from lanwarden.cli import main
from lanwarden.errors import UserError
from lanwarden.model.flows.train import train_flow_model
from lanwarden.model.trainer.networks import LAYERS
from tests.flows.tables import write_flows


@pytest.mark.parametrize("architecture", LAYERS)
def test_each_architecture_trains_exports_and_classifies_new_rows(tmp_path, capsys, architecture):
    write_flows(tmp_path / "train.csv")
    expected = write_flows(tmp_path / "new.csv", seed=1)
    report = train_flow_model([tmp_path / "train.csv"], tmp_path / "m.onnx", architecture)
    assert "On 16 held-back rows" in report
    assert main(["classify", "--model", str(tmp_path / "m.onnx"), str(tmp_path / "new.csv")]) == 0
    assert [line.split(",")[0] for line in capsys.readouterr().out.splitlines()[1:]] == expected


@pytest.mark.parametrize("out", ["absent/m.onnx", "m.npz", "train.csv", "."])
def test_a_bad_destination_is_refused_before_training(tmp_path, out):
    with pytest.raises(UserError, match="Cannot write the model"):
        train_flow_model([tmp_path / "train.csv"], tmp_path / out)


@pytest.mark.parametrize("rows", [0, 8])
def test_too_few_rows(tmp_path, rows):
    write_flows(tmp_path / "train.csv", rows)
    with pytest.raises(UserError, match="Too few flows"):
        train_flow_model([tmp_path / "train.csv"], tmp_path / "m.onnx")
