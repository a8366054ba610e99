"""Reads rustc's options, which have several spellings each."""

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
    "-C(incremental|save-temps|codegen-units|extra-filename).*",
    "-Z(dump-|self-profile|nll-facts).*",
)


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


def pipeline_of(words: Sequence[str]) -> str:
    """Return the named pipeline that rustc builds for its words, such as default<O3>."""
    lto = last_value(words, "-Clto", "no")
    if lto == "thin" or last_value(words, "-Clinker-plugin-lto"):
        kind = "thinlto-pre-link"
    elif lto in ("no", "n", "off", "false"):
        kind = "default"
    else:
        kind = "lto-pre-link"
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
    may_vectorise_lines = not last_value(words, "-Cno-vectorize-slp")
    return (
        ("loop_vectorization", level in ("2", "3") and may_vectorise_loops),
        ("slp_vectorization", level == "3" and may_vectorise_lines),
        ("loop_unrolling", not is_for_size),
        ("loop_interleaving", not is_for_size),
    )
