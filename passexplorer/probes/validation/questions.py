"""Works out what must be decided for a change between two states of a module to be right."""

import re
from dataclasses import dataclass

from passexplorer.analysis.excerpt import Bodies, Excerpt, excerpt_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.ir.listing import lines_of, visible_text
from passexplorer.ir.names import spelling_of
from passexplorer.ir.parsing import end_of_arguments
from passexplorer.ir.renumbering import NUMBER_PREFIX, label_of
from passexplorer.probes import marks
from passexplorer.probes.validation.module_lines import attachments_of, changed_module_lines
from passexplorer.probes.validation.sides import VerdictBlock, VerdictLine, VerdictSide
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import ModuleOfRun
from passexplorer.store.history import GlobalState
from passexplorer.store.received import Received
from passexplorer.store.schema import Kind
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.validation.problem import IS_GONE, IS_RENAMED, FunctionText, Knowledge, Problem

IS_MACHINE_CODE = "This is machine code, and only IR can be validated."
_START_OF_GLOBAL = r'(?:define|@(?:"[^"]*"|\S+) =)'
_IS_LOCAL = re.compile(rf"{_START_OF_GLOBAL} (?:private|internal) ")
_MAY_BE_DROPPED = re.compile(
    rf"declare |{_START_OF_GLOBAL} (?:private|internal|linkonce\w*|available_externally|external) "
)
# These words promise something about the whole program. A global may lose them, but may not gain
# them.
_PROMISE = re.compile(r'("[^"]*")| (dso_local|local_unnamed_addr|unnamed_addr)(?= |$)')
_LINKAGE = re.compile(
    r"define((?: (?:private|internal|available_externally|linkonce\w*|weak\w*|dso_local"
    r"|hidden|protected|dllexport))*) "
)
# What only a definition's first line has: its parameters' names, and all from its personality on.
_ONLY_IN_DEFINITION = re.compile(r'("[^"]*")| %(?:"[^"]*"|[-\w.$]+)(?=[,)])| personality .*| \{$')
_ATTRIBUTE = re.compile(r'(?:"[^"]*"|\([^)]*\)|\S)+')
# The pass `inferattrs` spells these out on every declaration.
_IMPLIED_BY = {
    "willreturn": ("mustprogress",),
    "memory(none)": ("nofree", "nosync"),
    "memory(read)": ("nofree",),
    "memory(argmem: read)": ("nofree",),
}
_COMDAT = re.compile(r"^(\$.*) = comdat (\w+)$", re.MULTILINE)


@dataclass(frozen=True)
class FunctionQuestion:
    """One function before and after a change, with all that any machine needs to decide it."""

    function: str
    problem: Problem
    before: VerdictSide
    after: VerdictSide
    limits: Limits
    received: Received | None
    # If this is not empty, it says why a difference would not show that the change is wrong.
    doubt: str = ""
    # A sentence to add to the reason of a result of "wrong".
    caveat: str = ""
    # Sentences to add to the reason of a result of "proved" or "bounded".
    proof_caveat: str = ""


def _unknown(reason: str, function: str | None = None) -> Verdict:
    return Verdict(result="unknown", reason=reason, function=function)


def _side(state: ModuleState, function: GlobalState, excerpt: Excerpt) -> VerdictSide:
    """A function's text for the worker, and its lines and blocks for the verdict."""
    listing = state.history.listing(function)
    index_of = {block.id: index for index, block in enumerate(listing.blocks)}
    lines = [VerdictLine(visible_text(listing.header[: end_of_arguments(listing.header)]))]
    blocks, instruction_keys = [], []
    for index, block in enumerate(listing.blocks):
        successors = tuple((index_of[key], label) for key, label in block.successors)
        blocks.append(VerdictBlock(block.name, block.id, successors))
        lines.append(VerdictLine(label_of(block), block.id))
        kept = [item for item in block.instructions if item.id not in excerpt.left_out]
        instruction_keys.append(tuple(item.id for item in kept))
        for place, item in enumerate(kept):
            text = "\n".join(lines_of(item.text, metadata=False))
            lines.append(VerdictLine(text, item.id, (index, place)))
    name = NUMBER_PREFIX + function.name if function.name.isdigit() else function.name
    function_text = FunctionText(excerpt.text, name, tuple(index_of), tuple(instruction_keys))
    return VerdictSide(function_text, tuple(lines), tuple(blocks))


