"""Which attributes are known, and what those of a function or a call allow it to do."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.operands import words_by_place
from passexplorer.ir.model.parts import Attributes, InstructionModel, SignatureModel
from passexplorer.validation.semantics.library_names import (
    LIBRARY_ATTRIBUTES,
    NUMBER_PARSERS,
    is_library_name,
)
from passexplorer.validation.semantics.values import NotModelledError

# These say how a parameter or a result is passed, so both sides must have the same ones.
PASSING = frozenset(
    ("zeroext", "signext", "noext", "inreg", "byval", "sret", "nest", "alignstack", "elementtype")
)
# These are conditions on the value itself. See `value_attributes.py`.
_VALUE_CONDITIONS = frozenset(
    (
        *("noundef", "nonnull", "align", "range", "nofpclass", "writable"),
        *("dereferenceable", "dereferenceable_or_null"),
    )
)
# These are promises about what the function or its caller does with the value.
VALUE_PROMISES = frozenset(
    (
        *("noalias", "returned", "nofree", "initializes", "dead_on_return", "dead_on_unwind"),
        *("allocptr", "allocalign"),
    )
)
_KNOWN_VALUE_ATTRIBUTES = frozenset(
    (
        *PASSING,
        *_VALUE_CONDITIONS,
        *VALUE_PROMISES,
        *("readnone", "readonly", "writeonly", "captures"),
        "immarg",
    )
)

FUNCTION_PROMISES = frozenset(
    (
        *("nofree", "nosync", "norecurse", "nocallback", "mustprogress", "speculatable"),
        *("allockind", "allocsize", "nocreateundeforpoison"),
    )
)
# With "true", these let some passes act as if instructions had fast-math flags.
LOOSE_MATH = (
    '"no-nans-fp-math"',
    '"no-infs-fp-math"',
    '"no-signed-zeros-fp-math"',
    '"unsafe-fp-math"',
)
_WITHOUT_MEANING = frozenset(
    (
        *("alwaysinline", "inlinehint", "noinline", "cold", "hot", "minsize", "optsize", "optnone"),
        *("optdebug", "optforfuzzing", "uwtable", "ssp", "sspreq", "sspstrong", "safestack"),
        *("shadowcallstack", "nonlazybind", "noredzone", "noimplicitfloat", "nomerge", "noprofile"),
        *("skipprofile", "noduplicate", "nocf_check", "jumptable", "alignstack", "align", "comdat"),
        *("section", "partition", "unnamed_addr", "local_unnamed_addr", "personality", "builtin"),
        *("nobuiltin", "vscale_range", "fn_ret_thunk_extern", "speculative_load_hardening"),
        *("sanitize_address", "sanitize_thread", "sanitize_memory", "sanitize_hwaddress"),
        *("sanitize_type", "disable_sanitizer_instrumentation", "nosanitize_coverage"),
        *("nosanitize_bounds", "nooutline", "!dbg", "!prof", "!type", "!func_sanitize"),
        *("!kcfi_type", "!annotation", "!section_prefix", "!callback", "!PGOFuncName", "!guid"),
    )
)
_KNOWN_FUNCTION_ATTRIBUTES = frozenset(
    (
        *FUNCTION_PROMISES,
        *_WITHOUT_MEANING,
        *("memory", "nounwind", "willreturn", "noreturn", "null_pointer_is_valid"),
    )
)
_PLACES = ("argmem", "inaccessiblemem", "errnomem", "target_mem0", "target_mem1", "other")
_ACCESSES = {"none": (), "read": ("read",), "write": ("write",), "readwrite": ("read", "write")}
# What each word of `captures` lets the callee keep.
_CAPTURED = {
    "none": (),
    "address_is_null": ("nullness",),
    "address": ("nullness", "address"),
    "read_provenance": ("reading",),
    "provenance": ("reading", "writing"),
}
ALL_CAPTURED = frozenset(("nullness", "address", "reading", "writing"))


def _check_known(attributes: Attributes, known: frozenset[str]) -> None:
    """Raises NotModelledError for an unknown attribute. `identity.py` checks string attributes."""
    for name in attributes.keys() - known:
        if name[0] != '"':
            raise NotModelledError(f"The attribute `{name}` is not modelled.")


@functools.cache
def _allowed_accesses(memory: str) -> frozenset[tuple[str, str]]:
    """Returns the pairs of "read" or "write" and a place that `memory` allows."""
    words = words_by_place(memory)
    if not words.keys() <= {"", *_PLACES}:
        raise NotModelledError(f"`memory({memory})` is not modelled.")
    default = words.get("", {"none"})
    return frozenset(
        (access, place)
        for place in _PLACES
        for word in words.get(place, default)
        for access in _ACCESSES[word]
    )


@dataclass(frozen=True)
class PointerUse:
    """What a function may do with one of its arguments."""

    accesses: frozenset[str]  # "read" and "write"
    # What it may keep of the pointer, and what it may return of it. See `_CAPTURED`.
    captured: frozenset[str]
    returned: frozenset[str]


def _pointer_use(lists: tuple[Attributes, ...], accesses: frozenset[tuple[str, str]]) -> PointerUse:
    """Returns what all of an argument's lists of attributes allow."""
    allowed = {access for access, place in accesses if place == "argmem"}
    captured = returned = ALL_CAPTURED
    for attributes in lists:
        if "readnone" in attributes or "readonly" in attributes:
            allowed.discard("write")
        if "readnone" in attributes or "writeonly" in attributes:
            allowed.discard("read")
        if "captures" in attributes:
            words = words_by_place(attributes["captures"])
            anywhere = words.get("", {"none"})
            captured &= {part for word in anywhere for part in _CAPTURED[word]}
            returned &= {part for word in words.get("ret", anywhere) for part in _CAPTURED[word]}
    return PointerUse(frozenset(allowed), captured, returned)


