"""Tells the options, the sources and the other inputs apart in a command for clang or GCC."""

import enum
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.toolchains.clang import Clang

# The options whose value is the next word.
_TAKES_A_WORD = re.compile(
    r"-[ABDFGILTUbeloxuz]|-X(?!clang=)[\w=-]+|-M[FJQT]|-mllvm|-target|-arch|-meabi|-mthread-model"
    r"|-(?:weak_|lazy_)?(?:framework|library)|-rpath|-install_name|-(?:current|compatibility)_version"
    r"|-bundle_loader|-force_load|-filelist|-undefined|-(?:un)?exported_symbols_list|-dumpdir"
    r"|-i(?:nclude(?:-pch)?|macros|quote|dirafter|framework|multilib|prefix|sysroot|vfsoverlay)"
    r"|-i(?:system(?:-after)?|with(?:prefix(?:before)?|sysroot))|-(?:cxx|stdlib\+\+)-isystem"
    r"|-working-directory|-resource-dir|-aux-info|-dumpbase|-specs|-wrapper|-gcc-toolchain"
    r"|--?serialize-diagnostics|-f(?:debug-compilation-dir|modules-user-build-path)"
    r"|--(?:param|sysroot|config|output|language|include|include-directory|define-macro|std)"
    r"|--(?:undefine-macro|library-directory|for-linker|imacros|rtlib|stdlib)"
)
# The options that only the linker reads. Others, such as -static, also bear on a compile.
_FOR_THE_LINKER = re.compile(r"-[lL].*|-Wl,.*|-Xlinker|-[Tzue]|-(?:weak_)?framework|-rpath", re.S)
_OUTPUT_IN_ONE_WORD = re.compile(r"(?:--output=|-o(?!bj[cm]|pt|rder_|penmp|ffload))(.+)", re.S)
_STOPS_BEFORE_THE_LINK = frozenset({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile"})
MAKES_SHARED_LIBRARY = frozenset({"-shared", "--shared", "-dynamiclib", "-bundle"})
_LANGUAGES = {
    **Clang.extensions,
    **dict.fromkeys((".cppm", ".ccm", ".cxxm", ".CC", ".CPP"), "c++"),
    **dict.fromkeys((".hpp", ".hh", ".hxx", ".H"), "c++-header"),
    ".h": "c-header",
    ".cl": "cl",
    ".ll": "ir",
    ".bc": "ir",
    ".s": "assembler",
    ".S": "assembler-with-cpp",
}


class Role(enum.Enum):
    """What an argument is for."""

    OPTION = enum.auto()
    LINKER_OPTION = enum.auto()
    SOURCE = enum.auto()
    # An object, an archive or a library.
    LINKER_INPUT = enum.auto()
    OUTPUT = enum.auto()
    # -x, which gives the language of the sources after it.
    LANGUAGE = enum.auto()


class DriverArgument(NamedTuple):
    """An option with its value, or an input."""

    role: Role
    words: tuple[str, ...]
    # For a source: its language as -x names it, and whether an -x has chosen that.
    language: str = ""
    is_language_chosen: bool = False


def arguments_in(words: Iterable[str]) -> Iterator[DriverArgument]:
    """Yield the arguments of a driver. `words` has neither the program nor a response file."""
    chosen_language = "none"
    are_options_over = False
    remaining = iter(words)
    for word in remaining:
        # A response file that is still here is missing, which the driver will say.
        if are_options_over or word == "-" or not word.startswith(("-", "@")):
            if chosen_language != "none":
                yield DriverArgument(Role.SOURCE, (word,), chosen_language, is_language_chosen=True)
            elif language := _LANGUAGES.get(PurePath(word).suffix):
                yield DriverArgument(Role.SOURCE, (word,), language)
            else:
                yield DriverArgument(Role.LINKER_INPUT, (word,))
            continue
        if word == "--":
            are_options_over = True
            continue
        option = (word, next(remaining, "")) if _TAKES_A_WORD.fullmatch(word) else (word,)
        if word in ("-o", "--output"):
            yield DriverArgument(Role.OUTPUT, ("-o", option[-1]))
        elif output := _OUTPUT_IN_ONE_WORD.fullmatch(word):
            yield DriverArgument(Role.OUTPUT, ("-o", output[1]))
        elif word in ("-x", "--language") or re.match("-x(?!core)|--language=", word):
            chosen_language = re.sub("^(-x|--language=)", "", option[-1])
            yield DriverArgument(Role.LANGUAGE, option)
        elif _FOR_THE_LINKER.fullmatch(word):
            yield DriverArgument(Role.LINKER_OPTION, option)
        else:
            yield DriverArgument(Role.OPTION, option)


def words_with_role(arguments: Iterable[DriverArgument], *roles: Role) -> list[str]:
    """Return the words of those arguments that have one of the roles."""
    return [word for argument in arguments if argument.role in roles for word in argument.words]


def links(arguments: Sequence[DriverArgument]) -> bool:
    """Whether a command goes on to the link, since no option such as -c stops it before."""
    return not any(argument.words[0] in _STOPS_BEFORE_THE_LINK for argument in arguments)


def last_of(words: Iterable[str], pattern: str) -> str:
    """Return the last word that matches a pattern, or "" if none does."""
    matching = [word for word in words if re.fullmatch(pattern, word)]
    return matching[-1] if matching else ""


def asks_for_lto(words: Iterable[str]) -> bool:
    """Whether a driver's arguments ask for link-time optimisation."""
    return last_of(words, "-f(no-)?lto(=.*)?").startswith("-flto")
