"""The knobs of the back end. One table drives runs, commands and the form."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.pipeline.labels import Label


class Choice(NamedTuple):
    """Describes one field of Codegen: its label, and llc's options for each value."""

    label: Label
    flags: dict[Any, tuple[str, ...]]


def _choice(label: Label, flags: dict[Any, tuple[str, ...]], default: object = None) -> Any:
    """Declares a field of Codegen that takes one of the values that are keys of `flags`."""
    return field(default=default, metadata={"choice": Choice(label, flags)})


def _switch(label: Label, flag: str) -> Any:
    """Declares a field of Codegen that adds one option of llc when it is True."""
    return _choice(label, {True: (flag,), False: ()})


@dataclass(frozen=True, kw_only=True, repr=False)
class Codegen:
    """How to generate code, as in `codegen=px.Codegen(register_allocator="fast")`.

    `level` is 0 to 3. `register_allocator` is "greedy", "basic", "fast" or "pbqp", and
    `instruction_selector` is "dag", "fast" or "global". `verify`, `outline` and `split_functions`
    are switches. A knob left at None has the default of `llc`.
    """

    level: int | None = _choice(
        Label("Choices", "Optimisation level", "How hard the back end tries."),
        dict.fromkeys(range(4), ()),
    )
    register_allocator: str | None = _choice(
        Label("Choices", "Register allocator", "Level 0 has only fast."),
        {name: (f"-regalloc={name}",) for name in ("greedy", "basic", "fast", "pbqp")},
    )
    instruction_selector: str | None = _choice(
        Label("Choices", "Instruction selector", "Usually dag, and a quicker one at level 0."),
        {
            "dag": ("-fast-isel=false", "-global-isel=false"),
            "fast": ("-fast-isel",),
            "global": ("-global-isel",),
        },
    )
    verify: bool | None = _switch(
        Label("Checks", "Verify machine code", "After each pass.", is_rare=True),
        "-verify-machineinstrs",
    )
    outline: bool | None = _choice(
        Label("Code layout", "Outline repeated code", "Move runs of instructions into functions."),
        {True: ("-enable-machine-outliner=always",), False: ("-enable-machine-outliner=never",)},
    )
    split_functions: bool | None = _switch(
        Label(
            "Code layout",
            "Split off cold code",
            "Move blocks that a profile shows to be cold to their own section.",
            is_rare=True,
        ),
        "-split-machine-functions",
    )

    def __new__(cls, *values: object, **knobs: object) -> "Codegen":
        """Refuses an unknown knob, and suggests the nearest spellings."""
        for name in knobs.keys() - CHOICES.keys():
            raise PipelineError(f"Codegen has no knob {name!r}.{did_you_mean(name, CHOICES)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, value in _set_knobs(self).items():
            allowed = list(CHOICES[name].flags)
            if value not in allowed:
                raise PipelineError(f"Codegen: {name} is one of {allowed}, not {value!r}.")
        if self.level == 0 and self.register_allocator not in (None, "fast"):
            raise PipelineError("Codegen: at level 0, LLVM has only the fast register allocator.")

    def __repr__(self) -> str:
        knobs = (f"{name}={value!r}" for name, value in _set_knobs(self).items())
        return f"Codegen({', '.join(knobs)})"


CHOICES: dict[str, Choice] = {knob.name: knob.metadata["choice"] for knob in fields(Codegen)}


def _set_knobs(codegen: Codegen) -> dict[str, Any]:
    """Returns the value of each knob that is not None, by its name."""
    return {name: value for name, value in vars(codegen).items() if value is not None}


def level_of(codegen: Codegen) -> int:
    """Returns the back end's optimisation level, which is 2 unless it is set."""
    return 2 if codegen.level is None else int(codegen.level)


def flags_for(codegen: Codegen) -> list[str]:
    """Returns the options of llc that stand for the knobs that are set, but for the level."""
    return [
        flag for name, value in _set_knobs(codegen).items() for flag in CHOICES[name].flags[value]
    ]