class Contract:
    """All that the attributes say of a function, or of a call and its callee together.

    Each list of attributes is given as several, since those of a call and of its callee all hold.
    """

    def __init__(
        self,
        of_function: tuple[Attributes, ...],
        of_result: tuple[Attributes, ...],
        of_arguments: tuple[tuple[Attributes, ...], ...],
    ) -> None:
        for attributes in of_function:
            _check_known(attributes, _KNOWN_FUNCTION_ATTRIBUTES)
        for lists in (of_result, *of_arguments):
            for attributes in lists:
                _check_known(attributes, _KNOWN_VALUE_ATTRIBUTES)
        self._of_function = of_function
        self.of_result = of_result
        self.of_arguments = of_arguments
        self.attributes = _joined(of_function)
        limits = (attributes.get("memory", "readwrite") for attributes in of_function)
        self.accesses = frozenset.intersection(*map(_allowed_accesses, limits))
        self.uses = tuple(_pointer_use(lists, self.accesses) for lists in of_arguments)
        self.may_write = any(access == "write" for access, _ in self.accesses)
        # Whether the world can tell that it was called.
        self.is_event = self.may_write or "willreturn" not in self or "nounwind" not in self

    def __contains__(self, attribute: str) -> bool:
        return attribute in self.attributes

    def argument(self, index: int) -> Mapping[str, str]:
        """Returns the attributes of one argument."""
        return _joined(self.of_arguments[index])

    @functools.cached_property
    def result(self) -> Mapping[str, str]:
        """The attributes of the result."""
        return _joined(self.of_result)

    def touches(self, place: str) -> bool:
        """Returns whether it may read or write one of the places of `memory`."""
        return ("read", place) in self.accesses or ("write", place) in self.accesses

    @functools.cached_property
    def passing(self) -> str:
        """The attributes that say how the arguments and the result are passed, as text."""
        lists = [self.result, *map(self.argument, range(len(self.uses)))]
        words = []
        for attributes in lists:
            names = PASSING | {"align"} if "byval" in attributes else PASSING
            # Nothing is known of an attribute in quotes, so it may say how a value is passed.
            present = [name for name in attributes if name in names or name[0] == '"']
            words.append(sorted(name + attributes[name] for name in present))
        return str(words)

    @functools.cached_property
    def promises(self) -> frozenset[str]:
        """Its promises that no term checks. A weaker contract has a subset of them."""
        promises = {
            f"no {access} of {place}"
            for access in ("read", "write")
            for place in _PLACES
            if (access, place) not in self.accesses
        }
        promises.update(_spelled(self._of_function, FUNCTION_PROMISES))
        promises |= {f"result {name}" for name in VALUE_PROMISES.intersection(self.result)}
        for index, use in enumerate(self.uses):
            named = _spelled(self.of_arguments[index], VALUE_PROMISES)
            named += [f"no {access}" for access in {"read", "write"} - use.accesses]
            named += [f"keeps no {part}" for part in ALL_CAPTURED - use.captured]
            named += [f"returns no {part}" for part in ALL_CAPTURED - use.returned]
            promises |= {f"argument {index} {promise}" for promise in named}
        return frozenset(promises)


