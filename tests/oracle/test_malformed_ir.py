"""No sequence of calls in a Python pass crashes LLVM, however malformed it leaves the IR."""

import contextlib
import functools
import inspect
import random
import re

import pytest
from matrix import in_matrix_except
from oracles import CASES, case

import passexplorer as px
from passexplorer.ir import Argument, Block, Builder, Constant, Function, Instruction, Value

MEMORY = """
%pair = type { i32, ptr }
@g = global %pair zeroinitializer
declare void @llvm.assume(i1)
declare i32 @llvm.ctlz.i32(i32, i1 immarg)
define i32 @f(i1 %c, ptr dereferenceable_or_null(8) %p, i32 %x) {
entry:
  %slot = alloca %pair
  switch i32 %x, label %loop [ i32 1, label %side ]
side:
  call void @llvm.assume(i1 %c)
  br label %loop
loop:
  %a = phi ptr [ %p, %entry ], [ %slot, %side ], [ %field, %loop ]
  %b = phi ptr [ @g, %entry ], [ %p, %side ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ 1, %side ], [ %next, %loop ]
  %field = getelementptr %pair, ptr %b, i32 %i, i32 1
  %v = load i32, ptr %a
  %zeros = call i32 @llvm.ctlz.i32(i32 %v, i1 true)
  %next = add i32 %i, %zeros
  %more = icmp ult i32 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}"""
FUNCLETS = """
declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)
define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @may_throw() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}"""
PROGRAMS = {
    "phi": lambda: case("moved-phi.ll"),
    "memory": lambda: px.from_source(MEMORY),
    "funclets": lambda: px.from_source(FUNCLETS),
    "exceptions": lambda: px.load(CASES / "exceptions.cpp", args=["-g0"]),
    "goto": lambda: px.load(CASES / "computed-goto.c", args=["-g0"]),
}
PLAIN = [
    *(0, 1, -1, 2.5, None, "<", "i32", "ptr", "void", "label", "token", "{ i8, ptr }", "<2 x i8>"),
    *("llvm.ctlz.i32", {"nsw"}, {"noalias"}, [0, 1], [], Constant("i1", 1), Constant("ptr", None)),
]
KINDS = {"Block": Block, "Instruction": Instruction, "Function": Function, "Value": Value}
MISTAKES = (TypeError, ValueError, ReferenceError, IndexError, AttributeError)


def test_a_phi_cannot_be_moved_below_other_instructions():
    @px.function_pass
    def misplace(function):
        entry, a, _, merge = function.blocks
        phi, add, _ = merge.instructions
        phi.move_after(add)
        entry.terminator.set_successor(1, a)
        function.erase_unreachable_blocks()

    words = r"phi\.move_after\(add\)\nValueError: A phi must come first in its block"
    with pytest.raises(px.RunError, match=words):
        px.run(case("moved-phi.ll"), [misplace])


@functools.cache
def members_of(kind):
    """The names of a class's properties, and those of its methods and setters."""
    public = {name: getattr(kind, name) for name in dir(kind) if not name.startswith("_")}
    properties = [name for name, member in public.items() if isinstance(member, property)]
    return properties, [name for name in public if name not in properties or public[name].fset]


@functools.cache
def annotations_of(method):
    """Those of the parameters that need an argument."""
    _, *parameters = inspect.signature(method).parameters.values()
    return [
        str(parameter.annotation)
        for parameter in parameters
        if parameter.default is parameter.empty
    ]


