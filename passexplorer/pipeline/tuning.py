"""The knobs of LLVM's named pipelines. One table drives runs, commands, hints and the form."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

import numpy as np

from passexplorer.errors import PipelineError, did_you_mean

_WHOLE = ("default", "thinlto", "lto", "lto-pre-link", "fatlto-pre-link")
_SIMPLIFYING = (*_WHOLE, "thinlto-pre-link", "function-simplification")
_INLINERS = ("inline", "module-inline", "inliner-wrapper", "inliner-wrapper-no-mandatory-first")


@dataclass(frozen=True)
class Knob:
    """How one field of Tuning reaches LLVM."""

    help: str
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
        "Vectorise loops. Default: on at O2, O3 and Os.",
        (*_WHOLE, "loop-vectorize"),
        "vectorize-loops",
        direct=True,
    )
    loop_interleaving: bool | None = _knob(
        "Let the loop vectoriser run several iterations side by side. Default: on.",
        (*_WHOLE, "loop-vectorize"),
        "interleave-loops",
        direct=True,
    )
    slp_vectorization: bool | None = _knob(
        "Vectorise straight-line code. Default: on at O2, O3 and Os.",
        (*_WHOLE, "slp-vectorizer"),
        "vectorize-slp",
        direct=True,
    )
    loop_unrolling: bool | None = _knob(
        "Unroll loops that do not ask for it. Default: on.",
        _SIMPLIFYING,
        direct=True,
        opt_only={True: "", False: "-disable-loop-unrolling"},
    )
    inliner_threshold: int | None = _knob(
        "Inline a call that costs less than this. Default: 225 at O2.",
        (*_WHOLE, "thinlto-pre-link", "scc-oz-module-inliner", *_INLINERS),
        "inline-threshold",
        least=-(2**31),
    )
    merge_functions: bool | None = _knob(
        "Merge functions with the same body. Default: off.",
        (*_WHOLE, "O0"),
        "enable-merge-functions",
        direct=True,
    )
    loop_interchange: bool | None = _knob(
        "Swap nested loops to walk memory in order. Default: off.",
        _SIMPLIFYING,
        "enable-loopinterchange",
        direct=True,
    )
    loop_fusion: bool | None = _knob(
        "Fuse neighbouring loops with the same trip count. Default: off.",
        _WHOLE,
        direct=True,
        opt_only={True: "-enable-loopfusion", False: ""},
    )
    forget_all_scev_in_loop_unroll: bool | None = _knob(
        "After unrolling, drop what scalar evolution knows of every loop. Default: off.",
        _SIMPLIFYING,
        "forget-scev-loop-unroll",
    )
    licm_mssa_opt_cap: int | None = _knob(
        "How many precise MemorySSA queries LICM may make per loop. Default: 100.",
        (*_SIMPLIFYING, "licm", "lnicm"),
        "licm-mssa-optimization-cap",
        least=0,
    )
    licm_mssa_no_acc_for_promotion_cap: int | None = _knob(
        "LICM promotes nothing in a loop with more memory accesses than this. Default: 250.",
        (*_SIMPLIFYING, "licm", "lnicm"),
        "licm-mssa-max-acc-promotion",
        least=0,
    )
    call_graph_profile: bool | None = _knob(
        "Record profiled call counts for the linker. Default: on.",
        _WHOLE,
        direct=True,
        opt_only={True: "", False: "-opt-disable=cg-profile"},
    )
    devirtualize_speculatively: bool | None = _knob(
        "Guess the target of a virtual call, and test the guess. Default: off.",
        _WHOLE,
        "enable-devirtualize-speculatively",
    )
    unified_lto: bool | None = _knob(
        "Prepare for full LTO as for ThinLTO. Default: off.",
        ("lto-pre-link",),
        direct=True,
        opt_only={True: "-unified-lto", False: ""},
    )
    eagerly_invalidate_analyses: bool | None = _knob(
        "Drop a function's analyses after its passes, to save memory. Default: on.",
        (*_WHOLE, "thinlto-pre-link"),
        "eagerly-invalidate-analyses",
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
