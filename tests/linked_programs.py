"""Small programs of several files, and how to hold traces against their real links."""

import re

from compilers import clang_words, output_of
from oracles import tool

ROUNDS = "".join(
    f"  h = (h ^ p[{n}]) * {31 + 2 * n}u; h ^= h >> {3 + n % 13};\n" for n in range(20)
)
# digest has 120 instructions, which is over ThinLTO's limit. Both files have a static `mix`.
C_FILES = {
    "main.c": """\
int printf(const char *, ...);
unsigned digest(const unsigned *, unsigned), tiny(unsigned), counted(unsigned);
unsigned kept(unsigned), total(const unsigned *, int);
unsigned data[20];
__attribute__((noinline)) static unsigned mix(unsigned x) { return x ^ (x >> 7); }
int main(int argc, char **argv) {
  data[argc] = mix(argc);
  unsigned h = tiny(digest(data, argc)) + counted(argc) + kept(argc);
  printf("%u %u\\n", h, total(data, argc + 9) + digest(data, h));
  return 0;
}
""",
    "lib.c": f"""\
static unsigned calls;
__attribute__((noinline)) static unsigned mix(unsigned x) {{ return x * 5 + calls++; }}
unsigned digest(const unsigned *p, unsigned h) {{
{ROUNDS}  return h;
}}
unsigned tiny(unsigned x) {{ return x * 3 + 1; }}
unsigned counted(unsigned x) {{ return mix(x) + mix(x + 1); }}
__attribute__((noinline)) unsigned kept(unsigned x) {{ return x / 7; }}
unsigned total(const unsigned *p, int n) {{
  unsigned sum = 0;
  for (int i = 0; i < n; i++) sum += p[i];
  return sum;
}}
unsigned unused(unsigned x) {{ return x - 1; }}
""",
}
CXX_FILES = {
    "shape.h": """\
struct Shape {
  virtual ~Shape() {}
  virtual int area() const = 0;
};
struct Failure { int code; };
template <class T> __attribute__((noinline)) T twice(T x) { return x + x; }
Shape *make(int side);
int checked(int);
""",
    "main.cpp": """\
#include "shape.h"
int main(int argc, char **) {
  Shape *shape = make(argc);
  int area = twice(shape->area());
  delete shape;
  try { return checked(area); } catch (Failure &failure) { return failure.code; }
}
""",
    "shape.cpp": """\
#include "shape.h"
namespace {
struct Square : Shape {
  int side;
  Square(int side) : side(side) {}
  int area() const override { return side * side; }
};
}
Shape *make(int side) { return new Square(twice(side)); }
int checked(int x) { if (x > 1000) throw Failure{x}; return x - 8; }
""",
}
_PROMOTED = re.compile(r"\.llvm\.\d+")


def link_words(*arguments):
    """Returns a command of clang 22 that links with lld 22."""
    return clang_words("-fuse-ld=lld", f"--ld-path={tool('ld.lld')}", *arguments)


def disassembly_of(program, names=None):
    """Returns each function's instructions in a linked program, with symbols for addresses.

    With `names`, it has only those functions.
    """
    printed = output_of("objdump", "-d", "-j.text", "--no-addresses", "--no-show-raw-insn", program)
    printed = re.sub(r"-?0x\w+\(%rip\)", "(%rip)", _PROMOTED.sub("", printed))
    # A static program's data lies from 2 MB on.
    printed = re.sub(r"\b0x2[0-9a-f]{5}\b", "ADDRESS", printed)
    # The assembler pads with other no-ops than a back end does. Jumps still show their length.
    printed = re.sub(r"\t(.*\bnop.*|xchg +%ax,%ax|int3)\n", "", printed)
    functions = re.findall(r"^<(.*)>:\n((?:\t.*\n)+)", printed, re.MULTILINE)
    assert functions
    return sorted(function for function in functions if names is None or function[0] in names)


def program_of(traces, folder, *link_command):
    """Assembles the traces' code, links that with no passes, and returns the program's path."""
    paths = []
    for number, trace in enumerate(traces):
        paths.append(folder / f"traced{number}.s")
        # A promoted name ends in a hash of its file's bitcode, which has names and lines here.
        paths[-1].write_text(_PROMOTED.sub(".llvm.0", trace.assembly))
    output_of(*link_command, *paths, "-o", folder / "traced")
    return folder / "traced"


def step_named(trace, name):
    """Returns the only step of a name."""
    [step] = (step for step in trace if step.name == name)
    return step


def rows_of(imports):
    """Returns each row of `trace.imports` by its callee."""
    return {row["callee"]: row for row in imports.to_dict("records")}
