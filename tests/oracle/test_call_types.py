"""Arguments and results of `call` follow the source's types, or else what the IR does."""

import re

import numpy as np
import pytest

import passexplorer as px

C = """
#include <stddef.h>
#include <stdint.h>
#include <string.h>
struct pair { int a, b; };
struct item { char tag; double weight; int counts[2]; };
struct point { double x, y; };
struct meters { unsigned value; };
struct big { long v[4]; };
struct node { int value; struct node *next; };
int sum(const int *a, int n) { int s = 0; while (n--) s += *a++; return s; }
float first(const float *a) { return *a; }
void set(unsigned *a) { *a = 4000000000u; }
unsigned same(unsigned x) { return x; }
uint64_t wide(uint64_t x) { return x; }
_BitInt(37) odd_width(_BitInt(37) x) { return x - 1; }
int identity(int x) { return x; }
float narrow(float x) { return x; }
_Bool flip(_Bool b) { return !b; }
int code(char c) { return c; }
size_t length(const char *s) { return strlen(s); }
int wide_letter(const wchar_t *s) { return s[1]; }
void shout(char *s) { *s -= 32; }
int first_byte(const void *p) { return *(const unsigned char *)p; }
int first_int(const void *p) { return *(const int *)p; }
int add_pair(struct pair p) { return p.a + p.b; }
struct pair make_pair(int a) { return (struct pair){a, a}; }
int second(const struct pair *p) { return p->b; }
double weigh(const struct item *p) { return p[1].weight * p[1].counts[1]; }
double cross(struct point p) { return p.x - p.y; }
struct meters twice(struct meters m) { return (struct meters){2 * m.value}; }
long last(struct big b) { return b.v[3]; }
struct big make_big(long x) { return (struct big){{x, x, x, x + 1}}; }
int corner(int (*rows)[3]) { return rows[1][2]; }
int head(const struct node *n) { return n->value; }
int rows(int **m) { return m[0][0]; }
int apply(int (*f)(int)) { return f ? f(1) : 0; }
"""
INTS = np.arange(10, dtype=np.int32)
ITEM = np.dtype([("tag", "i1"), ("weight", "f8"), ("counts", "i4", 2)], align=True)
ITEMS = np.array([(0, 0, (0, 0)), (1, 2.5, (3, 4))], ITEM)
NODE = np.dtype([("value", "i4"), ("next", "u8")], align=True)


