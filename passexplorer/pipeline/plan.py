"""Everything that the user chose for a run, checked and made into a request and a command."""

import dataclasses
import functools
import operator
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import SupportsIndex

from passexplorer.engine.request import Request
from passexplorer.errors import PipelineError
from passexplorer.pipeline import codegen, flags, names, numba, registry, syntax, tuning
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.nesting import Nester, missing_prerequisites
from passexplorer.pipeline.syntax import Element
from passexplorer.pipeline.target import Target, spelled_out
from passexplorer.pipeline.tuning import Tuning

_DEFAULT_ALIAS_ANALYSES = ("basic-aa", "scoped-noalias-aa", "tbaa", "globals-aa")
_VECTORISING_LEVELS = {"O2", "O3", "Os"}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A run's settings."""

    pipeline: str | tuple[str, ...]
    tuning: Tuning
    flags: tuple[str, ...] = ()
    target: Target = Target()  # noqa: RUF009
    skip: frozenset[int] = frozenset()
    plugins: tuple[str, ...] = ()
    verify_each: bool = False
    debug_logging: bool = False
    aa_pipeline: str = "default"
    codegen: Codegen | None = None
    # These two are found out, not chosen.
    lean_memory_ssa: bool = False
    on_mir: bool = False

    @functools.cached_property
    def typed(self) -> list[list[Element]]:
        """The pipeline as the user gave it: a tree for each item of a list, or one for text."""
        items = [self.pipeline] if isinstance(self.pipeline, str) else self.pipeline
        return [syntax.parse(item) for item in items]

    @functools.cached_property
    def registry(self) -> registry.Registry:
        """The registry, with the plugins' passes."""
        named = (leaf.name for item in self.typed for leaf in syntax.leaves(item))
        return registry.with_plugins(self.plugins, named)

    @functools.cached_property
    def elements(self) -> list[Element]:
        """The pipeline that runs."""
        if self.on_mir:
            return self._machine_passes()
        nester = Nester(self.registry, self.lean_memory_ssa)
        items = [[r for element in item for r in self._resolved(element)] for item in self.typed]
        missing = missing_prerequisites(element for item in items for element in item)
        if isinstance(self.pipeline, str) and not missing:
            return nester.text(items[0])
        return missing + [element for item in items for element in nester.item(item)]

    def _resolved(self, element: Element) -> list[Element]:
        if element == Element("numba"):
            return syntax.parse(numba.PIPELINE)
        return [names.resolve(element, self.registry)]

    def _machine_passes(self) -> list[Element]:
        leaves = [leaf for item in self.typed for leaf in syntax.leaves(item)]
        if leaves and self.codegen:
            raise PipelineError(
                "MIR takes either machine passes, or codegen=True with no passes and "
                "flags=['-start-after=PASS'] to say where it stands."
            )
        return [names.resolve_for_mir(leaf, self.registry) for leaf in leaves]

    @property
    def _tuning(self) -> Tuning:
        """Numba leaves the SLP vectoriser off."""
        is_numba = any(Element("numba") in item for item in self.typed)
        if is_numba and self.tuning.slp_vectorization is None:
            return dataclasses.replace(self.tuning, slp_vectorization=False)
        return self.tuning

    @property
    def _codegen_flags(self) -> list[str]:
        return codegen.flags_for(self.codegen) if self.codegen else []

    @property
    def _alias_analyses(self) -> str:
        """An alias analysis named as a pass joins those that the other passes consult."""
        chosen = self.aa_pipeline.replace(" ", "")
        have = _DEFAULT_ALIAS_ANALYSES if chosen == "default" else chosen.split(",")
        typed = (leaf for item in self.typed for leaf in syntax.leaves(item))
        named = [names.alias_analysis(leaf, self.registry) for leaf in typed]
        extra = [name for name in dict.fromkeys(named) if name and name not in have]
        return ",".join(filter(None, [*have, *extra])) if extra else chosen

    @property
    def _flags(self) -> list[str]:
        _, cpu, features = spelled_out(self.target)
        own = tuning.flags_for(self._tuning)
        own += [f"-{name}={value}" for name, value in (("mcpu", cpu), ("mattr", features)) if value]
        for name in {*map(flags.name_of, own + self._codegen_flags)} & {
            *map(flags.name_of, self.flags)
        }:
            raise PipelineError(
                f"-{name} is set twice: by flags, and by tuning, target or codegen."
            )
        return [*own, *self.flags]

    def request(self, ir: bytes, name: str) -> Request:
        """What to ask of the engine for this program."""
        triple, cpu, features = spelled_out(self.target)
        return Request(
            ir=ir,
            name=name,
            pipeline=syntax.unparse(self.elements),
            aa_pipeline=self._alias_analyses,
            triple=triple,
            cpu=cpu,
            features=features,
            flags=(*self._flags, *self._codegen_flags),
            plugins=self.plugins,
            switches=tuning.switches_for(self._tuning),
            skip=self.skip,
            verify_each=self.verify_each,
            debug_logging=self.debug_logging,
            codegen_level=codegen.level_of(self.codegen) if self.codegen else -1,
            is_mir=self.on_mir,
        )

    def named_pipelines(self) -> list[Element]:
        """The elements such as default<O2>."""
        return [
            leaf
            for leaf in syntax.leaves(self.elements)
            if any(entry.kind == "pipeline" for entry in self.registry.find(leaf.name))
        ]

    def inserting(self, name: str, precedes: Callable[[str], bool]) -> "Plan":
        """The plan with one more pass, ahead of the first item that holds a pass it `precedes`."""
        is_text = isinstance(self.pipeline, str)
        items = [[element] for element in self.typed[0]] if is_text else self.typed
        held = (syntax.leaves(r for e in item for r in self._resolved(e)) for item in items)
        at = next(i for i, leaves in enumerate(held) if any(precedes(e.base) for e in leaves))
        words = [*map(syntax.unparse, items[:at]), name, *map(syntax.unparse, items[at:])]
        return dataclasses.replace(self, pipeline=",".join(words) if is_text else tuple(words))

    def _beyond_opt(self) -> Iterable[str]:
        if self.skip:
            yield f"skip={sorted(self.skip)}"
        if any(leaf.base == "refprune" for leaf in syntax.leaves(self.elements)):
            yield "refprune, which is llvmlite's"
        levels = {p for each in self.named_pipelines() for p in each.parameters if p[0] == "O"}
        for knob in ("loop_vectorization", "slp_vectorization"):
            if getattr(self.tuning, knob) and (others := levels - _VECTORISING_LEVELS - {"O0"}):
                yield f"{knob}=True at {' and '.join(sorted(others))}"

    def _llc(self) -> str:
        triple = spelled_out(self.target)[0]
        words = ["llc", *["-x=mir"] * self.on_mir, *[f"-mtriple={triple}"] * bool(triple)]
        if self.codegen:
            words += [f"-O{codegen.level_of(self.codegen)}", *self._codegen_flags]
        else:
            words.append(f"-run-pass={syntax.unparse(self.elements) or 'none'}")
        own = set(tuning.flags_for(self._tuning))
        return " ".join(map(_quote, [*words, *(f for f in self._flags if f not in own), "-o", "-"]))

    def command(self, *, retargeted: bool) -> str:
        """The opt command that gives the same IR, below a comment for each setting it lacks."""
        triple = spelled_out(self.target)[0]
        words = ["opt", "-S", *(f"-load-pass-plugin={path}" for path in self.plugins)]
        words.append(f"-passes={syntax.unparse(self.elements)}")
        words += [f"-mtriple={triple}"] * bool(triple)
        words += [f"-aa-pipeline={self._alias_analyses}"] * (self._alias_analyses != "default")
        words += ["-verify-each"] * self.verify_each + ["-debug-pass-manager"] * self.debug_logging
        for name, value in tuning.switches_for(self._tuning).items():
            words += filter(None, [tuning.KNOBS[name].opt_only.get(value)])
        notes = [
            f"# opt has no way to say {setting}, so its IR may differ."
            for setting in self._beyond_opt()
        ]
        if self.on_mir:
            return "\n".join([*(note.replace("opt", "llc", 1) for note in notes), self._llc()])
        if self.codegen:
            notes.append(f"# For the assembly, pipe the IR into: {self._llc()}")
        if retargeted:
            notes.append(
                "# opt has no way to say that this target replaces the program's own: "
                "give it trace.initial.module as its input."
            )
        return "\n".join([*notes, " ".join(map(_quote, [*words, *self._flags]))])


def _quote(word: str) -> str:
    """Quote an option's value, and leave its name plain, as people write it."""
    name, equals, value = word.partition("=")
    return shlex.quote(name) + equals + (shlex.quote(value) if equals else "")


def as_pipeline(pipeline: object) -> str | tuple[str, ...]:
    """Pipeline text, or the items of any sequence of passes."""
    if isinstance(pipeline, str):
        return pipeline
    if isinstance(pipeline, Iterable) and not isinstance(pipeline, set | frozenset | dict):
        items = tuple(pipeline)
        if all(isinstance(item, str) for item in items):
            return items
    raise PipelineError(f"A pipeline is text or a list of passes' names, not {pipeline!r}.")


def as_step_numbers(skip: Sequence[SupportsIndex]) -> frozenset[int]:
    """The numbers of the steps to leave out."""
    try:
        numbers = frozenset(map(operator.index, skip))
    except TypeError:
        raise PipelineError(f"skip is a list of step numbers, not {skip!r}.") from None
    for number in numbers:
        if not 0 <= number < 2**32:
            raise PipelineError(f"skip: there is no step {number}.")
    return numbers
