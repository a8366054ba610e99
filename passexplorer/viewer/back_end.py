"""Why the views of machine code have nothing to show for a run, and what to do about it."""

from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.schema import Document


def _why_no_back_end(run: RecordedRun, *, is_live: bool, is_explorer: bool) -> str:
    """Why choosing a view cannot turn the back end on for a run without it; "" if it can."""
    if reason := run.runner.why_not(Need.NEW_RUN):
        return f"This run has no machine code. {reason}"
    if not is_live:
        return (
            "This run made no machine code, and a page cannot run anything. Export a run that was "
            "made with codegen=True."
        )
    if not is_explorer:
        return (
            "This run made no machine code, and a Viewer only shows the run that it is given. Pass "
            "codegen=True to px.run, or open the trace in px.Explorer."
        )
    return ""


def _why_no_assembly(run: RecordedRun) -> str:
    """Why a run that has machine code has no assembly; "" if it has."""
    if (run.data.documents["kind"] == Document.ASSEMBLY).any():
        return ""
    if not run.data.is_complete:
        return "The run failed before it reached assembly."
    return f"This run has machine code, but no assembly. {run.runner.why_not(Need.NEW_RUN)}".strip()


def machine_code_reasons(run: RecordedRun, *, is_live: bool, is_explorer: bool) -> dict[str, str]:
    """The entries "back_end" and "assembly" of the overview's `whyNot`, where they apply."""
    if run.data.generates_code or run.data.starts_from_mir:
        name, reason = "assembly", _why_no_assembly(run)
    else:
        name, reason = "back_end", _why_no_back_end(run, is_live=is_live, is_explorer=is_explorer)
    return {name: reason} if reason else {}