def _promises_in(line: str) -> set[str]:
    """What a global's first line promises about the whole program."""
    words = {word for _, word in _PROMISE.findall(line) if word}
    if "unnamed_addr" in words:
        words.add("local_unnamed_addr")
    return words


def _is_same_or_weaker(old: str, new: str) -> bool:
    """Whether a global's new first line is its old one, perhaps with fewer promises."""
    before, after = (_PROMISE.sub(lambda match: match[1] or "", line) for line in (old, new))
    return before == after and _promises_in(new) <= _promises_in(old)


def _linkage_in(line: str) -> set[str]:
    """The words of a definition's first line that say who may use it, or replace it."""
    match = _LINKAGE.match(line)
    return set(match[1].split()) - {"dso_local"} if match else set()


def _as_declaration(line: str) -> str:
    """The line that declares what an `available_externally` function's first line defines."""
    line = line.replace("define available_externally ", "declare ", 1)
    return _ONLY_IN_DEFINITION.sub(lambda match: match[1] or "", line)


def _without_implied(line: str) -> str:
    """A declaration's line without the attributes of the function that follow from its others."""
    end = end_of_arguments(line)
    words = _ATTRIBUTE.findall(line[end:])
    implied = {name for word in words for name in _IMPLIED_BY.get(word, ())}
    if "convergent" in words:
        implied.discard("nosync")
    return " ".join([line[:end], *(word for word in words if word not in implied)])


def _comdats_in(excerpt: Excerpt) -> dict[str, str]:
    """The kind of each comdat of an excerpt, by its spelled name."""
    return dict(_COMDAT.findall(excerpt.text))


def _variables_in(excerpt: Excerpt) -> dict[str, str]:
    """The line of each variable of an excerpt, by its spelled name."""
    lines = (visible_text(line) for line in excerpt.text.splitlines() if line.startswith("@"))
    return {line.partition(" = ")[0]: line for line in lines}


def _changed_variable_reason(spelling: str) -> str:
    """The reason why a change to a variable cannot be validated."""
    return (
        f"The variable {spelling.replace(NUMBER_PREFIX, '')} has changed. Whether that is right "
        "depends on the whole program, and functions are validated one at a time."
    )


def function_question(
    before: ModuleOfRun,
    after: ModuleOfRun,
    old: GlobalState,
    new: GlobalState,
    knowledge: Knowledge,
) -> FunctionQuestion | Verdict:
    """The question whether `new` refines `old`, or the verdict that says why it cannot be asked."""
    if Kind.MACHINE in (old.kind, new.kind):
        return _unknown(IS_MACHINE_CODE, new.name)
    # The bodies of callees let the search do what an inliner did.
    bodies = Bodies.CALLEES if knowledge is Knowledge.MODULE else Bodies.NONE
    try:
        source, target = (
            excerpt_of(state, [item.name], bodies=bodies, debug_info=False, numbers_as_names=True)
            for state, item in ((before, old), (after, new))
        )
    except InputError as refusal:
        return _unknown(str(refusal), new.name)
    old_variables, new_variables = _variables_in(source), _variables_in(target)
    for spelling, line in new_variables.items():
        if not _is_same_or_weaker(old_variables.get(spelling, line), line):
            return _unknown(_changed_variable_reason(spelling), new.name)
    old_comdats = _comdats_in(source)
    for spelling, kind in _comdats_in(target).items():
        if old_comdats.get(spelling, kind) != kind:
            reason = f"The comdat {spelling} is of another kind, which bears on the whole program."
            return _unknown(reason, new.name)
    sides = _side(before, old, source), _side(after, new, target)
    defined = {*before.definitions, *after.definitions}
    if before.run.data.followed_functions:
        # Such a recording declares the functions that it does not follow.
        defined |= {name for name in source.declarations if not name.startswith("llvm.")}
    problem = Problem(
        sides[0].text,
        sides[1].text,
        shares_keys=before.run is after.run and old.entity == new.entity,
        knowledge=knowledge,
        defined_functions=frozenset(defined & {*source.declarations, *source.definitions}),
    )
    doubt = caveat = proof_caveat = ""
    if omissions := tuple(dict.fromkeys(source.omissions + target.omissions)):
        note = marks.omissions_note(before.run, omissions)
        doubt = f"the step may rely on what the log leaves out. {note}"
        proof_caveat = f"That holds for the IR without what the log leaves out. {note}"
    elif unknown := source.unknown_variables + target.unknown_variables:
        doubt = f"the log does not show the variable {spelling_of(unknown[0], '@')}."
    if marks.is_of_other_llvm(before.run) or marks.is_of_other_llvm(after.run):
        caveat = f"That is by the rules of LLVM {LLVM_MAJOR}, and this IR is from another release."
    setups = setup_of(before.run), setup_of(after.run)
    received = setups[0].origin.received or setups[1].origin.received
    received_mark = Received(received.name) if received else None
    limits = setups[0].limits
    return FunctionQuestion(
        new.name, problem, *sides, limits, received_mark, doubt, caveat, proof_caveat
    )


