"""How long each block of the assembly takes, by LLVM's machine code analyser."""

import re
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis import assembly, structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine import file_access, llvm
from passexplorer.engine.refusals import RefusalError
from passexplorer.errors import InputError, did_you_mean, is_text
from passexplorer.ir import modules
from passexplorer.ir.listing import BlockText, short_name
from passexplorer.ir.parsing import string_attribute
from passexplorer.ir.values import Function, Instruction
from passexplorer.probes.marks import marked_table
from passexplorer.probes.objects import function_object
from passexplorer.probes.probe import probe
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.schema import Document
from passexplorer.support.frames import frame

# As llvm-mca has by default.
ITERATIONS = 100
_LABEL = r"[.$]?L?(?:__)?BB\d+_(\d+)"
_BLOCK_START = re.compile(rf"(?:{_LABEL}|(?:#|//|;|@) %bb\.(\d+)):")
_JUMP = re.compile(rf"[^#;]*\s{_LABEL}\b")
# The counters that the vectoriser and the unroller give their loops.
_COUNTER = re.compile(r"(index|niter)\d*(\.i\d*)*")


class Estimate(NamedTuple):
    """The simulated cost of a block, or of all the blocks of an innermost loop in a row."""

    block: str
    cycles: float | None
    instructions: int
    micro_ops: int
    loop: str | None
    depth: int
    elements: int | None
    cpu: str
    error: str | None
    text: str
    row: int  # where it starts in `assembly.rows_of`


class Estimates(NamedTuple):
    """The estimates for each block of a function, and for each of its innermost loops."""

    blocks: list[Estimate]
    loops: list[Estimate]


class _BlockRows(NamedTuple):
    """Where a block is among `assembly.rows_of`."""

    start: int
    instructions: list[int]


def _rows_by_block(
    run: RecordedRun, function: str, blocks: list[BlockText]
) -> dict[int, _BlockRows]:
    """Map each machine block's index to the assembly line numbers of its start and instructions.

    The numbers index `assembly.rows_of`. A block that the assembly lacks is left out.
    """
    positions = {short_name(block.name): position for position, block in enumerate(blocks)}
    rows: dict[int, _BlockRows] = {}
    current, has_jumped = 0, False
    for number, row in enumerate(run.cached(assembly.rows_of)):
        if row.function != function:
            continue
        if start := _BLOCK_START.match(row.text):
            current = positions[f"bb.{start[1] or start[2]}"]
            has_jumped = False
            rows[current] = _BlockRows(number, [])
        elif row.is_instruction:
            # Unless assembly is verbose, nothing marks a block that is only fallen into.
            is_jump = bool(_JUMP.match(row.text))
            if has_jumped and not is_jump and current + 1 < len(blocks):
                current += 1
            rows.setdefault(current, _BlockRows(number, [])).instructions.append(number)
            has_jumped = is_jump
    return rows


def _elements_per_iteration(function: Function, machine_header: str) -> int | None:
    """How many of the source's iterations one of a loop's does, by the step of its counter."""
    name = machine_header.removeprefix(f"{short_name(machine_header)}.")
    headers = (block for block in function.blocks if block.name == name)
    for phi in (instruction for block in headers for instruction in block.instructions):
        if phi.opcode != "phi" or not _COUNTER.fullmatch(phi.name):
            continue
        for value in phi.operands:
            if isinstance(value, Instruction) and value.opcode == "add":
                counter, step = value.operands
                if counter is phi and isinstance(step.constant, int):
                    return step.constant
    return None


def _target_of(run: RecordedRun, function: str, cpu: str | None) -> tuple[str, str, str]:
    """The triple, the CPU and the features to simulate. They are the function's, but for `cpu`."""
    first = assembly.first_back_end_step(run.data)
    has_back_end = first < len(run.data.steps)
    module = ModuleState.before(run, first) if has_back_end else ModuleState.final(run)
    header = module.listing(function).header if function in module.definitions else ""
    if not cpu:
        cpu = string_attribute(header, "tune-cpu")
        if cpu in ("", "generic"):
            cpu = string_attribute(header, "target-cpu") or "generic"
    triple = modules.triple_of(run.history.preamble(module.version)) or llvm.host()[0]
    return triple, cpu, string_attribute(header, "target-features")


