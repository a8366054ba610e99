"""How long each block of the assembly takes, by LLVM's machine code analyser."""

import re
from collections import defaultdict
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
from passexplorer.probes.objects import function_object
from passexplorer.runners.runner import Need, RecordedRun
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
    """For a block, or for all the blocks of an innermost loop one after the other."""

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
    """Those of a function."""

    blocks: list[Estimate]
    loops: list[Estimate]


def _rows_by_block(
    run: RecordedRun, function: str, blocks: list[BlockText]
) -> dict[int, list[int]]:
    """For each block's position: the row that starts it, and then those of its instructions."""
    positions = {short_name(block.name): at for at, block in enumerate(blocks)}
    found: defaultdict[int, list[int]] = defaultdict(list)
    current, has_jumped = 0, False
    for at, row in enumerate(run.cached(assembly.rows_of)):
        if row.function != function:
            continue
        if start := _BLOCK_START.match(row.text):
            current, has_jumped = positions[f"bb.{start[1] or start[2]}"], False
            found[current] = [at]
        elif row.is_instruction:
            # Unless assembly is verbose, nothing marks a block that is only fallen into.
            is_jump = bool(_JUMP.match(row.text))
            if has_jumped and not is_jump and current + 1 < len(blocks):
                current += 1
            found[current] += [at] * (1 if found[current] else 2)
            has_jumped = is_jump
    return found


def _elements(function: Function, machine_block: str) -> int | None:
    """How many of the source's iterations one of a loop's is, by the step of its counter."""
    name = machine_block.removeprefix(f"{short_name(machine_block)}.")
    header = [
        each for block in function.blocks if block.name == name for each in block.instructions
    ]
    for phi in (each for each in header if each.opcode == "phi" and _COUNTER.fullmatch(each.name)):
        for value in phi.operands:
            if isinstance(value, Instruction) and value.opcode == "add":
                counter, step = value.operands
                if counter is phi and isinstance(step.constant, int):
                    return step.constant
    return None


def _target(run: RecordedRun, function: str, cpu: str | None) -> tuple[str, str, str]:
    """The triple, CPU and features of the module that the back end was given."""
    first = assembly.first_back_end_step(run.data)
    has_back_end = first < len(run.data.steps)
    given = ModuleState.before(run, first) if has_back_end else ModuleState.final(run)
    header = given.listing(function).header if function in given.definitions else ""
    tuned, own = (string_attribute(header, f"{what}-cpu") for what in ("tune", "target"))
    chosen = cpu or (tuned if tuned != "generic" else "") or own or "generic"
    triple = modules.triple_of(run.history.preamble(given.version)) or llvm.host()[0]
    return triple, chosen, string_attribute(header, "target-features")


def estimates_for(run: RecordedRun, function: str, cpu: str | None) -> Estimates:
    """For `run.cached`."""
    final, rows = ModuleState.final(run), run.cached(assembly.rows_of)
    blocks = run.history.listing(run.cached(assembly.machine_functions)[function]).blocks
    own_rows, loops = _rows_by_block(run, function, blocks), structure.flow_of(blocks).loops
    # Outer loops come first.
    around = [[loop for loop in loops if at in loop] for at in range(len(blocks))]
    innermost = [loop for loop in loops if all(around[at][-1] is loop for at in loop)]
    groups = [*([at] for at in sorted(own_rows)), *innermost]
    texts = [
        "\n".join(rows[row].text for at in sorted(group) for row in own_rows.get(at, [])[1:])
        for group in groups
    ]
    syntax = ".intel_syntax noprefix\n" * any(".intel_syntax" in each.text for each in rows[:9])
    target = _target(run, function, cpu)
    try:
        # A saved trace's assembly may name any file, with .include or .incbin.
        with file_access.without_users_files():
            results = llvm.simulate(target, [f"{syntax}{text}\n" for text in texts], ITERATIONS)
    except RefusalError as refusal:
        advice = did_you_mean(refusal.word, refusal.choices) or " Name a CPU as -mcpu does."
        raise InputError(f"{refusal}.{advice}") from None
    code = function_object(final, function) if function in final.definitions else None
    found = []
    for (first, *_), text, (cycles, count, micro_ops, error) in zip(
        groups, texts, results, strict=True
    ):
        header = blocks[around[first][-1][0]].name if around[first] else None
        estimate = Estimate(
            block=blocks[first].name,
            cycles=None if error else cycles / ITERATIONS,
            instructions=count,
            micro_ops=micro_ops,
            loop=header,
            depth=len(around[first]),
            elements=_elements(code, header) if code and header else None,
            cpu=target[1],
            error=error or None,
            text=text,
            row=own_rows.get(first, [0])[0],
        )
        found.append(estimate)
    return Estimates(found[: len(own_rows)], found[len(own_rows) :])


def require_assembly(run: RecordedRun) -> None:
    """Raise `InputError`, with the reason, if a run has no assembly."""
    if run.data.texts(Document.ASSEMBLY):
        return
    if not run.data.is_complete:
        why = "The run failed before it was made."
    elif run.runner.can(Need.NEW_RUN):
        why = "Run it with codegen=True."
    else:
        why = "A log has none: give the compiler's command to px.record, with codegen=True."
    raise InputError(f"This trace has no assembly. {why}")


def symbol_in_assembly(run: RecordedRun, function: str | None) -> str:
    """The symbol of a function as the user names it. Raises `InputError` if it has no assembly."""
    require_assembly(run)
    name = ModuleState(run, run.data.last_version, "in the assembly").find(function).name
    if name not in run.cached(assembly.machine_functions):
        raise InputError(f"{name} is not in the assembly.")
    return name


def estimates(run: RecordedRun, function: str | None, cpu: str | None) -> Estimates:
    """Given a function and a CPU as the user names them."""
    name = symbol_in_assembly(run, function)
    if cpu is not None and not is_text(cpu):
        raise InputError(f'cpu is a name such as "znver4", not {cpu!r}.')
    return run.cached(estimates_for, name, llvm.host()[1] if cpu in ("host", "native") else cpu)


def table(run: RecordedRun, function: str | None, cpu: str | None) -> pd.DataFrame:
    """See `Trace.cycles`."""
    sizes = {"block": str, "cycles": float, "instructions": int, "micro_ops": int, "loop": str}
    columns = {**sizes, "depth": int, "elements": "Int64", "cpu": str, "error": str, "text": str}
    return frame((each[:-1] for each in estimates(run, function, cpu).blocks), columns)
