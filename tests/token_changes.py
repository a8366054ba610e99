"""Makes every change of one token that LLVM accepts in cases/tokens.ll, and validates both ways.

As a program, it takes the names of cases, and prints each change that is proved. It has a process
to itself, since it loads LLVM, and since the search sets timers and stops the garbage collector.
"""

import ctypes
import functools
import re
import sys
from pathlib import Path

from oracles import tool

import passexplorer as px
from passexplorer.validation.problem import FunctionText, Problem
from passexplorer.validation.search.job import decide

LLVM = Path(tool("llvm-config")).resolve().parents[1]
_CORPUS = (Path(__file__).parent / "cases" / "tokens.ll").read_text()
CASES = dict(block[2:].split("\n", 1) for block in _CORPUS.split("\n\n")[1:])
_SECONDS = 1


def _listed_in(header, pattern):
    """Returns the names that one of LLVM's own tables lists."""
    return re.findall(pattern, (LLVM / "include/llvm/IR" / header).read_text(), re.M)


_SPELLINGS = {"atomiccmpxchg": "cmpxchg", "vaarg": "va_arg"}
OPCODES = [
    _SPELLINGS.get(name.lower(), name.lower())
    for name in _listed_in("Instruction.def", r"^HANDLE_(?!USER)\w+_INST *\( *\d+, *(\w+)")
]
_ARGUMENTS = {
    **dict.fromkeys(("byref", "byval", "elementtype", "inalloca", "preallocated", "sret"), "(i16)"),
    **dict.fromkeys(("dereferenceable", "dereferenceable_or_null", "alignstack"), "(16)"),
    **{"align": " 16", "allockind": '("free")', "allocsize": "(1)", "captures": "(none)"},
    **{"memory": "(read)", "nofpclass": "(nan)", "vscale_range": "(1,2)"},
    **{"range": "(i8 1, 5)", "initializes": "((0, 4))"},
}
_ATTRIBUTES = [
    *(
        name + _ARGUMENTS.get(name, "")
        for name in _listed_in("Attributes.inc", r"^ATTRIBUTE_ENUM\(\w+,(\w+)")
    ),
    *(
        f'"{name}"="true"'
        for name in _listed_in("Attributes.inc", r"^ATTRIBUTE_STRBOOL\(\w+,(.+)\)")
    ),
    *(
        f'"{name}"="preserve-sign"'
        for name in _listed_in("Attributes.inc", r"^ATTRIBUTE_COMPLEXSTR\(\w+,(.+)\)")
    ),
    *('"other"', '"other"="false"', 'section "a"', 'partition "a"', 'gc "a"', "prefix i8 1"),
    *("prologue i8 1", "addrspace(1)"),
]
_SCOPES = '!{!{!"scope", !{!"domain"}}}'
_SCALAR_TYPE = '!{!"int", !{!"root"}, i64 0}'
_TAG = f"!{{{_SCALAR_TYPE}, {_SCALAR_TYPE}, i64 0}}"
_NODES = {
    "tbaa.struct": f"!{{i64 0, i64 2, {_TAG}}}",
    "absolute_symbol": "!{i64 0, i64 256}",
    **dict.fromkeys(("align", "dereferenceable", "dereferenceable_or_null"), "!{i64 16}"),
    **dict.fromkeys(("alias.scope", "noalias"), _SCOPES),
    **dict.fromkeys(("range", "noalias.addrspace"), "!{i32 1, i32 5}"),
    **{"tbaa": _TAG, "fpmath": "!{float 2.5}"},
    **{"prof": '!{!"branch_weights", i32 1, i32 2}', "annotation": '!{!"a"}'},
    **{"callees": "!{ptr @f}", "captures": '!{!"address"}', "kcfi_type": "!{i32 1}"},
    **{
        "llvm.loop": "!{!{}}",
        "callsite": "!{i64 1}",
        "alloc_token": '!{!"a", i1 true}',
        "nofpclass": "!{i32 3}",
    },
}
_ATTACHMENTS = [
    f"!{kind} {_NODES.get(kind, '!{}')}"
    for kind in [*_listed_in("FixedMetadataKinds.def", r'\(MD_\w+,\s+"(.+?)"'), "other"]
    # The excerpts that are validated have no debug information.
    if kind not in ("dbg", "DIAssignID")
]
_FLAGS = (
    *("nuw", "nsw", "exact", "disjoint", "samesign", "nneg", "inbounds", "nusw", "nnan", "ninf"),
    *("nsz", "arcp", "contract", "afn", "reassoc", "volatile", "weak", "tail", "musttail"),
    *("notail", "fastcc", "inalloca", "swifterror", "cleanup", 'syncscope("b")', "alignstack"),
    *("inteldialect", "unwind"),
)
_WORDS_OF_GLOBALS = (
    *("private", "internal", "weak", "linkonce", "extern_weak", "hidden", "protected"),
    *("dllexport", "dllimport", "dso_local", "unnamed_addr", "local_unnamed_addr", "fastcc"),
    *("thread_local", "externally_initialized", "addrspace(1)"),
)
# A word may be replaced by any other of its family.
_FAMILIES = [
    OPCODES,
    *map(
        str.split,
        (
            "eq ne slt sle sgt sge ult ule ugt uge oeq one olt ole ogt oge ord uno ueq une",
            "unordered monotonic acquire release acq_rel seq_cst",
            "add xchg nand max min umax umin uinc_wrap udec_wrap usub_cond usub_sat",
            "true false poison undef",
            "i8 i16 i32",
            "none read write readwrite",
            "argmem inaccessiblemem errnomem",
            "none address address_is_null provenance read_provenance",
            "signext zeroext",
            "global constant",
            "any largest nodeduplicate",
            "linkonce_odr linkonce weak_odr internal",
            "fastcc coldcc",
            "@llvm.smax @llvm.umax @llvm.smin @llvm.sadd.sat @llvm.uadd.sat @llvm.sshl.sat",
            "@llvm.floor @llvm.ceil @llvm.round @llvm.roundeven @llvm.sin @llvm.cos",
            "@llvm.minnum @llvm.minimum @llvm.minimumnum @llvm.maxnum",
            "@llvm.memcpy @llvm.memmove @llvm.memcpy.inline",
            "@llvm.ctlz @llvm.cttz @llvm.abs",
            "@llvm.fshl @llvm.fshr",
            "@llvm.fmuladd @llvm.fma",
            "@llvm.lifetime.start @llvm.lifetime.end",
            '"round.upward" "round.downward"',
        ),
    ),
]
_TOKEN = re.compile(r'"[^"]*"|[%@]?[-\w.]+')


