"""The knobs of LLVM's named pipelines. One table drives runs, commands, hints and the form."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

import numpy as np

from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.pipeline.labels import Label

# The named pipelines that run the whole optimiser, and those that run at least its first part.
_OPTIMISING = ("default", "thinlto", "lto", "lto-pre-link", "fatlto-pre-link")
_SIMPLIFYING = (*_OPTIMISING, "thinlto-pre-link", "function-simplification")
_NO_VECTORS = {"O1": False, "Oz": False}
_INLINERS = ("inline", "module-inline", "inliner-wrapper", "inliner-wrapper-no-mandatory-first")


@dataclass(frozen=True)
class Knob:
    """How one field of Tuning is labelled, and how it reaches LLVM."""

    label: Label
    # The passes and named pipelines that read it.
    readers: tuple[str, ...]
    # The option that sets it, in our runs and in opt's.
    flag: str | None = None
    # Whether it is also set directly, since opt or clang would overrule its option.
    direct: bool = False
    # For a direct knob: what to give opt for each value that opt can say.
    opt_only: dict[bool, str] = field(default_factory=dict)
    # The least value of a number; None for a switch.
    least: int | None = None
    # Its value in opt, and the levels of a named pipeline at which it has another.
    default: int = False
    default_by_level: dict[str, int] = field(default_factory=dict)


def _knob(*arguments: Any, **keywords: Any) -> Any:
    """Declares a field of Tuning. The arguments are those of Knob."""
    return field(default=None, metadata={"knob": Knob(*arguments, **keywords)})


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuning:
    """Switches and thresholds for the optimiser: LLVM's `PipelineTuningOptions`.

    For example, `px.Tuning(loop_vectorization=False, inliner_threshold=0)`. A knob left at None
    has the default of your compiler, or of `opt`. Most knobs are read only by named pipelines such
    as `default<O2>`. `trace.hints` tells you if one that you set was not read.
    """

    loop_vectorization: bool | None = _knob(
        Label("Vectors", "Vectorise loops", "Many iterations at once."),
        (*_OPTIMISING, "loop-vectorize"),
        "vectorize-loops",
        direct=True,
        default=True,
        default_by_level=_NO_VECTORS,
    )
    loop_interleaving: bool | None = _knob(
        Label("Vectors", "Interleave iterations", "Vectors side by side."),
        (*_OPTIMISING, "loop-vectorize"),
        "interleave-loops",
        direct=True,
        default=True,
    )
    slp_vectorization: bool | None = _knob(
        Label("Vectors", "Vectorise straight code", "Pack like statements."),
        (*_OPTIMISING, "slp-vectorizer"),
        "vectorize-slp",
        direct=True,
        default=True,
        default_by_level=_NO_VECTORS,
    )
    loop_unrolling: bool | None = _knob(
        Label("Loops", "Unroll loops", "Even without a pragma."),
        _SIMPLIFYING,
        direct=True,
        opt_only={True: "", False: "-disable-loop-unrolling"},
        default=True,
    )
    inliner_threshold: int | None = _knob(
        Label("Inlining and calls", "Inlining threshold", "Inline what costs less."),
        (*_OPTIMISING, "thinlto-pre-link", "scc-oz-module-inliner", *_INLINERS),
        "inline-threshold",
        least=-(2**31),
        default=225,
        default_by_level={"O3": 250, "Os": 50, "Oz": 5},
    )
    merge_functions: bool | None = _knob(
        Label("Inlining and calls", "Merge functions", "Those with the same body."),
        (*_OPTIMISING, "O0"),
        "enable-merge-functions",
        direct=True,
        default=False,
    )
    loop_interchange: bool | None = _knob(
        Label("Loops", "Swap nested loops", "Walk memory in order."),
        _SIMPLIFYING,
        "enable-loopinterchange",
        direct=True,
        default=False,
    )
    loop_fusion: bool | None = _knob(
        Label("Loops", "Fuse loops", "Neighbours of equal length."),
        _OPTIMISING,
        direct=True,
        opt_only={True: "-enable-loopfusion", False: ""},
        default=False,
    )
    forget_all_scev_in_loop_unroll: bool | None = _knob(
        Label(
            "Loops",
            "Forget after unrolling",
            "Drop what scalar evolution knows of every loop.",
            is_rare=True,
        ),
        _SIMPLIFYING,
        "forget-scev-loop-unroll",
        default=False,
    )
    licm_mssa_opt_cap: int | None = _knob(
        Label(
            "Loops",
            "LICM's query limit",
            "How many precise MemorySSA queries it may make per loop.",
            is_rare=True,
        ),
        (*_SIMPLIFYING, "licm", "lnicm"),
        "licm-mssa-optimization-cap",
        least=0,
        default=100,
    )
    licm_mssa_no_acc_for_promotion_cap: int | None = _knob(
        Label(
            "Loops",
            "LICM's access limit",
            "It promotes nothing in a loop with more memory accesses.",
            is_rare=True,
        ),
        (*_SIMPLIFYING, "licm", "lnicm"),
        "licm-mssa-max-acc-promotion",
        least=0,
        default=250,
    )
    call_graph_profile: bool | None = _knob(
        Label(
            "Linking and memory",
            "Record call counts",
            "From a profile, for the linker.",
            is_rare=True,
        ),
        _OPTIMISING,
        direct=True,
        opt_only={True: "", False: "-opt-disable=cg-profile"},
        default=True,
    )
    devirtualize_speculatively: bool | None = _knob(
        Label(
            "Inlining and calls",
            "Guess virtual calls",
            "Guess the target, and test the guess.",
            is_rare=True,
        ),
        _OPTIMISING,
        "enable-devirtualize-speculatively",
        default=False,
    )
    unified_lto: bool | None = _knob(
        Label(
            "Linking and memory",
            "Unified LTO",
            "Prepare for full LTO as for ThinLTO.",
            is_rare=True,
        ),
        ("lto-pre-link",),
        direct=True,
        opt_only={True: "-unified-lto", False: ""},
        default=False,
    )
    eagerly_invalidate_analyses: bool | None = _knob(
        Label(
            "Linking and memory",
            "Drop analyses early",
            "After each function's passes, to save memory.",
            is_rare=True,
        ),
        (*_OPTIMISING, "thinlto-pre-link"),
        "eagerly-invalidate-analyses",
        default=True,
    )

    def __new__(cls, *values: object, **knobs: object) -> Tuning:
        """Refuses an unknown knob and suggests spellings, which `__init__` would not do."""
        for name in knobs.keys() - KNOBS.keys():
            raise PipelineError(f"Tuning has no knob {name!r}.{did_you_mean(name, KNOBS)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        """Checks each knob's type and range, and turns NumPy's values into Python's."""
        for name, value in chosen(self).items():
            least = KNOBS[name].least
            is_switch = isinstance(value, bool | np.bool_)
            if least is None and not is_switch:
                raise PipelineError(f"Tuning: {name} is True, False or None, not {value!r}.")
            if least is not None and (
                is_switch or not isinstance(value, Integral) or not least <= int(value) < 2**31
            ):
                raise PipelineError(
                    f"Tuning: {name} is a whole number from {least} to {2**31 - 1}, not {value!r}."
                )
            object.__setattr__(self, name, bool(value) if is_switch else int(value))

    def __repr__(self) -> str:
        return f"Tuning({', '.join(f'{name}={value}' for name, value in chosen(self).items())})"


KNOBS: dict[str, Knob] = {knob.name: knob.metadata["knob"] for knob in fields(Tuning)}


def chosen(tuning: Tuning) -> dict[str, int]:
    """Returns the value of each knob that is not None, by its name."""
    return {name: value for name in KNOBS if (value := getattr(tuning, name)) is not None}


def flags_for(tuning: Tuning) -> list[str]:
    """Returns the LLVM options that stand for the knobs that are set."""
    return [
        f"-{flag}={str(value).lower()}"
        for name, value in chosen(tuning).items()
        if (flag := KNOBS[name].flag)
    ]


def switches_for(tuning: Tuning) -> dict[str, bool]:
    """Returns the values of the set knobs that the engine applies directly, not by an option."""
    return {name: bool(value) for name, value in chosen(tuning).items() if KNOBS[name].direct}
