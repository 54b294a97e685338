import numpy as np
import pytest

from lanwarden.detect import steps


@pytest.fixture
def every_step(monkeypatch):
    """Show the extractor's sums for all traffic, not only where they hint at an attack."""
    monkeypatch.setattr(steps, "has_hint", lambda vectors: np.ones(len(vectors), bool))
