"""The Request, which holds everything that decides what LLVM does in a job.

The same request always gives the same IR. The build generates the C++ struct from this file.
"""

from dataclasses import dataclass, field

# As a `codegen_level`, this means the level in the command of the compiler that hosts the run.
COMPILERS_LEVEL = 4


@dataclass(frozen=True, kw_only=True)
class Request:
    """Says which passes to run, on which module, and how to record them."""

    ir: bytes = b""  # text or bitcode
    name: str = ""
    # Whether `ir` is MIR. If so, `pipeline` names machine passes, as for llc -run-pass.
    is_mir: bool = False
    pipeline: str = ""
    aa_pipeline: str = "default"
    triple: str = ""
    # These two are set only if the user named them. LLVM itself reads the values from `flags`.
    cpu: str = ""
    features: str = ""
    flags: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    # For each Python pass, the word that `pipeline` has for it, and whether it takes a module.
    python_passes: dict[str, bool] = field(default_factory=dict)
    # The pickled Python passes, which only engine/python_jobs.py reads.
    python_code: bytes = b""
    # The tuning options that flags cannot set: see SwitchFields in native/driver/Tuning.cpp.
    switches: dict[str, bool] = field(default_factory=dict)
    # The symbols of the functions to follow; empty for all. Passes still run on the others, but
    # are not steps, so this also decides the numbers in `skip`.
    functions: tuple[str, ...] = ()
    # The numbers of the steps that are not to run.
    skip: frozenset[int] = frozenset()
    verify_each: bool = False
    debug_logging: bool = False
    # The back end's optimisation level, or -1 to generate no code.
    codegen_level: int = -1
    # The command of the compiler that runs the passes, and its working folder. The command takes
    # the place of `pipeline`, `flags` and `plugins`. If it is empty, our own LLVM runs the passes.
    host: tuple[str, ...] = ()
    host_folder: str = ""
    # The remaining fields do not change the IR.
    use_reference_detector: bool = False
    # The ordinals of the steps at which the reference detector looks for changes; empty for all.
    sample: frozenset[int] = frozenset()
    # The packed schema.StrayRow rows of earlier runs. They name places to check after every step.
    strays: bytes = b""
