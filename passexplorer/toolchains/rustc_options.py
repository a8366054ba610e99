"""Reads rustc's options, which have several spellings each."""

import enum
import re
from collections.abc import Iterator, Sequence

from passexplorer.toolchains.options import without_options

_SHORT_FORMS = {
    "--codegen": "-C",
    "--warn": "-W",
    "--allow": "-A",
    "--deny": "-D",
    "--forbid": "-F",
}
_ABBREVIATIONS = {"-O": "-Copt-level=3", "-g": "-Cdebuginfo=2"}
_WITH_VALUES = (
    *("--cfg", "--check-cfg", "--crate-type", "--crate-name", "--edition", "--emit", "--print"),
    *("--out-dir", "--target", "--cap-lints", "--extern", "--sysroot", "--error-format", "--json"),
    *("--color", "--diagnostic-width", "--remap-path-prefix", "--force-warn", "--explain"),
)
_OUTPUTS = (
    "--(emit|print|out-dir|error-format|json|color)=.*",
    "-o.*",
    "-C(incremental|save-temps|extra-filename).*",
    "-Z(dump-|self-profile|nll-facts|(temps|remark|metrics)-dir).*",
)
_OUTPUTS_OF_ONE_UNIT = {"asm", "llvm-bc", "llvm-ir", "mir", "obj"}
_NO = ("no", "n", "off", "false")
ONE_UNIT = "-Ccodegen-units=1"
# Left alone, rustc leaves a small public function for other crates to compile.
EVERY_PUBLIC_FUNCTION = "-Zcross-crate-inline-threshold=never"
# rustc keeps the names of values and constants only when it is asked for IR.
KEEP_NAMES = "-Zfewer-names=no"
KEEP_DEAD_CODE = "-Clink-dead-code"


class LinkTime(enum.Enum):
    """The link-time optimisation that one run of rustc does."""

    NONE = enum.auto()
    # ThinLTO among the crate's own codegen units, which an optimised build has by default.
    THIN_LOCAL = enum.auto()
    THIN = enum.auto()
    FAT = enum.auto()


def in_one_spelling(args: Sequence[str]) -> Iterator[str]:
    """Yield each option with its value as one word, in one spelling, such as -Copt-level=3."""
    remaining = iter(args)
    for word in remaining:
        name, _, value = word.partition("=")
        if name in _SHORT_FORMS:
            word = _SHORT_FORMS[name] + value
        if re.fullmatch(r"-[CZLlWADFo]", word):
            word += next(remaining, "")
        elif word in _WITH_VALUES:
            word += f"={next(remaining, '')}"
        if word.startswith(("-C", "-Z")):
            name, equals, value = word.partition("=")
            word = name.replace("_", "-") + equals + value
        yield _ABBREVIATIONS.get(word, word)


def without_outputs(args: Sequence[str]) -> tuple[str, ...]:
    """Return the arguments in one spelling, without those that choose or write an output."""
    return tuple(without_options(in_one_spelling(args), _OUTPUTS))


def last_value(words: Sequence[str], option: str, default: str = "") -> str:
    """Return the value of an option's last use: "yes" if it has none, `default` if it is unused."""
    for word in reversed(words):
        name, _, value = word.partition("=")
        if name == option:
            return value or "yes"
    return default


def _listed_values(words: Sequence[str], option: str) -> set[str]:
    """Return the values of every use of an option that takes a list, such as --emit."""
    lists = (word.partition("=")[2] for word in words if word.startswith(f"{option}="))
    return {value.partition("=")[0] for listed in lists for value in listed.split(",")}


def crate_types(words: Sequence[str]) -> set[str]:
    """Return the kinds of crate that rustc's words ask for, with "rlib" for "lib"."""
    if "--test" in words:
        return {"bin"}
    types = _listed_values(words, "--crate-type") or {"bin"}
    return {"rlib" if name == "lib" else name for name in types}


