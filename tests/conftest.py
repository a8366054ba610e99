import os
import signal

import pytest

os.environ["MPLBACKEND"] = "agg"
os.environ.pop("TQDM_DISABLE", None)
# A shell starts a background job with interrupts ignored, and the tests of them would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("oracles", "unusual_code")


def pytest_configure(config):
    config.addinivalue_line("markers", "own_page: loads JupyterLab in a page that no test shares")


@pytest.fixture
def detector(monkeypatch):
    """Chooses the change detector for the rest of a test."""
    return lambda name: monkeypatch.setenv("PASSEXPLORER_DETECTOR", name)
