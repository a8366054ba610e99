"""Times one call on the machine code of several traces."""

import dataclasses
import functools
import random
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from passexplorer.analysis.symbols import in_words
from passexplorer.benchmarking import this_machine
from passexplorer.benchmarking.agreement import Behaviour, Observation
from passexplorer.benchmarking.machine_code import FunctionCode, machine_code_of
from passexplorer.benchmarking.rest_of_link import rest_of_link
from passexplorer.benchmarking.rounds import ROUNDS_PER_CYCLE, Sample, Variants, Workload
from passexplorer.engine import file_access, pool
from passexplorer.engine.calls import FLOAT_FORMATS, Buffer
from passexplorer.engine.limits import Limits
from passexplorer.engine.timing.messages import (
    CallEffects,
    CallFailure,
    CodeToLink,
    Layout,
    LinkableCode,
    PointerIntoBuffer,
    RoundOrder,
    TimedCall,
)
from passexplorer.errors import Error, InputError, RunError
from passexplorer.ir.names import NAME, mentioned_in, name_of
from passexplorer.probes.calls.calling import Binding, Call, in_source_type
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.installed import LLVM_MAJOR, default_compiler
from passexplorer.trace.trace import Trace

_JOBS = "passexplorer.engine.timing"
# What malloc and NumPy promise, and what a function and a stack frame have.
_LEAST_ALIGNMENT = 16
_PAGE_BYTES = 4096
_CACHE_LINE_BYTES = _LEAST_ALIGNMENT * ROUNDS_PER_CYCLE
_MAY_ROUND_OTHERWISE = re.compile(
    r" (fast|reassoc|arcp|contract|afn) |@llvm\.fmuladd|\"unsafe-fp-math\"=\"true\""
)
_VARIABLE = re.compile(rf"^(@{NAME}) = (.*?)\b(?:global|constant) (.*)", re.MULTILINE)
_STATIC_VARIABLE = re.compile(rf"^@{NAME} = (?:internal|private) (?:\S+ )*?global ", re.MULTILINE)
_OUTSIDE_POINTER = "a pointer outside the arguments"
_OF_FLOATS = re.compile(r"(?:[\[<]\d+ x )*(half|float|double)\b")


class _PreparedCode(NamedTuple):
    """One trace's code, ready to be called."""

    code: FunctionCode
    binding: Binding
    linkable: LinkableCode
    limits: Limits


def _linking_compiler() -> str:
    """Return the path of a C compiler's driver that can link a program on this machine."""
    names = ("cc", "gcc", f"clang-{LLVM_MAJOR}", "clang")
    try:
        return default_compiler("CC", names, "Install it")
    except InputError as problem:
        raise InputError(f"To be timed, machine code is linked into a program. {problem}") from None


@functools.cache
def _harness(compiler: str) -> tuple[bytes, bytes]:
    """Return the object files of the harness, which are compiled once."""
    doing = "Compiling the harness"
    outcome = pool.call(f"{_JOBS}.linking", "compile_harness", compiler, doing=doing, writable=())
    harness: tuple[bytes, bytes] = outcome.value(doing)
    return harness


def _not_linked_error(title: str, symbols: Sequence[str]) -> InputError:
    return InputError(
        f"{title} uses {list_briefly(map(in_words, symbols))}, which is not in this code, nor in "
        "the C or C++ library. To time a whole program, give px.benchmark its Projects."
    )


def _unlabelled(buffers: list[Buffer]) -> list[Buffer]:
    return [buffer._replace(label="") for buffer in buffers]


