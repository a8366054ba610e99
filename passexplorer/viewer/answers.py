"""Answers the viewer's questions about one trace, in a kernel or for an exported page."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from passexplorer.analysis.dags.record import has_dags
from passexplorer.errors import Error
from passexplorer.export import scripts
from passexplorer.probes.analyses import printers_for
from passexplorer.probes.inside.edits import inside_of
from passexplorer.probes.inside.rewrites import is_inside_of_step
from passexplorer.probes.marks import view_note
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.link_steps import first_link_step
from passexplorer.tasks.progress import progress_shown_by
from passexplorer.viewer import probe_table
from passexplorer.viewer.back_end import machine_code_reasons
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.comparison_answers import ComparisonAnswers
from passexplorer.viewer.dags import DagViews
from passexplorer.viewer.first_screen import first_views
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.parting import PartingAnswers
from passexplorer.viewer.protocol import Answer, Overview, Question, Table
from passexplorer.viewer.questions import is_marked_slow, question, questions_of, slow_question
from passexplorer.viewer.story import Stories
from passexplorer.viewer.timeline import Timeline
from passexplorer.viewer.views import Views

# The inside of a step is shown as a run too. Its number is negative, and so is no other run's.
_numbers_of_insides = itertools.count(-1, -1)


class Answers:
    """Hands each question about one run to the method or the probe that answers it."""

    def __init__(
        self,
        run: RecordedRun,
        comparison: RunComparison | None = None,
        *,
        is_for_page: bool = False,
    ) -> None:
        self.run = run
        self.comparison = comparison
        self.timeline = Timeline(run, is_for_page=is_for_page)
        self.functions = run.cached(Functions)
        self._answerers: dict[str, Callable[..., Any]] = {
            name: functools.partial(row.answer, run)
            for name, row in probe_table.PROBE_QUESTIONS.items()
        }
        for owner in (
            self.timeline,
            Stories(run, self.timeline),
            Views(run),
            DagViews(run),
            ComparisonAnswers(comparison),
            PartingAnswers(run, comparison),
            self,
        ):
            self._answerers |= {name: getattr(owner, name) for name in questions_of(type(owner))}
        self._answers_inside = functools.lru_cache(4)(
            lambda number: Answers(inside_of(run, number))
        )

    @slow_question
    def table(self, label: str, version: int, function: str) -> Table:
        """The table of one of the views of `probe_table.TABLE_VIEWS`."""
        return probe_table.table_of(self.run, label, version, function)

    @slow_question
    def inside(self, number: int) -> Overview:
        """The overview of the run that a step's single rewrites make."""
        inner = self._answers_inside(number)
        return inner.overview(next(_numbers_of_insides), is_live=True, can_skip=False)

    @question
    def within(self, number: int, inner_question: Question) -> Answer:
        """The answer to any question about the inside of a step."""
        return self._answers_inside(number).answer(inner_question)

    def answer(self, asked: Question) -> Answer:
        """The value that was asked for, or an error's text.

        No error is raised, since the viewer would wait for ever. The work can be cancelled.
        """
        try:
            with progress_shown_by(lambda _: None):
                return {"value": self._answerers[asked[0]](*asked[1:])}
        except Error as problem:
            return {"error": str(problem)}
        except Exception as problem:
            return {"error": f"{type(problem).__name__}: {problem}"}

    def overview(self, number: int, *, is_live: bool, can_skip: bool) -> Overview:
        """What holds for the whole run. It lists every function, and has no answers yet."""
        run, data = self.run, self.run.data
        comparison = self.comparison
        reasons = probe_table.reasons_for(run, None)
        reasons |= machine_code_reasons(run, is_live=is_live, is_explorer=can_skip)
        return {
            "run": number,
            "live": is_live,
            "all": True,
            "canSkip": can_skip,
            "whyNot": reasons,
            "isInside": is_inside_of_step(data),
            "hasDags": has_dags(data),
            "hasScripts": scripts.has_scripts(run),
            "hasBackEnd": data.generates_code or data.starts_from_mir,
            "hasLink": first_link_step(data) is not None,
            "firstViews": run.cached(first_views),
            "title": run.title,
            "summary": run.summary,
            "canPin": False,
            "pinned": comparison.earlier.title if comparison and comparison.is_pinned else "",
            "compared": comparison.describe() if comparison else None,
            "functions": self.functions.defined(),
            "others": self.functions.others(),
            "passes": sorted({data.strings[name] for name in set(data.steps["name"].tolist())}),
            "printers": printers_for(run) if is_live and "analysis" not in reasons else [],
            # The notes on DAGs also say what FastISel did without one.
            "probeNote": " ".join(data.notes) if has_dags(data) else view_note(run),
            "tables": list(probe_table.TABLE_VIEWS),
            "answers": [],
        }


# The methods that answer questions about recorded data, by name.
_METHODS = {
    name: method
    for owner in (Timeline, Stories, Views, DagViews, ComparisonAnswers, PartingAnswers, Answers)
    for name, method in questions_of(owner).items()
}


def all_questions() -> dict[str, Callable[..., Any]]:
    """The function that answers each question. Its first parameter is not part of the question."""
    return _METHODS | {name: row.answer for name, row in probe_table.PROBE_QUESTIONS.items()}


def is_slow(asked: Question) -> bool:
    """Whether a question must be answered in the background, so as not to hold the others up."""
    if asked[0] == "within":
        return is_slow(asked[2])
    method = _METHODS.get(asked[0])
    if method:
        return is_marked_slow(method)
    return asked[0] in probe_table.PROBE_QUESTIONS
