"""What counts as a real difference between two functions, and what does not."""

import random
import re
import subprocess

import pytest
from matrix import in_matrix
from oracles import CASES, tool
from real_code import real, source_of

import passexplorer as px
from passexplorer.diffs.parting.pairing import CodePairing
from passexplorer.diffs.parting.readers import ModuleReaders
from passexplorer.runners.log.reading import data_of_module
from passexplorer.store.recording import Recording

MODULE = """
target datalayout = "e-i64:64"
%pair = type { i32, i64 }
@text = private unnamed_addr constant [3 x i8] c"hi\\00"
declare void @use(ptr)
declare i32 @llvm.smax.i32(i32, i32)
define i32 @f(ptr %p, ptr %q, i32 %x, i32 %y) {
entry:
  %sum = add nsw i32 %x, %y
  %gap = sub i32 %x, %y
  %field = getelementptr inbounds %pair, ptr %p, i64 1, i32 1
  %one = load i32, ptr %field
  %two = load i32, ptr %q
  store i32 %sum, ptr %p
  store i32 %gap, ptr %q
  %less = icmp slt i32 %one, %two
  br i1 %less, label %left, label %right
left:
  call void @use(ptr @text)
  switch i32 %x, label %join [ i32 1, label %right  i32 2, label %end ]
right:
  %half = ashr exact i32 %sum, 1
  br label %join
join:
  %first = phi i32 [ %one, %left ], [ %half, %right ]
  %second = phi i32 [ %two, %left ], [ 7, %right ]
  %most = call i32 @llvm.smax.i32(i32 %first, i32 %second)
  ret i32 %most
end:
  ret i32 0
}
"""


def swapped(text, one, other):
    """The text with two of its pieces in each other's place."""
    assert text.count(one) == text.count(other) == 1
    return text.replace(one, "\0").replace(other, one).replace("\0", other)


def line_with(piece):
    return next(line for line in MODULE.split("\n") if piece in line)


def replaced(old, new):
    assert old in MODULE
    return MODULE.replace(old, new)


def lines_swapped(one, other):
    return swapped(MODULE, line_with(one), line_with(other))


def functions_of(module, other, side):
    """Each function of a module's text in canonical form, for comparing it with another module."""
    readers = ModuleReaders(*((module, other) if side == 0 else (other, module)))
    states = (state for state in module.history.globals(1) if state.is_defined)
    return {state.name: readers.function_readers()[side].read(state) for state in states}


def mismatches_between(old, new):
    """The kinds of mismatch in each function that differs between two recordings' inputs."""
    olds, news = functions_of(old, new, 0), functions_of(new, old, 1)
    assert list(olds) == list(news)
    pairings = {name: CodePairing.of(olds[name], news[name]) for name in olds}
    return {
        name: {kind.value for side in pairing.mismatches for kind in side.values()}
        for name, pairing in pairings.items()
        if not pairing.is_same
    }


def recorded(text):
    return px.run(px.from_source(text, "llvm"), []).recording


SAME = {
    "names": MODULE.replace("%one", "%renamed")
    .replace("pair", "other")
    .replace("@text", "@.str.3"),
    "commuted": replaced("add nsw i32 %x, %y", "add nsw i32 %y, %x"),
    "mirrored": replaced("slt i32 %one, %two", "sgt i32 %two, %one"),
    "intrinsic": replaced("(i32 %first, i32 %second)", "(i32 %second, i32 %first)"),
    "pure order": lines_swapped("%sum =", "%gap ="),
    "loads": lines_swapped("%one =", "%two ="),
    "phis": lines_swapped("%first =", "%second ="),
    "edges": swapped(MODULE, "[ %one, %left ]", "[ %half, %right ]"),
    "cases": swapped(MODULE, "i32 1, label %right", "i32 2, label %end"),
    "blocks": replaced("end:\n  ret i32 0\n", "").replace("left:", "end:\n  ret i32 0\nleft:"),
    "offset": replaced("%pair, ptr %p, i64 1, i32 1", "i8, ptr %p, i64 24"),
    "chain": replaced(
        line_with("%field ="),
        "%a = getelementptr inbounds i32, ptr %p, i64 4\n"
        "%field = getelementptr inbounds i8, ptr %a, i64 8",
    ),
    "metadata": replaced("load i32, ptr %q", "load i32, ptr %q, align 8, !noundef !{}"),
}
DIFFERENT = {
    "constant": (replaced("%sum, 1", "%sum, 2"), "operation"),
    "predicate": (replaced("icmp slt", "icmp ult"), "operation"),
    "volatile": (replaced("%two = load", "%two = load volatile"), "operation"),
    "offset": (replaced("i64 1, i32 1", "i64 1, i32 0"), "operation"),
    "nsw": (replaced("add nsw", "add"), "flags"),
    "exact": (replaced("ashr exact", "ashr"), "flags"),
    "inbounds": (replaced("inbounds ", ""), "flags"),
    "subtraction": (replaced("sub i32 %x, %y", "sub i32 %y, %x"), "operands"),
    "comparison": (replaced("%one, %two", "%two, %one"), "operands"),
    "targets": (replaced("%left, label %right", "%right, label %left"), "operands"),
    "incoming": (replaced("[ 7, %right ]", "[ 8, %right ]"), "operands"),
    "case": (replaced("i32 2, label", "i32 3, label"), "operands"),
    "string": (replaced('c"hi', 'c"ho'), "operands"),
    "stores": (lines_swapped("store i32 %sum", "store i32 %gap"), "order"),
    "load and store": (lines_swapped("%two =", "store i32 %sum"), "order"),
    "hoisted": (
        replaced(line_with("%half ="), "").replace("  %less =", f"{line_with('%half =')}\n%less ="),
        "place",
    ),
}


