"""Edits to a front end's IR, each of which takes one assumption away at one place in the source.

An edit that finds nothing of its kind at the place changes nothing.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.ir.front_end_module import VALUE, FrontEndModule, ModuleEditor, StackSlot
from passexplorer.ir.locations import Frame, Location
from passexplorer.ir.names import name_of

# How many bytes an object grows by, at least, so that an access just past its end is inside it.
PADDING_BYTES = 256
_ADDRESS = r" = getelementptr "
_ADDRESS_PROMISES = r"(?<=getelementptr)( inbounds| nusw| nuw)+"
_NOT_NULL = r" nonnull\b| dereferenceable\(\d+\)"
_ACCESS = r"^  (\S+ = load|store) "
_SHIFT = re.compile(r"(.* = (?:shl|lshr|ashr) (?:\w+ )*?i(\d+) [^,]+, )([^,]+)(.*)")
_CONVERSION = re.compile(r"(.* = fpto[su]i )(float|double) (\S+)( to .*)")
_ALLOCATION = re.compile(
    rf"  ({VALUE}) = call .*?@(?:malloc|_Znwm|_Znam)\(i64 (?:noundef )?([^)]+)\)"
)
_RELEASE = r"^  call void @(free|_Zd[la]Pv\w*)\("
_GLOBAL = re.compile(
    rf"({VALUE}) = ((?:\w+ )*?)(global|constant) (\[.*?)((?:, (?:section|align) .*))"
)
_FAST_MATH_FLAGS = r" (?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn)(?= )"
_FAST_MATH_ATTRIBUTES = r' "(?:no-(?:infs|nans|signed-zeros)|unsafe|approx-func)-fp-math"="true"'
_ROUNDING_FLAGS = r" (?:reassoc|nsz|arcp|contract|afn)(?= )"
_ROUNDING_ATTRIBUTES = r' "(?:no-signed-zeros|unsafe|approx-func)-fp-math"="true"'
_MULTIPLY_AND_ADD = re.compile(
    rf"  ({VALUE}) = call .*?(<[^>]+>|\w+) @llvm\.fmuladd\.\w+\((.*?)\)(?: #\d+)?(, !dbg .*)"
)
_FLOAT_CLASSES = r" nofpclass\([^)]*\)"
_LABEL = re.compile(r'("[^"]*"|[-\w$.]+):')
_WRITES_OR_CALLS = re.compile(
    r"^  (\S+ = )?(store|atomicrmw|cmpxchg|invoke|(tail )?call(?! .*@llvm\.dbg)) "
)


def allow_overflow(editor: ModuleEditor, place: Location) -> None:
    """Let the signed arithmetic at a place wrap around."""
    for instruction in editor.module.at(place, r" nsw |@llvm\.abs\."):
        line = editor.line(instruction.line_index).replace(" nsw ", " ", 1)
        editor.replace(instruction.line_index, re.sub(r"(@llvm\.abs\..*i1 )true", r"\1false", line))


def allow_any_address(editor: ModuleEditor, place: Location) -> None:
    """Let the pointer arithmetic at a place leave its object."""
    for instruction in editor.module.at(place, _ADDRESS):
        editor.remove_from(instruction.line_index, _ADDRESS_PROMISES)


def _opaque_copy(editor: ModuleEditor, index: int, type_text: str, value: str) -> str:
    """Return a copy of a value, made before a line, of which the optimiser knows nothing."""
    copy = editor.new_name()
    editor.insert_before(index, f'{copy} = call {type_text} asm "", "=r,0"({type_text} {value})')
    return copy


def hide_index(editor: ModuleEditor, place: Location) -> None:
    """Keep the optimiser from knowing which element an access at a place is to."""
    for instruction in editor.module.at(place, _ADDRESS):
        editor.remove_from(instruction.line_index, _ADDRESS_PROMISES)
        last = re.fullmatch(r"(.*, i64 )([^,]+)(, !dbg .*)", editor.line(instruction.line_index))
        if last:
            index = _opaque_copy(editor, instruction.line_index, "i64", last[2])
            editor.replace(instruction.line_index, f"{last[1]}{index}{last[3]}")


def mask_shift(editor: ModuleEditor, place: Location) -> None:
    """Have the shift at a place use only the low bits of its amount, as the processor does."""
    for instruction in editor.module.at(place, _SHIFT.pattern):
        if shift := _SHIFT.fullmatch(editor.line(instruction.line_index)):
            start, bits, amount, end = shift.groups()
            masked = editor.new_name()
            editor.insert_before(
                instruction.line_index, f"{masked} = and i{bits} {amount}, {int(bits) - 1}"
            )
            editor.replace(instruction.line_index, f"{start}{masked}{end}")


def allow_any_operand(editor: ModuleEditor, place: Location) -> None:
    """Leave a conversion from floating point, or a count of zero bits, to the processor."""
    for instruction in editor.module.on_line(place, _CONVERSION.pattern):
        if conversion := _CONVERSION.fullmatch(editor.line(instruction.line_index)):
            start, type_text, value, end = conversion.groups()
            hidden = _opaque_copy(editor, instruction.line_index, type_text, value)
            editor.replace(instruction.line_index, f"{start}{type_text} {hidden}{end}")
    for instruction in editor.module.on_line(place, r"@llvm\.ct[lt]z\."):
        editor.replace(
            instruction.line_index, editor.line(instruction.line_index).replace("true)", "false)")
        )


def allow_null(editor: ModuleEditor, place: Location) -> None:
    """Take back each promise on a line that a pointer is not null, and those of its callees."""
    module = editor.module
    for instruction in module.on_line(place, ""):
        editor.remove_from(instruction.line_index, f"{_ADDRESS_PROMISES}|{_NOT_NULL}")
        callee = re.search(
            r'(?:call|invoke) .*?(@(?:"[^"]*"|[-\w$.]+)\()', editor.line(instruction.line_index)
        )
        if callee:
            for index, line in enumerate(module.lines):
                if line.startswith(("define ", "declare ")) and callee[1] in line:
                    editor.remove_from(index, _NOT_NULL)


def allow_aliasing(editor: ModuleEditor, place: Location) -> None:
    """Let the access at a place touch an object of any type."""
    for instruction in editor.module.at(place, "!tbaa"):
        editor.remove_from(instruction.line_index, r", !tbaa(\.struct)? !\d+")


def allow_misalignment(editor: ModuleEditor, place: Location) -> None:
    """Let the accesses on a line be at any address."""
    for instruction in editor.module.on_line(place, rf"{_ACCESS}|@llvm\.mem"):
        editor.replace(
            instruction.line_index,
            re.sub(r"align \d+", "align 1", editor.line(instruction.line_index)),
        )


def allow_any_value(editor: ModuleEditor, place: Location) -> None:
    """Let a load of a bool or an enum at a place give any bits."""
    for instruction in editor.module.at(place, "!range"):
        editor.remove_from(instruction.line_index, r", !range !\d+")
    for instruction in editor.module.at(place, " = trunc nuw "):
        editor.remove_from(instruction.line_index, r" nuw(?= )")


def _slots_of(module: FrontEndModule, name: str, place: Location) -> list[StackSlot]:
    """Return the slots of a variable, or of the temporaries on its line if it has no name there."""
    variables = module.variables_named(name, place)
    return [variable.slot for variable in variables] or module.temporaries_at(place)


def keep_alive(editor: ModuleEditor, name: str, place: Location) -> None:
    """Let a variable live until its function returns."""
    for slot in _slots_of(editor.module, name, place):
        for index in editor.module.lifetime_markers_of(slot):
            editor.replace(index, "")


def make_static(editor: ModuleEditor, name: str, place: Location) -> None:
    """Let a variable live after its function has returned."""
    keep_alive(editor, name, place)
    for slot in _slots_of(editor.module, name, place):
        storage, pointer = editor.new_name("@"), editor.module.pointer_to(slot.type)
        editor.append(f"{storage} = internal global {slot.type} zeroinitializer, align 64")
        editor.replace(
            slot.line_index, f"  {slot.value} = bitcast {pointer} {storage} to {pointer}"
        )


def _fill(editor: ModuleEditor, index: int, bytes_pointer: str, size: str, byte: int) -> None:
    """After a line, set some bytes to one value."""
    module = editor.module
    pointer = module.pointer_to("i8")
    memset = "@llvm.memset.p0i8.i64" if module.has_typed_pointers else "@llvm.memset.p0.i64"
    if not any(line.startswith(f"declare void {memset}(") for line in module.lines):
        editor.append(f"declare void {memset}({pointer}, i8, i64, i1)")
    arguments = f"{pointer} {bytes_pointer}, i8 {byte}, i64 {size}, i1 false"
    editor.insert_after(index, f"call void {memset}({arguments})")


def _fill_slot(editor: ModuleEditor, index: int, slot: StackSlot, count: int, byte: int) -> None:
    """After a line, set each byte of a slot, which has `count` of its type, to one value."""
    pointer = editor.module.pointer_to(slot.type)
    start, end, size = (editor.new_name() for _ in range(3))
    editor.insert_after(
        index, f"{start} = bitcast {pointer} {slot.value} to {editor.module.pointer_to('i8')}"
    )
    editor.insert_after(index, f"{end} = getelementptr {slot.type}, {pointer} null, i64 {count}")
    editor.insert_after(index, f"{size} = ptrtoint {pointer} {end} to i64")
    _fill(editor, index, start, size, byte)


def initialise_variable(editor: ModuleEditor, name: str, place: Location, byte: int) -> None:
    """Set each byte of a variable to one value where it is declared."""
    variables = editor.module.variables_named(name, place)
    for variable in variables:
        _fill_slot(editor, variable.declaration, variable.slot, 1, byte)
    if variables or name != "retval":
        return
    # This slot has the result of a function that may end without `return`.
    for header in editor.module.functions_at(place):
        if slot := editor.module.slots_of(header).get("%retval"):
            _fill_slot(editor, slot.line_index, slot, 1, byte)


def initialise_allocation(editor: ModuleEditor, place: Location, byte: int) -> None:
    """Set each byte that is allocated at a place to one value."""
    for instruction in editor.module.at(place, _ALLOCATION.pattern):
        if allocation := _ALLOCATION.match(editor.line(instruction.line_index)):
            _fill(editor, instruction.line_index, allocation[1], allocation[2], byte)


def enlarge_variable(editor: ModuleEditor, name: str, place: Location) -> None:
    """Put room, filled with zeros, after a variable on the stack."""
    keep_alive(editor, name, place)
    for slot in _slots_of(editor.module, name, place):
        is_array = slot.type.startswith("[")
        count = 8 if is_array else 32
        line = editor.module.lines[slot.line_index]
        editor.replace(slot.line_index, line.replace(", align ", f", i64 {count}, align "))
        _fill_slot(editor, slot.line_index, slot, count, 0)


def enlarge_allocation(editor: ModuleEditor, place: Location) -> None:
    """Put room, filled with zeros, after what is allocated at a place."""
    for instruction in editor.module.at(place, _ALLOCATION.pattern):
        line = editor.line(instruction.line_index)
        if allocation := _ALLOCATION.match(line):
            size = editor.new_name()
            editor.insert_before(
                instruction.line_index, f"{size} = add i64 {allocation[2]}, {PADDING_BYTES}"
            )
            start, end = allocation.span(2)
            editor.replace(instruction.line_index, f"{line[:start]}{size}{line[end:]}")
            _fill(editor, instruction.line_index, allocation[1], size, 0)


def _array_type_at_start(text: str) -> str:
    """Return the type with which some text starts, which is in square brackets."""
    depth = 0
    for position, character in enumerate(text):
        depth += {"[": 1, "]": -1}.get(character, 0)
        if depth == 0:
            return text[: position + 1]
    return text


def enlarge_global(editor: ModuleEditor, name: str) -> None:
    """Put room, filled with zeros, after a global array. Its name stands for the start of both."""
    short_name = name.rpartition("::")[2]
    for index, line in enumerate(editor.module.lines):
        array = _GLOBAL.fullmatch(editor.line(index)) if line.startswith("@") else None
        if not array or "external" in array[2]:
            continue
        symbol, linkage, mutability, typed_value, ending = array.groups()
        # A C++ symbol has the name after its length, and a static variable after its function's.
        is_mangled = symbol.startswith("@_Z") and f"{len(short_name)}{short_name}" in symbol
        if not (is_mangled or name in (name_of(symbol), name_of(symbol).partition(".")[2])):
            continue
        type_text, padding = _array_type_at_start(typed_value), f"[{PADDING_BYTES} x i8]"
        whole, whole_type = editor.new_name("@"), f"{{ {type_text}, {padding} }}"
        value = f"{{ {typed_value}, {padding} zeroinitializer }}"
        editor.append(f"{whole} = internal {mutability} {whole_type} {value}{ending}")
        start = f"{editor.module.pointer_to(whole_type)} {whole}"
        if editor.module.has_typed_pointers:
            start = f"bitcast ({start} to {type_text}*)"
        editor.replace(index, f"{symbol} = {linkage}alias {type_text}, {start}")


def never_free(editor: ModuleEditor, place: Location) -> None:
    """Keep the memory that is freed at a place."""
    for instruction in editor.module.at(place, _RELEASE):
        editor.replace(instruction.line_index, "")


def _remove_function_attributes(editor: ModuleEditor, header: int, pattern: str) -> None:
    """Give one function a copy of its group of attributes, without those that match a pattern."""
    lines = editor.module.lines
    group = re.search(r" #(\d+)(?= )", lines[header])
    if group is None:
        return
    start = f"attributes #{group[1]} = "
    attributes = next(line for line in lines if line.startswith(start)).removeprefix(start)
    kept = re.sub(pattern, "", attributes)
    if kept != attributes:
        number = len(lines) + header
        editor.append(f"attributes #{number} = {kept}")
        editor.replace(header, editor.line(header).replace(f"{group[0]} ", f" #{number} "))


class FrontEndLoop(NamedTuple):
    """A loop of the source, as the front end's IR has it."""

    frame: Frame
    # Whether it loads from memory, but neither writes to any nor calls a function.
    only_reads: bool


