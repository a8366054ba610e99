"""Puts the values of a run, and the difference between two runs, into words."""

import math

from passexplorer.ir.model.layout import TypeModel
from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.confirming.culprits import culprit_steps, last_write
from passexplorer.validation.confirming.differences import RunMismatch
from passexplorer.validation.confirming.inputs import InexactError, InputPlace
from passexplorer.validation.confirming.running import Run
from passexplorer.validation.semantics.contents import BYTE, NUMBER, POINTER, kind_of
from passexplorer.validation.semantics.float_classes import FORMATS
from passexplorer.validation.semantics.pair import FunctionPair
from passexplorer.validation.semantics.state import operation_name
from passexplorer.validation.semantics.values import NO_OBJECT, UNDEF, Scalar, Scalars
from passexplorer.validation.terms import FALSE, TRUE, Term

_MOST_NAMED_INPUTS = 4


def _float_text(form: terms.FloatFormat, pattern: int) -> str:
    """Returns a float in the fewest digits that give it back."""
    number = form.decode(pattern)
    sign = "-" if form.is_negative(pattern) else ""
    if number != number:
        return f"{sign}NaN" if pattern % form.sign_bit == form.quiet_nan else f"NaN ({pattern:#x})"
    if number in (0, math.inf, -math.inf):
        return f"{sign}{abs(float(number))}"
    if form.width > 64:
        return f"{pattern:#x}"
    texts = (f"{float(number):.{digits}g}" for digits in range(1, 18))
    return str(next(float(text) for text in texts if form.encode(float(text)) == pattern))


