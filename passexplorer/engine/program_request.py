"""A job's request, together with the surroundings of the process that runs it."""

import dataclasses
from dataclasses import dataclass

from passexplorer.engine.loaded_files import LoadedFiles
from passexplorer.engine.process import LinkRequest
from passexplorer.engine.request import Request
from passexplorer.store.received import Received


@dataclass(frozen=True, kw_only=True)
class ProgramRequest(Request):
    """A request for one of the user's programs. A copy with other values keeps its surroundings."""

    # The NAME=value words before the command that the program came from.
    environment: tuple[tuple[str, str], ...] = ()
    # For a hosting compiler, whose passes may read a profile that was loaded with the source.
    loaded_files: LoadedFiles | None = None
    # If this is set, no job that is given the request can read the user's files.
    received: Received | None = None
    # The link that the module goes on through, if it does.
    link: LinkRequest | None = None

    @classmethod
    def of(cls, request: Request) -> "ProgramRequest":
        """Return a request as one of this class. A plain request has no surroundings."""
        return request if isinstance(request, ProgramRequest) else cls(**vars(request))

    def for_worker(self) -> "ProgramRequest":
        """Return a copy to send to a job: still marked if received, but without files' contents."""
        received = Received(self.received.name) if self.received else None
        return dataclasses.replace(self, loaded_files=None, received=received)