def _loop_body(module: FrontEndModule, header: int, branch: int) -> range:
    """Return the indexes of a loop's lines, given that of the branch that goes round again."""
    targets = {target[1:] for target in re.findall(rf"label ({VALUE})", module.lines[branch])}
    for index in range(header, branch):
        label = _LABEL.match(module.lines[index])
        if label and label[1] in targets:
            return range(index, branch)
    return range(0)


def loops_of(module: FrontEndModule) -> Iterator[FrontEndLoop]:
    """Yield each loop of the source."""
    for instruction in module.instructions:
        if "!llvm.loop" in module.lines[instruction.line_index]:
            body = [
                module.lines[index]
                for index in _loop_body(module, instruction.header, instruction.line_index)
            ]
            has_effects = any(map(_WRITES_OR_CALLS.match, body))
            loads = [line for line in body if " = load " in line]
            has_volatile_or_atomic_load = any(
                " volatile " in line or " atomic " in line for line in loads
            )
            yield FrontEndLoop(
                instruction.frame,
                bool(loads) and not has_effects and not has_volatile_or_atomic_load,
            )


def allow_endless_loop(editor: ModuleEditor, place: Location) -> None:
    """Let the loop at a place run for ever, though it does nothing."""
    for instruction in editor.module.at(place, r"!llvm\.loop"):
        editor.remove_from(instruction.line_index, r", !llvm\.loop !\d+")
        _remove_function_attributes(editor, instruction.header, r" mustprogress\b")