class Flailing:
    """Calls the methods of one function's objects, and goes on whatever it is told.

    Each seed keeps to a few methods, and most arguments are of the kind that is asked for. So most
    edits are made, and a mistake that takes several of them in a row is soon come upon.
    """

    def __init__(self, function, seed):
        self.function, self.dice = function, random.Random(seed)
        operands = [
            value for instruction in function.instructions for value in instruction.operands
        ]
        parts = (function.arguments, function.blocks, function.instructions, operands)
        values = dict.fromkeys(value for part in parts for value in part)
        self.values = [function, *(value for value in values if not isinstance(value, Function))]
        self.callees = [value for value in values if isinstance(value, Function)]
        self.methods = [
            (kind, name)
            for kind, count in ((Instruction, 4), (Block, 1), (Function, 1), (Builder, 2))
            for name in self.dice.sample(members_of(kind)[1], self.dice.randint(0, count))
            if (kind, name) != (Function, "erase")
        ] or [(Value, "replace_uses_with")]

    def any_of(self, kinds):
        return self.dice.choice([value for value in self.values if isinstance(value, kinds)])

    def argument(self, annotation):
        if self.dice.random() < 0.1:
            return self.dice.choice(self.dice.choice([self.values + self.callees, PLAIN]))
        if kinds := tuple(kind for name, kind in KINDS.items() if name in annotation):
            return self.any_of(kinds)
        return self.dice.randrange(3) if annotation == "int" else self.dice.choice(PLAIN)

    def edit(self):
        kind, name = self.dice.choice(self.methods)
        if kind is Builder:
            place = self.any_of((Instruction, Block))
            target = Builder(place) if isinstance(place, Block) else Builder(before=place)
        else:
            target = self.any_of(kind)
        if isinstance(method := getattr(kind, name), property):
            setattr(target, name, self.dice.choice(PLAIN))
        elif isinstance(
            result := method(target, *map(self.argument, annotations_of(method))), Value
        ):
            self.values.append(result)

    def questions(self):
        """Every query of every value, and what tidies up."""
        yield self.function.erase_unreachable_blocks
        for value in self.values:
            for name in members_of(type(value))[0]:
                yield functools.partial(getattr, value, name)
            if isinstance(value, Instruction | Argument):
                yield functools.partial(self.function.alias, value, self.any_of(Value))

    def run(self):
        for _ in range(2):
            edits = [self.edit] * self.dice.choice([5, 20, 60])
            for call in [*edits, *self.questions()]:
                with contextlib.suppress(*MISTAKES):
                    call()


def with_copies(program, seeds):
    """The program with a copy of its first function, @seed.N, for each seed."""
    function = re.search(r"(?ms)^define [^@]*@([\w.]+)\(.*?^}", program.ir)
    copies = (function[0].replace(f"@{function[1]}(", f"@seed.{seed}(", 1) for seed in seeds)
    return px.from_source("\n".join([program.ir, *copies]))


@px.module_pass
def flail(module):
    for function in module.functions:
        if function.name.startswith("seed."):
            print(function.name)
            Flailing(function, function.name).run()


@pytest.mark.parametrize("batch", in_matrix_except(range(30), [0]))
@pytest.mark.parametrize("name", PROGRAMS)
def test_no_sequence_of_calls_crashes(name, batch):
    count = {"phi": 140, "memory": 50}.get(name, 10)
    program = with_copies(PROGRAMS[name](), range(batch * count, (batch + 1) * count))
    with pytest.raises(px.RunError, match="left IR that is not valid") as caught:
        px.run(program, [flail], limits=px.Limits(seconds=600))
    assert len(caught.value.output.splitlines()) == count


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.matrix) for n in range(1, 20))]
)
def test_nor_with_debug_records(seed):
    @px.module_pass
    def flail_at_all(module):
        for function in module.functions:
            Flailing(function, f"{seed} {function.name}").run()

    program = px.load(CASES / "blocked.c", args=["-g"])
    with pytest.raises(px.RunError, match="left IR that is not valid"):
        px.run(program, ["mem2reg", flail_at_all])


def test_a_checkpoint_may_find_the_ir_invalid():
    @px.function_pass
    def reroute(function):
        entry, a, b, merge = function.blocks
        phi, old = merge.instructions[0], entry.terminator
        new = Builder(before=old).branch(a)
        function.checkpoint("two terminators")
        phi.remove_incoming(b)
        function.checkpoint("an entry short")
        old.replace_with(new)
        b.erase()
        function.checkpoint("valid")

    step = px.run(case("moved-phi.ll"), [reroute])[0]
    inside = step.inside()
    assert [rewrite.name for rewrite in inside] == ["two terminators", "an entry short", "valid"]
    assert inside.final.text("f") == step.after.text("f")
