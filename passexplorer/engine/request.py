"""Everything that decides what LLVM does in a run. The same request gives the same IR."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Request:
    """Plain data, read field by field in native/Binding.cpp."""

    ir: bytes = b""  # text or bitcode
    name: str = ""
    pipeline: str = ""
    aa_pipeline: str = "default"
    triple: str = ""
    # These two say that the user named them. LLVM reads their values from `flags`.
    cpu: str = ""
    features: str = ""
    flags: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    # The tuning options that flags cannot set: see SwitchFields in native/Driver.cpp.
    switches: dict[str, bool] = field(default_factory=dict)
    skip: frozenset[int] = frozenset()
    verify_each: bool = False
    debug_logging: bool = False
    # The back end's optimisation level, or -1 to generate no code.
    codegen_level: int = -1
    # Whether `ir` is MIR. If so, `pipeline` names machine passes, as for llc -run-pass.
    is_mir: bool = False
