"""An argument of the wrong type is refused in our words, by every method of Trace and Snapshot."""

import inspect

import numpy as np
import pytest

import passexplorer as px

RIGHT = {
    **{"function": "f", "callee": "sq", "value": "%call", "a": "%a.addr", "b": "%a.addr"},
    **{"text": "mul", "name": "domtree"},
}
PATHS = {"to_pdf": "steps.pdf", "to_html": "page.html", "save": "run.pxtrace"}
PARAMETERS = [
    (kind, name, parameter.name)
    for kind in (px.Trace, px.Snapshot)
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    for parameter in list(inspect.signature(method).parameters.values())[1:]
    if not name.startswith("_") and parameter.kind != parameter.VAR_POSITIONAL
]


@pytest.fixture(scope="module")
def trace():
    return px.run(px.example("inline"), "mem2reg", codegen=True)


@pytest.mark.parametrize(("kind", "name", "parameter"), PARAMETERS)
def test_a_wrong_type_is_an_error_of_ours(trace, tmp_path, kind, name, parameter):
    method = getattr(trace if kind is px.Trace else trace.initial, name)
    right = {**RIGHT, "path": tmp_path / PATHS.get(name, "")}
    arguments = {key: right[key] for key in inspect.signature(method).parameters if key in right}
    wrong_scalar = "1.5" if parameter == "seconds" else 1.5
    for wrong in (wrong_scalar, b"x", [1.5], np.zeros((2, 2)), object()):
        with pytest.raises((px.InputError, px.PipelineError)):
            method(**{**arguments, parameter: wrong})


@pytest.mark.parametrize("of", [None, 5])
def test_facts_of_what_is_no_word(trace, of):
    with pytest.raises(px.InputError, match=f"not {of}"):
        trace.initial.facts("f", of=of)


def test_ir_objects_and_numpy_numbers_are_still_taken(trace):
    function = trace.initial.function("f")
    assert trace.initial.text(function, metadata=np.False_) == trace.initial.text("f")
    with pytest.raises(px.InputError, match="at least 1"):
        trace.plot(np.int64(-1))
