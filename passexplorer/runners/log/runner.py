"""The runner of a trace that was read from a log."""

from dataclasses import dataclass

from passexplorer.runners.runner import Need, Runner


@dataclass(frozen=True)
class LogRunner(Runner):
    """Stands for the compiler that printed a log."""

    compiler: str

    @property
    def name(self) -> str:
        """The compiler, as far as it is known."""
        return self.compiler

    def why_not(self, need: Need) -> str:
        """A log says nothing of how to run its passes again."""
        del need
        return "This needs LLVM to run the pipeline again, and this trace has only its recording."
