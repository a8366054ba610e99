"""Answers the viewer's questions about one trace, in a kernel or for an exported page."""

from collections.abc import Callable

from passexplorer.errors import Error
from passexplorer.progress import progress_shown_by
from passexplorer.store.recording import Recording
from passexplorer.viewer.beside import Beside
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import (
    Answer,
    CodeQuestions,
    Overview,
    PinnedQuestions,
    Question,
    StepQuestions,
    names_of,
)
from passexplorer.viewer.timeline import Timeline
from passexplorer.viewer.views import Views


class Answers:
    """Hands each question to the timeline or to the views."""

    def __init__(self, run: Recording, pinned: Recording | None = None) -> None:
        self.run, self._pinned = run, pinned
        self.timeline = Timeline(run)
        self.functions = run.derived(Functions)
        steps: StepQuestions = self.timeline
        code: CodeQuestions = Views(run)
        beside: PinnedQuestions = Beside(run, pinned or run)
        owners = (steps, StepQuestions), (code, CodeQuestions), (beside, PinnedQuestions)
        self._methods = {
            name: getattr(owner, name)
            for owner, questions in owners
            for name in names_of(questions)
        }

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
            "hasBackEnd": data.generates_code or data.starts_from_mir,
            "title": run.title,
            "summary": run.summary,
            "pinned": self._pinned.title if self._pinned else "",
            "functions": self.functions.defined(),
            "others": self.functions.others(),
            "passes": sorted({data.strings[name] for name in set(data.steps["name"].tolist())}),
            "printers": run.replayer.printers() if run.can_replay and is_live else [],
            "answers": [],
        }
