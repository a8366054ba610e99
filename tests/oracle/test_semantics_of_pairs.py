"""Memory, calls, undef and attributes: pairs of functions whose verdicts are known."""

import functools
import re
import subprocess
from pathlib import Path

import pytest
from oracles import CASES, case, opt, tool

import passexplorer as px
from passexplorer.ir.model.module import ModuleModel
from passexplorer.validation.confirming.confirm import ConfirmedDifference, Confirmer
from passexplorer.validation.confirming.inputs import HiddenFacts
from passexplorer.validation.semantics.library_names import is_library_name

TARGETS = re.findall(r"^define .*@(\w+\.\w+\.\w+)\(", (CASES / "meanings.ll").read_text(), re.M)


@functools.cache
def meanings():
    return case("meanings.ll").ir


def only(name):
    """Returns the module with two of its functions, as @src and @tgt."""
    source = f"{name.partition('.')[0]}.src"
    text = meanings().replace(f"@{name}(", "@tgt(").replace(f"@{source}(", "@src(")
    return px.from_source(re.sub(r"^define [^@]*@\w+\.(?s:.*?)^}", "", text, flags=re.M))


@pytest.mark.parametrize("name", TARGETS)
def test_a_pair_gets_the_verdict_in_its_name(name):
    result = name.split(".")[1]
    verdict = px.validate(only(name), seconds=1 if result == "unknown" else 100)
    assert verdict.result == result, verdict.reason


def confirmer(source, target, **options):
    modules = (ModuleModel(opt(px.from_source(text), "-S")[0]) for text in (source, target))
    return Confirmer(*(module.function("@f") for module in modules), **options)


def test_a_difference_names_the_instruction_that_made_the_poison():
    text = "define i8 @f(i8 %x) {\n %a = OPERATION\n %b = xor i8 %a, 1\n ret i8 %b\n}"
    texts = (
        text.replace("OPERATION", line) for line in ("mul nsw i8 %x, -128", "shl nsw i8 %x, 7")
    )
    difference = confirmer(*texts).by_seed(0, {0: 1})
    assert difference.sentence.startswith("For %x = 1, `shl nsw` is poison where `mul nsw` was not")
    assert [value for _, value in difference.source.steps] == ["-128", "-127", ""]
    assert [value for _, value in difference.target.steps] == ["poison", "poison", ""]
    assert (difference.source.culprit, difference.target.culprit) == (0, 0)


def test_a_loop_that_never_ends_is_a_difference():
    source = "define void @f() {\n ret void\n}"
    target = "define void @f() {\n br label %again\nagain:\n br label %again\n}"
    sentence = confirmer(source, target).by_seed(0).sentence
    assert sentence == "The new code never ends, but the old code returns."


@pytest.mark.parametrize(
    ("others", "line", "hidden_facts"),
    [
        ("define i32 @g() {\n ret i32 1000\n}", "call i32 @g()", HiddenFacts(effects=True)),
        (
            "@g = internal global i32 1000",
            "load i32, ptr @g",
            HiddenFacts(effects=True, module=True),
        ),
    ],
)
def test_what_a_pass_may_have_known_is_not_held_against_it(others, line, hidden_facts):
    text = f"{others}\ndefine i32 @f() {{\n %r = {line}\n ret i32 RESULT\n}}"
    texts = [text.replace("RESULT", result) for result in ("%r", "1000")]
    assert isinstance(confirmer(*texts).by_seed(0), ConfirmedDifference)
    assert (
        "may rely on facts about" in confirmer(*texts, hidden_facts=hidden_facts).by_seed(0).reason
    )


def test_every_function_that_llvm_knows_counts_as_the_library():
    folder = subprocess.check_output([tool("llvm-config"), "--includedir"], text=True).strip()
    table = Path(folder, "llvm/Analysis/TargetLibraryInfo.td").read_text()
    names = re.findall(r'TargetLibCall<\s*"([^"]+)"', table)
    assert len(names) > 400
    assert [name for name in names if not is_library_name(name)] == []
    assert not any(map(is_library_name, ("f", "use", "effect", "_Z3fooi")))


def test_a_difference_in_memory_is_told_as_the_number_that_was_stored():
    text = "@g = global i32 0\ndefine void @f() {\n store i32 NUMBER, ptr @g\n ret void\n}"
    difference = confirmer(*(text.replace("NUMBER", word) for word in ("300", "-4"))).by_seed(0)
    assert difference.sentence == "The i32 at @g is -4 on return, where it was 300."


def test_poison_is_followed_back_through_memory():
    lines = "%a = OPERATION\n store i8 %a, ptr %s\n %b = load i8, ptr %s\n ret i8 %b"
    text = f"define i8 @f(i8 %x) {{\n %s = alloca i8\n {lines}\n}}"
    texts = (text.replace("OPERATION", line) for line in ("add i8 %x, 1", "add nsw i8 %x, 1"))
    sentence = confirmer(*texts).by_seed(0, {0: 127}).sentence
    assert sentence.startswith("For %x = 127, `add nsw` is poison where `add` was not")
