"""Assembles a module, and links it into a program with the harness. Only a worker imports this.

llvmlite is only the assembler here. The one piece of IR that it compiles is the calling loop.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import llvmlite.binding as llvmlite

from passexplorer.engine import jit_linking, llvmlite_jobs
from passexplorer.engine.jit_jobs import PASSING, SLOT_BYTES
from passexplorer.engine.timing.messages import CodeToLink, Layout, LinkableCode
from passexplorer.engine.timing.symbols import ObjectFile, with_all_it_needs
from passexplorer.errors import InputError
from passexplorer.ir.names import spelling_of

_TARGET = "passexplorer_target"
# As GNU ld and gold, and then lld and mold, say it.
_UNDEFINED = re.compile(r"undefined reference to [`'](.+)'|undefined (?:\w+ )?symbol: (.+)")
_STARTS_THREADS = re.compile(r"pthread_create|thrd_create|_M_start_thread|__kmpc_|3std.*6thread")
# A library, and the symbols that call for it. One that is not needed may not be installed.
_LIBRARIES = {"-lstdc++": r"_Z|__cxa_|__gxx_|__dynamic_cast", "-latomic": r"__atomic_"}
# An older LLVM pads this directive with its best no-ops. Ours would use slow, one-byte ones.
_OLD_PADDING = re.compile(r"^(\t\.p2align\t\d+), 0x90(?=\s*(#|$))", re.MULTILINE)
_NO_LAYOUT = Layout(code=0, variables=0, stack=0, heap=0, gaps={}, alignment=1)


def _object_of(module: str | llvmlite.ModuleRef, cpu: str = "") -> bytes:
    """Compile a module to an object file for this machine."""
    target = llvmlite.Target.from_triple(llvmlite_jobs.host_machine().triple)
    machine = target.create_target_machine(cpu, opt=2, reloc="pic", codemodel="small")
    parsed = llvmlite.parse_assembly(module) if isinstance(module, str) else module
    parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
    return bytes(machine.emit_object(parsed))


def _string(text: str) -> str:
    """Text as a string of LLVM's IR."""
    data = text.encode(errors="surrogateescape")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%02X" % byte[0][0], data)
    return f'"{escaped.decode()}"'


def _assembled(assembly: str, cpu: str = "") -> bytes:
    """Turn assembly into an object file, with LLVM's assembler."""
    return _object_of(f"module asm {_string(assembly)}", cpu)


def _calling_loop(code: CodeToLink) -> str:
    """IR that calls the function some number of times, whatever its convention."""
    header = code.header
    loads, passed = [], []
    for number, (argument, attributes) in enumerate(
        zip(header.arguments, header.argument_attributes, strict=True), 1
    ):
        loads.append(f"%p{number} = getelementptr i8, ptr %slots, i64 {number * SLOT_BYTES}")
        loads.append(f"%a{number} = load {argument.type}, ptr %p{number}, align 1")
        # A copy on the stack is where its alignment puts it.
        passing = re.findall(r"align \d+", " ".join(attributes))
        passing += (attribute for attribute in attributes if attribute.startswith(PASSING))
        passed.append(f"{argument.type} {' '.join(passing)} %a{number}")
    types = [argument.type for argument in header.arguments]
    if code.is_variadic:
        types.append("...")
    parameters = f"({', '.join(types)})"
    call = f"call {header.convention} {header.returns} {parameters} @{_TARGET}({', '.join(passed)})"
    if header.returns != "void":
        call = f"%result = {call}\nstore {header.returns} %result, ptr %slots, align 1"
    body = "\n".join([*loads, call])
    return f"""{code.type_definitions}
        declare hidden {header.convention} {header.returns} @{_TARGET}{parameters}
        define void @passexplorer_repeat(ptr %slots, i64 %count) align 64 {{
        entry:
          %none = icmp eq i64 %count, 0
          br i1 %none, label %done, label %loop
        loop:
          %left = phi i64 [%count, %entry], [%fewer, %loop]
          {body}
          %fewer = sub i64 %left, 1
          %last = icmp eq i64 %fewer, 0
          br i1 %last, label %done, label %loop
        done:
          ret void
        }}
    """


def _table_of(variables: Sequence[tuple[str, int]]) -> str:
    """IR for the table in which the harness finds the variables."""
    lines, rows = [], []
    for name, size in variables:
        lines.append(f"{spelling_of(name, '@')} = external global i8")
        rows.append(f"{{ptr, i64}} {{ptr {spelling_of(name, '@')}, i64 {size}}}")
    rows.append("{ptr, i64} zeroinitializer")
    table = f"@passexplorer_variables = constant [{len(rows)} x {{ptr, i64}}] [{', '.join(rows)}]"
    return "\n".join([*lines, table])