def outputs_force_one_unit(words: Sequence[str]) -> bool:
    """Whether rustc compiles a crate as one unit because of the outputs that it is asked for."""
    if not _listed_values(words, "--emit") & _OUTPUTS_OF_ONE_UNIT:
        return False
    names_its_output = any(word.startswith("-o") for word in words)
    return names_its_output or not last_value(words, "-Ccodegen-units")


def debug_assertions_of(words: Sequence[str]) -> str:
    """Return the option that gives the debug assertions, and so the overflow checks, of words."""
    default = "yes" if last_value(words, "-Copt-level", "0") == "0" else "no"
    return f"-Cdebug-assertions={last_value(words, '-Cdebug-assertions', default)}"


def leaves_passes_to_a_link(words: Sequence[str]) -> bool:
    """Whether rustc writes bitcode in the place of code, for another program to optimise."""
    if last_value(words, "-Clinker-plugin-lto", "no") not in _NO:
        return link_time_of(words) is not LinkTime.FAT
    return last_value(words, "-Clto", "no") not in _NO and crate_types(words) == {"rlib"}


def may_have_several_units(words: Sequence[str]) -> bool:
    """Whether rustc may split a crate in a way that bears on its code.

    Without optimisation, each function's code is the same in whichever unit it lies.
    """
    is_optimised = last_value(words, "-Copt-level", "0") != "0"
    has_lto = last_value(words, "-Clto", "no") not in _NO
    return last_value(words, "-Ccodegen-units") != "1" and (is_optimised or has_lto)


def _chosen_link_time(words: Sequence[str]) -> LinkTime:
    """Return the link-time optimisation for which rustc builds its first pipeline."""
    lto = last_value(words, "-Clto")
    if lto:
        if lto in _NO:
            return LinkTime.NONE
        return LinkTime.THIN if lto == "thin" else LinkTime.FAT
    if local := last_value(words, "-Zthinlto"):
        return LinkTime.NONE if local in _NO else LinkTime.THIN_LOCAL
    return LinkTime.THIN_LOCAL if may_have_several_units(words) else LinkTime.NONE


def link_time_of(words: Sequence[str]) -> LinkTime:
    """Return the link-time optimisation that rustc itself does for its words."""
    chosen = _chosen_link_time(words)
    if chosen in (LinkTime.THIN, LinkTime.FAT) and crate_types(words) == {"rlib"}:
        return LinkTime.NONE
    if chosen is not LinkTime.FAT and last_value(words, "-Clinker-plugin-lto", "no") not in _NO:
        return LinkTime.NONE
    return chosen


def pipeline_of(words: Sequence[str]) -> str:
    """Return the first named pipeline that rustc builds for its words, such as default<O3>."""
    chosen = _chosen_link_time(words)
    if chosen is LinkTime.FAT:
        kind = "lto-pre-link"
    elif chosen is not LinkTime.NONE or leaves_passes_to_a_link(words):
        kind = "thinlto-pre-link"
    else:
        kind = "default"
    return f"{kind}<O{last_value(words, '-Copt-level', '0')}>"


def llvm_flags_of(words: Sequence[str]) -> Iterator[str]:
    """Yield the options of opt and llc that say the same as some of rustc's words."""
    model = last_value(words, "-Crelocation-model", "pic")
    yield f"-relocation-model={'pic' if model == 'pie' else model}"
    for word in words:
        if word.startswith("-Cllvm-args="):
            yield from word.removeprefix("-Cllvm-args=").split()


def knob_values_of(words: Sequence[str]) -> tuple[tuple[str, bool], ...]:
    """Return the value that rustc gives some switches of `Tuning`, for its words."""
    level = last_value(words, "-Copt-level", "0")
    is_for_size = level in ("s", "z")
    may_vectorise_loops = not last_value(words, "-Cno-vectorize-loops")
    may_use_slp = not last_value(words, "-Cno-vectorize-slp")
    return (
        ("loop_vectorization", level in ("2", "3") and may_vectorise_loops),
        ("slp_vectorization", level == "3" and may_use_slp),
        ("loop_unrolling", not is_for_size),
        ("loop_interleaving", not is_for_size),
    )
