"""A run's settings, worked out into the pipeline that runs and the request for it."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass

from passexplorer.engine.request import Request
from passexplorer.errors import PipelineError
from passexplorer.pipeline import (
    codegen,
    definitions,
    flags,
    names,
    numba,
    plugins,
    registry,
    syntax,
    tuning,
)
from passexplorer.pipeline.nesting import Nester, missing_prerequisites
from passexplorer.pipeline.python_passes import Definition
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.syntax import Element
from passexplorer.pipeline.target import spelled_out
from passexplorer.pipeline.tuning import Tuning

_DEFAULT_ALIAS_ANALYSES = ("basic-aa", "scoped-noalias-aa", "tbaa", "globals-aa")


@dataclass(frozen=True)
class Plan:
    """A run's settings, worked out into the passes and the options that LLVM is given."""

    settings: Settings
    on_mir: bool = False
    # Whether to keep all but licm out of loop-mssa.
    isolates_licm: bool = False
    # The options of opt and llc that stand for parts of the compiler's command.
    carried: tuple[str, ...] = ()

    @functools.cached_property
    def typed(self) -> list[list[Element]]:
        """The pipeline as the user gave it: a tree for each item of a list, or one for text."""
        items = (
            [self.settings.pipeline]
            if isinstance(self.settings.pipeline, str)
            else self.settings.pipeline
        )
        return [syntax.parse(item) for item in items]

    @functools.cached_property
    def in_python(self) -> dict[str, Definition]:
        """The Python passes that the pipeline may name, by those names."""
        return {
            definition.word: definition for definition in plugins.in_python(self.settings.plugins)
        }

    @functools.cached_property
    def extends_with_python(self) -> bool:
        """Whether a flag such as -passes-ep-peephole= adds a Python pass to a named pipeline."""
        points = (
            flag for flag in self.settings.flags if flags.name_of(flag).startswith("passes-ep-")
        )
        named = (
            leaf for flag in points for leaf in syntax.leaves(syntax.parse(flag.partition("=")[2]))
        )
        return bool(self.in_python) and any(leaf.base in self.in_python for leaf in named)

    @functools.cached_property
    def registry(self) -> registry.Registry:
        """The registry, with the plugins' passes."""
        named = (leaf.name for item in self.typed for leaf in syntax.leaves(item))
        return registry.with_plugins(self.settings.plugins, named)

    @functools.cached_property
    def elements(self) -> list[Element]:
        """The tree of passes that runs: names resolved, adaptors and prerequisites added."""
        if self.on_mir:
            return self._machine_passes()
        nester = Nester(self.registry, self.isolates_licm)
        items = [
            [resolved for element in item for resolved in self._resolved(element)]
            for item in self.typed
        ]
        missing = missing_prerequisites(element for item in items for element in item)
        if isinstance(self.settings.pipeline, str) and not missing:
            return nester.text(items[0])
        return missing + [element for item in items for element in nester.item(item)]

    def _resolved(self, element: Element) -> list[Element]:
        """Check a typed element and resolve its pass names. "numba" becomes Numba's pipeline."""
        if element == Element("numba"):
            return syntax.parse(numba.PIPELINE)
        for leaf in syntax.leaves([element]):
            if python_pass := self.in_python.get(leaf.base):
                python_pass.arguments(leaf.parameters)
        return [names.resolve(element, self.registry)]

    def _machine_passes(self) -> list[Element]:
        """The typed passes, resolved as machine passes. Raises if `codegen` is also set."""
        leaves = [leaf for item in self.typed for leaf in syntax.leaves(item)]
        if leaves and self.settings.codegen:
            raise PipelineError(
                "MIR takes either machine passes, or codegen=True with no passes and "
                "flags=['-start-after=PASS'] to say where it stands."
            )
        return [names.resolve_for_mir(leaf, self.registry) for leaf in leaves]

    @property
    def is_numba(self) -> bool:
        """Whether the pipeline names Numba's."""
        return any(Element("numba") in item for item in self.typed)

    @property
    def tuning(self) -> Tuning:
        """The user's knobs. Under Numba's pipeline the SLP vectoriser is off unless it is set."""
        if self.is_numba and self.settings.tuning.slp_vectorization is None:
            return dataclasses.replace(self.settings.tuning, slp_vectorization=False)
        return self.settings.tuning

    @property
    def _codegen_flags(self) -> list[str]:
        return codegen.flags_for(self.settings.codegen) if self.settings.codegen else []

    @property
    def alias_analyses(self) -> str:
        """The aa_pipeline, with any alias analysis added that the pipeline names as a pass."""
        chosen = self.settings.aa_pipeline.replace(" ", "")
        present = _DEFAULT_ALIAS_ANALYSES if chosen == "default" else chosen.split(",")
        typed = (leaf for item in self.typed for leaf in syntax.leaves(item))
        named = [names.alias_analysis(leaf, self.registry) for leaf in typed]
        extra = [name for name in dict.fromkeys(named) if name and name not in present]
        return ",".join(filter(None, [*present, *extra])) if extra else chosen

    @property
    def flags(self) -> list[str]:
        """The options for both stages: the user's, and those of the knobs and the target."""
        triple, cpu, features = spelled_out(self.settings.target)
        knob_flags = tuning.flags_for(self.tuning)
        knob_flags += [
            f"-{name}={value}" for name, value in (("mcpu", cpu), ("mattr", features)) if value
        ]
        set_by_settings = {*map(flags.name_of, knob_flags + self._codegen_flags)}
        if self.settings.target.triple:
            set_by_settings.add("mtriple")
        for name in set_by_settings.intersection(map(flags.name_of, self.settings.flags)):
            raise PipelineError(
                f"-{name} is set twice: by flags, and by tuning, target or codegen."
            )
        chosen = [*knob_flags, *self.settings.flags]
        taken = {*map(flags.name_of, chosen + self._codegen_flags)}
        # What a compiler chose for its own target's back end need not suit another's.
        has_back_end = self.settings.codegen is not None and not triple
        carried = flags.for_tools(self.carried, has_back_end=has_back_end)
        # But the IR was made for its relocation model, which every target that runs Linux has.
        if self.settings.codegen and "linux" in triple:
            carried += (flag for flag in self.carried if flags.name_of(flag) == "relocation-model")
        return [*(flag for flag in carried if flags.name_of(flag) not in taken), *chosen]

    @property
    def all_flags(self) -> tuple[str, ...]:
        """The options of `flags`, and those that stand for the back end's knobs."""
        return (*self.flags, *self._codegen_flags)

    def request(self, ir: bytes, name: str) -> Request:
        """The request for a job that runs this plan on a module."""
        triple, cpu, features = spelled_out(self.settings.target)
        return Request(
            ir=ir,
            name=name,
            pipeline=syntax.unparse(self.elements),
            aa_pipeline=self.alias_analyses,
            triple=triple,
            cpu=cpu,
            features=features,
            flags=self.all_flags,
            plugins=plugins.files_of(self.settings.plugins),
            python_passes={
                word: python_pass.scope == "module" for word, python_pass in self.in_python.items()
            },
            python_code=definitions.code_for(self.settings.plugins, self.settings.limits),
            switches=tuning.switches_for(self.tuning),
            functions=self.settings.functions,
            skip=self.settings.skip,
            codegen_level=codegen.level_of(self.settings.codegen) if self.settings.codegen else -1,
            is_mir=self.on_mir,
            **self.settings.switches(),
        )

    def named_pipelines(self) -> list[Element]:
        """The elements that stand for a whole pipeline of LLVM's, such as default<O2>."""
        return [
            leaf
            for leaf in syntax.leaves(self.elements)
            if any(entry.kind == "pipeline" for entry in self.registry.find(leaf.name))
        ]

    def inserting(self, name: str, precedes: Callable[[str], bool]) -> Settings:
        """Return the settings with one more pass in the pipeline.

        It goes before the first item that has a pass for which `precedes` is true.
        """
        is_text = isinstance(self.settings.pipeline, str)
        items = [[element] for element in self.typed[0]] if is_text else self.typed

        def comes_after_new_pass(item: list[Element]) -> bool:
            resolved = (part for element in item for part in self._resolved(element))
            return any(precedes(leaf.base) for leaf in syntax.leaves(resolved))

        position = next(index for index, item in enumerate(items) if comes_after_new_pass(item))
        words = [syntax.unparse(item) for item in items]
        words.insert(position, name)
        return self.settings.replace(pipeline=",".join(words) if is_text else tuple(words))
