"""Whether a module means the same on another machine, and what its source would have said."""

import re

from passexplorer.ir.names import STRING, spelling_of

# These lay out numbers, pointers and structs alike.
_ALIKE = ("x86_64", "aarch64")
_OF_ONE_MACHINE = {
    "assembly": r'\basm (\w+ )*"',
    "its own intrinsics": r"@llvm\.(x86|aarch64)\.",
    "long double or scalable vectors": r"\b(x86_fp80|fp128|vscale)\b",
    "variable arguments": r"@llvm\.va_",
    "a calling convention of its own": r"\b(x86_\w+cc|win64cc|aarch64_\w+_pcs)\b",
    "a library function that takes or returns a struct": (
        r"(?m)^declare (?!.*@llvm\.)"
        r"(.*\b(byval|sret)\(|[^@\n]*[{\[<]|[^(\n]*\([^\n]*[{\[<]\s*[\di])"
    ),
}
_CPU = re.compile(rf' "(target-cpu|target-features|tune-cpu)"={STRING}')
# Only Apple's own LLVM knows it.
APPLES_PROBE = '"probe-stack"="__chkstk_darwin"'
_NODE = r"^!{} = (?:distinct )?(.*)"


def architecture_of(triple: str) -> str:
    """Apple's arm64 is aarch64."""
    return re.sub("^arm64e?$", "aarch64", triple.partition("-")[0])


def _is_foreign(triple: str, host: str) -> bool:
    return architecture_of(triple) not in ("", "unknown", architecture_of(host))


def obstacle(module: str, triple: str, host: str) -> str:
    """Why a module for one triple cannot be compiled for another and run there; or ""."""
    if not _is_foreign(triple, host):
        return ""
    if (
        architecture_of(triple) not in _ALIKE
        or architecture_of(host) not in _ALIKE
        or "windows" in triple
    ):
        return "only code for x86-64 and for AArch64 can stand in for the other"
    code = re.sub(r"(?m)^(!|;|@.* c\").*", "", module)
    return next(
        (f"it has {what}" for what, own in _OF_ONE_MACHINE.items() if re.search(own, code)), ""
    )


def for_host(module: str, triple: str, host: str) -> str:
    """Without the attributes that the host's back end would not know."""
    # A group may not be empty.
    plain = module.replace(APPLES_PROBE, '"unused"')
    return _CPU.sub(' "unused"', plain) if _is_foreign(triple, host) else plain


def returns_unsigned(module: str, function: str) -> bool | None:
    """What full debug information says of a function's result; None if there is none."""

    def field(node: str | None, pattern: str) -> str | None:
        definition = re.search(_NODE.format(node), module, re.MULTILINE) if node else None
        found = definition and re.search(pattern, definition[1])
        return found[1] if found else None

    start = rf"^define [^@\n]*{re.escape(spelling_of(function, '@'))}\(.* !dbg !(\d+)"
    header = re.search(start, module, re.MULTILINE)
    kind = field(
        field(field(header and header[1], r"\btype: !(\d+)"), r"types: !(\d+)"), r"^!\{!(\d+)"
    )
    while inner := field(kind, r"baseType: !(\d+)"):
        kind = inner
    encoding = field(kind, r"encoding: DW_ATE_(\w+)")
    return None if encoding is None else not encoding.startswith("signed")
