"""Answers what `_matching` asks as it takes in a dump. See native/matching/Host.h."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from passexplorer.ir import machine
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.tasks.progress import tick


@dataclass
class Host:
    """The callbacks that `_matching` uses as it reads a dump.

    `string` returns a string's index in the trace, and `entity` returns a called global's id.
    """

    string: Callable[[str], int]
    entity: Callable[[str], int]

    operand = staticmethod(spelling_of)
    machine_opcode = staticmethod(functools.lru_cache(2**14)(machine.opcode_of))
    tick = staticmethod(tick)

    def name(self, operand: str) -> int:
        """The index in the string table of an operand's name, such as `x` for `%x`."""
        return self.string(name_of(operand))

    def callee(self, operand: str) -> int:
        """The id of the global that an operand such as `@f` names."""
        return self.entity(name_of(operand))