def _spelled(lists: tuple[Attributes, ...], names: frozenset[str]) -> list[str]:
    """Returns each attribute of some lists that has one of some names, with its argument."""
    return [name + words[name] for words in lists for name in names.intersection(words)]


def _joined(lists: tuple[Attributes, ...]) -> dict[str, str]:
    """Returns several lists of attributes as one."""
    return {name: argument for attributes in lists for name, argument in attributes.items()}


def contract_of_function(signature: SignatureModel) -> Contract:
    """Returns what a function promises of itself."""
    of_arguments = tuple((parameter.attributes,) for parameter in signature.parameters)
    return Contract((signature.attributes,), (signature.result_attributes,), of_arguments)


def promises_of_site(caller: FunctionModel, instruction: InstructionModel) -> frozenset[str]:
    """Returns what a direct call promises, with no term to check it, and its callee does not."""
    call, callee = instruction.call, caller.module.signature(instruction.callee_name)
    assert call
    if not (call.attributes or call.result_attributes or any(call.argument_attributes)):
        return frozenset()
    of_arguments = tuple((attributes,) for attributes in call.argument_attributes)
    site = Contract((call.attributes,), (call.result_attributes,), of_arguments)
    return site.promises - contract_of_function(callee).promises if callee else site.promises


def library_name(caller: FunctionModel, call: InstructionModel) -> str:
    """Returns the name of the library function that a call calls, as in "malloc", or ""."""
    name = call.callee_name[1:]
    callee = caller.module.signature(call.callee_name)
    if not callee or not call.call or not is_library_name(name):
        return ""
    if callee.linkage & {"internal", "private"}:
        return ""
    attributes = {**callee.attributes, **call.call.attributes}
    if "nobuiltin" in attributes and "builtin" not in attributes:
        return ""
    if caller.signature.attributes.keys() & {'"no-builtins"', f'"no-builtin-{name}"'}:
        return ""
    return name


def contract_of_call(
    caller: FunctionModel, instruction: InstructionModel, callee_name: str = ""
) -> Contract:
    """Returns what a call and its callee's declaration promise.

    `callee_name` names the callee of an indirect call, if that is known.
    """
    call = instruction.call
    assert call
    of_function = [call.attributes]
    of_result = [call.result_attributes]
    of_arguments = [[attributes] for attributes in call.argument_attributes]
    if callee := caller.module.signature(callee_name or instruction.callee_name):
        given = [operand.type.text for operand in instruction.operands]
        wanted = [parameter.type.text for parameter in callee.parameters]
        if callee.is_variadic:
            given = given[: len(wanted)]
        if given != wanted or callee.returns.text != instruction.type.text:
            raise NotModelledError(f"A call of {callee.name} with another type is not modelled.")
        of_function.append(callee.attributes)
        of_result.append(callee.result_attributes)
        for lists, parameter in zip(of_arguments, callee.parameters, strict=False):
            lists.append(parameter.attributes)
        name = library_name(caller, instruction)
        if name in NUMBER_PARSERS and [item.text for item in instruction.operands[1:2]] == ["null"]:
            of_arguments[0].append({"captures": "none"})
        if name == "strncmp" and len(given) == 3 and instruction.operands[2].number:
            for lists in of_arguments[:2]:
                lists.append({"dereferenceable": "1"})
        known = LIBRARY_ATTRIBUTES.get(name)
        kinds = [callee.returns.kind, *(parameter.type.kind for parameter in callee.parameters)]
        if known and known.kinds == kinds:
            of_function.append(known.of_function)
            of_result.append(known.of_result)
            for lists in of_arguments:
                lists.append(known.of_arguments)
    return Contract(tuple(of_function), tuple(of_result), tuple(map(tuple, of_arguments)))


_ALWAYS_RETURNS = {"nounwind": "", "willreturn": "", "nofree": ""}
_VOLATILE = {"nounwind": "", "nofree": "", "memory": "inaccessiblemem: readwrite"}


def contract_of_instruction(instruction: InstructionModel) -> Contract:
    """Returns what may be done by an event that is not a call, such as an atomic access."""
    attributes = _ALWAYS_RETURNS
    if instruction.opcode == "resume":
        attributes = {"noreturn": "", "memory": "read"}
    elif instruction.flags == {"volatile"}:
        attributes = _VOLATILE | _ALWAYS_RETURNS if instruction.opcode == "load" else _VOLATILE
    return Contract((attributes,), (), tuple(({},) for _ in instruction.operands))