def _stand_ins(missing: Sequence[str], kinds: dict[str, str]) -> bytes:
    """An object that defines what no library has. All but a few helpers just end the program."""
    runtime = llvmlite.parse_assembly(jit_linking.RUNTIME)
    for symbol in (*runtime.functions, *runtime.global_variables):
        if not symbol.is_declaration:
            symbol.linkage = "internal"
    helpers = {function.name: function for function in runtime.functions}
    lines = ["declare void @passexplorer_missing(i64)"]
    for number, name in enumerate(missing):
        allocator = jit_linking.RUSTS_ALLOCATOR.search(name)
        if helper := helpers.get(allocator[0] if allocator else name):
            helper.name, helper.linkage = name, "external"
        elif kinds.get(name) == "STT_TLS":
            lines.append(f"{spelling_of(name, '@')} = thread_local global i8 0")
        else:
            report = f"call void @passexplorer_missing(i64 {number})"
            lines.append(f"define void {spelling_of(name, '@')}() {{ {report} unreachable }}")
    runtime.link_in(llvmlite.parse_assembly("\n".join(lines)))
    return _object_of(runtime)


def _run_compiler(*words: str | Path) -> "subprocess.CompletedProcess[str]":
    """Run the C compiler's driver in the job's folder, with its messages in English."""
    return subprocess.run(
        words,
        cwd=os.environ["TMPDIR"],
        env=os.environ | {"LC_ALL": "C", "CCACHE_DISABLE": "1"},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def compile_harness(compiler: str) -> tuple[bytes, bytes]:
    """Return the object files of harness.c and early_heap.c."""
    sources = [Path(__file__).with_name(name) for name in ("harness.c", "early_heap.c")]
    done = _run_compiler(compiler, "-O2", "-fPIC", "-fno-builtin-malloc", "-c", *sources)
    if done.returncode:
        raise InputError(f"{compiler} cannot compile the program that times calls:\n{done.stderr}")
    folder = Path(os.environ["TMPDIR"])
    return (folder / "harness.o").read_bytes(), (folder / "early_heap.o").read_bytes()


def _link(
    compiler: str, harness: tuple[bytes, bytes], code: LinkableCode, layout: Layout, program: Path
) -> "subprocess.CompletedProcess[str]":
    """Run the linker, with padding before the code and its variables."""
    # Linkers put unlikely code first, so this moves all of it.
    padding = _assembled(
        f'.section .text.unlikely,"ax"\n.p2align 12\n.skip {layout.code}\n'
        f".data\n.skip {layout.variables}\n.bss\n.skip {layout.variables}\n"
    )
    objects = [padding, *code.objects, harness[0]]
    if code.has_constructors:
        objects.append(harness[1])
    paths = [program.with_suffix(f".{number}.o") for number in range(len(objects))]
    for path, contents in zip(paths, objects, strict=True):
        path.write_bytes(contents)
    # Only a program at a fixed address can hold code of every relocation model.
    options = ["-no-pie", "-pthread", "-Wl,--wrap=main,-z,now,-s,--no-demangle"]
    return _run_compiler(compiler, *options, *paths, *code.libraries, "-o", program)


def _link_error(done: "subprocess.CompletedProcess[str]") -> InputError:
    return InputError(f"The code could not be linked into a program:\n{done.stderr.strip()}")


def link_program(
    compiler: str, harness: tuple[bytes, bytes], code: LinkableCode, layout: Layout, program: Path
) -> None:
    """Write a program that has the code where the layout says."""
    done = _link(compiler, harness, code, layout, program)
    if done.returncode:
        raise _link_error(done)


def make_linkable(compiler: str, harness: tuple[bytes, bytes], code: CodeToLink) -> LinkableCode:
    """Assemble a module, and add all that it lacks to be linked with the harness."""
    for option in code.assembler_options:
        llvmlite.set_option("passexplorer", option)
    # The function may be static, so the loop calls it by another name.
    alias = f'.globl {_TARGET}\n.set {_TARGET}, "{code.symbol}"\n'
    if ".intel_syntax" in code.assembly:
        alias = f".att_syntax\n{alias}"
    assembly = _OLD_PADDING.sub(r"\1", code.assembly)
    module = ObjectFile(_assembled(f"{assembly}\n{alias}", code.cpu))
    files = with_all_it_needs(module, code.other_objects)
    undefined = {name: kind for file in files for name, kind in file.undefined.items()}
    variables = [variable for file in files for variable in file.variables]
    loop = _object_of(_calling_loop(code) + _table_of(variables))
    libraries = [*code.libraries, "-lm"]
    for library, pattern in _LIBRARIES.items():
        if any(re.match(pattern, name) for name in undefined):
            libraries.append(library)
    linkable = LinkableCode(
        objects=(*(file.contents for file in files), loop),
        libraries=tuple(libraries),
        missing=(),
        variables=tuple(variables),
        has_constructors=any(file.has_constructors for file in files),
        starts_threads=any(map(_STARTS_THREADS.search, undefined)),
    )
    if not undefined:
        return linkable
    done = _link(compiler, harness, linkable, _NO_LAYOUT, Path(os.environ["TMPDIR"], "trial"))
    missing = tuple(dict.fromkeys("".join(groups) for groups in _UNDEFINED.findall(done.stderr)))
    if not missing:
        if done.returncode:
            raise _link_error(done)
        return linkable
    objects = (*linkable.objects, _stand_ins(missing, undefined))
    return linkable._replace(objects=objects, missing=missing)
