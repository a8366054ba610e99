"""The objects that pointers point into: their numbers, their addresses and their sizes.

An object's number is the provenance of its pointers. Its two highest bits say where it came from.
"""

from dataclasses import dataclass

from passexplorer.ir.model.module import FunctionModel, ModuleModel
from passexplorer.ir.model.parts import Expression, Form, VariableModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.environment import Environment
from passexplorer.validation.semantics.values import NO_OBJECT, TOKEN, NotModelledError, Scalar
from passexplorer.validation.terms import FALSE, Term

# The sort of the count of events. It fills the rest of the number of an object that a call makes.
WORLD = TOKEN - 2
# Where an object came from: it existed before the function was called, a call made it, or it is
# local to the function.
EARLIER, ALLOCATED, OWN = (terms.constant(number, 2) for number in range(3))
_MOST_PREFERRED_ALIGNMENT = 64
_FIRST_GLOBAL = 1 << (WORLD - 1)
# Another definition may take the place of one with such a linkage.
_REPLACEABLE = frozenset(("weak", "linkonce", "common", "extern_weak", "externally_initialized"))


def origin_of(provenance: Term) -> Term:
    """Returns the two bits that say where an object came from."""
    return terms.extract(provenance, WORLD, 2)


def exposed_object(address: Term, environment: Environment, null_is_valid: bool) -> Term:
    """Returns the provenance of a pointer that is made from an integer."""
    is_null = FALSE if null_is_valid else terms.is_zero(address)
    if is_null is terms.TRUE:
        return NO_OBJECT
    environment.approximate("a pointer is made from an integer")
    return terms.ite(is_null, NO_OBJECT, terms.apply("exposed object", TOKEN, address))


@dataclass(frozen=True)
class LocalObject:
    """An alloca, or what a `byval` or `noalias` parameter points to. Its contents are kept apart.

    `part` names its contents in `MemoryState.parts`, and is the same on both sides.
    That of a `noalias` parameter has no address or size of its own: the caller decides those.
    """

    kind: str  # "alloca", "byval" or "noalias"
    part: str
    provenance: Term
    address: Term | None
    size: Term | None  # None also if only a run can tell
    align: int
    has_lifetime: bool = False
    # Whether its loads may give undef. Those of other memory give some one value in its place.
    tracks_undef: bool = False


@dataclass(frozen=True)
class GlobalObject:
    """A variable or a function."""

    name: str
    provenance: Term
    address: Term
    size: Term
    least_size: int
    # LLVM may rely on the target's preferred alignment if none is given. This is at least that.
    likely_align: int
    variable: VariableModel | None
    # Its contents for all time, if it is a constant.
    contents: Term | None
    # Whether no other object can have its address.
    is_unique: bool

    @property
    def pointer(self) -> Scalar:
        """A pointer to its first byte."""
        return Scalar(self.address, provenance=self.provenance)

    @property
    def is_writable(self) -> bool:
        """Whether it may be stored to."""
        return self.variable is not None and not self.variable.is_constant

    @property
    def initializer(self) -> Expression | None:
        """What it holds for all time, if that is known."""
        if self.variable and self.variable.is_constant and _is_final(self.variable):
            return self.variable.initializer
        return None


def _is_final(variable: VariableModel) -> bool:
    """Returns whether a variable's definition is the one that the program will have."""
    return variable.initializer is not None and not variable.linkage & _REPLACEABLE


def _mentioned_globals(function: FunctionModel) -> set[str]:
    """Returns the globals that a function mentions, also through the contents of constants."""
    names: set[str] = set()
    waiting = [
        operand
        for instruction in function.instructions
        for operand in instruction.all_operands
        if operand.form is not Form.LOCAL
    ]
    while waiting:
        operand = waiting.pop()
        if "@" not in operand.text:
            continue
        waiting += operand.operation.operands if operand.operation else operand.members
        if operand.form is Form.GLOBAL and operand.text not in names:
            names.add(operand.text)
            variable = function.module.variable(operand.text)
            if variable and variable.is_constant and variable.initializer:
                waiting.append(variable.initializer)
    return names


def _align_of(variable: VariableModel) -> int:
    """Returns the alignment that a variable is sure to have."""
    return variable.align or variable.type.align


def _why_changed(before: VariableModel | None, after: VariableModel) -> str:
    """Returns what keeps a variable of the target from being the source's, or ""."""
    if before is None:
        is_fixed = after.is_constant and _is_final(after)
        return "" if is_fixed or after.initializer is None else "is new"
    if before.type.size != after.type.size or before.is_constant != after.is_constant:
        return "has changed"
    texts = [
        variable.initializer.text if variable.initializer else None for variable in (before, after)
    ]
    if before.is_constant and (texts[0] != texts[1] or _is_final(before) != _is_final(after)):
        return "has other contents"
    if _align_of(after) < _align_of(before):
        return "is less aligned"
    if _align_of(after) > _align_of(before) and not _is_final(after):
        return "is more aligned, but is defined elsewhere"
    return ""


class GlobalObjects:
    """The globals that two functions mention. One name means one object on both sides."""

    def __init__(
        self, source: FunctionModel, target: FunctionModel, environment: Environment
    ) -> None:
        self._environment = environment
        self._by_name: dict[str, GlobalObject] = {}
        self._problems: dict[str, str] = {}
        self.by_provenance: dict[Term, GlobalObject] = {}
        names = _mentioned_globals(source) | _mentioned_globals(target)
        for number, name in enumerate(sorted(names), _FIRST_GLOBAL):
            before = source.module.variable(name)
            after = target.module.variable(name)
            if after and (why := _why_changed(before, after)):
                raise NotModelledError(f"The variable {name} {why}, which is not modelled.")
            is_in_target = after or target.module.signature(name)
            module = target.module if is_in_target else source.module
            self._add(name, terms.constant(number, TOKEN), module)

    def _add(self, name: str, provenance: Term, module: ModuleModel) -> None:
        """Makes the object for one global."""
        variable = module.variable(name)
        signature = module.signature(name)
        declared = variable or signature
        if not declared:
            self._problems[name] = f"The alias {name} is not modelled."
            return
        if declared.linkage & {"extern_weak", "addrspace"}:
            self._problems[name] = f"{name} may be null, which is not modelled."
            return
        width = module.layout.pointer_bits
        least_size = variable.type.size if variable else 1
        size = terms.constant(least_size, width)
        if variable and not _is_final(variable) and not self._environment.is_exact:
            size = terms.apply(("global size", name), width)
        align = _align_of(variable) if variable else 1
        likely_align = align
        if not (variable and variable.align):
            likely_align = max(align, _MOST_PREFERRED_ALIGNMENT)
        words = {*declared.linkage, *(signature.attributes if signature else ())}
        is_constant = not variable or variable.is_constant
        self._by_name[name] = self.by_provenance[provenance] = GlobalObject(
            name,
            provenance,
            self._environment.address(name, width, size, align, likely_align),
            size,
            least_size,
            likely_align,
            variable,
            terms.apply(("constant", name), TOKEN) if is_constant else None,
            is_unique=least_size > 0 and not words & {"unnamed_addr", *_REPLACEABLE},
        )

    def __getitem__(self, name: str) -> GlobalObject:
        if name in self._problems:
            raise NotModelledError(self._problems[name])
        return self._by_name[name]
