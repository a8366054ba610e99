"""The names of functions as a sentence about a step gives them."""

import pytest

from passexplorer.ir.source_names import plain_name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("std::vector<int, std::allocator<int>>::size", "std::vector::size"),
        ("core::slice::<impl [T]>::iter_mut", "core::slice::iter_mut"),
        ("<alloc::vec::Vec<u32> as SpecFromIter<u32>>::from_iter", "from_iter"),
        ("core::mem::swap::<u32>", "core::mem::swap"),
    ],
)
def test_a_plain_name_has_no_empty_part(name, expected):
    assert plain_name(name) == expected
