"""What stays the same while a function runs, for one side and for both."""

import functools
from collections.abc import Callable

from passexplorer.ir.model.layout import TypeModel
from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.alias_tags import AliasTags, TagReader
from passexplorer.validation.semantics.attributes import contract_of_function
from passexplorer.validation.semantics.contents import PLAIN_BYTE, ContentsReader
from passexplorer.validation.semantics.control_flow import (
    has_undef,
    may_move_to_zero,
    repeated_blocks,
    stores_undef,
    tainted_values,
)
from passexplorer.validation.semantics.environment import Environment
from passexplorer.validation.semantics.objects import (
    WORLD,
    GlobalObject,
    GlobalObjects,
    LocalObject,
)
from passexplorer.validation.semantics.origins import Origins
from passexplorer.validation.semantics.values import TOKEN, Scalar, Scalars, undef_of
from passexplorer.validation.terms import Term


class SharedContext:
    """What the two sides have in common."""

    def __init__(
        self, source: FunctionModel, target: FunctionModel, environment: Environment
    ) -> None:
        self.layout = source.module.layout
        self.null_is_valid = "null_pointer_is_valid" in source.signature.attributes
        # Whether no pointer with the address 0 points into an object.
        self.zero_is_null = not self.null_is_valid and not may_move_to_zero(source)
        self.has_noalias = any("noalias" in item.attributes for item in source.signature.parameters)
        # The allocas that count for OVERLAP. `local_objects.py` fills this in.
        self.watched_parts: list[str] = []
        self.globals = GlobalObjects(source, target, environment)
        self.tags = AliasTags()
        self.constants: dict[Term, GlobalObject] = {
            variable.contents: variable
            for variable in self.globals.by_provenance.values()
            if variable.contents
        }
        # Whether any load may give undef. `local_objects.py` may yet find that one can.
        self.tracks_all_undef = (
            stores_undef(source)
            or stores_undef(target)
            or any(
                has_undef(item.initializer) for item in self.constants.values() if item.initializer
            )
        )
        self._source = source
        # The object that holds errno. It is none of the variables, unless one is named so.
        self.errno = terms.variable("errno", TOKEN)
        if not any("errno" in item.name for item in self.globals.by_provenance.values()):
            self.errno = terms.zero_extend(terms.variable("errno", WORLD - 1), TOKEN)

    def source_mentions(self, text: str) -> bool:
        """Returns whether some instruction of the source has this text in it."""
        return any(text in instruction.text for instruction in self._source.instructions)


class FunctionContext:
    """One side: its function, its environment, and what is known of it before it runs.

    `evaluate` gives the value of a constant operand.
    """

    def __init__(
        self,
        function: FunctionModel,
        shared: SharedContext,
        environment: Environment,
        evaluate: Callable[["FunctionContext", Expression], Scalars],
    ) -> None:
        self.function = function
        self.shared = shared
        self.environment = environment
        self.contract = contract_of_function(function.signature)
        self.origins = Origins(function)
        self.repeated_blocks = repeated_blocks(function)
        self.tags = TagReader(function, shared.tags, self.repeated_blocks)
        self.constant = functools.cache(functools.partial(evaluate, self))
        self.reader = ContentsReader(
            environment,
            shared.tags,
            shared.layout.is_big_endian,
            shared.null_is_valid,
            shared.zero_is_null,
            self._constant_byte,
        )
        # By the name of the alloca or the parameter. `local_objects.py` fills this in.
        self.locals: dict[str, LocalObject] = {}
        # The allocas whose accesses need claim nothing, since their tags cannot be in conflict.
        self.without_claims: set[str] = set()
        # The loads that may have been hoisted to where their alias tags, or `noalias`, do not hold.
        self.speculated_loads: set[InstructionModel] = set()
        # Whether its accesses show which bytes the other side's speculated loads may read.
        self.vouches_for_bytes = False
        # The promises that each instruction may break. `promises.py` fills this in.
        self.risks: dict[InstructionModel, list[tuple[str, bool]]] = {}

    @functools.cached_property
    def tainted(self) -> set[str]:
        """The instructions that may give undef, or something computed from it."""
        tracking = {name for name, local in self.locals.items() if local.tracks_undef}
        loads = {
            instruction.name
            for instruction in self.function.instructions
            if instruction.opcode == "load" or instruction.callee_name.startswith("@llvm.masked.")
            if self.shared.tracks_all_undef
            or any(self.origins.roots(operand) & tracking for operand in instruction.operands)
        }
        return tainted_values(self.function, loads)

    def _constant_byte(self, contents: Term, address: Term) -> Scalar | None:
        """Returns a byte of a constant, or None if its contents or the offset are not known."""
        variable = self.shared.constants[contents]
        offset = terms.distance(variable.address, address)
        if offset is None or not variable.initializer:
            return None
        return self._byte_of(variable.initializer, offset)

    def _byte_of(self, constant: Expression, offset: int) -> Scalar:
        """Returns one byte of a constant as memory holds it. Padding is zero."""
        kind = constant.type
        zero = Scalar(terms.constant(0, 8), provenance=PLAIN_BYTE)
        if constant.form is Form.UNDEF:
            return undef_of(8)._replace(provenance=PLAIN_BYTE)
        if constant.form is Form.POISON:
            return zero._replace(poison=terms.TRUE)
        if constant.form is Form.ZERO or not 0 <= offset < kind.stored_size:
            return zero
        if constant.form is Form.AGGREGATE and kind.scalar.bits % 8 == 0:
            index, start = _member_at(kind, offset)
            return self._byte_of(constant.members[index], offset - start)
        scalars = self.constant(constant)
        is_big_endian = self.shared.layout.is_big_endian
        lanes = [scalar.bits for scalar in scalars]
        bits = terms.concat(*(lanes if is_big_endian else lanes[::-1]))
        index = kind.stored_size - 1 - offset if is_big_endian else offset
        byte = terms.extract(terms.zero_extend(bits, 8 * kind.stored_size), 8 * index, 8)
        provenance = scalars[0].provenance if kind.kind == "ptr" else PLAIN_BYTE
        return Scalar(byte, terms.or_(*(lane.poison for lane in scalars)), provenance=provenance)


def _member_at(kind: TypeModel, offset: int) -> tuple[int, int]:
    """Returns the index and the offset of the last member that starts at or before an offset."""
    if kind.kind == "struct":
        index = sum(start <= offset for start in kind.offsets) - 1
        return index, kind.offsets[index]
    stride = kind.members[0].size if kind.kind == "array" else kind.members[0].stored_size
    return offset // stride, offset - offset % stride
