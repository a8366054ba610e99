"""The shapes of what an Explorer's session sends its viewer, and of what its frame sends back."""

from typing import Literal, NamedTuple, TypedDict

from passexplorer.viewer.protocol import Table


class ShownAnswer(TypedDict):
    """The answer to a question of the Ask panel, or as much of it as has been found."""

    question: str  # its title
    heading: str
    detail: str
    notes: list[str]  # caveats, and then the error if there was one
    table: Table | None
    canMeasure: bool  # whether its rows stand for runs that can be timed


class AnswerStatus(TypedDict):
    """What changes about the shown answer while its rows stay the same."""

    question: str
    asked: list[str]  # the titles of all the questions that have an answer
    text: str  # the progress, or why the answer is incomplete or stale; or ""
    isWorking: bool
    isStale: bool
    canAskAgain: bool
    rowInUse: str | None  # the key of the row whose change the shown run has


class EditorText(TypedDict):
    """The source of the program that an Explorer has open."""

    viewer: str  # the id of the viewer's model
    version: int  # tells one program, or edit of it, from another
    original: int  # the same for all the edits of one program
    name: str
    text: str | None  # None if it cannot be edited
    language: str
    whyNot: str


class Diagnostic(NamedTuple):
    """What a compiler's front end says about a line."""

    line: int
    kind: Literal["error", "warning"]
    message: str


class EditorStatus(TypedDict):
    """All that the editor shows besides the text, which is too long to send as often."""

    version: int  # the one that `diagnostics` and `editedLines` are about
    diagnostics: list[Diagnostic] | None  # None until it has been compiled
    editedLines: tuple[int, ...]  # by Try it
    runProgram: str  # `Source.program` of the shown run, or "" if that is of another program
    takenEdit: tuple[str, int] | None  # the id of the last edit that came, and its version
    reveals: int  # how often the main file has been asked onto the screen
    isUnsaved: bool
    savePath: str
    runsOnPause: bool


class PartingChoice(TypedDict):
    """What an Explorer was opened to compare. See `viewer/parting.py`."""

    other: str | None
    shown: str
    where: Literal["earlier", "same"]


class SessionParts(TypedDict):
    """What an Explorer's viewer shows besides the run. Each part crosses whole when it changes."""

    answer: ShownAnswer | None
    answerStatus: AnswerStatus | None
    editor: EditorText | None
    editor_status: EditorStatus | None
    parting: PartingChoice | None


class FrameMessage(TypedDict):
    """From the box around an Explorer: a key or a link, by the name of what it does."""

    act: str
    given: list[int | str]
