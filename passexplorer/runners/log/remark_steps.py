"""Works out which step of a trace made each remark of a compiler's optimisation record.

A record does not say when a remark was made. So the compile that writes it also prints a line for
each pass and, if it can, each remark. A remark was made by the pass among whose lines it stands.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from passexplorer.runners.log import pass_names
from passexplorer.runners.log.banners import Banner, BannerEvent, banner_at_start_of, is_structure
from passexplorer.runners.log.pass_runs import PassRun, match_with_steps, pass_runs_of_steps
from passexplorer.store.data import TraceData
from passexplorer.store.remarks import PassRemark, Remark
from passexplorer.store.schema import Scope

# These passes' remarks only count instructions. Our own LLVM leaves them out too.
_COUNTING_PASSES = ("size-info", "asm-printer")
_LEGACY_LINE = re.compile(
    r"\[\d{4}-[^]]*\] 0x\w+ +"
    r"(?:Executing Pass '(?P<title>.*)' on (?P<scope>[\w ]+) '(?P<unit>.*)')?"
)
# clang prints the place before the word "remark", and opt and llc print it after.
_REMARK_LINE = re.compile(r"(?:remark: .*?:\d+:\d+: ?|.*?\bremark: ?)(?P<message>.*)")
# What a compiler may print after a remark's message, without its spaces.
_AFTER_A_MESSAGE = ("[-R", "(hotness:")


class _PrintedRemark(NamedTuple):
    """A remark as the compiler printed it."""

    run_index: int
    # From the start of its message up to the next remark or pass.
    lines: list[str]


def options_to_list_passes(*, has_back_end: bool) -> list[str]:
    """Return the options with which LLVM prints a line for each pass, and almost no IR."""
    # No function has this name, so there is only a banner after each pass.
    options = ["-print-changed", "-filter-print-funcs=passexplorer.no.function"]
    if has_back_end:
        # The legacy pass manager prints a line before each pass instead. opt refuses this option.
        options.append("-debug-pass=Executions")
    return options


def _pass_run_of(banner: Banner, last_function: tuple[str, ...]) -> PassRun:
    """Return the run that a banner reports. An older LLVM does not name a loop's function."""
    functions = tuple(filter(None, banner.unit.functions)) if banner.unit else ()
    is_on_loop = banner.unit is not None and banner.unit.scope == Scope.LOOP
    if is_on_loop or pass_names.scope_of(banner.class_name, "") == Scope.LOOP:
        functions = last_function
    return PassRun(banner.class_name, functions)


def _read_messages(lines: Iterable[str]) -> tuple[list[PassRun], list[_PrintedRemark]]:
    """Return the passes that a compiler listed, and the remarks that it printed among them."""
    runs: list[PassRun] = []
    remarks: list[_PrintedRemark] = []
    open_remark: list[str] | None = None
    last_function: tuple[str, ...] = ()
    is_legacy_pass_running = False
    for line in lines:
        if parsed := banner_at_start_of(line.removeprefix("; ")):
            banner = parsed[0]
            open_remark = None
            is_pass = banner.event is not BannerEvent.START and not is_structure(banner.class_name)
            if is_pass and not banner.is_legacy:
                runs.append(_pass_run_of(banner, last_function))
                last_function = runs[-1].functions
                is_legacy_pass_running = False
        elif legacy := _LEGACY_LINE.match(line):
            open_remark = None
            if legacy["title"]:
                if legacy["scope"] != "Loop":
                    last_function = (legacy["unit"],) if legacy["scope"] == "Function" else ()
                runs.append(PassRun(legacy["title"], last_function))
                is_legacy_pass_running = True
        elif "remark:" in line and (remark := _REMARK_LINE.match(line)):
            open_remark = [remark["message"]]
            run_index = len(runs) - 1 if is_legacy_pass_running else len(runs)
            remarks.append(_PrintedRemark(run_index, open_remark))
        elif open_remark is not None:
            open_remark.append(line)
    return runs, remarks


def _without_spaces(text: str) -> str:
    """Remove all white space, since YAML does not keep the line breaks inside a value."""
    return "".join(text.split())


