"""Divides the cases of a wide comparison between `make test` and `make matrix`."""

import pytest


def in_matrix(*values):
    """Returns one case for `parametrize`, which only `make matrix` runs."""
    return pytest.param(*values, marks=pytest.mark.matrix)


def in_matrix_except(cases, representatives):
    """Returns the cases for `parametrize`: `make test` runs the representatives, and no others.

    Each case is the value of a single parameter.
    """
    assert all(case in cases for case in representatives), "A representative is not a case."
    return [case if case in representatives else in_matrix(case) for case in cases]