def _simulate(
    run: RecordedRun, target: tuple[str, str, str], texts: list[str]
) -> list[tuple[int, int, int, str]]:
    """For each piece of assembly: its cycles in all, its instructions, micro-ops and any error."""
    is_intel = any(".intel_syntax" in row.text for row in run.cached(assembly.rows_of)[:9])
    directive = ".intel_syntax noprefix\n" if is_intel else ""
    try:
        # A saved trace's assembly may name any file, with .include or .incbin.
        with file_access.without_users_files():
            return llvm.simulate(target, [f"{directive}{text}\n" for text in texts], ITERATIONS)
    except RefusalError as refusal:
        advice = did_you_mean(refusal.word, refusal.choices) or " Name a CPU as -mcpu does."
        raise InputError(f"{refusal}.{advice}") from None


def _why_no_assembly(run: RecordedRun, _: int | None) -> str:
    """A message on why the trace has no assembly and what to do, or "" if it has some."""
    if Document.ASSEMBLY in run.data.documents["kind"]:
        return ""
    if not run.data.is_complete:
        why = "The run failed before it was made."
    elif not run.runner.can(Need.PASS_ALONE):
        # Only the inside of a step has no passes.
        why = "The inside of a step has none: ask the whole run's trace, made with codegen=True."
    elif run.runner.can(Need.NEW_RUN) or not is_from_log(run.data):
        why = "Run it with codegen=True."
    else:
        why = "A log has none: give the compiler's command to px.record, with codegen=True."
    return f"This trace has no assembly. {why}"


@probe("Simulating the CPU", _why_no_assembly)
def cycle_estimates(run: RecordedRun, function: str, cpu: str | None) -> Estimates:
    """Estimate the cycles per iteration of each assembly block and innermost loop of a function.

    `function` is its symbol. `cpu=None` means the CPU that it was compiled for.
    """
    final, rows = ModuleState.final(run), run.cached(assembly.rows_of)
    blocks = run.history.listing(run.cached(assembly.machine_functions)[function]).blocks
    block_rows = _rows_by_block(run, function, blocks)
    loops = structure.flow_of(blocks).loops
    # For each block, the loops that it is in. Outer loops come first.
    enclosing = [[loop for loop in loops if position in loop] for position in range(len(blocks))]
    innermost = [loop for loop in loops if all(enclosing[member][-1] is loop for member in loop)]
    groups = [[position] for position in sorted(block_rows)] + innermost
    texts = []
    for group in groups:
        members = [block_rows[position] for position in sorted(group) if position in block_rows]
        texts.append("\n".join(rows[row].text for member in members for row in member.instructions))
    target = _target_of(run, function, cpu)
    results = _simulate(run, target, texts)
    code = function_object(final, function) if function in final.definitions else None
    estimates = []
    for group, text, (cycles, count, micro_ops, error) in zip(groups, texts, results, strict=True):
        first = group[0]
        header = blocks[enclosing[first][-1][0]].name if enclosing[first] else None
        estimate = Estimate(
            block=blocks[first].name,
            cycles=None if error else cycles / ITERATIONS,
            instructions=count,
            micro_ops=micro_ops,
            loop=header,
            depth=len(enclosing[first]),
            elements=_elements_per_iteration(code, header) if code and header else None,
            cpu=target[1],
            error=error or None,
            text=text,
            row=block_rows[first].start if first in block_rows else 0,
        )
        estimates.append(estimate)
    return Estimates(estimates[: len(block_rows)], estimates[len(block_rows) :])


def symbol_in_assembly(run: RecordedRun, function: str | None) -> str:
    """The symbol of a function as the user names it. Raises `InputError` if it has no assembly."""
    cycle_estimates.require(run)
    name = ModuleState(run, run.data.last_version, "in the assembly").find(function).name
    if name not in run.cached(assembly.machine_functions):
        raise InputError(f"{name} is not in the assembly.")
    return name


def estimates(run: RecordedRun, function: str | None, cpu: str | None) -> Estimates:
    """The estimates for a function on a CPU, both as the user names them."""
    name = symbol_in_assembly(run, function)
    if cpu is not None and not is_text(cpu):
        raise InputError(f'cpu is a name such as "znver4", not {cpu!r}.')
    return cycle_estimates(run, name, llvm.host()[1] if cpu in ("host", "native") else cpu)


def table(run: RecordedRun, function: str | None, cpu: str | None) -> pd.DataFrame:
    """A row for each block of a function's assembly, with its estimate."""
    columns = {
        "block": str,
        "cycles": float,
        "instructions": int,
        "micro_ops": int,
        "loop": str,
        "depth": int,
        "elements": "Int64",
        "cpu": str,
        "error": str,
        "text": str,
    }
    rows = (estimate[: len(columns)] for estimate in estimates(run, function, cpu).blocks)
    return marked_table(frame(rows, columns), run)