class CallWorkload(Workload):
    """A function and its arguments. Making one assembles each variant, and runs none."""

    def __init__(
        self,
        traces: Mapping[str, Callable[[], Trace]],
        variants: Variants,
        function: str | None,
        values: Sequence[object],
        limits: Limits | None,
    ) -> None:
        this_machine.require_linux()
        self._compiler = _linking_compiler()
        self._random = random.Random()
        self._variants: dict[str, _PreparedCode] = {}
        with progress("Generating code", "variant") as report:
            for name, trace in traces.items():
                try:
                    self._variants[name] = self._prepare(trace(), function, values, limits)
                except Error as problem:
                    variants.leave_out(name, problem)
                report(len(self._variants))
        self._baseline = self._variants[variants.names[0]]
        self.title = self._baseline.binding.signature.title
        texts = [variant.code.module.text for variant in self._variants.values()]
        self.allows_rounding = any(map(_MAY_ROUND_OTHERWISE.search, texts))
        # The arrays are given whatever alignment the code may count on.
        claimed = re.findall(r'(?:\balign |"align"\(.*, i\d+ )(\d+)', "".join(texts))
        self._alignment = min(max([_LEAST_ALIGNMENT, *map(int, claimed)]), _PAGE_BYTES)
        self._buffers = self._baseline.binding.arguments.buffers()
        self._code_offsets: list[int] = []
        runners = {name: variant.code.run.runner.name for name, variant in self._variants.items()}
        baselines_runner = runners[variants.names[0]]
        others = [name for name, runner in runners.items() if runner != baselines_runner]
        if variants.keeps_going and others:
            variants.notes.append(
                f"{list_briefly(others)} had to be run by {runners[others[0]]}, and the baseline "
                f"by {baselines_runner}, which may account for some of the difference."
            )
        for name, variant in self._variants.items():
            if _unlabelled(variant.binding.arguments.buffers()) != _unlabelled(self._buffers):
                message = f"Its {self.title} takes other arrays or strings than the baseline's."
                variants.leave_out(name, InputError(message))
            variants.notes += (f"{name} {caveat}" for caveat in variant.code.caveats)

    def _run_job(
        self, codes: Sequence[FunctionCode], job: str, *arguments: object, **options: Any
    ) -> Any:
        """Call a function of engine/timing/. Code that a stranger may have written is confined."""
        received = next(filter(None, (code.run.data.received for code in codes)), None)
        if received:
            options["writable"] = ()
        module, _, function = f"{_JOBS}.{job}".rpartition(".")
        with file_access.limited_if_received(received, self._compiler):
            return pool.call(module, function, *arguments, **options).value(options["doing"])

    def _linkable(self, code: FunctionCode, to_link: CodeToLink) -> LinkableCode:
        """Assemble a trace's code, and find what it lacks."""
        linkable: LinkableCode = self._run_job(
            [code],
            "linking.make_linkable",
            self._compiler,
            _harness(self._compiler),
            to_link,
            doing="Assembling",
            limits=setup_of(code.run).limits,
            writable=(),
        )
        return linkable

    def _prepare(
        self, trace: Trace, function: str | None, values: Sequence[object], limits: Limits | None
    ) -> _PreparedCode:
        """Check the arguments against one trace's function, and assemble its code."""
        code = machine_code_of(trace, function)
        call = Call(code.run, code.function, values, limits)
        binding = call.binding_for(code.module)
        linkable = self._linkable(code, code.to_link)
        mentioned = {name_of(name) for name in mentioned_in(code.module.text)}
        if mentioned.intersection(linkable.missing):
            objects, libraries = code.run.cached(rest_of_link)
            if objects:
                whole = code.to_link._replace(other_objects=objects, libraries=libraries)
                linkable = self._linkable(code, whole)
        # A function that is missing matters only if it is called, and the call says so.
        variables = {name_of(match[1]) for match in _VARIABLE.finditer(code.module.text)}
        if missing := [symbol for symbol in linkable.missing if symbol in variables]:
            raise _not_linked_error(binding.signature.title, missing)
        return _PreparedCode(code, binding, linkable, call.limits)

    def _layout(self, number: int) -> Layout:
        """Return a random layout, in which nothing has its address of the round before."""

        def offset(alignment: int = _LEAST_ALIGNMENT) -> int:
            return self._random.randrange(0, _PAGE_BYTES, alignment)

        if not self._code_offsets:
            offsets = range(0, _CACHE_LINE_BYTES, _LEAST_ALIGNMENT)
            self._code_offsets = self._random.sample(offsets, len(offsets))
        pages = number % 8 * 4 * _PAGE_BYTES
        # In the first round, whatever goes past the end of an array meets the page that faults.
        blocks = dict.fromkeys(buffer.block for buffer in self._buffers)
        return Layout(
            code=pages + offset(_CACHE_LINE_BYTES) + self._code_offsets.pop(),
            variables=pages + offset(),
            stack=pages + offset(),
            heap=pages // 2 + offset(),
            gaps={block: offset() if number else 0 for block in blocks},
            alignment=self._alignment,
        )

    def _result_of(self, variant: _PreparedCode, effects: CallEffects) -> Observation:
        """Return a call's result, in a form that is the same wherever the arrays lie."""
        value, signature = effects.value, variant.binding.signature
        if isinstance(value, PointerIntoBuffer):
            return f"byte {value.offset:,} of {self._buffers[value.buffer.number].label}"
        if signature.returns in FLOAT_FORMATS:
            number: np.floating = np.dtype(FLOAT_FORMATS[signature.returns]).type(value)
            return number
        if signature.returns == "ptr":
            return _OUTSIDE_POINTER if value else "null"
        # A variant that has lost the source's types would read the same bits with another sign.
        baseline = self._baseline.binding.signature
        return in_source_type(
            value, baseline if baseline.returns == signature.returns else signature
        )

    def _behaviour(self, variant: _PreparedCode, effects: CallEffects) -> Behaviour:
        """Return what a call did, for comparing it with another variant's."""
        result = self._result_of(variant, effects)
        observations = {"the result": result}
        # The optimiser may split, shrink or remove a static variable, so variants differ in them.
        unseen = ["static variables"] if _STATIC_VARIABLE.search(variant.code.module.text) else []
        if result is _OUTSIDE_POINTER:
            unseen.append("what the result points to")
        # Another variant may have other names for its parameters.
        memories = self._baseline.binding.arguments.memories
        for (array, label, _), contents in zip(memories, effects.buffers, strict=True):
            observations[label] = np.frombuffer(contents, array.dtype).reshape(array.shape)
        types = {name_of(m[1]): m[3] for m in _VARIABLE.finditer(variant.code.module.text)}
        untouched = set()
        for name, contents in effects.variables.items():
            label = f"the variable {in_words(name)}"
            observations[label] = np.frombuffer(contents, _dtype_of(types.get(name, "")))
            if name not in effects.written_variables:
                untouched.add(label)
        observations["the output"] = effects.output
        return Behaviour(observations, frozenset(untouched), tuple(unseen))

    def _error_of(self, failure: CallFailure) -> Error:
        """Return the error for a call that did not return."""
        if not failure.missing_symbol:
            return RunError(f"{self.title} {failure.what}")
        if re.search(r"^_(R|ZN).*(panic|_fail)", failure.missing_symbol):
            return RunError(f"{self.title} panicked, in {in_words(failure.missing_symbol)}.")
        return _not_linked_error(self.title, [failure.missing_symbol])

    def run_round(
        self, number: int, names: list[str], *, wants_behaviour: bool
    ) -> dict[str, Sample | Error]:
        """Link each variant anew, and time batches of its calls by turns with the others'."""
        variants, limits = [self._variants[name] for name in names], self._baseline.limits
        order = RoundOrder(
            compiler=self._compiler,
            harness=_harness(self._compiler),
            calls=[
                TimedCall(
                    variant.linkable, variant.binding.header, variant.binding.arguments.values
                )
                for variant in variants
            ],
            buffers=self._buffers,
            layout=self._layout(number),
            seed=self._random.getrandbits(64),
            seconds_per_call=limits.seconds,
            wants_effects=wants_behaviour,
        )
        # The job holds each call to its own limit. This one is for the linker.
        job_seconds = len(names) * (3 * limits.seconds + Limits().seconds)
        results = self._run_job(
            [variant.code for variant in variants],
            "call_rounds.run_round",
            order,
            doing="Measuring",
            limits=dataclasses.replace(limits, seconds=job_seconds),
        )
        samples: dict[str, Sample | Error] = {}
        for name, variant, result in zip(names, variants, results, strict=True):
            if isinstance(result, CallFailure):
                samples[name] = self._error_of(result)
            elif result.effects:
                samples[name] = Sample(result.seconds, self._behaviour(variant, result.effects))
            else:
                samples[name] = Sample(result.seconds, None)
        return samples


def _dtype_of(ir_type: str) -> str:
    """Return the NumPy type of the elements of an IR type, or uint8 if they are no numbers."""
    if floats := _OF_FLOATS.match(ir_type):
        return FLOAT_FORMATS[floats[1]]
    integers = re.match(r"(?:[\[<]\d+ x )*i(16|32|64)\b", ir_type)
    return f"int{integers[1]}" if integers else "uint8"