@pytest.fixture(scope="module")
def trace():
    return px.run(px.from_source(C, "c", args=["-fsigned-char"]))


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (("sum", INTS, 10), 45),
        (("sum", INTS.astype(np.uint32), 10), 45),
        (("same", 4_000_000_000), 4_000_000_000),
        (("wide", 2**64 - 1), 2**64 - 1),
        (("identity", -(2**31)), -(2**31)),
        (("odd_width", -5), -6),
        (("narrow", 3), 3.0),
        (("flip", np.False_), True),
        (("code", "a"), 97),
        (("code", b"\xff"), -1),
        (("length", "héllo"), 6),
        (("length", b"a\0b"), 1),
        (("wide_letter", "a€"), 0x20AC),
        (("first_byte", np.array([258])), 2),
        (("second", INTS), 1),
        (("weigh", ITEMS), 10.0),
        (("weigh", ITEMS.view(np.uint8)), 10.0),
        (("cross", 5.0, 2.0), 3.0),
        (("twice", 2_000_000_000), 4_000_000_000),
        (("last", np.arange(4)), 3),
        (("corner", INTS[:6].reshape(2, 3)), 5),
        (("head", np.array([(7, 0)], NODE)), 7),
        (("apply", None), 0),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_what_fits_the_sources_types_is_taken(trace, call, result):
    returned = trace.final.call(*call)
    assert (returned, type(returned)) == (result, type(result))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("sum", np.arange(10), 10), "const int *, so it takes an array of np.int32, not an array"),
        (("sum", INTS.astype(np.float32), 10), "np.int32"),
        (("sum", np.array([2**31], np.uint32), 1), "np.int32"),
        (("sum", "text", 1), "np.int32, not a str"),
        (("first", np.ones(1)), "np.float32"),
        (("set", INTS.copy()), "np.uint32"),
        (("identity", 3_000_000_000), "from -2,147,483,648 to 2,147,483,647"),
        (("identity", 2.0), "an integer"),
        (("identity", "a"), "an integer"),
        (("same", -1), "from 0 to 4,294,967,295"),
        (("narrow", 1e300), "a number that fits"),
        (("flip", 2), "True or False"),
        (("code", 200), "from -128 to 127"),
        (("length", INTS), "a str or bytes"),
        (("shout", "text"), "bytearray"),
        (("first_int", np.ones(1)), "read or written as i32"),
        (("add_pair", 1), "passed by value"),
        (("make_pair", 1), "returns pair by value"),
        (("weigh", np.ones(6)), "'offsets': [0, 8, 16], 'itemsize': 24"),
        (("weigh", np.zeros(2, [("t", "i1"), ("w", "f8"), ("c", "i4", 2)])), "'itemsize': 24"),
        (("last", np.arange(3)), "at least 32 bytes"),
        (("head", np.array([(7, 8)], NODE)), "holds pointers"),
        (("rows", np.ones((2, 2), np.int64)), "holds pointers"),
        (("apply", INTS), "pointer to a function"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_what_cannot_be_right_is_refused_with_what_to_pass(trace, call, words):
    with pytest.raises(px.InputError, match=re.escape(words)):
        trace.final.call(*call)


def test_a_large_struct_is_returned_in_an_array_and_a_bytearray_is_written(trace):
    trace.final.call("make_big", result := np.zeros(4, np.int64), 5)
    trace.final.call("shout", text := bytearray(b"hi"))
    assert (result.tolist(), text) == ([5, 5, 5, 6], b"Hi")


def test_a_parameter_that_a_pass_drops_leaves_the_others_their_types():
    source = """__attribute__((noinline)) static unsigned g(int unused, unsigned x) { return x; }
    unsigned f(unsigned x) { return g(1, x); }"""
    final = px.run(px.from_source(source, "c"), "mem2reg,deadargelim").final
    assert final.call("g", 2**32 - 1) == 2**32 - 1
    with pytest.raises(px.InputError, match="unsigned int"):
        final.call("g", -1)


def test_cpp():
    source = """
    struct Base { float scale; };
    struct Box : Base { static int made; unsigned size; unsigned area() const; };
    unsigned Box::area() const { return size * size; }
    enum class Level : unsigned char { low, high };
    void raise(unsigned &x, Level by) { x += (unsigned)by; }"""
    final = px.run(px.from_source(source, "c++")).final
    box = np.array([(1, 60_000)], [("scale", "f4"), ("size", "u4")])
    assert final.call("Box::area", box) == 3_600_000_000
    final.call("raise", x := np.ones(1, np.uint32), 200)
    assert x[0] == 201
    for wrong, words in ((None, "never null"), (x[:0].copy(), "at least 4"), (INTS, "uint32")):
        with pytest.raises(px.InputError, match=words):
            final.call("raise", wrong, 1)


def test_rust():
    source = """
    pub enum Side { Left, Middle, Right }
    pub fn total(a: &[u32], text: &str) -> u32 { a.iter().sum::<u32>() + text.len() as u32 }
    pub fn fill(a: &mut [f32], x: f32) { a.fill(x) }
    pub fn code(c: char, side: Side) -> u32 { c as u32 + side as u32 }
    pub fn maybe(x: u8) -> Option<bool> { if x > 1 { None } else { Some(x == 1) } }"""
    final = px.run(px.from_source(source, "rust")).final
    large = np.array([3_000_000_000, 1], np.uint32)
    assert final.call("total", large, "é") == 3_000_000_003
    assert final.call("total", large, 1, b"abc", 3) == 3_000_000_003
    final.call("fill", floats := np.zeros(3, np.float32), 2)
    assert (floats.tolist(), final.call("code", "€", 2)) == ([2, 2, 2], 0x20AE)
    for call, words in [
        (("total", np.arange(2), ""), r"&\[u32\], so it takes an array of np.uint32"),
        (("total", large, 3, "", 0), "of 2 elements"),
        (("total", large, b"\xff"), "UTF-8"),
        (("code", "a", 3), "from 0 to 2"),
        (("maybe", 1), "Option<bool> by value"),
    ]:
        with pytest.raises(px.InputError, match=words):
            final.call(*call)


UNTYPED = """
static int at(const int *p, int i) { return p[i]; }
int sum(const int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += at(a, i); return s; }
void copy(float *to, const float *from) { *to = *from; }
struct item { char tag; double weight; int counts[2]; };
double weigh(const struct item *p, int i) { return p[i].tag * p[i].weight * p[i].counts[1]; }
unsigned long strlen(const char *);
long length(const char *s) { return strlen(s); }
"""


@pytest.mark.parametrize("pipeline", ["verify", "default<O3>"])
@pytest.mark.parametrize("aliasing", ["-fstrict-aliasing", "-fno-strict-aliasing"])
def test_without_types_a_pointer_is_what_the_ir_does_with_it(pipeline, aliasing):
    module = px.run(px.from_source(UNTYPED, "c", args=["-g0", aliasing]), pipeline).final.module
    call = px.run(px.from_source(module), []).final.call
    assert (call("sum", INTS, 10), call("weigh", ITEMS, 1), call("length", "abc")) == (45, 10, 3)
    call("copy", copied := np.zeros(1, np.float32), np.ones(1, np.float32))
    assert copied[0] == 1
    for wrong, words in [
        (("sum", np.arange(10), 10), "np.int32"),
        (("sum", INTS, 3_000_000_000), "signed"),
        (("copy", np.zeros(1), np.ones(1)), "np.float32"),
        (("weigh", np.ones(6), 1), "double at byte 8"),
        (("length", INTS), "np.int8"),
    ]:
        with pytest.raises(px.InputError, match=words):
            call(*wrong)


@pytest.mark.parametrize(
    ("name", "call", "words"),
    [
        ("unroll", ("many", np.arange(10), 10), "np.int32"),
        ("vec", ("sum", np.ones(4), 4), "np.float32"),
        ("licm", ("hoist", np.zeros(4, np.float32), 4, 1, 1), "np.int32"),
        ("ssa", ("collatz", 3_000_000_000), "2,147,483,647"),
        ("inline", ("f", 3_000_000_000), "2,147,483,647"),
    ],
)
def test_the_examples_need_no_compiler_to_refuse_a_wrong_type(name, call, words):
    with pytest.raises(px.InputError, match=words):
        px.run(px.example(name)).final.call(*call)


def test_ir_whose_data_layout_gives_other_offsets_than_this_machines_is_not_called():
    ir = """define i64 @f() {
      %field = getelementptr { i32, i64 }, ptr null, i32 0, i32 1
      %offset = ptrtoint ptr %field to i64
      ret i64 %offset
    }"""
    with pytest.raises(px.InputError, match="target datalayout") as refusal:
        px.run(px.from_source(ir), "instcombine").final.call("f")
    line = str(refusal.value).split("`")[1]
    trace = px.run(px.from_source(f"{line}\n{ir}"), "instcombine")
    assert trace.initial.call("f") == trace.final.call("f") == 8
    narrow = px.run(px.from_source(f'target datalayout = "e-p:32:32-i64:64"\n{ir}'), [])
    with pytest.raises(px.InputError, match="pointers have 64 bits"):
        narrow.final.call("f")


@pytest.mark.parametrize(
    ("calls", "words"),
    [("g(x, 3)", r"ipsccp \(step \d+\) rewrote it"), ("g(x, 1) + g(x, 2) + g(x, x & 3)", "3")],
)
def test_a_static_function_is_not_called_with_what_a_pass_has_ruled_out(calls, words):
    source = f"""__attribute__((noinline)) static int g(int x, int k) {{ return k > 4 ? 0 : x*k; }}
    int f(int x) {{ return {calls}; }}"""
    trace = px.run(px.from_source(source, "c"), "function(mem2reg),ipsccp")
    table = trace.evaluate("g", 7, 5)
    assert list(table["result"].dropna()) == [0, 0]
    assert table["error"].notna().tolist() == [False, False, True]
    with pytest.raises(px.InputError, match=words):
        trace.final.call("g", 7, 5)
    assert trace.final.call("f", 1) == trace.initial.call("f", 1)
