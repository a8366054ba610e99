import os

import pytest

os.environ["MPLBACKEND"] = "agg"
pytest.register_assert_rewrite("oracles", "unusual_code")


@pytest.fixture
def detector(monkeypatch):
    """Chooses the change detector for the rest of a test."""
    return lambda name: monkeypatch.setenv("PASSEXPLORER_DETECTOR", name)
