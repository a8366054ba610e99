"""How LLVM's refusal of a request crosses from the binding. See native/driver/Failures.h."""

from passexplorer.errors import InputError, PipelineError
from passexplorer.store.schema import Cause


class RefusalError(PipelineError):
    """LLVM's own message, why it refused, the name at fault, and any names that would do."""

    def __init__(self, message: str, cause: int, word: str, choices: list[str]) -> None:
        super().__init__(message, cause, word, choices)
        self.message, self.cause, self.word, self.choices = message, Cause(cause), word, choices

    def __str__(self) -> str:
        return self.message


class BadInputError(InputError):
    """LLVM's own message, why it could not read the input, and the line at fault, if any."""

    def __init__(self, message: str, cause: int = Cause.OTHER, line: str = "") -> None:
        super().__init__(message, cause, line)
        self.message, self.cause, self.line = message, Cause(cause), line

    def __str__(self) -> str:
        return self.message
