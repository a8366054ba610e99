"""Whether a module means the same on another machine."""

import re
from collections import defaultdict

from passexplorer.ir.module_text import ModuleText, data_layout_of
from passexplorer.ir.names import STRING, spelling_of
from passexplorer.ir.syntax import ItemReader
from passexplorer.ir.type_layout import RunnableLayout

# These lay out numbers, pointers and structs alike.
_INTERCHANGEABLE = ("x86_64", "aarch64")
_UNPORTABLE_FEATURES = {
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
# The alignments of integers on x86-64 and AArch64. Every other alignment is LLVM's default.
HOSTS_ALIGNMENTS = "e-i64:64-i128:128"
_INDEXED = re.compile(r"\bgetelementptr[ a-z]*\(?([%{\[<].*)")
_CPU = re.compile(rf' "(target-cpu|target-features|tune-cpu)"={STRING}')
# Only Apple's own LLVM knows this attribute.
APPLES_PROBE = '"probe-stack"="__chkstk_darwin"'


def architecture_of(triple: str) -> str:
    """Returns a triple's architecture, with Apple's "arm64" spelled "aarch64"."""
    return re.sub("^arm64e?$", "aarch64", triple.partition("-")[0])


def _is_foreign(triple: str, host: str) -> bool:
    """Returns whether a triple names an architecture other than the host's."""
    return architecture_of(triple) not in ("", "unknown", architecture_of(host))


def why_not_portable(module: str, triple: str, host: str) -> str:
    """Returns why a module for `triple` cannot be compiled for `host` and run, or ""."""
    if not _is_foreign(triple, host):
        return ""
    if (
        architecture_of(triple) not in _INTERCHANGEABLE
        or architecture_of(host) not in _INTERCHANGEABLE
        or "windows" in triple
    ):
        return "only code for x86-64 and for AArch64 can stand in for the other"
    code = re.sub(r"(?m)^(!|;|@.* c\").*", "", module)
    for feature, pattern in _UNPORTABLE_FEATURES.items():
        if re.search(pattern, code):
            return f"it has {feature}"
    return ""


def for_host(module: str, triple: str, host: str) -> str:
    """Returns the module without the attributes that the host's back end would not know."""
    # An attribute is replaced and not removed, since a group may not be empty.
    plain = module.replace(APPLES_PROBE, '"unused"')
    return _CPU.sub(' "unused"', plain) if _is_foreign(triple, host) else plain


def has_hosts_pointers(data_layout: str) -> bool:
    """Returns whether a data layout is little-endian, and has pointers of 64 bits."""
    return not any(re.match(r"E$|p0?:(?!64\b)", part) for part in data_layout.split("-"))


def structs_laid_out_otherwise(module: ModuleText, function: str) -> list[str]:
    """Returns the types that a function or its callees index, whose offsets differ on the host.

    Passes go by the module's data layout, and code that runs goes by the host's. With no data
    layout, an i64 is aligned to only 4 bytes.
    """
    if "-i64:64-i128:128" in data_layout_of(module.text):
        return []
    hosts = RunnableLayout(HOSTS_ALIGNMENTS, module.struct_bodies)
    indexers = defaultdict(set)
    for name, text in module.functions.items():
        for rest in _INDEXED.findall(text):
            indexers[ItemReader(rest).type()].add(spelling_of(name, "@"))
    return [
        kind
        for kind, names in indexers.items()
        if not module.layout.lays_out_alike(hosts, kind)
        and function in module.functions_that_reach(names)
    ]
