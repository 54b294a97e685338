from dataclasses import replace

import pytest

from lanwarden.errors import UserError
from lanwarden.model.flows import improved, paper_hybrid, paper_lstm
from lanwarden.model.flows.papers import regenerate
from lanwarden.model.trainer.networks import LAYERS
from tests.flows.tables import write_flows


def test_the_grid_and_the_sweep_are_the_papers():
    assert len(set(paper_hybrid.GRID)) == 81 and len(paper_lstm.UNITS) == 16


def test_one_command_writes_everything_and_resumes_after_a_stop(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(paper_hybrid, "GRID", paper_hybrid.GRID[:3])
    monkeypatch.setattr(paper_lstm, "UNITS", [32, 40])
    monkeypatch.setattr(improved, "RECIPE", replace(improved.RECIPE, epochs=2))
    for name in ("cicids2017", "cicids2017_improved", "cicddos2019"):
        write_flows(tmp_path / f"{name}.csv")
    (tmp_path / "botiot.csv").write_text("dur,spkts,dpkts,sbytes,dbytes,attack\n0,1,0,60,0,0\n2.5,6,4,900,700,1\n")
    out, train = tmp_path / "out", paper_hybrid.Setting.train

    def stop_at_the_third(setting, *arguments):
        if setting == paper_hybrid.GRID[2]:
            raise KeyboardInterrupt
        return train(setting, *arguments)

    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt):
        stopping.setattr(paper_hybrid.Setting, "train", stop_at_the_third)
        regenerate(tmp_path, out)
    capsys.readouterr()
    results = regenerate(tmp_path, out).read_text(encoding="utf-8")

    assert [line for line in capsys.readouterr().err.split() if line.startswith(("grid", "units"))] == [
        "grid-0.001-16-0.2-rmsprop"
    ]
    assert "| all | 120 | 88 | 16 | 16 |" in results and "| improved, 5 folds | 120 |" in results
    assert "| improved | CIC-DDoS2019 | DDoS | 30 |" in results and "| as written | BoT-IoT | either | 1 |" in results
    assert "no CSE-CIC-IDS2018 table" in results and "windows per source" in results
    assert {path.stem for path in out.glob("*.png")} == {"confusion", "learning", "threshold", "units", "roc"}
    assert {path.stem for path in out.glob("*.onnx")} == set(LAYERS)


def test_a_folder_without_the_main_table(tmp_path):
    with pytest.raises(UserError, match="no CIC-IDS2017 table"):
        regenerate(tmp_path, tmp_path / "out")
