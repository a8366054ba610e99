"""The arrays of `call`: both their ends are guarded, and views of one array alias."""

import numpy as np
import pytest

import passexplorer as px

SOURCE = """
#include <stdio.h>
#include <string.h>
int get(const int *a, long i) { return a[i]; }
void put(int *a, long i) { a[i] = 1; }
void fill(int *a, int n) { puts("filling"); for (int i = 0; i < n; i++) a[i] = i; }
void clear(int *a, int n) { memset(a, 0, n * sizeof *a); }
int bump(int *a, long i) { return __atomic_fetch_add(a + i, 1, __ATOMIC_SEQ_CST); }
long length(const char *s) { return strlen(s); }
void greet(char *s, int at) { sprintf(s + at, "%d", 1000 + at); }
int crash(const int *a, int *null) { return *a + *null; }
void carry(int *to, const int *from, int n) { for (int i = 0; i < n; i++) to[i] = from[i] + 1; }
long distance(const int *begin, const int *end) { return end - begin; }
void set_byte(const int *whole, unsigned char *byte, int *seen) { *byte = 1; *seen = *whole; }
"""


@pytest.fixture(scope="module")
def final():
    return px.run(px.from_source(SOURCE, "c")).final


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("get", 5), r"get read past the end of argument 1 \(a\), at index 5. That has 5 elements"),
        (("get", -1), "read before the start of argument 1 .*, at index -1"),
        (("get", 10_000_000), "at index 10,000,000"),
        (("put", 5), "wrote past the end"),
        (("put", -1), "wrote before the start"),
        (("fill", 1000), "wrote past the end of argument 1 .*, at index 5"),
        (("clear", 6), "wrote past the end of argument 1 .*, at index 5"),
        (("bump", 5), "wrote past the end"),
    ],
    ids=str,
)
def test_one_element_outside_is_an_error_and_nothing_is_written(final, call, words):
    array = np.full(5, 7, np.int32)
    with pytest.raises(px.RunError, match=words):
        final.call(call[0], array, call[1])
    assert array.tolist() == [7] * 5


def test_the_first_and_the_last_element_are_inside(final):
    final.call("fill", array := np.zeros(37, np.int32), 37)
    final.call("clear", array[:0].copy(), 0)
    assert (final.call("get", array, 0), final.call("get", array, 36)) == (0, 36)


def test_a_library_is_held_to_the_ends_too(final):
    with pytest.raises(px.RunError, match=r"went past the end of argument 1 .*it called"):
        final.call("length", bytearray(b"no end"))
    for at, side in ((1, "past the end"), (-1, "before the start")):
        with pytest.raises(px.RunError, match=f"wrote {side}"):
            final.call("greet", bytearray(5), at)
    final.call("greet", text := bytearray(5), 0)
    assert text == b"1000\0"


def test_another_crash_is_not_blamed_on_the_arrays(final):
    with pytest.raises(px.RunError, match="crash crashed with SIGSEGV"):
        final.call("crash", np.zeros(1, np.int32), None)


def test_only_the_lanes_that_a_mask_leaves_on_are_checked():
    ir = """define i32 @f(ptr %a, i4 %lanes) {
      %mask = bitcast i4 %lanes to <4 x i1>
      %v = call <4 x i32> @llvm.masked.load(ptr align 4 %a, <4 x i1> %mask,
                                            <4 x i32> zeroinitializer)
      %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %v)
      ret i32 %sum
    }"""
    final, array = px.run(px.from_source(ir), []).final, np.ones(3, np.int32)
    assert final.call("f", array, 0b0111) == 3
    with pytest.raises(px.RunError, match="at index 3"):
        final.call("f", array, 0b1000)


def test_evaluate_marks_each_step_that_overruns_and_keeps_its_output():
    table = px.run(px.from_source(SOURCE, "c"), ["sroa"]).evaluate("fill", np.zeros(4, np.int32), 5)
    assert table["error"].str.contains("wrote past the end").all()
    assert set(table["output"]) == {"filling\n"}


def test_views_of_one_array_alias_as_they_do_in_numpy(final):
    array = np.zeros(40, np.int32)
    source = array[:-1]
    source.flags.writeable = False
    final.call("carry", array[1:], source, 39)
    assert array.tolist() == list(range(40))
    assert final.call("distance", array[3:5], array[30:]) == 27
    final.call("set_byte", array[1:], array.view(np.uint8)[5:], seen := np.zeros(1, np.int32))
    assert seen[0] == array[1] == 257


def test_a_view_is_guarded_at_its_own_ends(final):
    array = np.zeros(10, np.int32)
    with pytest.raises(px.RunError, match="past the end of argument 1"):
        final.call("carry", array[:2], array[5:], 3)
    with pytest.raises(px.InputError, match="where an empty view starts"):
        final.call("distance", array, array[10:])
