"""The library functions of which passes know more than their declarations say."""

import re
from typing import NamedTuple

from passexplorer.ir.model.parts import Attributes

_MATHEMATICS = """
    a?(cos|sin|tan)h? atan2 cabs cbrt ceil copysign erfc? exp(2|10|m1)? fabs fdim floor fma
    f(max|min)(imum_num)? fmod frexp hypot ilogb ldexp log(2|10|b|1p)? modf nan nearbyint
    next(after|toward) pow remainder remquo l{0,2}(rint|round) roundeven scalbl?n sincos sqrt
    [lt]gamma trunc
"""
_OTHERS = r"""
    _.* "?[?][?].* (st[pr]|mem|wcs|wmem|vec_|ato)\w+
    (small_|v)?(as|d|f|s|sn)?i?(printf|scanf) (m|c|re|v|pv|aligned_)alloc(f|array)?
    l{0,2}abs b(cmp|copy|zero)
    abort access atexit ch(mod|own) lchown clearerr (close|open)dir ctermid exec\w+ exit
    f(close|dopen|eof|error|flush|ileno|ork|ree) f(fs|ls)l{0,2} f(|try|un)lockfile
    f?(get|put)(c|s|char)(_unlocked)? f(read|write)(_unlocked)? f(get|set)pos
    f(open|seek|tell)o?(64)? [fl]?stat(vfs)?(64)? get(env|itimer|login_r|pwnam|timeofday)
    (hton|ntoh)[ls] is(ascii|digit) toascii mk(dir|time) open(64)? p(close|error|open)
    p?(read|write) posix_memalign qsort readlink realpath remove rename rewind rmdir
    set(v?buf|itimer) system times tmpfile(64)? uname ungetc unlink unsetenv utimes?
"""
_LIBRARY_NAME = re.compile(
    f"({'|'.join(_MATHEMATICS.split())})[fl]?|{'|'.join(_OTHERS.split())}", re.DOTALL
)


def is_library_name(name: str) -> bool:
    """Returns whether LLVM may know a function by this name. It errs toward yes."""
    if name.startswith("_Z"):
        # Of C++, it knows only new, delete and std::terminate. _ZGV starts a vector variant.
        return name.startswith(("_Zn", "_Zd", "_ZGV", "_ZSt9terminate"))
    return bool(_LIBRARY_NAME.fullmatch(name))


class LibraryAttributes(NamedTuple):
    """Attributes that hold of a library function, whether or not its declaration has them."""

    kinds: list[str]  # of its result and its parameters
    of_function: Attributes
    of_result: Attributes
    of_arguments: Attributes


_RETURNS = {"nounwind": "", "willreturn": ""}
_ALLOCATES = _RETURNS | {"memory": "inaccessiblemem: readwrite", "nofree": ""}
_FREES = _RETURNS | {"memory": "argmem: readwrite, inaccessiblemem: readwrite"}
_READS = _RETURNS | {"memory": "argmem: read", "nofree": ""}
_NEW = {"noalias": "", "noundef": ""}
_BORROWED = {"captures": "none"}
_DEFINED = {"noundef": ""}
_STRING = _BORROWED | {"dereferenceable": "1"}

# These keep a pointer into their first argument only where their second says.
NUMBER_PARSERS = frozenset(f"strto{kind}" for kind in ("l", "ll", "ul", "ull", "f", "d", "ld"))

LIBRARY_ATTRIBUTES = {
    "malloc": LibraryAttributes(
        ["ptr", "int"],
        _ALLOCATES | {"allockind": '"alloc,uninitialized"', "allocsize": "0"},
        _NEW,
        _DEFINED,
    ),
    "calloc": LibraryAttributes(
        ["ptr", "int", "int"],
        _ALLOCATES | {"allockind": '"alloc,zeroed"', "allocsize": "0,1"},
        _NEW,
        _DEFINED,
    ),
    "realloc": LibraryAttributes(
        ["ptr", "ptr", "int"],
        _FREES | {"allockind": '"realloc"', "allocsize": "1"},
        _NEW,
        _BORROWED | _DEFINED,
    ),
    "free": LibraryAttributes(
        ["void", "ptr"], _FREES | {"allockind": '"free"'}, {}, _BORROWED | _DEFINED
    ),
    "strlen": LibraryAttributes(["int", "ptr"], _READS, {}, _STRING),
    "strcmp": LibraryAttributes(["int", "ptr", "ptr"], _READS, {}, _STRING),
    "strncmp": LibraryAttributes(["int", "ptr", "ptr", "int"], _READS, {}, _BORROWED),
    "memcmp": LibraryAttributes(["int", "ptr", "ptr", "int"], _READS, {}, _BORROWED),
    "bcmp": LibraryAttributes(["int", "ptr", "ptr", "int"], _READS, {}, _BORROWED),
}
