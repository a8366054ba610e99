"""The knobs of the back end. One table drives runs, commands and the form."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from passexplorer.errors import PipelineError, did_you_mean


class Choice(NamedTuple):
    """A field of Codegen: its help, and the options of llc for each value."""

    help: str
    flags: dict[Any, tuple[str, ...]]


def _choice(help_text: str, flags: dict[Any, tuple[str, ...]], default: object = None) -> Any:
    return field(default=default, metadata={"choice": Choice(help_text, flags)})


def _switch(help_text: str, flag: str) -> Any:
    return _choice(help_text, {True: (flag,), False: ()})


@dataclass(frozen=True, kw_only=True, repr=False)
class Codegen:
    """How to generate code, as in `codegen=px.Codegen(register_allocator="fast")`.

    `level` is 0 to 3. `register_allocator` is "greedy", "basic", "fast" or "pbqp", and
    `instruction_selector` is "dag", "fast" or "global". `verify`, `outline` and `split_functions`
    are switches. What is left at None is as in `llc`.
    """

    level: int | None = _choice(
        "How hard the back end optimises. Default: 2.", dict.fromkeys(range(4), ())
    )
    register_allocator: str | None = _choice(
        "Default: greedy, and fast at level 0.",
        {name: (f"-regalloc={name}",) for name in ("greedy", "basic", "fast", "pbqp")},
    )
    instruction_selector: str | None = _choice(
        "Default: dag, and at level 0 a quicker one.",
        {
            "dag": ("-fast-isel=false", "-global-isel=false"),
            "fast": ("-fast-isel",),
            "global": ("-global-isel",),
        },
    )
    verify: bool | None = _switch("Verify machine code after each pass.", "-verify-machineinstrs")
    outline: bool | None = _choice(
        "Move repeated runs of instructions into functions.",
        {True: ("-enable-machine-outliner=always",), False: ("-enable-machine-outliner=never",)},
    )
    split_functions: bool | None = _switch(
        "Move blocks that a profile shows to be cold to their own section.",
        "-split-machine-functions",
    )

    def __new__(cls, *values: object, **knobs: object) -> "Codegen":
        """Refuse an unknown knob with the nearest spellings."""
        for name in knobs.keys() - CHOICES.keys():
            raise PipelineError(f"Codegen has no knob {name!r}.{did_you_mean(name, CHOICES)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, value in _chosen(self).items():
            if value not in (allowed := list(CHOICES[name].flags)):
                raise PipelineError(f"Codegen: {name} is one of {allowed}, not {value!r}.")
        if self.level == 0 and self.register_allocator not in (None, "fast"):
            raise PipelineError("Codegen: at level 0, LLVM has only the fast register allocator.")

    def __repr__(self) -> str:
        return f"Codegen({', '.join(f'{name}={v!r}' for name, v in _chosen(self).items())})"


CHOICES: dict[str, Choice] = {each.name: each.metadata["choice"] for each in fields(Codegen)}


def _chosen(codegen: Codegen) -> dict[str, Any]:
    return {name: value for name, value in vars(codegen).items() if value is not None}


def level_of(codegen: Codegen) -> int:
    """The back end's optimisation level."""
    return 2 if codegen.level is None else int(codegen.level)


def flags_for(codegen: Codegen) -> list[str]:
    """The options that set these knobs."""
    return [flag for name, v in _chosen(codegen).items() for flag in CHOICES[name].flags[v]]
