"""The states that Undo and Redo go through."""

from dataclasses import dataclass

from passexplorer.widgets.state import ChosenProgram, State


@dataclass(frozen=True)
class UndoHistory:
    """The states on either side of the present one. In both tuples, the nearest is last."""

    earlier: tuple[State, ...] = ()
    undone: tuple[State, ...] = ()

    def after_leaving(self, present: State) -> "UndoHistory":
        """Return the history after a change to the present state. There is nothing left to redo."""
        return UndoHistory((*self.earlier, present))

    def undo(self, present: State) -> tuple["UndoHistory", State]:
        """Return the history and the state after Undo. They stay if there is nothing to undo."""
        if not self.earlier:
            return self, present
        return UndoHistory(self.earlier[:-1], (*self.undone, present)), self.earlier[-1]

    def redo(self, present: State) -> tuple["UndoHistory", State]:
        """Return the history and the state after Redo. They stay if there is nothing to redo."""
        if not self.undone:
            return self, present
        return UndoHistory((*self.earlier, present), self.undone[:-1]), self.undone[-1]

    def has_just_opened(self, program: ChosenProgram, present: State) -> bool:
        """Whether the last thing that happened was the change that went to a program."""
        if self.undone or not self.earlier:
            return False
        return present.program == program and self.earlier[-1].program != program