def test_harmless_changes_are_no_difference_and_each_change_of_meaning_is_one():
    original = recorded(MODULE)
    for name, text in SAME.items():
        assert mismatches_between(original, recorded(text)) == {}, name
    for name, (text, kind) in DIFFERENT.items():
        assert mismatches_between(original, recorded(text)) == {"f": {kind}}, name


@pytest.mark.parametrize(
    "body",
    [
        "%v = load atomic i32, ptr %p seq_cst, align 4",
        'store atomic i32 0, ptr %p syncscope("agent") release, align 4',
        "%v = atomicrmw xchg ptr null, ptr %p monotonic",
        "%class.addr = load ptr, ptr %p\n store i8 0, ptr %class.addr",
    ],
)
def test_every_operand_goes_by_its_definition_and_not_by_its_name(body):
    text = f"define void @f(ptr %p, ptr %q) {{\n {body}\n ret void\n}}"
    original = recorded(text)
    renamed = text.replace("%p", "%other").replace("%class", "%kind")
    assert mismatches_between(original, recorded(renamed)) == {}
    assert mismatches_between(original, recorded(text.replace("%p, ptr %q", "%q, ptr %p")))


def test_a_targets_intrinsics_are_told_apart_by_their_whole_names():
    text = "define i32 @f(float %x) {\n %v = call i32 @llvm.nvvm.f2i.rn(float %x)\n ret i32 %v\n}"
    other = recorded(text.replace("f2i.rn", "f2i.rz"))
    assert "operation" in mismatches_between(recorded(text), other)["f"]


def printed(*command, given=None):
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    return done.stdout


def assert_upgrading_changes_nothing(path, *arguments):
    """LLVM 22 reads what clang 14 prints, and writes the same code in its own spelling."""
    old = printed(tool("clang-14"), *arguments, "-S", "-emit-llvm", "-o-", path)
    new = printed(tool("opt"), "-S", given=old.replace(", inrange ", ", "))
    assert "*" in old
    assert " ptr " in new
    recordings = (Recording(data_of_module(text, "module")) for text in (old, new))
    assert mismatches_between(*recordings) == {}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_typed_pointers_and_debug_intrinsics_are_only_spelling(level):
    assert_upgrading_changes_nothing(CASES / "parting.c", level, "-g")


@pytest.mark.matrix
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", ["stb", "containers"])
def test_the_spelling_of_real_code(name, level, tmp_path):
    assert_upgrading_changes_nothing(*source_of(name, tmp_path), level)


def scrambled(function, choices):
    """A function's text with other names, commuted operands, and its blocks in another order."""
    header, _, body = function.removesuffix("\n}").partition("\n")
    entry, *blocks = body.split("\n\n")
    choices.shuffle(blocks)
    text = "\n\n".join([f"{header}\n{entry}", *blocks])
    text = re.sub(r"(= (?:add|mul|and|or|xor) [\w ]+) (%[-\w.]+), (%[-\w.]+)", r"\1 \3, \2", text)
    text = re.sub(r"(= phi [^[\n]+)(\[[^]]*]), (\[[^]]*])", r"\1\3, \2", text)
    text = re.sub(r"%(?!struct)([-\w.]+)", lambda name: f"%v{name[1][::-1]}", text)
    return re.sub(r"(?m)^([-\w.]+):", lambda name: f"v{name[1][::-1]}:", text) + "\n}"


@pytest.mark.parametrize("name", ["rects", in_matrix("stb")])
def test_scrambled_real_code_is_the_same_and_a_mutant_of_it_is_not(name):
    choices = random.Random(27)
    module = px.run(real(name)).final.module
    definition = re.compile(r"(?ms)^define .*?\n}")
    other = definition.sub(lambda function: scrambled(function[0], choices), module)
    original = recorded(module)
    assert mismatches_between(original, recorded(other)) == {}

    mutated = []

    def mutate(function):
        pattern = r"(= (?:sub|shl|icmp [su][lg]t) [\w ]+) (%[-\w.]+), (?!\2\b)(%[-\w.]+)"
        sites = list(re.finditer(pattern, function[0]))
        if not sites:
            return function[0]
        mutated.append(re.search(r"@(\w+)", function[0])[1])
        site = choices.choice(sites)
        return function[0].replace(site[0], site.expand(r"\1 \3, \2"))

    assert list(mismatches_between(original, recorded(definition.sub(mutate, other)))) == mutated
    assert mutated
