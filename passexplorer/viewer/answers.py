"""Answers the viewer's questions about one trace, in a kernel or for an exported page."""

from passexplorer.errors import Error
from passexplorer.progress import no_progress
from passexplorer.store.recording import Recording
from passexplorer.viewer.protocol import (
    Answer,
    CodeQuestions,
    Overview,
    Question,
    StepQuestions,
    names_of,
)
from passexplorer.viewer.timeline import Timeline
from passexplorer.viewer.views import Views


class Answers:
    """Hands each question to the timeline or to the views."""

    def __init__(self, run: Recording) -> None:
        self.run = run
        self.timeline = Timeline(run)
        steps: StepQuestions = self.timeline
        code: CodeQuestions = Views(run, self.timeline.titles)
        self._methods = {
            name: getattr(owner, name)
            for owner, questions in ((steps, StepQuestions), (code, CodeQuestions))
            for name in names_of(questions)
        }

    def answer(self, question: Question) -> Answer:
        """It never raises, since the viewer would wait for ever."""
        try:
            with no_progress():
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
            "functions": list(self.timeline.titles.items()),
            "passes": sorted({data.strings[name] for name in set(data.steps["name"].tolist())}),
            "printers": run.replayer.printers() if run.can_replay else [],
            "answers": [],
        }
