import os
import signal

import cloudpickle
import pytest

os.environ["MPLBACKEND"] = "agg"
os.environ.pop("TQDM_DISABLE", None)
# A shell starts a background job with interrupts ignored, and the tests of them would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("oracles", "unusual_code")


@pytest.fixture(scope="module", autouse=True)
def _python_passes_are_copied_whole(request):
    """Has a test's Python pass sent to its job with all that it uses, as a notebook's is.

    Otherwise each job would import the test's module, and with it pytest and pandas.
    """
    cloudpickle.register_pickle_by_value(request.module)
    yield
    cloudpickle.unregister_pickle_by_value(request.module)


@pytest.fixture
def detector(monkeypatch):
    """Chooses the change detector for the rest of a test."""
    return lambda name: monkeypatch.setenv("PASSEXPLORER_DETECTOR", name)
