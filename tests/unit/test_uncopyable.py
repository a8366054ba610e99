"""A pass that uses what cannot go to the worker is told the variable, its line and what to do."""

import threading

import pytest

import passexplorer as px

PROGRAM = px.from_source("define i32 @f(i32 %x) {\n  %a = mul i32 %x, 8\n  ret i32 %a\n}")
LOCK = threading.Lock()


@pytest.fixture(scope="module")
def function():
    return px.run(PROGRAM, []).final.function()


def refusal_of(body):
    with pytest.raises(px.PipelineError) as caught:
        px.run(PROGRAM, [px.function_pass(body)])
    return str(caught.value)


def test_a_snapshots_function_in_the_place_of_the_argument(function):
    def mistaken(given):
        print(given.name)
        print([function.name for _ in range(2)])

    said = refusal_of(mistaken)
    assert "It uses function, which is a snapshot's Function" in said
    assert f"line {mistaken.__code__.co_firstlineno + 2}, in mistaken" in said
    assert "\n    print([function.name for _ in range(2)])\n" in said
    assert "the pass's own argument, `given`" in said
    assert "pickle" not in said


def test_the_lines_lead_through_helpers_and_containers(function):
    table = {"size": 1, "products": [function.instructions[0]]}

    def first(count):
        return second(count - 1)

    def second(count):
        return first(count) if count else table["size"]

    def indirect(_):
        with LOCK:
            first(3)

    said = refusal_of(indirect)
    assert "It uses LOCK, which is of the type lock" in said
    assert "It uses table['products'][0], which is a snapshot's Instruction" in said
    assert [line.strip() for line in said.splitlines() if line.startswith("    ")] == [
        "with LOCK:",
        "first(3)",
        "return second(count - 1)",
        'return first(count) if count else table["size"]',
    ]


def test_defaults_methods_and_other_passes(function):
    def with_default(_, blocks=function.blocks):
        pass

    class Counter:
        def __init__(self):
            self.numbers = (number for number in range(3))

        def run(self, _):
            pass

    inner = px.function_pass(lambda _: function.module)
    assert "the default of blocks[0], which is a snapshot's Block" in refusal_of(with_default)
    assert "self.numbers, which is of the type generator" in refusal_of(Counter().run)
    assert "It uses function," in refusal_of(lambda given: inner(given))
