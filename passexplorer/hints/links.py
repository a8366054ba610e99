"""Hints on a program with link-time optimisation: a run that leaves its link out, and the like."""

import re
from collections.abc import Iterator

from passexplorer.hints.hint import Hint
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.programs.program import Program
from passexplorer.runners.link_inputs import errors_of_whole_link
from passexplorer.runners.linker import renamed_by_merge
from passexplorer.runners.native import Execution
from passexplorer.store import link_steps
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.compilation import STOPS_BEFORE_THE_LINK

_LINKER_ERROR = re.compile(r"^\S*lld\S*: error: (.*)", re.MULTILINE)


def leaves_link_out(run: Execution) -> bool:
    """Whether a run has one file alone, though its program's command goes through a link."""
    compilation = run.program.compilation
    return bool(compilation and compilation.goes_through_link and not run.runner.follows_link)


def _hint_on_missing_link(run: Execution) -> Hint:
    """Return the hint that a run does not go through its program's link. Its fix makes it."""
    given = run.program.front_end
    assert given
    why = f"only the command's own pipeline does, which is {given.pipeline}"
    if run.data.pipeline == given.pipeline:
        why = run.runner.fallback_reason
    text = (
        f"This run does not go through the link, since {why}. It has this file alone, so nothing "
        "is imported or merged, and this is not the code that is in the program."
    )
    if given.compilation.starts_at_link and given.differs_from_object():
        return Hint(text, comes_first=True)

    def through_link(program: Program, settings: Settings) -> tuple[Program, Settings]:
        plain = settings.replace(target=Target(), aa_pipeline="default", skip=frozenset())
        return program, plain.replace(pipeline=given.pipeline)

    return Hint(text, "Go through the link", through_link, comes_first=True)


def departures(run: Execution) -> Iterator[Hint]:
    """Yield the hints on where a run stops short of the linked program. This runs nothing."""
    compilation = run.runner.input.compilation
    if leaves_link_out(run):
        yield _hint_on_missing_link(run)
    elif run.runner.follows_link:
        if run.data.is_complete and not run.history.defined(run.data.final_version):
            yield Hint(
                "The link leaves no function of this file in the program. Each is unused, or has "
                "been imported into its callers' files: choose one of those with file=."
            )
        if renamed := renamed_by_merge(run):
            pairs = list_briefly(f"{old} to {new}" for old, new in renamed.items())
            yield Hint(
                f"Merging renames this file's {pairs}. From {link_steps.MERGE} on, an old name is "
                "that of another file's function."
            )
    elif (
        compilation and compilation.stops_before_link and run.data.pipeline == compilation.pipeline
    ):
        yield Hint(STOPS_BEFORE_THE_LINK)


def failing_link(run: Execution) -> Iterator[Hint]:
    """Yield a hint if the link fails after its passes, as for an undefined symbol.

    A job ends with its module's code, so this takes one whole link, of the files on disk.
    """
    compilation = run.program.compilation
    if not (compilation and compilation.link and run.runner.follows_link and run.data.is_complete):
        return
    if not (compilation.starts_at_link or compilation.is_text_on_disk()):
        return
    printed = errors_of_whole_link(compilation, run.settings.limits)
    if errors := _LINKER_ERROR.findall(printed):
        yield Hint(
            f"The link itself fails, and makes no program: {list_briefly(errors)}. This is what "
            "its passes do before that. For only the passes before the link, add -c.",
            comes_first=True,
        )
