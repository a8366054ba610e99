"""Resolves a module's symbols, since the JIT ignores missing ones. Only workers import this."""

import ctypes
import ctypes.util
import os
import re
from pathlib import Path

import llvmlite.binding as llvmlite

from passexplorer.engine import llvmlite_jobs
from passexplorer.errors import InputError
from passexplorer.ir import portability
from passexplorer.ir.names import NAME

_LIBRARY_PATHS = [
    ctypes.util.find_library(name) for name in ("c", "m", "stdc++", "c++", "gcc_s", "atomic")
]
RUNTIME = Path(__file__).with_name("jit_runtime.ll").read_text(encoding="utf-8")
_HELPERS = ("__truncsfbf2", "__truncdfbf2")
# rustc mangles these, each time with another hash.
RUSTS_ALLOCATOR = re.compile(
    r"__rust_(?:alloc_zeroed|alloc|dealloc|realloc|no_alloc_shim_is_unstable_v2)$"
)
# In assembly: one of the compiler's own helpers, with any underscore that Mach-O adds.
_HELPER = re.compile(r"^\t[a-z].*?[\s$:#]_?(__[a-z][\w.$]+)", re.MULTILINE)
_NEEDS_HELPERS = re.compile(r"\b(bfloat|half|\w*fp(80|128)|i\d{3,}|atomic\w*|cmpxchg)\b|llvm\.powi")
_THREAD_LOCAL = re.compile(rf"^(@{NAME} = (?:\w+ )*?)thread_local(?:\(\w+\))? ", re.MULTILINE)
_STARTS_A_THREAD = r"(?m)^declare .*@(pthread_create|thrd_create|_ZNSt6thread15_M_start_thread)"
_ADDRESS, _PLAIN_ADDRESS = "@llvm.threadlocal.address.p0(", "@passexplorer.address("
_PLAIN_ADDRESS_BODY = f"define internal ptr {_PLAIN_ADDRESS}ptr %variable) {{ ret ptr %variable }}"
DSO_HANDLE = "__dso_handle"


def for_this_machine(ir: str) -> llvmlite.ModuleRef:
    """Parse IR and retarget it to this machine. Raises if it would not mean the same here."""
    module, host = llvmlite.parse_assembly(ir), llvmlite.get_process_triple()
    if reason := portability.why_not_portable(ir, module.triple, host):
        raise InputError(f"This code is for {module.triple}, so it cannot run on {host}: {reason}.")
    if (portable_ir := portability.for_host(ir, module.triple, host)) != ir:
        module = llvmlite.parse_assembly(portable_ir)
    if not portability.has_hosts_pointers(module.data_layout):
        raise InputError(
            f"This code's data layout is {module.data_layout}, so it cannot run here, where "
            "pointers have 64 bits and are little-endian."
        )
    module.triple = host
    module.data_layout = str(llvmlite_jobs.host_machine().target_data)
    return module


def _library_symbol_for(declared: llvmlite.ValueRef) -> str:
    """The library symbol to link a declaration to: its own name, or `abort` for a Rust panic."""
    name: str = declared.name
    is_rusts = name.startswith(("_R", "_ZN4core", "_ZN3std", "_ZN5alloc"))
    never_returns = any(b"noreturn" in attribute.split() for attribute in declared.attributes)
    return "abort" if name == "rust_eh_personality" or (is_rusts and never_returns) else name


def _add_runtime(module: llvmlite.ModuleRef) -> None:
    """Link in jit_runtime.ll, which defines Rust's allocator and some compiler helpers."""
    for function in module.functions:
        if function.is_declaration and (allocator := RUSTS_ALLOCATOR.search(function.name)):
            function.name = allocator[0]
    runtime = llvmlite.parse_assembly(RUNTIME)
    runtime.triple, runtime.data_layout = module.triple, module.data_layout
    for symbol in (*runtime.functions, *runtime.global_variables):
        if not symbol.is_declaration:
            symbol.linkage = "weak_any"
    module.link_in(runtime)


def _drop_unreachable(module: llvmlite.ModuleRef, kept: tuple[str, ...]) -> None:
    """Delete every function and variable that those named in `kept` do not use."""
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and not symbol.name.startswith("llvm."):
            symbol.visibility = "default"
            symbol.linkage = "external" if symbol.name in kept else "internal"
    manager = llvmlite.create_new_module_pass_manager()
    manager.add_global_dead_code_eliminate_pass()
    llvmlite_jobs.run(manager, module)


def _load(path: str) -> ctypes.CDLL:
    """Load a shared library, and make its symbols visible to the whole process."""
    try:
        return ctypes.CDLL(path, os.RTLD_GLOBAL)
    except OSError:
        # conda's Python finds libgcc_s.so, which is a linker script beside the library itself.
        if not Path(f"{path}.1").is_file():
            raise
        return ctypes.CDLL(f"{path}.1", os.RTLD_GLOBAL)


def without_thread_locals(module: llvmlite.ModuleRef) -> llvmlite.ModuleRef:
    """Make a linked module's thread-local variables plain ones, since the JIT has none."""
    text = str(module)
    if not _THREAD_LOCAL.search(text):
        return module
    if re.search(_STARTS_A_THREAD, text):
        raise InputError(
            "The code has thread-local variables and starts threads, so cannot be run."
        )
    for variable in module.global_variables:
        if variable.is_declaration and _THREAD_LOCAL.search(str(variable)):
            raise InputError(f"The code uses {variable.name}, a library's thread-local variable.")
    text = re.sub(rf"(?m)^declare .*{re.escape(_ADDRESS)}.*", "", _THREAD_LOCAL.sub(r"\1", text))
    return llvmlite.parse_assembly(text.replace(_ADDRESS, _PLAIN_ADDRESS) + _PLAIN_ADDRESS_BODY)


def link(module: llvmlite.ModuleRef, entry: str) -> None:
    """Drop what the entry cannot reach, and resolve the rest. Raises if a symbol is missing."""
    # The data layout names i128, whether or not the code uses it.
    code = str(module).replace(module.data_layout, "")
    may_need_helpers = bool(_NEEDS_HELPERS.search(code))
    _add_runtime(module)
    helpers = _HELPERS if may_need_helpers else ()
    _drop_unreachable(module, (entry, DSO_HANDLE, *helpers))
    in_module = {value.name: value for value in (*module.functions, *module.global_variables)}
    wanted = {
        name: _library_symbol_for(value)
        for name, value in in_module.items()
        if value.is_declaration and not name.startswith("llvm.")
    }
    if may_need_helpers:
        assembly = llvmlite_jobs.host_machine().emit_assembly(module.clone())
        wanted |= {name: name for name in _HELPER.findall(assembly) if name not in in_module}
    libraries = [_load(path) for path in _LIBRARY_PATHS if path]
    missing = []
    for name, symbol in wanted.items():
        if library := next((loaded for loaded in libraries if hasattr(loaded, symbol)), None):
            llvmlite.add_symbol(name, ctypes.cast(library[symbol], ctypes.c_void_p).value)
        elif name not in in_module:
            missing.append(f"{name} (which code generation adds)")
        elif in_module[name].linkage.name != "external_weak":
            missing.append(name)
    if missing:
        raise InputError(
            f"The code uses {', '.join(missing)}, which is not in it, nor in the C or C++ library."
        )