def reload_in_loop(editor: ModuleEditor, place: Location) -> None:
    """Have the loop at a place read memory anew each time round, as if it were volatile."""
    for instruction in editor.module.at(place, r"!llvm\.loop"):
        for index in _loop_body(editor.module, instruction.header, instruction.line_index):
            editor.replace(
                index,
                re.sub(r" = load (?!volatile|atomic)", " = load volatile ", editor.line(index)),
            )


def inexact_places(module: FrontEndModule) -> list[Frame]:
    """Return one place on each source line that has fast-math flags, or arithmetic to be fused."""
    places: dict[object, Frame] = {}
    for instruction in module.instructions:
        if re.search(rf"{_FAST_MATH_FLAGS}|@llvm\.fmuladd", module.lines[instruction.line_index]):
            places.setdefault((instruction.frame.file, instruction.frame.line), instruction.frame)
    return list(places.values())


def keep_rounding(editor: ModuleEditor, place: Location) -> None:
    """Have each operation on a line rounded as it is written. NaNs may still be assumed away."""
    for instruction in editor.module.on_line(place, _FAST_MATH_FLAGS):
        line = editor.line(instruction.line_index).replace(" fast ", " nnan ninf ")
        editor.replace(instruction.line_index, re.sub(_ROUNDING_FLAGS, "", line))
        _remove_function_attributes(editor, instruction.header, _ROUNDING_ATTRIBUTES)
    for instruction in editor.module.on_line(place, _MULTIPLY_AND_ADD.pattern):
        if fused := _MULTIPLY_AND_ADD.fullmatch(editor.line(instruction.line_index)):
            result, type_text, operands, ending = fused.groups()
            left, right, addend = operands.removeprefix(f"{type_text} ").split(f", {type_text} ")
            product = editor.new_name()
            editor.insert_before(
                instruction.line_index, f"{product} = fmul {type_text} {left}, {right}{ending}"
            )
            editor.replace(
                instruction.line_index, f"  {result} = fadd {type_text} {product}, {addend}{ending}"
            )


def keep_exact_arithmetic(editor: ModuleEditor, place: Location) -> None:
    """Have the floating-point operations on a line follow IEEE 754."""
    for instruction in editor.module.on_line(place, _FAST_MATH_FLAGS):
        editor.remove_from(instruction.line_index, f"{_FAST_MATH_FLAGS}|{_FLOAT_CLASSES}")
        editor.remove_from(instruction.header, _FLOAT_CLASSES)
        _remove_function_attributes(editor, instruction.header, _FAST_MATH_ATTRIBUTES)
