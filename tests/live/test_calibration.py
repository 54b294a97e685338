import numpy as np

from lanwarden.classes import ATTACKS
from lanwarden.model.live.calibration import LEVELS, Peaks, choose_thresholds


def benign(score):
    scores = np.zeros(len(ATTACKS))
    scores[ATTACKS.index("portscan")] = score
    return Peaks(False, scores, scores, 0)


def test_blocking_clears_every_benign_capture_and_alerting_nearly_every_one():
    thresholds = choose_thresholds([benign(0.995), benign(0.96), *[benign(0.1)] * 600])
    alert, block = thresholds["normal"]["portscan"]
    assert 0.96 < alert < 0.995 < block
    assert thresholds["normal"]["ddos"] == (LEVELS["normal"].least_alert, LEVELS["normal"].least_block)
    assert thresholds["high"]["portscan"][0] < alert < thresholds["low"]["portscan"][0]
    assert all(level["portscan"][1] > 0.995 for level in thresholds.values())
