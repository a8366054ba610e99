"""Says why a compiler cannot load our plugin, and so cannot run its passes for us."""

from passexplorer.errors import InputError
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR

_LONGEST_QUOTATION = 300


def refuse_newer_llvm(compilation: Compilation) -> None:
    """Raise `InputError` if a compiler's LLVM is newer than ours, which may misread its IR."""
    if compilation.llvm_major > LLVM_MAJOR:
        raise InputError(
            f"{compilation.program} is built on LLVM {compilation.llvm_major}, which is too new: "
            f"passexplorer reads the IR of LLVM {LLVM_MAJOR} and older. Use a "
            f"{compilation.toolchain.name} on LLVM {LLVM_MAJOR}, or give this one's whole command "
            "to px.record."
        )


def reason_from_version(compilation: Compilation) -> str:
    """Say why a compiler's LLVM cannot load our plugin; "" if it is our own version.

    A newer compiler is refused, unless the user named it: then it can still run its own passes.
    """
    if not compilation.is_whole:
        refuse_newer_llvm(compilation)
    if compilation.llvm_major == LLVM_MAJOR:
        return ""
    return f"{compilation.program} is built on LLVM {compilation.llvm_major}"


def reason_from_output(compilation: Compilation, printed: str) -> str:
    """Say why a compiler never called our plugin, by quoting the first line that it printed."""
    lines = printed.strip().splitlines()
    complaint = lines[0][:_LONGEST_QUOTATION] if lines else "it never ran it"
    return f"{compilation.program} cannot load our recorder ({complaint})"