def _printed_message(remark: Remark, printed: str) -> str | None:
    """Return a remark's message if `printed`, which has no spaces, is that remark; or else None.

    The message is made of the arguments that were printed. The rest are the remark's details.
    """
    message = ""
    for argument in remark.arguments:
        value = _without_spaces(argument.value)
        if not printed.startswith(value):
            is_at_end = not printed or printed.startswith(_AFTER_A_MESSAGE)
            return message if message and is_at_end else None
        message += argument.value
        printed = printed[len(value) :]
    return message or None


def _find_printed(
    record: list[PassRemark], printed_remarks: list[_PrintedRemark]
) -> dict[int, tuple[int, str]]:
    """Return the run and the message of each remark that was printed, by its index in the record.

    Both lists are in the same order, but a compiler records some remarks that it does not print.
    """
    run_and_message: dict[int, tuple[int, str]] = {}
    first_unmatched = 0
    for run_index, lines in printed_remarks:
        printed = _without_spaces("".join(lines))
        for index in range(first_unmatched, len(record)):
            if message := _printed_message(record[index].remark, printed):
                run_and_message[index] = run_index, message
                first_unmatched = index + 1
                break
    return run_and_message


class _RunsByPassName:
    """Finds the runs that could have made a remark, by the name of the pass that it gives."""

    def __init__(self, runs: list[PassRun]) -> None:
        self._indices: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, run in enumerate(runs):
            name = pass_names.name_of(run.class_name, "", is_legacy=" " in run.class_name)
            for function in run.functions or [""]:
                self._indices[name, function].append(index)
        self._names = {name for name, _ in self._indices}

    def candidates(self, pass_name: str, function: str) -> list[int]:
        """Return the indices of the pass runs that could have made a remark, in order.

        Related passes share a name in remarks, as always-inline and inline do. A run on the module
        may be about any function.
        """
        related = [name for name in self._names if pass_name and pass_name in name]
        keys = itertools.product(related, (function, ""))
        return sorted(index for key in keys for index in self._indices.get(key, ()))


def _only_possible_runs(candidates: list[list[int]]) -> list[int | None]:
    """Return, for each remark, the one of its candidate runs that the remarks' order allows.

    That is None if there are several or none.
    """
    earliest: list[int | None] = []
    bound = 0
    for runs in candidates:
        position = bisect.bisect_left(runs, bound)
        if position < len(runs):
            bound = runs[position]
        earliest.append(bound if position < len(runs) else None)
    bound = max((runs[-1] for runs in candidates if runs), default=0)
    for index, runs in reversed(list(enumerate(candidates))):
        if earliest[index] is not None:
            bound = runs[bisect.bisect_right(runs, bound) - 1]
            if bound != earliest[index]:
                earliest[index] = None
    return earliest


def remarks_on_steps(
    data: TraceData, record: list[PassRemark], messages: Iterable[str]
) -> list[Remark]:
    """Return a record's remarks, each with the step that made it, or None if that is not certain.

    `messages` are the lines that the compile printed under `options_to_list_passes`. If the trace
    follows only some functions, the remarks on the others are left out, as their steps are.
    """
    runs, printed_remarks = _read_messages(messages)
    printed_at = _find_printed(record, printed_remarks)
    runs_by_name = _RunsByPassName(runs)
    candidates = []
    for index, (pass_name, remark) in enumerate(record):
        if index in printed_at:
            candidates.append([printed_at[index][0]])
        else:
            candidates.append(runs_by_name.candidates(pass_name, remark.function))
    run_of_remark = _only_possible_runs(candidates)
    step_of_run = match_with_steps(runs, pass_runs_of_steps(data))
    followed = data.followed_functions
    remarks = []
    for index, (pass_name, remark) in enumerate(record):
        if pass_name in _COUNTING_PASSES or (followed and remark.function not in followed):
            continue
        run_index, message = printed_at.get(index, (run_of_remark[index], remark.message))
        step = None if run_index is None else step_of_run.get(run_index)
        remarks.append(remark._replace(step=step, message=message))
    return remarks