class Wording:
    """Describes the two runs of a pair of functions on one set of inputs."""

    def __init__(self, pair: FunctionPair, source: Run, target: Run) -> None:
        self._runs = source, target
        self._inputs = source.environment.inputs
        parameters = pair.source.function.signature.parameters
        self._arguments = [(item, pair.argument(index)) for index, item in enumerate(parameters)]
        # A name for each object, and the address that the name stands for.
        self._objects: dict[Term, tuple[str, int]] = {}
        for variable in pair.source.shared.globals.by_provenance.values():
            self._objects[variable.provenance] = variable.name, variable.address.params[0]
        for side in (pair.target, pair.source):
            for name, local in side.locals.items():
                if local.address and local.kind == "alloca":
                    self._objects[local.provenance] = name, local.address.params[0]
        self._object_count = 0

    def address(self, provenance: Term, address: int) -> str:
        """Returns an address as an object and an offset."""
        if provenance is NO_OBJECT:
            return f"address {address:#x}" if address else "null"
        if provenance not in self._objects:
            self._object_count += 1
            start, _ = self._inputs.blocks.get(provenance, (address, 0))
            self._objects[provenance] = f"object {self._object_count}", start
        name, start = self._objects[provenance]
        width = self._runs[0].state.context.shared.layout.pointer_bits
        offset = terms.signed((address - start) % (1 << width), width)
        if offset == 0:
            return name
        return f"{name} + {offset}" if offset > 0 else f"{name} - {-offset}"

    def scalar(self, scalar: Scalar, kind: str) -> str:
        """Returns one scalar. `kind` is its type, as in "i32"."""
        if scalar.poison is TRUE:
            return "poison"
        if scalar.undef is UNDEF:
            return "undef"
        number = scalar.bits.value
        if number is None or scalar.poison is not FALSE or scalar.provenance.value is None:
            return "one of several values"
        if kind == "ptr":
            return self.address(scalar.provenance, number)
        if kind in FORMATS:
            return _float_text(FORMATS[kind], number)
        if kind == "i1":
            return "true" if number else "false"
        return str(terms.signed(number, scalar.bits.sort)) if kind[0] == "i" else f"{number:#x}"

    def value(self, value: Scalars, kind: TypeModel) -> str:
        """Returns a value of any type."""
        pairs = zip(value, kind.leaves, strict=False)
        texts = [self.scalar(scalar, leaf.text) for scalar, leaf in pairs]
        if kind.kind in ("int", "float", "ptr", "void"):
            return "".join(texts)
        return f"<{', '.join(texts)}>" if kind.kind == "vector" else f"{{{', '.join(texts)}}}"

    def inputs(self) -> dict[str, object]:
        """Returns each argument: a Python number where there is one, and otherwise words."""
        inputs: dict[str, object] = {}
        for parameter, value in self._arguments:
            text = self.value(value, parameter.type)
            inputs[parameter.name] = text
            if parameter.type.text == "i1" and text != "poison":
                inputs[parameter.name] = text == "true"
            elif parameter.type.kind == "int" and text != "poison":
                inputs[parameter.name] = int(text)
            elif parameter.type.kind == "float" and text != "poison" and "0x" not in text:
                inputs[parameter.name] = float(text)
        return inputs

    def memory(self) -> dict[str, object]:
        """Returns what the runs loaded from their inputs, objects' sizes, and calls' results."""
        described: dict[str, object] = {}
        for place, (scalar, kind) in self._inputs.loads.items():
            type_text = "ptr" if kind == POINTER else f"i{scalar.bits.sort}"
            described[f"{type_text} at {self._place(place)}"] = self.scalar(scalar, type_text)
        for provenance, (name, _) in self._objects.items():
            if provenance in self._inputs.blocks:
                described[f"size of {name}"] = self._inputs.blocks[provenance][1]
        source = self._runs[0]
        for number, index in enumerate(source.event_steps, 1):
            call, value = source.steps[index][:2]
            if value:
                described[f"result of call {number}, {_quoted_name(call)}"] = self.value(
                    value, call.type
                )
        return described

    def _place(self, place: InputPlace) -> str:
        """Returns an address, and when it was read."""
        address = self.address(place.provenance, place.address)
        if kind_of(place.contents) != "after event":
            return address
        numbers = {world: number for number, world in self._inputs.worlds.items()}
        return f"{address}, after call {numbers[place.contents.args[0]] + 1}"

    def ending(self, run: Run) -> str:
        """Returns how a run ended, as in "returns 3"."""
        if run.ending == "returns":
            returned = self.value(run.returned, run.state.context.function.signature.returns)
            return f"returns {returned}".strip()
        if run.ending == "halts":
            return f"does not come back from {_quoted_name(run.steps[-1].instruction)}"
        return {
            "throws": "throws an exception",
            "undefined": f"has undefined behaviour, since {run.reason}",
            "loops": "never ends",
            "stuck": f"is not followed further, since {run.reason}",
        }[run.ending]

    def sentence(self, mismatch: RunMismatch) -> str:
        """Returns one sentence on the inputs and on what goes wrong."""
        inputs = [
            f"{parameter.name} = {self.value(value, parameter.type)}"
            for parameter, value in self._arguments
        ]
        clause = self._clause(mismatch)
        if not inputs:
            return f"{clause[0].upper()}{clause[1:]}."
        if len(inputs) > _MOST_NAMED_INPUTS:
            return f"For the inputs shown, {clause}."
        listed = " and ".join(filter(None, (", ".join(inputs[:-1]), inputs[-1])))
        return f"For {listed}, {clause}."

    def _clause(self, mismatch: RunMismatch) -> str:
        """Returns what goes wrong."""
        source, target = self._runs
        partner, index = culprit_steps(source, target, mismatch)
        if index < 0:
            return f"the new code has undefined behaviour, since {target.reason}"
        step = target.steps[index]
        name = _quoted_name(step.instruction)
        if step.poison_reason and step.has_poison:
            old_state = "the old code had none"
            if partner is not None and source.steps[partner].instruction.name:
                old_state = f"{_quoted_name(source.steps[partner].instruction)} was not"
            return f"{name} is poison where {old_state}, since {step.poison_reason}"
        failing_instruction = _quoted_name(target.steps[mismatch.target_step].instruction)
        if mismatch.kind == "ub":
            return (
                f"{failing_instruction} has undefined behaviour where the old code had none, "
                f"since {target.reason}"
            )
        if mismatch.kind == "ending":
            return f"the new code {self.ending(target)}, but the old code {self.ending(source)}"
        if mismatch.kind == "call":
            return self._call_clause(mismatch)
        is_return = target.steps[mismatch.target_step].instruction.opcode == "ret"
        if mismatch.byte:
            return self._memory_clause(
                mismatch, "on return" if is_return else f"at {failing_instruction}"
            )
        if is_return:
            returned = self.value(source.returned, source.state.context.function.signature.returns)
            return f"the new code {self.ending(target)} where the old code returned {returned}"
        assert mismatch.scalars
        call = target.steps[mismatch.target_step].instruction
        kinds = [leaf.text for operand in call.operands for leaf in operand.type.leaves]
        kinds = ["ptr", *kinds] if call.call else kinds
        is_plain = mismatch.position < len(kinds) and "byval" not in call.text
        kind = kinds[mismatch.position] if is_plain else "byte"
        before, after = (self.scalar(scalar, kind) for scalar in mismatch.scalars)
        return f"{failing_instruction} is given {after} where it was given {before}"

    def _memory_clause(self, mismatch: RunMismatch, when: str) -> str:
        """Returns how memory differs: as the number that was stored there, or else as a byte."""
        byte = mismatch.byte
        assert byte
        kind, address, size = "byte", byte.address, 1
        for run, end in zip(self._runs, (mismatch.source_step, mismatch.target_step), strict=True):
            index = last_write(run, byte, end)
            if kind == "byte" and index is not None:
                step = run.steps[index]
                stored = step.instruction.operands[0].type
                if step.instruction.opcode == "store" and stored.kind in ("int", "float"):
                    _, address, size = step.writes[0]
                    kind = stored.text if stored.bits == 8 * size else f"i{8 * size}"
        try:
            read_kind = BYTE if kind == "byte" else NUMBER
            values = [
                memory.read(byte.provenance, address, size, read_kind) for memory in byte.snapshots
            ]
        except InexactError:
            # The other side has an address there.
            kind, address = "byte", byte.address
            values = [memory.read(byte.provenance, address) for memory in byte.snapshots]
        before, after = (self.scalar(value, kind) for value in values if value)
        where = self.address(byte.provenance, address)
        return f"the {kind} at {where} is {after} {when}, where it was {before}"

    def _call_clause(self, mismatch: RunMismatch) -> str:
        """Returns how the two sides' calls differ."""
        source, target = self._runs
        new_call = target.steps[mismatch.target_step].instruction
        if mismatch.source_step is None:
            return f"the new code runs {_quoted_name(new_call)}, which the old code does not"
        missed = _quoted_name(source.steps[mismatch.source_step].instruction)
        if len(target.event_steps) > source.event_steps.index(mismatch.source_step):
            return f"the new code runs {_quoted_name(new_call)} where the old code ran {missed}"
        return f"the new code does not run {missed}, which the old code does"


def _quoted_name(instruction: InstructionModel) -> str:
    """Returns an instruction as its opcode and flags, or its callee, in backticks."""
    if instruction.callee_name.startswith("@llvm."):
        return f"`{operation_name(instruction)}`"
    if instruction.call:
        return f"`{instruction.opcode} {instruction.call.callee.text}`"
    words = instruction.text.replace(",", "").split()
    flags = [word for word in dict.fromkeys(words) if word in instruction.flags]
    return f"`{' '.join([instruction.opcode, *flags])}`"
