"""The frozen parts of a module: operands, instructions, blocks, functions and variables."""

import enum
import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

from passexplorer.ir.model.layout import VOID, TypeModel

# Each attribute's argument by its name, as in {"align": "4", "noundef": "", '"key"': '"value"'}.
Attributes = Mapping[str, str]


class Form(enum.Enum):
    """The ways in which an operand can be written."""

    LOCAL = enum.auto()
    GLOBAL = enum.auto()
    NUMBER = enum.auto()
    ZERO = enum.auto()
    UNDEF = enum.auto()
    POISON = enum.auto()
    AGGREGATE = enum.auto()
    OPERATION = enum.auto()
    # Inline assembly, metadata, a block's address, and so on.
    OTHER = enum.auto()


@dataclass(frozen=True, eq=False, slots=True)
class Expression:
    """An operand. `text` is how it is written, which for a local or a global is its name."""

    form: Form
    type: TypeModel
    text: str
    number: int = 0  # an integer's value, or a float's bit pattern
    members: tuple["Expression", ...] = ()
    operation: "InstructionModel | None" = None


@dataclass(frozen=True, eq=False)
class CallModel:
    """What a call or an invoke has besides its arguments, which are its operands."""

    callee: Expression
    result_attributes: Attributes
    argument_attributes: tuple[Attributes, ...]
    attributes: Attributes
    convention: str
    bundles: tuple[tuple[str, tuple[Expression, ...]], ...]
    # The types of the parameters as written, if the call has variable arguments, or else "".
    variadic_type: str


@dataclass(frozen=True, eq=False)
class InstructionModel:
    """An instruction, or the operation of a constant expression."""

    opcode: str
    type: TypeModel = VOID
    operands: tuple[Expression, ...] = ()
    name: str = ""  # as in "%x"
    # All its other words, such as "nsw", "slt", "volatile" and "tail".
    flags: frozenset[str] = frozenset()
    # Where a terminator may go, as written: a switch's default first. A phi's incoming blocks.
    labels: tuple[str, ...] = ()
    # What an alloca holds, or what a getelementptr steps over.
    element_type: TypeModel = VOID
    indices: tuple[int, ...] = ()
    align: int = 0
    call: CallModel | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)  # as in {"tbaa": "!5"}
    text: str = ""
    line: int = 0  # in the module's text, counted from 0

    @functools.cached_property
    def all_operands(self) -> tuple[Expression, ...]:
        """Its operands, and also a call's callee and what is in its bundles."""
        if not self.call:
            return self.operands
        bundled = (operand for _, operands in self.call.bundles for operand in operands)
        return (*self.operands, self.call.callee, *bundled)

    @functools.cached_property
    def uses(self) -> tuple[str, ...]:
        """The names of the arguments and instructions that it uses."""
        return tuple(operand.text for operand in self.all_operands if operand.form is Form.LOCAL)

    @property
    def callee_name(self) -> str:
        """The name of the function that it calls directly, as in "@f", or ""."""
        if self.call and self.call.callee.form is Form.GLOBAL:
            return self.call.callee.text
        return ""


@dataclass(frozen=True, eq=False)
class BlockModel:
    """A basic block. `instructions` are those between its phis and its terminator."""

    label: str  # as in "%entry"
    phis: tuple[InstructionModel, ...]
    instructions: tuple[InstructionModel, ...]
    terminator: InstructionModel

    @functools.cached_property
    def successors(self) -> tuple[str, ...]:
        """The labels of the blocks that may come next, each once."""
        return tuple(dict.fromkeys(self.terminator.labels))

    @property
    def all_instructions(self) -> tuple[InstructionModel, ...]:
        """Its phis, its other instructions and its terminator."""
        return (*self.phis, *self.instructions, self.terminator)


@dataclass(frozen=True, eq=False)
class ParameterModel:
    """One of a function's parameters. That of a declaration has no name."""

    name: str
    type: TypeModel
    attributes: Attributes


@dataclass(frozen=True, eq=False)
class SignatureModel:
    """A function's first line."""

    name: str  # as in "@f"
    returns: TypeModel
    parameters: tuple[ParameterModel, ...]
    is_variadic: bool
    is_defined: bool
    linkage: frozenset[str]  # also its visibility, and the like
    convention: str  # "" for C's
    result_attributes: Attributes
    # Also what else follows the parameters, such as "section" and "personality".
    attributes: Attributes


@dataclass(frozen=True, eq=False)
class VariableModel:
    """A global variable."""

    name: str  # as in "@g"
    type: TypeModel
    is_constant: bool
    linkage: frozenset[str]  # all the words before `global` or `constant`
    initializer: Expression | None
    align: int  # 0 if none is given
