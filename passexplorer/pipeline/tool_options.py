"""The options of opt and llc that do not reach LLVM here as they are, and what becomes of each."""

_ASSERTIONS = "needs an LLVM built with assertions, which this one is not"
_NO_FILE = "writes a file, and a run writes none"
_AT_EXIT = "prints when opt ends, which a run never does"

# Why an option can have no effect, and what helps instead. Among `flags` it is refused. A pasted
# line runs without it, and a hint says so.
WITHOUT_EFFECT = {
    **dict.fromkeys(
        ("stats", "stats-json", "save-stats"),
        f"{_ASSERTIONS}. trace.remarks and trace.steps say what each pass did",
    ),
    **dict.fromkeys(
        ("debug", "debug-only", "debug-buffer-size"),
        f"{_ASSERTIONS}. trace.remarks gives passes' reasons, and debug_logging=True their order",
    ),
    **dict.fromkeys(
        ("time-passes", "time-passes-per-run", "track-memory", "sort-timers", "time-compilations"),
        f"{_AT_EXIT}. Use trace.timings",
    ),
    **dict.fromkeys(
        ("time-trace", "time-trace-file", "time-trace-granularity", "info-output-file"),
        f"{_NO_FILE}. Use trace.timings",
    ),
    **{
        f"pass-remarks-{word}": f"{_NO_FILE}. Use trace.remarks"
        for word in ("output", "filter", "format", "hotness-threshold")
    },
    **dict.fromkeys(
        ("split-dwarf-output", "thin-link-bitcode-file", "crash-diagnostics-dir"), _NO_FILE
    ),
    "print-debug-counter": f"{_AT_EXIT}. -debug-counter itself works",
    **dict.fromkeys(
        ("print-pipeline-passes", "disable-pipeline-verification"),
        "makes opt print a pipeline in place of running it. trace.steps lists the passes that ran",
    ),
    "print-passes": "makes opt list its passes. Use px.passes()",
    **dict.fromkeys(
        ("h", "help", "help-hidden", "help-list", "help-list-hidden", "version"),
        "makes opt describe itself. Use px.options()",
    ),
    **dict.fromkeys(
        ("print-options", "print-all-options"), "makes opt list its options. Use px.options()"
    ),
    "disable-verify": "cannot be followed: a run's input and result are always verified",
    "discard-value-names": "is not followed: names are kept. The pass strip removes them",
    **dict.fromkeys(("run-twice", "compile-twice"), "is a check of opt's own, which is not made"),
}
# These choose the form of the output. A pasted line drops them with no note.
OUTPUT_FORMS = {
    *("o", "S", "f", "x", "disable-output", "filetype", "color", "thinlto-bc", "module-hash"),
    *("module-summary", "thinlto-split-lto-unit", "preserve-bc-uselistorder", "analyze"),
    *("enable-new-pm", "bugpoint-enable-legacy-pm"),
}
# These would change the result, so they are refused in a line too.
NOT_SUPPORTED = {
    **dict.fromkeys(
        ("enable-debugify", "debugify-each", "debugify-export"),
        "Put the passes debugify and check-debugify in the pipeline",
    ),
    **dict.fromkeys(
        (
            "verify-debuginfo-preserve",
            "verify-each-debuginfo-preserve",
            "verify-di-preserve-export",
        ),
        "Each step's diff shows what became of debug information",
    ),
    "enable-profcheck": "Put the passes prof-inject and prof-verify in the pipeline",
    **dict.fromkeys(("cs-profile-generate", "cs-profile-path"), "Use -cspgo-kind"),
    "regalloc-npm": "Use -regalloc",
    **dict.fromkeys(("print-mir2vec", "print-mir2vec-vocab"), "Run llc itself"),
}
# The options that stand for a setting of a run, with the setting's name.
AS_SETTINGS = {
    "verify-each": "verify_each",
    "debug-pass-manager": "debug_logging",
    "aa-pipeline": "aa_pipeline",
    "load-pass-plugin": "plugins",
    "load": "plugins",
}
# The options that stand for a knob of Tuning: its name, and the value that a bare option gives it.
AS_KNOBS = {
    "disable-loop-unrolling": ("loop_unrolling", False),
    "enable-loopfusion": ("loop_fusion", True),
    "unified-lto": ("unified_lto", True),
}
# The options above that take the next word, if they have no "=".
WITH_VALUES = {
    *("o", "x", "p", "O", "passes", "run-pass", "aa-pipeline", "load", "load-pass-plugin"),
    *("debug-only", "time-trace-file", "time-trace-granularity", "split-dwarf-output"),
    *(name for name in WITHOUT_EFFECT if name.startswith("pass-remarks-")),
}
# Our own options, which keep apart those of an opt and of the llc that it is piped into. The value
# of the first is one of llc's options, and that of the second lists the names of opt's.
FOR_LLC = "for-llc"
NOT_FOR_LLC = "not-for-llc"
# The options in native/driver/ToolOptions.cpp that only opt has (as prefixes), or only llc.
OPT_ONLY = (
    *("data-layout", "codegen-opt-level", "strip-", "disable-debug-info-type-map", "passes-ep-"),
    *("disable-builtin", "enable-builtin", "pgo-kind", "cspgo-kind", "pgo-cold-func-opt"),
    *("profile-file", "cs-profilegen-file", "profile-remapping-file", "memory-profile-file"),
    *("debug-info-for-profiling", "pseudo-probe-for-profiling"),
)
LLC_ONLY = {
    *("asm-verbose", "preserve-as-comments", "show-mc-encoding", "dwarf-directory"),
    *("output-asm-variant", "binutils-version", "split-dwarf-file", "M", "I"),
    *(FOR_LLC, NOT_FOR_LLC),
}
