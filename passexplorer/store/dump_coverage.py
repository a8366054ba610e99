"""How much of the module a log's dumps showed, at each version of its trace.

A dump of one function has no variables, metadata or attribute groups. The trace then keeps them as
a dump of the whole module last showed them, which may be out of date.
"""

import bisect
import json
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.store.data import TraceData
from passexplorer.store.history import History
from passexplorer.store.schema import Document

# What stands for the pipeline in the trace of a log that the user made.
LOGGED_PASSES = "the logged passes"


class DumpCoverage(NamedTuple):
    """What a log showed. Its trace holds this as a JSON document, so it is saved with the trace."""

    # In order, the versions at which a dump showed the whole module.
    whole_versions: tuple[int, ...]
    # Whether passes may have changed functions or variables with no dump to show it.
    hides_changes: bool

    def to_json(self) -> str:
        """The text that `coverage_of` reads back."""
        return json.dumps(self._asdict())

    def last_whole_version(self, version: int) -> int | None:
        """The latest version, up to the given one, that a dump showed whole; or None."""
        count = bisect.bisect_right(self.whole_versions, version)
        return self.whole_versions[count - 1] if count else None


def is_from_log(data: TraceData) -> bool:
    """Whether a trace was read from dumps. Only our own recorder gives globals fingerprints."""
    return not data.deltas["fingerprint"].any()


def how_to_get_whole_modules(data: TraceData) -> str:
    """A sentence that says how to get a trace without the gaps that dumps of functions leave.

    It names one of LLVM's options only to a user who made the log, and so can give it.
    """
    if data.pipeline == LOGGED_PASSES:
        return "Make the log with -print-module-scope, which shows the whole module at each step."
    if data.followed_functions:
        return (
            "Record it without functions=. Unless the file is large, the compiler is then asked "
            "for the whole module at each step."
        )
    return (
        "The compiler is asked for the whole module at each step only if the file is small. "
        "Record a file with just the code that you need."
    )


def coverage_of(data: TraceData) -> DumpCoverage | None:
    """What the log of a trace showed. None means that every version was recorded whole."""
    if not is_from_log(data):
        return None
    documents = data.texts(Document.ANSWER)
    if not documents:
        # The document is optional in a saved trace. Without it, assume the least.
        return DumpCoverage((1,) if History(data).preamble(1) else (), hides_changes=True)
    try:
        fields = json.loads(documents[0])
        versions = tuple(sorted(int(version) for version in fields["whole_versions"]))
        return DumpCoverage(versions, bool(fields["hides_changes"]))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise InputError(
            "This trace is damaged: its list of what the log showed cannot be read."
        ) from None