def _question_about_global(
    before: ModuleOfRun,
    after: ModuleOfRun,
    old: GlobalState | None,
    new: GlobalState | None,
    knowledge: Knowledge,
) -> FunctionQuestion | Verdict | None:
    """The question or the verdict for a change to one global. It is None for a harmless change."""
    if old and new:
        spelling = spelling_of(old.name, "@")
        if old.name != new.name:
            return _unknown(f"{spelling} {IS_RENAMED}")
        headers = visible_text(before.history.header(old)), visible_text(after.history.header(new))
        if gained := sorted(_promises_in(headers[1]) - _promises_in(headers[0])):
            reason = f"{spelling} is now `{gained[-1]}`, which rests on the whole program."
            return _unknown(reason, new.name if new.is_defined else None)
        if old.is_defined and new.is_defined:
            if _IS_LOCAL.match(headers[1]) and not _MAY_BE_DROPPED.match(headers[0]):
                return _unknown(f"Other modules can no longer see {spelling}.", new.name)
            if _linkage_in(headers[0]) != _linkage_in(headers[1]):
                return _unknown(
                    f"The linkage of {spelling} has changed, which bears on the whole program.",
                    new.name,
                )
            return function_question(before, after, old, new, knowledge)
        is_same_kind = old.is_defined == new.is_defined
        if is_same_kind and attachments_of(before, old) != attachments_of(after, new):
            return _unknown(f"The metadata of {spelling} has changed, which is not validated.")
        if _is_same_or_weaker(*headers):
            return None
        if old.kind == Kind.VARIABLE:
            return _unknown(_changed_variable_reason(spelling))
        lines = _as_declaration(headers[0]), headers[1]
        are_declarations = all(line.startswith("declare ") for line in lines)
        if are_declarations and _is_same_or_weaker(*map(_without_implied, lines)):
            return None
        return _unknown(
            f"The declaration of {spelling} has changed. That rests on what the function does, "
            "and its code is not here."
        )
    if old and not _MAY_BE_DROPPED.match(before.history.header(old)):
        return _unknown(f"{spelling_of(old.name, '@')} {IS_GONE}")
    if new and new.kind != Kind.DECLARATION:
        line = after.history.header(new)
        # Only a changed function can lead to a new local global, and that function is validated.
        if not _IS_LOCAL.match(line) and " = external " not in line:
            return _unknown(f"{spelling_of(new.name, '@')} is new, and other modules can see it.")
    return None


def questions_between(
    before: ModuleOfRun, after: ModuleOfRun, knowledge: Knowledge, function: str | None = None
) -> list[FunctionQuestion | Verdict]:
    """A question, or else a verdict, for each global that differs; or only for one function."""
    pairs: list[tuple[GlobalState | None, GlobalState | None]]
    if before.run is after.run:
        history = before.history
        changes = history.between(before.version, after.version)
        entities = dict.fromkeys(change.entity for change in changes)
        pairs = [
            (history.state(entity, before.version), history.state(entity, after.version))
            for entity in entities
        ]
        # A pass that changes a function's type makes a new function, and gives it the old name.
        gone = {old.name: old for old, new in pairs if old and not new}
        pairs = [(old or gone.pop(new.name, None), new) for old, new in pairs if new]
        pairs += [(old, None) for old in gone.values()]
    else:
        olds, news = ({item.name: item for item in side.globals} for side in (before, after))
        pairs = [(olds.get(name), news.get(name)) for name in olds | news]
    if function is not None:
        pairs = [pair for pair in pairs if any(item and item.name == function for item in pair)]
    questions = (_question_about_global(before, after, old, new, knowledge) for old, new in pairs)
    return [*filter(None, questions), *map(_unknown, changed_module_lines(before, after))]
