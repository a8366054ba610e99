"""Whatever a release's manual showed is still there. tests/released/ lists it."""

import json
from pathlib import Path

import pytest
from surface import surface

from passexplorer import cli

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(scope="module")
def now():
    return surface()


@pytest.fixture(params=sorted(RELEASED.glob("*.json")), ids=lambda path: path.stem)
def then(request):
    return json.loads(request.param.read_text())


# Each parameter that has gained a default, or whose default now depends on the program.
NEW_DEFAULTS = {
    ("minimize", "pipeline"): "pipeline=None",
    ("reduce", "pipeline"): "pipeline=None",
    ("sweep", "pipelines='default<O2>'"): "pipelines=None",
}


def assert_takes_the_same_calls(old, new, name):
    old = [NEW_DEFAULTS.get((name, parameter), parameter) for parameter in old]
    was, now = (
        [parameter for parameter in side if not parameter.startswith("*")] for side in (old, new)
    )
    assert now[: len(was)] == was, name
    assert set(old) <= set(new), name
    assert all("=" in parameter for parameter in set(new) - set(old)), name


@pytest.mark.parametrize("kind", ["names", "errors", "values"])
def test_names_remain(then, now, kind):
    assert set(then[kind]) <= set(now[kind])


def test_functions_and_constructors_take_the_same_calls(then, now):
    for name, parameters in then["calls"].items():
        assert_takes_the_same_calls(parameters, now["calls"][name], name)


def test_attributes_traits_and_methods_remain(then, now):
    for owner, members in then["members"].items():
        for name, parameters in members.items():
            present = now["members"][owner][name]
            assert (parameters is None) == (present is None), (owner, name)
            assert_takes_the_same_calls(parameters or [], present or [], (owner, name))


def test_columns_keep_their_places_and_types(then, now):
    for table, columns in then["columns"].items():
        assert now["columns"][table][: len(columns)] == columns, table


def test_the_command_line_takes_the_same_options(tmp_path):
    source, page = tmp_path / "f.c", tmp_path / "f.html"
    source.write_text("int f(int x) { return x * N; } int g(void) { return 0; }")
    options = ["--passes", "mem2reg", "--function", "f", "--target", "host", "--args=-DN=3"]
    for output in ("-o", "--output"):
        cli.main(["report", str(source), *options, "--flags=-unroll-count=2", output, str(page)])
        assert "<title>mem2reg on " in page.read_text()
        page.unlink()