def _replacements(token, module):
    """Returns what may stand in a token's place. "" removes it."""
    words = ["", *(word for family in _FAMILIES if token in family for word in family)]
    if re.fullmatch(r"-?\d+", token):
        number = int(token)
        words += map(str, (number - 1, number + 1, number * 2, number // 2))
    elif token[0] == '"':
        words.append('"changed"')
    elif token[0] in "%@":
        words += re.findall(rf"{token[0]}\w+\b(?!\.)", module)
    return [word for word in dict.fromkeys(words) if word != token]


def _changed_lines(line, module, words):
    """Yields each old token, the new one and the line that results, whether valid or not.

    `words` may be added anywhere. A number is given with the word before it, as in "align 4".
    """
    line, is_marked, _ = line.partition(" ; all")
    for match in _TOKEN.finditer(line):
        start = line[: match.start()]
        context = re.search(r"\w*[ (]*$", start)[0] if match[0].isdigit() else ""
        for word in _replacements(match[0], module):
            yield context + match[0], context + word, start + word + line[match.end() :]
    line = line.replace(",", " ,").replace(")", " )") + " "
    if is_marked and re.search(r"\b(define|declare|call)\b", line):
        words = (*words, *_ATTRIBUTES, *_ATTACHMENTS)
    for gap in re.finditer(r'"[^"]*"|( +)', line):
        for word in words if gap[1] else ():
            yield "", word, f"{line[: gap.end()]}{word} {line[gap.end() :]}"
    for attachment in _ATTACHMENTS if is_marked else ():
        yield "", attachment, f"{line}, {attachment}"


@functools.cache
def _library():
    """Returns LLVM's C interface."""
    library = ctypes.CDLL(str(LLVM / "lib" / "libLLVM.so"))
    for name in ("ContextCreate", "CreateMemoryBufferWithMemoryRangeCopy", "PrintModuleToString"):
        getattr(library, f"LLVM{name}").restype = ctypes.c_void_p
    return library


def printed(text):
    """Returns a module as LLVM prints it, or None if its parser or its verifier refuses it."""
    llvm, pointer, data = _library(), ctypes.c_void_p, text.encode()
    context, module, message = pointer(llvm.LLVMContextCreate()), pointer(), pointer()
    buffer = llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(data, ctypes.c_size_t(len(data)), b"")
    outputs = ctypes.byref(module), ctypes.byref(message)
    result = None
    is_parsed = not llvm.LLVMParseIRInContext(context, pointer(buffer), *outputs)
    only_return_status = 2
    if is_parsed and not llvm.LLVMVerifyModule(module, only_return_status, None):
        message = pointer(llvm.LLVMPrintModuleToString(module))
        result = ctypes.string_at(message).decode()
    llvm.LLVMDisposeMessage(message)
    llvm.LLVMContextDispose(context)
    return result


def _changes_of(module, is_whole):
    """Yields the number of the line, the old token, the new one and the module that results."""
    lines = module.split("\n")
    seen = {None, printed(module)}
    for number, line in enumerate(lines):
        if line.endswith(":") or (not is_whole and line.startswith(("declare", "@"))):
            continue
        words = _FLAGS if line.startswith(" ") else ()
        if is_whole:
            words = _WORDS_OF_GLOBALS
        for old, new, changed_line in _changed_lines(line, module, words):
            changed = printed("\n".join([*lines[:number], changed_line, *lines[number + 1 :]]))
            if changed not in seen and (is_whole or re.search(r"^define .*@f\(", changed, re.M)):
                seen.add(changed)
                yield number + 1, old, new, changed


def _is_proved(texts, is_whole):
    """Returns whether the second of two modules, or its @f, is proved to refine the first."""
    if is_whole:
        return px.validate(*map(px.from_source, texts)).result == "proved"
    problem = Problem(*(FunctionText(text, "f") for text in texts))
    return decide(problem, _SECONDS).result == "proved"


def print_proved_changes(name):
    """Prints a line such as "add:2: nsw => " for each change of a case that is proved."""
    original, is_whole = printed(CASES[name]), name.startswith("module")
    assert original, f"LLVM does not accept the case {name}."
    for number, old, new, changed in _changes_of(CASES[name], is_whole):
        if _is_proved((original, changed), is_whole):
            print(f"{name}:{number}: {old} => {new}", flush=True)
        if _is_proved((changed, original), is_whole):
            print(f"{name}:{number}: {new} => {old}", flush=True)


if __name__ == "__main__":
    for case_name in sys.argv[1:]:
        print_proved_changes(case_name)
