"""Whole functions, run by the table of operations and by the JIT."""

import random

import pytest
from matrix import in_matrix
from meanings import run

import passexplorer as px
from passexplorer.validation import terms

TYPES = ("unsigned char", "signed char", "unsigned short", "short", "unsigned", "unsigned long")
PRELUDE = """
#include <string.h>
typedef unsigned lanes __attribute__((vector_size(16)));
struct record { unsigned char tag; unsigned short half[3]; unsigned long wide; unsigned bits : 5; };
static const short table[8] = {3, -1, 4, -1, 5, -9, 2, 6};
static const char *const words[2] = {"left", "right"};
"""


class RandomProgram:
    """Writes a C function that has no undefined behaviour, whatever its three arguments are."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def value(self, depth=2):
        if depth == 0:
            return self.random.choice(("a", "b", "c", "sum", f"{self.random.randrange(300)}u"))
        x, y, z = (self.value(depth - 1) for _ in range(3))
        return self.random.choice(
            (
                f"({x} {self.random.choice('+-*&|^')} {y})",
                f"({x} {self.random.choice('/%')} ({y} | 1))",
                f"(unsigned)((int){x} {self.random.choice('/%')} (int)(({y} & 255) + 1))",
                f"({x} {self.random.choice(('<<', '>>'))} ({y} & 31))",
                f"(unsigned)((int){x} >> ({y} & 31))",
                f"((int){x} < (int){y} ? {z} : {x})",
                f"({x} > {y} ? {y} : {x})",
                f"(unsigned)({self.random.choice(TYPES)}){x}",
                f"cells[{x} & 15]",
                f"(unsigned)table[{x} & 7]",
                f"(unsigned)words[{x} & 1][{y} & 3]",
                f"(unsigned)((unsigned char *)cells)[{x} & 63]",
                f"(unsigned)(first.half[{x} % 3] + second.bits + (second.wide >> 20))",
                f"(unsigned)__builtin_{self.random.choice(('popcount', 'clz', 'ctz'))}({x} | 64)",
                f"__builtin_rotateleft32(__builtin_bswap32({x}), {y})",
                f"(unsigned)(int)((float)({x} & 1023) / 7.0f * (double)({y} & 63))",
                "((unsigned)(cursor - cells) + *cursor)",
                f"vector[{x} & 3]",
            )
        )

    def statement(self, depth):
        x, y = self.value(), self.value(1)
        simple = (
            f"sum = sum * 31 + {x};",
            f"{self.random.choice('abc')} ^= {x};",
            f"cells[{y} & 15] = {x};",
            f"((unsigned char *)cells)[{y} & 63] = {x};",
            f"first.half[{y} % 3] = {x}; first.bits = {y}; first.wide += 1234567ul * {y};",
            "second = first;",
            f"memmove(cells + ({y} & 3), cells + 2, 4 * ({x} & 7));",
            f"memset(cells + 8, {x}, {y} & 31);",
            f"cursor = {y} & 1 ? cells + ({x} & 15) : cursor;",
            f"vector = __builtin_shufflevector(vector, vector + {y}, 5, 0, 7, 2) ^ {x};",
        )
        if depth == 0 or self.random.random() < 0.6:
            return self.random.choice(simple)
        first, second = (self.statement(depth - 1) + self.statement(0) for _ in range(2))
        return self.random.choice(
            (
                f"if ({x} & 4) {{ {first} }} else {{ {second} }}",
                f"for (unsigned i = {y} & 7; i < 8; i++) {{ sum += cells[i]; {first} }}",
                f"switch ({y} & 3) {{ case 0: {first} case 2: {second} break; default: sum++; }}",
            )
        )

    def function(self, name):
        return f"""
unsigned {name}(unsigned a, unsigned b, unsigned c) {{
  unsigned sum = 1, cells[16], *cursor = cells;
  struct record first = {{1, {{2, 3, 4}}, 5, 6}}, second = {{0}};
  lanes vector = {{a, b, c, 7}};
  for (int i = 0; i < 16; i++) cells[i] = a + i * b;
  {" ".join(self.statement(2) for _ in range(5))}
  for (int i = 0; i < 16; i++) sum = sum * 3 + cells[i];
  return sum + a + second.half[1] + vector[1] + *cursor;
}}"""


@pytest.mark.parametrize("seeds", [range(3), in_matrix(range(3, 60))], ids=str)
@pytest.mark.parametrize("pipeline", ["verify", "default<O2>"])
def test_a_seeded_program_returns_what_it_does_in_the_jit(pipeline, seeds):
    source = PRELUDE + "".join(RandomProgram(seed).function(f"f{seed}") for seed in seeds)
    final = px.run(px.from_source(source, "c", args=["-g0"]), pipeline).final
    for seed in seeds:
        generator = random.Random(seed)
        for bits in (4, 31):
            arguments = [generator.getrandbits(bits) for _ in range(3)]
            ours = run(final.module, f"@f{seed}", arguments)
            assert (ours.ending, ours.reason) == ("returns", ""), (seed, arguments)
            (result,) = ours.returned
            assert result.poison is terms.FALSE
            assert result.bits.value == final.call(f"f{seed}", *arguments) % 2**32, (
                seed,
                arguments,
            )


# An intrinsic, the types of its operands, and that of its result.
X86 = [
    *((f"sse2.{op}.w", "8 x i16", "8 x i16") for op in ("psll", "psrl", "psra", "pavg", "pmulh")),
    *((f"ssse3.{op}.128", "8 x i16", "8 x i16") for op in ("phadd.sw", "phsub.w", "psign.w")),
    ("sse2.pmulhu.w", "8 x i16", "8 x i16"),
    ("sse2.packssdw.128", "4 x i32", "8 x i16"),
    ("sse2.packuswb.128", "8 x i16", "16 x i8"),
    ("sse2.pmadd.wd", "8 x i16", "4 x i32"),
    ("ssse3.pmadd.ub.sw.128", "16 x i8", "8 x i16"),
]


@pytest.mark.parametrize(("name", "given", "result"), [in_matrix(*row) for row in X86])
def test_an_intrinsic_of_sse_gives_what_the_machine_does(name, given, result):
    text = f"""
target triple = "x86_64-unknown-linux-gnu"
define i64 @f(i64 %a, i64 %b, i64 %half) "target-features"="+ssse3" {{
  %low = insertelement <2 x i64> poison, i64 %a, i32 0
  %first = insertelement <2 x i64> %low, i64 %b, i32 1
  %second = shufflevector <2 x i64> %first, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %x = bitcast <2 x i64> %first to <{given}>
  %y = bitcast <2 x i64> %second to <{given}>
  %lanes = call <{result}> @llvm.x86.{name}(<{given}> %x, <{given}> %y)
  %halves = bitcast <{result}> %lanes to <2 x i64>
  %r = extractelement <2 x i64> %halves, i64 %half
  ret i64 %r
}}"""
    final = px.run(px.from_source(text), "verify").final
    generator = random.Random(name)
    for turn in range(8):
        arguments = [
            generator.getrandbits(63),
            generator.getrandbits(63 if turn < 4 else 4),
            turn % 2,
        ]
        (ours,) = run(final.module, "@f", arguments).returned
        assert ours.bits.value == final.call("f", *arguments) % 2**64, arguments
