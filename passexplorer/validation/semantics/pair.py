"""Two functions over the same inputs. A proof starts here."""

from collections.abc import Iterable

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import SignatureModel
from passexplorer.validation import terms
from passexplorer.validation.problem import HAS_OTHER_LAYOUT, HAS_OTHER_TYPE
from passexplorer.validation.semantics import refinement
from passexplorer.validation.semantics.constants import constant_value
from passexplorer.validation.semantics.contents import ALL_POISON, UNINITIALISED, unknown_contents
from passexplorer.validation.semantics.context import FunctionContext, SharedContext
from passexplorer.validation.semantics.environment import Chooser, Environment
from passexplorer.validation.semantics.facts import INITIAL_FREES, FactFinder, Level
from passexplorer.validation.semantics.kept_promises import unchecked_promises
from passexplorer.validation.semantics.local_objects import assign_local_objects
from passexplorer.validation.semantics.memory import (
    FREES,
    OVERLAP,
    SHARED,
    WORLD_PART,
    MemoryState,
    alive_part,
    size_part,
)
from passexplorer.validation.semantics.objects import WORLD
from passexplorer.validation.semantics.promises import find_risks, speculated_loads
from passexplorer.validation.semantics.state import Event, ExecutionState
from passexplorer.validation.semantics.value_attributes import apply_value_attributes
from passexplorer.validation.semantics.values import (
    NotModelledError,
    Scalar,
    Scalars,
)
from passexplorer.validation.terms import FALSE, Term

_PROOF_ENVIRONMENT = Environment()


def _interface(signature: SignatureModel) -> object:
    """Returns what callers rely on when they call a function."""
    kinds = [parameter.type.text for parameter in signature.parameters]
    return signature.returns.text, kinds, signature.is_variadic, signature.convention


class FunctionPair:
    """A source and a target. It raises NotModelledError if they cannot be compared.

    `source` and `target` are their contexts. The environments are those of a proof, unless given.
    """

    def __init__(
        self,
        source: FunctionModel,
        target: FunctionModel,
        environments: tuple[Environment, Environment] = (_PROOF_ENVIRONMENT, _PROOF_ENVIRONMENT),
    ) -> None:
        if source.module.layout.text != target.module.layout.text:
            raise NotModelledError(HAS_OTHER_LAYOUT)
        shared = SharedContext(source, target, environments[0])
        self.source = FunctionContext(source, shared, environments[0], constant_value)
        self.target = FunctionContext(target, shared, environments[1], constant_value)
        is_passed_alike = self.source.contract.passing == self.target.contract.passing
        if _interface(source.signature) != _interface(target.signature) or not is_passed_alike:
            raise NotModelledError(HAS_OTHER_TYPE)
        shared.tags.target_tbaa = self.target.tags.tbaa_tags()
        assign_local_objects(self.source, self.target)
        self.target.speculated_loads = speculated_loads(self.source, self.target)
        self.source.vouches_for_bytes = bool(self.target.speculated_loads)
        find_risks(self.source)
        find_risks(self.target)

    def entry_state(
        self, side: FunctionContext, chooser: Chooser = terms.variable
    ) -> ExecutionState:
        """Returns the state in which one side starts. Its attributes may already make `ub` hold."""
        state = ExecutionState(side, self._entry_memory(side), chooser)
        for index, parameter in enumerate(side.function.signature.parameters):
            value = self.argument(index)
            roots = frozenset((parameter.name,))
            lists = side.contract.of_arguments[index]
            value = apply_value_attributes(
                state, value, parameter.type, lists, roots, parameter.name
            )
            state.values[parameter.name] = value
        if side is self.target:
            for promise in unchecked_promises(self.source, self.target):
                state.undefined_if(side.environment.breaks(promise), "")
        return state

    def argument(self, index: int) -> Scalars:
        """Returns what the caller passes, before any attribute is applied."""
        parameter = self.source.function.signature.parameters[index]
        local = self.source.locals.get(parameter.name)
        if local and local.address:
            return (Scalar(local.address, provenance=local.provenance),)
        value = self.source.environment.argument(index, parameter.type)
        if local:
            value = (value[0]._replace(provenance=local.provenance),)
        if parameter.attributes.keys() & {"noundef", "dereferenceable", "dereferenceable_or_null"}:
            # For poison, the source is undefined, and so the target may do anything.
            value = tuple(scalar._replace(poison=FALSE) for scalar in value)
        return value

    def _entry_memory(self, side: FunctionContext) -> MemoryState:
        """Returns the memory with which one side starts."""
        initial = unknown_contents("memory", may_be_undef=False)
        parts = {SHARED: initial, WORLD_PART: terms.constant(0, WORLD), FREES: INITIAL_FREES}
        if side.shared.watched_parts:
            parts[OVERLAP] = FALSE
        for local in side.locals.values():
            parts[local.part] = UNINITIALISED if local.kind == "alloca" else initial
            if local.has_lifetime:
                parts[local.part] = ALL_POISON
            if local.address:
                parts[alive_part(local.part)] = terms.truth(not local.has_lifetime)
                if local.size is None:
                    parts[size_part(local.part)] = terms.constant(0, local.address.sort)
        return MemoryState(parts)

    def facts(
        self, roots: Iterable[Term], level: int = Level.BASIC, free: Iterable[Term] = ()
    ) -> list[Term]:
        """Returns truths about the uninterpreted functions in some terms, outside `free` ones."""
        return FactFinder(self.source, self.target, level).facts(roots, free)

    def likely_inputs(self, roots: Iterable[Term]) -> list[Term]:
        """Returns all facts, and guesses that help a model to run. No proof may use these."""
        finder = FactFinder(self.source, self.target, Level.BYTES)
        return [*finder.facts(roots), *finder.likely_layout()]

    def part_refines(self, part: str, source: MemoryState, target: MemoryState) -> Term:
        """Returns whether one part of the target's memory refines the source's."""
        return refinement.part_refines(self.source, part, source, target)

    def event_refines(self, source: Event, target: Event) -> Term:
        """Returns whether the target's event is one that the source's allows."""
        return refinement.event_refines(self.source, source, target)

    def return_refines(
        self, source: tuple[Scalars, MemoryState], target: tuple[Scalars, MemoryState]
    ) -> Term:
        """Returns whether what the target returns, and the memory it leaves, are allowed."""
        parts = refinement.visible_after_return(self.source)
        return terms.and_(
            refinement.value_refines(self.source, source[0], target[0]),
            refinement.memory_refines(self.source, source[1], target[1], parts),
        )
