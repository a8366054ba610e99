"""Optimisation remarks: what passes say that they did, did not do, and found."""

from typing import NamedTuple


class RemarkArgument(NamedTuple):
    """One named part of a remark's message, such as a callee. See `schema.RemarkArgumentRow`."""

    key: str
    value: str
    file: str
    line: int
    column: int


class Remark(NamedTuple):
    """An optimisation remark, and the step that made it. See `schema.RemarkRow`."""

    # None for a remark of another LLVM's that cannot be tied to one step for certain.
    step: int | None
    kind: str
    function: str
    line: int
    message: str
    file: str
    column: int
    identifier: str
    hotness: int | None
    arguments: tuple[RemarkArgument, ...]

    @property
    def named(self) -> dict[str, str]:
        """The values of the remark's arguments, by their keys."""
        return {argument.key: argument.value for argument in self.arguments}


class PassRemark(NamedTuple):
    """A remark, and the name of the pass that made it."""

    pass_name: str
    remark: Remark
