import os

import pytest

os.environ["MPLBACKEND"] = "agg"
pytest.register_assert_rewrite("oracles")
