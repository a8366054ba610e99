"""All that decides what LLVM does in a job. This is its one definition: the build makes C++ of it.

The same request gives the same IR.
"""

from dataclasses import dataclass, field

# As `codegen_level`: whichever the hosting compiler's command has.
COMPILERS_LEVEL = 4


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to run, on what, and how to watch it."""

    ir: bytes = b""  # text or bitcode
    name: str = ""
    # Whether `ir` is MIR. If so, `pipeline` names machine passes, as for llc -run-pass.
    is_mir: bool = False
    pipeline: str = ""
    aa_pipeline: str = "default"
    triple: str = ""
    # These two say that the user named them. LLVM reads their values from `flags`.
    cpu: str = ""
    features: str = ""
    flags: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    # For each Python pass, the word that `pipeline` has for it, and whether it takes a module.
    python_passes: dict[str, bool] = field(default_factory=dict)
    # Their code, which only engine/python_jobs.py reads.
    python_code: bytes = b""
    # The tuning options that flags cannot set: see SwitchFields in native/driver/Tuning.cpp.
    switches: dict[str, bool] = field(default_factory=dict)
    skip: frozenset[int] = frozenset()
    verify_each: bool = False
    debug_logging: bool = False
    # The back end's optimisation level, or -1 to generate no code.
    codegen_level: int = -1
    # The compiler's command that is to run the passes, and where; if empty, our own LLVM does.
    # Its words then stand in for `pipeline`, `flags` and `plugins`.
    host: tuple[str, ...] = ()
    host_folder: str = ""
    # The rest do not change the IR.
    use_reference_detector: bool = False
    # The ordinals of the steps around which changes are looked for; if empty, of all.
    sample: frozenset[int] = frozenset()
    # Rows of schema.StrayRow from earlier runs, end to end: what to check after every step.
    strays: bytes = b""
