"""Answers a viewer's slow questions in the background, and stops one that the user gives up on."""

import json
from collections.abc import Callable

from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import Lane, run_in_background
from passexplorer.viewer.protocol import Answer, Question

# Stepping quickly asks many slow questions, so all viewers' share a few threads.
_lane = Lane(max_threads=4)


def _key_of(question: Question) -> str:
    """Return a question as the view worded it, whether it is about the run or a step's inside."""
    return _key_of(question[2]) if question[0] == "within" else json.dumps(question)


class SlowQuestions:
    """The slow questions about the shown run that have no answer yet."""

    def __init__(self) -> None:
        self._work_on_run = LatestTask()
        self._unanswered: dict[Task, tuple[str, Callable[[Answer], None]]] = {}

    def leave_run(self) -> None:
        """Stop all the work. The browser forgets its questions when it hears of a new run."""
        self._work_on_run.replace()
        self._unanswered.clear()

    def start(
        self,
        question: Question,
        answer: Callable[[Question], Answer],
        send: Callable[[Answer], None],
    ) -> None:
        """Work out the answer to a question on another thread, and send it."""
        task = Task(self._work_on_run.task)
        self._unanswered[task] = _key_of(question), send
        run_in_background(task, lambda: self._finish(task, answer(question)), _lane)

    def stop(self, question: Question) -> None:
        """Stop the work on a question, and tell whoever waits for it."""
        for task, (key, _) in self._unanswered.copy().items():
            if key == _key_of(question):
                task.cancel()
                self._finish(task, {"error": "Cancelled.", "isCancelled": True})

    def _finish(self, task: Task, answer: Answer) -> None:
        """Send an answer, unless the question has had one, or its run is no longer shown."""
        if unanswered := self._unanswered.pop(task, None):
            _, send = unanswered
            send(answer)
