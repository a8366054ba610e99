"""Answers the viewer's questions about one trace, in a kernel or for an exported page."""

import functools
import itertools
from collections.abc import Callable

from passexplorer.errors import Error
from passexplorer.export import scripts
from passexplorer.probes.analyses import printers_for
from passexplorer.probes.inside import edits
from passexplorer.probes.inside.rewrites import RewriteRunner
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.tasks.progress import progress_shown_by
from passexplorer.viewer.beside import Beside
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import (
    KINDS_OF_QUESTIONS,
    Answer,
    CodeQuestions,
    InsideQuestions,
    Overview,
    PinnedQuestions,
    Question,
    StepQuestions,
    WhyQuestions,
    names_of,
)
from passexplorer.viewer.timeline import Timeline
from passexplorer.viewer.views import Views
from passexplorer.viewer.why import Why

# The inside of a step is a run too. These numbers are negated, and so are no other run's.
_insides = itertools.count(1)


class Answers:
    """Hands each question to the class that answers its kind."""

    def __init__(self, run: RecordedRun, pinned: RecordedRun | None = None) -> None:
        self.run, self._pinned = run, pinned
        self.timeline = Timeline(run)
        self.functions = run.cached(Functions)
        steps: StepQuestions = self.timeline
        code: CodeQuestions = Views(run)
        beside: PinnedQuestions = Beside(run, pinned or run)
        why: WhyQuestions = Why(run)
        inside: InsideQuestions = self
        owners = zip((steps, code, beside, why, inside), KINDS_OF_QUESTIONS, strict=True)
        self._methods = {
            name: getattr(owner, name)
            for owner, questions in owners
            for name in names_of(questions)
        }
        self._inside = functools.lru_cache(4)(lambda number: Answers(edits.inside_of(run, number)))

    def inside(self, number: int) -> Overview:
        """See `InsideQuestions`."""
        return self._inside(number).overview(-next(_insides), is_live=True, can_skip=False)

    def within(self, number: int, question: Question) -> Answer:
        """See `InsideQuestions`."""
        return self._inside(number).answer(question)

    def answer(self, question: Question, check: Callable[[], None] = lambda: None) -> Answer:
        """It never raises, since the viewer would wait for ever. `check` may stop the work."""
        try:
            with progress_shown_by(lambda _: check()):
                return {"value": self._methods[question[0]](*question[1:])}
        except Error as problem:
            return {"error": str(problem)}
        except Exception as problem:
            return {"error": f"{type(problem).__name__}: {problem}"}

    def overview(self, number: int, *, is_live: bool, can_skip: bool) -> Overview:
        """With every function, and no answers yet."""
        run, data = self.run, self.run.data
        return {
            "run": number,
            "live": is_live,
            "all": True,
            "canSkip": can_skip,
            "canReplay": is_live and run.runner.can(Need.NEW_RUN),
            "canWatch": is_live and not edits.edits_of.why_not(run, None),
            "isInside": isinstance(run.runner, RewriteRunner),
            "hasScripts": scripts.has_scripts(run),
            "hasBackEnd": data.generates_code or data.starts_from_mir,
            "title": run.title,
            "summary": run.summary,
            "pinned": self._pinned.title if self._pinned else "",
            "functions": self.functions.defined(),
            "others": self.functions.others(),
            "passes": sorted({data.strings[name] for name in set(data.steps["name"].tolist())}),
            "printers": printers_for(run) if run.runner.can(Need.IR) and is_live else [],
            "answers": [],
        }
