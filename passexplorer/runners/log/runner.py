"""The runner of a trace that was read from a log file."""

from dataclasses import dataclass

from passexplorer.runners.runner import Need, Runner

_REASONS = {
    Need.SAME_RUN: (
        "This needs the same passes to run again, and a log does not say how to run them. With "
        "the compiler's command, use px.record."
    ),
    Need.NEW_RUN: (
        "This needs the program to be compiled again, and a log has neither its source nor its "
        "command. With the compiler's command, use px.record."
    ),
    Need.REMARKS: (
        "A log has no remarks. With the compiler's command, px.record collects them from it."
    ),
}


@dataclass(frozen=True)
class LogRunner(Runner):
    """Stands for the compiler that printed a log. Nothing is known of how to run it again."""

    compiler: str

    @property
    def name(self) -> str:
        """The name of the compiler, as far as it is known."""
        return self.compiler

    def why_not(self, need: Need) -> str:
        """Return why a log cannot meet a need. Our own LLVM can be asked about its IR."""
        return _REASONS.get(Need.NEW_RUN if need is Need.SAME_PASSES else need, "")
