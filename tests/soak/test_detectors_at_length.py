"""The detectors agree on many more random pipelines, and on real libraries."""

import pytest
from real_code import many_loops, real
from unusual_code import repeats, run_at_random

import passexplorer as px

pytestmark = pytest.mark.matrix


@pytest.mark.parametrize("seed", range(1000, 1600))
def test_under_a_random_pipeline(seed, detector):
    detector("check")
    trace = run_at_random(seed)
    assert trace.final.module if len(trace) < 2 else trace[len(trace) // 2].after.module


@pytest.mark.parametrize(
    ("name", "level", "steps"),
    [
        ("containers", "O3", 0),
        ("rects", "O2", 0),
        ("bmp-g", "O2", 0),
        # The reference detector prints the whole module twice for each step that is checked.
        ("stb", "O3", 300),
        ("stb-g", "O2", 100),
        ("json", "Oz", 200),
        ("regex-g", "O2", 40),
    ],
)
def test_on_a_real_library(name, level, steps, detector):
    detector(f"check:{steps}")
    limits = px.Limits(seconds=1800)
    assert repeats(px.run(real(name), f"default<{level}>", codegen=True, limits=limits)) == 0


def test_where_only_the_blocks_near_a_loop_are_checked(detector):
    detector("check:1500")
    assert repeats(px.run(many_loops(80), limits=px.Limits(seconds=1800))) == 0
